import { limitExceeded } from '../../model/errors';
import type { Filter } from '../../model/filter';
import { formatCount, LIMITS } from '../../model/limits';
import { matcherOf, type Unjudged } from '../../model/matching';
import type { Tally } from '../../model/operations';
import type { Status } from '../../model/resource';
import type { Archived } from '../archive/archive';
import { appendByFinish, mergeByRank } from '../archive/read';
import { revealToPeek, type Caller } from '../core/caller';
import { decodeIncluded, type Stored } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { assertNotCancelled } from '../redis/signals';
import { readResources } from '../resources/read';
import type { Store } from '../store';
import { planSearch, statusesIn, type Plan, type Source } from './plan';

const PAGE = new Script<
	Pick<Search, 'offset' | 'reverse' | 'withValues'> & {
		sources: Source[];
		after?: string;
		limit: number;
	},
	{ more: boolean; archived?: Archived }
>('search/page', IDEMPOTENT);
const MEASURE = new Script<{ choices: Source[][]; references: string[] }, Sizes>(
	'search/measure',
	IDEMPOTENT,
);
const REFERENCES = new Script<
	{ prefix: string; after?: string },
	{ after?: string; archived?: Archived }
>('search/references', IDEMPOTENT);

const PAGE_SIZE = 500;
/** Matches by reference must be sorted before the first is known; past this share a scan is quicker. */
const REFERENCE_INDEX_SHARE = 0.1;

export interface Search {
	queue: string;
	where: Filter;
	statuses: readonly Status[];
	/** Only the children of this parent's splits. */
	childOf?: string;
	/** Go on after this rank. */
	after?: number;
	/** How many matches to pass over. */
	offset?: number;
	reverse?: boolean;
	withValues?: boolean;
	/** What is archived comes last, by when it finished, for a caller that sorts by that and wants so many. */
	byFinish?: { reverse: boolean; wanted: number; after?: { finishedMs: number; rank: number } };
	/** The size of the first page; the pages after it grow. */
	expected?: number;
	signal?: AbortSignal;
}

export interface Page {
	found: Stored[];
	/** How many resources were looked at for this page. */
	scanned: number;
	/** The rank to go on after; undefined on the last page. */
	cursor: number | undefined;
	/** What the archive had when the page was read from Redis. */
	archived?: Archived;
	/** It is one of the archive's, in the order of `byFinish`. */
	isByFinish?: true;
}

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

	const index = await chooseIndex(store, search.queue, plan);
	const offset = (await canJump(store, search, plan)) ? search.offset! : 0;
	const inRedis =
		'candidates' in index
			? pagesOfCandidates(store, search, index, withValues)
			: pagesOfSources(store, { ...search, withValues, offset }, index.sources);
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

/** Of an exact plan: how many match in Redis, and how many of the archived have one of its statuses. */
async function measure(
	store: Store,
	{ queue, where }: Search,
	plan: Plan,
): Promise<[number, number]> {
	const body = { choices: plan.choices, references: [] };
	const { sizes, archived } = (await store.callQueue(MEASURE, queue, body, { weight: 10 })).result;
	const counts: Partial<Record<Status, number>> = where.withoutArchive ? {} : { ...archived };
	return [sizes[0], statusesIn(plan).reduce((sum, status) => sum + (counts[status] ?? 0), 0)];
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

interface Sizes {
	sizes: number[];
	referenced: number;
	archived?: Archived;
}

interface Candidates {
	candidates: Stored[];
	archived?: Archived;
}

/** The smallest choice of indexes, or the resources themselves if their references find them sooner. */
async function chooseIndex(
	store: Store,
	queue: string,
	{ choices, references }: Plan,
): Promise<{ sources: Source[] } | Candidates> {
	const few = references && (await findByReference(store, queue, references, PAGE_SIZE));
	if (few) return few;
	if (choices.length === 1 && !references) return { sources: choices[0] };

	const body = { choices, references: references ?? [] };
	const { sizes, referenced } = (await store.callQueue(MEASURE, queue, body, { weight: 10 }))
		.result;
	const smallest = Math.min(...sizes);
	const worthSorting = references && referenced <= smallest * REFERENCE_INDEX_SHARE;
	const candidates = worthSorting && (await findByReference(store, queue, references, Infinity));
	return candidates || { sources: choices[sizes.indexOf(smallest)] };
}

/** Undefined if there are more than `most`. */
async function findByReference(
	store: Store,
	queue: string,
	prefixes: string[],
	most: number,
): Promise<Candidates | undefined> {
	const found = new Map<string, Stored>();
	let archived: Archived | undefined;
	for (const prefix of prefixes) {
		let after: string | undefined;
		do {
			if (found.size >= most) return undefined;
			const body = { prefix, after };
			const reply = await store.callQueue(REFERENCES, queue, body, { weight: 25 });
			for (const stored of decodeIncluded(reply, reply.queue.name))
				found.set(stored.resource.id, stored);
			({ after, archived } = reply.result);
		} while (after !== undefined);
	}
	return { candidates: [...found.values()], archived };
}

async function* pagesOfSources(
	store: Store,
	search: Search,
	sources: Source[],
): AsyncGenerator<Page> {
	const { queue, reverse, withValues } = search;
	let { after, offset } = search;
	let limit = Math.min(search.expected ?? PAGE_SIZE, PAGE_SIZE);
	do {
		const body = { sources, after: after?.toString(), offset, limit, reverse, withValues };
		const reply = await store.callQueue(PAGE, queue, body, { weight: limit });
		const found = decodeIncluded(reply, reply.queue.name);
		after = reply.result.more ? found.at(-1)?.rank : undefined;
		yield { found, scanned: found.length, cursor: after, archived: reply.result.archived };
		offset = 0;
		limit = Math.min(limit * 4, PAGE_SIZE);
	} while (after !== undefined);
}

async function* pagesOfCandidates(
	store: Store,
	search: Search,
	{ candidates, archived }: Candidates,
	withValues: boolean,
): AsyncGenerator<Page> {
	const { queue, after } = search;
	const direction = search.reverse ? -1 : 1;
	const ordered = candidates
		.filter(({ rank }) => after === undefined || (rank - after) * direction > 0)
		.sort((first, second) => (first.rank - second.rank) * direction);
	const size = Math.min(search.expected ?? PAGE_SIZE, 100);
	let start = 0;
	do {
		const page = ordered.slice(start, (start += size));
		const found = withValues
			? await readResources(
					store,
					queue,
					page.map(({ resource }) => resource.id),
					true,
				)
			: page;
		yield {
			found,
			archived,
			scanned: page.length,
			cursor: start < ordered.length ? page.at(-1)?.rank : undefined,
		};
	} while (start < ordered.length);
}
