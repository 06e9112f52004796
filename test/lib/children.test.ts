import { waitFor } from '../support/wait';
import { refused, timeAt, useQueues, values, WORK } from './setup';

const given = useQueues();
let lines, done, run;
beforeEach(async () => {
	[lines, done] = [await given.makeQueue('Lines'), await given.makeQueue('Done')];
	run = await given.longRun();
});

const items = (count: number, more = {}) =>
	Array.from({ length: count }, (_, value) => ({ value, ...more }));
const inLines = (resources) => ({ children: [{ queue: 'Lines', resources }], next: 'Done' });
const followUps = async () => (await done.peek()).resources;
const takeLines = (count = 1000) => run.getNext('Lines', { count });

async function split(resources, options = {}, parent = {}) {
	await given.add({ value: { order: 7 }, ...parent });
	const [taken] = await run.getNext(WORK);
	return (await run.split(taken, { ...inLines(resources), ...options })).resource;
}

test('the parent waits in progress with no run, shows its progress, and completes with one follow-up', async () => {
	const parent = await split(items(3), {}, { reference: 'o7', tags: ['t'] });
	expect(parent).toMatchObject({
		status: 'inProgress',
		takenBy: null,
		children: { total: 3, open: 3 },
	});
	await run.end({ outcome: 'failed' });
	expect(await given.queue.counts()).toMatchObject({ inProgress: 1, held: 0, ready: 0 });

	run = await given.run();
	const children = await takeLines();
	expect(children.map(({ parentId }) => parentId)).toEqual(Array(3).fill(parent.id));
	await run.complete(children[0], { result: 'r0' });
	await run.complete(children[1]);
	expect((await given.look(parent)).children).toMatchObject({ completed: 2, open: 1 });
	expect(await followUps()).toEqual([]);
	const waiting = given.queue.waitForResult(parent.id);
	await run.complete(children[2]);

	const counts = { parentId: parent.id, total: 3, completed: 3, open: 0, queues: ['Lines'] };
	expect(await waiting).toMatchObject({ status: 'completed', attempt: 1, children: counts });
	expect(await followUps()).toMatchObject([
		{ value: { order: 7 }, reference: 'o7', parentId: parent.id, reason: null, children: counts },
	]);
	const { resources } = await done.children((await followUps())[0].id);
	expect(resources.map(({ result }) => result)).toEqual(['r0', undefined, undefined]);
});

test('it fails if a child has failed for good, but only once all are finished', async () => {
	const parent = await split(items(2));
	const [first, second] = await takeLines();
	await run.fail(first, { reason: 'No stock' });
	await run.fail(second, { retry: true });
	expect((await given.look(parent)).status).toBe('inProgress');
	await run.complete((await takeLines())[0]);
	const reason = '1 of its 2 children failed';
	expect(await given.look(parent)).toMatchObject({
		status: 'failed',
		reason,
		failureKind: 'business',
	});
	// Its reason is that of its own last attempt, so only the counts can say how the children ended.
	const followUp = { reason: null, children: { completed: 1, failed: 1 } };
	expect(await followUps()).toMatchObject([followUp]);
	const [taken] = await run.getNext('Done');
	await run.fail(taken, { reason: 'The mail server is down' });
	expect(await done.retry(taken.id)).toMatchObject(followUp);
});

test.each([[[]], [[{ queue: 'Lines', resources: [] }]]])(
	'no children (%j) means at once',
	async (children) => {
		expect(await split([], { children })).toMatchObject({
			status: 'completed',
			children: { total: 0 },
		});
		expect(await followUps()).toHaveLength(1);
	},
);

test('a duplicate, a deleted child and those of a deleted queue count as skipped', async () => {
	await given.makeQueue('Other');
	await lines.create([{ value: 0, reference: 'known' }]);
	const resources = ['known', 'a', 'a', 'b'].map((reference) => ({ value: 0, reference }));
	const children = [
		{ queue: 'Lines', resources },
		{ queue: 'Other', resources: items(2) },
	];
	const parent = await split([], { children });
	const [, a, b] = await takeLines();
	await run.complete(a);
	await lines.delete(a.id);
	await run.queue('Lines').delete(b.id);
	expect((await given.look(parent)).children).toMatchObject({ completed: 1, skipped: 3, open: 2 });
	await given.client.queue('Other').deleteQueue();
	expect(await given.look(parent)).toMatchObject({ status: 'completed', children: { skipped: 5 } });
	expect(await followUps()).toHaveLength(1);
});

test('a child that is put back is waited for again, and a parent ends only once', async () => {
	const parent = await split(items(2));
	const [first, second] = await takeLines();
	await run.fail(first);
	await lines.retry(first.id);
	await run.fail(second);
	expect((await given.look(parent)).children).toMatchObject({ failed: 1, open: 1 });
	await run.complete((await takeLines())[0]);
	await lines.retry(second.id);
	await run.complete((await takeLines())[0]);
	expect(await given.look(parent)).toMatchObject({ status: 'failed', children: { completed: 2 } });
	expect(await followUps()).toHaveLength(1);
});

test('children can be split in turn, to a stated depth', async () => {
	const parent = await split(items(1));
	for (let depth = 2; depth <= 20; depth++)
		await run.split((await takeLines())[0], { children: inLines(items(1)).children });
	const [last] = await takeLines();
	await expect(run.split(last, inLines([]))).rejects.toEqual(refused('limitExceeded', '20 levels'));
	await run.complete(last);
	expect(await lines.counts()).toMatchObject({ completed: 20, total: 20 });
	expect((await given.look(parent)).status).toBe('completed');
});

test.each([4, 1500])(
	'the first failure can end it, and fails the %i children not yet started',
	async (count) => {
		const parent = await split(items(count + 3), { failFast: true });
		const [bad, busy, retried] = await takeLines(3);
		await run.fail(retried, { retry: true });
		await run.fail(bad);
		expect(await followUps()).toMatchObject([{ children: { failed: 1, open: count + 2 } }]);
		expect(await takeLines()).toMatchObject([{ id: retried.id }]);
		await run.complete(busy);
		expect(await given.look(parent)).toMatchObject({
			status: 'failed',
			children: { failed: count + 1, completed: 1, open: 1 },
		});
		expect(await followUps()).toHaveLength(1);
	},
);

test('children that Redis loses while they are staged are sent again', async () => {
	const children = Array.from({ length: 500 }, (_, value) => ({
		queue: WORK,
		resources: [{ value }],
	}));
	const run = await given.run();
	const splitting = run.split(null, { parent: { queue: WORK, value: 'parent' }, children });
	const loseStaged = `local key = redis.call('KEYS', '*:staged:*')[1]
		return key and redis.call('HEXISTS', key, 'left') == 0 and redis.call('DEL', key)`;
	await waitFor(() => given.redis.eval(loseStaged, 0), { intervalMs: 1 });
	const { resource } = await splitting;
	expect(values((await given.queue.children(resource.id)).resources)).toEqual([
		...Array(500).keys(),
	]);
});

test('with no resource it makes the parent too, once for a reference and once for a repeat key', async () => {
	const load = (parent, repeatKey?) =>
		run.split(null, {
			...inLines(items(2)),
			parent: { queue: WORK, value: 'file', ...parent },
			repeatKey,
		});
	expect(await load({ reference: 'f' })).toMatchObject({
		duplicate: false,
		resource: { status: 'inProgress' },
	});
	expect(await load({ reference: 'f' })).toMatchObject({ duplicate: true });
	const { resource } = await load({}, 'key');
	expect(await load({}, 'key')).toMatchObject({ repeated: true, resource: { id: resource.id } });
	expect([(await given.queue.counts()).total, (await lines.counts()).total]).toEqual([2, 4]);
	await run.split(null, { ...inLines([]), parent: { queue: WORK, value: 'empty' } });
	expect(values(await followUps())).toEqual(['empty']);
});

test('repeating it adds nothing, and another Split or a close of the parent is refused', async () => {
	const parent = await split(items(2));
	expect(await run.split(parent, inLines(items(2)))).toMatchObject({ repeated: true });
	await expect(run.split(parent, inLines(items(3)))).rejects.toEqual(refused('contradiction'));
	await expect(run.complete(parent)).rejects.toEqual(refused('setAside', 'waits for its children'));
	const other = await given.run();
	await expect(other.split(parent, inLines([]))).rejects.toEqual(refused('setAside'));
	await expect(other.retake(run.id, [{ ...parent, taken: 'trigger' }])).rejects.toEqual(
		refused('setAside'),
	);
	expect(await other.getByCondition(WORK)).toBeNull();
	await other.modify(parent, { priority: 1 });
	await other.end({ outcome: 'failed' });
	expect(await given.look(parent)).toMatchObject({ status: 'inProgress', attempt: 1 });
	expect((await lines.counts()).total).toBe(2);
});

describe('is refused, and nothing is made, for', () => {
	const inWork = (child) => ({
		children: [
			{ queue: 'Lines', resources: items(1) },
			{ queue: WORK, resources: [{ value: 0, ...child }] },
		],
	});
	test.each([
		[
			'a missing queue',
			{
				children: [
					{ queue: 'Lines', resources: items(1) },
					{ queue: 'Nope', resources: [] },
				],
			},
			'queueNotFound',
		],
		['a missing queue for the follow-up', { next: 'Nope' }, 'queueNotFound'],
		['a follow-up that would not match its schema', { next: 'Strict' }, 'invalidInput'],
		['a child behind its parent in a group', inWork({ group: 'g' }), 'invalidInput'],
		[
			'a child that would follow its parent up',
			inWork({ reference: 'r', ifExists: 'replace' }),
			'invalidInput',
		],
		['more children than the limit', inLines(items(100_001)), 'limitExceeded'],
	])('%s', async (_, options, code) => {
		await given.makeQueue('Strict', { schema: { type: 'number' } });
		await expect(split(items(1), options, { group: 'g', reference: 'r' })).rejects.toEqual(
			refused(code),
		);
		expect(await given.queue.counts()).toMatchObject({ total: 1, held: 1 });
		expect((await lines.counts()).total).toBe(0);
	});

	test('a child behind its parent in a group that is taken whole, whatever the number at once', async () => {
		await given.queue.update({ groups: { parallel: 5 } });
		await given.add({ group: 'g' });
		const [parent] = await run.getNext(WORK, { wholeGroup: {} });
		await expect(run.split(parent, inWork({ group: 'g' }))).rejects.toEqual(
			refused('invalidInput', 'for ever'),
		);
	});

	test('a grandchild behind its grandparent', async () => {
		const parent = await split(items(1), {}, { group: 'g' });
		const refusal = run.split((await takeLines())[0], inWork({ group: 'g' }));
		await expect(refusal).rejects.toEqual(refused('invalidInput', parent.id));
	});
});

test('a child that replaces a waiting resource adopts it, and stays a child when it is replaced', async () => {
	const [{ id }] = await lines.create([{ value: 'old', reference: 'r' }]);
	const row = (value) => [{ value, reference: 'r', ifExists: 'replace' }];
	const parent = await split(row('new'));
	await lines.create(row('newer'));
	const [child] = await takeLines();
	expect(child).toMatchObject({ id, value: 'newer', parentId: parent.id });
	await run.complete(child);
	expect((await given.look(parent)).children).toMatchObject({ completed: 1, skipped: 0 });
});

test("a large parent's follow-up has its value and files", async () => {
	const value = 'x'.repeat(50_000);
	await split(items(1), {}, { value, files: [{ data: Buffer.from('pdf') }] });
	await run.complete((await takeLines())[0]);
	const [followUp, ...others] = await followUps();
	expect([followUp.value, followUp.children.completed, others]).toEqual([value, 1, []]);
	expect(String((await done.files(followUp.id))[0].data)).toBe('pdf');
});

test("the children's queue cannot become reusable while they are open", async () => {
	await split(items(1));
	await expect(lines.update({ reusable: true })).rejects.toEqual(refused('conflict', 'children'));
});

test.each(['gone', 'become reusable'])(
	'a parent whose queue for the follow-up has %s fails, saying so',
	async (fate) => {
		const parent = await split(items(1));
		await (fate === 'gone' ? done.deleteQueue() : done.update({ reusable: true }));
		await run.complete((await takeLines())[0]);
		expect(await given.look(parent)).toMatchObject({
			status: 'failed',
			reason: expect.stringContaining('"Done"'),
		});
	},
);

test('a waiting parent keeps its group waiting, does not expire, and is left out of a bulk repair', async () => {
	await given.at(0);
	run = await given.longRun();
	const parent = await split(items(1), {}, { group: 'g', expiresAt: timeAt(5) });
	await given.add({ group: 'g' });
	await given.at(6);
	expect(await run.getNext(WORK)).toEqual([]);
	expect(await given.person().requeueWhere({})).toMatchObject({ done: 0, skipped: 1 });
	await run.complete((await takeLines())[0]);
	expect((await given.look(parent)).status).toBe('completed');
	expect(await run.getNext(WORK)).toHaveLength(1);
});

test('the children of a parent that a person has put back no longer count', async () => {
	const parent = await split(items(1));
	await given.person().requeue(parent.id);
	await run.split((await run.getNext(WORK))[0], inLines(items(1)));
	const [earlier, later] = await takeLines();
	await run.complete(earlier);
	expect((await given.look(parent)).children).toMatchObject({ open: 1 });
	await run.complete(later);
	const [followUp, ...others] = await followUps();
	expect(others).toEqual([]);
	for (const page of [await given.queue.children(parent.id), await done.children(followUp.id)])
		expect(page.resources).toMatchObject([{ id: later.id }]);
});

test('children in several queues are listed in pages, and by condition', async () => {
	await lines.create(items(3));
	const children = [
		{ queue: 'Lines', resources: items(3) },
		{ queue: WORK, resources: items(2) },
	];
	const parent = await split([], { children });
	const pages = [];
	for (let after; after !== null;) {
		const page = await given.queue.children(parent.id, { limit: 2, after });
		pages.push(values(page.resources));
		after = page.cursor;
	}
	expect(pages).toEqual([[0, 1], [2, 0], [1]]);
	await run.fail((await run.getNext(WORK))[0]);
	const where = { conditions: [{ field: 'status', value: 'failed' }] };
	expect((await given.queue.children(parent.id, { where })).resources).toMatchObject([
		{ queue: WORK },
	]);
});

test('100,000 children appear together, and workers that split and finish them end the parent once', async () => {
	const parent = await split(items(100_000));
	expect([parent.children.open, (await lines.counts()).new]).toEqual([100_000, 100_000]);
	const worker = lines.work(
		(child, own) => (child.value === 5 ? own.split(child, { children: [] }) : undefined),
		{
			concurrency: 200,
		},
	);
	await waitFor(async () => (await followUps()).length > 0, { timeoutMs: 100_000 });
	expect(await followUps()).toMatchObject([{ children: { completed: 100_000, open: 0 } }]);
	await worker.close();
	await lines.deleteQueue();
});
