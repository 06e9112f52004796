// A repair of many resources touches only those that are still as the person saw them.
import { waitsForChildren } from '../../model/family';
import type { ConditionInput, WhereInput } from '../../model/filter';
import type { FailureKind, Resource } from '../../model/resource';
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

/** A batch or a part of it. */
export interface Job extends Pick<Scope, 'counts'> {
	steps: (repair: Repair, clearNotBefore: boolean) => AsyncGenerator<Partial<Tally>>;
}

export interface Batch extends Scope, Job {
	notCompared: number;
	systemFailures: Job;
}

const isSetAside = (resource: Resource): boolean =>
	waitsForChildren(resource) ||
	(resource.status === 'inProgress' && resource.review?.decision === null);

/** `resources` are as they were when they were ticked. */
export function tickedBatch(resources: Resource[]): Batch {
	const ofSystem = resources.filter(({ failureKind }) => failureKind === 'system');
	return { ...tickedJob(resources), notCompared: 0, systemFailures: tickedJob(ofSystem) };
}

/** `resources` are as they were when they were ticked. */
function tickedJob(resources: Resource[]): Scope & Job {
	return {
		...scopeOf(resources),
		async *steps(repair, clearNotBefore) {
			for (const resource of resources) {
				if (repair.action === 'requeue' && isSetAside(resource)) {
					yield { scanned: 1, skipped: 1 };
					continue;
				}
				try {
					yield { scanned: 1, [await repairOne(repair, resource, clearNotBefore)]: 1 };
				} catch (error) {
					const { code } = asProblem(error);
					const skipped = ['locked', 'referenceReused', 'superseded'].includes(code);
					if (!skipped && code !== 'conflict' && code !== 'resourceNotFound') throw error;
					yield { scanned: 1, skipped: Number(skipped) };
				}
			}
		},
	};
}

const and = (where: WhereInput, condition: ConditionInput): WhereInput => ({
	...where,
	conditions: [...(where.conditions ?? []), condition],
});

function stepsOver(queue: string, where: WhereInput): Job['steps'] {
	return async function* ({ action }, clearNotBefore) {
		const options = action === 'requeue' ? { clearNotBefore } : {};
		const request = { queue, action, where, maxScanned: STEP, ...options };
		let after: string | undefined;
		do {
			const step = await call('resources/bulk', { ...request, after });
			yield step;
			after = step.cursor ?? undefined;
		} while (after !== undefined);
	};
}

/** Counts the matches. What is added or changed after this count is no part of the batch. */
export async function matchingBatch(
	queue: string,
	filter: Filter,
	{ action }: Repair,
	signal: AbortSignal,
): Promise<Batch> {
	// The queue's own time, since this computer's clock may be wrong.
	const { changedAt, counts: inQueue } = await call('queues/get', { queue }, signal);
	const value = Date.parse(changedAt) + 1;
	const where = and(filter.where, { field: 'updatedAt', operator: 'before', value });

	const counts: Scope['counts'] = {};
	let notCompared = 0;
	for (const status of filter.status ? [filter.status] : STATUS_ORDER) {
		const search = { queue, where: and(filter.where, { field: 'status', value: status }) };
		const tally = await call('resources/count', search, signal);
		counts[status] = tally.count;
		notCompared += tally.notCompared ?? 0;
	}

	const ofKind = (kind: FailureKind): WhereInput =>
		and(where, { field: 'failureKind', value: kind });
	const countKind = async (kind: FailureKind): Promise<number> =>
		action === 'requeue' && counts.failed
			? (await call('resources/count', { queue, where: ofKind(kind) }, signal)).count
			: 0;
	const [businessFailures, failed] = await Promise.all([
		countKind('business'),
		countKind('system'),
	]);
	return {
		counts,
		businessFailures,
		notCompared,
		mayHaveNotBefore: !!(counts.new || counts.inProgress) && inQueue.delayed > inQueue.retrying,
		steps: stepsOver(queue, where),
		systemFailures: { counts: { failed }, steps: stepsOver(queue, ofKind('system')) },
	};
}
