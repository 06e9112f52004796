import { join } from 'node:path';
import { connect, LIMITS, SlotTimeout, type Run } from '../../lib';
import { backUp } from '../../lib/store/maintenance/backup';
import { restore } from '../../lib/store/maintenance/restore';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { RUN_OUTCOMES } from '../../lib/model/run';
import { tempFolder } from '../../scripts/lib/temp';
import { startProxy } from '../support/proxy';
import { waitFor } from '../support/wait';
import { refused, useQueues, WORK } from './setup';

const given = useQueues();
const NOW = { waitMs: 0 };
const slotKeys = async () => (await given.keys()).filter((key) => key.includes(':slots:'));
const listed = async () => (await given.client.listSlots())[0];
const inLine = (count: number) => waitFor(async () => (await listed())?.waiterCount === count);
const runs = (...names: string[]) => Promise.all(names.map((name) => given.run(name)));
const gets = (run: Pick<Run, 'acquire'>, options = {}) =>
	run.acquire('erp', { ...NOW, ...options }).then(
		() => true,
		(error) => (error instanceof SlotTimeout ? false : Promise.reject(error)),
	);

test('a name needs no set-up, has one slot, and leaves nothing behind', async () => {
	const [first, second] = await runs('First', 'Second');
	expect(await first.acquire('erp')).toEqual({ repeated: false });
	expect(await gets(second)).toBe(false);
	expect(await second.release('erp')).toEqual({ released: false });
	expect(await first.release('erp')).toEqual({ released: true });
	expect(await first.release('erp')).toEqual({ released: false });
	expect(await slotKeys()).toEqual([]);
	expect(await gets(second)).toBe(true);
});

test('a timeout throws, names the holders and leaves the line', async () => {
	const [holder, late] = await runs('Holder', 'Late');
	await holder.acquire('erp');
	const error = await late.acquire('erp', { waitMs: 30 }).catch((thrown) => thrown);
	expect(error).toBeInstanceOf(SlotTimeout);
	expect(error).toMatchObject({ code: 'timeout', holders: [{ name: 'Holder' }] });
	expect(error.message).toContain('"erp" was free within 1 second. It is held by program "Holder"');
	expect(await listed()).toMatchObject({ waiterCount: 0 });
});

test('forty runs on three slots are never more than three, and all get one', async () => {
	const clients = [given.client, await given.connect()];
	let [inside, most] = [0, 0];
	await Promise.all(
		Array.from({ length: 40 }, async (_, n) => {
			const run = await clients[n % 2].startRun();
			await run.acquire('erp', { slots: 3 });
			most = Math.max(most, ++inside);
			await waitFor(() => most >= 3);
			await run.info();
			inside--;
			await (n % 3 ? run.release('erp') : run.end({ outcome: 'failed' }));
		}),
	);
	expect(most).toBe(3);
	expect(await slotKeys()).toEqual([]);
});

test('waiters are served in order, each by a wake-up, and a newcomer does not pass them', async () => {
	const [holder, ...waiters] = await runs('Holder', 'A', 'B', 'C', 'D');
	await holder.acquire('erp');
	const [served, waits, topics]: [number[], Promise<unknown>[], string[]] = [[], [], []];
	const listener = given.redis.duplicate().on('message', (_, topic) => topics.push(topic));
	await listener.subscribe(given.client.store.keys.signals);
	for (const [n, run] of waiters.entries()) {
		waits.push(run.acquire('erp').then(() => served.push(n) && run.release('erp')));
		await inLine(n + 1);
	}
	expect((await listed()).waiters.map(({ actor }) => actor.name)).toEqual(['A', 'B', 'C', 'D']);
	expect(await gets(await given.run(), { slots: 9 })).toBe(false);

	await holder.release('erp');
	await Promise.all(waits);
	expect(served).toEqual([0, 1, 2, 3]);
	await waitFor(() => waiters.every(({ id }) => topics.includes(`slots:${id}`)));
	listener.disconnect();
});

test.each(RUN_OUTCOMES)('a run that ends as %s gives up its slots', async (outcome) => {
	const [holder, next] = await runs('Holder', 'Next');
	await Promise.all([holder.acquire('erp'), holder.acquire('crm')]);
	const waiting = next.acquire('erp');
	await waitFor(async () => (await given.client.listSlots()).some((each) => each.waiterCount));
	await holder.end({ outcome });
	await waiting;
	await next.end();
	expect(await slotKeys()).toEqual([]);
});

test('a dead holder is noticed by its lease, and a parked one keeps its slot', async () => {
	const dead = await given.client.startRun({ leaseMs: 200, renew: false });
	const parked = await given.client.startRun({ leaseMs: 200 });
	await dead.acquire('erp');
	await parked.acquire('crm');
	await parked.park();
	const next = await given.run();
	await next.acquire('erp');
	await expect(dead.acquire('erp')).rejects.toEqual(refused('runEnded'));
	await expect(next.acquire('crm', { waitMs: 300 })).rejects.toBeInstanceOf(SlotTimeout);
	expect(await listed()).toMatchObject({ name: 'crm', holders: [{ parked: true }] });
});

test('a waiter that is cancelled, or whose run ends, leaves the line', async () => {
	const [holder, cancelled, ended] = await runs('Holder', 'Cancelled', 'Ended');
	await holder.acquire('erp');
	const stop = new AbortController();
	const waits = Promise.allSettled([
		cancelled.acquire('erp', { signal: stop.signal }),
		ended.acquire('erp'),
	]);
	await inLine(2);
	stop.abort();
	await ended.end({ outcome: 'revoked' });
	expect(await waits).toMatchObject([
		{ reason: { code: 'cancelled' } },
		{ reason: { code: 'runEnded' } },
	]);
	expect(await listed()).toMatchObject({ waiterCount: 0 });
});

test('a waiter whose process is gone blocks nobody, however long its lease', async () => {
	const [holder, next] = await runs('Holder', 'Next');
	await holder.acquire('erp');
	const dying = await given.connect();
	const lost = (await dying.startRun({ leaseMs: 3_600_000 })).acquire('erp').catch(() => 'gone');
	await inLine(1);
	await dying.close();
	expect(await lost).toBe('gone');
	await holder.release('erp');
	await next.acquire('erp');
	await next.release('erp');
	expect(await slotKeys()).toEqual([]);
});

test('where callers give different numbers, the smallest counts', async () => {
	const [wide, wider, narrow, other] = await runs('Wide', 'Wider', 'Narrow', 'Other');
	expect(await gets(wide, { slots: 2 })).toBe(true);
	expect(await gets(narrow, { slots: 1 })).toBe(false);
	expect(await gets(wider, { slots: 5 })).toBe(true);
	expect(await gets(other, { slots: 5 })).toBe(false);
	await expect(wide.acquire('erp')).rejects.toEqual(refused('invalidInput', 'same number'));
	expect(await listed()).toMatchObject({ slots: 2 });
	await wide.release('erp');
	expect(await gets(other, { slots: 5 })).toBe(true);
});

test('a run has one slot however often it asks, also at once', async () => {
	const [holder, eager] = await runs('Holder', 'Eager');
	await holder.acquire('erp');
	expect(await holder.acquire('erp', NOW)).toEqual({ repeated: true });
	const waits = Promise.all([eager.acquire('erp'), eager.acquire('erp')]);
	await inLine(1);
	await holder.release('erp');
	expect((await waits).map(({ repeated }) => repeated).sort()).toEqual([false, true]);
	expect((await listed()).holders).toHaveLength(1);
});

test('names are text, with case folded', async () => {
	const [first, second] = await runs('First', 'Second');
	const name = 'Straße {a}: "b" %s \0 😀';
	await Promise.all([first.acquire(` ${name} `), first.acquire(1042)]);
	for (const same of [name.toUpperCase(), '1042'])
		await expect(second.acquire(same, NOW)).rejects.toBeInstanceOf(SlotTimeout);
	expect((await given.client.listSlots()).map((each) => each.name)).toEqual(['1042', name]);
});

test.each([
	['erp', { slots: 0 }, '"slots" must be a whole number from 1 to 1,000, but it is 0'],
	[' ', {}, '"name" must not be empty'],
	[undefined, {}, '"name" must be text'],
])('%j with %j is refused', async (name, options, text) => {
	const run = await given.run();
	await expect(run.acquire(name!, options)).rejects.toEqual(refused('invalidInput', text));
});

test('a run can hold a thousand names and no more, and its end frees them all', async () => {
	const run = await given.run();
	const branch = run.branch(['sub']);
	await Promise.all(Array.from({ length: LIMITS.slotNames }, (_, n) => branch.acquire(n)));
	await expect(run.acquire('more')).rejects.toEqual(refused('limitExceeded', '1,000 names'));
	await branch.end();
	expect(await run.release(999)).toEqual({ released: true });
	expect(await given.client.listSlots()).toHaveLength(999);
	await run.end();
	expect(await slotKeys()).toEqual([]);
});

test('a run that was asked to stop can still acquire', async () => {
	const run = await given.run();
	await run.requestStop('Closing time');
	expect(await gets(run)).toBe(true);
});

describe('branches of a run', () => {
	test('side by side they need a slot each', async () => {
		const run = await given.run();
		const got = [];
		for (const name of ['a', 'ab', 'c']) got.push(await gets(run.branch([name]), { slots: 2 }));
		expect(got).toEqual([true, true, false]);
	});

	test('more than a hundred on one name are refused', async () => {
		const run = await given.run();
		const acquire = (n: number) => run.branch([`${n}`]).acquire('erp', { slots: 500 });
		await Promise.all(Array.from({ length: LIMITS.slotBranches }, (_, n) => acquire(n)));
		await expect(acquire(-1)).rejects.toEqual(refused('limitExceeded', '100 sub-workflows'));
	});

	test("the run's own slot is lent to one at a time, and is not theirs to release", async () => {
		const run = await given.run();
		const [a, b] = [run.branch(['a']), run.branch(['b'])];
		await run.acquire('erp');
		expect([await gets(a), await gets(run.branch(['a', 'deeper']))]).toEqual([true, true]);
		const waiting = b.acquire('erp');
		await inLine(1);
		await a.end();
		await waiting;
		await b.release('erp');
		expect(await b.release('erp')).toMatchObject({ released: false });
		expect(await gets(await given.run())).toBe(false);
		await b.release('erp', { orOuter: true });
		expect(await slotKeys()).toEqual([]);
	});

	test('the slot of one that has ended stays with the branch around it', async () => {
		const run = await given.run();
		await run.branch(['a', 'inner']).acquire('erp');
		await run.branch(['a', 'inner']).end();
		expect(await gets(run.branch(['b']))).toBe(false);
		await run.branch(['a']).end();
		expect(await gets(await given.run())).toBe(false);
		expect(await run.release('erp')).toEqual({ released: true });
		expect(await slotKeys()).toEqual([]);
	});
});

test('freeing a slot ends its run at no cost to its resources, and is audited', async () => {
	const [holder, next] = await runs('Holder', 'Next');
	const invoice = await given.add();
	await holder.getNext(WORK);
	await holder.acquire('ERP');
	const waiting = next.acquire('erp');
	await inLine(1);
	const manager = given.client.asPerson('Ann');
	expect(await manager.freeSlot('erp', next.id)).toBe(false);
	expect(await manager.freeSlot('erp', holder.id)).toBe(true);
	await waiting;

	await expect(holder.complete(invoice)).rejects.toEqual(refused('runEnded'));
	await waitFor(() => holder.signal.aborted);
	expect(await given.look(invoice)).toMatchObject({ status: 'new', attempt: 1 });
	expect((await given.queue.history(invoice.id)).at(-1)!.reason).toBe(
		'No attempt was spent, because the run was stopped: Its slot of "ERP" was taken from it by "Ann".',
	);
	expect((await manager.readAudit())[0]).toMatchObject({
		action: 'slot.free',
		actor: { name: 'Ann' },
		queue: null,
		details: { name: 'ERP', heldBy: 'Holder' },
	});
	expect(await manager.freeSlot('erp', holder.id)).toBe(false);
});

test("a restore keeps a parked run's slot, and frees those of the runs that were working", async () => {
	const folder = tempFolder('slots');
	const [parked, working] = await runs('Parked', 'Working');
	await Promise.all([parked.acquire('kept'), working.acquire('erp')]);
	await parked.park();
	await backUp(given.client.store, join(folder.path, 'backup.gz'));
	await restore(given.client.store, join(folder.path, 'backup.gz'), { replace: true });
	await folder.remove();
	expect(await given.client.listSlots()).toMatchObject([{ name: 'kept' }]);
});

test.each([
	['of:<run>', 'holders:erp lists'],
	['holders:erp', 'names lists erp'],
	['names', 'holders:erp lists'],
])('the verifier notices that slots:%s is lost', async (key, problem) => {
	const run = await given.run();
	await run.acquire('erp');
	const lost = `${given.client.store.keys.prefix}slots:${key.replace('<run>', run.id)}`;
	await given.redis.rename(lost, 'aside');
	expect((await verifyNamespace(given.client.store)).problems.join()).toContain(problem);
	await given.redis.rename('aside', lost);
});

test('a call whose answer is lost takes or releases one slot, and says so', async () => {
	const proxy = await startProxy(given.server);
	const client = await connect({ url: proxy.url, namespace: given.namespace });
	const run = await client.startRun();
	await run.acquire('warm').then(() => run.release('warm'));
	const cuts = [proxy.cutBeforeReply(/stayMs/)];
	expect(await run.acquire('erp', { slots: 2 })).toEqual({ repeated: false });
	expect((await listed()).holders).toHaveLength(1);
	cuts.push(proxy.cutBeforeReply(/orOuter/));
	expect(await run.release('erp')).toEqual({ released: true });
	await Promise.all(cuts);
	await client.close();
	await proxy.stop();
});
