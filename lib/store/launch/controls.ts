import type { z } from 'zod';
import type { Actor } from '../../model/actor';
import { limitExceeded } from '../../model/errors';
import type { Blackout, Flag, flagSchema, Pool, PoolInput } from '../../model/launch-controls';
import { nameKey } from '../../model/launch-snapshot';
import { formatCount } from '../../model/limits';
import { decodeActor, encodeActor, isoTime, optionalTime } from '../core/records';
import { readHash } from '../redis/read-hash';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { Store } from '../store';

const CONTROLS = new Script<{ kind: ControlKind }, Entry[]>('launch/controls', IDEMPOTENT);
const SET_CONTROL = new Script<
	{ kind: ControlKind; key: string; stored?: string; expiresInMs?: number },
	Entry & { existed: boolean; full?: number }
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

async function set<Control extends { name: string }>(
	store: Store,
	kind: ControlKind,
	control: Control,
	expiresInMs?: number,
): Promise<Entry> {
	const { result } = await store.call(SET_CONTROL, {
		kind,
		key: nameKey(control.name),
		stored: JSON.stringify(control),
		expiresInMs,
	});
	if (!result.full) return result;
	throw limitExceeded(
		`There can be at most ${formatCount(result.full)} ${kind}s`,
		'Delete some that are no longer needed.',
	);
}

export const listPools = (store: Store): Promise<Pool[]> => list(store, 'pool', readPool);
export const listFlags = (store: Store): Promise<Flag[]> => list(store, 'flag', readFlag);
export const listBlackouts = (store: Store): Promise<Blackout[]> =>
	list(store, 'blackout', readBlackout);

export const setPool = (store: Store, pool: PoolInput): Promise<Pool> =>
	set(store, 'pool', pool).then(readPool);
export const setBlackout = (store: Store, blackout: Blackout): Promise<Blackout> =>
	set(store, 'blackout', blackout).then(readBlackout);

export async function setFlag(
	store: Store,
	actor: Actor,
	{ name, expiresAt, expiresInMs }: z.output<typeof flagSchema>,
): Promise<Flag> {
	const flag = { name, actor: encodeActor(actor), expiresAt: expiresAt ?? undefined };
	return readFlag(await set(store, 'flag', flag, expiresInMs ?? undefined));
}

export async function deleteControl(
	store: Store,
	kind: ControlKind,
	name: string,
): Promise<boolean> {
	const request = { kind, key: nameKey(name) };
	return (await store.call(SET_CONTROL, request)).result.existed;
}
