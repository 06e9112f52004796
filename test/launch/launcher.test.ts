import { Queue as BullQueue } from 'bullmq';
import { Redis } from 'ioredis';
import type { ConnectOptions } from '../../lib';
import { freePort, startRedis, type TestRedis } from '../support/redis';
import { sleep, waitFor } from '../support/wait';
import { values, World, type Execution } from './support';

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
const launchQueues = async () =>
	(await admin.keys(`*${world.address.namespace}*:bull:launches-*:meta`)).map((key) =>
		key.split(':').at(-2)!,
	);
const openLaunchQueue = (name: string) =>
	new BullQueue(name, { connection: admin, prefix: world.client.store.keys.bullPrefix }).on(
		'error',
		() => undefined,
	);

test('fifty triggers use the connections of one, and leave nothing behind', async () => {
	await world.queue('Work');
	const before = await waitFor(async () => (await connections()) === 2 && 2);
	const triggers = [await world.trigger('First', { queues }, { work })];
	await waitFor(async () => (await connections()) === before + 4);
	for (let index = 1; index < 50; index++)
		triggers.push(await world.trigger(`W${index}`, { queues }, { work }));
	await world.client.queue('Work').create(values(200));
	await waitFor(async () => (await world.client.queue('Work').counts()).completed === 200);
	expect(await connections()).toBe(before + 4);

	await Promise.all(triggers.map((trigger) => trigger.close()));
	// The subscriber is the client's, and closes with it.
	await waitFor(async () => (await connections()) === before + 1);
	expect(await launchQueues()).toEqual([]);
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
	await world.queue('Work');
	await world.trigger('A', { queues });
	await sleep(500);
	const monitor = await admin.monitor();
	let sent = 0;
	monitor.on('monitor', (_time, _args, source) => void (source !== 'lua' && sent++));
	await sleep(3000);
	monitor.disconnect();
	expect(sent).toBeLessThanOrEqual(3);
});

test('housekeeping removes finished resources and the remains of dead hosts', async () => {
	const queue = await world.queue('Unwatched', 1, { retentionMs: 50 });
	const run = await world.client.startRun();
	await run.complete((await run.getNext('Unwatched'))[0]);
	const { id } = await queue.info();
	const { prefix } = world.client.store.keys;
	await openLaunchQueue('launches-dead').add('launch', {});
	await admin.zadd(`${prefix}launch:hosts`, 1, 'dead');
	// Retention is seen to once a second.
	await sleep(1100);

	await world.trigger('A', { mode: 'time', times: [{ at: '03:00' }] });
	await waitFor(async () => (await admin.exists(`${prefix}${id}:records`)) === 0);
	const [own, ...others] = await launchQueues();
	expect(others).toEqual([]);
	expect(await openLaunchQueue(own).getJobSchedulers()).toMatchObject([{ name: 'housekeeping' }]);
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
	await openLaunchQueue('intake').add('Work', { value: 1 });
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
			const trigger = await world.trigger('A', { queues });
			const notBefore = realNow() + 300;
			await queue.create([{ value: 1, notBefore }]);
			expect((await trigger.nth(1)).startedAt).toBeGreaterThanOrEqual(notBefore);
			await trigger.close();
		} finally {
			Date.now = realNow;
		}
	},
);

async function throughIntake(address: ConnectOptions) {
	const there = await waitFor(() => World.open(address));
	const { link, keys } = there.client.store;
	const connection = link.open({});
	try {
		await there.queue('Work');
		const trigger = await there.trigger('A', { queues }, { work });
		const intake = new BullQueue('intake', { connection, prefix: keys.bullPrefix });
		await intake.add('Work', { value: 'there', notBefore: Date.now() + 100 });
		expect((await trigger.nth(1)).resources).toMatchObject([{ value: 'there' }]);
		expect(trigger.errors).toEqual([]);
	} finally {
		connection.disconnect();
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
