// A failure costs only the resource whose fault it can be.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { waitFor } from '../support/wait';
import { inAYear, refused, useQueues, values, WORK } from './setup';

const given = useQueues();
const addAll = (...list: unknown[]) => given.queue.create(list.map((value) => ({ value })));
const all = async () => (await given.queue.peek({ includeFinished: true })).resources;
const states = async () => (await all()).map(({ status, attempt }) => `${status} ${attempt}`);

describe('a run that fails with several taken resources', () => {
	test.each(['failed', 'rejected', 'timedOut', 'stopped', 'died'] as const)(
		'spends no attempt when it has %s, and they come again one at a time',
		async (outcome) => {
			await addAll('a', 'b', 'c', 'd');
			const run = await given.run();
			await run.getNext(WORK, { count: 2 });
			await run.getNext(WORK);
			await run.end({ outcome, reason: 'Whose?' });
			expect(await all()).toMatchObject(Array(4).fill({ status: 'new', attempt: 1, reason: null }));

			const next = await given.run();
			const [a, ...others] = await next.getNext(WORK, { count: 4 });
			expect([a.value, others]).toEqual(['a', []]);
			expect(await next.take(WORK)).toMatchObject({ resources: [], nothing: { alone: true } });
			await next.complete(a);
			expect(values(await next.getNext(WORK, { count: 4 }))).toEqual(['b']);
			await next.end({ outcome: 'failed' });
			expect(await states()).toEqual(['completed 1', 'new 2', 'new 1', 'new 1']);
		},
	);

	test('still runs out of attempts if it always holds one of each of two queues', async () => {
		await addAll('invoice');
		await (await given.makeQueue('Logins', { maxAttempts: null })).create([{ value: 'login' }]);
		for (let runs = 0; runs < 4; runs++) {
			const run = await given.run();
			expect([await run.getNext(WORK), await run.getNext('Logins')].flat()).toHaveLength(2);
			await run.end({ outcome: 'failed' });
		}
		expect(await states()).toEqual(['failed 3']);
	});
});

test.each(['blocks', 'dies'])(
	'a handler that %s fails none of its nine neighbours',
	async (harm) => {
		await addAll(...Array.from({ length: 10 }, (_, n) => (n === 4 ? harm : n)));
		const isOver = async () => (await all()).every(({ status }) => /completed|failed/.test(status));
		const script = join(__dirname, 'harmed-worker.ts');
		while (!(await isOver())) {
			const worker = fork(script, [given.server.url, given.namespace], {
				execArgv: ['--require', 'tsx/cjs'],
			});
			const exited = once(worker, 'exit');
			await waitFor(async () => worker.signalCode !== null || (await isOver()), {
				timeoutMs: 60_000,
			});
			worker.kill('SIGKILL');
			await exited;
		}
		const failed = (await all()).filter(({ status }) => status === 'failed');
		expect(failed).toMatchObject([{ value: harm, attempt: 3 }]);
	},
);

test("an error handler's failure costs nothing for what it has modified", async () => {
	const resource = await given.add();
	const worker = await given.run();
	await worker.getNext(WORK);
	await worker.end({ outcome: 'failed', reason: 'Its own' });
	const handler = await given.client.startRun({ errorHandler: true });
	await handler.modify(resource, { addTags: ['seen'] });
	await handler.fail(resource, { retry: true, reason: 'Again' });
	await handler.modify(resource, { priority: 1 });
	await handler.end({ outcome: 'failed', reason: 'No mail server' });
	expect(await all()).toMatchObject([
		{ status: 'new', attempt: 2, reason: 'Its own', tags: ['seen'] },
	]);
});

test('a run that a person has emptied costs nothing for what it had modified', async () => {
	const [taken, modified] = [await given.add(), await given.add()];
	const run = await given.client.startRun({ inExecution: true });
	await run.getNext(WORK);
	await run.modify(modified, { priority: 0 });
	await given.person().release(taken.id);
	expect([await run.info(), await states()]).toEqual([null, ['new 1', 'inProgress 1']]);
});

test('binding a run renews its lease', async () => {
	const run = await given.client.startRun({ leaseMs: 60_000, renew: false });
	const leases = `${given.client.store.keys.prefix}leases`;
	await given.redis.zadd(leases, Date.now() + 5000, run.id);
	await run.bind({ type: 'workflow', name: 'Late', executionId: '1' });
	expect(Number(await given.redis.zscore(leases, run.id))).toBeGreaterThan(Date.now() + 30_000);
});

describe('a test run', () => {
	test('gets each resource once, however it gives them back', async () => {
		await addAll('retried', 'unlocked', 'got');
		const run = await given.client.startRun({ test: true });
		await run.fail((await run.getNext(WORK))[0], { retry: true });
		await run.unlock((await run.getNext(WORK))[0]);
		await run.unlock((await run.getByCondition(WORK))!);
		expect([await run.getNext(WORK), await run.getMany(WORK)]).toEqual([[], []]);
		await run.end();
		expect(await given.queue.counts()).toMatchObject({ new: 3, ready: 3 });
	});

	test('beside another leaves a New resource New', async () => {
		const resource = await given.add();
		const runs = await Promise.all([1, 2].map(() => given.client.startRun({ test: true })));
		for (const run of runs) await run.getById(WORK, resource.id, { locks: {} });
		for (const run of runs) await run.end();
		expect(await states()).toEqual(['new 1']);
	});

	test('leaves locks and statuses as they were', async () => {
		const [resumed, dated] = [await given.add(), await given.add()];
		const earlier = await given.run();
		await earlier.getById(WORK, resumed.id);
		await earlier.end();
		const run = await given.client.startRun({ test: true });
		await run.modify((await run.getNext(WORK))[0], { locks: { write: inAYear() } });
		await run.getById(WORK, dated.id, { locks: { read: inAYear() } });
		await run.end();
		const locks = { read: null, write: null };
		expect(await all()).toMatchObject([
			{ status: 'inProgress', locks },
			{ status: 'new', locks },
		]);
	});
});

describe('taking over from a failed run', () => {
	async function failedRun(outcome: 'failed' | 'rejected' = 'failed') {
		const run = await given.run();
		const taken = await run.getNext(WORK, { count: 2 });
		await run.end({ outcome });
		const retry = await given.run();
		const holds = taken.map(({ id, queue, version }) => ({
			id,
			queue,
			version,
			taken: 'getNext' as const,
		}));
		return { retry, taken, retake: () => retry.retake(run.id, holds) };
	}

	test.each(['failed', 'rejected'] as const)(
		'takes what has %s, delayed or not',
		async (outcome) => {
			await given.queue.update({ retryDelayMs: 3_600_000 });
			await given.add({ group: 'g', reference: 'r' });
			await given.add({ group: 'g' });
			const { retry, retake } = await failedRun(outcome);
			await retake();
			expect(await all()).toMatchObject([
				{ takenBy: retry.id, notBefore: null },
				{ takenBy: null },
			]);
		},
	);

	test('takes none if one is in other hands, completed, or in a paused queue', async () => {
		await addAll('a', 'b');
		const { taken, retake } = await failedRun();
		const other = await given.run('Other');
		await other.fail(taken[0]);
		await other.getNext(WORK);
		await expect(retake()).rejects.toEqual(refused('locked', 'Other'));
		await other.complete(taken[1]);
		await expect(retake()).rejects.toEqual(refused('resourceFinished', 'completed'));
		await given.queue.pause();
		await expect(retake()).rejects.toEqual(refused('conflict', 'paused'));
		expect(await states()).toEqual(['failed 1', 'completed 1']);
	});

	test.each(['failed', 'rejected'] as const)(
		'takes what has %s only with the value that it had',
		async (outcome) => {
			const { id } = await given.add({ value: 1 });
			await given.person().edit(id, { value: 2 });
			const { retry, retake } = await failedRun(outcome);
			await given.person().edit(id, { value: 2, priority: 5 });
			await retake();
			await retry.unlock({ id, queue: WORK });
			await given.person().edit(id, { value: 3 });
			await expect(retake()).rejects.toEqual(refused('conflict', 'a new value'));
		},
	);

	test("keeps a group's order", async () => {
		await given.add({ group: 'g' });
		await given.add({ group: 'g' });
		const { retake } = await failedRun('rejected');
		await (await given.run()).getNext(WORK);
		await expect(retake()).rejects.toEqual(refused('conflict', 'its group'));
	});
});
