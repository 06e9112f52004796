import { Launches } from '../../lib/launch';
import { node, queueAction, queueByName } from '../support/workflow';

import { engine, queueWith, replaceWith, where } from './setup';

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

	it('leaves a pool as the last item sets it', async () => {
		const set = queueAction('set', { resource: 'pool', name: 'Robots', slots: '={{ $json.n }}' });
		await engine.run([set], { input: [{ n: 1 }, { n: 2 }, { n: 1 }] });
		expect(await new Launches(engine.client).listPools()).toMatchObject([{ slots: 1 }]);
	});

	it('closes many resources in few calls to Redis', async () => {
		const { getNext, queue } = await queueWith(Array(600).fill({}));
		const { redis } = engine.client.store.connection;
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
