import type { z } from 'zod';
import type { Where } from '../model/conditions';
import { addUnjudged, type Unjudged } from '../model/matching';
import type { getManySchema, peekSchema } from '../model/operations';
import {
	isOpen,
	OPEN_STATUSES,
	STATUSES,
	type LockChanges,
	type Resource,
	type ResourceRef,
} from '../model/resource';
import { isHiddenFrom, reveal, revealToPeek, type Caller } from './caller';
import { decodeShown } from './codec';
import { scan } from './scan';
import type { Store, Wait } from './store';

export async function getById(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	options: Wait & { locks: LockChanges },
): Promise<Resource | null> {
	const body = { ...caller, id: ref.id, locks: options.locks };
	const reply = await store.callWhenUnlocked('get-by-id', ref, options, () => ({
		body,
		weight: 5,
	}));
	const [stored] = decodeShown(reply, reply.queue.name);
	return stored ? reveal(caller, stored) : null;
}

export interface Found extends Unjudged {
	resources: Resource[];
}

/** Finds matches outside Redis, then has a script lock those that have not changed since. */
export async function getMany(
	store: Store,
	caller: Caller,
	queue: string,
	{ where, limit = Infinity, locks, signal }: z.output<typeof getManySchema>,
): Promise<Found> {
	const resources: Resource[] = [];
	const found: Found = { resources };
	let after: number | undefined;
	search: for (;;) {
		const expected = Math.max(limit - resources.length, 16);
		for await (const page of scan(store, caller, {
			queue,
			where,
			statuses: OPEN_STATUSES,
			after,
			expected,
			signal,
		})) {
			const visible = page.found.filter((stored) => !isHiddenFrom(caller, stored));
			// A read lock hides a resource from this search altogether, so nothing is withheld.
			const unjudged = { notCompared: page.notCompared };
			if (visible.length === 0) {
				addUnjudged(found, unjudged);
				continue;
			}
			const candidates = visible.map(({ resource }) => ({
				id: resource.id,
				version: resource.version,
			}));
			const body = {
				...caller,
				candidates,
				locks,
				limit: Math.min(limit - resources.length, candidates.length),
			};
			const reply = await store.callQueue<{ stoppedAt?: number }>('get-matches', queue, () => ({
				body,
				weight: candidates.length,
			}));
			for (const stored of decodeShown(reply, reply.queue.name))
				resources.push(reveal(caller, stored));
			if (reply.result.stoppedAt !== undefined) {
				after = visible[reply.result.stoppedAt - 1].rank - 1;
				continue search;
			}
			addUnjudged(found, unjudged);
			if (resources.length >= limit) break;
		}
		return found;
	}
}

export interface PeekPage extends Found {
	/** Pass it as `after` to go on; null when there is no more. */
	cursor: string | null;
	scanned: number;
}

const namesFinished = ({ conditions }: Where): boolean =>
	conditions.some(
		({ field, operator, value }) => field === 'status' && (operator === 'isNot' || !isOpen(value)),
	);

export async function peek(
	store: Store,
	caller: Caller,
	queue: string,
	options: z.output<typeof peekSchema>,
): Promise<PeekPage> {
	const { where, limit = Infinity, maxScanned = Infinity, offset, reverse, signal } = options;
	const statuses = (options.includeFinished ?? namesFinished(where)) ? STATUSES : OPEN_STATUSES;
	const after = options.after === undefined ? undefined : Number(options.after);
	const resources: Resource[] = [];
	const unjudged: Unjudged = {};
	let scanned = 0;

	for await (const page of scan(store, caller, {
		queue,
		where,
		statuses,
		after,
		offset,
		reverse,
		signal,
		withValues: true,
		expected: limit,
	})) {
		scanned += page.scanned;
		const wanted = page.found.slice(0, limit - resources.length);
		const shown = wanted.map((stored) => revealToPeek(caller, stored));
		resources.push(...shown);
		addUnjudged(unjudged, page);
		addUnjudged(unjudged, { withheld: shown.filter(({ valueHidden }) => valueHidden).length });
		const cursor = wanted.length < page.found.length ? wanted.at(-1)?.rank : page.cursor;
		// A cursor cannot say how much of the offset is still to be passed over.
		const paused = scanned >= maxScanned && (offset === 0 || resources.length > 0);
		if (resources.length >= limit || paused)
			return { resources, cursor: cursor?.toString() ?? null, scanned, ...unjudged };
	}
	return { resources, cursor: null, scanned, ...unjudged };
}
