// What hosted services and package updates do to us.
import { Queue as BullQueue } from 'bullmq';
import { build } from 'esbuild';
import { Redis } from 'ioredis';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { backUpNamespace, checkHealth, restoreNamespace } from '../../lib/client/maintenance';
import { Intake } from '../../lib/jobs/intake';
import { resolveAddress } from '../../lib/store/redis/options';
import { run } from '../../scripts/lib/child';
import { waitFor } from '../support/wait';
import { addressOf, ask } from './servers';
import { makeQueue, useServers } from './setup';

const own = useServers();

it('never runs INFO inside a script', async () => {
	const redis = await own.redis();
	const admin = new Redis(redis.url);
	const monitor = await admin.monitor();
	own.atEnd(async () => [admin, monitor].forEach((each) => each.disconnect()));
	const inScripts = new Set<string>();
	monitor.on(
		'monitor',
		(_, [name], source) => source === 'lua' && inScripts.add(name.toUpperCase()),
	);

	const client = await own.client(redis);
	await (await makeQueue(client, 'Work')).create([{ value: 1, tags: ['a'] }]);
	const path = join(redis.dir, 'backup.gz');
	await backUpNamespace(client, path);
	await restoreNamespace(client, path, { replace: true });
	await Array.fromAsync(checkHealth(client));
	await client.queue('Work').deleteQueue();
	await admin.hset(client.store.keys.catalog, 'format', 1);
	await client.listQueues();
	await waitFor(() => inScripts.has('XRANGE') && inScripts.has('HRANDFIELD'));
	expect([...inScripts]).not.toContain('INFO');
});

it('takes valkey:// for redis://', async () => {
	const redis = await own.redis();
	const client = await own.client({ url: redis.url.replace('redis:', 'valkey:') });
	expect(await client.listQueues()).toEqual([]);
	expect(resolveAddress({ url: 'valkeys://example.test' }).tls).toBe(true);
});

it('moves the intake and Create to the new master after a failover behind one address', async () => {
	const first = await own.redis();
	const second = await own.replica(first, first);
	const address = await own.proxy(first);
	const client = await own.client(address);
	const queue = await makeQueue(client, 'Work');
	const intake = new Intake(client.store);
	own.atEnd(async () => intake.disconnect());
	await intake.start();
	const addJob = async (server: typeof first) => {
		const prefix = client.store.keys.bullPrefix;
		const jobs = new BullQueue('intake', { prefix, connection: addressOf(server) });
		await jobs.add('Work', { value: server.port }).finally(() => jobs.close());
	};
	await addJob(first);
	await waitFor(async () => (await queue.counts()).total === 1);

	await ask(first, ['FAILOVER']);
	await waitFor(async () => String(await ask(second, ['INFO'])).includes('state=online'));
	address.retarget(second);
	await queue.create([{ value: 'direct' }]);
	await addJob(second);
	await waitFor(async () => (await queue.counts()).total === 3, { timeoutMs: 40_000 });
});

it('goes on working when the folder of the package is taken away', async () => {
	const redis = await own.redis();
	const folder = join(redis.dir, 'package');
	// Scripts are read from the folder above the code that loads them.
	const outfile = join(folder, 'redis/index.js');
	const entryPoints = [join(__dirname, '../../lib/index.ts')];
	await build({ entryPoints, outfile, bundle: true, platform: 'node', logLevel: 'error' });
	await cp(join(__dirname, '../../lib/store'), folder, { recursive: true });
	const program = `(async () => {
		const client = await require(process.argv[1]).connect({ url: process.argv[3] });
		require('node:fs').rmSync(process.argv[2], { recursive: true });
		await client.createQueue('Work');
		await client.queue('Work').create([{ value: 1 }]);
		console.log((await client.queue('Work').counts()).new, 'waiting');
		await client.close();
	})()`;
	expect(await run(process.execPath, ['-e', program, outfile, folder, redis.url])).toMatch(
		/1.* waiting/,
	);
});
