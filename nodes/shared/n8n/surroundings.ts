// n8n does not tell a published trigger when its workflow's name or time zone or its credential
// changes, and the change may be saved by another process. So one timer looks for all triggers.
import {
	getGlobalState,
	type ICredentialDataDecryptedObject,
	type ITriggerFunctions,
} from 'n8n-workflow';
import { setTimeout as sleep } from 'node:timers/promises';
import { REDIS_CREDENTIAL } from '../connection';
import { credentialIdOf } from './begun-run';
import { readCredentials, readWorkflows, type WorkflowRow } from './database';

const LOOK_MS = 2000;
/** Variables and external secrets change a credential's contents and leave its row as it was. */
const REREAD_MS = 30_000;
const DELETED = 'deleted';

export interface Surroundings {
	name: string;
	timeZone: string;
	credential: { contents: ICredentialDataDecryptedObject } | { error: unknown };
}

interface Follower {
	context: ITriggerFunctions;
	credentialId: string;
	/** Triggers with the same key get the same contents, so one reads for all. */
	credentialKey: string;
	last: Surroundings;
	listener: (now: Surroundings) => void;
}

interface Reading {
	credential: Surroundings['credential'];
	version: string | undefined;
	at: number;
}

const followers = new Set<Follower>();
const readings = new Map<string, Reading>();
let isLooking = false;

const workflowIdOf = (context: ITriggerFunctions): string => context.getWorkflow().id ?? '';

function nameAndZoneOf({ name, settings }: WorkflowRow): Omit<Surroundings, 'credential'> {
	const zone = settings?.timezone;
	return { name, timeZone: zone && zone !== 'DEFAULT' ? zone : getGlobalState().defaultTimezone };
}

/** Throws if the credential cannot be read. */
export async function readSurroundings(context: ITriggerFunctions): Promise<Surroundings> {
	const credential = { contents: await context.getCredentials(REDIS_CREDENTIAL) };
	const row = (await readWorkflows([workflowIdOf(context)]))?.get(workflowIdOf(context));
	const given = { name: context.getWorkflow().name ?? '', timeZone: context.getTimezone() };
	return { ...(row ? nameAndZoneOf(row) : given), credential };
}

/** Decrypting is costly, so it is done only when the row has changed, and now and then. */
async function credentialOf(
	{ context, credentialKey, last }: Follower,
	rowVersion: string | undefined,
): Promise<Surroundings['credential']> {
	const before = readings.get(credentialKey);
	const version = rowVersion ?? before?.version;
	const hasChanged = version === DELETED || (before && before.version !== version);
	if (before && before.version === version && performance.now() - before.at < REREAD_MS)
		return before.credential;
	const credential = await context.getCredentials(REDIS_CREDENTIAL).then(
		(contents) => ({ contents }),
		// A hiccup of n8n's database is no reason to stop.
		(error: unknown) => (hasChanged ? { error } : last.credential),
	);
	readings.set(credentialKey, { credential, version, at: performance.now() });
	return credential;
}

async function look(): Promise<void> {
	const all = [...followers];
	const workflows = await readWorkflows(all.map(({ context }) => workflowIdOf(context)));
	const credentials = await readCredentials(all.map(({ credentialId }) => credentialId));
	for (const follower of all) {
		const row = workflows?.get(workflowIdOf(follower.context));
		const version = credentials && (credentials.get(follower.credentialId)?.data ?? DELETED);
		const credential = await credentialOf(follower, version);
		follower.last = { ...follower.last, ...(row && nameAndZoneOf(row)), credential };
		if (followers.has(follower)) follower.listener(follower.last);
	}
}

async function keepLooking(): Promise<void> {
	isLooking = true;
	while (followers.size > 0) {
		await sleep(LOOK_MS, undefined, { ref: false });
		await look().catch((error: Error) => process.emitWarning(error));
	}
	readings.clear();
	isLooking = false;
}

/** Tells `listener` every few seconds how things stand, until the returned function is called. */
export function followSurroundings(
	context: ITriggerFunctions,
	first: Surroundings,
	listener: (now: Surroundings) => void,
): () => void {
	const credentialId = credentialIdOf(context);
	// Each project has variables of its own.
	const { additionalData } = context as { additionalData?: { projectId?: string } };
	const credentialKey = `${credentialId} ${additionalData?.projectId}`;
	const follower = { context, credentialId, credentialKey, last: first, listener };
	// The last reading may be older than `first`.
	readings.delete(credentialKey);
	followers.add(follower);
	if (!isLooking) void keepLooking();
	return () => void followers.delete(follower);
}
