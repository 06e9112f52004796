// No index is in these orders. So all matches are looked at, page by page, and only the places of
// those that may be wanted are kept.
import { invalidInput, limitExceeded } from '../../model/errors';
import { formatCount, LIMITS } from '../../model/limits';
import { matcherOf, type Unjudged } from '../../model/matching';
import type { PeekPage } from '../../model/operations';
import { SORT_KEYS, type SortField, type SortKey } from '../../model/sorting';
import { revealToPeek, type Caller } from '../core/caller';
import { readResources } from '../resources/read';
import type { Store } from '../store';
import type { Search } from './pages';
import { countUnjudged, scan } from './scan';

/** Sorting and cutting the kept places is put off until there are at least this many too many. */
const SLACK = 1000;

interface Order {
	sortBy: SortField;
	reverse: boolean;
}
type Place = { key: SortKey; rank: number };
type Matches = Pick<Search, 'queue' | 'where' | 'statuses' | 'childOf' | 'signal'>;

const collator = new Intl.Collator('en', { numeric: true });

function compareKeys(one: number | string, other: number | string): number {
	if (typeof one === 'number') return one - Number(other);
	// To the collator, 01 and 1 are the same.
	return collator.compare(one, String(other)) || (one < other ? -1 : 1);
}

/** Those with no key come last either way, and equal ones in queue order. */
function comparerOf({ reverse }: Order): (one: Place, other: Place) => number {
	return (one, other) => {
		if (one.key === other.key) return one.rank - other.rank;
		if (one.key === null || other.key === null) return one.key === null ? 1 : -1;
		return compareKeys(one.key, other.key) * (reverse ? -1 : 1);
	};
}

const prefixOf = ({ sortBy, reverse }: Order): string => `${sortBy}.${reverse ? 'down' : 'up'}.`;

function cursorOf(order: Order, { key, rank }: Place): string {
	const kind = key === null ? 'none' : typeof key;
	return `${prefixOf(order)}${rank}.${kind}.${Buffer.from(String(key)).toString('base64url')}`;
}

export const cursorOfAnotherOrder = (): Error =>
	invalidInput(
		'The cursor is of a list in another order',
		'Keep "sortBy" and "reverse" the same from page to page.',
	);

function placeOf(order: Order, cursor: string): Place {
	if (!cursor.startsWith(prefixOf(order))) throw cursorOfAnotherOrder();
	const [, , rank, kind, encoded] = cursor.split('.');
	const text = Buffer.from(encoded, 'base64url').toString();
	return {
		rank: Number(rank),
		key: kind === 'none' ? null : kind === 'number' ? Number(text) : text,
	};
}

export async function peekSorted(
	store: Store,
	caller: Caller,
	matches: Matches,
	{ limit, offset, after, ...order }: Order & { limit: number; offset: number; after?: string },
): Promise<PeekPage> {
	if (offset > LIMITS.sortedOffset) {
		throw limitExceeded(
			`A sorted list can pass over at most ${formatCount(LIMITS.sortedOffset)} resources`,
			'Turn the order round, or narrow the search.',
		);
	}
	const [compare, keyOf] = [comparerOf(order), SORT_KEYS[order.sortBy]];
	const start = after === undefined ? undefined : placeOf(order, after);
	// The one more says whether there is a next page.
	const wanted = offset + limit + 1;
	let kept: Array<Place & { id: string }> = [];
	let scanned = 0;
	const unjudged: Unjudged = {};
	const from = start && {
		finishedMs: Number(start.key ?? (order.reverse ? 0 : Number.MAX_SAFE_INTEGER)),
		rank: start.rank,
	};
	const byFinish =
		order.sortBy === 'finishedAt' ? { reverse: order.reverse, wanted, after: from } : undefined;
	// One that moves to the archive meanwhile is met twice.
	const best = (): typeof kept =>
		kept
			.sort(compare)
			.filter(({ id }, at) => id !== kept[at - 1]?.id)
			.slice(0, wanted);
	let archived = 0;
	for await (const page of scan(store, caller, { ...matches, byFinish })) {
		scanned += page.scanned;
		countUnjudged(unjudged, page);
		for (const { resource, rank } of page.found) {
			const place = { id: resource.id, key: keyOf(resource), rank };
			if (!start || compare(place, start) > 0) kept.push(place);
			if (page.isByFinish && resource.archived) archived++;
		}
		if (kept.length > 2 * wanted + SLACK) kept = best();
		if (archived >= wanted) break;
	}
	kept = best();

	const places = kept.slice(offset, offset + limit);
	// One whose priority has changed meanwhile may have been met twice.
	const ids = [...new Set(places.map(({ id }) => id))];
	const matcher = matcherOf(matches.where);
	const resources = (await readResources(store, matches.queue, ids, true))
		.map((stored) => revealToPeek(caller, stored))
		.filter((resource) => matches.statuses.includes(resource.status) && matcher(resource) === true);
	const withheld = resources.filter(({ valueHidden }) => valueHidden).length;
	if (withheld > 0) unjudged.withheld = (unjudged.withheld ?? 0) + withheld;
	const cursor = kept.length >= wanted ? cursorOf(order, places.at(-1)!) : null;
	return { resources, cursor, scanned, ...unjudged };
}
