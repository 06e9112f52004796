// Pages of what may match in Redis, from the index that has the fewest.
import type { Filter } from '../../model/filter';
import type { Status } from '../../model/resource';
import type { Archived } from '../archive/archive';
import { decodeIncluded } from '../core/included';
import type { Stored } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { readResources } from '../resources/read';
import type { Store } from '../store';
import { statusesIn, type Plan, type Source } from './plan';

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

/** Of an exact plan: how many match in Redis, and how many of the archived have one of its statuses. */
export async function measure(
	store: Store,
	{ queue, where }: Search,
	plan: Plan,
): Promise<[number, number]> {
	const body = { choices: plan.choices, references: [] };
	const { sizes, archived } = (await store.callQueue(MEASURE, queue, body, { weight: 10 })).result;
	const counts: Partial<Record<Status, number>> = where.withoutArchive ? {} : { ...archived };
	return [sizes[0], statusesIn(plan).reduce((sum, status) => sum + (counts[status] ?? 0), 0)];
}

/** `search.offset` is for an exact plan only. */
export async function* pagesInRedis(
	store: Store,
	search: Search,
	plan: Plan,
): AsyncGenerator<Page> {
	const index = await chooseIndex(store, search.queue, plan);
	yield* 'candidates' in index
		? pagesOfCandidates(store, search, index)
		: pagesOfSources(store, search, index.sources);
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
): AsyncGenerator<Page> {
	const { queue, after, withValues } = search;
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
