import { connect } from '../../lib';
import { FORMAT } from '../../lib/store/core/layout';
import { waitFor } from '../support/wait';
import { inAYear, refused, useQueues, values, WORK } from './setup';

const given = useQueues();

describe('names', () => {
	test('are trimmed, normalised and unique ignoring case', async () => {
		const made = await given.client.createQueue('  Cafe\u0301 Straße ', { description: 'first' });
		expect(made).toMatchObject({
			name: 'Café Straße',
			created: true,
			maxAttempts: 3,
			retryDelayMs: 5000,
		});
		const again = await given.client.createQueue('CAFÉ STRASSE', {
			description: 'second',
			maxAttempts: 9,
		});
		expect(again).toMatchObject({
			id: made.id,
			created: false,
			description: 'first',
			maxAttempts: 3,
		});
	});

	test('may hold any character without reaching another queue', async () => {
		const names = [
			'a:b',
			'a',
			'{x}/ y',
			'Q1',
			'Q1:records',
			'*',
			'a\0b',
			'__proto__',
			'🙂'.repeat(128),
		];
		for (const name of names) await (await given.makeQueue(name)).create([{ value: name }]);
		for (const name of names) {
			expect(values((await given.client.queue(name).peek()).resources)).toEqual([name]);
		}
		expect((await given.client.listQueues()).map(({ name }) => name).sort()).toEqual(
			[...names, WORK].sort(),
		);
	});

	test.each(['', '  ', 'x'.repeat(129)])('of a wrong length are refused', async (name) => {
		await expect(given.client.createQueue(name)).rejects.toThrow(/"name" must/);
	});

	test('in different namespaces are different queues', async () => {
		const other = await connect({ url: given.server.url, namespace: '}:*' });
		await other.createQueue(WORK);
		await other.queue(WORK).create([{ value: 1, tags: ['t'] }]);
		expect((await given.queue.counts()).total).toBe(0);
		await given.add({ tags: ['t'] });
		await other.queue(WORK).deleteQueue();
		await other.close();
		expect(await given.queue.count({ conditions: [{ field: 'tags', value: ['t'] }] })).toBe(1);
	});
});

test('a missing queue is an error that names the nearest one, and is not created', async () => {
	await given.makeQueue('Invoices');
	await expect(given.client.queue('invoces').create([{ value: 1 }])).rejects.toEqual(
		refused('queueNotFound', /"invoces" does not exist.*"Invoices"/),
	);
	expect(await given.client.listQueueNames()).toEqual(['Invoices', WORK]);
});

describe('max attempts', () => {
	test.each([0, 1001, 1.5])('of %s is refused', async (maxAttempts) => {
		await expect(given.queue.update({ maxAttempts })).rejects.toThrow(/from 1 to 1,000/);
	});

	test('can be unlimited', async () => {
		await given.queue.update({ maxAttempts: null });
		const resource = await given.add();
		const run = await given.run();
		for (let round = 0; round < 5; round++)
			await run.fail((await run.getNext(WORK))[0], { retry: true });
		expect(await given.look(resource)).toMatchObject({
			status: 'new',
			attempt: 6,
			attemptsLeft: null,
		});
	});

	test('when changed refills the open resources and leaves the finished', async () => {
		const [done, held, waiting] = [await given.add(), await given.add(), await given.add()];
		const run = await given.run();
		await run.getNext(WORK, { count: 3 });
		await run.complete(done);
		await run.fail(waiting, { retry: true });
		await given.queue.update({ description: 'other settings refill nothing' });
		expect((await given.look(waiting)).attemptsLeft).toBe(2);

		await given.queue.update({ maxAttempts: 7 });
		const left = await Promise.all(
			[done, held, waiting].map(async (one) => (await given.look(one)).attemptsLeft),
		);
		expect(left).toEqual([3, 7, 7]);
	});
});

describe('the retry delay', () => {
	async function delayOfNextFailure(resource) {
		const run = await given.run();
		await given.person().requeue(resource.id);
		const { notBefore, updatedAt } = (await run.fail(resource, { retry: true })).resource;
		return Date.parse(notBefore!) - Date.parse(updatedAt);
	}

	test('doubles with jitter, up to an hour', async () => {
		await given.queue.update({ retryDelayMs: 5000, maxAttempts: 20 });
		const resource = await given.add();
		const shares = [];
		for (let attempt = 0; attempt < 13; attempt++) {
			const delay = await delayOfNextFailure(resource);
			expect(delay).toBeLessThanOrEqual(3_600_000);
			shares.push(delay / Math.min(5000 * 2 ** attempt, 3_600_000));
		}
		expect(Math.min(...shares)).toBeGreaterThanOrEqual(0.799);
		expect(Math.max(...shares)).toBeLessThanOrEqual(1.2);
		expect(new Set(shares).size).toBeGreaterThan(3);
	});

	test('holds the resource back until it has passed', async () => {
		await given.queue.update({ retryDelayMs: 200 });
		const resource = await given.add();
		const run = await given.run();
		const { notBefore } = (await run.fail(resource, { retry: true })).resource;
		const [again] = await run.getNext(WORK, { waitMs: 20_000 });
		expect(again.attempt).toBe(2);
		expect(again.updatedAt >= notBefore!).toBe(true);
	});
});

test('deleting a queue frees its keys, and its users work again once the name exists', async () => {
	const other = await given.connect();
	const [old] = await other.queue(WORK).create([
		{
			value: 1,
			reference: 'r',
			tags: ['a', 'b'],
			group: 'g',
			dueBy: inAYear(),
			expiresAt: inAYear(),
			files: [{ data: Buffer.from('x') }],
		},
		{ value: 2, notBefore: inAYear() },
	]);
	const run = await other.startRun();
	await run.getNext(WORK, { tags: ['a', 'b'] });
	const errors = [];
	const handled = [];
	other
		.queue(WORK)
		.work(({ value }) => void handled.push(value), { onError: (error) => errors.push(error) });

	expect((await given.queue.deleteQueue()).counts.total).toBe(2);
	expect((await given.keys()).filter((key) => key.includes(':Q1:'))).toEqual([]);
	await expect(other.queue(WORK).create([{ value: 3 }])).rejects.toEqual(refused('queueNotFound'));
	await waitFor(() => errors.length > 0);
	expect(await run.end()).toBe(true);

	await given.makeQueue(WORK);
	const [fresh] = await other.queue(WORK).create([{ value: 4, reference: 'r' }]);
	expect(fresh.created).toBe(true);
	expect(fresh.id).not.toBe(old.id);
	await waitFor(() => handled.length > 0);
	expect(handled).toEqual([4]);
});

test('a paused queue accepts resources and hands none out until it is resumed', async () => {
	await given.queue.pause();
	await given.add();
	const run = await given.run();
	expect((await run.take(WORK)).nothing).toMatchObject({ paused: true });
	expect(await run.getByCondition(WORK)).toBeNull();
	const waiting = run.getNext(WORK, { waitMs: 20_000 });
	await given.queue.resume();
	expect(await waiting).toHaveLength(1);
});

test('finished resources stay until a retention period is set, which also covers older ones', async () => {
	await given.queue.create(
		Array.from({ length: 1500 }, (_, index) => ({ value: index, reference: index, tags: ['t'] })),
	);
	const worker = given.queue.work(() => 'result', { concurrency: 50 });
	await waitFor(async () => (await given.queue.counts()).completed === 1500);
	await worker.close();
	const [open, later] = [await given.add(), await given.add()];

	expect((await given.queue.update({ retentionMs: 3_600_000 })).counts.completed).toBe(1500);
	await given.queue.update({ retentionMs: 1 });
	await (await given.run()).fail(later);
	await waitFor(async () => (await given.queue.counts()).total === 1);
	expect((await given.look(open)).status).toBe('new');
	expect((await given.queue.create([{ value: 0, reference: 0 }]))[0].created).toBe(true);
});

test("clearing spares only what is in a live run's hands", async () => {
	const [held, done] = [await given.add(), await given.add()];
	await given.add({ locks: { read: inAYear(), write: inAYear() } });
	const run = await given.run();
	await run.getNext(WORK);
	await run.complete(done);
	expect(await given.queue.clear()).toMatchObject({ done: 2, skipped: 1 });
	expect((await given.queue.peek({ includeFinished: true })).resources).toMatchObject([held]);
});

test('a run that clears a queue keeps what it is working on', async () => {
	await given.queue.create([{ value: 1 }, { value: 2 }]);
	const run = await given.run();
	const [taken] = await run.getNext(WORK);
	expect(await run.queue(WORK).clear()).toMatchObject({ done: 1, skipped: 1 });
	expect((await run.complete(taken)).resource.status).toBe('completed');
});

test.each([0, 50, 99, 100, 150])(
	'a queue reports its oldest ready resource, of priority %d',
	async (priority) => {
		const oldest = await given.look(await given.add({ priority }));
		await waitFor(() => Date.now() > Date.parse(oldest.createdAt) + 2);
		await given.queue.create(Array.from({ length: 300 }, (_, at) => ({ value: at, priority: at })));
		expect((await given.queue.info()).oldestReadyAt).toBe(oldest.createdAt);
		await given.person().edit(oldest.id, { locks: { write: true } });
		expect((await given.queue.info()).oldestReadyAt).not.toBe(oldest.createdAt);
	},
);

test('statistics count outcomes, backlog and the commonest reasons', async () => {
	await given.queue.create([1, 2, 3, 4, 5].map((value) => ({ value })));
	const run = await given.run();
	const taken = await run.getNext(WORK, { count: 4 });
	await run.complete(taken[0]);
	await run.fail(taken[1], { reason: 'rare' });
	await run.fail(taken[2], { reason: 'common' });
	await run.fail(taken[3], { reason: 'common', retry: true });

	const { steps, failureReasons } = await given.queue.statistics({ steps: 5 });
	const sum = (field) => steps.reduce((total, step) => total + step[field], 0);
	expect(['created', 'completed', 'failed', 'handled'].map(sum)).toEqual([5, 1, 2, 4]);
	expect([steps[0].backlog, steps[4].backlog]).toEqual([0, 2]);
	expect(failureReasons).toEqual([
		{ reason: 'common', count: 2 },
		{ reason: 'rare', count: 1 },
	]);
});

test("the audit log has every change to a queue, and a person's changes to resources", async () => {
	const resource = await given.add();
	await given.queue.update({ maxAttempts: 5 });
	await given.person().edit(resource.id, { status: 'failed' });
	await given.person().delete(resource.id);
	await given.queue.deleteQueue();
	const log = (await given.client.readAudit()).reverse();
	expect(log.map(({ action, actor }) => `${actor.name} ${action}`)).toEqual([
		'Library queue.create',
		'Library queue.update',
		'Operator resources.edit',
		'Operator resources.delete',
		'Library queue.delete',
	]);
	expect(log[1]).toMatchObject({ queue: WORK, details: { maxAttempts: 5 } });
	expect(await given.client.readAudit({ before: log[1].id })).toEqual([log[0]]);
});

test("a person's long list is one entry in the audit log", async () => {
	const added = await given
		.person()
		.create(Array.from({ length: 2000 }, (_, value) => ({ value })));
	expect(await given.client.readAudit()).toMatchObject([
		{
			action: 'resources.create',
			details: { count: 2000, firstId: added[0].id, lastId: added[1999].id },
		},
		{ action: 'queue.create' },
	]);
});

test('data in a newer format is refused', async () => {
	await given.redis.hset(given.client.store.keys.catalog, 'format', FORMAT + 1);
	await expect(given.add()).rejects.toEqual(refused('newerFormat', 'Update'));
	await expect(given.connect()).rejects.toEqual(refused('newerFormat'));
	await given.redis.hset(given.client.store.keys.catalog, 'format', FORMAT);
});
