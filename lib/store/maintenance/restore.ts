import { invalidInput, QueueError, quote } from '../../model/errors';
import { reconcile } from '../archive/reconcile';
import { migrate } from '../core/migrate';
import { findEviction } from '../redis/server';
import { sizeOf } from '../redis/transport';
import type { Store } from '../store';
import { countContents, type Contents } from './backup';
import { readBackupFile, type Header, type KeyPage } from './backup-file';
import { Freeze, isData, notEmpty, type Word } from './freeze';
import { inspect } from './inspector';
import { checkArchive } from './storage';

const STEP_WORDS = 4000;
const STEP_BYTES = 1 << 20;
/** `begin` has emptied the catalog, and a key that was revoked stays so. */
const KEPT = ['catalog', 'revokedKeys', 'replicated'];
const WRITE = {
	string: 'SET',
	hash: 'HSET',
	set: 'SADD',
	zset: 'ZADD',
	list: 'RPUSH',
	stream: 'XADD',
};

/**
 * Fills a namespace from a backup. The file is checked whole before anything changes, and from the
 * first write to the last the namespace refuses all use, also if this process dies.
 */
export async function restore(
	namespace: Store,
	path: string,
	{ replace = false } = {},
): Promise<Contents> {
	const { admission, connection, keys } = namespace;
	const check = readBackupFile(path);
	let checked = await check.next();
	while (!checked.done) checked = await check.next();
	const formerSource = await checkTies(namespace, checked.value);
	const eviction = findEviction((await admission.read()).facts);
	if (eviction) throw eviction;

	const freeze = new Freeze(namespace, 'restore');
	const [frozen] = await inspect(namespace, [['HGET', keys.catalog, 'hold']]);
	if (!replace && frozen !== 'restore') {
		// Merely connecting makes these.
		const isOwn = (name: string): boolean => isData(name) && !/^(catalog|expiries)$/.test(name);
		for await (const names of freeze.names()) if (names.some(isOwn)) throw notEmpty();
	}
	// Older data has its revocations only in the audit log. If it is damaged, it must still be replaced.
	if (replace && !frozen) await migrate(namespace.transport, false).catch(() => undefined);
	await freeze.call('begin', [replace ? 'replace' : '']);

	let [step, words, bytes] = [0, [] as Word[], 0];
	const flush = async (): Promise<void> => {
		// The script runs on a full Redis too, so that it can delete. This write is refused there.
		if (bytes > 0) await connection.send((redis) => redis.hset(keys.catalog, 'restoredBy', ''));
		await freeze.call('write', [++step, ...words]);
		[words, bytes] = [[], 0];
	};
	for await (const names of freeze.names()) {
		words = names.flatMap((name) => (KEPT.includes(name) ? [] : [2, 'UNLINK', name]));
		await flush();
	}
	for await (const page of readBackupFile(path)) {
		for (const command of commandsOf(page)) {
			words.push(command.length, ...command);
			bytes += sizeOf(command);
			if (words.length > STEP_WORDS || bytes > STEP_BYTES) await flush();
		}
	}
	await flush();
	let cursor = '0';
	do cursor = String(await freeze.call('revoke', [cursor]));
	while (cursor !== '0');
	if (namespace.archive.isSet) {
		await migrate(namespace.transport, false, true);
		await reconcile(namespace, { restores: true, formerSource });
	}
	const contents = await countContents(namespace);
	await freeze.call('finish');
	return contents;
}

/** Returns the source under which the data that is about to be replaced has used the archive. */
async function checkTies(
	store: Store,
	{ boundTo, archiveId }: Header,
): Promise<string | undefined> {
	if (boundTo !== undefined && boundTo !== store.keys.namespace) {
		throw invalidInput(
			`The backup is tied to the namespace ${quote(boundTo)} by its encryption key or its archive`,
			'Restore it under that name, if need be in another Redis or database.',
		);
	}
	const [attached] = await inspect<[string | null]>(store, [
		['HGET', store.keys.catalog, 'archive'],
	]);
	const [ownId, source] = attached?.split(' ') ?? [];
	if (store.archive.isSet) await checkArchive(store, archiveId ?? ownId);
	else if (archiveId ?? ownId) {
		throw new QueueError(
			'archiveNotSet',
			'The namespace has an archive, and a restore without that would hide or double what is in it',
			'Set RESOURCE_QUEUE_ARCHIVE_URL.',
		);
	}
	return source;
}

function* commandsOf({ key, type, expiresAt, items }: KeyPage): Generator<Word[]> {
	const words: Word[] = items.map((item) => Buffer.from(item, 'base64'));
	for (let at = 1; at < words.length; at += 2) {
		if (key === 'runs') words[at] = abandon(String(words[at]));
		if (key === 'leases') words[at] = 0;
		if (type === 'zset') [words[at - 1], words[at]] = [words[at], words[at - 1]];
	}
	// The namespace's own revocations are the later ones.
	while (key === 'revokedKeys' && words.length > 0) yield ['HSETNX', key, ...words.splice(0, 2)];
	while (words.length > 0) yield [WRITE[type], key, ...words.splice(0, STEP_WORDS)];
	if (expiresAt) yield ['PEXPIREAT', key, expiresAt];
}

/** A run that was working has moved on since the backup, so what it held goes back at no cost. */
function abandon(stored: string): string {
	const run = JSON.parse(stored) as { parked?: object; ending?: object };
	return run.parked || run.ending
		? stored
		: JSON.stringify({ ...run, ending: { outcome: 'abandoned' } });
}
