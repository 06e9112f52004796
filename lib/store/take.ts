import { createHash } from 'node:crypto';
import type { TagFilter } from '../model/conditions';
import type { NothingReady } from '../model/operations';
import type { Resource } from '../model/resource';
import type { Caller } from './caller';
import { decodeShown, optionalTime, type Stored } from './codec';
import { topics } from './keys';
import { assertNotCancelled } from './signals';
import type { QueueReply, Store, Wait } from './store';

/** A filter as lua/includes/ready.lua reads it: one tag has an index, anything else gets a view. */
export type StoredFilter = { tag: string } | (TagFilter & { view: string });

export function encodeFilter(filter: TagFilter | undefined): StoredFilter | undefined {
	if (!filter) return undefined;
	const [all, any, none] = [filter.all, filter.any, filter.none].map((tags) => tags.toSorted());
	const wanted = [...all, ...any];
	if (none.length === 0 && wanted.length <= 1)
		return wanted.length === 0 ? undefined : { tag: wanted[0] };
	const view = createHash('sha256')
		.update(JSON.stringify([all, any, none]))
		.digest('base64url')
		.slice(0, 16);
	return { all, any, none, view };
}

/** From lua/includes/take.lua. */
export interface TakeResult {
	/** It stopped early to keep the script short; ask again for the rest. */
	more?: boolean;
	/** Given when fewer were ready than were asked for. */
	shortfall?: {
		delayed: number;
		nextDueAt?: number;
		recheckAt?: number;
		paused?: boolean;
		stopping?: boolean;
		alone?: true;
	};
}

/** A reply that was sent twice may show resources that the run has lost in between. */
export function readTaken(reply: QueueReply<unknown>, runId: string | undefined): Stored[] {
	return decodeShown(reply, reply.queue.name).filter(({ resource }) => resource.takenBy === runId);
}

export interface Taken {
	resources: Resource[];
	/** Set when `resources` is empty. */
	nothing?: NothingReady;
}

export async function takeResources(
	store: Store,
	caller: Caller,
	queueName: string,
	{ count, tags, waitMs, signal }: Wait & { count: number; tags?: TagFilter },
): Promise<Taken> {
	await store.catalog.resolve(queueName);
	const filter = encodeFilter(tags);
	const resources: Resource[] = [];
	const watch = store.signals.watch([topics.ready(queueName), topics.queues, caller.run ?? '']);
	let deadline = performance.now() + waitMs;
	let graceAwaited = false;
	try {
		for (;;) {
			assertNotCancelled(signal);
			const take = { count: count - resources.length, filter };
			const reply = await store.callQueue<TakeResult>('work', queueName, () => ({
				body: { ...caller, take },
				weight: take.count * 2,
			}));
			for (const { resource } of readTaken(reply, caller.run)) resources.push(resource);
			const { more, shortfall } = reply.result;
			if (resources.length < count && (more || !shortfall)) continue;
			if (resources.length > 0 || !shortfall) return { resources };

			// A dead run's resources are about to come back, and this may be the only caller to look.
			if ((shortfall.recheckAt ?? Infinity) - reply.now <= reply.graceMs && !graceAwaited) {
				deadline = Math.max(deadline, performance.now() + reply.graceMs + 5);
				graceAwaited = true;
			}
			const {
				delayed,
				nextDueAt,
				recheckAt = Infinity,
				paused = false,
				stopping = false,
				alone,
			} = shortfall;
			const leftMs = deadline - performance.now();
			if (leftMs <= 0 || stopping) {
				return {
					resources,
					nothing: {
						delayed,
						nextDueAt: optionalTime(nextDueAt),
						paused,
						stopping,
						...(alone && { alone }),
					},
				};
			}
			await watch.next(Math.min(leftMs, recheckAt - reply.now), signal);
		}
	} finally {
		watch.close();
	}
}
