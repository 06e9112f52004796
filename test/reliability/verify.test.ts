import { connect, FinalFailure, type Client } from '../../lib';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { populate } from './populate';
import { beginProcesses, inLines, listen } from './processes';

let redis: TestRedis;
let client: Client;
let namespaces = 0;

beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());
beforeEach(async () => {
	client = await connect({ url: redis.url, namespace: `verify ${namespaces++}` });
	await populate(client);
});
afterEach(() => client.close());

const raw = (command: string, name: string, ...args: Array<string | number>) =>
	client.store.connection.redis.call(command, client.store.keys.prefix + name, ...args);
const changeState = (queueId: string, change: string) =>
	client.store.connection.redis.eval(
		`local state = cmsgpack.unpack(redis.call('HGET', KEYS[1], ARGV[1]))
		state.${change}
		redis.call('HSET', KEYS[1], ARGV[1], cmsgpack.pack(state))`,
		1,
		client.store.keys.catalog,
		queueId,
	);
const problems = async () => (await verifyNamespace(client.store)).problems;

it('finds nothing wrong with resources in every state', async () => {
	expect(await verifyNamespace(client.store)).toMatchObject({
		problems: [],
		skipped: [],
		queues: 4,
		resources: 19,
		runs: 2,
	});
});

it('notices the loss of any key, and a stranger in any index', async () => {
	const { prefix } = client.store.keys;
	const names = (await client.store.connection.redis.keys(`${prefix}*`))
		.map((key) => key.slice(prefix.length))
		// These cannot be worked out from the records.
		.filter((name) => !/^(receipt:|audit$|expiries|launch|Q\d+:(totals|failures)$)/.test(name));
	expect(names.length).toBeGreaterThan(35);

	for (const name of names) {
		await raw('RENAME', name, 'aside');
		if (!name.endsWith('results')) expect([name, await problems()]).not.toEqual([name, []]);
		await client.store.connection.redis.copy('aside', prefix + name);

		if (name !== 'catalog' && name !== 'runs') {
			const type = await raw('TYPE', name);
			if (type === 'zset') await raw('ZADD', name, 5, 'Q4-999');
			else if (type === 'set') await raw('SADD', name, 'Q4-999');
			else await raw('HSET', name, 'Q4-999', 'Q4-999');
			expect([name, await problems()]).not.toEqual([name, []]);
		}
		await client.store.connection.redis.rename('aside', prefix + name);
	}
	expect(await problems()).toEqual([]);
});

it('names a resource that is in the wrong place or out of order', async () => {
	const ids = (await raw('HKEYS', 'Q4:records')) as string[];
	const [first, seventh] = [1, 7].map((n) => ids.find((id) => id.startsWith(`Q4-${n}-`))!);
	await raw('ZADD', 'Q4:ready', 1, first);
	await raw('ZADD', 'Q4:ready', 3, seventh);
	expect((await problems()).sort()).toEqual([
		`${seventh} is missing or misplaced in Q4:ready`,
		`Q4:ready lists ${first}, which does not belong there`,
	]);
});

it('notices a wrong count of held resources', async () => {
	await changeState('Q4', 'held = state.held + 1');
	expect(await problems()).toEqual(["Q4 counts 3 in runs' hands, but there are 2"]);
});

describe('in a queue whose groups have limits', () => {
	let id: string;
	const setGroups = (change: string) => changeState(id, `groups.${change}`);
	const take = async (options = {}) => (await client.startRun()).getNext('Calls', options);

	// The group a has one in hand and its rate used up, and b has two of its three ready.
	beforeEach(async () => {
		const groups = { parallel: 2, rate: { count: 3, periodMs: 3_600_000 } };
		({ id } = await client.createQueue('Calls', { groups }));
		await client.queue('Calls').create([...'aaaaabbb'].map((group) => ({ value: 0, group })));
		const run = await client.startRun();
		for (const resource of await run.getNext('Calls', { count: 2 })) await run.complete(resource);
		await take();
		await take({ wholeGroup: { quietMs: 60_000 } });
		expect(await problems()).toEqual([]);
	});

	it.each([
		['b', 'has more ready than it has room for', () => setGroups('parallel = 1')],
		['b', 'has more ready than it has room for', () => setGroups('rate.count = 1')],
		['b', 'waits for nothing', () => setGroups('parallel = 3')],
		['a', 'waits for nothing', () => raw('DEL', `${id}:throttled`)],
		['a', 'has starts that would be kept for ever', () => raw('DEL', `${id}:rateEnds`)],
	])('notices that the group %s %s', async (group, fault, damage) => {
		await damage();
		expect(await problems()).toEqual([`The group "${group}" of ${id} ${fault}`]);
	});

	it('notices a resource in the wrong stage, and a group in hand that could be taken whole', async () => {
		const { prefix } = client.store.keys;
		const [view] = await client.store.connection.redis.keys(`${prefix}${id}:view:*`);
		await raw('ZADD', view.slice(prefix.length), -1, 'a\0');
		const member = ((await raw('ZRANGE', `${id}:groups`, -1, -1)) as string[])[0];
		await raw('ZREM', `${id}:groups`, member);
		await raw('ZADD', `${id}:groups`, 0, member.replace('\x005', '\x003'));
		expect((await problems()).sort()).toEqual([
			expect.stringMatching(/-8-.* is missing or misplaced in Q\d+:groups/),
			expect.stringMatching(/groups lists Q\d+-8-.*, which does not belong there/),
			expect.stringContaining('lists the group "a", which is not free'),
		]);
	});
});

describe('with a waiting parent, a review and a trigger that listens', () => {
	let given: Awaited<ReturnType<typeof beginProcesses>>;
	let parents: string;
	let field: string;
	const unfit = () => `${given.order.id} has counts that do not fit its children`;
	async function changeOrder(from: string, to: string) {
		const key = `${given.ids.Orders}:records`;
		const record = String(await raw('HGET', key, given.order.id));
		expect(record).toContain(from);
		await raw('HSET', key, given.order.id, record.replace(from, to));
	}

	beforeEach(async () => {
		given = await beginProcesses(client);
		parents = `${given.ids.Lines}:parents`;
		[field] = (await raw('HKEYS', parents)) as string[];
		expect(await problems()).toEqual([]);
	});

	it.each([
		['"total":5', '"total":6'],
		['"skipped":1', '"skipped":0'],
		['"failed":1', '"failed":2'],
	])('notices a parent whose %s has become %s', async (from, to) => {
		await changeOrder(from, to);
		expect(await problems()).toEqual([unfit()]);
	});

	it.each(['completed', 'failed'])('notices a %s child that counts as skipped', async (status) => {
		await changeOrder(`"${status}":1`, `"${status}":0`);
		await changeOrder('"skipped":1', '"skipped":2');
		expect(await problems()).toEqual([unfit()]);
	});

	it('notices a parent that should have ended', async () => {
		await changeOrder('"total":5', '"total":5,"failFast":true');
		expect(await problems()).toEqual([`${given.order.id} waits for children that have decided it`]);
	});

	it('notices a wrong, a stray and a missing count of open children', async () => {
		await raw('HSET', parents, field, 3, 'Q1-9-AAAAAAAA 2', 1);
		expect((await problems()).sort()).toEqual([
			unfit(),
			`${parents} counts 1 open children of Q1-9-AAAAAAAA, but there are 0`,
			`${parents} counts 3 open children of ${given.order.id}, but there are 2`,
		]);
		await raw('DEL', parents);
		const uncounted = expect.stringContaining(`is not counted in ${parents}`);
		expect((await problems()).sort()).toEqual([unfit(), uncounted, uncounted]);
	});

	it('accepts deleted children, a deleted parent and a deleted queue of children', async () => {
		const run = await client.startRun();
		const parent = { queue: 'Orders', value: 'other' };
		const { resource } = await run.split(null, { parent, children: inLines([{ value: 1 }]) });
		await client.asPerson('Ann').queue('Orders').delete(resource.id);
		const finished = { conditions: [{ field: 'status', value: 'completed' }] } as const;
		expect(await client.queue('Lines').clear(finished)).toMatchObject({ done: 1 });
		expect(await problems()).toEqual([]);
		await client.queue('Lines').deleteQueue();
		expect(await problems()).toEqual([]);
	});

	it.each([
		['listeners = nil', 'does not raise the events that a trigger listens for'],
		[
			'listeners[next(state.listeners)].events.failed = nil',
			'does not raise the events that a trigger listens for',
		],
		['listeners.Q99 = { events = {} }', 'raises events for a trigger that does not listen to it'],
		['overdueAfter = nil', 'does not watch for overdue resources'],
	])('notices a queue with %s', async (change, fault) => {
		await changeState(given.ids.Orders, change);
		expect(await problems()).toEqual([`${given.ids.Orders} ${fault}`]);
	});

	it('notices a stranger among the listeners, and their loss', async () => {
		const entry = String(await raw('HGET', 'listeners', given.conditionId));
		const stranger = { ...JSON.parse(entry), queue: 'Q99', sources: [] };
		await raw('HSET', 'listeners', 'gone', JSON.stringify(stranger), 'garbled', '{');
		expect((await problems()).sort()).toEqual([
			'listeners lists garbled, which has no queue for its events',
			'listeners lists gone, which has no queue for its events',
		]);
		await raw('DEL', 'listeners');
		expect((await problems()).sort()).toEqual([
			`${given.ids.Orders} raises events for a trigger that does not listen to it`,
			`${given.ids.Claims} raises events for a trigger that does not listen to it`,
			`${given.events.id} is not the queue of events that listeners says`,
		]);
	});

	it('raises no false alarm while orders are split and fail fast, and triggers come and go', async () => {
		const work = ({ value }: { value: unknown }) => {
			if (value === 'poison') throw new FinalFailure('Poison');
		};
		const worker = client.queue('Lines').work(work, { concurrency: 20 });
		const hasFailed = async (id: string) =>
			(await client.queue('Orders').peekById(id))?.status === 'failed';
		const run = await client.startRun();
		const lines = Array.from({ length: 600 }, (_, at) => ({ value: at === 100 ? 'poison' : at }));
		for (let round = 0; round < 6; round++) {
			const parent = { queue: 'Orders', value: round };
			let isBusy = true;
			const busy = Promise.all([
				run
					.split(null, { parent, children: inLines(lines), failFast: round % 2 === 0 })
					.then(({ resource }) => waitFor(() => hasFailed(resource.id))),
				listen(client).then((trigger) => trigger.unpublish()),
			]).finally(() => (isBusy = false));
			while (isBusy) expect(await problems()).toEqual([]);
			await busy;
		}
		await worker.close();
	});
});

it('raises no false alarm while the namespace is in use', async () => {
	await client.createQueue('Busy', { retryDelayMs: 0, retentionMs: 200 });
	const queue = client.queue('Busy');
	let handled = 0;
	const worker = queue.work(
		async () => {
			await new Promise(setImmediate);
			if (++handled % 3 === 0) throw new Error('again');
		},
		{ concurrency: 20, tags: { any: ['a', 'b'] } },
	);
	for (let round = 0; round < 10; round++) {
		const creating = queue.create(
			Array.from({ length: 600 }, (_, n) => ({
				value: n,
				reference: `${round}-${n}`,
				tags: [n % 2 ? 'a' : 'b'],
				group: n % 3 ? undefined : `g${n % 50}`,
			})),
		);
		const passing = client.createQueue('Passing').then(() => client.queue('Passing').deleteQueue());
		expect(await problems()).toEqual([]);
		await Promise.all([creating, passing]);
	}
	await worker.close();
	expect(handled).toBeGreaterThan(500);
});
