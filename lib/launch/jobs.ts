import { Queue, Worker } from 'bullmq';
import type { RedisConnection } from '../store/redis-options';
import type { Store } from '../store/store';

const HOUSEKEEPING_MS = 60_000;
/** A job that has not come back by then may be lost, so its work is done without it. */
const LOST_AFTER_MS = 1000;
/** The longest that a worker's connection stays silent while it waits for a job. */
export const WAIT_S = 10;
const GONE_WHEN_DONE = { removeOnComplete: true, removeOnFail: true };

export interface JobHandlers {
	look(): Promise<void>;
	keepHouse(): Promise<void>;
}

export interface BullOptions {
	connection: RedisConnection;
	prefix: string;
	skipVersionCheck: boolean;
}

/** One connection for all BullMQ queues and workers. Each worker adds one on which it waits. */
export function openBull(store: Store): BullOptions {
	return {
		// With no timeout, a half-open connection would stop the intake and hang `close` for good.
		connection: store.link.open({ maxRetriesPerRequest: null, socketTimeout: (WAIT_S + 2) * 1000 }),
		prefix: store.keys.bullPrefix,
		skipVersionCheck: true,
	};
}

/** The store's own calls report what is wrong with Redis, in better words. */
export const ignore = (): void => undefined;

const queueNameOf = (host: string): string => `launches-${host}`;

/**
 * A launcher's BullMQ queue. It has one to itself, because only it can start its workflows, and
 * because BullMQ times delays by the clocks of its clients, which may differ between hosts.
 */
export class LaunchJobs {
	private readonly queue: Queue;
	private readonly worker: Worker;
	private lostTimer: NodeJS.Timeout | undefined;

	constructor(
		private readonly bull: BullOptions,
		host: string,
		private readonly handlers: JobHandlers,
	) {
		this.queue = new Queue(queueNameOf(host), { ...bull, streams: { events: { maxLen: 10 } } });
		this.worker = new Worker(
			queueNameOf(host),
			({ name }) => (name === 'launch' ? this.look() : handlers.keepHouse()),
			// Housekeeping may take long, and must not hold up a launch.
			{ ...bull, concurrency: 3, skipStalledCheck: true, drainDelay: WAIT_S, runRetryDelay: 1000 },
		);
		this.queue.on('error', ignore);
		this.worker.on('error', ignore);
	}

	/** Asks for a look, unless one is already on its way. */
	add(): void {
		if (this.lostTimer) return;
		this.lostTimer = setTimeout(() => void this.look(), LOST_AFTER_MS).unref();
		// A full Redis refuses jobs, and only working off the queues makes room.
		this.queue.add('launch', {}, GONE_WHEN_DONE).catch(() => this.look());
	}

	addDelayed(delayMs: number): void {
		this.queue
			.add('launch', {}, { ...GONE_WHEN_DONE, delay: delayMs })
			.catch(() => setTimeout(() => void this.look(), delayMs).unref());
	}

	async scheduleHousekeeping(): Promise<void> {
		await this.queue.upsertJobScheduler(
			'housekeeping',
			{ every: HOUSEKEEPING_MS },
			{ name: 'housekeeping', opts: GONE_WHEN_DONE },
		);
	}

	/** Removes the queue of a launcher that has closed or died. */
	async removeQueueOf(host: string): Promise<void> {
		const queue = new Queue(queueNameOf(host), { ...this.bull, skipMetasUpdate: true });
		queue.on('error', ignore);
		await queue.obliterate({ force: true }).finally(() => queue.close());
	}

	async close(force: boolean): Promise<void> {
		clearTimeout(this.lostTimer);
		await Promise.all([this.worker.close(force), this.queue.close()]);
	}

	private look(): Promise<void> {
		clearTimeout(this.lostTimer);
		this.lostTimer = undefined;
		return this.handlers.look();
	}
}
