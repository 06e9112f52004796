import { actorUrl } from '../model/actor';
import { QueueError, quote } from '../model/errors';
import type {
	LaunchConditionFacts,
	LaunchedRun,
	QueueFacts,
	Snapshot,
} from '../model/launch-snapshot';
import type { LaunchCondition, LaunchConditionStatus, LiveRun } from '../model/launch-status';
import { isoTime } from '../store/core/records';
import { namedQueues, readRegistry } from '../store/launch/registry';
import { readSnapshot, type Reading } from '../store/launch/snapshot';
import type { Store } from '../store/store';
import { blackoutsOf } from './decision/calendar';
import { decide } from './decision/decide';
import { waitsOutWindow } from './decision/stops';
import { unfinished, type Verdict } from './decision/verdict';

export async function readAll(store: Store): Promise<Reading> {
	const registry = await readRegistry(store);
	return readSnapshot(store, registry.conditions, registry, true);
}

function toLiveRun(run: LaunchedRun, graceMs: number): LiveRun {
	const { id, actor, launch, parked, stop, taken, completed, failed } = run;
	return {
		id,
		actor,
		link: actorUrl(actor),
		state: parked ? 'parked' : launch.begunAt ? 'running' : 'queued',
		startedAt: isoTime(launch.begunAt ?? run.startedAt),
		activeAt: isoTime(run.activeAt),
		stop: stop
			? {
					reason: stop.reason,
					at: isoTime(stop.at),
					hardStopAt: waitsOutWindow(run) ? null : isoTime(stop.at + graceMs),
				}
			: null,
		taken,
		completed,
		failed,
	};
}

const eventsOf = (queue: QueueFacts): LaunchConditionStatus['events'] => ({
	queue: queue.name,
	waiting: unfinished(queue),
	dropped: queue.droppedEvents ?? 0,
});

function toStatus(
	facts: LaunchConditionFacts,
	{ state, sentence, forecast }: Verdict,
	{ blackouts }: Snapshot,
): LaunchConditionStatus {
	const { id, workflow, settings, hosts } = facts;
	return {
		id,
		workflow,
		settings,
		link: actorUrl(workflow),
		queues: namedQueues(settings),
		hosts,
		state,
		sentence,
		runNowWaiting: facts.memory.runNow !== undefined,
		events: settings.mode === 'event' ? eventsOf(facts.watched[0]) : null,
		blackouts: blackoutsOf(blackouts, workflow.name)
			.map(({ name }) => name)
			.sort((a, b) => a.localeCompare(b)),
		runs: facts.runs
			.toSorted((a, b) => a.startedAt - b.startedAt)
			.map((run) => toLiveRun(run, settings.graceMs)),
		forecast,
	};
}

/** The sentences are worked out afresh, by the same function that the launchers obey. */
export async function listConditions(store: Store): Promise<LaunchConditionStatus[]> {
	const { snapshot, now } = await readAll(store);
	const verdicts = decide(snapshot, now);
	return snapshot.conditions
		.map((facts) => toStatus(facts, verdicts.get(facts.id)!, snapshot))
		.sort((a, b) => a.workflow.name.localeCompare(b.workflow.name) || a.id.localeCompare(b.id));
}

export function requireLaunchCondition<Condition extends LaunchCondition>(
	conditions: Condition[],
	id: string,
): Condition {
	const found = conditions.find((each) => each.id === id);
	if (found) return found;
	throw new QueueError(
		'conditionNotFound',
		`The launch condition ${quote(id)} is not active`,
		'Publish its workflow in n8n, or list the conditions again.',
	);
}
