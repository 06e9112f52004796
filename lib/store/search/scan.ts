import { limitExceeded } from '../../model/errors';
import { formatCount, LIMITS } from '../../model/limits';
import { matcherOf, type Unjudged } from '../../model/matching';
import type { Tally } from '../../model/operations';
import { appendByFinish, mergeByRank } from '../archive/read';
import { revealToPeek, type Caller } from '../core/caller';
import type { Stored } from '../core/records';
import { assertNotCancelled } from '../redis/signals';
import { readResources } from '../resources/read';
import type { Store } from '../store';
import { measure, pagesInRedis, type Page, type Search } from './pages';
import { planSearch, statusesIn, type Plan } from './plan';

export interface JudgedPage extends Page {
	unjudged: Array<{ rank: number; why: keyof Unjudged }>;
}

/** Counts what a page could not judge. A search that goes on after `lastRank` will meet the rest again. */
export function countUnjudged(
	total: Unjudged,
	{ unjudged }: JudgedPage,
	lastRank?: number,
	reverse = false,
): void {
	for (const { rank, why } of unjudged) {
		if (lastRank === undefined || (reverse ? rank >= lastRank : rank <= lastRank))
			total[why] = (total[why] ?? 0) + 1;
	}
}

/** The matches in queue order, page by page, so that no script runs for long. */
export async function* scan(
	store: Store,
	caller: Caller,
	search: Search,
): AsyncGenerator<JudgedPage> {
	const { where, statuses } = search;
	const plan = planSearch(where, statuses, search.childOf);
	const needsValues = where.conditions.some(({ field }) => field === 'value');
	const withValues = needsValues || (plan.exact && search.withValues === true);
	const matcher = matcherOf(where);

	const offset = (await canJump(store, search, plan)) ? search.offset! : 0;
	const inRedis = pagesInRedis(store, { ...search, withValues, offset }, plan);
	const addArchived = search.byFinish ? appendByFinish : mergeByRank;
	const pages =
		where.withoutArchive || offset > 0
			? inRedis
			: addArchived(store, { ...search, withValues, statuses: statusesIn(plan) }, inRedis);

	let toSkip = (search.offset ?? 0) - offset;
	for await (const page of pages) {
		const unjudged: JudgedPage['unjudged'] = [];
		const accept = (stored: Stored): boolean => {
			const match =
				statuses.includes(stored.resource.status) && matcher(revealToPeek(caller, stored));
			if (typeof match === 'string') unjudged.push({ rank: stored.rank, why: match });
			return match === true;
		};
		let found = page.found.filter(accept);
		[found, toSkip] = [found.slice(toSkip), Math.max(0, toSkip - found.length)];
		if (search.withValues && !withValues) {
			const foundIds = found.map(({ resource }) => resource.id);
			found = (await readResources(store, search.queue, foundIds, true)).filter(accept);
		}
		yield { ...page, unjudged, found };
		assertNotCancelled(search.signal);
	}
}

/** Whether Redis can find the offset by counting. Otherwise all before it is read. */
async function canJump(store: Store, search: Search, plan: Plan): Promise<boolean> {
	if (!plan.exact || !search.offset) return false;
	const [, archived] = await measure(store, search, plan);
	if (archived === 0 || search.offset <= LIMITS.sortedOffset) return archived === 0;
	throw limitExceeded(
		`A list with archived resources can pass over at most ${formatCount(LIMITS.sortedOffset)}`,
		'Go on from the cursor, turn the order round, or narrow the search.',
	);
}

export async function countMatches(store: Store, caller: Caller, search: Search): Promise<Tally> {
	const plan = planSearch(search.where, search.statuses);
	if (plan.exact) {
		const [inRedis, archived] = await measure(store, search, plan);
		const isByStatus = search.where.conditions.every(({ field }) => field === 'status');
		if (archived === 0 || isByStatus) return { count: inRedis + archived };
	}
	const tally: Tally = { count: 0 };
	for await (const page of scan(store, caller, search)) {
		tally.count += page.found.length;
		countUnjudged(tally, page);
	}
	return tally;
}
