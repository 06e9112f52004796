import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { connect as connectPlain, createServer, type AddressInfo } from 'node:net';
import { connect, type Client } from '../../lib';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { startProxy, type FaultProxy } from '../support/proxy';
import { startRedis, type TestRedis } from '../support/redis';
import { sleep, waitFor } from '../support/wait';
import { addBullJob, startTrigger } from './core-behaviour';
import { addressOf, ask, DURABLE, startCluster, stopAll } from './servers';

interface Scene {
	redis: TestRedis;
	proxy: FaultProxy;
	/** It goes through the proxy. */
	client: Client;
}

/** Each test has its own Redis, so that they can wait out their timeouts side by side. */
function scene(name: string, args: string[], play: (scene: Scene) => Promise<void>) {
	it.concurrent(name, async () => {
		const redis = await startRedis({ args });
		const proxy = await startProxy(redis);
		const client = await connect({ url: proxy.url });
		try {
			for (const queue of ['Work', 'Other', 'Triggered'])
				await client.createQueue(queue, { retryDelayMs: 0 });
			await play({ redis, proxy, client });
			expect((await verifyNamespace(client.store)).problems).toEqual([]);
		} finally {
			await client.close();
			await Promise.all([proxy.stop(), redis.stop()]);
		}
	});
}

const states = async (client: Client, queue: string) =>
	(await client.queue(queue).peek({ includeFinished: true })).resources.map(
		({ status, attempt, result }) => [status, attempt, result],
	);

scene(
	'an outage longer than every timeout costs no resource an attempt',
	DURABLE,
	async ({ redis, proxy, client }) => {
		await client
			.queue('Work')
			.create([{ value: 'held' }, { value: 'closed' }, { value: 'worked' }]);
		const [holder, closer] = [await client.startRun({ leaseMs: 3000 }), await client.startRun()];
		const [[held], [closed]] = [await holder.getNext('Work'), await closer.getNext('Work')];
		let finishWork: ((result: string) => void) | undefined;
		client
			.queue('Work')
			.work(() => new Promise((resolve) => (finishWork = resolve)), { leaseMs: 3000 });
		const trigger = await startTrigger(client, 'Triggered');
		await waitFor(() => finishWork);

		await redis.kill();
		await proxy.refuse();
		finishWork!('by the worker');
		const handOff = [{ queue: 'Other', resources: [{ value: 'child' }] }];
		await Promise.all([
			expect(closer.complete(closed, { result: 'meanwhile', handOff })).rejects.toThrow('is kept'),
			expect(client.queue('Other').create([{ value: 1 }])).rejects.toThrow('cannot be reached'),
		]);
		// As a workflow does when its Complete step has failed.
		const ending = closer.end({ outcome: 'failed' }).catch(() => undefined);

		// Someone else reaches Redis first, and finds the leases run out.
		await redis.restart();
		const early = await connect({ url: redis.url });
		await early.keepHouse();
		await proxy.heal();
		await early.queue('Triggered').create([{ value: 'after' }]);
		await waitFor(async () => trigger.handled.length === 1 && !(await closer.info()));
		await holder.complete(held, { result: 'later' });
		await waitFor(async () => (await client.queue('Work').counts()).completed === 3);

		expect(await states(client, 'Work')).toEqual([
			['completed', 1, 'later'],
			['completed', 1, 'meanwhile'],
			['completed', 1, 'by the worker'],
		]);
		// What its caller was told had failed is not sent later.
		expect((await client.queue('Other').peek()).resources).toMatchObject([{ value: 'child' }]);
		await Promise.all([ending, trigger.close(), early.close()]);
	},
);

scene(
	'a half-open connection is replaced, also those of a trigger',
	[],
	async ({ proxy, client }) => {
		const trigger = await startTrigger(client, 'Triggered');
		await addBullJob(client, { queue: 'Triggered', value: 'before' });
		await waitFor(() => trigger.handled.length === 1);
		proxy.goSilent();
		await proxy.heal();
		await client.queue('Triggered').create([{ value: 'created' }]);
		await addBullJob(client, { queue: 'Triggered', value: 'job' });
		await waitFor(() => trigger.handled.length === 3, { timeoutMs: 70_000 });
		await trigger.close();
	},
);

scene('a large file gets through a slow link', [], async ({ redis }) => {
	const slow = createServer(async (near) => {
		const far = connectPlain(addressOf(redis));
		far.pipe(near.on('error', () => {}));
		for await (const bytes of near) await sleep(bytes.length / 400).then(() => far.write(bytes));
		far.end();
	});
	await once(slow.listen(0, '127.0.0.1'), 'listening');
	const client = await connect({ port: (slow.address() as AddressInfo).port });
	await client.queue('Work').create([{ value: 'small' }]);
	const data = randomBytes(2_600_000);
	const [{ id }] = await client.queue('Work').create([{ value: 1, files: [{ data }] }]);
	expect((await client.queue('Work').files(id))[0].data.equals(data)).toBe(true);
	await client.close();
	slow.close();
});

it.concurrent(
	'a Cluster shard that is away is named, and work goes on when it is back',
	async () => {
		const { options, servers } = await startCluster();
		const client = await connect(options);
		await client.createQueue('Work');
		await client.queue('Work').create([{ value: 1 }]);
		const run = await client.startRun({ leaseMs: 3000 });
		await run.getNext('Work');
		const sizes = await Promise.all(servers.map((server) => ask(server, ['DBSIZE'])));
		const shard = servers[sizes.findIndex(Boolean)];

		shard.signal('SIGSTOP');
		await Promise.all([
			expect(client.queue('Work').counts()).rejects.toMatchObject({ code: 'redisUnreachable' }),
			expect(run.end({ outcome: 'abandoned' })).rejects.toMatchObject({ code: 'redisUnreachable' }),
		]);
		shard.signal('SIGCONT');
		await waitFor(async () => !(await run.info()));
		expect(await states(client, 'Work')).toEqual([['new', 1, undefined]]);
		await client.close();
		await stopAll(servers);
	},
);

scene(
	'a restart while a deleted queue is cleared away leaves nothing behind',
	DURABLE,
	async ({ redis, proxy, client }) => {
		await client
			.queue('Work')
			.create(Array.from({ length: 4000 }, (_, n) => ({ value: n, tags: [`${n}`] })));
		await client.keepHouse();
		const crash = proxy.cutBeforeReply(/"queueIds"/).then(() => proxy.refuse());
		const deleting = client
			.queue('Work')
			.deleteQueue()
			.catch(() => undefined);
		await crash;
		await redis.restart();
		await proxy.heal();
		await deleting;
		await client.keepHouse();
		expect(await ask(redis, ['KEYS', '*Q1:*'])).toEqual([]);
	},
);

scene(
	'a Redis that cannot write to its disk is named, and outcomes wait for it',
	['--save', '3600 1'],
	async ({ redis, client }) => {
		await client.queue('Work').create([{ value: 1 }]);
		const run = await client.startRun();
		const [held] = await run.getNext('Work');
		await rm(redis.dir, { recursive: true });
		await ask(redis, ['BGSAVE']);
		await waitFor(async () => String(await ask(redis, ['INFO'])).includes('bgsave_status:err'));
		await expect(run.complete(held)).rejects.toThrow('cannot write to its disk');
		await ask(redis, ['CONFIG', 'SET', 'save', '']);
		await waitFor(async () => (await client.queue('Work').counts()).completed === 1);
	},
);

scene(
	'a start whose reply is lost hands over only what the run still has',
	[],
	async ({ redis, proxy, client }) => {
		const direct = await connect({ url: redis.url });
		const queue = direct.asPerson('Clerk').queue('Triggered');
		const trigger = await startTrigger(client, 'Triggered');
		await queue.create([{ value: 'first' }]);
		await waitFor(() => trigger.handled.length === 1);

		const away = proxy.cutBeforeReply(/"seenStarts"/).then(() => proxy.refuse());
		const [{ id }] = await queue.create([{ value: 'done by hand' }]);
		await away;
		await queue.edit(id, { status: 'completed' });
		await proxy.heal();
		await queue.create([{ value: 'last' }]);
		await waitFor(async () => trigger.handled.includes('last') && !(await direct.listRuns())[0]);
		expect(trigger.handled).toEqual(['first', 'last']);
		await Promise.all([trigger.close(), direct.close()]);
	},
);

scene('a write whose reply is lost happens once', [], async ({ proxy, client }) => {
	const run = await client.startRun();
	const handOff = [{ queue: 'Other', resources: [{ value: 'child' }] }];
	const unheard = async <Result>(request: RegExp, act: () => Promise<Result>) =>
		(await Promise.all([proxy.cutBeforeReply(request), act()]))[1];
	// In the first round the lost reply may only say that Redis lacks the script.
	for (const round of [1, 2, 3]) {
		await unheard(/"items"/, () => client.queue('Work').create([{ value: round }]));
		const [first] = await unheard(/"take"/, () => run.getNext('Work'));
		await unheard(/"retry"/, () => run.fail(first, { retry: true }));
		const [second] = await run.getNext('Work');
		const closed = await unheard(/"completed"/, () => run.complete(second, { handOff }));
		expect([closed.repeated, closed.handedOff.length]).toEqual([false, 1]);
	}
	expect(await states(client, 'Work')).toEqual(Array(3).fill(['completed', 2, undefined]));
	expect((await client.queue('Other').counts()).total).toBe(3);
});

scene(
	'a Redis that would evict resources takes none, until it is set right',
	['--maxmemory', '1gb', '--maxmemory-policy', 'allkeys-lru'],
	async ({ redis, client }) => {
		await expect(client.queue('Work').create([{ value: 1 }])).rejects.toMatchObject({
			code: 'redisEvicts',
			fix: expect.stringContaining('maxmemory-policy noeviction'),
		});
		await ask(redis, ['CONFIG', 'SET', 'maxmemory-policy', 'noeviction']);
		await client.queue('Work').create([{ value: 1 }]);
		expect((await client.queue('Work').counts()).total).toBe(1);
	},
);

scene(
	'a full Redis refuses new work, while working off and deleting make room',
	['--maxmemory', '32mb'],
	async ({ redis, client }) => {
		const queue = client.queue('Work');
		await client.queue('Triggered').create([{ value: 'waited' }]);
		const page = Array.from({ length: 100 }, () => ({ value: 'x'.repeat(20_000), tags: ['a'] }));
		for (let pages = 0; pages < 8; pages++) await queue.create(page);
		// Well above what stays after a clear: newer servers count Lua's 4 MB as used memory.
		await ask(redis, ['CONFIG', 'SET', 'maxmemory', '16mb']);
		await expect(queue.create(page)).rejects.toThrow('out of memory');

		// One who arrives now must get in too.
		const late = await connect({ url: redis.url });
		const run = await late.startRun();
		const [first, second] = await run.getNext('Work', { count: 2 });
		await run.complete(first, { result: 'done' });
		await run.fail(second);
		await run.end();
		const trigger = await startTrigger(late, 'Triggered');
		await waitFor(() => trigger.handled.length === 1);
		await trigger.close();
		expect(trigger.errors).toContainEqual(expect.objectContaining({ code: 'redisFull' }));
		expect(await queue.counts()).toMatchObject({ total: 800, completed: 1, failed: 1 });
		expect(await queue.delete(first.id)).toBe(true);
		await queue.clear();
		await waitFor(() => queue.create([{ value: 'room again' }]));
		await late.close();
	},
);

scene(
	'workers and triggers carry on after Redis has lost everything',
	[],
	async ({ redis, client }) => {
		const worked: unknown[] = [];
		client.queue('Work').work(({ value }) => worked.push(value), { onError: () => {} });
		const trigger = await startTrigger(client, 'Triggered');
		await client.queue('Work').create([{ value: 'before' }]);
		await waitFor(() => worked.length === 1);

		await redis.restart();
		// In the other order, so that each name gets the ID that the other had.
		for (const name of ['Triggered', 'Other', 'Work']) await client.createQueue(name);
		await client.queue('Work').create([{ value: 'after' }]);
		await addBullJob(client, { queue: 'Triggered', value: 'job' });
		await waitFor(() => worked.length === 2 && trigger.handled.length === 1, { timeoutMs: 40_000 });
		expect([worked, trigger.handled]).toEqual([['before', 'after'], ['job']]);
		await trigger.close();
	},
);
