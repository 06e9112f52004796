import type { z } from 'zod';
import type { runHistorySchema } from '../../model/launch-controls';
import { nameKey } from '../../model/launch-snapshot';
import type { RunOutcome } from '../../model/run';
import type { Store } from '../store';
import { listOf } from '../transport';
import type { About } from './registry';

export type HistoryQuery = z.output<typeof runHistorySchema>;

/** From lua/includes/run-ended.lua. */
export interface EndedRun {
	position: number;
	conditionId: string;
	runId: string;
	actor: string;
	startedAt: number;
	endedAt: number;
	outcome: RunOutcome;
	reason?: string;
	stopReason?: string;
	taken: number;
	completed: number;
	failed: number;
}

async function readPairs(store: Store, request: object): Promise<Array<[string, string]>> {
	const flat = listOf(
		(await store.call<string[]>('launch/history', request, { weight: 100 })).result,
	);
	return flat.flatMap((first, index) => (index % 2 === 0 ? [[first, flat[index + 1]]] : []));
}

/** Newest first. */
export async function readEndedRuns(store: Store, query: HistoryQuery): Promise<EndedRun[]> {
	const { conditionId, workflow, queue, limit, before } = query;
	const wanted = (await readPairs(store, {})).filter(([id, text]) => {
		const about = JSON.parse(text) as About;
		return (
			(!conditionId || id === conditionId) &&
			(!workflow || about.workflow === nameKey(workflow)) &&
			(!queue || about.queues.includes(nameKey(queue)))
		);
	});
	const lists = await Promise.all(
		wanted.map(async ([id]) =>
			(await readPairs(store, { id, before, limit })).map(([entry, position]) => ({
				id,
				entry,
				position: Number(position),
			})),
		),
	);
	return lists
		.flat()
		.sort((a, b) => b.position - a.position)
		.slice(0, limit)
		.map(({ id, entry, position }) => ({ ...JSON.parse(entry), conditionId: id, position }));
}
