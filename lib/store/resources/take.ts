import type { z } from 'zod';
import { digest } from '../../model/digest';
import { invalidInput } from '../../model/errors';
import type { TagFilter } from '../../model/filter';
import { assertCanBeQuiet, type WholeGroup } from '../../model/groups';
import { LIMITS } from '../../model/limits';
import type { getNextSchema, Taken } from '../../model/operations';
import type { Resource } from '../../model/resource';
import type { Caller } from '../core/caller';
import { topics } from '../core/keys';
import { LUA_LAYOUT } from '../core/layout';
import { decodeIncluded } from '../core/included';
import { isoTime, optionalTime, type Stored } from '../core/records';
import { dataIfLarge } from '../redis/admission';
import { Script } from '../redis/scripts';
import { Again } from '../redis/signals';
import type { Reply } from '../redis/transport';
import type { Store } from '../store';
import type { Closing } from './close';

/** A filter as modules/ready.lua reads it: one tag has an index, anything else gets a view. */
export type StoredFilter =
	| { tag: string }
	| (TagFilter & { view: string; gathers?: Omit<WholeGroup, 'latestOnly'>; latestOnly?: true });

export function encodeFilter(
	filter?: TagFilter,
	wholeGroup?: WholeGroup,
): StoredFilter | undefined {
	if (!filter && !wholeGroup) return undefined;
	const [all, any, none] = [filter?.all, filter?.any, filter?.none].map((tags = []) =>
		tags.toSorted(),
	);
	if (wholeGroup) {
		const { latestOnly, ...gathers } = wholeGroup;
		const view = digest(JSON.stringify([all, any, none, gathers]));
		return { all, any, none, view, gathers, latestOnly: latestOnly || undefined };
	}
	const wanted = [...all, ...any];
	if (none.length === 0 && wanted.length <= 1)
		return wanted.length === 0 ? undefined : { tag: wanted[0] };
	return { all, any, none, view: digest(JSON.stringify([all, any, none])) };
}

interface TakeResult {
	/** How many of the closes, from the end, it did not get to. It has then taken nothing. */
	unclosed?: number;
	/** It stopped early to keep the script short; ask again for the rest. */
	more?: boolean;
	/** Given when fewer were ready than were asked for. */
	shortfall?: {
		delayed: number;
		nextDueAt?: number;
		recheckAt?: number;
		paused?: boolean;
		pausedUntil?: number;
		waitingGroups?: number;
		stopping?: boolean;
		alone?: true;
	};
}

/**
 * A reply that was sent twice may include resources that the run has lost in between. No attempt at a
 * damaged one could succeed, so that is failed here.
 */
export async function readTaken(
	store: Store,
	reply: Reply<unknown>,
	queue: string,
	run: string,
): Promise<Stored[]> {
	const taken = decodeIncluded(reply, queue).filter(({ resource }) => resource.takenBy === run);
	const failures = taken.filter(isDamaged).map(({ resource: { id, damaged }, since }): Outcome => ({
		id,
		since,
		as: 'failed',
		kind: 'system',
		reason: damaged,
	}));
	if (failures.length === 0) return taken;
	const caller = { actor: LUA_LAYOUT.system, run };
	while (failures.length > 0)
		failures.splice(0, (await closeAndTake(store, caller, queue, failures, { count: 0 })).closed);
	return taken.filter((stored) => !isDamaged(stored));
}

const isDamaged = ({ resource }: Stored): boolean => resource.damaged !== undefined;

interface Request extends Caller {
	/** Lists in step: which resources, from which take, and how. false is a plain completion. */
	closes?: { ids: string[]; since: string[]; how: Array<(Closing & { result?: number }) | false> };
	take?: { count: number; filter?: StoredFilter; after?: string };
}
const CLOSE_AND_TAKE = new Script<Request, TakeResult>('resources/close-and-take', {
	asFunction: true,
});

export async function takeResources(
	store: Store,
	caller: Caller,
	queueName: string,
	{ count: asked, tags, wholeGroup, ...wait }: z.output<typeof getNextSchema>,
): Promise<Taken> {
	if (wholeGroup) assertCanBeQuiet(wholeGroup);
	if (wholeGroup && asked > 1)
		throw invalidInput('A whole group cannot be taken by count', 'Leave out "count".');
	await store.catalog.resolve(queueName);
	const [filter, count] = [encodeFilter(tags, wholeGroup), wholeGroup ? LIMITS.take : asked];
	const resources: Resource[] = [];
	let graceEndsAt: number | undefined;
	const wakeUps = [topics.ready(queueName), topics.queues, caller.run ?? ''];
	return store.signals.until<Taken>(wakeUps, wait, async (leftMs) => {
		const after = wholeGroup && resources.at(-1)?.id;
		const take = { count: count - resources.length, filter, after };
		const reply = await store.callQueue(
			CLOSE_AND_TAKE,
			queueName,
			{ ...caller, take },
			{ weight: wholeGroup ? 20 : take.count * 2 },
		);
		for (const { resource } of await readTaken(store, reply, reply.queue.name, caller.run!))
			resources.push(resource);
		const { more, shortfall } = reply.result;
		// A caller that has cancelled must still learn what it now holds.
		if (resources.length > 0 && wait.signal?.aborted) return { resources };
		if (resources.length < count && (more || !shortfall)) return new Again();
		if (resources.length > 0 || !shortfall) return { resources };

		const { nextDueAt, pausedUntil, recheckAt = Infinity, ...why } = shortfall;
		// A dead run's resources are about to come back, and this may be the only caller to ask.
		if (recheckAt - reply.now <= reply.graceMs)
			graceEndsAt ??= performance.now() + reply.graceMs + 5;
		const waitMs = Math.max(leftMs(), (graceEndsAt ?? 0) - performance.now());
		if (waitMs > 0 && !why.stopping) return Again.by(recheckAt, reply.now, waitMs);
		return {
			resources,
			nothing: {
				paused: false,
				stopping: false,
				...why,
				nextDueAt: optionalTime(nextDueAt),
				...(pausedUntil && { pausedUntil: isoTime(pausedUntil) }),
			},
		};
	});
}

/** How a worker's handler ended. It counts only if the resource is still held from the same take. */
export interface Outcome extends Closing {
	id: string;
	since: string;
	/** From `encodePayload`. */
	result?: string;
}

const MAX_RESULT_BYTES = 4 * 1024 * 1024;

/**
 * Closes what a worker has done and takes more, in one call that outlasts an outage. `closed` is
 * how many of the outcomes, from the front, it has dealt with.
 */
export async function closeAndTake(
	store: Store,
	caller: Caller,
	queueName: string,
	all: Outcome[],
	take: { count: number; filter?: StoredFilter },
): Promise<{ closed: number; taken: Stored[]; idleMs: number }> {
	let bytes = 0;
	const outcomes = all.filter(({ result }) => (bytes += result?.length ?? 0) <= MAX_RESULT_BYTES);
	const blobs: string[] = [];
	const closes = {
		ids: outcomes.map(({ id }) => id),
		since: outcomes.map(({ since }) => since),
		how: outcomes.map(({ as, reason, kind, result }) =>
			as === 'completed' && result === undefined
				? (false as const)
				: { as, reason, kind, result: result === undefined ? undefined : blobs.push(result) },
		),
	};
	const body = {
		actor: caller.actor,
		run: caller.run,
		closes: outcomes.length > 0 ? closes : undefined,
		take: take.count > 0 && outcomes.length === all.length ? take : undefined,
	};
	const reply = await store.callQueue(CLOSE_AND_TAKE, queueName, () => ({
		body,
		blobs,
		patient: true,
		alone: true,
		adds: blobs.some(dataIfLarge) ? 'data' : undefined,
	}));
	const { shortfall, unclosed = 0 } = reply.result;
	return {
		closed: outcomes.length - unclosed,
		taken: await readTaken(store, reply, reply.queue.name, caller.run!),
		idleMs: shortfall ? Math.max(1, (shortfall.recheckAt ?? Infinity) - reply.now) : 0,
	};
}
