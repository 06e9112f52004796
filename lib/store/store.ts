import { setTimeout as sleep } from 'node:timers/promises';
import type { ConnectOptions } from '../model/connection';
import { hasCode } from '../model/errors';
import { Archive } from './archive/archive';
import { bringBack } from './archive/change';
import { Keys, topics } from './core/keys';
import { FORMAT } from './core/layout';
import { migrate } from './core/migrate';
import { Codec } from './core/payload';
import { explainRefusal } from './core/refusals';
import { KeyFinder } from './encryption/key-finder';
import { FailedCopies } from './maintenance/copy-failed';
import { processDue } from './maintenance/process-due';
import { Catalog, type QueueDefinition } from './queues/catalog';
import { Admission } from './redis/admission';
import { Connection } from './redis/connection';
import { IDEMPOTENT, Script } from './redis/scripts';
import { assertRecentEnough, checkRights } from './redis/server';
import { Again, Signals, type Wait } from './redis/signals';
import { Transport, type CallOptions, type Reply } from './redis/transport';
import { Deliveries } from './resources/deliveries';
import { Leases } from './runs/leases';
import { outlast } from './runs/runs';

const PING = new Script<{ onlyLooks: boolean }>('ping', IDEMPOTENT);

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
	readonly admission: Admission;
	readonly transport: Transport;
	readonly signals: Signals;
	readonly catalog: Catalog;
	readonly leases: Leases;
	readonly deliveries: Deliveries;
	readonly archive: Archive;
	readonly keyFinder = new KeyFinder(this);
	/** Set by each reply that says that a change of key is under way. */
	isRewriteDue = false;

	private constructor(options: ConnectOptions, namespace: string, codec: Codec) {
		this.keys = new Keys(namespace);
		this.archive = new Archive(options.archive, namespace);
		this.connection = new Connection(options);
		this.admission = new Admission(this.connection, this.keys);
		this.transport = new Transport(this.connection, this.keys, this.admission, codec, {
			migrate: (patient) => migrate(this.transport, patient),
			processDue: (queueIds, patient) => processDue(this.transport, queueIds, { patient }),
			copyFailed: (areNew) => copies.make(areNew),
			rewrite: () => void (this.isRewriteDue = true),
			findKeys: () => this.keyFinder.find(),
		});
		const copies = new FailedCopies(this.transport);
		this.signals = new Signals(this.connection, this.keys.signals);
		this.catalog = new Catalog(this.transport);
		this.leases = new Leases(this.transport);
		this.deliveries = new Deliveries(this.connection, (id, work) => outlast(this, id, work));
	}

	/** With `onlyLooks`, older data and the namespace's key stay as they are until the first operation. */
	static async open(options: ConnectOptions, onlyLooks = false): Promise<Store> {
		const namespace = options.namespace || 'default';
		const store = new Store(options, namespace, await Codec.of(options, namespace));
		try {
			assertRecentEnough((await store.admission.read()).facts);
			const { frozen, format } = await checkRights(store.connection, store.keys.catalog);
			if (!frozen && (!onlyLooks || (format ?? FORMAT) >= FORMAT)) await store.ping(onlyLooks);
			return store;
		} catch (error) {
			await store.close();
			throw error;
		}
	}

	get codec(): Codec {
		return this.transport.codec;
	}

	ping(onlyLooks = true): Promise<Reply<unknown>> {
		return this.call(PING, { onlyLooks });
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
					const isBack =
						refusal.archived && (await bringBack(this, queue.name, [String(refusal.id)]));
					if (isBack) return new Again();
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
		await Promise.all([this.transport.close(), this.archive.close()]);
		this.connection.close();
		this.signals.close();
	}
}
