// Compares the archive with what Redis says of it. Like the other checks, it changes nothing.
import { findQueue } from '../../archive/queues';
import { rowsAfterId } from '../../archive/search';
import type { Store } from '../store';
import { archivedIn, readRecord, sharedMember, type QueueState } from './expectations';
import { inspect, pages, type Command } from './inspector';
import { PAGE, type Findings } from './verify-records';

const FIX = 'Run "resource-queue reconcile"';

async function readState(store: Store, queueId: string): Promise<QueueState | null> {
	return JSON.parse(String((await inspect(store, [['STATE', queueId]]))[0])) as QueueState | null;
}

/** It has a space while the key is being changed. */
async function readKey(store: Store): Promise<string | null> {
	return (await inspect<[string | null]>(store, [['HGET', store.keys.catalog, 'key']]))[0];
}

/** Returns how many of the references that Redis blocks are of no resource that it has. */
async function countBlockedByArchived(
	store: Store,
	own: (name: string) => string,
): Promise<number> {
	const blocked = new Set<string>();
	for await (const pairs of pages(
		store,
		(cursor, count) => ['HSCAN', own('references'), cursor, 'COUNT', count],
		PAGE,
	)) {
		const ids = pairs.filter((_, at) => at % 2 === 1);
		const present = await inspect(
			store,
			ids.map((id) => ['HEXISTS', own('records'), id]),
		);
		ids.forEach((id, at) => present[at] || blocked.add(id));
	}
	return blocked.size;
}

/** Returns the faults, which mean nothing if a turn has come between. */
async function compare(store: Store, queueId: string, state: QueueState): Promise<string[]> {
	const { database, namespace } = store.archive;
	const own = (name: string): string => `${store.keys.prefix}${queueId}:${name}`;
	const queue = await findQueue(database.query, namespace, {
		id: queueId,
		createdAt: state.createdAt,
	});
	if (queue && queue.step > (state.archive?.step ?? 0))
		return [`${queueId} is older in Redis than in the archive`];

	const faults: string[] = [];
	const key = await readKey(store);
	const counts = { completed: 0, failed: 0, blocking: 0, ofOtherKey: 0 };
	for (let after = ''; queue;) {
		const rows = await rowsAfterId(database.query, queue.key, after, PAGE);
		if (rows.length === 0) break;
		counts.ofOtherKey += rows.filter(({ keyId }) => keyId !== key).length;
		const records = rows.map(({ id, record }) => readRecord(id, record)!);
		const reads = records.flatMap((record): Command[] => [
			['ZSCORE', own('shadowed'), record.id],
			['HEXISTS', own('records'), record.id],
			['HGET', own('references'), record.reference],
			['ZSCORE', own('shared'), sharedMember(record)],
		]);
		const answers = await inspect(store, reads);
		records.forEach(({ id, status, reference }, at) => {
			const [shadowed, isInRedis, blocker, shared] = answers.slice(at * 4, at * 4 + 4);
			if (shadowed !== null) return;
			if (isInRedis) return void faults.push(`${id} counts both in Redis and in the archive`);
			counts[status as 'completed' | 'failed']++;
			if (status !== 'completed' || reference === '') return;
			if (blocker === id) counts.blocking++;
			else if (blocker === null && shared === null)
				faults.push(`${id} is archived, and does not block its reference`);
		});
		after = rows.at(-1)!.id;
	}
	const { completed = 0, failed = 0 } = state.archive ?? {};
	if (counts.completed !== completed || counts.failed !== failed)
		faults.push(
			`${queueId} counts ${completed} completed and ${failed} failed as archived, but the archive has ${counts.completed} and ${counts.failed}`,
		);
	if (counts.ofOtherKey > 0 && !key?.includes(' ') && key === (await readKey(store)))
		faults.push(
			`${queueId} has ${counts.ofOtherKey} archived resources that are not under the namespace's encryption key. Give that key, and any that they are under as the previous one`,
		);
	const dangling = (await countBlockedByArchived(store, own)) - counts.blocking;
	if (dangling > 0)
		faults.push(`${queueId} blocks ${dangling} references for resources that do not exist`);
	return faults;
}

/** Returns how many resources it has checked. */
export async function verifyArchive(store: Store, findings: Findings): Promise<number> {
	const [queueIds] = await inspect<[string[]]>(store, [['HKEYS', store.keys.titles]]);
	let checked = 0;
	for (const queueId of queueIds) {
		const before = await readState(store, queueId);
		const faults = before ? await compare(store, queueId, before) : [];
		const after = await readState(store, queueId);
		const isSame = JSON.stringify(after?.archive) === JSON.stringify(before?.archive);
		if (faults.length > 0 && !isSame) findings.skipped(`the archive of ${queueId} kept changing`);
		else checked += archivedIn(before);
		if (isSame) for (const fault of faults) findings.problem(`${fault}. ${FIX}`);
	}
	return checked;
}
