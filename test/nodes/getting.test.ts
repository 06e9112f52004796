import { packageName } from '../../scripts/lib/paths';
import { waitFor } from '../support/wait';
import { queueAction } from '../support/workflow';

import { engine, queueWith, where } from './setup';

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

it('Count reads decimal commas, and reports an amount with two readings', async () => {
	const { name } = await queueWith(
		['4,99', '12,00', '1.250'].map((Betrag) => ({ value: { Betrag } })),
	);
	const small = where({ path: 'betrag', valueOperator: 'lt', value: '5,00' });
	const { json } = await engine.run([queueAction('count', { queue: name, ...small })]);
	expect(json()).toMatchObject([{ count: 1, notCompared: 1 }]);
});
