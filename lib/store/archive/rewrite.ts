import { filesOfRow, rowsAfterId, type Row } from '../../archive/search';
import { markReturned, writeRows, type NewRow } from '../../archive/write';
import { reencrypt } from '../encryption/reencrypt';
import type { Store } from '../store';
import { findDue } from './move';
import { toRow } from './rows';
import { takeTurn, type Turn } from './turn';

const PAGE_SIZE = 250;

async function rewriteRows(store: Store, { sql, key }: Turn, rows: Row[]): Promise<void> {
	const rewritten = (row: Row, files: Buffer | null): NewRow =>
		toRow(store, row.id, reencrypt(store.codec, { ...row, files }));
	await writeRows(
		sql,
		key,
		rows.flatMap((row) => (row.hasFiles ? [] : rewritten(row, null))),
	);
	for (const row of rows)
		if (row.hasFiles)
			await writeRows(sql, key, [rewritten(row, await filesOfRow(sql, key, row.id))]);
	await markReturned(
		sql,
		key,
		rows.flatMap(({ id, returned }) => (returned ? id : [])),
	);
}

/** Puts every row under this host's key. False if it has stopped early. What moves meanwhile is under that key already. */
export async function rewriteArchive(store: Store, goesOn: () => boolean): Promise<boolean> {
	const { connection, keys, codec } = store;
	for (const { name, ...queue } of (await findDue(store, { all: true })).queues) {
		let rows: Row[] = [];
		do {
			const after = rows.at(-1)?.id ?? '';
			const rewritePage = async (turn: Turn): Promise<void> => {
				rows = await rowsAfterId(turn.sql, turn.key, after, PAGE_SIZE, codec.keyId);
				await rewriteRows(store, turn, rows);
			};
			if (!(await takeTurn(store, { ...queue, name: name! }, rewritePage, { rewrites: true })))
				return false;
			await connection.send((redis) => redis.hincrby(`${keys.prefix}rewrite`, 'done', rows.length));
			if (rows.length > 0 && !goesOn()) return false;
		} while (rows.length > 0);
	}
	return true;
}
