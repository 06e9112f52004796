import { inAYear, refused, useQueues, values, WORK } from './setup';

const given = useQueues();
const workflow = {
	type: 'workflow',
	name: 'Loader',
	workflowId: 'w1',
	executionId: '7',
	instanceUrl: 'http://localhost:5678/',
} as const;

test('a resource carries its fields, its author and its editor', async () => {
	const [{ id }] = await given.client
		.as(workflow)
		.queue(WORK)
		.create([
			{
				value: { total: 1 },
				reference: 'a "b"\n\\c',
				priority: 1_000_000,
				tags: [' two words ', 'eu', 'eu', ''],
			},
		]);
	const [resource] = await (await given.run()).getNext(WORK);
	expect(resource).toMatchObject({
		id,
		queue: WORK,
		value: { total: 1 },
		reference: 'a "b"\n\\c',
		priority: 1_000_000,
		tags: ['two words', 'eu'],
		status: 'inProgress',
		attempt: 1,
		attemptsLeft: 3,
		author: workflow,
		editor: { name: 'Robot' },
	});
	expect(Math.abs(Date.parse(resource.createdAt) - Date.now())).toBeLessThan(60_000);
});

test('an ID is never used again', async () => {
	const first = await given.add();
	await given.queue.delete(first.id);
	expect((await given.add()).id).not.toBe(first.id);
});

test('values and results come back exactly', async () => {
	const odd = [
		[],
		{},
		null,
		false,
		0,
		'',
		'12345678901234567890123',
		'🙂\0\ud800',
		1e300,
		0.1,
		{ a: [[], {}] },
		JSON.parse('{"__proto__":1}'),
	];
	await given.queue.create(odd.map((value) => ({ value })));
	const run = await given.run();
	const taken = await run.getNext(WORK, { count: 100 });
	expect(JSON.stringify(values(taken))).toBe(JSON.stringify(odd));
	await Promise.all(taken.map((resource) => run.complete(resource, { result: resource.value })));
	const { resources } = await given.queue.peek({ includeFinished: true });
	expect(JSON.stringify(resources.map(({ result }) => result))).toBe(JSON.stringify(odd));
});

test('the highest priority goes first, then arrival, and a retried resource keeps its place', async () => {
	await given.queue.create(
		[0, 5, 0, 1_000_000, 5, 999_999].map((priority, value) => ({ value, priority })),
	);
	const run = await given.run();
	await run.fail((await run.getNext(WORK))[0], { retry: true });
	expect(values(await run.getNext(WORK, { count: 10 }))).toEqual([3, 5, 1, 4, 0, 2]);
});

test('a long list arrives in its order, also when Redis must first load the script', async () => {
	await given.redis.script('FLUSH');
	await given.redis.call('FUNCTION', 'FLUSH');
	await given.add({ value: -1, notBefore: new Date(1) });
	const numbers = Array.from({ length: 3000 }, (_, index) => index);
	const created = await given.queue.create(
		numbers.map((value) => ({ value, reference: value % 2900 })),
	);
	expect(values((await given.queue.peek()).resources)).toEqual([-1, ...numbers.slice(0, 2900)]);
	expect(created[2901]).toEqual({ id: created[1].id, created: false });
});

test('a lock or a delay makes a resource not ready', async () => {
	await given.add({ locks: { read: inAYear() } });
	await given.add({ locks: { write: inAYear() } });
	await given.add({ notBefore: inAYear() });
	expect(await (await given.run()).getNext(WORK)).toEqual([]);
	expect(await given.queue.counts()).toMatchObject({ new: 3, ready: 0, delayed: 3 });
});

describe('a reference', () => {
	test('has one spelling, the first in a batch wins, and blank means none', async () => {
		const outcomes = await given.queue.create(
			[1042, '1042', ' 1042 ', '', ' ', null].map((reference, value) => ({ value, reference })),
		);
		expect(outcomes.map(({ created }) => created)).toEqual([true, false, false, true, true, true]);
		expect(outcomes[2].id).toBe(outcomes[0].id);
		expect(await given.look(outcomes[0])).toMatchObject({ value: 0, reference: '1042' });
	});

	test('is blocked by a new, taken or completed resource, but not by a failed or deleted one', async () => {
		const again = async () => (await given.queue.create([{ value: 1, reference: 'r' }]))[0];
		const run = await given.run();
		const first = await again();
		await run.getNext(WORK);
		expect(await again()).toEqual({ id: first.id, created: false });
		await run.fail({ ...first, queue: WORK });

		const second = await again();
		expect(second.created).toBe(true);
		await run.complete({ ...second, queue: WORK });
		await given.queue.delete(first.id);
		expect(await again()).toEqual({ id: second.id, created: false });
		await given.queue.delete(second.id);
		expect((await again()).created).toBe(true);
	});
});

test('runs neither find nor change a finished resource, but can count, peek at and delete it', async () => {
	const resource = await given.add();
	const run = await given.run();
	await run.complete(resource);
	expect(await run.getById(WORK, resource.id)).toBeNull();
	expect(
		await run.getMany(WORK, { where: { conditions: [{ field: 'status', value: 'completed' }] } }),
	).toEqual([]);
	await expect(run.modify(resource, { value: 1 })).rejects.toEqual(refused('resourceFinished'));
	await expect(run.postpone(resource, { until: inAYear() })).rejects.toEqual(
		refused('resourceFinished'),
	);
	expect((await given.queue.peek()).resources).toEqual([]);

	expect(await given.queue.count()).toBe(1);
	expect((await given.queue.peek({ includeFinished: true })).resources).toMatchObject([resource]);
	expect(await run.queue(WORK).delete(resource.id)).toBe(true);
});

test("a run's read or change makes a resource in progress; a person's, or creating it locked, does not", async () => {
	const [read, modified, edited] = [await given.add(), await given.add(), await given.add()];
	const run = await given.run();
	await run.getById(WORK, read.id, { locks: {} });
	await run.modify(modified, { priority: 0 });
	await given.person().edit(edited.id, { value: 2 });
	await run.queue(WORK).create([{ value: 1, locks: { read: true, write: true } }]);
	const { resources } = await given.queue.peek();
	expect(resources.map(({ status }) => status)).toEqual(['inProgress', 'inProgress', 'new', 'new']);
});

describe('modify', () => {
	test('changes only the fields given', async () => {
		const resource = await given.add({
			value: { a: 1, b: { c: 2 } },
			priority: 3,
			tags: ['x', 'y'],
		});
		const run = await given.run();
		expect(await run.modify(resource, { value: { b: null }, merge: true })).toMatchObject({
			value: { a: 1, b: null },
			priority: 3,
			tags: ['x', 'y'],
		});
		expect(
			await run.modify(resource, { addTags: ['z', 'y'], removeTags: ['x'], priority: 0 }),
		).toMatchObject({ value: { a: 1 }, priority: 0, tags: ['y', 'z'] });
		expect(
			await run.modify(resource, { value: [], tags: [], locks: { write: true } }),
		).toMatchObject({ value: [], tags: [], locks: { read: null, write: { runId: run.id } } });
		expect((await run.modify(resource, { locks: { write: false } })).locks.write).toBeNull();
		await expect(run.modify(resource, { value: { a: 1 }, merge: true })).rejects.toThrow(
			/two JSON objects/,
		);
	});

	test('loses none of many merges made at once', async () => {
		const resource = await given.add({ value: {} });
		await Promise.all(
			Array.from({ length: 20 }, async (_, index) =>
				(await given.run()).modify(resource, {
					value: { [index]: 1 },
					merge: true,
					addTags: [index],
				}),
			),
		);
		const { value, tags } = await given.look(resource);
		expect([Object.keys(value).length, tags.length]).toEqual([20, 20]);
	});

	test('does not repeat each of many merges once for every other', async () => {
		const resource = await given.add({ value: {} });
		const run = await given.run();
		const calls = jest.spyOn(given.client.store.transport, 'call');
		await Promise.all(
			Array.from({ length: 150 }, (_, key) =>
				run.modify(resource, { value: { [key]: 1 }, merge: true }),
			),
		);
		const tries = calls.mock.calls.filter(([script]) => script.path === 'resources/modify').length;
		expect(tries).toBeGreaterThanOrEqual(150);
		expect(tries).toBeLessThan(5000);
		expect(Object.keys((await given.look(resource)).value as object)).toHaveLength(150);
	});

	test('saves a checkpoint that survives a retry', async () => {
		await given.add();
		const first = await given.run();
		await first.modify((await first.getNext(WORK))[0], { value: 'half done' });
		await first.end({ outcome: 'failed' });
		expect(await (await given.run()).getNext(WORK)).toMatchObject([
			{ value: 'half done', attempt: 2 },
		]);
	});
});

describe('the history', () => {
	test("says who did what, with each attempt's reason and execution", async () => {
		const resource = await given.add();
		const first = await given.client.as(workflow).startRun();
		await first.getNext(WORK);
		await first.end({ outcome: 'failed', reason: 'line one\nline two' });
		const second = await given.run();
		await second.getNext(WORK);
		await second.modify(resource, { priority: 1 });
		await second.complete(resource);
		expect(await given.queue.history(resource.id)).toMatchObject([
			{ event: 'created', actor: { name: 'Library' } },
			{ event: 'taken', actor: workflow },
			{ event: 'attemptFailed', actor: workflow, attempt: 1, reason: 'line one\nline two' },
			{ event: 'taken' },
			{ event: 'modified', fields: ['priority'] },
			{ event: 'completed', actor: { name: 'Robot' } },
		]);
	});

	test('keeps the creation and the last fifty events', async () => {
		const resource = await given.add();
		const run = await given.run();
		for (let round = 0; round < 60; round++) await run.modify(resource, { value: round });
		await run.complete(resource);
		const history = await given.queue.history(resource.id);
		expect([history.length, history[0].event, history[50].event]).toEqual([
			51,
			'created',
			'completed',
		]);
	});

	test('still names the holder once the take has dropped out of it', async () => {
		const resource = await given.add();
		const run = await given.run();
		await run.getNext(WORK);
		for (let round = 0; round < 60; round++) await run.modify(resource, { value: round });
		const { locks } = await given.person().edit(resource.id, { priority: 1 });
		expect(locks.write?.owner.name).toBe('Robot');
	});

	test('links to the execution that a run is bound to after taking', async () => {
		const resource = await given.add();
		const run = await given.run();
		await run.getNext(WORK);
		await run.bind(workflow);
		await run.modify(resource, { value: 2 });
		expect((await given.look(resource)).locks.write?.owner).toEqual(workflow);
		expect(await run.info()).toMatchObject({ actor: workflow, taken: 1 });
		await run.end();
		expect(await run.info()).toBeNull();
	});
});
