import { Queue as BullQueue } from 'bullmq';
import { Redis } from 'ioredis';
import type { ConnectOptions } from '../../lib';
import { BEAT_MS } from '../../lib/launch/launcher';
import { freePort, startRedis, type TestRedis } from '../support/redis';
import { sleep, waitFor } from '../support/wait';
import { values, World, type Execution, type TestTrigger } from './support';

let redis: TestRedis;
let admin: Redis;
let world: World;
const servers: TestRedis[] = [];
beforeAll(async () => {
	servers.push((redis = await startRedis({ args: ['--appendonly', 'yes'] })));
	admin = new Redis(redis.url).on('error', () => undefined);
});
afterAll(async () => {
	admin.disconnect();
	await Promise.all(servers.map((server) => server.stop()));
});
beforeEach(async () => void (world = await World.open({ url: redis.url })));
afterEach(() => world.close());

const queues = ['Work'];
const work = ({ run }: Execution) => run.end();
const connections = async () =>
	String(await admin.client('LIST'))
		.trim()
		.split('\n').length;
const openIntake = () =>
	new BullQueue('intake', { connection: admin, prefix: world.client.store.keys.bullPrefix }).on(
		'error',
		() => undefined,
	);

const isLaunchTimer = ([callback]) => String(callback).includes('evaluateWhenDue');

/** A launcher's beat would hide a wake-up that never comes, so these tests call it off. */
async function withoutBeat(activating: () => Promise<TestTrigger>) {
	const intervals = jest.spyOn(globalThis, 'setInterval');
	const trigger = await activating();
	const beats = intervals.mock.results.filter((_, at) => intervals.mock.calls[at][1] === BEAT_MS);
	intervals.mockRestore();
	expect(beats).toHaveLength(1);
	clearInterval(beats[0].value);
	return trigger;
}

test('fifty triggers use the connections of one, and leave nothing behind', async () => {
	await world.queue('Work');
	const before = await waitFor(async () => (await connections()) === 3 && 3);
	const triggers = [await world.trigger('First', { queues }, { work })];
	await waitFor(async () => (await connections()) === before + 3);
	for (let index = 1; index < 50; index++)
		triggers.push(await world.trigger(`W${index}`, { queues }, { work }));
	await world.client.queue('Work').create(values(200));
	await waitFor(async () => (await world.client.queue('Work').counts()).completed === 200);
	expect(await connections()).toBe(before + 3);

	await Promise.all(triggers.map((trigger) => trigger.close()));
	// The subscriber is the client's, and closes with it.
	await waitFor(async () => (await connections()) === before + 1);
	expect(await world.launches.listConditions()).toEqual([]);
});

test('a trigger can be activated and closed while another is never idle', async () => {
	await world.queue('Work', 50, { maxAttempts: null });
	const giveBack = ({ run }: Execution) => run.end({ outcome: 'abandoned' });
	const busy = await world.trigger('Busy', { queues, maxParallel: 20 }, { work: giveBack });
	await busy.nth(50);
	await world.queue('Other', 1);
	const other = await world.trigger('Other', { queues: ['Other'] }, { work });
	await other.nth(1);
	await busy.close();
	await waitFor(async () => (await world.client.queue('Work').counts()).ready === 50);
});

test('an idle trigger does not poll', async () => {
	const queue = await world.queue('Work');
	const trigger = await withoutBeat(() => world.trigger('A', { queues }));
	await sleep(500);
	const monitor = await admin.monitor();
	let scripts = 0;
	monitor.on('monitor', (_time, [command, ...words], source) => {
		const isOurs = words.includes(world.client.store.keys.catalog);
		if (source !== 'lua' && isOurs && /^(eval|fcall)/i.test(command)) scripts++;
	});
	await sleep(3000);
	expect(scripts).toBe(0);
	// It was awake all along, and the monitor was listening.
	await queue.create(values(1));
	await trigger.nth(1);
	await waitFor(() => scripts > 0);
	monitor.disconnect();
});

test('starts follow a limit of 1 in 500 ms', async () => {
	await world.queue('Work', 8);
	const timers = jest.spyOn(globalThis, 'setTimeout');
	const settings = { queues, rateLimit: { count: 1, periodMs: 500 } };
	const starts: number[] = [];
	const noteStart = async ({ run }: Execution) => {
		starts.push((await run.info())!.startedAt);
		await run.end();
	};
	await withoutBeat(() => world.trigger('A', settings, { work: noteStart }));
	await waitFor(() => starts.length === 8);
	const asked = timers.mock.calls.filter(isLaunchTimer).map(([, ms]) => ms);
	timers.mockRestore();
	for (let at = 1; at < 8; at++) expect(starts[at] - starts[at - 1]).toBeGreaterThanOrEqual(500);
	// How late a timer fires is up to the machine. What the launcher asks for is not.
	expect(asked).not.toEqual([]);
	expect(Math.max(...asked)).toBeLessThanOrEqual(502);
});

test('retention frees a full Redis, in a queue that has no trigger', async () => {
	const queue = await world.queue('Unwatched', 0, { retentionMs: 2000 });
	await world.trigger('A', { mode: 'time', times: [{ at: '03:00' }] });
	const used = async () => Number(/used_memory:(\d+)/.exec(await admin.info('memory'))![1]);
	const limit = (await used()) + 10e6;
	await queue.create(Array.from({ length: 100 }, () => ({ value: 'x'.repeat(200_000) })));
	const run = await world.client.startRun();
	for (let left = 100; left > 0; left--) await run.complete((await run.getNext('Unwatched'))[0]);
	await run.end();
	await admin.config('SET', 'maxmemory', String(limit));
	try {
		await expect(admin.set('spare', 1)).rejects.toThrow('OOM');
		// Nothing here touches the queue, which would do the same work.
		await waitFor(async () => (await used()) < limit, { timeoutMs: 60_000 });
		expect(await queue.create([{ value: 'fits' }])).toMatchObject([{ created: true }]);
	} finally {
		await admin.config('SET', 'maxmemory', '0');
	}
});

test('BullMQ holds the intake and nothing else', async () => {
	await world.queue('Work', 3);
	await (await world.trigger('A', { queues }, { work })).nth(3);
	const { bullPrefix } = world.client.store.keys;
	const names = async () =>
		(await admin.keys(`${bullPrefix}:*`)).map((key) => key.slice(bullPrefix.length).split(':')[1]);
	await waitFor(async () => (await names()).length > 0);
	expect(new Set(await names())).toEqual(new Set(['intake']));
});

test('it goes on after Redis is killed and restarted', async () => {
	const queue = await world.queue('Work', 2);
	const trigger = await world.trigger('A', { queues });
	const { run } = await trigger.nth(1);
	await redis.kill();
	const ending = run.end().catch(() => undefined);
	await sleep(300);
	await redis.restart();
	await ending;
	await waitFor(() => trigger.executions.length === 2);
	expect(await queue.counts()).toMatchObject({ completed: 1, held: 1 });
});

test('it registers again, and takes jobs in again, after Redis has lost its data', async () => {
	await world.queue('Work');
	const trigger = await world.trigger('A', { queues }, { work });
	await admin.flushall();
	await redis.restart();
	await waitFor(async () => (await world.launches.listConditions()).length === 1);
	await world.queue('Work');
	await openIntake().add('Work', { value: 1 });
	await waitFor(() => trigger.executions.length === 1);
});

test('it works the queue off while Redis is full', async () => {
	const queue = await world.queue('Work', 5);
	await world.trigger('A', { queues, flagsSet: ['Go'] }, { work });
	await admin.config('SET', 'maxmemory', '1');
	try {
		await world.launches.setFlag({ name: 'Go' });
		await waitFor(async () => (await queue.counts()).completed === 5);
	} finally {
		await admin.config('SET', 'maxmemory', '0');
	}
});

test.each([-3_600_000, 3_600_000])(
	'a host whose clock is %d ms off starts on time',
	async (offMs) => {
		const queue = await world.queue('Work');
		const realNow = Date.now;
		Date.now = () => realNow() + offMs;
		try {
			const trigger = await withoutBeat(() => world.trigger('A', { queues }));
			const timers = jest.spyOn(globalThis, 'setTimeout');
			const notBefore = realNow() + 2000;
			await queue.create([{ value: 1, notBefore }]);
			expect((await trigger.nth(1)).startedAt).toBeGreaterThanOrEqual(notBefore);
			const asked = timers.mock.calls.filter(isLaunchTimer).map(([, ms]) => ms);
			timers.mockRestore();
			expect(asked).not.toEqual([]);
			expect(Math.max(...asked)).toBeLessThanOrEqual(2002);
			await trigger.close();
		} finally {
			Date.now = realNow;
		}
	},
);

async function throughIntake(address: ConnectOptions) {
	const there = await waitFor(() => World.open(address));
	const { connection, keys } = there.client.store;
	const own = connection.open({});
	try {
		await there.queue('Work');
		const trigger = await there.trigger('A', { queues }, { work });
		const intake = new BullQueue('intake', { connection: own, prefix: keys.bullPrefix });
		await intake.add('Work', { value: 'there', notBefore: Date.now() + 100 });
		expect((await trigger.nth(1)).resources).toMatchObject([{ value: 'there' }]);
		expect(trigger.errors).toEqual([]);
	} finally {
		own.disconnect();
		await there.close();
	}
}

test('it works through Sentinel', async () => {
	const config = `sentinel monitor main ${redis.host} ${redis.port} 1\n`;
	const sentinel = await startRedis({ config, args: ['--sentinel'] });
	servers.push(sentinel);
	const hosts = [{ host: sentinel.host, port: sentinel.port }];
	await throughIntake({ sentinel: { name: 'main', hosts } });
});

test('it works on a cluster', async () => {
	const busPort = String(await freePort());
	const args = [
		'--cluster-enabled',
		'yes',
		'--cluster-port',
		busPort,
		'--cluster-announce-ip',
		'127.0.0.1',
	];
	const node = await startRedis({ args });
	servers.push(node);
	const direct = new Redis(node.url);
	await direct.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
	await waitFor(async () => String(await direct.call('CLUSTER', 'INFO')).includes('state:ok'));
	direct.disconnect();
	await throughIntake({ cluster: { hosts: [{ host: node.host, port: node.port }] } });
});
