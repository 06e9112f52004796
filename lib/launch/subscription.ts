import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import type { WorkflowIdentity } from '../model/launch-identity';
import { nameKey, type LaunchConditionFacts } from '../model/launch-snapshot';
import type { LaunchCondition } from '../model/launch-status';
import { topics } from '../store/core/keys';
import { remember, setRunNow, startLaunchedRun, type Started } from '../store/launch/apply';
import { launchTopics, queuesOf, testedQueues, type Registration } from '../store/launch/registry';
import { auditCondition } from './audit';
import type { Verdict } from './decision/verdict';
import { QueuedRuns } from './queued-runs';
import { applyStop } from './stopping';
import type { Trigger } from './trigger';

/** Bounds one step. What is left over is started by the next evaluation. */
const MAX_STARTS_AT_ONCE = 50;
/** After this many evaluations in a row that started nothing, busy queues get them further apart. */
const IDLE_EVALUATIONS = 5;
const CALM_MS = 100;

/** One active trigger: what wakes it, and what it does with a verdict. */
export class Subscription implements Registration {
	/** When it next wants an evaluation, by `performance.now()`. */
	dueAt = Infinity;
	endEvaluation: () => void = () => undefined;
	readonly firstEvaluation = new Promise<void>((resolve) => (this.endEvaluation = resolve));
	readonly queuedRuns: QueuedRuns;
	/** The latest. */
	verdict: Verdict | undefined;
	private readonly unlisten: Array<() => void>;
	private readonly heardWorkflows = new Set<string>();
	private settled = false;
	private evaluatedAt = 0;
	private idleEvaluations = 0;
	private closed = false;

	constructor(
		private readonly client: Client,
		readonly condition: LaunchCondition,
		readonly identity: WorkflowIdentity,
		readonly trigger: Trigger,
		private readonly wake: (subscription: Subscription, delayMs: number) => void,
	) {
		const store = storeOf(client);
		const { mode, queues, pool, exclusionGroup, flagsSet, flagsClear } = condition.settings;
		const named = (kind: Parameters<typeof launchTopics.of>[0], name?: string): string[] =>
			name ? [launchTopics.of(kind, nameKey(name))] : [];
		const events = [
			topics.queues,
			launchTopics.registry,
			launchTopics.of('condition', condition.id),
			...named('pool', pool),
			...named('group', exclusionGroup),
			...[...flagsSet, ...flagsClear].flatMap((flag) => named('flag', flag)),
		];
		const { watched, sources } = queuesOf(condition);
		const tested = [...testedQueues(condition.settings), ...(mode === 'drained' ? queues : [])];
		this.queuedRuns = new QueuedRuns(store, condition.settings.leaseMs);
		this.unlisten = [
			store.signals.listen(events, () => wake(this, 0)),
			store.signals.listen(tested.map(topics.changed), () => this.wakeCalmly()),
			store.signals.listen(watched.map(topics.ready), () => this.settled || this.wakeCalmly()),
			store.signals.listen(sources.map(topics.ready), () => this.wakeCalmly()),
		];
	}

	get holder(): string {
		return this.trigger.site;
	}

	/** Call it before the snapshot is read, so that no wake-up from then on is passed over. */
	beginEvaluation(): void {
		this.dueAt = Infinity;
		this.settled = false;
		this.evaluatedAt = performance.now();
	}

	async apply(facts: LaunchConditionFacts, verdict: Verdict, now: number): Promise<void> {
		if (this.closed) return;
		this.listenTo(facts.predecessors);
		const { state, sentence, stops } = verdict;
		if (state !== this.verdict?.state) this.trigger.onState?.(state, sentence);
		this.verdict = verdict;
		// With every slot in use, more work changes nothing until a run ends.
		this.settled = state === 'atCapacity' && !facts.settings.finishBy;
		this.idleEvaluations = verdict.starts.length > 0 ? 0 : this.idleEvaluations + 1;

		if (Object.keys(verdict.remember).length > 0)
			await remember(storeOf(this.client), facts, verdict.remember);
		if (verdict.runNowLapses) await this.dropRunNow(facts);
		const [started] = await Promise.all([
			this.start(facts, verdict, now),
			...stops.map((stop) => applyStop(this.client, stop)),
		]);
		const full = facts.slotsUsed + started >= facts.settings.maxParallel;
		const unfinished = verdict.starts.length > 0 && !(full && facts.settings.mode === 'resource');
		this.wake(this, unfinished ? 0 : verdict.recheckAt - now);
	}

	close(): void {
		this.closed = true;
		this.endEvaluation();
		for (const unlisten of this.unlisten) unlisten();
	}

	/** Which workflows a chain means changes as they are published and renamed. */
	private listenTo(workflowKeys: string[]): void {
		for (const key of workflowKeys.filter((each) => !this.heardWorkflows.has(each))) {
			this.heardWorkflows.add(key);
			const wake = (): void => this.wake(this, 0);
			this.unlisten.push(
				storeOf(this.client).signals.listen([launchTopics.of('workflow', key)], wake),
			);
			// Its last run may have ended since the snapshot.
			wake();
		}
	}

	private async dropRunNow(facts: LaunchConditionFacts): Promise<void> {
		const change = { id: facts.id, wanted: false, seenStarts: facts.memory.starts ?? 0 };
		if (await setRunNow(storeOf(this.client), change))
			await auditCondition(this.client.as(facts.workflow), 'condition.runNowLapsed', facts);
	}

	private wakeCalmly(): void {
		const calmAt = this.idleEvaluations >= IDLE_EVALUATIONS ? this.evaluatedAt + CALM_MS : 0;
		this.wake(this, calmAt - performance.now());
	}

	private async start(facts: LaunchConditionFacts, verdict: Verdict, now: number): Promise<number> {
		const starts = verdict.starts.slice(0, MAX_STARTS_AT_ONCE).map(async (start, position) => {
			const request = { ...start, position, remember: verdict.rememberOnStart };
			const started = await startLaunchedRun(storeOf(this.client), facts, request);
			if (started) await this.handOver(started, now);
			return started;
		});
		return (await Promise.all(starts)).filter(Boolean).length;
	}

	private async handOver(started: Started, startedAt: number): Promise<void> {
		if (this.closed) {
			await this.client.joinRun(started.runId).end({ outcome: 'abandoned' });
			return;
		}
		const execution = new Promise((resolve) =>
			resolve(this.trigger.start({ ...started, startedAt })),
		);
		this.queuedRuns.add(started.runId, execution);
	}
}
