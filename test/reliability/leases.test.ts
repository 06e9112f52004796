import { waitFor } from '../support/wait';
import { ask } from './servers';
import { fileOf, makeQueue, MIB, useServers } from './setup';

const own = useServers();

it('renews a lease while transfers that outlast it fill a slow link', async () => {
	const redis = await own.redis();
	const direct = await makeQueue(await own.client(redis), 'Work', { maxAttempts: 1 });
	await direct.create(Array(6).fill({ value: 1, files: fileOf(1) }));
	const proxy = await own.proxy(redis);
	proxy.throttle(MIB);
	const slow = (await own.client(proxy)).queue('Work');
	let calls = 0;
	slow.work(async (resource, run) => (calls++, (await run.files(resource))[0].size), {
		concurrency: 6,
		leaseMs: 2000,
	});
	// These looks are also what would find the lease run out.
	await waitFor(
		async () => (({ completed, failed }) => completed + failed)(await direct.counts()) === 6,
		{
			timeoutMs: 60_000,
		},
	);
	expect(await direct.counts()).toMatchObject({ completed: 6, failed: 0 });
	expect(calls).toBe(6);
});

it("declares no live run dead when Redis's clock steps forward", async () => {
	const redis = await own.redis();
	const client = await own.client(redis);
	const queue = await makeQueue(client, 'Work', { maxAttempts: 1 });
	await queue.create([{ value: 'live' }, { value: 'dead' }]);
	const [live, dead] = [await client.startRun(), await client.startRun({ renew: false })];
	const [[kept], [lost]] = [await live.getNext('Work'), await dead.getNext('Work')];

	// To Redis's data, its clock a minute on is the same as all that it has noted a minute back.
	const { prefix, catalog } = client.store.keys;
	const step = `redis.call('HINCRBY', KEYS[1], 'seenAt', -60000)
		for _, id in ipairs(redis.call('ZRANGE', KEYS[2], 0, -1)) do redis.call('ZINCRBY', KEYS[2], -60000, id) end`;
	await ask(redis, ['EVAL', step, 2, catalog, `${prefix}leases`]);
	await waitFor(async () => (await queue.peekById(lost.id))!.status === 'failed', {
		timeoutMs: 30_000,
	});
	expect((await live.complete(kept)).resource.status).toBe('completed');
});
