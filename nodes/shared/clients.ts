import type { ICredentialDataDecryptedObject, INode } from 'n8n-workflow';
import { isDeepStrictEqual } from 'node:util';
import type { Client, ConnectOptions } from '../../lib';
import type { EncryptionKeys } from '../../lib/model/connection';
import { connectOptionsOf, keysOf, REDIS_CREDENTIAL } from './connection';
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

interface CredentialUser {
	getNode(): INode;
	getCredentials(type: string): Promise<ICredentialDataDecryptedObject>;
}

interface Shared {
	options: ConnectOptions;
	/** The credentials that have led here, each with the place. */
	routes: Set<string>;
	/** For each of those credentials, a way to read it again. */
	readers: Map<string, CredentialUser>;
	connecting: Promise<Client>;
	client?: Client;
	users: number;
	idleTimer?: NodeJS.Timeout;
}

const all = new Set<Shared>();
const byClient = new WeakMap<Client['connection'], Shared>();
const byRun = new WeakMap<BegunRun, Client>();

async function connectTo(options: ConnectOptions, takesPart = true): Promise<Client> {
	assertRecentN8n();
	const { connect } = await library();
	return connect({ ...options, name: 'n8n' }, takesPart);
}

/** Connects on its own, outside the shared connections, and changes nothing. */
export async function connectToLook(credential: ICredentialDataDecryptedObject): Promise<Client> {
	return connectTo(connectOptionsOf(credential), false);
}

const optionsOf = ({ options, client }: Shared): ConnectOptions => ({
	...options,
	...client?.connection.takenKeys,
});

const hasOptions = (shared: Shared, options: ConnectOptions): boolean =>
	isDeepStrictEqual(optionsOf(shared), options);

/** Whether the client has just the settings and keys that the credential has now. */
export const isClientOf = (credential: ICredentialDataDecryptedObject, client: Client): boolean =>
	hasOptions(byClient.get(client.connection)!, connectOptionsOf(credential));

/** A run stays with its client, so the client must get a key that is put in the credential meanwhile. */
async function newKeysFor(shared: Shared): Promise<EncryptionKeys[]> {
	const readings = await Promise.allSettled(
		[...shared.readers.values()].map(async (user) =>
			keysOf(await user.getCredentials(REDIS_CREDENTIAL)),
		),
	);
	const own = optionsOf(shared);
	return readings
		.flatMap((reading) => (reading.status === 'fulfilled' ? reading.value : []))
		.filter((keys) => !hasOptions(shared, { ...own, ...keys }));
}

function open(options: ConnectOptions): Shared {
	const connecting = connectTo(options).then((client) => {
		shared.client = client;
		byClient.set(client.connection, shared);
		client.connection.takeKeysFrom(() => newKeysFor(shared));
		return client;
	});
	const shared: Shared = { options, routes: new Set(), readers: new Map(), connecting, users: 0 };
	connecting.catch(() => all.delete(shared));
	all.add(shared);
	return shared;
}

async function acquire(options: ConnectOptions, user: CredentialUser): Promise<ClientLease> {
	const shared = [...all].findLast((each) => hasOptions(each, options)) ?? open(options);
	const release = use(shared);
	const client = await shared.connecting;
	shared.routes.add(`${credentialIdOf(user)} ${client.connection.place}`);
	shared.readers.set(credentialIdOf(user), user);
	return { client, release };
}

/** The connection that this process shares among all users of the same settings. */
export async function acquireClient(
	credential: ICredentialDataDecryptedObject,
	user: CredentialUser,
): Promise<ClientLease> {
	return acquire(connectOptionsOf(credential), user);
}

/**
 * `acquireClient` with the node's own Redis credential. An execution that has a run stays where
 * that began, also if the credential has been changed since.
 */
export async function acquireClientFor(
	context: CredentialUser,
	launched?: BegunRun,
): Promise<ClientLease> {
	const credentialId = credentialIdOf(context);
	const run: BegunRun | undefined = launched ?? runBegunWith(context, credentialId);
	const bound = run && byRun.get(run);
	if (bound && !bound.connection.closed) return { client: bound, release: retainClient(bound) };

	const options = connectOptionsOf(await context.getCredentials(REDIS_CREDENTIAL));
	const current = acquire(options, context);
	if (!run?.home) return current;
	const lease = await current.catch(() => undefined);
	if (lease && (await hasRun(lease.client, run))) return lease;

	const former = await acquireFormer(run.home, options, context);
	if (former) lease?.release();
	return former ?? current;
}

/** No old password is stored, so another server is in reach only while a connection to it is open. */
async function acquireFormer(
	{ place, namespace, database }: Home,
	current: ConnectOptions,
	user: CredentialUser,
): Promise<ClientLease | undefined> {
	const former = [...all].findLast(({ routes }) => routes.has(`${credentialIdOf(user)} ${place}`));
	const options = former ? optionsOf(former) : { ...current, namespace, database };
	const lease = await acquire(options, user).catch(() => undefined);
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
	await Promise.all([...all].map(close));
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
	all.delete(shared);
	await shared.connecting.then((client) => client.close()).catch(() => undefined);
}
