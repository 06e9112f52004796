import { listQueues, type QueueIdentity } from '../../archive/queues';
import { LIMITS } from '../../model/limits';
import { LUA_LAYOUT } from '../core/layout';
import { encodeNewQueue, type Settings } from '../queues/queues';
import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Store } from '../store';
import { findDue, newSource } from './move';
import { takeTurn, type NamedQueue } from './turn';

const REVIVE_QUEUE = new Script<
	Settings & { actor: string; former: QueueIdentity; restores?: boolean },
	boolean
>('archive/revive-queue', IDEMPOTENT);

async function revive(
	store: Store,
	{ id, createdAt, name }: NamedQueue,
	restores?: boolean,
): Promise<void> {
	const other = `${[...name].slice(0, LIMITS.queueNameLength - 20).join('')} (${id})`;
	for (const each of [name, other]) {
		const request = {
			...encodeNewQueue(each, {}),
			actor: LUA_LAYOUT.system,
			former: { id, createdAt },
			restores,
		};
		if ((await store.call(REVIVE_QUEUE, request)).result) return;
	}
}

/**
 * Makes this host's archive the namespace's, and has Redis agree with it. `formerSource` is that of
 * the data which a restore has replaced.
 */
export async function reconcile(
	store: Store,
	{ restores, formerSource }: { restores?: boolean; formerSource?: string } = {},
): Promise<void> {
	const { database, namespace } = store.archive;
	const before = await findDue(store, { all: true, restores });
	const archived = await listQueues(database.query, namespace);
	const known = archived.filter((each) =>
		before.queues.some(({ id, createdAt }) => id === each.id && createdAt === each.createdAt),
	);
	const sources = [before.source, formerSource, ...known.map(({ source }) => source)].filter(
		Boolean,
	);
	const attach = { id: await database.id(), source: sources[0] ?? newSource(), replaces: true };
	await findDue(store, { attach, restores });

	for (const queue of archived) {
		const isLater = Number(queue.id.slice(1)) > before.queueCount;
		if (isLater && queue.name !== '' && sources.includes(queue.source))
			await revive(store, queue, restores);
	}
	for (const queue of (await findDue(store, { all: true, restores })).queues as NamedQueue[]) {
		const isThere = async (): Promise<boolean> =>
			(await findDue(store, { all: true, restores })).queues.some(({ id }) => id === queue.id);
		while (
			!(await takeTurn(store, queue, async () => undefined, { reconciles: true, restores })) &&
			(await isThere())
		);
	}
}
