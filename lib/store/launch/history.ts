import type { z } from 'zod';
import { actorUrl } from '../../model/actor';
import type { runHistorySchema } from '../../model/launch-controls';
import { nameKey } from '../../model/launch-snapshot';
import type { RunRecord } from '../../model/launch-status';
import type { RunOutcome } from '../../model/run';
import { decodeActor } from '../core/actors';
import { isoTime } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { Store } from '../store';
import { readRegistry, type About } from './registry';

type Page = Partial<HistoryQuery> & { id?: string };
const HISTORY = new Script<Page, string[]>('launch/history', IDEMPOTENT);

type HistoryQuery = z.output<typeof runHistorySchema>;

/** From modules/launched-runs.lua. */
interface EndedRun {
	position: number;
	conditionId: string;
	runId: string;
	actor: string;
	startedAt: number;
	endedAt: number;
	outcome: RunOutcome;
	reason?: string;
	stopReason?: string;
	forced?: boolean;
	/** Those that its condition named when it started. Format 1 did not store them. */
	queues?: string[];
	taken: number;
	completed: number;
	failed: number;
}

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
		link: actorUrl(actor),
		startedAt: isoTime(run.startedAt),
		endedAt: isoTime(run.endedAt),
		durationMs,
		outcome,
		reason: run.reason ?? run.stopReason ?? null,
		runNow: run.forced ?? false,
		stopReason: run.stopReason ?? null,
		stop: outcome === 'revoked' ? 'hard' : run.stopReason ? 'soft' : null,
		summary: summarise(run),
		taken,
		completed,
		failed,
		perMinute: Math.round(((completed + failed) * 6_000_000) / Math.max(1, durationMs)) / 100,
	};
}

async function readPairs(store: Store, request: Page): Promise<Array<[string, string]>> {
	const flat = listOf((await store.call(HISTORY, request, { weight: 100 })).result);
	return flat.flatMap((first, index) => (index % 2 === 0 ? [[first, flat[index + 1]]] : []));
}

async function readRuns(store: Store, conditionId: string, page: Page): Promise<EndedRun[]> {
	return (await readPairs(store, { ...page, id: conditionId })).map(([entry, position]) => {
		const run = JSON.parse(entry) as EndedRun;
		const reason = run.reason && store.codec.showText(run.reason);
		return { ...run, reason, conditionId, position: Number(position) };
	});
}

/** By condition. It is kept for as long as the history, so past unpublishing. */
export async function readAbouts(store: Store): Promise<Map<string, About>> {
	return new Map((await readPairs(store, {})).map(([id, text]) => [id, JSON.parse(text) as About]));
}

/** With those that they had under former names. */
async function conditionsOfWorkflows(store: Store, name: string): Promise<string[]> {
	return (await readRegistry(store)).identities
		.filter(({ names }) => names[0] === name)
		.flatMap(({ conditions }) => conditions.map(({ id }) => id));
}

/** Newest first. */
export async function readRunHistory(
	store: Store,
	query: HistoryQuery,
	sees: (queues: string[]) => boolean,
): Promise<RunRecord[]> {
	const { conditionId, workflow, queue, limit, before } = query;
	const named = workflow ? await conditionsOfWorkflows(store, nameKey(workflow)) : [];
	const wanted = [...(await readAbouts(store))].filter(
		([id, about]) =>
			sees(about.namedQueues ?? []) &&
			(!conditionId || id === conditionId) &&
			(!workflow || about.workflow === nameKey(workflow) || named.includes(id)) &&
			(!queue || about.queues.includes(nameKey(queue))),
	);
	// A condition keeps its history when it is given other queues, so each run is judged by its own.
	const isSeen = ({ queues }: EndedRun): boolean => !queues || sees(listOf(queues));
	const lists = await Promise.all(
		wanted.map(async ([id]) => {
			const page = await readRuns(store, id, { before, limit });
			return page.every(isSeen) ? page : (await readRuns(store, id, { before })).filter(isSeen);
		}),
	);
	return lists
		.flat()
		.sort((a, b) => b.position - a.position)
		.slice(0, limit)
		.map(toRecord);
}
