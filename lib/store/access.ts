import { randomBytes } from 'node:crypto';
import type { KeyInfo, NewKey } from '../model/access';
import { QueueError, quote } from '../model/errors';
import { formatCount } from '../model/limits';
import { queueNameKey } from '../model/queue';
import type { Caller } from './caller';
import { isoTime, optionalTime } from './codec';
import type { Store } from './store';
import { listOf } from './transport';

const MAX_KEYS = 1000;

function decodeKey(stored: string, usedAt?: number): KeyInfo {
	const key = JSON.parse(stored) as { id: string; about: string; createdAt: number };
	return {
		id: key.id,
		...(JSON.parse(key.about) as NewKey),
		createdAt: isoTime(key.createdAt),
		lastUsedAt: optionalTime(usedAt),
	};
}

/** Names are unique ignoring case, because the audit log knows a key by its name. */
export async function addKey(
	store: Store,
	{ actor }: Caller,
	settings: NewKey,
	keyHash: string,
): Promise<KeyInfo> {
	const { result } = await store.call<{ key?: string; refused?: 'name' | 'full' }>(
		'access/add-key',
		{
			actor,
			id: randomBytes(9).toString('base64url'),
			keyHash,
			nameKey: queueNameKey(settings.name),
			about: JSON.stringify(settings),
			limit: MAX_KEYS,
		},
		{ alone: true },
	);
	if (result.key) return decodeKey(result.key);
	throw result.refused === 'name'
		? new QueueError(
				'conflict',
				`A key named ${quote(settings.name)} already exists`,
				'Choose another name, or revoke that key first.',
			)
		: new QueueError(
				'limitExceeded',
				`There can be at most ${formatCount(MAX_KEYS)} keys`,
				'Revoke those that are not in use.',
			);
}

export async function revokeKey(store: Store, { actor }: Caller, id: string): Promise<boolean> {
	return (await store.call<boolean>('access/revoke-key', { actor, id }, { alone: true })).result;
}

export async function listKeys(store: Store): Promise<KeyInfo[]> {
	type Listed = Array<{ key: string; usedAt?: number }>;
	const { result } = await store.call<Listed>('access/list-keys', {}, { alone: true });
	return listOf(result)
		.map(({ key, usedAt }) => decodeKey(key, usedAt))
		.sort((first, second) => first.name.localeCompare(second.name, 'en', { numeric: true }));
}

/** null when there is no such key or session. The admin's session has a `key` of null. */
export async function identify(
	store: Store,
	by: { keyHash: string } | { sessionHash: string },
): Promise<{ key: KeyInfo | null } | null> {
	type Found = { known: boolean; key?: string; usedAt?: number };
	const { known, key, usedAt } = (await store.call<Found>('access/identify', by)).result;
	return known ? { key: key ? decodeKey(key, usedAt) : null } : null;
}

/** Returns when it will end. */
export async function startSession(
	store: Store,
	session: { sessionHash: string; keyHash?: string; lifeMs: number },
): Promise<string> {
	return isoTime((await store.call('access/session', session)).now + session.lifeMs);
}

export async function endSession(store: Store, sessionHash: string): Promise<void> {
	await store.call('access/session', { sessionHash });
}

/** The milliseconds that the sender must still wait, or 0 if this try counts. */
export async function attemptPassword(
	store: Store,
	sender: string,
	correct: boolean,
): Promise<number> {
	return (await store.call<number>('access/attempt', { sender, correct })).result;
}
