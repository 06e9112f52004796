import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { hasCode, QueueError } from '../model/errors';
import { encodeJson, isRecord } from '../model/json';
import { modifySchema, type editSchema } from '../model/operations';
import { parse } from '../model/parse';
import type { Resource, ResourceRef } from '../model/resource';
import { reveal, type Caller } from './caller';
import { decodeOnly, readResource } from './read';
import type { Store } from './store';

const MAX_CONFLICT_PAUSE_MS = 2000;

type Modification = z.output<typeof modifySchema>;
export type Edit = z.output<typeof editSchema> & { requeue?: true; release?: true };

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
	for (let pauseMs = 4; ; pauseMs = Math.min(pauseMs * 2, MAX_CONFLICT_PAUSE_MS)) {
		try {
			const wait = { waitMs: deadline - performance.now(), signal };
			const reply = await store.callWhenUnlocked('modify', ref, wait, async () => {
				const base =
					merging || retagging ? (await readResource(store, ref, merging)).resource : undefined;
				const value = merging ? merged(base?.value, changes.value) : changes.value;
				const blobs = await encodeValue(store, ref.queue, value);
				const kept = [...(changes.tags ?? base?.tags ?? []), ...addTags].filter(
					(tag) => !removeTags.includes(tag),
				);
				const tags = retagging ? parse(modifySchema, { tags: kept }).tags : changes.tags;
				const body = {
					...caller,
					id: ref.id,
					version: base?.version,
					value: blobs.length || undefined,
					priority,
					tags,
					locks,
				};
				return { body, blobs, weight: 5 };
			});
			return reveal(caller, decodeOnly(reply, ref));
		} catch (error) {
			if (!hasCode(error, 'conflict')) throw error;
		}
		// Rivals that all tried again at once would have one winner a round.
		await sleep(Math.random() * pauseMs);
	}
}

function merged(stored: unknown, patch: unknown): unknown {
	if (isRecord(stored) && isRecord(patch)) return { ...stored, ...patch };
	throw new QueueError(
		'invalidInput',
		'Only two JSON objects can be merged',
		'Replace the value instead.',
	);
}

async function encodeValue(store: Store, queueName: string, value: unknown): Promise<string[]> {
	if (value === undefined) return [];
	const json = encodeJson(value, 'value');
	(await store.catalog.resolveForValues(queueName)).checkValue?.(json);
	return [json];
}

/** A change that no lock restricts. */
export async function editResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	edit: Edit,
): Promise<Resource> {
	const { value, expectedVersion, ...changes } = edit;
	const reply = await store.callQueue('edit', ref.queue, async () => {
		const blobs = await encodeValue(store, ref.queue, value);
		const body = {
			...caller,
			...changes,
			id: ref.id,
			version: expectedVersion,
			value: blobs.length || undefined,
		};
		return { body, blobs, weight: 5 };
	});
	return decodeOnly(reply, ref).resource;
}

/** Runs a script that takes one resource, never waits, and shows the resource afterwards. */
export async function changeResource(
	store: Store,
	caller: Caller,
	script: 'unlock' | 'retry' | 'report-progress',
	ref: ResourceRef,
	details: object = {},
): Promise<Resource> {
	const body = { ...caller, ...details, id: ref.id };
	const reply = await store.callQueue(script, ref.queue, () => ({ body, weight: 5 }));
	return reveal(caller, decodeOnly(reply, ref));
}
