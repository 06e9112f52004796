import { QueueError } from '../../model/errors';
import { formatMiB } from '../../model/limits';
import type { Keys } from '../core/keys';
import { GIVE_UP_MS, type Connection } from './connection';
import { FREE_MEMORY } from './errors';
import type { RedisConnection } from './options';
import {
	askServerOf,
	findEviction,
	memoryOf,
	parseInfo,
	replicaLags,
	type Memory,
	type ServerFacts,
} from './server';

/**
 * What a call adds, which settles what Redis must offer:
 * - `data`: memory.
 * - `handOff`: also no eviction. It is only ever lost with its close, and a refusal would leave both
 *   waiting in this process, which is less safe than any Redis.
 * - `work`: also memory to spare, a file or a replica, and a replica's word where there is one.
 */
export type Addition = 'data' | 'handOff' | 'work';

/** A smaller result or value is stored however full Redis is, so that work can still be finished. */
const SMALL_BYTES = 4096;
export const dataIfLarge = (blob: string | undefined): Addition | undefined =>
	blob !== undefined && blob.length > SMALL_BYTES ? 'data' : undefined;

const MAX_AGE_MS = 2000;
/** Other hosts add too, so this one looks again when it has used this share of what was free. */
const UNSEEN_SHARE = 1 / 16;
/** WAIT holds up the connection, so it is asked for a little at a time. */
const WAIT_MS = 500;
/** A replica reports every second. */
const MAX_REPLICA_LAG_S = 2;
const ACCEPT = 'turn on "Accept Data Loss" in the credential (acceptDataLoss in the library)';

export interface Reading {
	facts: ServerFacts;
	memory: Memory;
	/** Those that follow it now. */
	replicas: number;
	/** It has a replica, or has had one since it became the master. */
	replicated: boolean;
}

/** Lets data into Redis only if Redis will keep it and has room for it. */
export class Admission {
	private reading: Promise<Reading> | undefined;
	private asking: Promise<Reading> | undefined;
	private readAt = 0;
	private addedBytes = 0;
	private waiting: Promise<boolean> | undefined;

	constructor(
		private readonly connection: Connection,
		private readonly keys: Keys,
	) {
		connection.redis.on('ready', () => (this.reading = undefined));
	}

	read(): Promise<Reading> {
		return this.connection.send((redis) => this.readAgain(redis));
	}

	/** Throws what a Create would be refused with. */
	async check(): Promise<void> {
		const refusal = this.findRefusal(await this.read(), 'work', 0);
		if (refusal) throw refusal;
	}

	/** The refusal for a Redis that could lose what it has confirmed. */
	findUnsafe({ facts, replicas, replicated }: Reading): QueueError | undefined {
		if (this.connection.address.acceptDataLoss) return undefined;
		const redis = `Redis at ${this.connection.where}`;
		if (!replicated && facts.aof_enabled !== '1') {
			return new QueueError(
				'redisUnsafe',
				`${redis} has neither an append-only file nor a replica, so a crash would lose resources`,
				`Run "redis-cli CONFIG SET appendonly yes", and put "appendonly yes" in its configuration. If this work may be lost, ${ACCEPT}.`,
			);
		}
		if (!replicated || replicas > 0) return undefined;
		return new QueueError(
			'redisUnsafe',
			`${redis} has lost touch with its replica, so a failover would lose new resources`,
			`Bring the replica back. If it is gone for good, restart Redis or wait an hour. To go on at that risk, ${ACCEPT}.`,
		);
	}

	/** Throws, or says whether a replica must confirm the call. `bytes` is about what it will take. */
	async admit(redis: RedisConnection, adds: Addition, bytes: number): Promise<boolean> {
		const known = performance.now() - this.readAt < MAX_AGE_MS ? this.reading : undefined;
		const mayHaveGrown = (this.addedBytes += bytes) / UNSEEN_SHARE;
		let reading = await known;
		// Only a new reading is grounds for a refusal.
		if (!reading || this.findRefusal(reading, adds, mayHaveGrown)) {
			reading = await (this.asking ?? this.readAgain(redis));
			this.addedBytes += bytes;
			// A replica refuses the call itself, which sends the connection to the master.
			const refusal = reading.facts.role !== 'slave' && this.findRefusal(reading, adds, bytes);
			if (refusal) throw refusal;
		}
		return adds === 'work' && reading.replicated && !this.connection.address.acceptDataLoss;
	}

	/** Call it as soon as the write is answered, since WAIT knows only its own connection's writes. */
	async awaitReplica(redis: RedisConnection): Promise<void> {
		const giveUpAt = performance.now() + GIVE_UP_MS;
		while (!(await this.askReplica(redis))) {
			this.reading = undefined;
			if (performance.now() < giveUpAt) continue;
			throw new QueueError(
				'redisUnsafe',
				`Redis at ${this.connection.where} may have taken some of the resources, but no replica has confirmed that, so a failover would lose them`,
				'Bring the replica back, and add them again with references, which keep out any that are still there.',
			);
		}
	}

	/** Writes that were answered together share one question. */
	private askReplica(redis: RedisConnection): Promise<boolean> {
		return (this.waiting ??= (async () => {
			await new Promise((resolve) => process.nextTick(resolve));
			this.waiting = undefined;
			const [count] = await askServerOf(redis, this.keys.replicated, ['wait', 1, WAIT_MS]);
			return Number(count) > 0;
		})());
	}

	private readAgain(redis: RedisConnection): Promise<Reading> {
		const reading = this.ask(redis);
		[this.reading, this.asking, this.readAt, this.addedBytes] = [
			reading,
			reading,
			performance.now(),
			0,
		];
		void reading.catch(() => (this.reading = undefined)).finally(() => (this.asking = undefined));
		return reading;
	}

	/**
	 * A master that is cut off from its replica soon looks like one that never had any. So its
	 * replication ID is noted, which changes when it is promoted, restarts or has long been alone.
	 */
	private async ask(redis: RedisConnection, again = true): Promise<Reading> {
		const [text, noted] = await askServerOf(redis, this.keys.replicated, ['info']);
		const facts = parseInfo(text);
		const { role, master_replid: id = '' } = facts;
		// After a failover, a cluster learns from the first try where its master is.
		if (role === 'slave' && again) return this.ask(redis, false);
		if (role === 'slave') this.readAt = -Infinity;
		const lags = role === 'slave' ? [] : replicaLags(facts);
		const replicas = lags.filter((seconds) => seconds <= MAX_REPLICA_LAG_S).length;
		if (lags.length > 0 && noted !== id)
			await redis.set(this.keys.replicated, id).catch(() => undefined);
		const replicated = lags.length > 0 || (id !== '' && noted === id);
		return { facts, memory: memoryOf(facts), replicas, replicated };
	}

	private findRefusal(reading: Reading, adds: Addition, bytes: number): QueueError | undefined {
		const evicts = adds === 'data' ? undefined : findEviction(reading.facts);
		const unsafe = adds === 'work' ? this.findUnsafe(reading) : undefined;
		return evicts ?? unsafe ?? this.findNoRoom(reading, adds, bytes);
	}

	private findNoRoom({ memory }: Reading, adds: Addition, bytes: number): QueueError | undefined {
		const { used, limit, limitForNewWork, byHost } = memory;
		if (used + bytes <= (adds === 'work' ? limitForNewWork : limit)) return undefined;
		const of = byHost ? 'that its host can spare' : 'that it may use';
		return new QueueError(
			'redisFull',
			`Redis at ${this.connection.where} is out of memory for this: it holds ${formatMiB(used)} of the ${formatMiB(limit)} ${of}`,
			FREE_MEMORY,
		);
	}
}
