import { filesOfRow, rowsAfterId, type Row } from '../../archive/search';
import { markReturned, writeRows, type NewRow } from '../../archive/write';
import { reencrypt } from '../encryption/reencrypt';
import type { Store } from '../store';
import { findDue } from './move';
import { toRow } from './rows';
import { takeTurn, type Turn } from './turn';

const PAGE_SIZE = 250;

async function rewriteRows({ sql, key, codec }: Turn, all: Row[]): Promise<void> {
	// One under a third key must go on saying so.
	const rows = all.filter(({ keyId }) => codec.opens(keyId));
	const rewritten = (row: Row, files: Buffer | null): NewRow =>
		toRow(codec, row.id, reencrypt(codec, { ...row, files }));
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
export async function rewriteArchive(
	store: Store,
	goesOn: () => boolean,
	onPage?: (rows: number) => Promise<unknown>,
): Promise<boolean> {
	for (const { name, ...queue } of (await findDue(store, { all: true })).queues) {
		let rows: Row[] = [];
		do {
			const after = rows.at(-1)?.id ?? '';
			const rewritePage = async (turn: Turn): Promise<void> => {
				rows = await rowsAfterId(turn.sql, turn.key, after, PAGE_SIZE, turn.codec.keyId);
				await rewriteRows(turn, rows);
			};
			if (!(await takeTurn(store, { ...queue, name: name! }, rewritePage, { rewrites: true })))
				return false;
			await onPage?.(rows.length);
			if (rows.length > 0 && !goesOn()) return false;
		} while (rows.length > 0);
	}
	return true;
}
