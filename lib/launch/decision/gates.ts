import { cannotWatch, quote } from '../../model/errors';
import type { QueueTest } from '../../model/launch';
import {
	nameKey,
	type LaunchConditionFacts,
	type QueueFacts,
	type Snapshot,
} from '../../model/launch-snapshot';
import { LIMITS } from '../../model/limits';
import {
	blackoutAt,
	blackoutsOf,
	describeDate,
	describeTime,
	firstAllowed,
	nextOpening,
	windowAt,
} from './calendar';
import { isDrained, takeable, type Obstacle } from './verdict';

function holds({ test }: QueueTest, queues: QueueFacts[]): boolean {
	if (test === 'allDrained') return queues.every((queue) => queue.id && isDrained(queue));
	return queues[test === 'anyHasWork' ? 'some' : 'every']((queue) => takeable(queue) > 0);
}

function describeTest({ test, queues }: QueueTest): string {
	const names = queues.map(quote).join(test === 'anyHasWork' ? ' or ' : ' and ');
	const several = queues.length > 1 && test !== 'anyHasWork';
	if (test === 'allDrained') return `${names} ${several ? 'are' : 'is'} drained`;
	return `${names} ${several ? 'have' : 'has'} work`;
}

/** What nothing overrides, not even Run Now. */
export function setUpObstacle(
	facts: LaunchConditionFacts,
	snapshot: Snapshot,
): Obstacle | undefined {
	if (facts.hosts === 0) {
		const sentence = 'No n8n that has this workflow published is running.';
		return { state: 'offline', sentence };
	}
	const missing = [
		...facts.sources,
		...facts.watched,
		...facts.startQueues,
		...facts.stopQueues,
	].find((queue) => !queue.id);
	if (missing)
		return { state: 'queueMissing', sentence: `The queue ${quote(missing.name)} does not exist.` };
	const lender = facts.watched.find((queue) => queue.reusable);
	if (lender) return { state: 'queueReusable', sentence: cannotWatch(lender.name).message };
	const crowded = facts.watched.find((queue) => queue.tooManyFilters);
	if (crowded) {
		const sentence = `Other triggers on the queue ${quote(crowded.name)} already have the limit of ${LIMITS.triggerFilters} filters with several tags. Filter by one tag, or use another queue.`;
		return { state: 'tooManyFilters', sentence };
	}
	const { pool } = facts.settings;
	if (pool && !snapshot.pools.has(nameKey(pool)))
		return { state: 'poolMissing', sentence: `The pool ${quote(pool)} does not exist.` };
	return undefined;
}

export function stopObstacle({ settings, stopQueues }: LaunchConditionFacts): Obstacle | undefined {
	if (!settings.stopWhen || !holds(settings.stopWhen, stopQueues)) return undefined;
	const sentence = `Its stop condition holds: ${describeTest(settings.stopWhen)}.`;
	return { state: 'stopCondition', sentence };
}

export function calendarObstacle(
	{ settings, workflow }: LaunchConditionFacts,
	{ blackouts }: Snapshot,
	now: number,
): Obstacle | undefined {
	const own = blackoutsOf(blackouts, workflow.name);
	const blackout = blackoutAt(own, settings.timeZone, now);
	if (blackout) {
		const sentence = `The blackout ${quote(blackout.name)} blocks it today (${blackout.zone}).`;
		return { state: 'blackout', sentence, until: blackout.until };
	}
	const { open, until } = windowAt(settings, now);
	if (open) return undefined;
	// A window counts from the moment that a blackout ends within it.
	const { at, found } = firstAllowed(settings, own, now, (time) => time + 1);
	const sentence = found
		? `Its next working window opens on ${describeTime(at, settings.timeZone)}.`
		: `Blackouts cover all its working windows before ${describeDate(at, settings.timeZone)}.`;
	return { state: 'outsideWindow', sentence, until };
}

export function flagObstacle(
	{ settings }: LaunchConditionFacts,
	{ flags }: Snapshot,
	now: number,
): Obstacle | undefined {
	const endOf = (name: string): number => {
		const flag = flags.get(nameKey(name));
		return flag ? (flag.expiresAt ?? Infinity) : 0;
	};
	const unset = settings.flagsSet.find((name) => endOf(name) <= now);
	if (unset) return { state: 'flag', sentence: `It waits for the flag ${quote(unset)} to be set.` };
	const set = settings.flagsClear.find((name) => endOf(name) > now);
	if (!set) return undefined;
	return { state: 'flag', sentence: `The flag ${quote(set)} is set.`, until: endOf(set) };
}

export function startObstacle({
	settings,
	startQueues,
}: LaunchConditionFacts): Obstacle | undefined {
	if (!settings.startWhen || holds(settings.startWhen, startQueues)) return undefined;
	const sentence = `It waits until ${describeTest(settings.startWhen)}.`;
	return { state: 'startCondition', sentence };
}

/** `hasMoreToDo` tells whether a workflow is only between two runs. */
export function chainObstacle(
	{ settings: { after }, predecessors }: LaunchConditionFacts,
	{ workflows, conditions }: Snapshot,
	hasMoreToDo: (workflowKey: string) => boolean,
): Obstacle | undefined {
	if (!after) return undefined;
	const name = quote(after.workflow);
	const obstacle = (sentence: string): Obstacle => ({ state: 'chain', sentence });
	if (predecessors.some((key) => workflows.get(key)?.live || hasMoreToDo(key)))
		return obstacle(`It waits for the runs of ${name} to end.`);

	// How a namesake ended that is no longer published must not hold the chain up for good.
	const published = predecessors.filter((key) =>
		conditions.some(({ workflowKey, hosts }) => workflowKey === key && hosts > 0),
	);
	const outcomes = (published.length > 0 ? published : predecessors).map(
		(key) => workflows.get(key)?.succeeded,
	);
	const which =
		outcomes.length > 1 ? `one of the ${outcomes.length} workflows called ${name}` : name;
	if (outcomes.length === 0 || outcomes.includes(undefined))
		return obstacle(`It comes after ${which}, which no Resource Queue Trigger has run yet.`);
	if (after.onlyOnSuccess && outcomes.includes(false))
		return obstacle(`It waits for ${which} to succeed, which it did not last time.`);
	return undefined;
}

export function cooldownObstacle(
	{ settings, memory: { restingSince } }: LaunchConditionFacts,
	now: number,
): Obstacle | undefined {
	const { cooldown, timeZone } = settings;
	if (cooldown === undefined || restingSince === undefined) return undefined;
	const until =
		cooldown === 'nextWindow' ? nextOpening(settings, restingSince) : restingSince + cooldown;
	if (now >= until) return undefined;
	const sentence = `It cools down until ${describeTime(until, timeZone)}.`;
	return { state: 'cooldown', sentence, until };
}
