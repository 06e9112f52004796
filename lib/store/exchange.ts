import type { Caller } from './caller';
import type { Closing } from './close';
import type { Stored } from './codec';
import type { Store } from './store';
import { readTaken, type StoredFilter, type TakeResult } from './take';
import type { Blob } from './transport';

/** How a worker's handler ended. It counts only if the resource is still held from the same take. */
export interface Outcome extends Closing {
	id: string;
	since: string;
	result?: string;
}

/** Closes what a worker has done and takes more, in one call that outlasts an outage. */
export async function exchangeWork(
	store: Store,
	caller: Caller,
	queueName: string,
	outcomes: Outcome[],
	take: { count: number; filter?: StoredFilter },
): Promise<{ taken: Stored[]; idleMs: number }> {
	const blobs: Blob[] = [];
	const closes = {
		ids: outcomes.map(({ id }) => id),
		since: outcomes.map(({ since }) => since),
		how: outcomes.map(({ as, reason, result }) =>
			as === 'completed' && result === undefined
				? false
				: { as, reason, result: result === undefined ? undefined : blobs.push(result) },
		),
	};
	const body = {
		actor: caller.actor,
		run: caller.run,
		closes: outcomes.length > 0 ? closes : undefined,
		take: take.count > 0 ? take : undefined,
	};
	const reply = await store.callQueue<TakeResult>('work', queueName, () => ({
		body,
		blobs,
		patient: true,
		alone: true,
	}));
	const { shortfall } = reply.result;
	return {
		taken: readTaken(reply, caller.run),
		idleMs: shortfall ? Math.max(1, (shortfall.recheckAt ?? Infinity) - reply.now) : 0,
	};
}
