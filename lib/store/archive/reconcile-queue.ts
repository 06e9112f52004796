// After a restore or lost writes, Redis may lack what the archive has, or have it as it was earlier.
import { recordsFrom, rowsAfterId, rowsById, type Row } from '../../archive/search';
import { markReturned } from '../../archive/write';
import type { StoredChildren } from '../core/layout';
import { extraOf } from '../core/parts';
import { AT } from '../core/records';
import { idInMember } from '../maintenance/expectations';
import { Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { Store } from '../store';
import type { Archived } from './archive';
import type { Turn } from './turn';

interface Facts {
	id: string;
	version: number;
	status: keyof Archived;
	reference: string;
	shares: boolean;
	split?: StoredChildren;
}
type Blocker = [reference: string, id: string];
const RECONCILE = new Script<
	| { rows: Facts[]; isFirstPass: boolean; followedUp: Record<string, boolean> }
	| { dangling: Blocker[] }
	| { totals: Archived & { step: number } },
	{ read: number; void: string[]; removed?: true; asks?: string }
>('archive/reconcile');

const PAGE_SIZE = 500;

function factsOf({ id, record }: Row): Facts {
	const {
		[AT.status]: status,
		[AT.version]: version,
		[AT.reference]: reference,
	} = record.split('\0');
	const { shares, split } = extraOf(record);
	return {
		id,
		version: Number(version),
		status: status as keyof Archived,
		reference,
		shares: Boolean(shares),
		split,
	};
}

/** `name` is a parent's ID and the token of its Split. */
async function hasFollowUp({ archive }: Store, { sql }: Turn, name: string): Promise<boolean> {
	const [id, token] = name.split(' ');
	const records = await recordsFrom(sql, archive.namespace, id);
	return records.some((record) => extraOf(record).joined?.token === Number(token));
}

async function compareRows(
	store: Store,
	turn: Turn,
	isFirstPass: boolean,
): Promise<Archived & { removed: boolean }> {
	const { sql, key, call } = turn;
	const totals = { completed: 0, failed: 0, removed: false };
	let followedUp: Record<string, boolean> = {};
	for (let after = ''; ;) {
		const rows = (await rowsAfterId(sql, key, after, PAGE_SIZE)).map(factsOf);
		if (rows.length === 0) return totals;
		const { result } = await call(RECONCILE, { rows, isFirstPass, followedUp });
		if (result.read > 0 && Object.keys(followedUp).length > PAGE_SIZE) followedUp = {};
		if (result.asks) followedUp[result.asks] = await hasFollowUp(store, turn, result.asks);
		const voided = new Set(listOf(result.void));
		const counting = rows.slice(0, result.read).filter(({ id }) => !voided.has(id));
		for (const { status } of counting) totals[status]++;
		await markReturned(
			sql,
			key,
			counting.map(({ id }) => id),
			false,
		);
		totals.removed ||= result.removed ?? false;
		after = rows[result.read - 1]?.id ?? after;
	}
}

/** Frees the references that are blocked for a resource which has since been deleted, or has failed. */
async function unblock(
	{ connection, keys }: Store,
	{ sql, key, queue, call }: Turn,
): Promise<void> {
	for (const name of ['shared', 'references'] as const) {
		let cursor = '0';
		do {
			const [next, items] = await connection.send((redis) =>
				redis[name === 'shared' ? 'zscan' : 'hscan'](
					keys.ofQueue(queue.id, name),
					cursor,
					'COUNT',
					PAGE_SIZE,
				),
			);
			const blockers = items.flatMap((item, at): Blocker[] => {
				if (at % 2 === 1) return [];
				return [
					name === 'shared'
						? [item.split('\0')[0], idInMember(queue.id, item)]
						: [item, items[at + 1]],
				];
			});
			const rows = await rowsById(
				sql,
				key,
				blockers.map(([, id]) => id),
				false,
			);
			const completed = new Set(
				rows.flatMap((row) => (factsOf(row).status === 'completed' ? row.id : [])),
			);
			await call(RECONCILE, { dangling: blockers.filter(([, id]) => !completed.has(id)) });
			cursor = next;
		} while (cursor !== '0');
	}
}

/** Until its last step Redis stays behind, so one that is cut short is done again. */
export async function reconcileQueue(store: Store, turn: Turn, step: number): Promise<void> {
	await unblock(store, turn);
	let totals = await compareRows(store, turn, true);
	// What it has removed may have had the reference of a row before it.
	while (totals.removed) totals = await compareRows(store, turn, false);
	await turn.call(RECONCILE, {
		totals: { completed: totals.completed, failed: totals.failed, step },
	});
}
