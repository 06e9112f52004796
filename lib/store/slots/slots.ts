import { randomBytes } from 'node:crypto';
import type { z } from 'zod';
import { queueNameKey } from '../../model/queue';
import {
	SlotTimeout,
	type Acquired,
	type acquireSchema,
	type Released,
	type SlotInfo,
} from '../../model/slots';
import type { Caller } from '../core/caller';
import { topics } from '../core/keys';
import { decodeActor } from '../core/actors';
import { isoTime } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { Again, RECHECK_MS } from '../redis/signals';
import { listOf } from '../redis/transport';
import { finishEnding } from '../runs/runs';
import type { Store } from '../store';

/** From modules/claims.lua. */
type Claim = { run: string; actor: string; since: number; slots: number; parked: boolean };
type OfBranch = Caller & { name: string; branch: string };
type Described = { title: string; holders: Claim[]; waiters: Claim[]; waiterCount: number };

const ACQUIRE = new Script<
	OfBranch & { title: string; slots: number; id: string; stayMs?: number; ticket?: string },
	| { acquired: true; repeated?: true }
	| { ticket: string; recheckAt?: number }
	| { holders: Claim[]; holderCount: number }
>('slots/acquire');
const LEAVE = new Script<OfBranch>('slots/leave');
const RELEASE = new Script<OfBranch & { orOuter: boolean }, Released & { stillHeld: boolean }>(
	'slots/release',
);
const END_BRANCH = new Script<Caller & { branch: string; outer: string }, boolean>(
	'slots/end-branch',
	IDEMPOTENT,
);
const LIST = new Script<{ names: string[]; waitersListed: number }, Array<Described | false>>(
	'slots/list',
	IDEMPOTENT,
);
const FREE = new Script<
	Caller & { name: string; holder: string },
	{ freed: boolean; more?: boolean }
>('slots/free');

/** A waiter asks again at every recheck. One that has not is passed over, whatever its run's lease. */
const STAY_MS = RECHECK_MS + 3000;
const WAITERS_LISTED = 20;
const NAMES_PER_CALL = 100;

const encodeBranch = (path: string[]): string =>
	path.map((part) => `${encodeURIComponent(part)}/`).join('');

export async function acquireSlot(
	store: Store,
	caller: Caller,
	path: string[],
	{ name: title, slots, ...wait }: z.output<typeof acquireSchema>,
): Promise<Acquired> {
	const own = { ...caller, name: queueNameKey(title), branch: encodeBranch(path) };
	const id = randomBytes(6).toString('base64url');
	let ticket: string | undefined;
	const ask = async (leftMs: () => number): Promise<Acquired | Again> => {
		const stayMs = leftMs() > 0 ? STAY_MS : undefined;
		const request = { ...own, title, slots, id, stayMs, ticket };
		const { result, now } = await store.call(ACQUIRE, request, { weight: 3 });
		if ('ticket' in result) {
			ticket = result.ticket;
			return Again.by(result.recheckAt, now, leftMs());
		}
		ticket = undefined;
		if ('acquired' in result) return { repeated: result.repeated ?? false };
		const holders = listOf(result.holders).map(({ actor }) => decodeActor(actor));
		throw new SlotTimeout(title, wait.waitMs, holders, result.holderCount);
	};
	try {
		return await store.signals.until([topics.slots(caller.run!), caller.run!], wait, ask);
	} finally {
		// If this does not get through, the place lapses.
		if (ticket) await store.connection.unlessAway(store.call(LEAVE, own)).catch(() => undefined);
	}
}

export async function releaseSlot(
	store: Store,
	caller: Caller,
	path: string[],
	{ name, orOuter }: { name: string; orOuter: boolean },
): Promise<Released & { stillHeld: boolean }> {
	const request = { ...caller, name: queueNameKey(name), branch: encodeBranch(path), orOuter };
	return (await store.call(RELEASE, request, { weight: 3 })).result;
}

export async function endBranch(store: Store, caller: Caller, path: string[]): Promise<void> {
	const request = { ...caller, branch: encodeBranch(path), outer: encodeBranch(path.slice(0, -1)) };
	while ((await store.call(END_BRANCH, request, { patient: true, weight: 100 })).result);
}

export async function hasSlot(store: Store, runId: string, name?: string): Promise<boolean> {
	const key = `${store.keys.prefix}slots:of:${runId}`;
	const count = await store.connection.send((redis) =>
		name === undefined ? redis.exists(key) : redis.hexists(key, queueNameKey(name)),
	);
	return count > 0;
}

function readDescribed({ title, waiterCount, ...lists }: Described): SlotInfo {
	const [holders, waiters] = [listOf(lists.holders), listOf(lists.waiters)];
	const read = ({ run, actor, since }: Claim): SlotInfo['waiters'][number] => ({
		runId: run,
		actor: decodeActor(actor),
		since: isoTime(since),
	});
	return {
		name: title,
		slots: Math.min(...[...holders, ...waiters.slice(0, 1)].map(({ slots }) => slots)),
		holders: holders
			.toSorted((a, b) => a.since - b.since)
			.map((claim) => ({ ...read(claim), parked: claim.parked })),
		waiters: waiters.map(read),
		waiterCount,
	};
}

/** By name. */
export async function listSlots(store: Store): Promise<SlotInfo[]> {
	const key = `${store.keys.prefix}slots:names`;
	const names = (await store.connection.send((redis) => redis.hkeys(key))).sort();
	const found: SlotInfo[] = [];
	for (let done = 0; done < names.length;) {
		const page = names.slice(done, done + NAMES_PER_CALL);
		const request = { names: page, waitersListed: WAITERS_LISTED };
		const { result } = await store.call(LIST, request, { alone: true });
		found.push(...result.flatMap((each) => (each ? readDescribed(each) : [])));
		done += result.length;
	}
	return found;
}

export async function freeSlot(
	store: Store,
	caller: Caller,
	name: string,
	runId: string,
): Promise<boolean> {
	const request = { ...caller, name: queueNameKey(name), holder: runId };
	const { result } = await store.call(FREE, request, { alone: true });
	if (result.more) await finishEnding(store.transport, runId, true);
	return result.freed;
}
