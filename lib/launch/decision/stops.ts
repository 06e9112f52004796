import type { ConditionFacts } from '../../model/launch-snapshot';
import { windowAt } from './calendar';
import { describePeriod } from './caps';
import { stopObstacle } from './gates';
import type { Stop } from './verdict';

/** The runs to stop now, and when the next one may have to be. */
export function stopsOf(facts: ConditionFacts, now: number): { stops: Stop[]; nextAt: number } {
	const stops: Stop[] = [];
	const { graceMs, hungAfterMs, runLimitMs } = facts.settings;
	const window = windowAt(facts.settings, now);
	const forAll = window.open ? stopObstacle(facts)?.sentence : 'Its working window has ended.';
	let nextAt = window.until;
	const reached = (time: number): boolean => {
		if (time > now) nextAt = Math.min(nextAt, time);
		return time <= now;
	};

	for (const { id: runId, launch, stop, parked, activeAt } of facts.runs) {
		const { begunAt, forced } = launch;
		if (stop && reached(stop.at + graceMs)) {
			stops.push({ runId, hard: true, reason: `${stop.reason} It did not stop in time.` });
		} else if (hungAfterMs && begunAt && !parked && reached(activeAt + hungAfterMs)) {
			const reason = `It hung: no queue operation or progress report for ${describePeriod(hungAfterMs)}.`;
			stops.push({ runId, hard: true, reason });
		} else if (!stop && forAll && !forced) {
			stops.push({ runId, hard: false, reason: forAll });
		} else if (!stop && runLimitMs && begunAt && reached(begunAt + runLimitMs)) {
			const reason = `It reached its time limit of ${describePeriod(runLimitMs)}.`;
			stops.push({ runId, hard: false, reason });
		}
	}
	return { stops, nextAt };
}
