// Every change to a queue's rows is made in a turn; see modules/turn.lua.
import { randomBytes } from 'node:crypto';
import type { Sql } from '../../archive/database';
import { otherArchive } from '../../archive/errors';
import { lockQueue, noteTurn, type QueueIdentity } from '../../archive/queues';
import { deleteRows, markReturned } from '../../archive/write';
import type { Codec } from '../core/payload';
import { explainRefusal } from '../core/refusals';
import { Script } from '../redis/scripts';
import { listOf, type CallOptions, type Reply } from '../redis/transport';
import type { Store } from '../store';
import { reconcileQueue } from './reconcile-queue';

export type NamedQueue = QueueIdentity & { name: string };

interface Begun {
	isBehind?: true;
	step: number;
	source: string;
	retentionMs?: number;
	/** The IDs of rows that no longer count, and do not say so yet. */
	returned: string[];
	deleted: string[];
	/** With `moves`: what is in the reply may be under the previous key; its digests; more is due. */
	rewrites?: true;
	digests?: string[];
	more?: boolean;
}
const BEGIN_TURN = new Script<
	{ createdAt: number; archive: string; step: number; moves?: boolean; rewrites?: boolean },
	Begun
>('archive/begin-turn', { idempotent: true });

export interface Moved {
	ids: string[];
	digests: string[];
	more: boolean;
	/** When the retention period next ends for a row. */
	purgeAt?: number;
}
const END_TURN = new Script<{ returned: string[]; deleted: string[]; moved?: Moved }>(
	'archive/end-turn',
);

export interface Turn {
	sql: Sql;
	/** The queue's key in PostgreSQL. */
	key: number;
	queue: NamedQueue;
	/** It stays the same through the turn, though the host may get new keys. */
	codec: Codec;
	call<Request, Result>(
		script: Script<Request, Result>,
		request: NoInfer<Request>,
		options?: CallOptions,
	): Promise<Reply<Result>>;
}

interface TurnOptions {
	/** Has the first reply bring a page of what is due to move. */
	moves?: boolean;
	/** It puts rows under this host's key, which must still be the namespace's. */
	rewrites?: boolean;
	/** Makes Redis agree with the archive, even if it does not seem to be behind. */
	reconciles?: boolean;
	/** It is part of a restore, for which all else waits. */
	restores?: boolean;
}

/** Another turn has begun, or the queue is gone. */
class TurnOver extends Error {}

/**
 * Runs `work` under the queue's lock, in one transaction. False if the turn was cut short. What `work`
 * returns has moved, and leaves Redis once the rows are committed.
 */
export async function takeTurn(
	store: Store,
	queue: NamedQueue,
	work: (turn: Turn, begun: Reply<Begun>) => Promise<Moved | void>,
	{ moves, rewrites, reconciles, restores }: TurnOptions = {},
): Promise<boolean> {
	const { database, namespace } = store.archive;
	const { codec } = store;
	const archive = await database.id();
	const own = { queue: queue.id, turn: randomBytes(6).toString('base64url'), restores };
	const call: Turn['call'] = async (script, request, options = { alone: true }) => {
		const reply = await store.transport.call(script, { ...request, ...own }, { ...options, codec });
		if (reply.refusal?.code === 'turnOver') throw new TurnOver();
		if (reply.refusal?.code === 'otherArchive') throw otherArchive(database.where);
		if (reply.refusal) throw explainRefusal(reply.refusal, queue.name);
		return reply;
	};
	try {
		const ending = await database.transaction(async (sql) => {
			const locked = await lockQueue(sql, namespace, queue);
			const turn = { sql, key: locked.key, queue, codec, call };
			const request = { createdAt: queue.createdAt, archive, step: locked.step, moves, rewrites };
			let begun = await call(BEGIN_TURN, request);
			if (begun.result.isBehind || reconciles) {
				await reconcileQueue(store, turn, locked.step);
				begun = await call(BEGIN_TURN, request);
			}
			const { step, source } = begun.result;
			const moving = new Set(begun.ids);
			const returned = listOf(begun.result.returned).filter((id) => !moving.has(id));
			const deleted = listOf(begun.result.deleted);
			await markReturned(sql, locked.key, returned);
			await deleteRows(sql, locked.key, deleted);
			const moved = (await work(turn, begun)) ?? undefined;
			await noteTurn(sql, { ...locked, step, source });
			return { returned, deleted, moved };
		});
		// What `work` did in Redis stands, whether or not this is still its turn.
		await call(END_TURN, ending).catch((error: unknown) => {
			if (!(error instanceof TurnOver)) throw error;
		});
		return true;
	} catch (error) {
		if (error instanceof TurnOver) return false;
		throw error;
	}
}
