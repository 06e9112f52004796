// An archived resource is changed by the same scripts as any other, so it first comes back to Redis.
import { filesOfRow, rowsById, type Row } from '../../archive/search';
import type { Caller } from '../core/caller';
import { keyError } from '../core/key-errors';
import { blobsOf } from '../core/parts';
import { AT, type Versioned } from '../core/records';
import { Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { Store } from '../store';
import { takeTurn, type Turn } from './turn';

type Deletion = 'delete' | 'clear';

const BRING_BACK = new Script<{ id: string; keyId?: string }, boolean>('archive/bring-back');
const DROP = new Script<
	Caller & { ids: string[]; action: Deletion },
	{ read: number; dropped: string[] }
>('archive/drop');

const BROUGHT_AT_ONCE = 50;

async function inTurn(
	store: Store,
	queueName: string,
	work: (turn: Turn) => Promise<void>,
): Promise<void> {
	while (!(await takeTurn(store, await store.catalog.resolve(queueName), work)))
		store.catalog.forget();
}

/** Whether any of them is in Redis now. It stays finished, so it soon moves again unless it is put back. */
export async function bringBack(store: Store, queueName: string, ids: string[]): Promise<boolean> {
	let isAnyBack = false;
	const bring = async ({ call }: Turn, row: Row, files: Buffer | null): Promise<void> => {
		const options = { blobs: blobsOf({ ...row, files }), asStored: true, adds: 'data' } as const;
		const request = { id: row.id, keyId: row.keyId ?? undefined };
		if ((await call(BRING_BACK, request, options)).result) isAnyBack = true;
	};
	for (let start = 0; start < ids.length; start += BROUGHT_AT_ONCE) {
		await inTurn(store, queueName, async (turn) => {
			const { sql, key } = turn;
			const rows = await rowsById(sql, key, ids.slice(start, start + BROUGHT_AT_ONCE), true);
			if (!rows.every(({ keyId }) => turn.codec.opens(keyId)))
				throw keyError(store.transport.lacksKey ?? 'archived');
			await Promise.all(rows.flatMap((row) => (row.hasFiles ? [] : bring(turn, row, null))));
			for (const row of rows)
				if (row.hasFiles) await bring(turn, row, await filesOfRow(sql, key, row.id));
		});
	}
	return isAnyBack;
}

/** Returns the IDs of those that it has deleted. */
export async function dropRows(
	{ call }: Turn,
	caller: Caller,
	action: Deletion,
	rows: Row[],
): Promise<string[]> {
	const dropped: string[] = [];
	for (let rest = rows; rest.length > 0;) {
		const options = { blobs: rest.map(({ record }) => record), asStored: true, alone: true };
		const { result } = await call(
			DROP,
			{ ...caller, action, ids: rest.map(({ id }) => id) },
			options,
		);
		dropped.push(...listOf(result.dropped));
		rest = rest.slice(result.read);
	}
	return dropped;
}

/** Deletes those that are still archived, and still at the version given. Returns their IDs. */
export async function deleteArchived(
	store: Store,
	caller: Caller,
	queueName: string,
	action: Deletion,
	items: Versioned[],
): Promise<Set<string>> {
	const versions = new Map(items.map(({ id, version }) => [id, version]));
	const isUnchanged = ({ id, record }: Row): boolean =>
		Number(record.split('\0')[AT.version]) === versions.get(id);
	const dropped = new Set<string>();
	await inTurn(store, queueName, async (turn) => {
		const rows = await rowsById(turn.sql, turn.key, [...versions.keys()], false);
		for (const id of await dropRows(turn, caller, action, rows.filter(isUnchanged)))
			dropped.add(id);
	});
	// Any turn takes their rows away, and the job's next will do if this one fails.
	await inTurn(store, queueName, async () => undefined).catch(() => undefined);
	return dropped;
}
