import type { QueueOptions } from 'bullmq';
import type { RedisConnection } from '../store/redis/options';
import type { Store } from '../store/store';

/** The longest that a worker's connection stays silent while it waits for a job. */
export const WAIT_S = 10;

/** The store's own calls report what is wrong with Redis, in better words. */
export const ignore = (): void => undefined;

/** What a BullMQ queue and its worker share. The caller disconnects. */
export function openBull(
	store: Store,
): Pick<QueueOptions, 'prefix' | 'skipVersionCheck'> & { connection: RedisConnection } {
	// With no timeout, a half-open connection would stop the worker and hang `close` for good.
	const socketTimeout = (WAIT_S + 2) * 1000;
	const connection = store.connection.open({ maxRetriesPerRequest: null, socketTimeout });
	return { connection, prefix: store.keys.bullPrefix, skipVersionCheck: true };
}
