import { QueueError } from '../model/errors';
import {
	isOpen,
	type HistoryEntry,
	type Resource,
	type ResourceFile,
	type ResourceRef,
} from '../model/resource';
import { revealToPeek, type Caller } from './caller';
import { decodeHistory, decodeShown, type Stored } from './codec';
import { topics } from './keys';
import { explainRefusal } from './refusals';
import type { QueueReply, Store } from './store';

const IDS_PER_CALL = 200;

const notFound = ({ id, queue }: ResourceRef): QueueError =>
	explainRefusal({ code: 'resourceNotFound', id }, queue);

/** The one resource that a script showed. */
export function decodeOnly(reply: QueueReply<unknown>, ref: ResourceRef): Stored {
	const [stored] = decodeShown(reply, reply.queue.name);
	if (!stored) throw notFound(ref);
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
		const reply = await store.callQueue<{ read: number }>('read', queueName, () => ({
			body,
			weight: body.ids.length,
		}));
		found.push(...decodeShown(reply, reply.queue.name));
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
	if (!stored) throw notFound(ref);
	return stored;
}

export async function readHistory(store: Store, ref: ResourceRef): Promise<HistoryEntry[]> {
	const { records } = await store.callQueue('read', ref.queue, () => ({ body: { ids: [ref.id] } }));
	if (!records[0]) throw notFound(ref);
	return decodeHistory(records[0]);
}

export async function readFiles(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
): Promise<ResourceFile[]> {
	const { files } = revealToPeek(caller, await readResource(store, ref, false));
	if (files.length === 0) return [];
	const key = store.keys.files((await store.catalog.resolve(ref.queue)).id);
	// Files never change, so they need no script.
	const bytes = await store.link.send((redis) => redis.hgetBuffer(key, ref.id));
	if (!bytes) throw notFound(ref);
	let offset = 0;
	return files.map((file) => ({ ...file, data: bytes.subarray(offset, (offset += file.size)) }));
}

export async function waitForResult(
	store: Store,
	ref: ResourceRef,
	{ timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<Resource> {
	const deadline = performance.now() + timeoutMs;
	const watch = store.signals.watch([ref.id, topics.queues]);
	try {
		for (;;) {
			const reply = await store.callQueue<{ recheckAt?: number }>(
				'await-result',
				ref.queue,
				() => ({ body: { id: ref.id } }),
			);
			const [stored] = decodeShown(reply, reply.queue.name);
			if (stored && !isOpen(stored.resource.status)) return stored.resource;
			const leftMs = deadline - performance.now();
			if (leftMs <= 0) {
				throw new QueueError(
					'timeout',
					`Resource ${ref.id} was not finished within ${timeoutMs / 1000} s`,
					'It stays in the queue. Check that a workflow is working on the queue, or wait longer.',
				);
			}
			await watch.next(Math.min(leftMs, (reply.result.recheckAt ?? Infinity) - reply.now), signal);
		}
	} finally {
		watch.close();
	}
}
