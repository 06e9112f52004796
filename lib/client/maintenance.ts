// Backup, restore and the health check, for the command.
import { counted, formatCount, formatMiB } from '../model/limits';
import type { Storage } from '../model/storage';
import { findDue } from '../store/archive/move';
import { reconcile } from '../store/archive/reconcile';
import { rewriteArchive } from '../store/archive/rewrite';
import { unfinishedRestore } from '../store/core/refusals';
import { backUp, countContents, type Contents } from '../store/maintenance/backup';
import { inspect } from '../store/maintenance/inspector';
import { restore } from '../store/maintenance/restore';
import { checkArchive, readStorage } from '../store/maintenance/storage';
import { verifyNamespace } from '../store/maintenance/verify';
import { verifyArchive } from '../store/maintenance/verify-archive';
import type { Reading } from '../store/redis/admission';
import { FREE_MEMORY } from '../store/redis/errors';
import { findEviction, type ServerFacts } from '../store/redis/server';
import type { Store } from '../store/store';
import type { Client } from './client';
import { storeOf } from './store-of';

export const backUpNamespace = (client: Client, file: string): Promise<Contents> =>
	backUp(storeOf(client), file);

export const restoreNamespace = (
	client: Client,
	file: string,
	options: { replace?: boolean },
): Promise<Contents> => restore(storeOf(client), file, options);

export async function reconcileNamespace(
	client: Client,
	{ replace }: { replace?: boolean },
): Promise<Contents> {
	const store = storeOf(client);
	await checkArchive(store, replace ? undefined : (await findDue(store)).archiveId);
	await reconcile(store);
	// A dump may be from the time of another key, or of none.
	while (store.codec.keyId && !(await rewriteArchive(store, () => true)));
	return countContents(store);
}

export function describeContents({
	queues,
	resources,
}: Pick<Contents, 'queues' | 'resources'>): string {
	return `${counted(resources, 'resource')} in ${counted(queues, 'queue')}`;
}

const NEARLY_FULL = 0.9;
const MAX_PRINTED = 50;

type Finding = [level: 'ok' | 'warning' | 'PROBLEM', text: string];

export async function* checkHealth(client: Client): AsyncGenerator<Finding> {
	const store = storeOf(client);
	const reading = await store.admission.read();
	const { facts } = reading;
	const version = facts.valkey_version
		? `Valkey ${facts.valkey_version}`
		: `Redis ${facts.redis_version}`;
	yield ['ok', `Version: ${version} at ${store.connection.where}`];
	yield* [await checkPersistence(store, reading), checkEviction(facts), checkMemory(reading)];
	const [owed] = await inspect<[number]>(store, [['LLEN', store.keys.copies]]);
	if (owed > 0)
		yield ['warning', `Failed queues: ${counted(owed, 'failed resource')} still to be copied`];
	yield* await checkData(store);
	const [[frozen, key, archive]] = await inspect<[Array<string | null>]>(store, [
		['HMGET', store.keys.catalog, 'hold', 'key', 'archive'],
	]);
	if (frozen === 'restore' || !(key ?? archive ?? store.archive.isSet)) return;
	const storage = await readStorage(store);
	if (storage.encryption.inUse) yield checkEncryption(store, storage);
	if (storage.archive.inUse || storage.archive.isSet) yield* await checkArchived(store, storage);
}

function checkEncryption(
	{ codec }: Store,
	{ encryption: { problem, rewriting } }: Storage,
): Finding {
	if (!codec.keyId)
		return [
			'warning',
			'Encryption: on. No key was given, so it is not checked that you have the right one.',
		];
	if (problem) return ['PROBLEM', `Encryption: ${problem}`];
	if (!rewriting)
		return ['ok', 'Encryption: on, with the key that was given. What is stored was not decrypted.'];
	return [
		'warning',
		`Encryption: about ${formatCount(rewriting.done)} of ${counted(rewriting.total, 'resource')} are under the new key. Keep any previous key.`,
	];
}

async function checkArchived(
	store: Store,
	{ archive: { isSet, problem } }: Storage,
): Promise<Finding[]> {
	if (!isSet) return [['warning', 'Not checked: the archive. Set RESOURCE_QUEUE_ARCHIVE_URL.']];
	if (problem) return [['PROBLEM', `Archive: ${problem}`]];
	const found: Finding[] = [];
	const checked = await verifyArchive(store, {
		problem: (text) => void (found.length < MAX_PRINTED && found.push(['PROBLEM', text])),
		skipped: (text) => void found.push(['warning', `Not checked: ${text}`]),
	});
	if (found.some(([level]) => level === 'PROBLEM')) return found;
	return [
		[
			'ok',
			`Archive: ${counted(checked, 'resource')} at ${store.archive.database.where}, and Redis agrees`,
		],
		...found,
	];
}

async function checkPersistence(store: Store, reading: Reading): Promise<Finding> {
	const { facts } = reading;
	if (facts.aof_last_write_status === 'err' || facts.rdb_last_bgsave_status === 'err')
		return ['PROBLEM', 'Persistence: Redis could not write to its disk. See its log.'];
	const refusal = store.admission.findUnsafe(reading);
	if (refusal) return ['PROBLEM', `Persistence: ${refusal.message}`];
	if (facts.aof_enabled === '1') {
		const fsync = await readSetting(store, 'appendfsync');
		if (fsync === 'always') return ['ok', 'Persistence: each change is on disk before it counts'];
		if (fsync === 'everysec')
			return ['ok', 'Persistence: append-only file; a power cut can lose the last second or two'];
		return [
			'warning',
			fsync === undefined
				? 'Persistence: append-only file, but Redis does not say how often it is synced'
				: 'Persistence: a power cut can lose half a minute. Set "appendfsync always" or "everysec".',
		];
	}
	const lost =
		(await readSetting(store, 'save')) === '' ? 'everything' : 'all since its last snapshot';
	const when = reading.replicas > 0 ? 'a restart with no failover' : 'a crash of Redis';
	return ['warning', `Persistence: ${when} loses ${lost}. Set "appendonly yes".`];
}

/** Undefined where CONFIG is forbidden, as on most hosted services. */
function readSetting({ connection }: Store, name: string): Promise<string | undefined> {
	return connection
		.send((redis) => redis.config('GET', name))
		.then((pair) => (pair as string[])[1])
		.catch(() => undefined);
}

function checkEviction(facts: ServerFacts): Finding {
	const refusal = findEviction(facts);
	return refusal
		? ['PROBLEM', `Eviction: ${refusal.message}`]
		: ['ok', "Eviction: none of the queues' keys"];
}

function checkMemory({ memory }: Reading): Finding {
	const { used, limit, limitForNewWork, byHost } = memory;
	const of =
		limit === Infinity ? '' : ` of ${formatMiB(limit)}${byHost ? ' that the host can spare' : ''}`;
	const text = `Memory: ${formatMiB(used)} used${of}`;
	if (used < limitForNewWork * NEARLY_FULL) return ['ok', text];
	if (used < limitForNewWork) return ['warning', `${text}. ${FREE_MEMORY}`];
	return ['PROBLEM', `${text}, so Create is refused. ${FREE_MEMORY}`];
}

async function checkData(store: Store): Promise<Finding[]> {
	const [frozen] = await inspect(store, [['HGET', store.keys.catalog, 'hold']]);
	if (frozen === 'restore') return [['PROBLEM', `Data: ${unfinishedRestore().message}`]];

	const found = await verifyNamespace(store);
	const skipped = found.skipped.map((text): Finding => ['warning', `Not checked: ${text}`]);
	if (found.problemCount === 0)
		return [['ok', `Data: ${describeContents(found)}, and every index agrees`], ...skipped];
	return [
		...found.problems.slice(0, MAX_PRINTED).map((text): Finding => ['PROBLEM', text]),
		[
			'PROBLEM',
			`Data: ${formatCount(found.problemCount)} found wrong. See "Damaged data" in docs/reliability.md.`,
		],
		...skipped,
	];
}
