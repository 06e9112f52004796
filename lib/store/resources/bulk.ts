import { hasCode, invalidInput, quote } from '../../model/errors';
import { valueFieldReader } from '../../model/field-path';
import type { Filter } from '../../model/filter';
import { isRecord } from '../../model/json';
import { matcherOf, pathsMetByAbsence } from '../../model/matching';
import type { BulkProgress } from '../../model/operations';
import { STATUSES, type ResourceRef } from '../../model/resource';
import type { Archived } from '../archive/archive';
import { bringBack, deleteArchived } from '../archive/change';
import { isHiddenFrom, revealToPeek, type Caller, type OnResource } from '../core/caller';
import { versioned, type Stored, type Versioned } from '../core/records';
import { explainRefusal } from '../core/refusals';
import { Script } from '../redis/scripts';
import type { Wait } from '../redis/signals';
import { listOf } from '../redis/transport';
import { countUnjudged, scan } from '../search/scan';
import type { Store } from '../store';
import { readFromRedis, readResources } from './read';

const DELETE = new Script<
	OnResource & { version?: number },
	{ deleted: boolean; archived?: Archived }
>('resources/delete');
const BULK = new Script<
	Caller & { action: BulkAction; clearNotBefore?: boolean; items: Versioned[] },
	string[]
>('resources/bulk');

export type BulkAction = 'delete' | 'clear' | 'requeue' | 'release';

export interface BulkOptions extends Wait {
	where: Filter;
	after?: string;
	/** Stop after looking at about this many resources. */
	maxScanned?: number;
	clearNotBefore?: boolean;
}

export async function deleteResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	wait: Wait,
	version?: number,
): Promise<boolean> {
	const body = { ...caller, id: ref.id, version };
	const lock = { ...wait, id: ref.id };
	for (;;) {
		const { result } = await store.callQueue(DELETE, ref.queue, body, { weight: 3, lock });
		if (result.deleted || !result.archived) return result.deleted;
		const [stored] = await readResources(store, ref.queue, [ref.id], false);
		if (!stored) return false;
		if (stored.resource.version !== (version ?? stored.resource.version))
			throw explainRefusal({ code: 'conflict', id: ref.id }, stored.resource.queue);
		if ((await deleteArchived(store, caller, ref.queue, 'delete', [versioned(stored)])).size > 0)
			return true;
	}
}

/** With a misspelt field, "does not equal" and "is empty" would match the whole queue. */
async function assertFieldsExist(
	store: Store,
	caller: Caller,
	queue: string,
	{ where, signal }: BulkOptions,
): Promise<void> {
	let missing = pathsMetByAbsence(where).map((path) => ({ path, read: valueFieldReader(path) }));
	if (missing.length === 0) return;
	const everything = { ...where, conditions: [] };
	const search = {
		queue,
		where: everything,
		statuses: STATUSES,
		withValues: true,
		expected: 16,
		signal,
	};
	let example: unknown;
	for await (const { found } of scan(store, caller, search)) {
		const values = found
			.map((stored) => revealToPeek(caller, stored))
			.filter(({ valueHidden, damaged }) => !valueHidden && !damaged)
			.map(({ value }) => value);
		missing = missing.filter(({ read }) => values.every((value) => read(value) === undefined));
		if (missing.length === 0) return;
		if (example === undefined) [example] = values;
	}
	// With no value to look at, nothing can match either.
	if (example === undefined) return;
	const names = isRecord(example) ? Object.keys(example).slice(0, 12).map(quote).join(', ') : '';
	throw invalidInput(
		`No resource in the queue ${quote(queue)} has the field ${quote(missing[0].path)}, so the condition would match them all`,
		`Correct the field's name. The first value has ${names || 'no fields'}.`,
	);
}

/** Does one thing to every match, a page at a time. A match that changes meanwhile is judged again. */
export async function applyToMatches(
	store: Store,
	caller: Caller,
	queue: string,
	action: BulkAction,
	options: BulkOptions,
): Promise<BulkProgress> {
	const { where, signal, clearNotBefore, maxScanned = Infinity } = options;
	// A later step may find that the first has deleted all that had the field.
	if (options.after === undefined) await assertFieldsExist(store, caller, queue, options);
	const deadline = performance.now() + options.waitMs;
	const progress: BulkProgress = { done: 0, skipped: 0, needless: 0, scanned: 0, cursor: null };
	const needsValues = where.conditions.some(({ field }) => field === 'value');
	const matcher = matcherOf(where);
	const visible = (stored: Stored): boolean => action === 'clear' || !isHiddenFrom(caller, stored);
	const stillMatching = async (ids: string[]): Promise<Stored[]> =>
		(where.withoutArchive
			? (await readFromRedis(store, queue, ids, needsValues)).found
			: await readResources(store, queue, ids, needsValues)
		).filter((stored) => visible(stored) && matcher(revealToPeek(caller, stored)) === true);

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

	/** Resolves to those that are now for Redis to deal with. */
	const seeToArchived = async (all: Stored[]): Promise<Stored[]> => {
		const archived = all.filter(({ resource }) => resource.archived).map(versioned);
		if (archived.length === 0) return all;
		if (action === 'release') {
			progress.needless += archived.length;
			return all.filter(({ resource }) => !resource.archived);
		}
		if (action === 'requeue') {
			await bringBack(
				store,
				queue,
				archived.map(({ id }) => id),
			);
			return all;
		}
		const deleted = await deleteArchived(store, caller, queue, action, archived);
		progress.done += deleted.size;
		return all.filter(({ resource }) => !deleted.has(resource.id));
	};

	const after = options.after === undefined ? undefined : Number(options.after);
	const search = { queue, where, statuses: STATUSES, after, signal, expected: 250 };
	for await (const page of scan(store, caller, search)) {
		let pending = page.found.filter(visible);
		while (pending.length > 0) {
			pending = await seeToArchived(pending);
			const items = pending.map(versioned);
			const { result } = await store.callQueue(
				BULK,
				queue,
				{ ...caller, action, clearNotBefore, items },
				{ alone: true },
			);
			const again: string[] = [];
			const waits: Array<Promise<string[]>> = [];
			listOf(result).forEach((outcome, index) => {
				if (outcome === 'done' || outcome === 'needless') progress[outcome]++;
				else if (outcome === 'again' || outcome === 'gone') again.push(items[index].id);
				else if (outcome === 'locked' && action === 'delete')
					waits.push(deleteOnceUnlocked(pending[index]));
				else progress.skipped++;
			});
			pending = await stillMatching([...again, ...(await Promise.all(waits)).flat()]);
		}
		countUnjudged(progress, page);
		progress.scanned += page.scanned;
		progress.cursor = page.cursor?.toString() ?? null;
		if (progress.scanned >= maxScanned) break;
	}
	return progress;
}
