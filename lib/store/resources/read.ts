import { damaged, hasCode, QueueError, resourceNotFound } from '../../model/errors';
import {
	isOpen,
	type HistoryEntry,
	type LockChanges,
	type Resource,
	type ResourceFile,
	type ResourceRef,
} from '../../model/resource';
import type { Archived } from '../archive/archive';
import { readArchived, readArchivedFiles } from '../archive/read';
import { reveal, revealToPeek, type Caller, type OnResource } from '../core/caller';
import { topics } from '../core/keys';
import { readStoredFiles } from '../core/parts';
import { decodeFiles } from '../core/payload';
import { assertWhole, decodeIncluded } from '../core/included';
import { decodeHistory, type Stored } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { Again, type Wait } from '../redis/signals';
import type { QueueReply, Store } from '../store';

const READ = new Script<
	{ ids: string[]; withValues?: boolean },
	{ read: number; archived?: Archived }
>('resources/read', IDEMPOTENT);
const GET_BY_ID = new Script<OnResource & { locks: LockChanges }>('resources/get-by-id');
const AWAIT_RESULT = new Script<{ id: string }, { recheckAt?: number }>(
	'resources/await-result',
	IDEMPOTENT,
);

const IDS_PER_CALL = 200;
const MAX_READINGS = 3;

/**
 * The one resource in the reply to a change. A reply that was sent again lacks it if it has been
 * archived or deleted in between, and the change was made all the same.
 */
export async function readChanged(store: Store, reply: QueueReply<unknown>): Promise<Stored> {
	const [included] = decodeIncluded(reply, reply.queue.name);
	if (included) return included;
	const ref = { id: reply.ids![0], queue: reply.queue.name };
	try {
		return await readResource(store, ref, true);
	} catch (error) {
		if (!(error instanceof QueueError)) throw error;
		const since = hasCode(error, 'resourceNotFound')
			? 'it has been deleted since'
			: `it cannot be read now. ${error.problem}`;
		throw new QueueError(
			error.code,
			`The change to resource ${ref.id} was recorded, but ${since}`,
			'Do not repeat the step.',
		);
	}
}

/** `archived` is whether those that are missing may be in the archive. */
export async function readFromRedis(
	store: Store,
	queueName: string,
	ids: string[],
	withValues: boolean,
): Promise<{ found: Stored[]; archived: boolean }> {
	const found: Stored[] = [];
	let archived = false;
	for (let start = 0; start < ids.length;) {
		const body = { ids: ids.slice(start, start + IDS_PER_CALL), withValues };
		const reply = await store.callQueue(READ, queueName, body, { weight: body.ids.length });
		found.push(...decodeIncluded(reply, reply.queue.name));
		archived ||= reply.result.archived !== undefined;
		start += reply.result.read;
	}
	return { found, archived };
}

/** Reads without changing anything, in the order given. Missing ones are left out. */
export async function readResources(
	store: Store,
	queueName: string,
	ids: string[],
	withValues: boolean,
): Promise<Stored[]> {
	const { found, archived } = await readFromRedis(store, queueName, ids, withValues);
	if (!archived || found.length === ids.length) return found;
	const byId = new Map(found.map((stored) => [stored.resource.id, stored]));
	const own = `${(await store.catalog.resolve(queueName)).id}-`;
	const missing = ids.filter((id) => id.startsWith(own) && !byId.has(id));
	if (missing.length === 0) return found;
	for (const stored of await readArchived(store, queueName, missing, withValues))
		byId.set(stored.resource.id, stored);
	return ids.flatMap((id) => byId.get(id) ?? []);
}

export async function readResource(
	store: Store,
	ref: ResourceRef,
	withValue: boolean,
): Promise<Stored> {
	const [stored] = await readResources(store, ref.queue, [ref.id], withValue);
	if (!stored) throw resourceNotFound(ref);
	return stored;
}

export async function readHistory(store: Store, ref: ResourceRef): Promise<HistoryEntry[]> {
	return decodeHistory((await readResource(store, ref, false)).record, store.codec);
}

export async function readFiles(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
): Promise<ResourceFile[]> {
	// The files are read apart from their list, so the resource may have moved or been replaced in between.
	for (let readings = 1; ; readings++) {
		const resource = assertWhole(revealToPeek(caller, await readResource(store, ref, false)));
		if (resource.files.length === 0) return [];
		const stored = await (resource.archived
			? readArchivedFiles(store, ref)
			: readStoredFiles(store, ref.id));
		const bytes = stored && store.codec.decryptFiles(resource.files, stored);
		if (bytes) return decodeFiles(resource.files, bytes);
		if (readings === MAX_READINGS) throw damaged(resource);
	}
}

export async function getById(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	{ locks, ...wait }: Wait & { locks: LockChanges },
): Promise<Resource | null> {
	const body = { ...caller, id: ref.id, locks };
	const lock = { ...wait, id: ref.id };
	const reply = await store.callQueue(GET_BY_ID, ref.queue, body, { weight: 5, lock });
	const [stored] = decodeIncluded(reply, reply.queue.name);
	return stored ? assertWhole(reveal(caller, stored)) : null;
}

export function waitForResult(
	store: Store,
	ref: ResourceRef,
	{ timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<Resource> {
	return store.signals.until<Resource>(
		[ref.id, topics.queues],
		{ waitMs: timeoutMs, signal },
		async (leftMs) => {
			const reply = await store.callQueue(AWAIT_RESULT, ref.queue, { id: ref.id });
			const [stored] = decodeIncluded(reply, reply.queue.name);
			if (stored && !isOpen(stored.resource.status)) return assertWhole(stored.resource);
			if (leftMs() > 0) return Again.by(reply.result.recheckAt, reply.now, leftMs());
			throw new QueueError(
				'timeout',
				`Resource ${ref.id} was not finished within ${timeoutMs / 1000} s`,
				'It stays in the queue. Check that a workflow is working on the queue, or wait longer.',
			);
		},
	);
}
