import { Queue, Worker } from 'bullmq';
import type { RedisConnection } from '../store/redis/options';
import type { Store } from '../store/store';
import { ignore, openBull, WAIT_S } from './bull';

/** How soon another host takes over the job of one that died. */
const STALL_MS = 5000;

/** A BullMQ queue that has at most one job, which one of the hosts that ask for it does. */
export class SingleJob {
	private readonly queue: Queue;
	private readonly worker: Worker;
	private readonly connection: RedisConnection;

	constructor(
		store: Store,
		private readonly name: string,
		run: () => Promise<void>,
	) {
		const bull = openBull(store);
		this.connection = bull.connection;
		this.queue = new Queue(name, { ...bull, streams: { events: { maxLen: 100 } } });
		this.worker = new Worker(name, run, {
			...bull,
			drainDelay: WAIT_S,
			runRetryDelay: 1000,
			lockDuration: 2 * STALL_MS,
			stalledInterval: STALL_MS,
			maxStalledCount: 1000,
		});
		this.queue.on('error', ignore);
		this.worker.on('error', ignore);
	}

	/** Does nothing while the job is there already. */
	async request(): Promise<void> {
		const retries = { attempts: 4, backoff: { type: 'exponential', delay: 1000 } };
		await this.queue.add(
			this.name,
			{},
			{ ...retries, jobId: this.name, removeOnComplete: true, removeOnFail: true },
		);
	}

	async close(force: boolean): Promise<void> {
		await Promise.all([this.worker.close(force), this.queue.close()]);
	}

	/** Does not wait for Redis. */
	disconnect(): void {
		this.close(true).catch(ignore);
		this.connection.disconnect();
	}
}
