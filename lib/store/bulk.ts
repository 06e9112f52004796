import type { Where } from '../model/conditions';
import { hasCode } from '../model/errors';
import { matches } from '../model/matching';
import { STATUSES, type ResourceRef } from '../model/resource';
import { isHiddenFrom, reveal, type Caller } from './caller';
import type { Stored } from './codec';
import { readResources } from './read';
import { scan } from './scan';
import type { Store, Wait } from './store';
import { listOf } from './transport';

export type BulkAction = 'delete' | 'clear' | 'requeue' | 'release';

export interface BulkProgress {
	done: number;
	/** Matched, but in a live run's hands, locked, or kept out by a reused reference. */
	skipped: number;
	scanned: number;
	/** Pass it as `after` to go on; null once everything has been looked at. */
	cursor: string | null;
}

export interface BulkOptions extends Wait {
	where: Where;
	after?: string;
	/** Stop after looking at about this many resources. */
	maxScanned?: number;
}

export async function deleteResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	wait: Wait,
	version?: number,
): Promise<boolean> {
	const body = { ...caller, id: ref.id, version };
	const { result } = await store.callWhenUnlocked<{ deleted: boolean }>(
		'delete',
		ref,
		wait,
		() => ({ body, weight: 3 }),
	);
	return result.deleted;
}

/** Does one thing to every match, a page at a time. A match that changes meanwhile is judged again. */
export async function applyToMatches(
	store: Store,
	caller: Caller,
	queue: string,
	action: BulkAction,
	options: BulkOptions,
): Promise<BulkProgress> {
	const { where, signal, maxScanned = Infinity } = options;
	const deadline = performance.now() + options.waitMs;
	const progress: BulkProgress = { done: 0, skipped: 0, scanned: 0, cursor: null };
	const needsValues = where.conditions.some(({ field }) => field === 'value');
	const visible = (stored: Stored): boolean => action === 'clear' || !isHiddenFrom(caller, stored);
	const stillMatching = async (ids: string[]): Promise<Stored[]> =>
		(await readResources(store, queue, ids, needsValues)).filter(
			(stored) => visible(stored) && matches(reveal(caller, stored), where),
		);

	/** Resolves to the IDs that must be judged again. */
	const deleteOnceUnlocked = async ({ resource }: Stored): Promise<string[]> => {
		try {
			const wait = { waitMs: deadline - performance.now(), signal };
			if (await deleteResource(store, caller, resource, wait, resource.version)) progress.done++;
		} catch (error) {
			if (hasCode(error, 'conflict')) return [resource.id];
			if (!hasCode(error, 'locked') && !hasCode(error, 'revoked')) throw error;
			progress.skipped++;
		}
		return [];
	};

	const after = options.after === undefined ? undefined : Number(options.after);
	for await (const page of scan(store, caller, {
		queue,
		where,
		statuses: STATUSES,
		after,
		signal,
		expected: 250,
	})) {
		let pending = page.found.filter(visible);
		while (pending.length > 0) {
			const items = pending.map(({ resource }) => ({ id: resource.id, version: resource.version }));
			const { result } = await store.callQueue<string[]>('bulk', queue, () => ({
				body: { ...caller, action, items },
				alone: true,
			}));
			const again: string[] = [];
			const waits: Array<Promise<string[]>> = [];
			listOf(result).forEach((outcome, index) => {
				if (outcome === 'done') progress.done++;
				else if (outcome === 'again') again.push(items[index].id);
				else if (outcome === 'locked' && action === 'delete')
					waits.push(deleteOnceUnlocked(pending[index]));
				else if (outcome !== 'nothing') progress.skipped++;
			});
			pending = await stillMatching([...again, ...(await Promise.all(waits)).flat()]);
		}
		progress.scanned += page.scanned;
		progress.cursor = page.cursor?.toString() ?? null;
		if (progress.scanned >= maxScanned) break;
	}
	return progress;
}
