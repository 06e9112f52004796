import type { ICredentialDataDecryptedObject } from 'n8n-workflow';
import type { Client } from '../../lib';
import { connectOptionsOf, REDIS_CREDENTIAL } from './connection';
import { assertRecentN8n } from './n8n/version';

const IDLE_MS = 60_000;

export interface ClientLease {
	client: Client;
	/** Call it when done. A second call does nothing. */
	release: () => void;
}

interface Shared {
	key: string;
	connecting: Promise<Client>;
	users: number;
	idleTimer?: NodeJS.Timeout;
}

const byConnection = new Map<string, Shared>();
const byClient = new WeakMap<Client['connection'], Shared>();

/** Connects on its own, outside the shared connections. The library is loaded only here. */
export async function connectWith(credential: ICredentialDataDecryptedObject): Promise<Client> {
	assertRecentN8n();
	const { connect } = await import('../../lib/client/client');
	return connect({ ...connectOptionsOf(credential), name: 'n8n' });
}

/** The connection that this process shares among all users of the same settings. */
export async function acquireClient(
	credential: ICredentialDataDecryptedObject,
): Promise<ClientLease> {
	const key = JSON.stringify(connectOptionsOf(credential));
	let shared = byConnection.get(key);
	if (!shared) {
		shared = { key, connecting: connectWith(credential), users: 0 };
		byConnection.set(key, shared);
		shared.connecting.catch(() => byConnection.delete(key));
	}
	const release = use(shared);
	const client = await shared.connecting;
	byClient.set(client.connection, shared);
	return { client, release };
}

/** `acquireClient` with the node's own Redis credential. */
export async function acquireClientFor(context: {
	getCredentials(type: string): Promise<ICredentialDataDecryptedObject>;
}): Promise<ClientLease> {
	return acquireClient(await context.getCredentials(REDIS_CREDENTIAL));
}

/** Keeps an acquired client open until the returned function is called. */
export function retainClient(client: Client): () => void {
	return use(byClient.get(client.connection)!);
}

/** Closes every shared connection, in use or not. */
export async function closeClients(): Promise<void> {
	await Promise.all([...byConnection.values()].map(close));
}

function use(shared: Shared): () => void {
	let released = false;
	shared.users++;
	clearTimeout(shared.idleTimer);
	return () => {
		if (released) return;
		released = true;
		if (--shared.users === 0) closeWhenIdle(shared);
	};
}

function closeWhenIdle(shared: Shared): void {
	shared.idleTimer = setTimeout(async () => {
		const { connection } = await shared.connecting;
		if (shared.users > 0) return;
		if (connection.hasLiveRuns) closeWhenIdle(shared);
		else await close(shared);
	}, IDLE_MS).unref();
}

async function close(shared: Shared): Promise<void> {
	clearTimeout(shared.idleTimer);
	if (byConnection.get(shared.key) === shared) byConnection.delete(shared.key);
	await shared.connecting.then((client) => client.close()).catch(() => undefined);
}
