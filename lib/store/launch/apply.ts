import {
	nameKey,
	type ConditionFacts,
	type MemoryChanges,
	type RunLaunch,
} from '../../model/launch-snapshot';
import type { Resource } from '../../model/resource';
import { decodeShown, encodeActor } from '../codec';
import { endRun, newRunId } from '../runs';
import type { Store } from '../store';
import { encodeFilter } from '../take';
import { listOf } from '../transport';
import { encodeRate } from './snapshot';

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
	facts: ConditionFacts,
	{ queue, count, position, remember }: StartRequest,
): Promise<Started | null> {
	const { settings, workflow, memory } = facts;
	const forced = memory.runNow !== undefined;
	const launch: RunLaunch = {
		condition: facts.id,
		workflow: nameKey(workflow.name),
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
		after: forced ? undefined : optionalKey(settings.after?.workflow),
		rate: encodeRate(facts),
		take: queue && { key: nameKey(queue), count, filter: encodeFilter(settings.tags) },
		remember,
	};
	const reply = await store.call<{ started: boolean; queueName?: string }>(
		'launch/start',
		request,
		{
			weight: 5 + count * 2,
		},
	);
	if (!reply.result.started) return null;
	// A reply that was sent twice may show resources that the run has lost in between.
	const resources = decodeShown(reply, reply.result.queueName ?? '')
		.map(({ resource }) => resource)
		.filter(({ takenBy }) => takenBy === runId);
	if (!queue || resources.length > 0) return { runId, resources };
	await endRun(store, runId, { outcome: 'abandoned' });
	return null;
}

export async function remember(
	store: Store,
	{ id, memory }: ConditionFacts,
	changes: MemoryChanges,
): Promise<void> {
	await store.call('launch/remember', { id, seenStarts: memory.starts ?? 0, changes });
}

export async function requestRun(store: Store, id: string): Promise<void> {
	await store.call('launch/remember', { id, changes: { runNow: 1 }, announce: true });
}

/** Renews or gives up runs whose executions have not begun. Returns those that need no more care. */
export async function keepQueued(
	store: Store,
	runs: Array<{ id: string; giveUp?: string }>,
): Promise<string[]> {
	const options = { patient: true, weight: runs.length };
	return listOf((await store.call<string[]>('launch/keep-queued', { runs }, options)).result);
}
