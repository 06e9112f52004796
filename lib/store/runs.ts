import { randomBytes } from 'node:crypto';
import type { z } from 'zod';
import type { Actor } from '../model/actor';
import type { ResourceRef } from '../model/resource';
import type { endRunSchema, Hold, Parking, RunInfo } from '../model/run';
import type { Caller } from './caller';
import { decodeActor, encodeActor } from './codec';
import type { Store } from './store';
import { listOf } from './transport';

export const newRunId = (): string => randomBytes(9).toString('base64url');

export interface NewRun {
	id: string;
	actor: Actor;
	leaseMs: number;
	test: boolean;
	alias?: string;
	inExecution?: boolean;
	errorHandler?: boolean;
	/** Keeps no counts and no time of last activity, which saves a write on every call. */
	untracked?: true;
}

export interface RunChanges {
	actor?: Actor;
	alias?: string;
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
	await store.call('start-run', { start: { ...run, actor: encodeActor(run.actor) } });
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
		parked: parked === null ? false : parked,
		...rest,
	};
	type Result = { run: string; versions?: Record<string, number> };
	const { result } = await store.call<Result>('update-run', request, { patient });
	return { info: decodeRun(result.run), versions: result.versions ?? {} };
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
			return store.callQueue('retake', queue, () => ({ body, weight: 5 }));
		});
		await Promise.all(calls);
	}
}

export async function findRun(
	store: Store,
	by: { id: string } | { alias: string },
): Promise<RunInfo | null> {
	const { result } = await store.call<{ run?: string }>('find-run', by);
	return result.run ? decodeRun(result.run) : null;
}

export async function listRuns(store: Store, parkedOnly: boolean): Promise<RunInfo[]> {
	const runs = new Map<string, RunInfo>();
	let cursor = '0';
	do {
		const { result } = await store.call<{ cursor: string; runs: string[] }>(
			'list-runs',
			{ cursor, parkedOnly },
			{ weight: 100 },
		);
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
	const page = async (): Promise<{ wasLive: boolean; more: boolean }> =>
		(
			await store.call<{ wasLive: boolean; more: boolean }>('end-run', request, {
				patient: true,
				weight: 25,
			})
		).result;
	await store.deliveries.outstandingOf(id);
	const first = await page();
	for (let { more } = first; more;) ({ more } = await page());
	return first.wasLive;
}
