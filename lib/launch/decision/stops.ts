import type { LaunchConditionFacts, LaunchedRun } from '../../model/launch-snapshot';
import { windowAt } from './calendar';
import { describePeriod } from './caps';
import { stopObstacle } from './gates';
import type { Stop } from './verdict';

/** The end of a window never hard-stops a parked run, such as one that waits for an approval. */
export const waitsOutWindow = ({ parked, stop }: LaunchedRun): boolean =>
	parked !== undefined && stop?.liftsAt !== undefined;

/** The runs to stop now, and when the next one may have to be. */
export function stopsOf(
	facts: LaunchConditionFacts,
	now: number,
): { stops: Stop[]; nextAt: number } {
	const stops: Stop[] = [];
	const { graceMs, hungAfterMs, runLimitMs } = facts.settings;
	const window = windowAt(facts.settings, now);
	const stopCondition = stopObstacle(facts)?.sentence;
	let nextAt = window.until;
	const reached = (time: number): boolean => {
		if (time > now) nextAt = Math.min(nextAt, time);
		return time <= now;
	};

	for (const run of facts.runs) {
		const { id: runId, parked, activeAt } = run;
		const { begunAt, forced } = run.launch;
		const stop = waitsOutWindow(run) ? undefined : run.stop;
		const limitAt = runLimitMs && begunAt ? begunAt + runLimitMs : Infinity;
		if (stop && reached(stop.at + graceMs)) {
			const reason = `${stop.reason} It did not stop in time.`;
			stops.push({ runId, hard: true, reason, ...(limitAt <= stop.at && { overdue: true }) });
		} else if (hungAfterMs && begunAt && !parked && reached(activeAt + hungAfterMs)) {
			const reason = `It hung: no queue operation or progress report for ${describePeriod(hungAfterMs)}.`;
			stops.push({ runId, hard: true, reason, overdue: true });
		} else if (!run.stop && !window.open && !forced) {
			const reason = 'Its working window has ended.';
			stops.push({ runId, hard: false, reason, until: window.until });
		} else if (!stop && stopCondition && !forced) {
			stops.push({ runId, hard: false, reason: stopCondition });
		} else if (!stop && reached(limitAt)) {
			const reason = `It reached its time limit of ${describePeriod(runLimitMs!)}.`;
			stops.push({ runId, hard: false, reason });
		}
	}
	return { stops, nextAt };
}
