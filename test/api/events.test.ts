import { waitFor } from '../support/wait';
import { refused, useApi } from './support/api';
import { startTrigger } from './support/trigger';

const api = useApi();
let queue: string;
let events: string;
let failedId: string;
let trigger: Awaited<ReturnType<typeof startTrigger>>;

const listen = (name: string) =>
	startTrigger(
		api.client,
		{ mode: 'event', events: ['failed'], queues: [queue], flagsSet: ['never'] },
		name,
	);

beforeAll(async () => {
	queue = await api.admin.newQueue({}, 'Wages & bonuses');
	trigger = await listen('Alerts');
	events = `events:${trigger.conditionId}`;
	[failedId] = await api.admin.add(queue, { value: 'secret' });
	await api.admin.call('resources/edit', { queue, id: failedId, status: 'failed' });
});
afterAll(() => trigger.close());

test('lists, counts and metrics keep queues of events apart', async () => {
	expect(await api.admin.call('queues/list')).toMatchObject({
		queues: [{ name: queue }],
		eventQueues: [{ name: events, description: expect.stringContaining('"Alerts"') }],
	});
	expect(await api.admin.call('counts')).toMatchObject({ queues: [{ name: queue }] });
	const lines = (await (await api.admin.request('metrics')).text()).split('\n');
	expect(lines.filter((line) => line.includes(events))).toEqual([
		`resource_queue_events_waiting{queue="${events}"} 1`,
		`resource_queue_events_dropped{queue="${events}"} 0`,
	]);
	expect((await api.admin.refusal('queues/get', { queue: 'events:' })).message).not.toContain(
		events,
	);
});

test('a limited key reaches no queue of events, even one that it names', async () => {
	const key = await api.admin.newKey('manager', [events.toUpperCase()]);
	expect(await key.call('queues/list')).toEqual({ queues: [], eventQueues: [] });
	for (const route of ['resources/list', 'work/take'] as const)
		expect((await key.refusal(route, { queue: events })).status).toBe(403);
	expect(await (await key.request('metrics')).text()).not.toContain(events);
});

test('nothing can be put into one by hand, in any way', async () => {
	const resources = [{ value: 1 }];
	const [id] = await api.admin.add(queue, ...resources);
	const run = await api.client.startRun();
	const target = [{ queue: events, resources }];
	const ways = [
		() => api.admin.add(events, ...resources),
		() => run.complete({ id, queue }, { handOff: target }),
		() => run.split({ id, queue }, { children: target }),
		() => run.split({ id, queue }, { children: [], next: events }),
		() => api.client.queue(queue).update({ failedQueue: events }),
		() => api.client.queue(events).update({ reusable: true }),
		() => api.client.createQueue('Events:0123456789abcdef'),
	];
	for (const way of ways) await expect(way()).rejects.toThrow("kept for a trigger's events");
	expect(
		(await refused(api.admin.upload('import/add', { queue: events, format: 'json' }, '[1]')))
			.status,
	).toBe(400);
	await run.end();
	expect((await api.client.queue(events).counts()).total).toBe(1);
	expect((await api.client.queue(queue).peekById(id))!.status).toBe('new');
});

test('an event links to the best console that is known, or to none', async () => {
	const [{ id }] = await api.admin.list(events);
	const link = async () => (await api.client.queue(events).event(id)).link;
	const { consoles } = api.client;
	const inN8n = { owner: 'node', address: 'https://n8n.example/webhook/q' };
	expect(await link()).toBeNull();
	await consoles.announce({ ...inN8n, address: 'https://old.example' });
	await consoles.announce(inN8n);
	await consoles.announce({ owner: 'command', address: 'http://127.0.0.1:1/' }, 600_000);
	await consoles.withdraw({ ...inN8n, address: 'https://n8n.example/webhook-test/q' });
	expect(await link()).toBe(`${inN8n.address}#/queue?name=Wages+%26+bonuses&resource=${failedId}`);
	await consoles.withdraw(inN8n);
	expect(await link()).toMatch(/^http:..127/);
	await consoles.announce({ owner: 'command', address: 'http://127.0.0.1:1/' }, 1);
	await waitFor(async () => (await link()) === null);
});
