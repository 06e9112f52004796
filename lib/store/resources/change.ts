import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { hasCode, invalidInput } from '../../model/errors';
import { encodeJson, isRecord } from '../../model/json';
import { modifySchema, type editSchema } from '../../model/operations';
import { parse } from '../../model/parse';
import type { Resource, ResourceRef } from '../../model/resource';
import { reveal, type Caller, type OnResource } from '../core/caller';
import { encodePayload } from '../core/payload';
import { assertWhole } from '../core/included';
import { dataIfLarge } from '../redis/admission';
import { Script } from '../redis/scripts';
import type { CallOptions } from '../redis/transport';
import type { Store } from '../store';
import { readChanged, readResource } from './read';

/** `value` is the position of a blob. A `version` refuses the change if the resource has moved on. */
type Changes = Pick<Edit, 'priority' | 'tags' | 'locks'> & { value?: number; version?: number };
const MODIFY = new Script<OnResource & Changes & { reviewsAhead?: string[] | 'any' }>(
	'resources/modify',
);
const EDIT = new Script<OnResource & Changes & Omit<Edit, 'value'>>('resources/edit');

const MAX_CONFLICT_PAUSE_MS = 2000;

type Modification = z.output<typeof modifySchema>;
export type Edit = z.output<typeof editSchema> & {
	requeue?: true;
	clearNotBefore?: boolean;
	release?: true;
};

export async function modifyResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	changes: Modification,
): Promise<Resource> {
	const { merge, addTags = [], removeTags = [], priority, locks, waitMs, signal } = changes;
	const merging = merge && changes.value !== undefined;
	const retagging = addTags.length + removeTags.length > 0;
	const deadline = performance.now() + waitMs;
	if (changes.value !== undefined) encodeJson(changes.value, 'value');

	// Values are opaque to Lua, so a merge is worked out here and saved only if nothing has changed.
	const prepare = async (): Promise<{ body: OnResource & Changes } & CallOptions> => {
		const base = merging || retagging ? (await readResource(store, ref, merging)).resource : null;
		const value = merging ? merged(assertWhole(base!).value, changes.value) : changes.value;
		const kept = [...(changes.tags ?? base?.tags ?? []), ...addTags].filter(
			(tag) => !removeTags.includes(tag),
		);
		const tags = retagging ? parse(modifySchema, { tags: kept }).tags : changes.tags;
		const body = { ...caller, id: ref.id, version: base?.version, priority, tags, locks };
		return withValue(store, ref, { ...body, reviewsAhead: changes.reviewsAhead }, value);
	};
	for (let pauseMs = 4; ; pauseMs = Math.min(pauseMs * 2, MAX_CONFLICT_PAUSE_MS)) {
		try {
			const lock = { id: ref.id, waitMs: deadline - performance.now(), signal };
			const reply = await store.callQueue(MODIFY, ref.queue, prepare, { lock });
			return reveal(caller, await readChanged(store, reply));
		} catch (error) {
			const waitsForRoom = hasCode(error, 'redisFull') && performance.now() < deadline;
			if (!waitsForRoom && !hasCode(error, 'conflict')) throw error;
		}
		// Rivals that all tried again at once would have one winner a round.
		await sleep(Math.random() * pauseMs);
	}
}

function merged(stored: unknown, patch: unknown): unknown {
	if (isRecord(stored) && isRecord(patch)) return { ...stored, ...patch };
	throw invalidInput('Only two JSON objects can be merged', 'Replace the value instead.');
}

export async function withValue<Body>(
	store: Store,
	ref: ResourceRef,
	body: Body,
	value: unknown,
): Promise<{ body: Body } & CallOptions> {
	if (value === undefined) return { body, weight: 5 };
	const { checkValue } = await store.catalog.resolveForValues(ref.queue);
	const encoded = encodePayload(value, 'value');
	await checkValue?.one(encoded);
	const sameAs = store.codec.keyId && (await digestIfStored(store, ref, encoded));
	const adds = dataIfLarge(encoded);
	return { body: { ...body, value: 1, sameAs }, blobs: [encoded], weight: 5, adds };
}

/** See `isNewValue` in modules/fields.lua. */
async function digestIfStored(
	store: Store,
	ref: ResourceRef,
	json: string,
): Promise<string | undefined> {
	const key = store.keys.ofQueue(ref.id.split('-')[0], 'values');
	const stored = await store.connection.send((redis) => redis.hget(key, ref.id));
	if (!stored || store.codec.decrypt(stored) !== json) return undefined;
	return createHash('sha1').update(stored).digest('hex');
}

/** A change that no lock restricts. */
export async function editResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	edit: Edit,
): Promise<Resource> {
	const { value, expectedVersion, ...changes } = edit;
	const body = { ...caller, ...changes, id: ref.id, version: expectedVersion };
	const reply = await store.callQueue(EDIT, ref.queue, () => withValue(store, ref, body, value));
	return (await readChanged(store, reply)).resource;
}

export const UNLOCK = new Script<OnResource & { lock: 'read' | 'write' | 'both' }>(
	'resources/unlock',
);
export const RETRY = new Script<OnResource>('resources/retry');
export const REPORT_PROGRESS = new Script<OnResource & { progress: Resource['progress'] }>(
	'resources/report-progress',
);

/** Runs a script that is about one resource, never waits, and replies with the resource. */
export async function changeResource<Details>(
	store: Store,
	caller: Caller,
	script: Script<OnResource & Details>,
	ref: ResourceRef,
	details: NoInfer<Omit<Details, keyof OnResource>>,
): Promise<Resource> {
	const body = { ...caller, ...(details as Details), id: ref.id };
	const reply = await store.callQueue(script, ref.queue, body, { weight: 5 });
	return reveal(caller, await readChanged(store, reply));
}
