import type { IRunExecutionData, Logger } from 'n8n-workflow';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Actor, Client, RunInfo } from '../../../lib';
import { digest } from '../../../lib/model/digest';
import { messageOf } from '../../../lib/model/errors';
import { retainClient } from '../clients';
import { savedExecutions, type AnyContext, type ReadExecution } from './internals';
import { memoryIn, type RememberedRun } from './memory';
import { hasEnded, NO_RECORD, outcomeOfRecord } from './outcome';
import { readExecutionRows, type ExecutionRow } from './services';
import { needsComplete, NOT_CLOSED } from './unclosed';

const SWEEP_MS = 2000;
/** A sweep's cost grows with the number of parked runs, so the pause does too. */
const PAUSE_MS_PER_RUN = 1;
/** Spreads the reads of whole executions when many end together. */
const READ_GAP_MS = 50;
const GLANCE_MS = 60_000;

/** n8n derives its instance ID from the encryption key, which separate installations may share. */
export function parkingNote(context: AnyContext): string {
	return `${digest(context.getInstanceId())} ${digest(context.getInstanceBaseUrl() + hostname())}`;
}

/** The ID of the run that a sub-workflow starts for a caller which is parked, and so cannot be told. */
export function standInRunId(
	note: string,
	{ workflowId, executionId }: Pick<Actor, 'workflowId' | 'executionId'>,
	data: IRunExecutionData | undefined,
): string {
	const startedAt = data?.executionData?.runtimeData?.establishedAt;
	return digest(JSON.stringify([note.split(' ')[0], workflowId, executionId, startedAt]));
}

function rememberedIn(
	record: IRunExecutionData | undefined,
	id: string,
): RememberedRun | undefined {
	const { runs = [], callers = [] } = (record && memoryIn(record)) ?? {};
	return [...runs, ...callers.map(({ run }) => run)].find(({ runId }) => runId === id);
}

/** When a resume fails outside the engine, n8n saves the error in place of all that it had. */
const isReplaced = (row?: ExecutionRow, record?: IRunExecutionData): boolean =>
	row?.status !== 'success' && record !== undefined && !memoryIn(record);

const executionsOf = ({ actor, parked }: RunInfo): string[] =>
	parked?.awaits ?? [actor.executionId ?? ''];

interface Seen {
	/** Its executions and their statuses when it was last judged. */
	statuses?: string;
	/** Its executions are, or were, in this installation's database. */
	isOwn: boolean;
}

/**
 * Notices parked executions that end without resuming here: those that n8n stops, fails, finds
 * crashed or deletes outside its engine, and those that resumed while Redis was away.
 */
class Watcher {
	startedAt = -Infinity;
	private active = false;
	private wanted = false;
	private warnedAt = -Infinity;
	/** By run ID. */
	private seen = new Map<string, Seen>();

	constructor(
		private readonly client: Client,
		private readonly note: string,
		private readonly readExecution: ReadExecution,
		private readonly logger: Logger,
	) {}

	start(): void {
		this.wanted = true;
		this.startedAt = performance.now();
		if (!this.active) void this.watch();
	}

	private async watch(): Promise<void> {
		const release = retainClient(this.client);
		const isAnyOwn = (): boolean => [...this.seen.values()].some(({ isOwn }) => isOwn);
		this.active = true;
		while (!this.client.connection.closed && (this.wanted || isAnyOwn())) {
			this.wanted = false;
			await this.sweep().catch((error) => this.tryAgain(error));
			const pauseMs = Math.max(SWEEP_MS, this.seen.size * PAUSE_MS_PER_RUN);
			await sleep(pauseMs, undefined, { ref: false });
		}
		this.active = false;
		release();
	}

	/** Asks for all statuses at once, and judges only the runs for which one has changed. */
	private async sweep(): Promise<void> {
		const [instance] = this.note.split(' ');
		const runs = (await this.client.listRuns({ parkedOnly: true })).filter(({ parked }) =>
			parked?.note?.startsWith(instance),
		);
		const rows = await readExecutionRows(runs.flatMap(executionsOf));
		const seen = new Map<string, Seen>();
		for (const run of runs) {
			const its = executionsOf(run).map((id) => rows.get(id));
			const statuses = `${executionsOf(run).join()} ${its.map((row) => row?.status).join()}`;
			const before = this.seen.get(run.id);
			const isKnown = before?.isOwn || run.parked?.note === this.note;
			try {
				const isOwn =
					before?.statuses === statuses ? before.isOwn : await this.judge(run, its, isKnown);
				seen.set(run.id, { statuses, isOwn });
			} catch (error) {
				// One record that cannot be read must not hide the others.
				seen.set(run.id, { isOwn: isKnown });
				this.tryAgain(error);
			}
		}
		this.seen = seen;
	}

	/** Ends the run if its executions have ended. False if it is another installation's. */
	private async judge(
		run: RunInfo,
		rows: Array<ExecutionRow | undefined>,
		isKnown: boolean,
	): Promise<boolean> {
		const isWaiting = rows.some((row) => row && !hasEnded(row.status));
		const isOfWorkflow = rows.some((row) => row && row.workflowId === run.actor.workflowId);
		if (isWaiting && (isKnown || isOfWorkflow)) return true;

		const records = await Promise.all(
			executionsOf(run).map(async (id, position) => rows[position] && this.readExecution(id)),
		);
		if (records.some(Boolean)) await sleep(READ_GAP_MS, undefined, { ref: false });
		const remembered = records.map((record) => rememberedIn(record, run.id)).find(Boolean);
		const isOwn =
			isKnown ||
			remembered !== undefined ||
			run.id === standInRunId(this.note, run.actor, records[0]) ||
			(isOfWorkflow && isReplaced(rows[0], records[0]));
		if (!isOwn || isWaiting) return isOwn;

		const endings = records.map((record, position) =>
			record && (rememberedIn(record, run.id) || isReplaced(rows[position], record))
				? outcomeOfRecord(rows[position]!.status, record)
				: NO_RECORD,
		);
		const unclosed = remembered && needsComplete(remembered) ? NOT_CLOSED : undefined;
		const ending = endings.find(({ outcome }) => outcome !== 'succeeded') ?? { unclosed };
		const joined = this.client.joinRun(run.id);
		// If it has resumed since the list was read, the process that runs it knows better.
		if (isDeepStrictEqual((await joined.info())?.parked, run.parked)) await joined.end(ending);
		return true;
	}

	private tryAgain(error: unknown): void {
		this.wanted = true;
		if (performance.now() - this.warnedAt < GLANCE_MS) return;
		this.warnedAt = performance.now();
		this.logger.warn(`Resource Queue could not check on waiting executions: ${messageOf(error)}`);
	}
}

const watchers = new WeakMap<Client['connection'], Watcher>();

function watcherOf(context: AnyContext, client: Client): Watcher {
	let watcher = watchers.get(client.connection);
	if (!watcher) {
		watcher = new Watcher(client, parkingNote(context), savedExecutions(context), context.logger);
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
