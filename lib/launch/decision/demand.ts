import { quote } from '../../model/errors';
import {
	nameKey,
	type LaunchConditionFacts,
	type MemoryChanges,
	type QueueFacts,
	type Snapshot,
} from '../../model/launch-snapshot';
import { counted } from '../../model/limits';
import { blackoutsOf, describeDate, describeTime, firstAllowed, setTimesAround } from './calendar';
import { isDrained, sum, takeable, unfinished, type Obstacle, type Start } from './verdict';

/** A set time that passed while no host had the condition active is made up for this long. */
const CATCH_UP_MS = 3_600_000;

/** The runs that there is reason to start, before any gate or cap. */
export interface Demand {
	starts: Start[];
	/** Given when there are none. */
	obstacle?: Obstacle;
	remember?: MemoryChanges;
	rememberOnStart?: MemoryChanges;
}

const repeat = (times: number, start: Start): Start[] =>
	Array.from({ length: Math.max(0, times) }, () => start);
const none = (obstacle: Obstacle): Demand => ({ starts: [], obstacle });
const ONE_RUN: Start[] = [{ count: 1 }];

function nothingReady({ watched, settings: { mode, timeZone } }: LaunchConditionFacts): Demand {
	const paused = watched.find((queue) => queue.paused);
	if (paused) {
		const how = paused.pausedUntil
			? `held back by a Postpone until ${describeTime(paused.pausedUntil, timeZone)}`
			: 'paused';
		return none({ state: 'queuePaused', sentence: `The queue ${quote(paused.name)} is ${how}.` });
	}
	const gathering = sum(watched.map((queue) => queue.gathering));
	if (gathering > 0) {
		const until = Math.min(...watched.map(({ gatheredAt }) => gatheredAt ?? Infinity));
		const sentence = `It waits for ${counted(gathering, 'group')} to go quiet. The first is due on ${describeTime(until, timeZone)}.`;
		return none({ state: 'gathering', sentence, until });
	}
	const throttled = sum(watched.map((queue) => queue.throttled));
	if (throttled > 0) {
		const sentence = `The work of ${counted(throttled, 'group')} waits for the queue's rate for each group, or for a Postpone.`;
		return none({ state: 'groupLimit', sentence });
	}
	if (mode === 'event') return none({ state: 'noWork', sentence: 'No event is ready.' });
	const names = watched.map(({ name }) => quote(name)).join(' or ');
	return none({ state: 'noWork', sentence: `Nothing is ready in ${names}.` });
}

/** In group mode, a whole group counts as one. */
function forResources(facts: LaunchConditionFacts): Demand {
	const { watched, settings } = facts;
	const starts = watched.flatMap((queue) =>
		repeat(Math.min(takeable(queue), settings.maxParallel), { queue: queue.name, count: 1 }),
	);
	return starts.length > 0 ? { starts } : nothingReady(facts);
}

function forBatches(facts: LaunchConditionFacts, now: number): Demand {
	const { watched, settings, memory } = facts;
	const { batchSize, batchWaitMs, maxParallel, timeZone } = settings;
	if (sum(watched.map(takeable)) === 0)
		return { ...nothingReady(facts), remember: { fillingSince: null } };

	const fillingSince = memory.fillingSince ?? now;
	const until = fillingSince + batchWaitMs;
	const round = now >= until || memory.runNow ? Math.ceil : Math.floor;
	const starts = watched.flatMap((queue) =>
		repeat(Math.min(round(takeable(queue) / batchSize), maxParallel), {
			queue: queue.name,
			count: batchSize,
		}),
	);
	const remember = batchWaitMs > 0 ? { fillingSince } : {};
	if (starts.length > 0) return { starts, remember };
	const ready = Math.max(...watched.map(takeable));
	const sentence = `The batch has ${ready} of ${counted(batchSize, 'resource')}, and waits for more until ${describeTime(until, timeZone)}.`;
	return { ...none({ state: 'fillingBatch', sentence, until }), remember };
}

function forSignals(facts: LaunchConditionFacts): Demand {
	const { watched, settings, memory, slotsUsed } = facts;
	const { minReady, readyPerRun, maxParallel } = settings;
	const ready = sum(watched.map(takeable));
	// A workflow that never takes anything would otherwise be started again at full speed.
	const lastSeen = watched.map(({ id, progress, ready }) => `${id} ${progress} ${ready}`).join();
	const unchanged = lastSeen === memory.lastSeen;
	const remember = unchanged ? {} : { fruitless: null };
	if (ready === 0) return { ...nothingReady(facts), remember };

	const fruitless = unchanged ? (memory.fruitless ?? 0) + (slotsUsed === 0 ? 1 : 0) : null;
	const wanted = ready < minReady ? 0 : 1 + Math.floor((ready - minReady) / readyPerRun);
	const sentence =
		wanted === 0
			? `It waits for ${counted(minReady, 'ready resource')}, and has ${ready}.`
			: `With ${counted(ready, 'resource')} ready, it needs no more than its ${counted(slotsUsed, 'run')}.`;
	return {
		starts: repeat(Math.min(wanted - slotsUsed, maxParallel), { count: 1 }),
		obstacle: { state: 'noWork', sentence },
		remember,
		rememberOnStart: { lastSeen, fruitless },
	};
}

type DrainMark = Array<[name: string, id: string | undefined, progress: number]>;

const describeLeft = (queue: QueueFacts): string =>
	queue.throttled > 0
		? `the work of ${counted(queue.throttled, 'group')} at their limit`
		: counted(unfinished(queue), 'resource');

function forDrain({ watched, memory }: LaunchConditionFacts): Demand {
	const current: DrainMark = watched.map(({ name, id, progress }) => [nameKey(name), id, progress]);
	const stored = JSON.parse(memory.drainMark ?? '[]') as DrainMark;
	// What happened in a queue before it was watched is no reason to start.
	const mark = current.map((entry) => stored.find(([name]) => name === entry[0]) ?? entry);
	const worked = current.some(
		([, id, progress], index) => progress > (mark[index][1] === id ? mark[index][2] : 0),
	);
	const remember = { drainMark: JSON.stringify(mark) };

	const busy = watched.find((queue) => !isDrained(queue));
	if (!busy && worked)
		return { starts: ONE_RUN, remember, rememberOnStart: { drainMark: JSON.stringify(current) } };
	const sentence = busy
		? `The queue ${quote(busy.name)} still has ${describeLeft(busy)} to finish.`
		: 'The queues have had no work since they last drained.';
	return { ...none({ state: 'notDue', sentence }), remember };
}

function describeNextStart(
	{ settings, workflow }: LaunchConditionFacts,
	{ blackouts }: Snapshot,
	now: number,
): string {
	const nextAfter = (time: number): number => setTimesAround(settings, time).next;
	const { at, found } = firstAllowed(
		settings,
		blackoutsOf(blackouts, workflow.name),
		now,
		nextAfter,
	);
	return found
		? `Its next start is on ${describeTime(at, settings.timeZone)}.`
		: `Its working windows or blackouts skip every start before ${describeDate(at, settings.timeZone)}.`;
}

function forTime(
	facts: LaunchConditionFacts,
	snapshot: Snapshot,
	now: number,
	closed: boolean,
): Demand {
	const { settings, memory, activeSince } = facts;
	const { last, next } = setTimesAround(settings, now);
	const timeMark = memory.timeMark ?? now;
	const due = last > Math.max(timeMark, activeSince - CATCH_UP_MS);
	if (due && !closed) return { starts: ONE_RUN, rememberOnStart: { timeMark: now } };
	const sentence = describeNextStart(facts, snapshot, now);
	return {
		...none({ state: 'notDue', sentence, until: next }),
		remember: { timeMark: due ? now : timeMark },
	};
}

/** `closed` is true outside its windows and in a blackout, when a set time is skipped. */
export function demandOf(
	facts: LaunchConditionFacts,
	snapshot: Snapshot,
	now: number,
	closed: boolean,
): Demand {
	const { settings, memory } = facts;
	if (['resource', 'group', 'event'].includes(settings.mode)) return forResources(facts);
	if (settings.mode === 'batch') return forBatches(facts, now);
	const demand =
		settings.mode === 'signal'
			? forSignals(facts)
			: settings.mode === 'drained'
				? forDrain(facts)
				: forTime(facts, snapshot, now, closed);
	// A run that finds its queue paused would use Run Now up for nothing.
	if (demand.obstacle?.state === 'queuePaused') return demand;
	const asked = memory.runNow !== undefined || memory.owed !== undefined;
	return asked && demand.starts.length === 0 ? { ...demand, starts: ONE_RUN } : demand;
}
