import type { INodeType } from 'n8n-workflow';
import type { NewResource } from '../../lib';
import { packageName } from '../../scripts/lib/paths';
import { startEngine, type Engine } from '../support/engine';
import { waitFor } from '../support/wait';
import {
	chain,
	connect,
	node,
	noOp,
	queueAction,
	queueByName,
	stopAndError,
} from '../support/workflow';

/** Like many community nodes, it does not say which input each output comes from. */
const unpaired = {
	description: {
		name: 'unpaired',
		version: 1,
		inputs: ['main'],
		outputs: ['main'],
		properties: [],
	},
	execute: async () => [[{ json: { n: 1 } }, { json: { n: 2 } }, { json: { n: 3 } }]],
} as unknown as INodeType;

let engine: Engine;
beforeAll(async () => {
	engine = await startEngine({ unpaired });
});
afterAll(() => engine.stop());

async function queueWith(resources: Array<Partial<NewResource>>, settings = {}) {
	const queue = await engine.newQueue(settings);
	const created = await queue.create(resources.map((each, n) => ({ value: { n }, ...each })));
	const ids = created.map(({ id }) => id);
	return {
		queue,
		ids,
		name: queue.name,
		stored: () => Promise.all(ids.map((id) => queue.peekById(id))),
		getNext: (options = {}, settings = {}) =>
			queueAction('getNext', { queue: queue.name, options }, settings),
		byId: (operation: string, parameters = {}) =>
			queueAction(operation, {
				queue: queue.name,
				select: 'id',
				resourceId: ids[0],
				...parameters,
			}),
	};
}

const replaceWith = (json: string, name = 'replace') =>
	node('set', 3.4, { mode: 'raw', jsonOutput: `={{ ${json} }}` }, { name });
const where = (...conditions: object[]) => ({ filters: { conditions } });

describe('Get Next', () => {
	it('takes by priority and tags, and pairs what it takes with its item', async () => {
		const { getNext, ids } = await queueWith([
			{ tags: ['eu'] },
			{ tags: ['eu'], priority: 5 },
			{ tags: ['us'], priority: 9 },
			{ tags: ['eu', 'held back'] },
			{ tags: ['eu'] },
		]);
		const action = getNext({ count: 2, tags: 'eu', withoutTags: 'held back' });
		const { items } = await engine.run([action], { input: [{}, {}, {}] });
		expect(items().map(({ json, pairedItem }) => [json.id, pairedItem])).toEqual([
			[ids[1], { item: 0 }],
			[ids[0], { item: 0 }],
			[ids[4], { item: 1 }],
		]);
		expect(items()[0].json).toMatchObject({ found: true, attempt: 1, value: { n: 1 } });
		expect(items('getNext', 1)).toMatchObject([{ pairedItem: { item: 2 } }]);
	});

	it('says on its second output what is delayed', async () => {
		const notBefore = '2090-01-01T00:00:00.000Z';
		const { getNext } = await queueWith([{ notBefore }]);
		const { json } = await engine.run([getNext()]);
		expect(json()).toEqual([]);
		expect(json('getNext', 1)).toMatchObject([{ found: false, delayed: 1, nextDueAt: notBefore }]);
	});

	it('answers on its only output when it is a tool', async () => {
		const { getNext } = await queueWith([]);
		const tool = getNext({}, { type: `${packageName}.resourceQueueTool` });
		expect((await engine.run([tool])).json()).toMatchObject([{ found: false }]);
	});

	it('waits for a resource, and simplifies it when asked to', async () => {
		const { getNext, queue } = await queueWith([]);
		const running = engine.run([getNext({ wait: 60, simplify: true })]);
		await waitFor(async () => (await engine.client.listRuns()).length > 0);
		await queue.create([{ value: 'late' }]);
		const [resource] = (await running).json();
		expect(resource.value).toBe('late');
		expect(resource).not.toHaveProperty('locks');
	});
});

describe('searching', () => {
	const resources = [
		{ value: { to: { land: 'DE' }, sum: 5 }, reference: 'A-1', tags: ['red'] },
		{ value: { to: { land: 'FR' }, sum: 50 }, reference: 'A-2', tags: ['red', 'big'], priority: 3 },
		{ value: { sum: 500 }, reference: 'B-1' },
	];

	it.each([
		[{ path: 'to.land', value: 'DE' }, ['A-1']],
		[{ path: 'sum', valueOperator: 'gte', value: '50' }, ['A-2', 'B-1']],
		[{ path: 'to', valueOperator: 'isEmpty' }, ['B-1']],
		[{ field: 'reference', referenceOperator: 'startsWith', value: 'A-' }, ['A-2', 'A-1']],
		[{ field: 'tags', value: 'red, big' }, ['A-2']],
		[{ field: 'tags', tagsOperator: 'hasNone', value: 'red' }, ['B-1']],
		[{ field: 'priority', priorityOperator: 'gt', value: '0' }, ['A-2']],
		[{ field: 'status', status: 'completed' }, []],
		[{ field: 'author', value: 'library' }, ['A-2', 'A-1', 'B-1']],
		[{ field: 'createdAt', createdAtOperator: 'after', date: '2090-01-01T00:00:00' }, []],
	])('Get Many and Count agree on %j', async (condition, references) => {
		const { name, queue } = await queueWith(resources);
		const parameters = { queue: name, ...where(condition) };
		const listed = await engine.run([queueAction('getMany', parameters)]);
		expect(listed.json().map(({ reference }) => reference)).toEqual(references);
		const counted = await engine.run([queueAction('count', parameters)]);
		expect(counted.json()).toEqual([{ queue: name, count: references.length }]);
		expect((await queue.counts()).new).toBe(3);
	});

	it('matches any condition, up to a limit', async () => {
		const { name } = await queueWith(resources);
		const either = where({ path: 'sum', value: '500' }, { field: 'tags', value: 'red' });
		const action = queueAction('getMany', { queue: name, match: 'any', limit: 2, ...either });
		expect((await engine.run([action])).json()).toMatchObject([{ priority: 3 }, { priority: 0 }]);
	});

	it('counts by status when there is no condition', async () => {
		const { name, getNext } = await queueWith(resources);
		const { json } = await engine.run([getNext(), queueAction('count', { queue: name })]);
		expect(json()).toMatchObject([{ count: 3, new: 2, inProgress: 1, completed: 0, failed: 0 }]);
	});

	it.each([
		[{ field: 'priority', value: 'high' }, /"high"/],
		[{ field: 'tags', value: '' }, /at least one tag/],
		[{ field: 'updatedAt', date: 'yesterday' }, /"yesterday"/],
	])('refuses the condition %j', async (condition, message) => {
		const { name } = await queueWith([]);
		const { error } = await engine.run([
			queueAction('count', { queue: name, ...where(condition) }),
		]);
		expect(error?.message).toMatch(message);
	});

	it('Get by Condition locks the first match that is not locked by another', async () => {
		const { name, ids, stored } = await queueWith(resources);
		const other = await engine.client.startRun();
		await other.getById(name, ids[1]);
		const red = where({ field: 'tags', value: 'red' });
		const { json } = await engine.run([queueAction('getByCondition', { queue: name, ...red })]);
		await other.end();
		expect(json()).toMatchObject([{ id: ids[0], locks: { read: {}, write: {} } }]);
		expect((await stored())[0]).toMatchObject({ status: 'inProgress', locks: { write: null } });
	});
});

describe('Get by ID', () => {
	it.each([
		['read', { read: {}, write: null }, 'inProgress'],
		['write', { read: null, write: {} }, 'inProgress'],
		['none', { read: null, write: null }, 'inProgress'],
		['peek', { read: null, write: null }, 'new'],
	])('with the lock %s', async (lock, locks, status) => {
		const { byId } = await queueWith([{}]);
		expect((await engine.run([byId('getById', { lock })])).json()).toMatchObject([
			{ locks, status },
		]);
	});

	it('finds a finished resource only by peeking for it', async () => {
		const { byId } = await queueWith([{}]);
		await engine.run([byId('complete')]);
		for (const lock of ['both', 'peek']) {
			const { json } = await engine.run([byId('getById', { lock })]);
			expect(json('getById', 1)).toMatchObject([{ found: false }]);
		}
		const peek = byId('getById', { lock: 'peek', options: { includeFinished: true } });
		expect((await engine.run([peek])).json()).toMatchObject([{ status: 'completed' }]);
	});

	it('keeps a dated lock after the execution, and names its holder to others', async () => {
		const { byId } = await queueWith([{}]);
		await engine.run([byId('getById', { options: { lockUntil: '2090-01-01' } })]);
		const { error } = await engine.run([byId('getById', { options: { lockWait: 0 } })]);
		expect(error?.message).toMatch(/locked by workflow "Test .*until 2090-01-01/);
	});

	it('waits for a lock until it lifts, or until the execution is stopped', async () => {
		const { byId, name, ids, stored } = await queueWith([{}]);
		const other = await engine.client.startRun();
		await other.getById(name, ids[0]);
		const action = byId('getById', { options: { lockWait: 3600 } });
		const [patient, stopped] = [engine.start([action]), engine.start([action])];
		await waitFor(async () => (await engine.client.listRuns()).length === 3);
		stopped.cancel();
		expect((await stopped.finished).run.status).toBe('canceled');
		await other.end();
		expect((await patient.finished).json()).toMatchObject([{ id: ids[0] }]);
		expect(await stored()).toMatchObject([{ attemptsLeft: 3 }]);
	});

	it('refuses an ID that an expression left empty', async () => {
		const { byId, getNext, stored } = await queueWith([{}]);
		const { error } = await engine.run([
			getNext(),
			byId('complete', { resourceId: '={{ $json.x }}' }),
		]);
		expect(error?.message).toContain('Resource ID is empty');
		expect(await stored()).toMatchObject([{ status: 'new' }]);
	});
});

describe('changing and closing', () => {
	it('Modify changes only what is given', async () => {
		const { byId, stored } = await queueWith([{ tags: ['a', 'b'], priority: 2 }]);
		const changes = { addTags: 'c', removeTags: 'a' };
		await engine.run([byId('modify', { valueFrom: 'item', merge: true, changes })], {
			input: [{ m: 1 }],
		});
		expect(await stored()).toMatchObject([
			{ value: { n: 0, m: 1 }, tags: ['b', 'c'], priority: 2 },
		]);
		await engine.run([byId('modify', { changes: { tags: '', priority: 0 } })]);
		expect(await stored()).toMatchObject([{ value: { n: 0, m: 1 }, tags: [], priority: 0 }]);
	});

	it('applies the items for one resource in their order', async () => {
		const { byId, stored } = await queueWith([{}]);
		const input = Array.from({ length: 30 }, (_, last) => ({ last, [`k${last}`]: true }));
		await engine.run([byId('modify', { valueFrom: 'item', merge: true })], { input });
		expect((await stored())[0]?.value).toEqual(Object.assign({ n: 0 }, ...input));
	});

	it('closes many resources in few calls to Redis', async () => {
		const { getNext, queue } = await queueWith(Array(600).fill({}));
		const { redis } = engine.client.store.link;
		const scriptCalls = async () =>
			Number(/cmdstat_evalsha:calls=(\d+)/.exec(await redis.info('commandstats'))![1]);
		const before = await scriptCalls();
		await engine.run([getNext({ count: 600 }), queueAction('complete')]);
		expect((await scriptCalls()) - before).toBeLessThan(60);
		expect((await queue.counts()).completed).toBe(600);
	});

	it('Fail is final, unless it is to try again', async () => {
		const { getNext, stored } = await queueWith([{}]);
		await engine.run([
			getNext(),
			replaceWith('{ error: "Busy" }'),
			queueAction('fail', { retry: true }),
		]);
		expect(await stored()).toMatchObject([{ status: 'new', attemptsLeft: 2, reason: 'Busy' }]);
		await engine.run([getNext(), queueAction('fail', { reason: 'No customer' })]);
		expect(await stored()).toMatchObject([{ status: 'failed', reason: 'No customer' }]);
	});

	it('Retry puts back the failed resources that Get Many lists', async () => {
		const { getNext, name, stored } = await queueWith([{}, {}]);
		await engine.run([getNext({ count: 2 }), queueAction('fail')]);
		const failed = where({ field: 'status', status: 'failed' });
		await engine.run([queueAction('getMany', { queue: name, ...failed }), queueAction('retry')]);
		expect(await stored()).toMatchObject(Array(2).fill({ status: 'new', attemptsLeft: 3 }));
	});

	it('refuses to fail what it has completed', async () => {
		const { getNext } = await queueWith([{}]);
		const { error } = await engine.run([getNext(), queueAction('complete'), queueAction('fail')]);
		expect(error?.message).toContain('already closed as completed');
	});

	it('Unlock and Postpone give a resource back at no cost', async () => {
		const { getNext, stored } = await queueWith([{}]);
		await engine.run([getNext(), queueAction('unlock')]);
		expect(await stored()).toMatchObject([{ status: 'new', attemptsLeft: 3, notBefore: null }]);
		const postpone = queueAction('postpone', { postpone: 'until', until: '2090-01-01 09:00' });
		await engine.run([getNext(), postpone], { timezone: 'Europe/Berlin' });
		expect(await stored()).toMatchObject([
			{ attemptsLeft: 3, notBefore: '2090-01-01T08:00:00.000Z' },
		]);
	});

	it('Postpone counts minutes from now', async () => {
		const { getNext } = await queueWith([{}]);
		const { json } = await engine.run([getNext(), queueAction('postpone', { minutes: 120 })]);
		expect(Date.parse(json()[0].notBefore as string) / 1e6).toBeCloseTo(Date.now() / 1e6 + 7.2, 0);
	});

	it('Delete takes the current resource, an ID or conditions, but never everything', async () => {
		const { getNext, byId, name, queue } = await queueWith([{}, {}, {}, {}]);
		expect((await engine.run([byId('delete')])).json()).toMatchObject([{ deleted: true }]);
		expect((await engine.run([byId('delete')])).json()).toMatchObject([{ deleted: false }]);
		await engine.run([getNext(), queueAction('delete')]);
		const matching = { queue: name, select: 'conditions' };
		expect((await engine.run([queueAction('delete', matching)])).error?.message).toContain(
			'No condition',
		);
		await engine.run([queueAction('delete', { ...matching, ...where({ path: 'n', value: '3' }) })]);
		expect((await queue.peek()).resources).toMatchObject([{ value: { n: 2 } }]);
	});

	it('hands off every item that was split from a resource, in the step that completes it', async () => {
		const { getNext, ids, stored } = await queueWith([{ value: [{ sku: 'a' }, { sku: 'b' }] }]);
		const next = await engine.newQueue();
		const row = { queue: queueByName(next.name), referenceField: 'sku', options: { priority: 4 } };
		const { json } = await engine.run([
			getNext(),
			node('splitOut', 1, { fieldToSplitOut: 'value' }),
			queueAction('complete', { resultFrom: 'item', options: { handOff: { queues: [row] } } }),
		]);
		expect(await stored()).toMatchObject([
			{ status: 'completed', result: [{ sku: 'a' }, { sku: 'b' }] },
		]);
		expect((await next.peek()).resources).toMatchObject(
			['a', 'b'].map((sku) => ({ value: { sku }, reference: sku, priority: 4, parentId: ids[0] })),
		);
		expect(json()[0].handedOff).toHaveLength(2);
	});

	it('hands off files, and closes nothing if the next queue is missing', async () => {
		const files = [{ fileName: 'a.txt', data: Buffer.from('text') }];
		const { getNext, stored } = await queueWith([{ files }]);
		const options = { handOff: { queues: [{ queue: queueByName('Review') }] } };
		const nodes = [getNext(), queueAction('fail', { options })];
		expect((await engine.run(nodes)).error?.message).toContain('"Review"');
		expect(await stored()).toMatchObject([{ status: 'new' }]);
		await engine.client.createQueue('Review');
		const [{ id }] = (await engine.run(nodes)).json()[0].handedOff as Array<{ id: string }>;
		expect(await engine.client.queue('Review').files(id)).toMatchObject(files);
	});
});

describe('the current resource', () => {
	const complete = queueAction('complete', { resultFrom: 'item' });

	it('is found after nodes that replace and reorder the items', async () => {
		const { getNext, stored } = await queueWith([{}, {}, {}]);
		await engine.run([
			getNext({ count: 3 }),
			replaceWith('{ id: "mine", queue: "x", n: $json.value.n }'),
			node('sort', 1, { sortFieldsUi: { sortField: [{ fieldName: 'n', order: 'descending' }] } }),
			complete,
		]);
		expect(await stored()).toMatchObject([0, 1, 2].map((n) => ({ result: { n } })));
	});

	it('is every resource that was aggregated into the item', async () => {
		const { getNext, queue } = await queueWith([{}, {}]);
		const aggregate = node('aggregate', 1, { aggregate: 'aggregateAllItemData' });
		await engine.run([getNext({ count: 2 }), aggregate, queueAction('complete')]);
		expect((await queue.counts()).completed).toBe(2);
	});

	it('is the one being worked on, not one that was created on the way', async () => {
		const { getNext, stored } = await queueWith([{}]);
		const next = await engine.newQueue();
		await engine.run([getNext(), queueAction('create', { queue: next.name }), complete]);
		expect(await stored()).toMatchObject([{ status: 'completed' }]);
		expect(await next.counts()).toMatchObject({ new: 1, completed: 0 });
		await engine.run([queueAction('create', { queue: next.name }), complete]);
		expect(await next.counts()).toMatchObject({ new: 1, completed: 1 });
	});

	it('is closed in preference to one that was only looked up', async () => {
		const [work, lookup] = [await queueWith([{}]), await queueWith([{}, {}])];
		const other = await engine.client.startRun();
		await other.getNext(lookup.name);
		await engine.run([
			work.getNext({ simplify: true }),
			queueAction('getMany', { queue: lookup.name }),
			queueAction('fail'),
		]);
		expect(await work.stored()).toMatchObject([{ status: 'failed' }]);
		expect(await lookup.stored()).toMatchObject([{ status: 'inProgress' }, { status: 'new' }]);
		await other.end();
	});

	it('is no longer one that was closed before another was got', async () => {
		const [first, second] = [await queueWith([{}]), await queueWith([{}])];
		const [outer, inner, lookup] = await Promise.all([1, 2, 3].map(() => queueWith([{}])));
		await engine.run([
			first.getNext(),
			queueAction('complete', {}, { name: 'close first' }),
			second.byId('getById'),
			queueAction('complete'),
		]);
		expect(await second.stored()).toMatchObject([{ status: 'completed' }]);

		await engine.run([
			outer.getNext({}, { name: 'outer' }),
			inner.getNext(),
			queueAction('complete', {}, { name: 'close inner' }),
			queueAction('getMany', { queue: lookup.name }),
			queueAction('complete'),
		]);
		expect([await outer.stored(), await lookup.stored()].flat()).toMatchObject([
			{ status: 'completed' },
			{ status: 'new' },
		]);
	});

	it('is the nearest, or the nearest of the chosen queue', async () => {
		const [work, lookup] = [await queueWith([{}]), await queueWith([{}])];
		await engine.run([
			work.getNext(),
			lookup.byId('getById'),
			queueAction('modify', { changes: { priority: 8 } }),
			queueAction(
				'modify',
				{ queue: work.name.toUpperCase(), changes: { priority: 1 } },
				{ name: 'm' },
			),
		]);
		expect(await work.stored()).toMatchObject([{ priority: 1 }]);
		expect(await lookup.stored()).toMatchObject([{ status: 'inProgress', priority: 8 }]);
	});

	it('is found past a node that does not pair its items, but is never guessed', async () => {
		const { getNext, stored } = await queueWith([{}, {}, {}]);
		await engine.run([getNext(), node('unpaired', 1), complete]);
		const { error } = await engine.run([getNext({ count: 2 }), node('unpaired', 1), complete]);
		expect(error?.message).toContain('any of 2 resources');
		expect((await stored()).map((each) => each?.status)).toEqual(['completed', 'new', 'new']);
	});

	it('is none on a branch that did not come from it, whatever the execution holds', async () => {
		const { getNext, stored } = await queueWith([{}]);
		const start = noOp();
		const { error } = await engine.run(connect(chain([start, getNext()]), start, complete));
		expect(error?.message).toContain('no current resource');
		expect(await stored()).toMatchObject([{ status: 'new' }]);
	});

	it('is missed with advice when there is none', async () => {
		expect((await engine.run([complete])).error).toEqual({
			message: 'There is no current resource [item 0]',
			description: expect.stringContaining('after the Resource Queue Trigger'),
		});
	});
});

describe('when the execution ends', () => {
	const broken = node('sort', 1, {}, { name: 'Broken' });

	it('a Stop and Error message that says "canceled" is still a business decision', async () => {
		const { getNext, stored } = await queueWith([{}]);
		await engine.run([getNext(), stopAndError('The order was canceled')]);
		expect(await stored()).toMatchObject([{ status: 'failed', reason: 'The order was canceled' }]);
	});

	it('a failure spends an attempt, names the node and keeps a saved checkpoint', async () => {
		const { getNext, stored } = await queueWith([{}]);
		const save = queueAction('modify', { valueFrom: 'json', value: '{"step":2}' });
		await engine.run([getNext(), save, broken]);
		expect(await stored()).toMatchObject([
			{
				status: 'new',
				attempt: 2,
				value: { step: 2 },
				reason: expect.stringContaining('"Broken"'),
			},
		]);
	});

	it('an editor test costs nothing, and says so', async () => {
		const { getNext, stored } = await queueWith([{}]);
		const { run } = await engine.run([getNext(), stopAndError('No')], { mode: 'manual' });
		expect(run.data.resultData.runData.getNext[0].hints?.[0].message).toContain('test run');
		expect(await stored()).toMatchObject([{ status: 'new', attemptsLeft: 3 }]);
		expect(await engine.client.listRuns()).toEqual([]);
	});
});
