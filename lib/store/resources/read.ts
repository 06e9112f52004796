import { QueueError, resourceNotFound } from '../../model/errors';
import {
	isOpen,
	type HistoryEntry,
	type LockChanges,
	type Resource,
	type ResourceFile,
	type ResourceRef,
} from '../../model/resource';
import { reveal, revealToPeek, type Caller, type OnResource } from '../core/caller';
import { topics } from '../core/keys';
import { decodeFiles } from '../core/payload';
import { decodeHistory, decodeIncluded, type Stored } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { Again, type Wait } from '../redis/signals';
import type { QueueReply, Store } from '../store';

const READ = new Script<{ ids: string[]; withValues?: boolean }, { read: number }>(
	'resources/read',
	IDEMPOTENT,
);
const GET_BY_ID = new Script<OnResource & { locks: LockChanges }>('resources/get-by-id');
const AWAIT_RESULT = new Script<{ id: string }, { recheckAt?: number }>(
	'resources/await-result',
	IDEMPOTENT,
);

const IDS_PER_CALL = 200;

/** The one resource in a script's reply. */
export function decodeOnly(reply: QueueReply<unknown>, ref: ResourceRef): Stored {
	const [stored] = decodeIncluded(reply, reply.queue.name);
	if (!stored) throw resourceNotFound(ref);
	return stored;
}

/** Reads without changing anything, in the order given. Missing ones are left out. */
export async function readResources(
	store: Store,
	queueName: string,
	ids: string[],
	withValues: boolean,
): Promise<Stored[]> {
	const found: Stored[] = [];
	for (let start = 0; start < ids.length;) {
		const body = { ids: ids.slice(start, start + IDS_PER_CALL), withValues };
		const reply = await store.callQueue(READ, queueName, body, { weight: body.ids.length });
		found.push(...decodeIncluded(reply, reply.queue.name));
		start += reply.result.read;
	}
	return found;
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
	const { records } = await store.callQueue(READ, ref.queue, { ids: [ref.id] });
	if (!records[0]) throw resourceNotFound(ref);
	return decodeHistory(records[0]);
}

export async function readFiles(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
): Promise<ResourceFile[]> {
	const { files } = revealToPeek(caller, await readResource(store, ref, false));
	if (files.length === 0) return [];
	const key = store.keys.ofQueue((await store.catalog.resolve(ref.queue)).id, 'files');
	// Files never change, so they need no script.
	const bytes = await store.connection.send((redis) => redis.hgetBuffer(key, ref.id));
	if (!bytes) throw resourceNotFound(ref);
	return decodeFiles(files, bytes);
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
	return stored ? reveal(caller, stored) : null;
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
			if (stored && !isOpen(stored.resource.status)) return stored.resource;
			if (leftMs() > 0) return Again.by(reply.result.recheckAt, reply.now, leftMs());
			throw new QueueError(
				'timeout',
				`Resource ${ref.id} was not finished within ${timeoutMs / 1000} s`,
				'It stays in the queue. Check that a workflow is working on the queue, or wait longer.',
			);
		},
	);
}
