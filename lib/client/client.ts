import type { Actor } from '../model/actor';
import { connectionSchema, type ConnectOptions } from '../model/connection';
import { QueueError } from '../model/errors';
import { parse } from '../model/parse';
import {
	queueNameSchema,
	queueSettingsSchema,
	type QueueInfo,
	type QueueSettingsInput,
} from '../model/queue';
import type { AuditEntry } from '../model/resource';
import { startRunSchema, type RunInfo, type StartRunInput } from '../model/run';
import { readAudit, recordAudit } from '../store/audit';
import { callerOf, type Caller } from '../store/caller';
import { forgetRepeatable } from '../store/create';
import { createQueue, keepHouse, listQueueNames, listQueues } from '../store/queues';
import { findRun, listRuns, newRunId, startRun, type NewRun } from '../store/runs';
import { Store } from '../store/store';
import { Queue, type StartWorker } from './queue';
import { Run } from './run';
import { Worker } from './worker';

/** Connects to Redis and runs a script there, or throws an error that names the cause. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
	const checked = connectionSchema.safeParse(options);
	if (!checked.success) {
		// Unlike other input errors, this one does not repeat what was given: it may be a secret.
		const [{ path, message }] = checked.error.issues;
		throw new QueueError(
			'invalidInput',
			`A connection setting is not valid (${[...path, message].join(' ')})`,
			'Correct it and connect again.',
		);
	}
	const actor: Actor = { type: 'program', name: checked.data.name || 'Library' };
	return new Client(await Store.open(checked.data), actor, callerOf(actor), new Set());
}

export class Client {
	constructor(
		readonly store: Store,
		readonly actor: Actor,
		readonly caller: Caller,
		private readonly workers: Set<Worker>,
	) {}

	/** The same connection, acting under another name. */
	as(actor: Actor): Client {
		return new Client(this.store, actor, callerOf(actor), this.workers);
	}

	/** The same connection with a person's rights: no lock restricts it, and its changes are audited. */
	asPerson(who: string | Actor): Client {
		const actor: Actor = typeof who === 'string' ? { type: 'person', name: who } : who;
		return new Client(this.store, actor, callerOf(actor, true), this.workers);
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
		const { name: tidyName, ...given } = checked;
		return createQueue(this.store, this.caller, tidyName, given);
	}

	queue(name: string): Queue {
		return this.openQueue(this.caller, name);
	}

	listQueues(): Promise<QueueInfo[]> {
		return listQueues(this.store);
	}

	listQueueNames(): Promise<string[]> {
		return listQueueNames(this.store);
	}

	async startRun(options: StartRunInput = {}): Promise<Run> {
		const { renew, ...settings } = parse(startRunSchema, options);
		return this.beginRun(settings, renew);
	}

	/** A handle on a run that was started elsewhere. It renews nothing until `resume` or `keepAlive`. */
	joinRun(id: string): Run {
		return new Run(this.store, id, this.actor, this.openQueue);
	}

	findRun(alias: string): Promise<RunInfo | null> {
		return findRun(this.store, { alias });
	}

	listRuns({ parkedOnly = false } = {}): Promise<RunInfo[]> {
		return listRuns(this.store, parkedOnly);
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
		return forgetRepeatable(this.store, key);
	}

	/** Does what has come due in every queue. Each operation does the same for its own queue. */
	keepHouse(): Promise<void> {
		return keepHouse(this.store);
	}

	/** Lets workers finish, then disconnects. Runs that were not ended lose their lease. */
	async close(): Promise<void> {
		await Promise.allSettled([...this.workers].map((worker) => worker.close()));
		await this.store.close();
	}

	private async beginRun(settings: Omit<NewRun, 'id' | 'actor'>, renew: boolean): Promise<Run> {
		const run = this.joinRun(newRunId());
		await startRun(this.store, { ...settings, id: run.id, actor: this.actor });
		if (renew) run.keepAlive(settings.leaseMs);
		return run;
	}

	private readonly openQueue = (caller: Caller, name: string): Queue =>
		new Queue(this.store, caller, name, this.startWorker);

	private readonly startWorker: StartWorker = (queueName, handler, options) => {
		const worker = new Worker(this.store, queueName, handler, options, async () => ({
			run: await this.beginRun({ leaseMs: options.leaseMs, test: false, untracked: true }, true),
			actor: this.caller.actor,
		}));
		this.workers.add(worker);
		void worker.finished.then(() => this.workers.delete(worker));
		return worker;
	};
}
