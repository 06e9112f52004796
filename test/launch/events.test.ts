import { checkMemory } from '../../lib/store/events/events';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { setClock } from '../support/simulated-clock';
import { waitFor } from '../support/wait';
import { useWorld, values, world } from './support';

// Declared first, so that it runs before the world is closed.
afterEach(async () => expect((await verifyNamespace(world.client.store)).problems).toEqual([]));
useWorld();

/** A trigger that notes each event and succeeds. */
async function listen(events, more = {}, { name = 'Alert', heard = [], ...options } = {}) {
	const work = async ({ run, resources: [{ id, queue }] }) => {
		heard.push(await world.client.queue(queue).event(id));
		await run.end();
	};
	const settings = { mode: 'event', queues: ['Work'], events, ...more };
	const trigger = await world.trigger(name, settings, { work, ...options });
	const hears = (count) => waitFor(() => heard.length >= count && heard, { timeoutMs: 8000 });
	const written = async () =>
		(await world.client.queue(`events:${trigger.conditionId}`).counts()).total;
	return Object.assign(trigger, { heard, hears, written });
}

async function close(count: number, act) {
	const run = await world.client.startRun();
	for (const resource of await run.getNext('Work', { count })) await act(run, resource);
	await run.end();
}
const fail = (run, resource) => run.fail(resource, { reason: 'No stock' });
const complete = (run, resource) => run.complete(resource, { result: 'ok' });

test('each trigger hears of what it listens for, with the resource as it was, and only of final failures', async () => {
	const queue = await world.queue('Work', 3);
	const [all, failures] = [
		await listen(['completed', 'failed', 'review']),
		await listen(['failed'], {}, { name: 'Other' }),
	];
	await Promise.all(
		[all, failures].map(({ conditionId }) => world.client.queue(`events:${conditionId}`).pause()),
	);
	await close(1, (run, resource) => run.fail(resource, { retry: true }));
	await close(1, fail);
	await close(1, complete);
	await close(1, (run, resource) => run.requestReview(resource, { note: 'Look' }));
	await queue.clear();
	await Promise.all(
		[all, failures].map(({ conditionId }) => world.client.queue(`events:${conditionId}`).resume()),
	);
	expect(await all.hears(3)).toMatchObject([
		{
			type: 'failed',
			queue: 'Work',
			reason: 'No stock',
			resource: { value: 0, status: 'failed', attempt: 2 },
		},
		{ type: 'completed', reason: null, resource: { value: 1, result: 'ok', queue: 'Work' } },
		{ type: 'review', reason: 'Look', resource: { review: { decision: null } } },
	]);
	expect([await all.written(), await failures.written()]).toEqual([3, 1]);
	expect(await world.client.listQueueNames()).toEqual(['Work']);
});

/** The commands that scripts run, while resources in Work end in each way that could raise an event. */
async function commandsOfWork(): Promise<string[]> {
	const { connection, keys } = world.client.store;
	const run = await world.client.startRun({ leaseMs: 86_400_000 });
	const work = async () => {
		await world.client.queue('Work').create(values(3).map((each) => ({ ...each, dueBy: 1000 })));
		const [first, second, third] = await run.getNext('Work', { count: 3 });
		await complete(run, first);
		await fail(run, second);
		await run.requestReview(third);
	};
	// The first round does what is done only once, such as the queue's timers.
	await work();
	const [monitor, commands] = [await connection.redis.monitor(), [] as string[]];
	monitor.on('monitor', (_, [name, key = ''], source) => {
		if (source === 'lua' || name === 'echo')
			commands.push(`${name} ${key.replace(keys.prefix, '').replace(/^(receipt|held):.*/, '$1')}`);
	});
	await work();
	await connection.redis.echo('done');
	await waitFor(() => commands.includes('echo done'));
	monitor.disconnect();
	return commands.slice(0, commands.indexOf('echo done')).sort();
}

test('a queue that nobody listens to runs no command for events', async () => {
	await setClock(world.client, Date.UTC(2040, 0));
	await world.queue('Work');
	await world.queue('Other');
	const withNoListener = await commandsOfWork();
	const events = ['completed', 'failed', 'review', 'overdue', 'backlogSize'];
	const settings = { backlogSize: 1, flagsSet: ['never'] };
	// Its own keys, those of the run, the receipt, and the catalog with its state and the set clock.
	const isOwn = /^\w+ (Q1:.*|catalog(:clock)?|runs|leases|held|receipt)$/;
	expect(withNoListener.filter((command) => !isOwn.test(command))).toEqual([]);

	await (await listen(events, { ...settings, queues: ['Other'] }, { name: 'Other' })).close();
	expect(await commandsOfWork()).toEqual(withNoListener);

	await (await listen(events, settings)).close();
	expect((await commandsOfWork()).length).toBeGreaterThan(withNoListener.length);

	await (await listen(events, settings)).unpublish();
	expect(await commandsOfWork()).toEqual(withNoListener);
});

test('a large resource comes whole, and tags choose the resources', async () => {
	const queue = await world.queue('Work', 1);
	const trigger = await listen(['failed'], { tags: ['eu'] });
	const value = 'x'.repeat(100_000);
	await queue.create([{ value, tags: ['eu'] }]);
	await close(2, fail);
	expect(await trigger.hears(1)).toMatchObject([{ resource: { value } }]);
	expect(await trigger.written()).toBe(1);
});

test('events wait while n8n is down, and a queue made anew is listened to', async () => {
	const queue = await world.queue('Work');
	const first = await listen(['failed']);
	await first.close();
	await queue.deleteQueue();
	await world.queue('Work', 2);
	await close(2, fail);
	expect(await (await listen(['failed'])).hears(2)).toHaveLength(2);
});

test.each([
	[false, []],
	[true, [0, 1]],
])('unpublishing drops them, unless it is being published anew (%s)', async (mayReturn, kept) => {
	await world.queue('Work', 3);
	const first = await listen(['failed'], { flagsSet: ['never'] });
	await close(1, fail);
	expect((await world.status(first)).events).toMatchObject({ waiting: 1, dropped: 0 });
	await first.unpublish(mayReturn);
	await close(1, fail);
	expect(await world.client.listQueues()).toHaveLength(mayReturn ? 2 : 1);
	const second = await listen(['failed']);
	await close(1, fail);
	const heard = await second.hears(kept.length + 1);
	expect(heard.map(({ resource }) => resource.value)).toEqual([...kept, 2]);
});

test('an event is tried again when its workflow fails, and its own failure raises none', async () => {
	await world.queue('Work', 1);
	const trigger = await listen(
		['failed'],
		{},
		{ work: ({ run }) => run.end({ outcome: 'failed' }) },
	);
	const events = world.client.queue(`events:${trigger.conditionId}`);
	await events.update({ maxAttempts: 2, retryDelayMs: 0 });
	const onlooker = await listen(['failed'], { queues: [events.name] }, { name: 'Onlooker' });
	await close(1, fail);
	await waitFor(async () => (await events.counts()).failed === 1);
	expect([trigger.executions.length, await trigger.written(), await onlooker.written()]).toEqual([
		2, 1, 0,
	]);
});

test('each resource that becomes overdue is announced once, with nobody else at work', async () => {
	const queue = await world.queue('Work');
	await queue.create([{ value: 'before', dueBy: 1000 }]);
	const trigger = await listen(['overdue'], { flagsSet: ['never'] });
	const dueBy = Date.now() + 1000;
	const created = await queue.create([
		{ value: 'done in time', dueBy, priority: 1 },
		{ value: 'comes late', dueBy: 2000 },
		{ value: 'has time', dueBy: dueBy + 1e7 },
		...values(450).map((each) => ({ ...each, dueBy })),
	]);
	await close(1, complete);
	await waitFor(async () => (await trigger.written()) >= 451, { timeoutMs: 6000 });
	await queue.counts();
	const { resources } = await world.client.queue(`events:${trigger.conditionId}`).peek();
	const late = [created[1], ...created.slice(3)];
	expect(resources.map(({ parentId }) => parentId).sort()).toEqual(late.map(({ id }) => id).sort());
});

test("a backlog's size is announced once for each crossing", async () => {
	const queue = await world.queue('Work', 4);
	const trigger = await listen(['backlogSize'], { backlogSize: 3 });
	await queue.create(values(2));
	await close(2, complete);
	expect(await trigger.written()).toBe(1);
	await close(1, complete);
	await queue.create(values(1));
	expect(await trigger.hears(2)).toMatchObject(
		Array(2).fill({
			type: 'backlogSize',
			queue: 'Work',
			reason: 'More than 3 resources are open',
			resource: null,
		}),
	);
});

test('and so is its age', async () => {
	const queue = await world.queue('Work', 2);
	const trigger = await listen(['backlogAge'], { backlogAgeMs: 1000 });
	await trigger.hears(1);
	await close(2, complete);
	const emptiedAt = Date.now();
	await waitFor(() => Date.now() > emptiedAt + 1100);
	await queue.counts();
	expect(await trigger.written()).toBe(1);
	await queue.create(values(1));
	expect((await trigger.hears(2))[1].reason).toMatch(/has waited for \d s/);
});

test('an outage is announced when it begins and when it ends', async () => {
	await world.queue('Work', 6, { retryDelayMs: 600_000 });
	const trigger = await listen(['outageBegan', 'outageEnded']);
	let runs = 0;
	const work = ({ run }) => run.end({ outcome: ++runs > 5 ? 'succeeded' : 'failed' });
	await world.trigger('Worker', { queues: ['Work'] }, { work });
	expect(await trigger.hears(2)).toMatchObject([
		{
			type: 'outageBegan',
			queue: 'Work',
			reason: expect.stringContaining('"Worker" has failed 5 times'),
		},
		{ type: 'outageEnded' },
	]);
});

test('a nearly full Redis is announced once, until it has had room again', async () => {
	await world.queue('Work');
	const trigger = await listen(['redisFull']);
	const { store } = world.client;
	const limitTo = async (factor) => {
		const { used } = (await store.admission.read()).memory;
		await store.connection.redis.config('SET', 'maxmemory', Math.round(used * factor));
		await checkMemory(store);
	};
	try {
		for (const factor of [1.1, 1.1, 5, 1.1]) await limitTo(factor);
	} finally {
		await limitTo(0);
	}
	expect((await trigger.hears(2))[0]).toMatchObject({ type: 'redisFull', queue: null });
	expect(await trigger.written()).toBe(2);
});

test('a backlog of events is bounded, and says how many it has dropped', async () => {
	const queue = await world.queue('Work');
	const trigger = await listen(['overdue'], { flagsSet: ['never'] });
	await queue.create(values(100_007).map((each) => ({ ...each, dueBy: 1000 })));
	expect((await world.status(trigger)).events).toMatchObject({ waiting: 100_000, dropped: 7 });
	await queue.deleteQueue();
	await trigger.unpublish();
});

test.each([
	[[], 'no event'],
	[['backlogSize'], 'no size'],
	[['backlogAge'], 'no age'],
])('the events %j alone are refused', async (events, text) =>
	expect(listen(events)).rejects.toThrow(text),
);
