import { setTimeout as sleep } from 'node:timers/promises';
import type { ConnectOptions } from '../model/connection';
import { hasCode } from '../model/errors';
import { Keys, topics } from './core/keys';
import { FORMAT } from './core/layout';
import { migrate } from './core/migrate';
import { explainRefusal } from './core/refusals';
import { processDue } from './maintenance/process-due';
import { Catalog, type QueueDefinition } from './queues/catalog';
import { Connection } from './redis/connection';
import { IDEMPOTENT, Script } from './redis/scripts';
import {
	assertKeepsKeys,
	assertRecentEnough,
	checkRights,
	readServerFacts,
	type ServerFacts,
} from './redis/server';
import { Again, Signals, type Wait } from './redis/signals';
import { Transport, type CallOptions, type Reply } from './redis/transport';
import { Deliveries } from './resources/deliveries';
import { Leases } from './runs/leases';

const PING = new Script<object>('ping', IDEMPOTENT);

const SERVER_FACTS_MAX_AGE_MS = 10_000;
const AWAY_RETRY_MS = 250;

export type QueueReply<Result> = Reply<Result> & { queue: QueueDefinition };

/** Builds a request that depends on the queue's settings. It runs again if they have changed. */
type Prepare<Body> = (
	queue: QueueDefinition,
) => ({ body: Body } & CallOptions) | Promise<{ body: Body } & CallOptions>;

interface QueueCallOptions extends CallOptions {
	/** Wait for another's lock on this resource to lift. */
	lock?: Wait & { id: string };
}

/** One namespace on one Redis. The folders beside this file are its operations. */
export class Store {
	readonly keys: Keys;
	readonly connection: Connection;
	readonly transport: Transport;
	readonly signals: Signals;
	readonly catalog: Catalog;
	readonly leases: Leases;
	readonly deliveries: Deliveries;
	private facts: ServerFacts = {};
	private factsExpireAt = 0;

	private constructor(options: ConnectOptions) {
		this.keys = new Keys(options.namespace || 'default');
		this.connection = new Connection(options);
		this.transport = new Transport(this.connection, this.keys, {
			migrate: (patient) => migrate(this.transport, patient),
			processDue: (queueIds, patient) => processDue(this.transport, queueIds, { patient }),
		});
		this.signals = new Signals(this.connection, this.keys.signals);
		this.catalog = new Catalog(this.transport);
		this.leases = new Leases(this.transport);
		this.deliveries = new Deliveries(this.connection);
	}

	/** Without `migrates`, older data stays as it is until the first operation. */
	static async open(options: ConnectOptions, migrates = true): Promise<Store> {
		const store = new Store(options);
		try {
			assertRecentEnough(await store.readServerFacts());
			const { frozen, format } = await checkRights(store.connection, store.keys.catalog);
			if (!frozen && (migrates || (format ?? FORMAT) >= FORMAT)) await store.call(PING, {});
			return store;
		} catch (error) {
			await store.close();
			throw error;
		}
	}

	async readServerFacts(): Promise<ServerFacts> {
		this.facts = await readServerFacts(this.connection, this.keys.catalog);
		this.factsExpireAt = performance.now() + SERVER_FACTS_MAX_AGE_MS;
		return this.facts;
	}

	/** Refuses a Redis that would evict what we store. */
	async assertKeepsKeys(): Promise<void> {
		const expired = performance.now() > this.factsExpireAt;
		// Calls that arrive meanwhile go by the last answer, and do not all ask again.
		if (expired) this.factsExpireAt = performance.now() + SERVER_FACTS_MAX_AGE_MS;
		try {
			assertKeepsKeys(expired ? await this.readServerFacts() : this.facts);
		} catch (error) {
			this.factsExpireAt = 0;
			throw error;
		}
	}

	/** Runs a script that is not about one queue, and throws its refusal. */
	async call<Request, Result>(
		script: Script<Request, Result>,
		request: NoInfer<Request>,
		options?: CallOptions,
	): Promise<Reply<Result>> {
		const reply = await this.transport.call(script, request, options);
		if (reply.refusal) throw explainRefusal(reply.refusal);
		return reply;
	}

	/** Runs a script on a queue, and throws its refusal. */
	callQueue<Body, Result>(
		script: Script<Body, Result>,
		queueName: string,
		request: NoInfer<Body> | Prepare<NoInfer<Body>>,
		options: QueueCallOptions = {},
	): Promise<QueueReply<Result>> {
		const { lock, patient } = options;
		const wakeUps = lock ? [lock.id, topics.queues] : [];
		return this.signals.until<QueueReply<Result>>(
			wakeUps,
			lock ?? { waitMs: 0 },
			async (leftMs) => {
				try {
					const queue = await this.catalog.resolve(queueName);
					const built =
						typeof request === 'function' ? await (request as Prepare<Body>)(queue) : undefined;
					const body = {
						...(built?.body ?? (request as Body)),
						queue: queue.id,
						revision: queue.revision,
					};
					const reply = await this.transport.call(script, body, built ?? options);
					const { refusal, now } = reply;
					if (!refusal) return Object.assign(reply, { queue });
					if (refusal.code === 'locked' && leftMs() > 0)
						return Again.by(refusal.recheckAt as number, now, leftMs());
					if (refusal.code !== 'stale') throw explainRefusal(refusal, queue.name);
					this.catalog.forget();
				} catch (error) {
					if (!patient || !hasCode(error, 'redisUnreachable')) throw error;
					await sleep(AWAY_RETRY_MS);
				}
				return new Again();
			},
		);
	}

	async close(): Promise<void> {
		this.leases.close();
		await this.transport.close();
		this.connection.close();
		this.signals.close();
	}
}
