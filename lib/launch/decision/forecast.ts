import type { LaunchConditionFacts } from '../../model/launch-snapshot';
import type { Forecast } from '../../model/launch-status';
import { nextClockTime } from './calendar';
import { sum, unfinished } from './verdict';

/** Aims to be done early, because the next resources may be slower than the last. */
const RESERVE = 1.25;
const LAST_DATE = Date.UTC(9999, 0);

export interface Pace {
	/** How many runs it may have now. */
	parallel: number;
	deadline: number | null;
	forecast: Forecast | null;
}

function recentHandlingMs(facts: LaunchConditionFacts, now: number): number | null {
	const known = facts.watched.flatMap(({ handlingMs }) => handlingMs ?? []);
	const { mode, batchSize } = facts.settings;
	if (mode === 'signal' || mode === 'drained') return known.length > 0 ? Math.max(...known) : null;

	// Runs that take longer than the mean show a slowdown before any of them has ended.
	const ages = facts.runs.flatMap(({ launch }) => (launch.begunAt ? now - launch.begunAt : []));
	if (ages.length > 0) known.push(sum(ages) / ages.length);
	// In a batch, each resource is in hand for the whole run.
	return known.length > 0 ? Math.max(...known) / (mode === 'batch' ? batchSize : 1) : null;
}

export function paceOf(facts: LaunchConditionFacts, now: number): Pace {
	const { finishBy, maxParallel, timeZone } = facts.settings;
	const remaining = sum(facts.watched.map(unfinished));
	if (remaining === 0) return { parallel: maxParallel, deadline: null, forecast: null };

	const handlingMs = recentHandlingMs(facts, now);
	// A missed time stays the target until the work is done, and does not roll on to tomorrow.
	const missed = (facts.memory.deadline ?? Infinity) <= now ? facts.memory.deadline : undefined;
	const deadline = finishBy ? (missed ?? nextClockTime(finishBy, timeZone, now)) : null;
	let parallel = maxParallel;
	if (deadline !== null) {
		// The last run must begin one handling time before the end.
		const leftMs = deadline - now - (handlingMs ?? 0);
		const needed = Math.ceil((RESERVE * remaining * (handlingMs ?? 0)) / leftMs);
		if (leftMs > 0) parallel = Math.min(maxParallel, Math.max(1, needed));
	}

	// What is left is counted in groups there, and their sizes are not known.
	if (facts.settings.mode === 'group') return { parallel, deadline, forecast: null };
	const isHeldUp = facts.watched.some(
		(queue) => queue.throttled > 0 || (queue.paused && unfinished(queue) > queue.held),
	);
	const finishAt =
		handlingMs === null || isHeldUp
			? null
			: Math.min(LAST_DATE, now + Math.ceil(remaining / parallel) * handlingMs);
	const iso = (time: number | null): string | null =>
		time === null ? null : new Date(time).toISOString();
	const late = deadline !== null && (finishAt ?? now) > deadline;
	return {
		parallel,
		deadline,
		forecast: {
			remaining,
			handlingMs,
			parallel,
			finishAt: iso(finishAt),
			finishBy: iso(deadline),
			late,
		},
	};
}
