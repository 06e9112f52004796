// Rewrites a namespace under a new key while work goes on. Any host with both keys can do the next page.
import { rewriteArchive } from '../archive/rewrite';
import { blobsOf, mayHaveFiles, partsAt, readStoredFiles, type Parts } from '../core/parts';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { askServerOf } from '../redis/server';
import { listOf } from '../redis/transport';
import type { Store } from '../store';
import { reencrypt } from './reencrypt';
import { rewriteReasons } from './rewrite-reasons';

const NEXT_PAGE = new Script<
	object,
	{ digests: string[]; isBusy: boolean; left: number } | undefined
>('encryption/next-page', IDEMPOTENT);
const REWRITE = new Script<{ id: string; digest: string }>('encryption/rewrite', IDEMPOTENT);
const FINISH = new Script<{ queues: string[]; withArchive: boolean }, boolean>(
	'encryption/finish',
	IDEMPOTENT,
);

/** `waiting` is for runs that began before the change, and still have resources in hand. */
async function rewritePage(store: Store): Promise<'busy' | 'waiting' | 'drained' | 'done'> {
	const reply = await store.call(NEXT_PAGE, {}, { alone: true });
	const { result, ids = [], records } = reply;
	if (!result) return 'done';
	const write = (at: number, files: Parts['files']): Promise<unknown> => {
		const blobs = blobsOf(reencrypt(store.codec, { ...partsAt(reply, at), files }));
		const request = { id: ids[at], digest: listOf(result.digests)[at] };
		return store.call(REWRITE, request, { blobs, asStored: true, adds: 'data' });
	};
	const hasFiles = records.map((record) => mayHaveFiles(record!));
	await Promise.all(ids.flatMap((_, at) => (hasFiles[at] ? [] : write(at, null))));
	for (const [at, id] of ids.entries())
		if (hasFiles[at]) await write(at, await readStoredFiles(store, id));
	return result.isBusy ? 'busy' : result.left > 0 ? 'waiting' : 'drained';
}

/** Goes on for as long as it can and `goesOn` says so. True when the change is done. */
export async function rewriteStored(store: Store, goesOn: () => boolean): Promise<boolean> {
	let state = await rewritePage(store);
	while (state === 'busy' && goesOn()) state = await rewritePage(store);
	if (state !== 'drained') return state === 'done';

	const { connection, keys } = store;
	const withArchive =
		(await connection.send((redis) => redis.hexists(keys.catalog, 'archive'))) === 1;
	const count = (rows: number): Promise<unknown> =>
		connection.send((redis) => redis.hincrby(`${keys.prefix}rewrite`, 'done', rows));
	if (withArchive && !(await rewriteArchive(store, goesOn, count))) return false;
	await rewriteReasons(store);
	const queues = await connection.send((redis) => redis.hkeys(keys.titles));
	const { result: isDone } = await store.call(FINISH, { queues, withArchive }, { alone: true });
	// The append-only file still has all as it was before. A hosted service forbids this, and does it itself.
	if (isDone)
		await askServerOf(connection.redis, keys.replicated, ['bgrewriteaof']).catch(() => undefined);
	return isDone;
}
