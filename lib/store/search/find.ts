import type { z } from 'zod';
import type { Condition } from '../../model/filter';
import type { Unjudged } from '../../model/matching';
import type { Found, getManySchema, PeekPage, peekSchema } from '../../model/operations';
import {
	isOpen,
	OPEN_STATUSES,
	STATUSES,
	type LockChanges,
	type Resource,
} from '../../model/resource';
import { isHiddenFrom, reveal, revealToPeek, type Caller } from '../core/caller';
import { assertWhole, decodeIncluded } from '../core/included';
import { versioned, type Versioned } from '../core/records';
import { Script } from '../redis/scripts';
import type { Store } from '../store';
import { countUnjudged, scan } from './scan';
import { cursorOfAnotherOrder, peekSorted } from './sorted';

const GET_MATCHES = new Script<
	Caller & { candidates: Versioned[]; locks: LockChanges; limit: number },
	{ stoppedAt?: number }
>('search/get-matches');

/** Finds matches outside Redis, then has a script lock those that have not changed since. */
export async function getMany(
	store: Store,
	caller: Caller,
	queue: string,
	{ where, limit = Infinity, locks, signal }: z.output<typeof getManySchema>,
): Promise<Found> {
	const resources: Resource[] = [];
	const unjudged: Unjudged = {};
	let after: number | undefined;
	search: for (;;) {
		const expected = Math.max(limit - resources.length, 16);
		const search = { queue, where, statuses: OPEN_STATUSES, after, expected, signal };
		for await (const page of scan(store, caller, search)) {
			const visible = page.found.filter((stored) => !isHiddenFrom(caller, stored));
			if (visible.length === 0) {
				countUnjudged(unjudged, page);
				continue;
			}
			const candidates = visible.map(versioned);
			const wanted = Math.min(limit - resources.length, candidates.length);
			const body = { ...caller, candidates, locks, limit: wanted };
			const reply = await store.callQueue(GET_MATCHES, queue, body, { weight: candidates.length });
			for (const stored of decodeIncluded(reply, reply.queue.name))
				resources.push(assertWhole(reveal(caller, stored)));
			if (reply.result.stoppedAt !== undefined) {
				after = visible[reply.result.stoppedAt - 1].rank - 1;
				countUnjudged(unjudged, page, after);
				continue search;
			}
			countUnjudged(unjudged, page);
			if (resources.length >= limit) break;
		}
		// A read lock hides a resource from this search altogether, so nothing is withheld.
		delete unjudged.withheld;
		return { resources, ...unjudged };
	}
}

const isOnlyOfFinished = (field?: string): boolean =>
	field === 'finishedAt' || field === 'failureKind';

const namesFinished = ({ field, operator, value }: Condition): boolean =>
	isOnlyOfFinished(field) ||
	(field === 'review' && value === 'rejected') ||
	(field === 'status' && (operator === 'isNot' || !isOpen(value)));

export async function peek(
	store: Store,
	caller: Caller,
	queue: string,
	options: z.output<typeof peekSchema> & { childOf?: string },
): Promise<PeekPage> {
	const { where, limit = Infinity, maxScanned = Infinity, offset, reverse, signal } = options;
	const { sortBy, childOf } = options;
	const wantsFinished = where.conditions.some(namesFinished) || isOnlyOfFinished(sortBy);
	const statuses = (options.includeFinished ?? wantsFinished) ? STATUSES : OPEN_STATUSES;
	const matches = { queue, where, statuses, childOf, signal };
	if (sortBy) {
		const page = { sortBy, reverse, limit, offset, after: options.after };
		return peekSorted(store, caller, matches, page);
	}
	const after = options.after === undefined ? undefined : Number(options.after);
	if (Number.isNaN(after)) throw cursorOfAnotherOrder();
	const resources: Resource[] = [];
	const unjudged: Unjudged = {};
	let scanned = 0;

	const search = { ...matches, after, offset, reverse };
	for await (const page of scan(store, caller, { ...search, withValues: true, expected: limit })) {
		scanned += page.scanned;
		const wanted = page.found.slice(0, limit - resources.length);
		const shown = wanted.map((stored) => revealToPeek(caller, stored));
		resources.push(...shown);
		const withheld = shown.filter(({ valueHidden }) => valueHidden).length;
		if (withheld > 0) unjudged.withheld = (unjudged.withheld ?? 0) + withheld;
		const cursor = wanted.length < page.found.length ? wanted.at(-1)?.rank : page.cursor;
		countUnjudged(unjudged, page, cursor, reverse);
		// A cursor cannot say how much of the offset is still to be passed over.
		const paused = scanned >= maxScanned && (offset === 0 || resources.length > 0);
		if (resources.length >= limit || paused)
			return { resources, cursor: cursor?.toString() ?? null, scanned, ...unjudged };
	}
	return { resources, cursor: null, scanned, ...unjudged };
}
