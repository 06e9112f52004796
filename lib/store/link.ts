import { setTimeout as sleep } from 'node:timers/promises';
import type { RedisOptions } from 'ioredis';
import type { ConnectOptions } from '../model/connection';
import { messageOf, QueueError } from '../model/errors';
import { explainRedisError } from './redis-errors';
import { describeAddress, openRedis, resolveAddress, type RedisConnection } from './redis-options';

const SILENCE_MS = 5000;
const GIVE_UP_MS = 7500;
/** A process that was itself frozen past the deadline still gets this long to reconnect. */
const LAST_CHANCE_MS = 2500;
const RETRY_MS = 25;

/** The main connection to Redis. It rides out short outages and explains long ones. */
export class Link {
	readonly redis: RedisConnection;
	readonly where: string;
	private readonly address: ConnectOptions;
	private lastError: unknown;
	private downSince: number | undefined = performance.now();
	private isClosed = false;

	constructor(options: ConnectOptions) {
		this.address = resolveAddress(options);
		this.where = describeAddress(this.address);
		// Left to itself, ioredis would send a command long after its caller was told that it failed.
		this.redis = this.open({
			enableOfflineQueue: false,
			autoResendUnfulfilledCommands: false,
			maxRetriesPerRequest: 0,
			socketTimeout: SILENCE_MS,
			reconnectOnError: (error) => error.message.includes('READONLY'),
		});
		this.redis.on('error', (error: unknown) => {
			this.lastError = error;
			// ioredis only reports a refused SELECT, and would go on in database 0.
			if (/DB index|SELECT/.test(messageOf(error))) this.redis.disconnect(true);
		});
		this.redis.on('ready', () => (this.downSince = undefined));
		this.redis.on('close', () => (this.downSince ??= performance.now()));
	}

	get closed(): boolean {
		return this.isClosed;
	}

	/** Another connection to the same Redis, for pub/sub or BullMQ. The caller closes it. */
	open(overrides: RedisOptions): RedisConnection {
		const redis = openRedis(this.address, overrides);
		// Without a listener ioredis prints each error.
		redis.on('error', () => undefined);
		return redis;
	}

	/**
	 * Runs a command, and again whenever the connection fails under it, so it must be safe to arrive
	 * twice. A patient call waits for as long as Redis is away.
	 */
	async send<Reply>(
		command: (redis: RedisConnection) => Promise<Reply>,
		patient = false,
	): Promise<Reply> {
		const startedAt = performance.now();
		let giveUpAt: number | undefined;
		for (;;) {
			if (this.isClosed)
				throw new QueueError('clientClosed', 'The client is closed', 'Connect again.');
			let failure = this.lastError;
			if (this.redis.status === 'ready') {
				try {
					const reply = await command(this.redis);
					this.lastError = undefined;
					return reply;
				} catch (error) {
					failure = error;
				}
			}
			const error = this.explain(failure);
			giveUpAt ??= Math.max(startedAt + GIVE_UP_MS, performance.now() + LAST_CHANCE_MS);
			if (error.code !== 'redisUnreachable' || (!patient && performance.now() > giveUpAt))
				throw error;
			await sleep(RETRY_MS);
		}
	}

	/** Stops waiting for patient work once Redis has been away for long. The work itself goes on. */
	async unlessAway<Result>(work: Promise<Result>): Promise<Result> {
		let timer: NodeJS.Timeout | undefined;
		const away = new Promise<never>((_, reject) => {
			timer = setInterval(() => {
				if (performance.now() - (this.downSince ?? Infinity) > LAST_CHANCE_MS * 1.5) {
					reject(this.explain(this.lastError));
				}
			}, 250);
		});
		try {
			return await Promise.race([work, away]);
		} finally {
			clearInterval(timer);
		}
	}

	close(): void {
		this.isClosed = true;
		this.redis.disconnect();
	}

	private explain(failure: unknown): QueueError {
		return explainRedisError(failure ?? new Error('no answer'), this.where);
	}
}
