import { chain, connect, node, noOp, queueAction } from '../support/workflow';

import { engine, queueWith, replaceWith } from './setup';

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
