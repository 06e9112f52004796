import type { IRunExecutionData } from 'n8n-workflow';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, RunInfo } from '../../../lib';
import { digest } from '../../../lib/model/digest';
import { retainClient } from '../clients';
import { savedExecutions, type AnyContext, type ReadExecution } from './internals';
import { memoryIn, type RememberedRun } from './memory';
import { NO_RECORD, outcomeOfRecord } from './outcome';
import { needsComplete, NOT_CLOSED } from './unclosed';

const SWEEP_MS = 2000;
/** Spreads the reads from n8n's database when many runs are parked. */
const READ_GAP_MS = 50;
const GLANCE_MS = 60_000;

/** n8n derives its instance ID from the encryption key, which separate installations may share. */
export function parkingNote(context: AnyContext): string {
	return `${digest(context.getInstanceId())} ${digest(context.getInstanceBaseUrl() + hostname())}`;
}

function rememberedIn(
	record: IRunExecutionData | undefined,
	id: string,
): RememberedRun | undefined {
	const { runs = [], callers = [] } = (record && memoryIn(record)) ?? {};
	return [...runs, ...callers.map(({ run }) => run)].find(({ runId }) => runId === id);
}

/**
 * Notices parked executions that end without resuming here: those that are stopped or deleted
 * while they wait, and those that resumed while Redis was away.
 */
class Watcher {
	startedAt = -Infinity;
	private active = false;
	private wanted = false;
	/** Runs whose executions are known to be in this installation's database. */
	private own = new Set<string>();

	constructor(
		private readonly client: Client,
		private readonly note: string,
		private readonly readExecution: ReadExecution,
	) {}

	start(): void {
		this.wanted = true;
		this.startedAt = performance.now();
		if (!this.active) void this.watch();
	}

	private async watch(): Promise<void> {
		const release = retainClient(this.client);
		this.active = true;
		while (!this.client.connection.closed && (this.wanted || this.own.size > 0)) {
			this.wanted = false;
			await this.sweep().catch(() => (this.wanted = true));
			await sleep(SWEEP_MS, undefined, { ref: false });
		}
		this.active = false;
		release();
	}

	private async sweep(): Promise<void> {
		const [instance] = this.note.split(' ');
		const own = new Set<string>();
		for (const run of await this.client.listRuns({ parkedOnly: true })) {
			if (!run.parked?.note?.startsWith(instance)) continue;
			// One record that cannot be read must not hide the others.
			if (await this.isOwnAndWaiting(run).catch(() => true)) own.add(run.id);
			await sleep(READ_GAP_MS, undefined, { ref: false });
		}
		this.own = own;
	}

	private async isOwnAndWaiting({ id, actor, parked }: RunInfo): Promise<boolean> {
		const executions = parked?.awaits ?? [actor.executionId ?? ''];
		const records = await Promise.all(executions.map((each) => this.readExecution(each)));
		const record = records.find(Boolean);
		const remembered = rememberedIn(record, id);
		const isOwn = record ? remembered : parked?.note === this.note || this.own.has(id);
		if (!isOwn) return false;
		const endings = records.map((each) => (each ? outcomeOfRecord(each) : NO_RECORD));
		if (endings.includes(undefined)) return true;
		const unclosed = remembered && needsComplete(remembered) ? NOT_CLOSED : undefined;
		const ending = endings.find((each) => each?.outcome !== 'succeeded') ?? { unclosed };
		const run = this.client.joinRun(id);
		// If it has resumed since the list was read, the process that runs it knows better.
		if ((await run.info())?.parked) await run.end(ending);
		return false;
	}
}

const watchers = new WeakMap<Client['connection'], Watcher>();

function watcherOf(context: AnyContext, client: Client): Watcher {
	let watcher = watchers.get(client.connection);
	if (!watcher) {
		watcher = new Watcher(client, parkingNote(context), savedExecutions(context));
		watchers.set(client.connection, watcher);
	}
	return watcher;
}

/** Watches this installation's parked runs until none is left. */
export function watchWhileAnyIsParked(context: AnyContext, client: Client): void {
	watcherOf(context, client).start();
}

/** Picks up, now and then, runs that were parked before a restart or by another process. */
export function glanceAtParkedRuns(context: AnyContext, client: Client): void {
	const watcher = watcherOf(context, client);
	if (performance.now() - watcher.startedAt > GLANCE_MS) watcher.start();
}
