import { decide } from '../../lib/launch/decision/decide';
import { checkSettings } from '../../lib/launch/validate';
import type { LaunchSettingsInput } from '../../lib/model/launch';
import type {
	LaunchConditionFacts,
	LaunchedRun,
	QueueFacts,
	RunLaunch,
	Snapshot,
} from '../../lib/model/launch-snapshot';

export const at = Date.parse;
/** A Monday. */
export const NOON = at('2030-01-07T12:00:00Z');
export const MINUTE = 60_000;

export function queue(ready: number, more: Partial<QueueFacts> = {}): QueueFacts {
	return {
		name: 'Work',
		id: 'Q1',
		ready,
		held: 0,
		retrying: 0,
		throttled: 0,
		gathering: 0,
		progress: 0,
		...more,
	};
}

export function run(more: Partial<LaunchedRun> = {}, launch: Partial<RunLaunch> = {}): LaunchedRun {
	return {
		id: 'run',
		actor: { type: 'workflow', name: 'A' },
		leaseMs: 30_000,
		test: false,
		startedAt: NOON - MINUTE,
		activeAt: NOON - MINUTE,
		taken: 1,
		completed: 0,
		failed: 0,
		launch: { condition: 'A', workflow: 'a', begunAt: NOON - MINUTE, ...launch },
		...more,
	};
}

/** By default it watches a queue with ten ready resources. */
export function condition(
	settings: LaunchSettingsInput = {},
	more: Partial<LaunchConditionFacts> = {},
	name = 'A',
): LaunchConditionFacts {
	return {
		id: name,
		workflow: { type: 'workflow', name },
		workflowKey: name.toLowerCase(),
		predecessors: settings.after ? [settings.after.workflow.toLowerCase()] : [],
		settings: checkSettings({ queues: ['Work'], ...settings }),
		hosts: 1,
		activeSince: 0,
		memory: {},
		watched: settings.mode === 'time' ? [] : [queue(10)],
		sources: [],
		startQueues: [],
		stopQueues: [],
		slotsUsed: more.runs?.length ?? 0,
		runs: [],
		...more,
	};
}

export function snapshot(
	conditions: LaunchConditionFacts[],
	more: Partial<Snapshot> = {},
): Snapshot {
	const empty = { pools: new Map(), flags: new Map(), workflows: new Map(), groups: new Map() };
	return { conditions, blackouts: [], ...empty, ...more };
}

export function verdict(facts: LaunchConditionFacts, now = NOON, more: Partial<Snapshot> = {}) {
	return decide(snapshot([facts], more), now).get(facts.id)!;
}
