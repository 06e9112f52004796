import { randomBytes } from 'node:crypto';
import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { connect, type Client } from '../../lib';
import { Launches } from '../../lib/launch';
import { backUp } from '../../lib/store/maintenance/backup';
import { Freeze } from '../../lib/store/maintenance/freeze';
import { restore } from '../../lib/store/maintenance/restore';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { Child } from '../../scripts/lib/child';
import { tempFolder } from '../../scripts/lib/temp';
import { startProxy } from '../support/proxy';
import { startRedis, type TestRedis } from '../support/redis';
import { setClock } from '../support/simulated-clock';
import { waitFor } from '../support/wait';
import { populate } from './populate';
import { beginProcesses, listen } from './processes';

const folder = tempFolder('backup');
const file = join(folder.path, 'whole.gz');
const clients: Client[] = [];
let redis: TestRedis;
let source: Client;

async function open(namespace: string, url = redis.url) {
	clients.push(await connect({ url, namespace }));
	return clients.at(-1)!;
}

beforeAll(async () => {
	redis = await startRedis({ args: ['--appendfsync', 'everysec'] });
	source = await open('source');
	await populate(source);
	await new Launches(source).setPool({ name: 'Robots', slots: 3 });
	await new Launches(source).setFlag({ name: 'Month end' });
	await source.createQueue('Large');
	await source.queue('Large').create([
		{ value: 'scan', files: [{ data: randomBytes(4 << 20) }] },
		...Array.from({ length: 5000 }, (_, n) => ({
			value: n,
			reference: `${n}`,
			tags: [`t${n % 99}`],
		})),
	]);
	await backUp(source.store, file);
});
afterAll(async () => {
	await Promise.all(clients.map((client) => client.close()));
	await Promise.all([redis.stop(), folder.remove()]);
});

/** Every key with what it holds, read without the code under test. */
async function dump({ store: { connection, keys } }: Client) {
	const READ = {
		hash: ['HGETALL'],
		zset: ['ZRANGE', 0, -1, 'WITHSCORES'],
		set: ['SMEMBERS'],
		list: ['LRANGE', 0, -1],
		stream: ['XRANGE', '-', '+'],
		string: ['GET'],
	};
	const found: Record<string, unknown> = {};
	for (const key of await connection.redis.keys(`${keys.prefix}*`)) {
		const name = key.slice(keys.prefix.length);
		if (/^(receipt:|catalog$|runs$|leases$)/.test(name)) continue;
		const type = (await connection.redis.type(key)) as keyof typeof READ;
		const [command, ...args] = READ[type];
		const reply = [await connection.redis.callBuffer(String(command), key, ...args)].flat(
			3,
		) as Buffer[];
		const items = reply.map((item) => item.toString('base64'));
		const pairs = items.flatMap((item, at) => (at % 2 ? [] : `${item} ${items[at + 1]}`));
		const content = type === 'hash' ? pairs.sort() : type === 'set' ? items.sort() : items;
		found[name] = [content.join(), await connection.redis.pexpiretime(key)];
	}
	return found;
}

async function command(args: string[], namespace: string, url = redis.url) {
	const main = join(__dirname, '../../lib/cli/main.ts');
	const env = {
		...process.env,
		RESOURCE_QUEUE_REDIS_URL: url,
		RESOURCE_QUEUE_NAMESPACE: namespace,
	};
	const child = new Child(process.execPath, ['--import', 'tsx', main, ...args], { env });
	return { code: await child.exited, output: child.output };
}

it('restores every key byte for byte, with its expiry, into another namespace', async () => {
	await source.store.connection.redis.set(`${source.store.keys.prefix}later`, 'x', 'EX', 9999);
	const path = join(folder.path, 'exact.gz');
	const before = await dump(source);
	const summary = { queues: 5, resources: 5020, archived: 0, isEncrypted: false };
	expect(await backUp(source.store, path)).toEqual(summary);
	expect((await stat(path)).mode & 0o077).toBe(0);

	const copy = await open('copy');
	expect(await restore(copy.store, path)).toEqual(summary);
	expect(await dump(copy)).toEqual(before);
	expect((await verifyNamespace(copy.store)).problems).toEqual([]);
	expect(await new Launches(copy).listPools()).toMatchObject([{ name: 'Robots' }]);
});

it('checks and backs up older data without migrating it', async () => {
	const { store } = await open('older');
	await restore(store, join(__dirname, 'fixtures/format-1.gz'));
	const path = join(folder.path, 'older.gz');
	expect(JSON.stringify(await command(['check'], 'older'))).toContain('every index agrees');
	expect(JSON.stringify(await command(['backup', path], 'older'))).toContain('Saved');
	expect(await store.connection.redis.hget(store.keys.catalog, 'format')).toBe('1');
	expect(String(gunzipSync(await readFile(path)))).toContain('"format":1');
});

it('gives back at no cost what was in hand, and leaves a parked run its resource', async () => {
	const copy = await open('hands');
	await restore(copy.store, file);
	const { resources } = await copy.queue('Invoices').peek();
	const state = (reference: string) => resources.find((each) => each.reference === reference);
	expect(state('abandoned')).toMatchObject({ status: 'new', attempt: 1, takenBy: null });
	const [parked] = await copy.listRuns({ parkedOnly: true });
	expect(state('parked')).toMatchObject({ takenBy: parked.id });
});

it("keeps groups' rates and pauses, which then end on time", async () => {
	const [original, copy] = [await open('limited'), await open('limited copy')];
	await original.createQueue('Calls', { groups: { rate: { count: 1, periodMs: 60_000 } } });
	await original.createQueue('Held back');
	await original.queue('Calls').create([...'aabb'].map((group) => ({ value: group, group })));
	await original.queue('Held back').create([{ value: 'x' }, { value: 'y' }]);
	const run = await original.startRun();
	const [a, b] = await run.getNext('Calls', { count: 2 });
	await run.complete(a);
	await run.postpone(b, { delayMs: 600_000, holdBack: 'group' });
	await run.postpone((await run.getNext('Held back'))[0], { delayMs: 600_000, holdBack: 'queue' });
	await run.end();
	const path = join(folder.path, 'limited.gz');
	await backUp(original.store, path);
	await restore(copy.store, path);

	expect(await copy.queue('Calls').groups()).toEqual(await original.queue('Calls').groups());
	const taker = await copy.startRun({ leaseMs: 3_600_000 });
	const takenAfter = async (ms: number) => {
		await setClock(copy, Date.parse(a.updatedAt) + ms);
		const taken = [
			...(await taker.getNext('Calls', { count: 9 })),
			...(await taker.getNext('Held back', { count: 9 })),
		];
		return taken.map(({ value }) => value).join('');
	};
	expect([await takenAfter(59_999), await takenAfter(60_000), await takenAfter(900_000)]).toEqual([
		'',
		'a',
		'bxy',
	]);
});

it('keeps a waiting parent, a review and waiting events, which then go on', async () => {
	const [original, copy] = [await open('processes'), await open('processes copy')];
	const { order, claim, small } = await beginProcesses(original);
	const path = join(folder.path, 'processes.gz');
	await backUp(original.store, path);
	await restore(copy.store, path);
	expect((await verifyNamespace(copy.store)).problems).toEqual([]);
	for (const { queue, id } of [order, claim])
		expect(await copy.queue(queue).peekById(id)).toEqual(await original.queue(queue).peekById(id));

	// The trigger is not back yet, and must hear of these too.
	const run = await copy.startRun();
	for (const line of await run.getNext('Lines', { count: 9 })) await run.complete(line);
	await copy.asPerson('Ann').queue('Claims').review(claim.id, { decision: 'approved', value: 25 });
	const [approved] = await run.getNext('Claims');
	expect(await run.requestReview(approved)).toMatchObject({
		approved: true,
		resource: { value: 25 },
	});
	await run.complete(approved);
	expect((await copy.queue('Reports').peek()).resources).toMatchObject([
		{ value: 'order', children: { total: 5, open: 0, completed: 3, failed: 1, skipped: 1 } },
	]);

	const heard: string[] = [];
	const trigger = await listen(copy, async (eventRun, { queue, id }) => {
		const { type, resourceId, resource } = await copy.queue(queue).event(id);
		await eventRun.end();
		heard.push(`${type} ${resourceId} ${resource?.value}`);
	});
	await waitFor(() => heard.length >= 4);
	await trigger.close();
	expect(heard.sort()).toEqual([
		`completed ${claim.id} 25`,
		`completed ${small.id} 5`,
		`failed ${order.id} order`,
		`review ${claim.id} 30000`,
	]);
	expect((await verifyNamespace(copy.store)).problems).toEqual([]);
});

it('takes one instant of a namespace in use, whose work goes on unharmed', async () => {
	const busy = await open('busy');
	await Promise.all([busy.createQueue('In'), busy.createQueue('Out')]);
	await busy.queue('In').create(Array.from({ length: 3000 }, (_, value) => ({ value })));
	const errors: Error[] = [];
	const worker = busy.queue('In').work(
		async (resource, run) => {
			await run.complete(resource, { handOff: [{ queue: 'Out', resources: [{ value: 1 }] }] });
		},
		{ concurrency: 4, onError: (error) => errors.push(error) },
	);
	await waitFor(async () => (await busy.queue('Out').counts()).total > 50, { intervalMs: 1 });
	const path = join(folder.path, 'busy.gz');
	await backUp((await open('busy')).store, path);
	await waitFor(async () => (await busy.queue('Out').counts()).total === 3000);
	await worker.close();
	expect(errors).toEqual([]);

	const copy = await open('busy copy');
	await restore(copy.store, path);
	expect((await verifyNamespace(copy.store)).problems).toEqual([]);
	const { completed } = await copy.queue('In').counts();
	expect(completed).toBeLessThan(3000);
	expect((await copy.queue('Out').counts()).total).toBe(completed);
});

it('lets work go on when a backup dies, and that backup cannot then finish', async () => {
	const client = await open('dies');
	await client.createQueue('Q');
	const hold = new Freeze(client.store, 'backup');
	await hold.call('begin');
	await expect(backUp(client.store, join(folder.path, 'second.gz'))).rejects.toThrow('under way');
	// As ten seconds later.
	await client.store.connection.redis.hincrby(client.store.keys.catalog, 'hold', -9700);
	expect(await client.queue('Q').create([{ value: 1 }])).toHaveLength(1);
	await expect(hold.call('names', ['0'])).rejects.toThrow('lost its hold');
});

it('keeps the earlier file when Redis restarts during a backup', async () => {
	const own = await startRedis({ args: ['--appendonly', 'yes', '--appendfsync', 'always'] });
	const proxy = await startProxy(own);
	const client = await open('restarts', proxy.url);
	await populate(client);
	const path = join(folder.path, 'kept.gz');
	await writeFile(path, 'earlier');

	const crash = proxy.cutBeforeReply(/\r\nread\r\n/).then(() => proxy.refuse());
	const backup = backUp(client.store, path).catch((error: Error) => error.message);
	await crash;
	await own.restart();
	await proxy.heal();
	expect(await backup).toContain('lost its hold');
	expect(await readFile(path, 'utf8')).toBe('earlier');
	expect((await readdir(folder.path)).filter((name) => name.includes('partial'))).toEqual([]);
	expect((await client.queue('Payments').counts()).total).toBe(1);
	await client.close();
	await Promise.all([proxy.stop(), own.stop()]);
});

it('refuses a cut-off, damaged, foreign or newer file before it changes anything', async () => {
	const target = await open('guarded');
	await target.createQueue('Mine');
	const whole = await readFile(file);
	const lines = gunzipSync(whole).toString().split('\n');
	const rezip = (changed: string[]) => gzipSync(changed.join('\n'), { level: 0 });
	const flipped = Buffer.from(whole);
	flipped[whole.length >> 1] ^= 1;
	const cases: Array<[Buffer, string]> = [
		[whole.subarray(0, whole.length >> 1), 'cut off'],
		[whole.subarray(0, -1), 'cut off'],
		[flipped, 'damaged'],
		[rezip(lines.toSpliced(5, 1)), 'damaged'],
		[rezip(lines.toSpliced(-2, 1)), 'cut off'],
		[Buffer.alloc(0), 'not a backup'],
		[Buffer.from('id,amount\n1,2\n'), 'not a backup'],
		[rezip(lines.with(0, lines[0].replace(/"format":\d+/, '"format":99'))), 'newer version'],
	];
	const path = join(folder.path, 'bad.gz');
	for (const [bytes, message] of cases) {
		await writeFile(path, bytes);
		await expect(restore(target.store, path, { replace: true })).rejects.toThrow(message);
	}
	await expect(restore(target.store, `${path}.missing`)).rejects.toThrow('ENOENT');
	expect(await target.listQueueNames()).toEqual(['Mine']);
});

it('restores over existing data only when told to, and then leaves none of it', async () => {
	const target = await open('occupied');
	await target.createQueue('Mine');
	await target.queue('Mine').create([{ value: 1, tags: ['old'] }]);
	await expect(restore(target.store, file)).rejects.toThrow('--replace');
	expect((await target.queue('Mine').counts()).total).toBe(1);

	await restore(target.store, file, { replace: true });
	await expect(target.queue('Mine').counts()).rejects.toMatchObject({ code: 'queueNotFound' });
	expect(await verifyNamespace(target.store)).toMatchObject({ problems: [], resources: 5020 });
});

it('shuts a half-restored namespace until a restore succeeds, even through lost replies', async () => {
	const small = await startRedis({ args: ['--maxmemory', '3mb'] });
	const proxy = await startProxy(small);
	const client = await open('half', proxy.url);
	await expect(restore(client.store, file)).rejects.toMatchObject({ code: 'redisFull' });
	await expect(client.listQueueNames()).rejects.toThrow('restore was interrupted');
	await expect(backUp(client.store, `${file}.half`)).rejects.toThrow('restore was interrupted');
	expect((await command(['check'], 'half', small.url)).output).toMatch(/PROBLEM +Data: .*restore/);

	await client.store.connection.redis.config('SET', 'maxmemory', '0');
	const cuts = [/RPUSH/, /XADD/, /\r\nfinish\r\n/].map((request) => proxy.cutBeforeReply(request));
	await restore(client.store, file);
	await Promise.all(cuts);
	expect(await verifyNamespace(client.store)).toMatchObject({ problems: [], resources: 5020 });
	expect(await client.store.connection.redis.llen(`${client.store.keys.prefix}Q4:failures`)).toBe(
		2,
	);
	await client.close();
	await Promise.all([proxy.stop(), small.stop()]);
});

it('backs up, restores and checks from the command line', async () => {
	const path = join(folder.path, 'cli.gz');
	const [saved, mistyped] = await Promise.all([
		command(['backup', path], 'source'),
		command(['backup', path], 'sorce'),
	]);
	expect(saved).toEqual({ code: 0, output: `Saved 5,020 resources in 5 queues to ${path}\n` });
	expect(mistyped).toEqual({ code: 1, output: expect.stringContaining('nothing to back up') });
	expect((await command(['restore', path], 'cli')).output).toContain('Restored 5,020 resources');

	const healthy = await command(['check'], 'cli');
	expect(healthy.output).toMatch(/Version: \w+ \d.*\n.*append-only.*\n.*Eviction: none/);
	expect(healthy.output).toContain('5,020 resources in 5 queues, and every index agrees');
	expect(healthy.code).toBe(0);

	const { connection, keys } = (await open('cli')).store;
	await connection.redis.zremrangebyscore(`${keys.prefix}Q5:ready`, 7, 7);
	await connection.redis.config(
		'SET',
		'appendonly',
		'no',
		'maxmemory',
		'9gb',
		'maxmemory-policy',
		'allkeys-lru',
	);
	const sick = await command(['check'], 'cli');
	expect(sick.output).toMatch(/PROBLEM +Persistence: .*neither an append-only file nor a replica/);
	expect(sick.output).toMatch(/PROBLEM +Eviction: .*allkeys-lru/);
	expect(sick.output).toMatch(/PROBLEM +Q5-7-\w+ is missing/);
	expect(sick.code).toBe(1);
});
