import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Client } from '../client/client';
import type { KeyInfo, NewKey } from '../model/access';
import { ApiError } from './errors';
import { Rights, type Identity } from './rights';

const KEY_PREFIX = 'rqk_';
const SESSION_PREFIX = 'rqs_';
const SESSION_MS = 12 * 3_600_000;

const newSecret = (prefix: string): string => prefix + randomBytes(32).toString('base64url');
const sha256 = (text: string): Buffer => createHash('sha256').update(text).digest();

/** A key is 256 random bits, so a fast hash protects it as well as a slow one would. */
const hashKey = (secret: string): string => sha256(secret).toString('base64url');

/** The password goes into the hash, so that changing it ends every session. */
const hashSession = (token: string, password: string): string =>
	createHmac('sha256', token).update(password).digest('base64url');

export interface Session {
	token: string;
	expiresAt: string;
	identity: Identity;
}

export async function issueKey(
	client: Client,
	settings: NewKey,
): Promise<{ key: KeyInfo; secret: string }> {
	const secret = newSecret(KEY_PREFIX);
	return { key: await client.access.addKey(settings, hashKey(secret)), secret };
}

/** `given` is the admin password or a key. `sender` is the address that it came from. */
export async function signIn(
	{ access }: Client,
	password: string,
	given: string,
	sender: string,
): Promise<Session> {
	const keyHash = hashKey(given.trim());
	const key = (await access.identify({ keyHash }))?.key ?? null;
	if (!key) {
		const correct = timingSafeEqual(sha256(given), sha256(password));
		const waitSeconds = Math.ceil((await access.attemptPassword(sender, correct)) / 1000);
		if (waitSeconds > 0) {
			throw new ApiError(
				'tooManyAttempts',
				'There were too many wrong passwords',
				`Try again in ${waitSeconds} ${waitSeconds === 1 ? 'second' : 'seconds'}.`,
				waitSeconds,
			);
		}
		if (!correct) {
			throw new ApiError('unauthorized', 'The password or key is wrong', 'Check it and try again.');
		}
	}
	const token = newSecret(SESSION_PREFIX);
	const expiresAt = await access.startSession({
		sessionHash: hashSession(token, password),
		keyHash: key ? keyHash : undefined,
		lifeMs: SESSION_MS,
	});
	return { token, expiresAt, identity: new Rights(key).identity };
}

export function signOut({ access }: Client, password: string, token: string): Promise<void> {
	return access.endSession(hashSession(token, password));
}

/** The password itself is no token: here, wrong guesses would not be slowed. */
export async function authenticate(
	connect: () => Promise<Client>,
	password: string,
	token: string,
): Promise<Rights> {
	if (token === '') {
		throw new ApiError(
			'unauthorized',
			'You are not signed in',
			'Sign in, or send a key in the header "Authorization: Bearer <key>".',
		);
	}
	const isSession = token.startsWith(SESSION_PREFIX);
	const found = await (
		await connect()
	).access.identify(
		isSession ? { sessionHash: hashSession(token, password) } : { keyHash: hashKey(token) },
	);
	if (found) return new Rights(found.key);
	throw isSession
		? new ApiError('unauthorized', 'The session has ended', 'Sign in again.')
		: new ApiError('unauthorized', 'The key is wrong or was revoked', 'Ask the admin for a key.');
}
