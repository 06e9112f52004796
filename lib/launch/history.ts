import { actorLink } from '../model/actor';
import type { RunRecord } from '../model/launch-status';
import type { RunOutcome } from '../model/run';
import { decodeActor, isoTime } from '../store/codec';
import { readEndedRuns, type EndedRun, type HistoryQuery } from '../store/launch/history';
import type { Store } from '../store/store';

const ENDINGS: Record<RunOutcome, string> = {
	succeeded: 'It succeeded',
	failed: 'It failed',
	rejected: 'It ended in Stop and Error, or in another error that no retry can mend',
	stopped: 'It was stopped in n8n',
	timedOut: 'It timed out',
	died: 'Its process died',
	revoked: 'Hard stop: its resources and slot were revoked',
	unknown: 'n8n kept no record of how it ended',
	abandoned: 'Its execution never began, so no attempt was spent',
};

function summarise({ outcome, stopReason }: EndedRun): string {
	return `${ENDINGS[outcome]}${stopReason && outcome !== 'revoked' && outcome !== 'abandoned' ? ', after a soft stop' : ''}.`;
}

function toRecord(run: EndedRun): RunRecord {
	const { runId, conditionId, outcome, taken, completed, failed } = run;
	const actor = decodeActor(run.actor);
	const durationMs = run.endedAt - run.startedAt;
	return {
		cursor: String(run.position),
		runId,
		conditionId,
		actor,
		link: actorLink(actor),
		startedAt: isoTime(run.startedAt),
		endedAt: isoTime(run.endedAt),
		durationMs,
		outcome,
		reason: run.reason ?? run.stopReason ?? null,
		stop: outcome === 'revoked' ? 'hard' : run.stopReason ? 'soft' : null,
		summary: summarise(run),
		taken,
		completed,
		failed,
		perMinute: Math.round(((completed + failed) * 6_000_000) / Math.max(1, durationMs)) / 100,
	};
}

export async function readRunHistory(store: Store, query: HistoryQuery): Promise<RunRecord[]> {
	return (await readEndedRuns(store, query)).map(toRecord);
}
