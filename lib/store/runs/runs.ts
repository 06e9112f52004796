import { randomBytes } from 'node:crypto';
import type { z } from 'zod';
import type { Actor } from '../../model/actor';
import { runEnded } from '../../model/errors';
import type { ResourceRef } from '../../model/resource';
import type { EndRunInput, endRunSchema, Hold, Parking, RunInfo } from '../../model/run';
import type { Caller, OnResource } from '../core/caller';
import { decodeActor, encodeActor } from '../core/actors';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf, type Transport } from '../redis/transport';
import type { Store } from '../store';

const START_RUN = new Script<{ start: Omit<NewRun, 'actor'> & { actor: string } }>(
	'runs/start-run',
	{ urgent: true },
);
/** The versions of what a run has taken, and the IDs that the script did not get to. */
type Noted = { versions?: Record<string, number>; rest?: string[] };
const UPDATE_RUN = new Script<
	Omit<RunChanges, 'actor' | 'parked'> & {
		run: string;
		newActor?: string;
		parked?: Parking | false;
	},
	{ run: string } & Noted
>('runs/update-run', { urgent: true });
const NOTE_START = new Script<{ run: string; ids: string[] }, Noted>('runs/note-start');
const RETAKE = new Script<OnResource & Hold & { previousRun: string; checkOnly: boolean }>(
	'runs/retake',
);
const FIND_RUN = new Script<{ id: string }, { run?: string }>('runs/find-run', IDEMPOTENT);
const LIST_HELD = new Script<{ id: string }, ResourceRef[]>('runs/list-held', IDEMPOTENT);
const LIST_RUNS = new Script<
	{ cursor: string; parkedOnly: boolean },
	{ cursor: string; runs: string[] }
>('runs/list-runs', IDEMPOTENT);
type EndPage = { wasLive: boolean; more: boolean };
const END_RUN = new Script<{ id: string; ending?: EndRunInput }, EndPage>('runs/end-run');

export const newRunId = (): string => randomBytes(9).toString('base64url');

export interface NewRun {
	id: string;
	actor: Actor;
	leaseMs: number;
	test: boolean;
	alias?: string;
	lapseReason?: string;
	inExecution?: boolean;
	errorHandler?: boolean;
	/** Keeps no counts and no time of last activity, which saves a write on every call. */
	untracked?: true;
}

export interface RunChanges {
	actor?: Actor;
	/** null ends the parking and starts a fresh lease. */
	parked?: Parking | null;
	stopReason?: string;
	stopUntil?: number;
}

export function decodeRun(stored: string): RunInfo {
	const run = JSON.parse(stored) as RunInfo & { actor: string };
	return { ...run, actor: decodeActor(run.actor) };
}

export async function startRun(store: Store, run: NewRun): Promise<void> {
	await store.call(START_RUN, { start: { ...run, actor: encodeActor(run.actor) } });
}

/** Throws `runEnded` if the run is gone. `versions` is of what it has taken, if an actor is given. */
export async function updateRun(
	store: Store,
	id: string,
	changes: RunChanges,
	patient = false,
): Promise<{ info: RunInfo; versions: Record<string, number> }> {
	const { actor, parked, ...rest } = changes;
	const request = {
		run: id,
		newActor: actor && encodeActor(actor),
		parked: parked === null ? (false as const) : parked,
		...rest,
	};
	const { result } = await store.call(UPDATE_RUN, request, { patient });
	const versions = result.versions ?? {};
	for (let ids = listOf(result.rest); ids.length > 0;) {
		const noted = (await store.call(NOTE_START, { run: id, ids }, { alone: true })).result;
		Object.assign(versions, noted.versions);
		ids = listOf(noted.rest);
	}
	return { info: decodeRun(result.run), versions };
}

/** Checks all of them first, so that a refusal puts no failed resource back. */
export async function retake(
	store: Store,
	caller: Caller,
	previousRun: string,
	holds: Array<ResourceRef & Hold>,
): Promise<void> {
	for (const checkOnly of [true, false]) {
		const calls = holds.map(({ queue, ...hold }) => {
			const body = { ...caller, ...hold, previousRun, checkOnly };
			return store.callQueue(RETAKE, queue, body, { weight: 5 });
		});
		await Promise.all(calls);
	}
}

export async function findRun(store: Store, id: string, patient = false): Promise<RunInfo | null> {
	const { result } = await store.call(FIND_RUN, { id }, { patient });
	return result.run ? decodeRun(result.run) : null;
}

/** Keeps a run alive during `work`, also one whose owner would renew it. Throws if it has ended. */
export async function outlast(store: Store, id: string, work: Promise<unknown>): Promise<unknown> {
	const [run] = await Promise.all([findRun(store, id, true), store.leases.renew([id], true)]);
	if (!run) throw runEnded();
	return store.leases.renewDuring(id, run.leaseMs, work);
}

export function readHeldIds({ connection, keys }: Store, id: string): Promise<string[]> {
	return connection.send((redis) => redis.smembers(`${keys.prefix}held:${id}`));
}

export async function listHeld(store: Store, id: string): Promise<ResourceRef[]> {
	return listOf((await store.call(LIST_HELD, { id }, { weight: 100 })).result);
}

export async function listRuns(store: Store, parkedOnly: boolean): Promise<RunInfo[]> {
	const runs = new Map<string, RunInfo>();
	let cursor = '0';
	do {
		const { result } = await store.call(LIST_RUNS, { cursor, parkedOnly }, { weight: 100 });
		for (const run of listOf(result.runs).map(decodeRun)) runs.set(run.id, run);
		cursor = result.cursor;
	} while (cursor !== '0');
	return [...runs.values()];
}

/** Settles all that the run holds, however long Redis is away. False if it had already ended. */
export async function endRun(
	store: Store,
	id: string,
	ending: z.output<typeof endRunSchema>,
): Promise<boolean> {
	const request = { id, ending: { ...ending, reason: ending.reason || undefined } };
	await store.deliveries.outstandingOf(id);
	const { result } = await store.call(END_RUN, request, { patient: true, weight: 25 });
	if (result.more) await finishEnding(store.transport, id, true);
	return result.wasLive;
}

/** Goes on with a run whose end has begun. False if that takes more than `maxPages`. */
export async function finishEnding(
	transport: Transport,
	id: string,
	patient: boolean,
	maxPages = Infinity,
): Promise<boolean> {
	for (let page = 0; page < maxPages; page++)
		if (!(await transport.call(END_RUN, { id }, { patient, alone: true })).result.more) return true;
	return false;
}
