import type { ConnectOptions } from '../model/connection';
import { Catalog, type QueueDefinition } from './catalog';
import { Deliveries } from './deliveries';
import { Keys, topics } from './keys';
import { Leases } from './leases';
import { Link } from './link';
import { explainRefusal } from './refusals';
import {
	assertKeepsKeys,
	assertRecentEnough,
	checkRights,
	readServerFacts,
	type ServerFacts,
} from './server';
import { assertNotCancelled, Signals } from './signals';
import { Transport, type CallOptions, type Reply } from './transport';

const SERVER_FACTS_MAX_AGE_MS = 10_000;

export type QueueReply<Result> = Reply<Result> & { queue: QueueDefinition };

export interface Request extends CallOptions {
	body: object;
}

/** Builds a request. It runs again if the queue turns out to have changed. */
export type Prepare = (queue: QueueDefinition) => Request | Promise<Request>;

export interface Wait {
	waitMs: number;
	signal?: AbortSignal;
}

/** One namespace on one Redis. The modules beside this one are its operations. */
export class Store {
	readonly keys: Keys;
	readonly link: Link;
	readonly transport: Transport;
	readonly signals: Signals;
	readonly catalog: Catalog;
	readonly leases: Leases;
	readonly deliveries: Deliveries;
	private facts: ServerFacts = {};
	private factsExpireAt = 0;

	private constructor(options: ConnectOptions) {
		this.keys = new Keys(options.namespace || 'default');
		this.link = new Link(options);
		this.transport = new Transport(this.link, this.keys);
		this.signals = new Signals(this.link, this.keys.signals);
		this.catalog = new Catalog(this.transport);
		this.leases = new Leases(this.transport);
		this.deliveries = new Deliveries(this.link);
	}

	static async open(options: ConnectOptions): Promise<Store> {
		const store = new Store(options);
		try {
			assertRecentEnough(await store.readServerFacts());
			const { held } = await checkRights(store.link, store.keys.catalog);
			if (!held) await store.call('ping', {});
			return store;
		} catch (error) {
			await store.close();
			throw error;
		}
	}

	async readServerFacts(): Promise<ServerFacts> {
		this.facts = await readServerFacts(this.link, this.keys.catalog);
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
	async call<Result>(
		script: string,
		request: object,
		options?: CallOptions,
	): Promise<Reply<Result>> {
		const reply = await this.transport.call<Result>(script, request, options);
		if (reply.refusal) throw explainRefusal(reply.refusal);
		return reply;
	}

	/** Runs a script on a queue. A refusal is part of the reply. */
	async tryQueue<Result>(
		script: string,
		queueName: string,
		prepare: Prepare,
	): Promise<QueueReply<Result>> {
		for (;;) {
			const queue = await this.catalog.resolve(queueName);
			const request = await prepare(queue);
			const body = { ...request.body, queue: queue.id, revision: queue.revision };
			const reply = await this.transport.call<Result>(script, body, request);
			if (reply.refusal?.code !== 'stale') return Object.assign(reply, { queue });
			this.catalog.forget();
		}
	}

	/** Runs a script on a queue, and throws its refusal. */
	async callQueue<Result>(
		script: string,
		queueName: string,
		prepare: Prepare,
	): Promise<QueueReply<Result>> {
		const reply = await this.tryQueue<Result>(script, queueName, prepare);
		if (reply.refusal) throw explainRefusal(reply.refusal, reply.queue.name);
		return reply;
	}

	/** Like `callQueue`, but first waits for another's lock on the resource to lift. */
	async callWhenUnlocked<Result>(
		script: string,
		{ queue: queueName, id }: { queue: string; id: string },
		{ waitMs, signal }: Wait,
		prepare: Prepare,
	): Promise<QueueReply<Result>> {
		assertNotCancelled(signal);
		const deadline = performance.now() + waitMs;
		const watch = this.signals.watch([id, topics.queues]);
		try {
			for (;;) {
				const reply = await this.tryQueue<Result>(script, queueName, prepare);
				const { refusal } = reply;
				if (!refusal) return reply;
				const leftMs = deadline - performance.now();
				if (refusal.code !== 'locked' || leftMs <= 0)
					throw explainRefusal(refusal, reply.queue.name);
				await watch.next(
					Math.min(leftMs, Number(refusal.recheckAt ?? Infinity) - reply.now),
					signal,
				);
			}
		} finally {
			watch.close();
		}
	}

	async close(): Promise<void> {
		this.leases.close();
		await this.transport.dropReceipts();
		this.link.close();
		this.signals.close();
	}
}
