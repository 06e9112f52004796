import {
	nameKey,
	type LaunchConditionFacts,
	type MemoryChanges,
	type Rate,
	type RunLaunch,
} from '../../model/launch-snapshot';
import { LIMITS } from '../../model/limits';
import type { Resource } from '../../model/resource';
import { encodeActor } from '../core/actors';
import { Script } from '../redis/scripts';
import { listOf, sizeOf, type Reply } from '../redis/transport';
import { readTaken, type StoredFilter } from '../resources/take';
import { endRun, newRunId, type NewRun } from '../runs/runs';
import type { Store } from '../store';
import { namedQueues, takeFilterOf } from './registry';
import { encodeRate } from './snapshot';

interface StartBody {
	run: Omit<NewRun, 'actor'> & { actor: string; launch: RunLaunch };
	seenStarts: number;
	maxParallel: number;
	after: string[];
	rate?: Rate;
	take?: { key: string; count: number; filter?: StoredFilter };
	remember: MemoryChanges;
}
const START = new Script<StartBody, { started: boolean; queueName?: string; more?: true }>(
	'launch/start',
);
const FILL_BATCH = new Script<
	{ run: string; count: number; filter?: StoredFilter; rate?: Rate; after?: string },
	{ more?: true }
>('launch/fill-batch');
const REMEMBER = new Script<{ id: string; changes: MemoryChanges; seenStarts: number }, boolean>(
	'launch/remember',
);
type RunNowChange = { id: string; wanted: boolean; seenStarts?: number };
const RUN_NOW = new Script<RunNowChange, boolean>('launch/run-now');
const KEEP_QUEUED = new Script<{ runs: Array<{ id: string; giveUp?: string }> }, string[]>(
	'launch/keep-queued',
	{ idempotent: true, urgent: true },
);

/** A batch ends early at this size, since n8n keeps all of it in memory and in its database. */
const MAX_BATCH_BYTES = 16 * 1024 * 1024;

export interface Started {
	runId: string;
	resources: Resource[];
}

interface StartRequest {
	queue?: string;
	count: number;
	/** Which of the decision's starts this is, from 0. */
	position: number;
	remember: MemoryChanges;
}

const optionalKey = (name: string | undefined): string | undefined => name && nameKey(name);

/** null if the facts are out of date: another host was quicker, or the work has gone. */
export async function startLaunchedRun(
	store: Store,
	facts: LaunchConditionFacts,
	{ queue, count, position, remember }: StartRequest,
): Promise<Started | null> {
	const { settings, workflow, memory } = facts;
	const forced = memory.runNow !== undefined;
	const launch: RunLaunch = {
		condition: facts.id,
		workflow: facts.workflowKey,
		queues: namedQueues(settings),
		pool: optionalKey(settings.pool),
		group: optionalKey(settings.exclusionGroup),
		forced: forced || undefined,
		event: settings.mode === 'drained' || settings.mode === 'time' || undefined,
		timed: (settings.runLimitMs ?? settings.hungAfterMs) !== undefined || undefined,
		rate: settings.mode === 'signal' ? encodeRate(facts) : undefined,
		mode: settings.mode,
		outageMs: settings.outageMs,
	};
	const runId = newRunId();
	const request = {
		run: {
			id: runId,
			actor: encodeActor(workflow),
			leaseMs: settings.leaseMs,
			test: false,
			launch,
		},
		seenStarts: (memory.starts ?? 0) + position,
		maxParallel: settings.maxParallel,
		after: forced ? [] : facts.predecessors,
		rate: encodeRate(facts),
		take: queue
			? {
					key: nameKey(queue),
					count: settings.wholeGroup ? LIMITS.take : count,
					filter: takeFilterOf(settings),
				}
			: undefined,
		remember,
	};
	// On a slow link, what the run has taken can be longer on its way than the lease lasts.
	const taking = startAndTake(store, request);
	const resources = await store.leases.renewDuring(runId, settings.leaseMs, taking);
	if (!resources) return null;
	if (!queue || resources.length > 0) return { runId, resources };
	await endRun(store, runId, { outcome: 'abandoned' });
	return null;
}

async function startAndTake(store: Store, request: StartBody): Promise<Resource[] | null> {
	const { run, rate, take: { count = 0, filter } = {} } = request;
	const isWhole = run.launch.mode === 'group';
	const first = await store.call(START, request, { weight: 5 + (isWhole ? 20 : count * 2) });
	const { started, queueName = '' } = first.result;
	if (!started) return null;
	const resources: Resource[] = [];
	let bytes = 0;
	for (let reply: Reply<{ more?: true }> = first; ;) {
		const taken = await readTaken(store, reply, queueName, run.id);
		resources.push(...taken.map(({ resource }) => resource));
		bytes += sizeOf(reply.values.map((value) => value ?? ''));
		if (!reply.result.more || resources.length >= count || bytes > MAX_BATCH_BYTES) break;
		const after = isWhole ? resources.at(-1)?.id : undefined;
		const body = { run: run.id, count: count - resources.length, filter, rate, after };
		reply = await store.callQueue(FILL_BATCH, queueName, body, { alone: true });
	}
	return resources;
}

export async function remember(
	store: Store,
	{ id, memory }: LaunchConditionFacts,
	changes: MemoryChanges,
): Promise<void> {
	await store.call(REMEMBER, { id, seenStarts: memory.starts ?? 0, changes });
}

/** False if that changed nothing. */
export async function setRunNow(store: Store, change: RunNowChange): Promise<boolean> {
	return (await store.call(RUN_NOW, change)).result;
}

/** Renews or gives up runs whose executions have not begun. Returns those that need no more care. */
export async function keepQueued(
	store: Store,
	runs: Array<{ id: string; giveUp?: string }>,
): Promise<string[]> {
	const options = { patient: true, weight: runs.length };
	return listOf((await store.call(KEEP_QUEUED, { runs }, options)).result);
}
