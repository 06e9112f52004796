// Redis is read first and the archive second. A resource that moves between the two is then met twice,
// and never missed.
import {
	filesOfRow,
	mayHaveMore,
	rowsByFinish,
	rowsById,
	rowsByRank,
	type Row,
	type RowSearch,
} from '../../archive/search';
import { LIMITS } from '../../model/limits';
import type { ResourceRef } from '../../model/resource';
import { RANKS_PER_PRIORITY } from '../core/layout';
import { decodeIncluded } from '../core/included';
import type { Stored } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { Page, Search } from '../search/pages';
import type { Store } from '../store';
import { decodeRows } from './rows';

const CONFIRM = new Script<
	{ ids: string[]; withValues?: boolean },
	{ read: number; void: string[] }
>('archive/confirm', IDEMPOTENT);

const PAGE_SIZE = 500;
const [LOWEST_RANK, HIGHEST_RANK] = [-LIMITS.priority * RANKS_PER_PRIORITY, RANKS_PER_PRIORITY];

const keyOf = async (store: Store, queue: string): Promise<number> =>
	store.archive.keyOf(await store.catalog.resolve(queue));

/** The resources of the rows that count, and in place of the others what Redis has. */
async function confirm(
	store: Store,
	queue: string,
	rows: Row[],
	withValues?: boolean,
): Promise<Stored[]> {
	const found: Stored[] = [];
	for (let rest = rows; rest.length > 0;) {
		const body = { ids: rest.map(({ id }) => id), withValues };
		const reply = await store.callQueue(CONFIRM, queue, body, { weight: rest.length });
		const [{ read }, voided] = [reply.result, new Set(listOf(reply.result.void))];
		const counting = rest.slice(0, read).filter(({ id }) => !voided.has(id));
		found.push(
			...decodeRows(counting, reply.queue.name, reply),
			...decodeIncluded(reply, reply.queue.name),
		);
		rest = rest.slice(read);
	}
	return found;
}

/** For IDs that Redis has just been found not to have. */
export async function readArchived(
	store: Store,
	queue: string,
	ids: string[],
	withValues: boolean,
): Promise<Stored[]> {
	const key = await keyOf(store, queue);
	const found: Stored[] = [];
	for (let start = 0; start < ids.length; start += PAGE_SIZE) {
		const rows = await rowsById(
			store.archive.database.query,
			key,
			ids.slice(start, start + PAGE_SIZE),
			withValues,
		);
		found.push(...(await confirm(store, queue, rows, withValues)));
	}
	return found;
}

export async function readArchivedFiles(
	store: Store,
	{ id, queue }: ResourceRef,
): Promise<Buffer | null> {
	return filesOfRow(store.archive.database.query, await keyOf(store, queue), id);
}

/** The statuses of a search that the archive has any of. */
const archivedStatuses = ({ statuses }: Search, { archived }: Page): RowSearch['statuses'] =>
	(['completed', 'failed'] as const).filter(
		(status) => archived?.[status] && statuses.includes(status),
	);

const firstLimit = ({ expected = PAGE_SIZE }: Search): number => Math.min(expected + 1, PAGE_SIZE);

/** Puts the archive's resources among Redis's pages, in queue order. */
export async function* mergeByRank(
	store: Store,
	search: Search,
	pages: AsyncIterable<Page>,
): AsyncGenerator<Page> {
	const { queue, where, childOf, reverse, withValues } = search;
	const direction = reverse ? -1 : 1;
	const [start, end] = reverse ? [HIGHEST_RANK, LOWEST_RANK] : [LOWEST_RANK, HIGHEST_RANK];
	let [after, limit] = [search.after ?? start, firstLimit(search)];
	let key: number | undefined;
	for await (const page of pages) {
		const statuses = archivedStatuses(search, page);
		const last = page.cursor ?? end;
		if (statuses.length === 0) {
			after = last;
			yield page;
			continue;
		}
		key ??= await keyOf(store, queue);
		const seen = new Set(page.found.map(({ resource }) => resource.id));
		for (let isLast = false; !isLast; limit = Math.min(limit * 4, PAGE_SIZE)) {
			const [min, max] = reverse ? [last, after - 1] : [after + 1, last];
			const rowSearch = { queue: key, where, statuses, childOf, reverse, withValues, limit };
			const rows = await rowsByRank(store.archive.database.query, rowSearch, min, max);
			isLast = !mayHaveMore(rows, limit);
			// After Redis has lost writes two rows can have one rank, so the last is left to the next page.
			const edge = isLast ? undefined : rows.at(-1)!.rank;
			const reached = edge === undefined ? last : edge === rows[0].rank ? edge : edge - direction;
			const unseen = rows.filter(({ id }) => !seen.has(id));
			const found = [...page.found, ...(await confirm(store, queue, unseen, withValues))]
				.filter(({ rank }) => (rank - after) * direction > 0 && (reached - rank) * direction >= 0)
				.sort((one, other) => (one.rank - other.rank) * direction);
			after = reached;
			yield { found, scanned: found.length, cursor: isLast ? page.cursor : reached };
		}
	}
}

/** Gives Redis's pages, and then the archive's by when they finished, so that the caller can stop early. */
export async function* appendByFinish(
	store: Store,
	search: Search,
	pages: AsyncIterable<Page>,
): AsyncGenerator<Page> {
	const { queue, where, childOf, withValues, byFinish } = search;
	let statuses: RowSearch['statuses'] = [];
	for await (const page of pages) {
		statuses = archivedStatuses(search, page);
		yield page;
	}
	if (statuses.length === 0) return;
	const rowSearch = {
		queue: await keyOf(store, queue),
		where,
		statuses,
		childOf,
		withValues,
		reverse: byFinish!.reverse,
	};
	let [after, limit] = [byFinish!.after, Math.min(byFinish!.wanted, PAGE_SIZE)];
	for (let hasMore = true; hasMore; limit = PAGE_SIZE) {
		const rows = await rowsByFinish(store.archive.database.query, { ...rowSearch, limit }, after);
		[hasMore, after] = [mayHaveMore(rows, limit), rows.at(-1)];
		const found = await confirm(store, queue, rows, withValues);
		yield { found, scanned: rows.length, cursor: undefined, isByFinish: true };
	}
}
