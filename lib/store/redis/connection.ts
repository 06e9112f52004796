import { Cluster, type RedisOptions } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConnectOptions } from '../../model/connection';
import { messageOf, QueueError } from '../../model/errors';
import { explainRedisError } from './errors';
import { describeAddress, openRedis, resolveAddress, type RedisConnection } from './options';
import { findTlsMismatch } from './tls-probe';

const SILENCE_MS = 5000;
/** Redis says nothing while it receives, so an upload gets the time it needs at 1 Mbit/s. */
const SLOWEST_BYTES_PER_MS = 125;
export const GIVE_UP_MS = 7500;
/** A process that was itself frozen past the deadline still gets this long to reconnect. */
const LAST_CHANCE_MS = 2500;
const RETRY_MS = 25;

interface SendOptions {
	/** Wait for as long as Redis is away. */
	patient?: boolean;
	/** The size of an upload. */
	bytes?: number;
	/** Go past whatever is being transferred. */
	urgent?: boolean;
}

/** The main connection to Redis. It rides out short outages and explains long ones. */
export class Connection {
	readonly redis: RedisConnection;
	readonly where: string;
	readonly address: ConnectOptions;
	private readonly urgent: RedisConnection;
	private lastError: unknown;
	private downSince: number | undefined = performance.now();
	private hasConnected = false;
	private isClosed = false;
	private unansweredBytes = 0;

	constructor(options: ConnectOptions) {
		this.address = resolveAddress(options);
		this.where = describeAddress(this.address);
		// Left to itself, ioredis would send a command long after its caller was told that it failed.
		const direct = {
			enableOfflineQueue: false,
			autoResendUnfulfilledCommands: false,
			maxRetriesPerRequest: 0,
			socketTimeout: SILENCE_MS,
		};
		this.redis = this.open(direct);
		this.urgent = this.open(direct);
		const note = (error: unknown): void => {
			// One failure sets off others that say nothing of its cause.
			if (this.lastError && /Stream isn't writeable|Connection is closed/.test(messageOf(error)))
				return;
			this.lastError = error;
		};
		this.redis.on('error', note);
		this.redis.on('ready', () => {
			this.hasConnected = true;
			this.lastError = this.downSince = undefined;
		});
		this.redis.on('close', () => (this.downSince ??= performance.now()));
	}

	get closed(): boolean {
		return this.isClosed;
	}

	/** Another connection to the same Redis, for pub/sub or BullMQ. The caller closes it. */
	open(overrides: RedisOptions): RedisConnection {
		const redis = openRedis(this.address, overrides);
		// Without a listener ioredis prints each error.
		redis.on('error', (error) => {
			// It only reports a refused SELECT, and would go on in database 0.
			if (/DB index|SELECT|'select'/.test(messageOf(error))) redis.disconnect(true);
		});
		return redis;
	}

	/**
	 * Runs a command, and again whenever the connection fails under it, so it must be safe to arrive
	 * twice. This is the one loop that resends. `accept` gives true, or work to do before sending again.
	 */
	async send<Reply>(
		command: (redis: RedisConnection) => Promise<Reply>,
		{ patient = false, bytes = 0, urgent = false }: SendOptions = {},
		accept?: (reply: Reply) => true | Promise<unknown>,
	): Promise<Reply> {
		let startedAt = performance.now();
		let giveUpAt: number | undefined;
		for (;;) {
			if (this.isClosed)
				throw new QueueError('clientClosed', 'The client is closed', 'Connect again.');
			let failure = this.lastError;
			const redis = urgent && this.urgent.status === 'ready' ? this.urgent : this.redis;
			if (redis.status === 'ready') {
				let answer: { reply: Reply } | undefined;
				this.allowFor(bytes);
				try {
					answer = { reply: await command(redis) };
				} catch (error) {
					failure = error;
				}
				this.allowFor(-bytes);
				if (answer) {
					giveUpAt = undefined;
					if (this.redis.status === 'ready') this.lastError = this.downSince = undefined;
					const accepted = accept?.(answer.reply) ?? true;
					if (accepted === true) return answer.reply;
					await accepted;
					startedAt = performance.now();
					continue;
				}
			}
			const error = this.explain(failure);
			if (error.code !== 'redisUnreachable') throw error;
			this.noteAway(failure);

			giveUpAt ??= Math.max(startedAt + GIVE_UP_MS, performance.now() + LAST_CHANCE_MS);
			if (!patient && performance.now() > giveUpAt)
				throw (!this.hasConnected && (await findTlsMismatch(this.address, this.where))) || error;
			await sleep(RETRY_MS);
		}
	}

	/** Stops waiting for patient work once Redis has been away for long. The work itself goes on. */
	async unlessAway<Result>(work: Promise<Result>, limitMs = GIVE_UP_MS / 2): Promise<Result> {
		const startedAt = performance.now();
		let timer: NodeJS.Timeout | undefined;
		const away = new Promise<never>((_, reject) => {
			timer = setInterval(() => {
				if (performance.now() - Math.max(startedAt, this.downSince ?? Infinity) > limitMs)
					reject(this.explain(this.lastError));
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
		this.urgent.disconnect();
	}

	/** A cluster that has lost one shard, or a Redis that is busy or read-only, still looks ready. */
	private noteAway(failure: unknown): void {
		this.downSince ??= performance.now();
		if (this.redis.status === 'ready') this.lastError = failure;
	}

	private allowFor(bytes: number): void {
		if (bytes === 0) return;
		this.unansweredBytes += bytes;
		// ioredis reads the option each time it starts to wait.
		for (const { options } of this.redis instanceof Cluster ? this.redis.nodes() : [this.redis])
			options.socketTimeout = SILENCE_MS + Math.round(this.unansweredBytes / SLOWEST_BYTES_PER_MS);
	}

	private explain(failure: unknown): QueueError {
		return explainRedisError(failure ?? new Error('no answer'), this.where);
	}
}
