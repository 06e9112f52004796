import { Queue as BullQueue } from 'bullmq';
import { Redis } from 'ioredis';
import { join } from 'node:path';
import { connect } from '../../lib';
import { FORMAT } from '../../lib/store/core/layout';
import { restore } from '../../lib/store/maintenance/restore';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { Transport } from '../../lib/store/redis/transport';
import { startRedis, type TestRedis } from '../support/redis';

let redis: TestRedis;
let admin: Redis;
let prefix: string;
beforeAll(async () => {
	redis = await startRedis({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });
	admin = new Redis(redis.url).on('error', () => undefined);
});
afterEach(() => jest.restoreAllMocks());
afterAll(async () => {
	admin.disconnect();
	await redis.stop();
});

/** Format 1 with what a backup leaves out: launch queues, with enough jobs to need several pages. */
async function storeFormat1() {
	await admin.flushall();
	const client = await connect({ url: redis.url });
	const { keys } = client.store;
	await restore(client.store, join(__dirname, 'fixtures/format-1.gz'));
	await client.close();
	prefix = keys.prefix;
	const bull = (name) => new BullQueue(name, { connection: admin, prefix: keys.bullPrefix });
	await bull('launches-dead').addBulk(Array(2500).fill({ name: 'launch', data: {} }));
	await bull('launches-other').upsertJobScheduler('housekeeping', { every: 60_000 });
	await bull('intake').add('Invoices', { value: 'waiting' }, { jobId: 'kept' });
	await admin.zadd(`${prefix}launch:hosts`, 1, 'dead');
	await admin.hset(`${prefix}launch:workflow:w9`, 'spell', 'as stored');
	// Closing a client must not have begun the work.
	await admin.hset(keys.catalog, 'format', 1);
	expect(await admin.hexists(keys.catalog, 'migration')).toBe(0);
	return readResources();
}

const readResources = () =>
	Promise.all(['records', 'values', 'results'].map((key) => admin.hgetall(`${prefix}Q2:${key}`)));

async function expectMigrated(resources) {
	expect(await admin.hmget(`${prefix}catalog`, 'format', 'migration')).toEqual([`${FORMAT}`, null]);
	expect(await admin.keys(`${prefix}bull:launches-*`)).toEqual([]);
	expect(await admin.exists(`${prefix}launch:hosts`, `${prefix}aliases`)).toBe(0);
	expect(await admin.hgetall(`${prefix}launch:workflow:w9`)).toEqual({ streak: 'as stored' });
	expect(await admin.exists(`${prefix}bull:intake:kept`)).toBe(1);
	expect(resources[0]).not.toEqual({});
	expect(await readResources()).toEqual(resources);
	const client = await connect({ url: redis.url });
	expect((await verifyNamespace(client.store)).problems).toEqual([]);
	await client.close();
}

/** Runs `afterPage` each time that Redis has done a page. */
function onEachPage(afterPage: () => unknown) {
	const { call } = Transport.prototype;
	jest.spyOn(Transport.prototype, 'call').mockImplementation(async function (script, ...rest) {
		const reply = await call.call(this, script, ...rest);
		if (script.path === 'core/migrate') await afterPage();
		return reply;
	});
}
const connectOnce = async () => (await connect({ url: redis.url })).close();

test('the first connection migrates in pages, and later ones have nothing to do', async () => {
	const resources = await storeFormat1();
	const jobsLeft: number[] = [];
	onEachPage(async () => jobsLeft.push((await admin.keys(`${prefix}bull:launches-*`)).length));
	await connectOnce();
	expect(jobsLeft[0]).toBeGreaterThan(1000);
	const pages = jobsLeft.length;
	await expectMigrated(resources);
	expect(jobsLeft).toHaveLength(pages);
});

test('a host may die after any page, and the next one goes on', async () => {
	const resources = await storeFormat1();
	onEachPage(() => Promise.reject(new Error('The host died')));
	let deaths = 0;
	for (; deaths === 0 || (await admin.hexists(`${prefix}catalog`, 'migration')); deaths++) {
		await expect(connectOnce()).rejects.toThrow('The host died');
		// From the first page on, the older version refuses the data.
		expect(await admin.hget(`${prefix}catalog`, 'format')).toBe(`${FORMAT}`);
	}
	expect(deaths).toBeGreaterThan(4);
	await expectMigrated(resources);
});

test('Redis may be killed in the middle', async () => {
	const resources = await storeFormat1();
	let pages = 0;
	onEachPage(async () => {
		if (++pages !== 2) return;
		await redis.kill();
		await redis.restart();
	});
	await connectOnce();
	expect(pages).toBeGreaterThan(2);
	await expectMigrated(resources);
});

test('several hosts may connect at once, and none works before the end', async () => {
	const resources = await storeFormat1();
	const unfinished = await Promise.all(
		Array.from({ length: 4 }, async () => {
			await connectOnce();
			return admin.hexists(`${prefix}catalog`, 'migration');
		}),
	);
	expect(unfinished).toEqual([0, 0, 0, 0]);
	await expectMigrated(resources);
});

test('a full Redis is migrated too', async () => {
	const resources = await storeFormat1();
	await admin.config('SET', 'maxmemory', '1');
	await connectOnce().finally(() => admin.config('SET', 'maxmemory', '0'));
	await expectMigrated(resources);
});

test('keys that Redis would have expired or evicted are kept for the rest of their time', async () => {
	await storeFormat1();
	await admin.set(`${prefix}session:signed-in`, 'admin', 'EX', 600);
	await admin.set(`${prefix}bull:intake:1:lock`, 'token', 'EX', 600);
	const client = await connect({ url: redis.url });
	expect(await client.access.identify({ sessionHash: 'signed-in' })).toEqual({ key: null });
	await client.close();
	expect(await admin.ttl(`${prefix}session:signed-in`)).toBe(-1);
	expect(await admin.ttl(`${prefix}bull:intake:1:lock`)).toBeGreaterThan(0);
	const endsAt = Number(await admin.zscore(`${prefix}expiries`, 'session:signed-in'));
	expect(Math.abs(endsAt - Date.now() - 600_000)).toBeLessThan(120_000);
});

test('a key that was revoked before the update stays so after a restore', async () => {
	await storeFormat1();
	const [[hash, stored]] = Object.entries(await admin.hgetall(`${prefix}accessKeys`));
	await admin.hdel(`${prefix}accessKeys`, hash);
	const entry = ['actor', '["person","Admin"]', 'action', 'key.revoke', 'queue', ''];
	await admin.xadd(`${prefix}audit`, '*', ...entry, 'details', JSON.parse(stored).about);
	// As the command connects, which migrates nothing.
	const client = await connect({ url: redis.url }, false);
	await restore(client.store, join(__dirname, 'fixtures/format-1.gz'), { replace: true });
	expect(await client.access.listKeys()).toEqual([]);
	await client.close();
});

test('a loop of failed queues is broken at its newest queue, and the audit log says so', async () => {
	await storeFormat1();
	const id = (await admin.hget(`${prefix}names`, 'rejects'))!;
	const loop = `local state = cmsgpack.unpack(redis.call('HGET', KEYS[1], ARGV[1]))
		state.failedQueue = 'invoices'
		redis.call('HSET', KEYS[1], ARGV[1], cmsgpack.pack(state))`;
	await admin.eval(loop, 1, `${prefix}catalog`, id);
	const about = JSON.parse((await admin.hget(`${prefix}about`, id))!);
	await admin.hset(`${prefix}about`, id, JSON.stringify({ ...about, failedQueue: 'Invoices' }));

	const client = await connect({ url: redis.url });
	const [invoices, rejects] = await Promise.all(
		['Invoices', 'Rejects'].map((name) => client.queue(name).info()),
	);
	expect([invoices.failedQueue, rejects.failedQueue]).toEqual([null, 'Invoices']);
	expect(await client.readAudit({ limit: 1 })).toMatchObject([
		{ queue: 'Invoices', actor: { type: 'system' }, details: { failedQueue: null } },
	]);
	await client.close();
});

test('every ready resource with a high priority is indexed by its age', async () => {
	await admin.flushall();
	const client = await connect({ url: redis.url });
	const { id } = await client.createQueue('Ranked');
	const resources = Array.from({ length: 1300 }, (_, value) => ({
		value,
		priority: 99 + (value % 13),
	}));
	await client.queue('Ranked').create(resources);
	const { keys } = client.store;
	await client.close();
	await admin.multi().del(`${keys.prefix}${id}:prioritized`).hset(keys.catalog, 'format', 1).exec();
	await connectOnce();
	expect(await admin.zcard(`${keys.prefix}${id}:prioritized`)).toBe(1200);
});

test('groups are put into stages, and then go on in order', async () => {
	await admin.flushall();
	let client = await connect({ url: redis.url });
	const { id } = await client.createQueue('Grouped');
	const names = Array.from({ length: 200 }, (_, at) => `group ${at}`);
	const rounds = [1, 2, 3].flatMap((value) => names.map((group) => ({ value, group })));
	const [delayed] = await client
		.queue('Grouped')
		.create([
			{ value: 1, group: 'delayed', notBefore: Date.now() + 3_600_000 },
			{ value: 2, group: 'delayed' },
			...rounds,
		]);
	const { id: runId } = await client.startRun({ leaseMs: 3_600_000 });
	const [held] = await client.joinRun(runId).getNext('Grouped');

	// Format 1 had no stage in a member, and whichever had the turn was not blocked, even if delayed.
	const own = `${client.store.keys.prefix}${id}:`;
	const members = await admin.zrange(`${own}groups`, 0, -1);
	const record = (await admin.hget(`${own}records`, delayed.id))!;
	const unblocked = record.replace(/"blocked":true,|,"blocked":true/, '');
	expect(unblocked).not.toBe(record);
	await admin
		.multi()
		.del(`${own}groups`)
		.zadd(`${own}groups`, ...members.flatMap((member) => [0, member.replace(/\0\d\0/, '\0')]))
		.hset(`${own}records`, delayed.id, unblocked)
		.hset(`${own}turns`, { delayed: delayed.id, [held.group!]: held.id })
		.hset(client.store.keys.catalog, 'format', 1)
		.exec();

	const before = client;
	client = await connect({ url: redis.url });
	expect([await admin.exists(`${own}turns`), await admin.zrange(`${own}groups`, 0, -1)]).toEqual([
		0,
		members,
	]);
	expect((await verifyNamespace(client.store)).problems).toEqual([]);
	const run = await client.startRun();
	const serve = async () => {
		const taken = await run.getNext('Grouped', { count: 1000 });
		await Promise.all(taken.map((resource) => run.complete(resource)));
		return taken.map(({ value }) => value).join('');
	};
	expect([await serve(), await serve(), await serve()]).toEqual(
		[...'123'].map((value) => value.repeat(199)),
	);
	await client.joinRun(runId).complete(held);
	await client.asPerson('Operator').queue('Grouped').requeue(delayed.id, { clearNotBefore: true });
	expect([await serve(), await serve(), await serve()]).toEqual(['12', '23', '']);
	await Promise.all([before.close(), client.close()]);
});
