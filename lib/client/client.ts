import { Background } from '../jobs/background';
import type { Actor } from '../model/actor';
import { connectionSchema, type ConnectOptions, type EncryptionKeys } from '../model/connection';
import { digest } from '../model/digest';
import { invalidInput } from '../model/errors';
import { isEventQueue } from '../model/events';
import { parse } from '../model/parse';
import {
	queueNameSchema,
	queueSettingsSchema,
	type QueueInfo,
	type QueueSettingsInput,
} from '../model/queue';
import type { AuditEntry } from '../model/resource';
import { startRunSchema, type RunInfo, type StartRunInput } from '../model/run';
import { acquireSchema, type SlotInfo } from '../model/slots';
import type { Storage } from '../model/storage';
import { Access } from '../store/access/access';
import { readAudit, recordAudit } from '../store/access/audit';
import { Consoles } from '../store/access/consoles';
import { findDue } from '../store/archive/move';
import { callerOf, type Caller } from '../store/core/caller';
import type { KeySource } from '../store/encryption/key-finder';
import { keepHouse } from '../store/maintenance/process-due';
import { checkArchive, checkKey, readStorage } from '../store/maintenance/storage';
import { createQueue, listQueues } from '../store/queues/queues';
import { listRuns, newRunId } from '../store/runs/runs';
import { freeSlot, listSlots } from '../store/slots/slots';
import { Store } from '../store/store';
import { Queue } from './queue';
import { Run } from './run';
import type { Worker } from './worker';

/**
 * Connects to Redis and runs a script there, or throws an error that names the cause. Without
 * `takesPart`, connecting changes nothing that is stored, and this client does no background work.
 */
export async function connect(options: ConnectOptions = {}, takesPart = true): Promise<Client> {
	const checked = connectionSchema.safeParse(options);
	if (!checked.success) {
		// Unlike other input errors, this one does not repeat what was given: it may be a secret.
		const [{ path, message }] = checked.error.issues;
		throw invalidInput(
			`A connection setting is not valid (${[...path, message].join(' ')})`,
			'Correct it and connect again.',
		);
	}
	const actor: Actor = { type: 'program', name: checked.data.name || 'Library' };
	const store = await Store.open(checked.data, !takesPart);
	const connection = new SharedConnection(store);
	if (takesPart) connection.background.start();
	return new Client(store, actor, callerOf(actor), connection);
}

/** What all the clients of one `connect` have in common. */
export class SharedConnection {
	readonly workers = new Set<Worker>();
	/** Names the Redis and the namespace, and nothing secret. An ID means nothing elsewhere. */
	readonly place: string;
	readonly background: Background;

	constructor(private readonly store: Store) {
		this.background = new Background(store);
		const { where, address } = store.connection;
		const parts = [where, address.sentinel?.name, address.database, store.keys.prefix];
		this.place = digest(JSON.stringify(parts), 10);
	}

	/** Redis's address, as errors name it. */
	get where(): string {
		return this.store.connection.where;
	}

	get closed(): boolean {
		return this.store.connection.closed;
	}

	/** While Redis is away, this includes runs whose outcome is still to be delivered. */
	get hasLiveRuns(): boolean {
		return this.store.leases.size > 0;
	}

	/** Whether the latest reply said that the namespace has a key that this client lacks. */
	get lacksKey(): boolean {
		return this.store.transport.lacksKey !== undefined;
	}

	/** When the namespace's key changes, the client asks `source`, and goes on with the keys that fit. */
	takeKeysFrom(source: KeySource): void {
		this.store.keyFinder.source = source;
	}

	/** The keys that it has got in that way. */
	get takenKeys(): EncryptionKeys | undefined {
		return this.store.keyFinder.found;
	}

	checkKey(): Promise<void> {
		return checkKey(this.store);
	}

	/** Throws if Create would be refused, for Redis's set-up or the key, or if the archive is of no use. */
	async check(): Promise<void> {
		const { store } = this;
		await store.admission.check();
		await checkKey(store);
		if (store.archive.isSet)
			await checkArchive(store, (await findDue(store, { onlyLooks: true })).archiveId);
	}
}

export class Client {
	constructor(
		private readonly store: Store,
		readonly actor: Actor,
		private readonly caller: Caller,
		readonly connection: SharedConnection,
	) {}

	get access(): Access {
		return new Access(this.store, this.caller.actor);
	}

	get consoles(): Consoles {
		return new Consoles(this.store);
	}

	/** The same connection, acting under another name. */
	as(actor: Actor): Client {
		return new Client(this.store, actor, callerOf(actor), this.connection);
	}

	/** The same connection with a person's rights: no lock restricts it, and its changes are audited. */
	asPerson(who: string | Actor): Client {
		const actor: Actor = typeof who === 'string' ? { type: 'person', name: who } : who;
		return new Client(this.store, actor, callerOf(actor, true), this.connection);
	}

	/** A queue that exists already is kept as it is, and `created` is false. */
	async createQueue(
		name: string,
		settings: QueueSettingsInput = {},
	): Promise<QueueInfo & { created: boolean }> {
		const checked = parse(queueSettingsSchema.extend({ name: queueNameSchema }), {
			...settings,
			name,
		});
		const { name: normalizedName, ...given } = checked;
		return createQueue(this.store, this.caller, normalizedName, given);
	}

	queue(name: string): Queue {
		return new Queue(this.store, this.caller, name, this.connection.workers);
	}

	/** The name of the queue that a resource's ID belongs to. null if that has been deleted. */
	queueNameOf(resourceId: string): Promise<string | null> {
		const [queueId] = resourceId.split('-');
		return this.store.connection.send((redis) => redis.hget(this.store.keys.titles, queueId));
	}

	/** With the queues in which triggers' events wait, whose `droppedEvents` is not null. */
	listQueues(): Promise<QueueInfo[]> {
		return listQueues(this.store);
	}

	/** Without the queues in which triggers' events wait. */
	async listQueueNames(): Promise<string[]> {
		return (await this.store.catalog.names()).filter((name) => !isEventQueue(name));
	}

	async startRun(options: StartRunInput = {}): Promise<Run> {
		const { renew, ...settings } = parse(startRunSchema, options);
		return this.joinRun(newRunId()).start(settings, renew);
	}

	/** A handle on a run that was started elsewhere. It renews nothing until `resume` or `keepAlive`. */
	joinRun(id: string): Run {
		return new Run(this.store, id, this.actor, this.connection.workers);
	}

	listRuns({ parkedOnly = false } = {}): Promise<RunInfo[]> {
		return listRuns(this.store, parkedOnly);
	}

	/** The named slots that someone holds or awaits. */
	listSlots(): Promise<SlotInfo[]> {
		return listSlots(this.store);
	}

	/** Ends the run that holds the slot, at no cost to its resources. False if it holds none. */
	async freeSlot(name: string | number, runId: string): Promise<boolean> {
		return freeSlot(this.store, this.caller, parse(acquireSchema, { name }).name, String(runId));
	}

	/** How the archive and the encryption stand. */
	storage(): Promise<Storage> {
		return readStorage(this.store);
	}

	/** Newest first. */
	readAudit({ limit = 100, before }: { limit?: number; before?: string } = {}): Promise<
		AuditEntry[]
	> {
		return readAudit(this.store, limit, before);
	}

	recordAudit(action: string, details: Record<string, unknown> = {}): Promise<void> {
		return recordAudit(this.store, this.caller, action, details);
	}

	/** Frees the receipt of a repeatable Create that will not be repeated. */
	forgetRepeatable(key: string): Promise<void> {
		return this.store.transport.expire([`receipt:${key}`]);
	}

	/** Does what has come due in every queue. Each operation does the same for its own queue. */
	async keepHouse(): Promise<void> {
		await keepHouse(this.store);
	}

	/** Lets workers finish, then disconnects. Runs that were not ended lose their lease. */
	async close(): Promise<void> {
		await Promise.allSettled([...this.connection.workers].map((worker) => worker.close()));
		await this.connection.background.close();
		await this.store.close();
	}
}
