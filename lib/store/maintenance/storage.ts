// How the archive and the encryption stand.
import { setTimeout as sleep } from 'node:timers/promises';
import { archiveNotSet, otherArchive } from '../../archive/errors';
import { messageOf } from '../../model/errors';
import type { Storage } from '../../model/storage';
import { findDue } from '../archive/move';
import { keyError } from '../core/key-errors';
import { listQueues } from '../queues/queues';
import type { Store } from '../store';
import { inspect } from './inspector';

/** Under the ten seconds that Prometheus waits. */
const ANSWER_MS = 8000;

export type JobName = 'archive' | 'rewrite';

export async function noteJobEnd(
	{ connection, keys }: Store,
	job: JobName,
	fault: string | null,
): Promise<void> {
	await connection.send((redis) =>
		fault === null ? redis.hdel(keys.jobErrors, job) : redis.hset(keys.jobErrors, job, fault),
	);
}

export async function checkKey(store: Store): Promise<void> {
	const { lacksKey } = await store.ping();
	if (lacksKey) throw keyError(lacksKey);
}

/** Throws unless this host's archive answers, and is the namespace's if that has one. */
export async function checkArchive(store: Store, archiveId: string | undefined): Promise<void> {
	const { database } = store.archive;
	const id = await database.look();
	if (archiveId && archiveId !== id) throw otherArchive(database.where);
}

const problemOf = (checking: Promise<void>): Promise<string | null> =>
	checking.then(() => null, messageOf);

function ownProblem(store: Store, archiveId: string | undefined): Promise<string | null> {
	const silence = `The archive at ${store.archive.database.where} does not answer. Check that PostgreSQL runs there.`;
	return Promise.race([
		problemOf(checkArchive(store, archiveId)),
		sleep(ANSWER_MS, silence, { ref: false }),
	]);
}

async function archiveState(store: Store, fault: string | null): Promise<Storage['archive']> {
	const { archiveId, queues } = await findDue(store, { onlyLooks: true });
	const [inUse, { isSet }] = [archiveId !== undefined, store.archive];
	const own = isSet ? await ownProblem(store, archiveId) : inUse ? archiveNotSet().message : null;
	return {
		inUse,
		isSet,
		isReadable: isSet && own === null,
		problem: own ?? (queues.length > 0 ? fault : null),
	};
}

export async function readStorage(store: Store): Promise<Storage> {
	const { prefix, catalog, jobErrors } = store.keys;
	const [key, listed, left, [archiveFault, rewriteFault]] = await inspect<
		[string | null, string | null, number, Array<string | null>]
	>(store, [
		['HGET', catalog, 'key'],
		['HGET', `${prefix}rewrite`, 'done'],
		['ZCARD', `${prefix}unrewritten`],
		['HMGET', jobErrors, 'archive', 'rewrite'],
	]);
	const queues = key?.includes(' ') ? await listQueues(store) : undefined;
	const total = queues?.reduce((sum, { counts }) => sum + counts.total, 0) ?? 0;
	const done = Math.max(0, Math.min(Number(listed), total) - left);
	return {
		archive: await archiveState(store, archiveFault),
		encryption: {
			inUse: key !== null,
			rewriting: queues ? { done, total } : null,
			problem: (await problemOf(checkKey(store))) ?? (queues ? rewriteFault : null),
		},
	};
}
