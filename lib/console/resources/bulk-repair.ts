// A repair of many resources touches only those that are still as the person saw them.
import type { ConditionInput, WhereInput } from '../../model/filter';
import type { Resource } from '../../model/resource';
import { call } from '../api';
import { STATUS_ORDER } from '../format';
import { asProblem } from '../problem';
import type { Filter } from './filter';
import { repairOne, scopeOf, type Repair, type Scope } from './repairs';

const STEP = 1000;

export interface Tally {
	done: number;
	needless: number;
	skipped: number;
	scanned: number;
}

export interface Batch extends Scope {
	notCompared: number;
	steps: (repair: Repair, clearNotBefore: boolean) => AsyncGenerator<Partial<Tally>>;
}

/** `resources` are as they were when they were ticked. */
export function tickedBatch(resources: Resource[]): Batch {
	return {
		...scopeOf(resources),
		notCompared: 0,
		async *steps(repair, clearNotBefore) {
			for (const resource of resources) {
				try {
					yield { scanned: 1, [await repairOne(repair, resource, clearNotBefore)]: 1 };
				} catch (error) {
					const { code } = asProblem(error);
					const skipped = code === 'locked' || code === 'referenceReused';
					if (!skipped && code !== 'conflict' && code !== 'resourceNotFound') throw error;
					yield { scanned: 1, skipped: Number(skipped) };
				}
			}
		},
	};
}

/** Counts the matches. What is added or changed after this count is no part of the batch. */
export async function matchingBatch(
	queue: string,
	filter: Filter,
	signal: AbortSignal,
): Promise<Batch> {
	const and = (condition: ConditionInput): WhereInput => ({
		...filter.where,
		conditions: [...(filter.where.conditions ?? []), condition],
	});
	// The queue's own time, since this computer's clock may be wrong.
	const { changedAt, counts: inQueue } = await call('queues/get', { queue }, signal);
	const where = and({ field: 'updatedAt', operator: 'before', value: Date.parse(changedAt) + 1 });

	const counts: Scope['counts'] = {};
	let notCompared = 0;
	for (const status of filter.status ? [filter.status] : STATUS_ORDER) {
		const search = { queue, where: and({ field: 'status', value: status }) };
		const tally = await call('resources/count', search, signal);
		counts[status] = tally.count;
		notCompared += tally.notCompared ?? 0;
	}
	return {
		counts,
		notCompared,
		mayHaveNotBefore: !!(counts.new || counts.inProgress) && inQueue.delayed > inQueue.retrying,
		async *steps({ action }, clearNotBefore) {
			const options = action === 'requeue' ? { clearNotBefore } : {};
			const request = { queue, action, where, maxScanned: STEP, ...options };
			let after: string | undefined;
			do {
				const step = await call('resources/bulk', { ...request, after });
				yield step;
				after = step.cursor ?? undefined;
			} while (after !== undefined);
		},
	};
}
