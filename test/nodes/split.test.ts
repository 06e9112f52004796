import { LIMITS } from '../../lib/model/limits';
import { chain, connect, node, noOp, queueAction, queueByName } from '../support/workflow';
import { engine, queueWith, replaceWith } from './setup';

let lines, done;
beforeEach(async () => {
	[lines, done] = [await engine.newQueue(), await engine.newQueue()];
});

const split = (parameters = {}, settings = {}) =>
	queueAction(
		'split',
		{ childQueue: queueByName(lines.name), followUpQueue: queueByName(done.name), ...parameters },
		settings,
	);
const fromList = { childrenFrom: 'list', listField: 'value.lines' };
const splitOut = node('splitOut', 1, { fieldToSplitOut: 'value.lines' });
const order = (...skus: string[]) => ({ value: { lines: skus.map((sku) => ({ sku })) } });
const all = async (queue) => (await queue.peek({ includeFinished: true })).resources;
const values = async (queue) => (await all(queue)).map(({ value }) => value);

describe('Split', () => {
	it("makes one Split of each resource's items, and outputs each parent once", async () => {
		const { getNext, stored, ids } = await queueWith([order('a', 'b'), order('c')]);
		const { json } = await engine.run([
			getNext({ count: 2 }),
			splitOut,
			split({ referenceField: 'sku', options: { simplify: true } }),
		]);
		expect(json()).toMatchObject([{ children: { total: 2 } }, { children: { total: 1 } }]);
		expect(await stored()).toMatchObject(
			Array(2).fill({ status: 'inProgress', attempt: 1, takenBy: null }),
		);
		const parents = (await all(lines)).map(({ reference, parentId }) => [reference, parentId]);
		expect(Object.fromEntries(parents)).toEqual({ a: ids[0], b: ids[0], c: ids[1] });
		const taken = await engine.run([
			queueAction('getMany', { queue: lines.name, options: { simplify: true } }),
		]);
		expect(taken.json().map(({ parentId }) => parentId)).toContain(ids[1]);
	});

	it('reads the fields of each entry of a list, which may be empty or hold plain values', async () => {
		const entries = [{ sku: 'a', rank: 5 }, 'plain', null];
		const { getNext, stored } = await queueWith([{ value: { lines: entries } }, order()]);
		const options = { priorityField: 'rank', tags: 'line' };
		await engine.run([
			getNext({ count: 2 }),
			split({ ...fromList, referenceField: 'sku', options }),
		]);
		expect(await all(lines)).toMatchObject([
			{ value: entries[0], reference: 'a', priority: 5, tags: ['line'] },
			{ value: 'plain', reference: null },
			{ value: null },
		]);
		expect(await stored()).toMatchObject([{ status: 'inProgress' }, { status: 'completed' }]);
		expect(await values(done)).toEqual([{ lines: [] }]);
	});

	it('puts children in several queues, and can stop at the first failure', async () => {
		const [north, billing] = [await engine.newQueue(), await engine.newQueue()];
		const { getNext, stored } = await queueWith([{ value: { lines: [{ to: north.name }, {}] } }]);
		const sets = [{ childQueue: queueByName(billing.name), valueFrom: 'json', value: '"bill"' }];
		const options = { queueField: 'to', moreChildren: { sets }, failFast: true };
		await engine.run([getNext(), split({ ...fromList, options })]);
		expect(await Promise.all([north, lines, billing].map(values))).toEqual([
			[{ to: north.name }],
			[{}],
			['bill'],
		]);
		await engine.run([queueAction('getNext', { queue: north.name }), queueAction('fail')]);
		expect(await stored()).toMatchObject([{ status: 'failed' }]);
		expect(await all(billing)).toMatchObject([{ status: 'failed' }]);
	});

	it.each([
		[{ listField: 'lines' }, 'which the input does not have'],
		[{ listField: 'value' }, 'holds no list'],
		[{ referenceField: 'skew' }, 'which no entry of the list has'],
		[{ options: { reference: 'same' } }, 'all but the first would be skipped'],
		[{ options: { priorityField: 'rank' } }, '(the child at position 1 of the list)'],
		[{ childQueue: queueByName('Nope') }, '"Nope"'],
	])('refuses %j, and makes nothing', async (parameters, message) => {
		const { getNext, stored } = await queueWith([{ value: { lines: [{}, { rank: 'high' }] } }]);
		const { error } = await engine.run([getNext(), split({ ...fromList, ...parameters })]);
		expect(error?.message).toContain(message);
		expect([await all(lines), (await stored())[0].children]).toEqual([[], undefined]);
	});

	it('refuses a list past the limit', async () => {
		const { name } = await engine.newQueue();
		const input = [{ value: { lines: Array(LIMITS.children + 1).fill(0) } }];
		const { error } = await engine.run([split({ ...fromList, queue: name })], { input });
		expect(error?.message).toContain('at most 100,000 children');
	});

	it('says in an editor test that it is real', async () => {
		const { getNext, stored } = await queueWith([order('a')]);
		const { run } = await engine.run([getNext(), split(fromList)], { mode: 'manual' });
		expect(run.data.resultData.runData.split[0].hints[0].message).toContain('not undone');
		expect(await stored()).toMatchObject([{ status: 'inProgress', children: { open: 1 } }]);
	});

	it('splits each parent once under Retry On Fail', async () => {
		const retrying = { retryOnFail: true, maxTries: 2, waitBetweenTries: 1 };
		const { name, queue } = await queueWith([order('a'), order('locked')]);
		const other = await engine.client.startRun();
		await other.getById(name, (await all(queue))[1].id, { locks: { write: true } });
		const waiting = split({ ...fromList, options: { lockWait: 0.3 } }, retrying);
		const failed = await engine.run([queueAction('getMany', { queue: name }), waiting]);
		await other.end();
		const input = [order('b'), { value: { lines: 'none' } }];
		const failedLoad = await engine.run([split({ ...fromList, queue: name }, retrying)], { input });
		for (const { error } of [failed, failedLoad]) expect(error?.message).toContain('[item 1]');
		expect(await values(lines)).toEqual([{ sku: 'a' }, { sku: 'b' }]);
		expect((await queue.counts()).total).toBe(3);
	});
});

describe('with no current resource, Split', () => {
	it('makes one parent for all items, once for its reference', async () => {
		const files = await engine.newQueue();
		const load = split({ queue: files.name, options: { parentReference: 'may.csv' } });
		const input = [{ n: 1 }, { n: 2 }];
		expect((await engine.run([load], { input })).json()).toMatchObject([
			{ queue: files.name, created: true, reference: 'may.csv', children: { total: 2 } },
		]);
		expect((await engine.run([load], { input })).json()).toMatchObject([{ created: false }]);
		expect(await values(lines)).toEqual(input);
	});

	it('makes a parent of each item that has a list, with its files', async () => {
		const orders = await engine.newQueue();
		const binary = { data: { data: 'cGRm', mimeType: 'application/pdf' } };
		const items = [{ json: order('a'), binary }, { json: order() }];
		await engine.run([split({ ...fromList, queue: orders.name })], { items });
		const byStatus = (await all(orders)).toSorted((a, b) => a.status.localeCompare(b.status));
		expect(byStatus).toMatchObject([
			{ value: order() },
			{ value: order('a'), files: [{ size: 3 }] },
		]);
		expect(await all(lines)).toMatchObject([{ files: [] }]);
	});

	it('makes one that outlasts an editor test', async () => {
		const files = await engine.newQueue();
		await engine.run([split({ queue: files.name })], { input: [{ n: 1 }], mode: 'manual' });
		await engine.run([queueAction('getNext', { queue: lines.name }), queueAction('complete')]);
		expect([await all(files), await values(done)]).toMatchObject([[{ status: 'completed' }], [{}]]);
	});

	it('asks for the queue of the parent', async () => {
		expect((await engine.run([split()])).error?.description).toContain("Parent's Queue");
	});

	const [start, aggregate] = [noOp(), node('aggregate', 1, { aggregate: 'aggregateAllItemData' })];
	it.each([
		['merged', (get, last) => [get, aggregate, last], 'merged from several'],
		['ambiguous', (get, last) => [get, node('unpaired', 1), last], 'any of 2 resources'],
		['lost', (get, last) => connect(chain([start, get]), start, last), 'no current resource'],
		[
			'not found',
			(_, last) => {
				const get = queueAction('getNext', { queue: done.name });
				return connect(chain([get]), get, last, { output: 1 });
			},
			'no current resource',
		],
	])('makes none for an item whose resource is %s', async (_, workflowOf, message) => {
		const { getNext, name, queue } = await queueWith([{}, {}]);
		const { error } = await engine.run(workflowOf(getNext({ count: 2 }), split({ queue: name })));
		expect(error?.message).toContain(message);
		expect([(await queue.counts()).total, await all(lines)]).toEqual([2, []]);
	});

	it('makes one beside the current resource if told to', async () => {
		const { getNext, name, queue } = await queueWith([{}]);
		await engine.run([getNext(), replaceWith('{ n: 1 }'), split({ select: 'new', queue: name })]);
		expect(await queue.counts()).toMatchObject({ total: 2, new: 1, inProgress: 1 });
	});
});

describe('Get Children', () => {
	const report = (parameters = {}) => [
		queueAction('getNext', { queue: done.name }),
		queueAction('getChildren', parameters),
		queueAction('complete'),
	];

	it("gives each child's outcome on a follow-up, which Complete still closes, or on a parent", async () => {
		const { getNext, byId } = await queueWith([order('a', 'b')]);
		await engine.run([getNext(), split(fromList)]);
		const run = await engine.client.startRun();
		const [a, b] = await run.getNext(lines.name, { count: 2 });
		await Promise.all([run.complete(a, { result: 'packed' }), run.fail(b, { reason: 'No stock' })]);
		await run.end();

		const times = { finishedAt: expect.any(String), handlingMs: expect.any(Number) };
		expect((await engine.run(report())).json('getChildren')).toMatchObject([
			{ value: { sku: 'a' }, status: 'completed', result: 'packed', reason: null, ...times },
			{ status: 'failed', result: null, reason: 'No stock', failureKind: 'business', ...times },
		]);
		expect((await done.counts()).completed).toBe(1);
		const failed = byId('getChildren', { simplify: false, options: { statuses: ['failed'] } });
		expect((await engine.run([failed], { input: [{}, {}] })).json()).toMatchObject([
			{ id: b.id, tags: [] },
		]);
	});

	it('finds nothing for an empty Split, and refuses a resource that was never split', async () => {
		const { getNext, byId } = await queueWith([order()]);
		expect((await engine.run([byId('getChildren')])).error?.message).toContain('has no children');
		await engine.run([getNext(), split(fromList)]);
		expect((await engine.run(report())).json('getChildren', 1)).toEqual([{ found: false }]);
	});

	it('gives 100,000 children that one Split has made of as many items', async () => {
		const { name } = await engine.newQueue();
		const input = Array.from({ length: LIMITS.children }, (_, n) => ({ n }));
		const { json } = await engine.run([split({ queue: name }), queueAction('getChildren')], {
			input,
		});
		expect([json().length, json().at(-1).value]).toEqual([LIMITS.children, input.at(-1)]);
		await lines.deleteQueue();
	}, 120_000);
});
