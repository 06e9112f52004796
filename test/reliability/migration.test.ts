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
