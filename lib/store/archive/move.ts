// What the archive's job does: moves what is due, applies retention, and clears deleted queues away.
import { randomBytes } from 'node:crypto';
import { otherArchive } from '../../archive/errors';
import { deleteQueuePage, type QueueIdentity } from '../../archive/queues';
import { firstFinish, rowsKeptSince } from '../../archive/search';
import { writeRows } from '../../archive/write';
import { LUA_LAYOUT } from '../core/layout';
import { mayHaveFiles, partsAt, readStoredFiles } from '../core/parts';
import { reencrypt } from '../encryption/reencrypt';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf, type Reply } from '../redis/transport';
import type { Store } from '../store';
import { dropRows } from './change';
import { toRow } from './rows';
import { takeTurn, type NamedQueue, type Turn } from './turn';

interface DueRequest {
	attach?: { id: string; source: string; replaces?: boolean };
	all?: boolean;
	done?: string;
	restores?: boolean;
	onlyLooks?: boolean;
}
interface Due {
	archiveId?: string;
	source?: string;
	queueCount: number;
	/** A deleted one has no name. */
	queues: Array<QueueIdentity & { name?: string }>;
}
const DUE = new Script<DueRequest, Pick<Due, 'queueCount' | 'queues'> & { archive?: string }>(
	'archive/due',
	IDEMPOTENT,
);

const PURGED_AT_ONCE = 200;
/** An imported resource is kept from its import on, so the first to finish may not be the first to go. */
const PURGE_RECHECK_MS = 60_000;

export const newSource = (): string => randomBytes(9).toString('base64url');

export async function findDue(store: Store, request: DueRequest = {}): Promise<Due> {
	const { archive, queueCount, queues } = (await store.call(DUE, request, { alone: true })).result;
	const [archiveId, source] = archive?.split(' ') ?? [];
	return { archiveId, source, queueCount, queues: listOf(queues) };
}

async function writePage(
	store: Store,
	{ sql, key, codec }: Turn,
	page: Reply<{ rewrites?: true }>,
): Promise<void> {
	const all = (page.ids ?? []).map((id, at) => ({ id, parts: partsAt(page, at) }));
	const withFiles = all.filter(({ parts }) => mayHaveFiles(parts.record));
	await Promise.all(
		withFiles.map(async ({ id, parts }) => (parts.files = await readStoredFiles(store, id))),
	);
	const rows = all.map(({ id, parts }) =>
		toRow(codec, id, page.result.rewrites ? reencrypt(codec, parts) : parts),
	);
	await writeRows(sql, key, rows);
}

/** Returns when to do so next. */
async function purge(turn: Turn, retentionMs: number, now: number): Promise<number | undefined> {
	const expired = await rowsKeptSince(turn.sql, turn.key, now - retentionMs, PURGED_AT_ONCE);
	await dropRows(turn, { actor: LUA_LAYOUT.system }, 'delete', expired);
	const first = await firstFinish(turn.sql, turn.key);
	if (first === undefined) return undefined;
	return first + retentionMs > now
		? first + retentionMs
		: now + Math.min(retentionMs, PURGE_RECHECK_MS);
}

function movePage(store: Store, queue: NamedQueue): Promise<boolean> {
	return takeTurn(
		store,
		queue,
		async (turn, page) => {
			const { retentionMs, digests, more = false } = page.result;
			await writePage(store, turn, page);
			const purgeAt = retentionMs && (await purge(turn, retentionMs, page.now));
			return { ids: page.ids ?? [], digests: listOf(digests), more, purgeAt };
		},
		{ moves: true },
	);
}

async function clearPage(store: Store, queue: QueueIdentity): Promise<void> {
	const { database, namespace } = store.archive;
	if (await database.transaction((sql) => deleteQueuePage(sql, namespace, queue)))
		await findDue(store, { done: `${queue.id} ${queue.createdAt}` });
}

/** A page for each queue in turn, until nothing is due or `goesOn` says no. Safe on several hosts at once. */
export async function moveDue(store: Store, goesOn: () => boolean): Promise<void> {
	const { database } = store.archive;
	const attach = { id: await database.id(), source: newSource() };
	do {
		const { archiveId, queues } = await findDue(store, { attach });
		if (archiveId !== attach.id) throw otherArchive(database.where);
		if (queues.length === 0) return;
		for (const { name, ...queue } of queues) {
			if (!goesOn()) return;
			await (name === undefined ? clearPage(store, queue) : movePage(store, { ...queue, name }));
		}
	} while (goesOn());
}
