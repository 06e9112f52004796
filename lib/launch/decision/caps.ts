import { Duration } from 'luxon';
import type { LaunchConditionFacts } from '../../model/launch-snapshot';
import { counted, FAILURES_FOR_OUTAGE } from '../../model/limits';
import { describeTime } from './calendar';
import type { Obstacle, Start } from './verdict';

const FIRST_BACK_OFF_MS = 1000;
const LONGEST_BACK_OFF_MS = 60_000;

export const describePeriod = (milliseconds: number): string =>
	Duration.fromMillis(milliseconds, { locale: 'en' })
		.shiftTo('days', 'hours', 'minutes', 'seconds')
		.toHuman({ showZeros: false });

/** The starts that a cap lets through, and if there are none, why. */
export interface Allowed {
	starts: Start[];
	obstacle?: Obstacle;
}

const refuse = (obstacle: Obstacle): Allowed => ({ starts: [], obstacle });

/** While it backs off, a condition makes one trial run at a time, ever further apart. */
function withBackOff(
	{ memory, settings }: LaunchConditionFacts,
	starts: Start[],
	now: number,
): Allowed {
	const { failures = 0, failedTrials = 0, failedAt = 0, fruitless = 0, startedAt = 0 } = memory;
	const failing = failures >= FAILURES_FOR_OUTAGE;
	if (memory.runNow || (!failing && fruitless < FAILURES_FOR_OUTAGE)) return { starts };

	const doublings = failing ? failedTrials : fruitless - FAILURES_FOR_OUTAGE;
	const delayMs = Math.min(LONGEST_BACK_OFF_MS, FIRST_BACK_OFF_MS * 2 ** doublings);
	const until = Math.max(failedAt, startedAt) + delayMs;
	if (now >= until) {
		// The queues take turns, so that the bad data of one cannot hold up the others.
		const byQueue = [...new Map(starts.map((start) => [start.queue, start])).values()];
		return { starts: [{ ...byQueue.at(-1 - (failedTrials % byQueue.length))!, count: 1 }] };
	}
	const cause = failing
		? `${counted(failures, 'failure')} in a row look like an outage`
		: `${counted(fruitless, 'run')} in a row took nothing with Get Next`;
	const sentence = `${cause}, so it backs off until ${describeTime(until, settings.timeZone)}.`;
	return refuse({ state: 'backingOff', sentence, until });
}

function withSlots(facts: LaunchConditionFacts, starts: Start[], parallel: number): Allowed {
	const { slotsUsed, settings, memory } = facts;
	const cap = memory.runNow ? settings.maxParallel : parallel;
	if (slotsUsed < cap) return { starts: starts.slice(0, cap - slotsUsed) };
	const sentence =
		slotsUsed < settings.maxParallel
			? `It has ${counted(slotsUsed, 'run')}, which is enough to finish by ${settings.finishBy}.`
			: `It has ${counted(slotsUsed, 'run')}, and Max Parallel Runs is ${settings.maxParallel}.`;
	return refuse({ state: 'atCapacity', sentence });
}

function withRateLimit(
	{ settings, rate, slotsUsed }: LaunchConditionFacts,
	starts: Start[],
): Allowed {
	if (!settings.rateLimit || !rate) return { starts };
	// Each live signal run is about to take at least one more.
	let left = settings.rateLimit.count - rate.used - (settings.mode === 'signal' ? slotsUsed : 0);
	if (left <= 0) {
		const { count, periodMs } = settings.rateLimit;
		const sentence = `It has reached its rate limit of ${count} in ${describePeriod(periodMs)}.`;
		return refuse({ state: 'rateLimit', sentence, until: rate.freeAt });
	}
	return {
		starts: starts.flatMap((start) => {
			const count = Math.min(start.count, left);
			left -= count;
			return count > 0 ? { ...start, count } : [];
		}),
	};
}

/** Applies the condition's own caps. Pools and exclusion groups come after. */
export function withinCaps(
	facts: LaunchConditionFacts,
	wanted: Start[],
	parallel: number,
	now: number,
): Allowed {
	let allowed = withBackOff(facts, wanted, now);
	if (!allowed.obstacle) allowed = withSlots(facts, allowed.starts, parallel);
	return allowed.obstacle ? allowed : withRateLimit(facts, allowed.starts);
}
