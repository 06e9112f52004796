import type { ICredentialDataDecryptedObject, INode } from 'n8n-workflow';
import type { Client, ConnectOptions } from '../../lib';
import { connectOptionsOf, REDIS_CREDENTIAL } from './connection';
import { library } from './library';
import { credentialIdOf, runBegunWith } from './n8n/begun-run';
import { assertRecentN8n } from './n8n/version';

const IDLE_MS = 60_000;

export interface ClientLease {
	client: Client;
	/** Call it when done. A second call does nothing. */
	release: () => void;
}

/** Where a run began. It is saved with executions, so it holds nothing secret. */
export interface Home {
	place: string;
	namespace?: string;
	database: number;
}

interface BegunRun {
	runId: string;
	home?: Home;
}

interface Shared {
	key: string;
	options: ConnectOptions;
	/** The credentials that have led here, each with the place. */
	routes: Set<string>;
	connecting: Promise<Client>;
	users: number;
	idleTimer?: NodeJS.Timeout;
}

const byConnection = new Map<string, Shared>();
const byClient = new WeakMap<Client['connection'], Shared>();
const byRun = new WeakMap<BegunRun, Client>();

async function connectTo(options: ConnectOptions): Promise<Client> {
	assertRecentN8n();
	const { connect } = await library();
	return connect({ ...options, name: 'n8n' });
}

/** Connects on its own, outside the shared connections. */
export async function connectWith(credential: ICredentialDataDecryptedObject): Promise<Client> {
	return connectTo(connectOptionsOf(credential));
}

/** The same for credentials that share a connection. It holds their secrets. */
export const connectionKeyOf = (credential: ICredentialDataDecryptedObject): string =>
	JSON.stringify(connectOptionsOf(credential));

async function acquire(options: ConnectOptions, credentialId?: string): Promise<ClientLease> {
	const key = JSON.stringify(options);
	let shared = byConnection.get(key);
	if (!shared) {
		shared = { key, options, routes: new Set(), connecting: connectTo(options), users: 0 };
		byConnection.set(key, shared);
		shared.connecting.catch(() => byConnection.delete(key));
	}
	const release = use(shared);
	const client = await shared.connecting;
	byClient.set(client.connection, shared);
	if (credentialId) shared.routes.add(`${credentialId} ${client.connection.place}`);
	return { client, release };
}

/** The connection that this process shares among all users of the same settings. */
export async function acquireClient(
	credential: ICredentialDataDecryptedObject,
): Promise<ClientLease> {
	return acquire(connectOptionsOf(credential));
}

/**
 * `acquireClient` with the node's own Redis credential. An execution that has a run stays where
 * that began, also if the credential has been changed since.
 */
export async function acquireClientFor(
	context: {
		getNode(): INode;
		getCredentials(type: string): Promise<ICredentialDataDecryptedObject>;
	},
	launched?: BegunRun,
): Promise<ClientLease> {
	const credentialId = credentialIdOf(context);
	const run: BegunRun | undefined = launched ?? runBegunWith(context, credentialId);
	const bound = run && byRun.get(run);
	if (bound && !bound.connection.closed) return { client: bound, release: retainClient(bound) };

	const options = connectOptionsOf(await context.getCredentials(REDIS_CREDENTIAL));
	const current = acquire(options, credentialId);
	if (!run?.home) return current;
	const lease = await current.catch(() => undefined);
	if (lease && (await hasRun(lease.client, run))) return lease;

	const former = await acquireFormer(run.home, options, credentialId);
	if (former) lease?.release();
	return former ?? current;
}

/** No old password is stored, so another server is in reach only while a connection to it is open. */
async function acquireFormer(
	{ place, namespace, database }: Home,
	current: ConnectOptions,
	credentialId: string,
): Promise<ClientLease | undefined> {
	const open = [...byConnection.values()].findLast(({ routes }) =>
		routes.has(`${credentialId} ${place}`),
	);
	const options = open?.options ?? { ...current, namespace, database };
	const lease = await acquire(options, credentialId).catch(() => undefined);
	if (lease?.client.connection.place === place) return lease;
	lease?.release();
	return undefined;
}

/** A Redis may have moved to another address with its data. */
async function hasRun(client: Client, { runId, home }: BegunRun): Promise<boolean> {
	if (client.connection.place === home?.place) return true;
	return client
		.joinRun(runId)
		.info()
		.then(Boolean, () => false);
}

export function homeOf({ connection }: Client): Home {
	const { namespace, database = 0, url } = byClient.get(connection)!.options;
	return {
		place: connection.place,
		namespace,
		database: url ? Number(new URL(url).pathname.slice(1)) : database,
	};
}

/** From now on, `acquireClientFor` gives this client to the run's execution. */
export function keepRunWith(run: BegunRun, client: Client): void {
	run.home = homeOf(client);
	byRun.set(run, client);
}

export const clientOf = (run: BegunRun): Client | undefined => byRun.get(run);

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
