import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import type { Actor } from '../../model/actor';
import { invalidInput, limitExceeded, QueueError, quote } from '../../model/errors';
import type {
	Blackout,
	Expected,
	Flag,
	flagSchema,
	Pool,
	PoolInput,
} from '../../model/launch-controls';
import { nameKey } from '../../model/launch-snapshot';
import { formatCount } from '../../model/limits';
import { decodeActor, encodeActor } from '../core/actors';
import { isoTime, optionalTime } from '../core/records';
import { readHash } from '../redis/read-hash';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { Store } from '../store';

const CONTROLS = new Script<{ kind: ControlKind }, Entry[]>('launch/controls', IDEMPOTENT);
const SET_CONTROL = new Script<
	{ kind: ControlKind; key: string; stored?: string; expiresInMs?: number; expected?: string },
	Entry & { existed: boolean; full?: number; changed?: true; expired?: true }
>('launch/set-control');

export type ControlKind = 'pool' | 'flag' | 'blackout';

interface Entry {
	stored: string;
	used: number;
}

interface StoredFlag {
	name: string;
	actor: string;
	setAt: number;
	expiresAt?: number;
}

const readPool = ({ stored, used }: Entry): Pool => ({ ...JSON.parse(stored), used });
const readBlackout = ({ stored }: Entry): Blackout => JSON.parse(stored) as Blackout;

function readFlag({ stored }: Entry): Flag {
	const { name, actor, setAt, expiresAt } = JSON.parse(stored) as StoredFlag;
	return {
		name,
		setBy: decodeActor(actor),
		setAt: isoTime(setAt),
		expiresAt: optionalTime(expiresAt),
	};
}

async function readEntries(store: Store, kind: ControlKind): Promise<Entry[]> {
	if (kind !== 'blackout') {
		return listOf((await store.call(CONTROLS, { kind }, { weight: 100 })).result);
	}
	// Their dates can come to megabytes.
	const blackouts = await readHash(store.connection, store.keys.blackouts);
	return [...blackouts.values()].map((stored) => ({ stored, used: 0 }));
}

async function list<Control extends { name: string }>(
	store: Store,
	kind: ControlKind,
	read: (entry: Entry) => Control,
): Promise<Control[]> {
	return (await readEntries(store, kind)).map(read).sort((a, b) => a.name.localeCompare(b.name));
}

/** As JSON has it, and without a pool's runs, whose coming and going is no change to it. */
const settingsOf = (control: object): unknown =>
	JSON.parse(JSON.stringify({ ...control, used: undefined }));

function conflict(
	kind: ControlKind,
	name: string,
	expected: Expected,
	exists: boolean,
): QueueError {
	const [problem, fix] = !expected
		? [`There is already a ${kind} named ${quote(name)}`, 'Edit that one, or choose another name.']
		: exists
			? [
					`The ${kind} ${quote(name)} has changed since you opened it`,
					'Nothing was saved. Open it again to see the change.',
				]
			: [
					`The ${kind} ${quote(name)} is no longer there`,
					'Nothing was saved. Create it again if it is needed.',
				];
	return new QueueError('conflict', problem, fix);
}

async function set<Control extends { name: string }>(
	store: Store,
	kind: ControlKind,
	read: (entry: Entry) => Control,
	given: { name: string },
	expected: Expected,
	expiresInMs?: number,
): Promise<Control> {
	const key = nameKey(given.name);
	const request = { kind, key, stored: JSON.stringify(given), expiresInMs };
	let seen: Entry | undefined;
	if (expected) {
		seen = (await readEntries(store, kind)).find((entry) => nameKey(read(entry).name) === key);
		const isAsSeen = seen && isDeepStrictEqual(settingsOf(read(seen)), settingsOf(expected));
		if (!isAsSeen) throw conflict(kind, given.name, expected, seen !== undefined);
	}
	const guard = expected === undefined ? undefined : (seen?.stored ?? '');
	const { result } = await store.call(SET_CONTROL, { ...request, expected: guard });
	if (result.changed) throw conflict(kind, given.name, expected, result.existed);
	if (result.expired) {
		throw invalidInput(
			`The flag ${quote(given.name)} was not set, because its end has already passed`,
			'Give a time in the future, or none. To unset a flag, clear it.',
		);
	}
	if (!result.full) return read(result);
	throw limitExceeded(
		`There can be at most ${formatCount(result.full)} ${kind}s`,
		'Delete some that are no longer needed.',
	);
}

export const listPools = (store: Store): Promise<Pool[]> => list(store, 'pool', readPool);
export const listFlags = (store: Store): Promise<Flag[]> => list(store, 'flag', readFlag);
export const listBlackouts = (store: Store): Promise<Blackout[]> =>
	list(store, 'blackout', readBlackout);

export const setPool = (store: Store, pool: PoolInput, expected: Expected): Promise<Pool> =>
	set(store, 'pool', readPool, pool, expected);
export const setBlackout = (
	store: Store,
	blackout: Blackout,
	expected: Expected,
): Promise<Blackout> => set(store, 'blackout', readBlackout, blackout, expected);

export function setFlag(
	store: Store,
	actor: Actor,
	{ name, expiresAt, expiresInMs }: z.output<typeof flagSchema>,
	expected: Expected,
): Promise<Flag> {
	const flag = { name, actor: encodeActor(actor), expiresAt: expiresAt ?? undefined };
	return set(store, 'flag', readFlag, flag, expected, expiresInMs ?? undefined);
}

export async function deleteControl(
	store: Store,
	kind: ControlKind,
	name: string,
): Promise<boolean> {
	const request = { kind, key: nameKey(name) };
	return (await store.call(SET_CONTROL, request)).result.existed;
}
