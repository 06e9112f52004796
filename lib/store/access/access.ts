import { randomBytes } from 'node:crypto';
import type { KeyInfo, NewKey } from '../../model/access';
import { limitExceeded, QueueError, quote } from '../../model/errors';
import { formatCount } from '../../model/limits';
import { queueNameKey } from '../../model/queue';
import { topics } from '../core/keys';
import { isoTime, optionalTime } from '../core/records';
import { readHash } from '../redis/read-hash';
import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Store } from '../store';

const ADD_KEY = new Script<
	Record<'actor' | 'id' | 'keyHash' | 'about', string> & { others: string[] },
	string | false
>('access/add-key');
const REVOKE_KEY = new Script<{ actor: string; keyHash: string }, boolean>('access/revoke-key');
const IDENTIFY = new Script<
	{ keyHash?: string; sessionHash?: string },
	{ known: boolean; key?: string; usedAt?: number }
>('access/identify', IDEMPOTENT);
const SESSION = new Script<{ sessionHash: string; keyHash?: string; lifeMs?: number }>(
	'access/session',
	IDEMPOTENT,
);
const ATTEMPT = new Script<{ sender: string; correct: boolean }, number>('access/attempt');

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

/** API keys, console sessions and the slowing of password guesses. It sees only hashes of secrets. */
export class Access {
	constructor(
		private readonly store: Store,
		private readonly actor: string,
	) {}

	/** Names are unique ignoring case, because the audit log knows a key by its name. */
	async addKey(settings: NewKey, keyHash: string): Promise<KeyInfo> {
		const keys = await this.keysByHash();
		if (keys.size >= MAX_KEYS) {
			throw limitExceeded(
				`There can be at most ${formatCount(MAX_KEYS)} keys`,
				'Revoke those that are not in use.',
			);
		}
		if ([...keys.values()].some(({ name }) => queueNameKey(name) === queueNameKey(settings.name))) {
			throw new QueueError(
				'conflict',
				`A key named ${quote(settings.name)} already exists`,
				'Choose another name, or revoke that key first.',
			);
		}
		const [id, about] = [randomBytes(9).toString('base64url'), JSON.stringify(settings)];
		const request = { actor: this.actor, id, keyHash, about, others: [...keys.keys()] };
		const { result } = await this.store.call(ADD_KEY, request, { alone: true });
		return result ? decodeKey(result) : this.addKey(settings, keyHash);
	}

	async revokeKey(id: string): Promise<boolean> {
		const [keyHash] = [...(await this.keysByHash())].find(([, key]) => key.id === id) ?? [];
		if (!keyHash) return false;
		return (await this.store.call(REVOKE_KEY, { actor: this.actor, keyHash })).result;
	}

	async listKeys(): Promise<KeyInfo[]> {
		return [...(await this.keysByHash()).values()].sort((first, second) =>
			first.name.localeCompare(second.name, 'en', { numeric: true }),
		);
	}

	private async keysByHash(): Promise<Map<string, KeyInfo>> {
		const { connection, keys } = this.store;
		const [stored, used] = await Promise.all(
			['accessKeys', 'accessKeyUse'].map((name) => readHash(connection, keys.prefix + name)),
		);
		const decode = (hash: string, key: string): KeyInfo =>
			decodeKey(key, used.has(hash) ? Number(used.get(hash)) : undefined);
		return new Map([...stored].map(([hash, key]) => [hash, decode(hash, key)]));
	}

	/** null when there is no such key or session. The admin's session has a `key` of null. */
	async identify(
		by: { keyHash: string } | { sessionHash: string },
	): Promise<{ key: KeyInfo | null } | null> {
		const { known, key, usedAt } = (await this.store.call(IDENTIFY, by)).result;
		return known ? { key: key ? decodeKey(key, usedAt) : null } : null;
	}

	/** Calls `listener` when a key or a session may have been ended, until the returned function is called. */
	onWithdrawal(listener: () => void): () => void {
		return this.store.signals.listen([topics.access], listener);
	}

	/** Returns when it will end. */
	async startSession(session: {
		sessionHash: string;
		keyHash?: string;
		lifeMs: number;
	}): Promise<string> {
		return isoTime((await this.store.call(SESSION, session)).now + session.lifeMs);
	}

	async endSession(sessionHash: string): Promise<void> {
		await this.store.call(SESSION, { sessionHash });
	}

	/** The milliseconds that the sender must still wait, or 0 if this try counts. */
	async attemptPassword(sender: string, correct: boolean): Promise<number> {
		return (await this.store.call(ATTEMPT, { sender, correct })).result;
	}
}
