// Redis never dies of us, and no eviction that is accepted changes a result (S2, S3).
import { activate } from '../../lib/launch/activate';
import { refused } from '../lib/setup';
import type { TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { populate } from './populate';
import { ask } from './servers';
import { expectSound, fileOf, infoOf, makeQueue, MIB, useServers } from './setup';

const own = useServers();
const usedMiB = async (redis: TestRedis) => Number(await infoOf(redis, 'used_memory')) / MIB;
const limitTo = (redis: TestRedis, mib: number) =>
	ask(redis, ['CONFIG', 'SET', 'maxmemory', Math.round(mib * MIB)]);

async function withTaken(count: number, resource = {}, settings = {}) {
	const redis = await own.redis();
	const client = await own.client(redis);
	const next = await makeQueue(client, 'Next');
	const queue = await makeQueue(client, 'Work', settings);
	await queue.create(Array(count).fill({ value: 'v', ...resource }));
	const run = await client.startRun();
	return { redis, client, next, queue, run, taken: await run.getNext('Work', { count }) };
}

it('makes hand-offs wait for room, at no cost, while plain closes go on', async () => {
	const { redis, client, next, queue, run, taken } = await withTaken(13);
	await limitTo(redis, 30);
	const handOff = [{ queue: 'Next', resources: [{ value: 1, files: fileOf(4) }] }];
	const handing = taken.slice(1).map((each) => run.complete(each, { handOff }));
	const outcomes = await Promise.allSettled(handing);
	expect(await usedMiB(redis)).toBeLessThan(36);
	expect(outcomes).toContainEqual({
		status: 'rejected',
		reason: refused('redisFull', 'The outcome is kept'),
	});
	await run.complete(taken[0], { result: 'small' });
	await expect(run.end({ outcome: 'failed' })).rejects.toEqual(refused('redisFull'));

	await limitTo(redis, 0);
	await waitFor(async () => (await client.listRuns()).length === 0, { timeoutMs: 30_000 });
	const { resources } = await queue.peek({ includeFinished: true });
	expect(resources).toMatchObject(Array(13).fill({ status: 'completed', attempt: 1 }));
	expect((await next.counts()).total).toBe(12);
	await expectSound(client);
});

it('stops Create early enough to leave room for hand-offs', async () => {
	const { redis, next, queue, run, taken } = await withTaken(1, { files: fileOf(16) });
	await limitTo(redis, (await usedMiB(redis)) * 1.06);
	const fresh = (await own.client(redis)).queue(queue.name);
	await expect(fresh.create([{ value: 1 }])).rejects.toEqual(refused('redisFull', 'MiB'));
	await run.complete(taken[0], { handOff: [{ queue: 'Next', resources: [{ value: 1 }] }] });
	expect((await next.counts()).total).toBe(1);
});

it("makes a worker's large results and a large checkpoint wait for room", async () => {
	const { redis, client, queue, run, taken } = await withTaken(1);
	await queue.create(Array(30).fill({ value: 'v' }));
	await limitTo(redis, 10);
	const large = 'x'.repeat(MIB - 2);
	const errors: unknown[] = [];
	let calls = 0;
	queue.work(() => (calls++, large), { concurrency: 30, onError: (error) => errors.push(error) });
	await waitFor(() => errors.length > 0);
	expect(errors[0]).toEqual(refused('redisFull'));
	expect(await usedMiB(redis)).toBeLessThan(20);
	await limitTo(redis, 1);
	await expect(run.modify(taken[0], { value: large, waitMs: 0 })).rejects.toEqual(
		refused('redisFull'),
	);
	const saving = run.modify(taken[0], { value: large });

	await limitTo(redis, 0);
	expect((await saving).value).toBe(large);
	await waitFor(async () => (await queue.counts()).completed === 30);
	expect(calls).toBe(30);
	await expectSound(client);
});

it("lets a worker's other slots go on beside a result that waits, and says so on closing", async () => {
	const { redis, queue } = await withTaken(1);
	await queue.create(Array.from({ length: 20 }, (_, value) => ({ value })));
	await limitTo(redis, 0.001);
	const worker = queue.work(({ value }) => 'x'.repeat(value === 0 ? 5000 : 1), {
		concurrency: 3,
		onError: () => undefined,
	});
	await waitFor(async () => (await queue.counts()).completed === 19);
	await expect(worker.close()).rejects.toEqual(refused('redisFull'));
	await limitTo(redis, 0);
	await worker.finished;
	expect((await queue.counts()).completed).toBe(20);
});

it("puts a kept outcome before the error that it causes, and keeps its run's lease", async () => {
	const { redis, client, queue, next } = await withTaken(1, {}, { maxAttempts: 1 });
	await queue.create([{ value: 'by a robot' }, { value: 'by a worker' }]);
	const robot = await client.startRun({ leaseMs: 3000, renew: false });
	const [taken] = await robot.getNext('Work');
	await limitTo(redis, 0.001);
	const handOff = [{ queue: 'Next', resources: [{ value: 1 }] }];
	const told: unknown[] = [];
	queue.work((resource, run) =>
		run.complete(resource, { handOff }).catch((error) => (told.push(error), Promise.reject(error))),
	);
	await expect(robot.complete(taken, { handOff })).rejects.toEqual(refused('redisFull', 'kept'));
	await expect(robot.fail(taken, { retry: true })).rejects.toEqual(refused('redisFull', 'kept'));
	expect(told).toEqual([refused('redisFull', 'kept')]);
	expect(await queue.counts()).toMatchObject({ held: 3, failed: 0 });

	await limitTo(redis, 0);
	await waitFor(async () => (await next.counts()).total === 2);
	expect(await queue.counts()).toMatchObject({ completed: 2, failed: 0 });
});

describe('on a full Redis, a failure is recorded and its copy', () => {
	async function failAll() {
		const set = await withTaken(4, { files: fileOf(4) }, { failedQueue: 'Next' });
		const before = await usedMiB(set.redis);
		await limitTo(set.redis, 10);
		for (const each of set.taken) await set.run.fail(each, { reason: 'No' });
		expect((await set.queue.counts()).failed).toBe(4);
		expect((await set.next.counts()).total).toBe(0);
		expect(await usedMiB(set.redis)).toBeLessThan(before + 2);
		return set;
	}

	it('is made by any client once there is room', async () => {
		const { redis, client, taken } = await failAll();
		await client.close();
		await limitTo(redis, 0);
		const other = await own.client(redis);
		await waitFor(async () => (await other.queue('Next').counts()).total === 4);
		const { resources } = await other.queue('Next').peek();
		expect(resources).toMatchObject(taken.map(({ id }) => ({ parentId: id, reason: 'No' })));
		await expectSound(other);
	});

	it('survives the deletion of its queue', async () => {
		const { queue, next } = await failAll();
		await queue.deleteQueue();
		expect((await next.counts()).total).toBe(4);
	});

	it('survives the deletion of the original, but not its retry', async () => {
		const { redis, client, queue, next, taken } = await failAll();
		await queue.delete(taken[0].id);
		await queue.retry(taken[1].id);
		await limitTo(redis, 0);
		await waitFor(async () => (await next.counts()).total === 3);
		const { resources } = await next.peek();
		expect(resources.map(({ parentId }) => parentId)).toEqual([0, 2, 3].map((at) => taken[at].id));
		expect((await next.files(resources[0].id))[0].size).toBe(4 * MIB);
		await expectSound(client);
	});
});

it("stops short of the host's memory when Redis has no limit", async () => {
	const redis = await own.redis();
	const proxy = await own.proxy(redis);
	// The host is made to look small.
	proxy.rewrite((text) =>
		text.replace(/(?<=total_system_memory:)\d+/, (all) =>
			String(50 * MIB).padStart(all.length, '0'),
		),
	);
	const queue = await makeQueue(await own.client(proxy), 'Work');
	const adding = queue.create(Array(100).fill({ value: 1, files: fileOf(1) }));
	await expect(adding).rejects.toEqual(
		refused('redisFull', 'of the 40 MiB that its host can spare'),
	);
	expect(await usedMiB(redis)).toBeLessThan(45);
	await queue.clear();
	await waitFor(() => queue.create([{ value: 1 }]).catch(() => false));
});

describe('with a volatile-* policy', () => {
	it('nothing of ours can be evicted, and a rate limit holds', async () => {
		const redis = await own.redis('--maxmemory-policy', 'volatile-lru');
		const client = await own.client(redis);
		await populate(client);
		await client.access.attemptPassword('someone', false);
		await client.access.startSession({ sessionHash: 'session', lifeMs: 60_000 });
		const queue = await makeQueue(client, 'Limited');
		await queue.create(Array(600).fill({ value: 1 }), {
			key: 'k',
			positions: [...Array(600).keys()],
		});

		let [starts, states] = [0, [] as string[]];
		const trigger = {
			workflow: { type: 'workflow', name: 'Limited' } as const,
			label: 'Trigger',
			site: 'here',
			settings: { queues: ['Limited'], rateLimit: { count: 3, periodMs: 3_600_000 } },
			start: ({ runId }) => (starts++, client.joinRun(runId).end()),
			onState: (state) => void states.push(state),
			onError: () => undefined,
		};
		const runUntilLimited = async () => {
			states = [];
			const active = await activate(client, trigger);
			await waitFor(() => states.includes('rateLimit'));
			await active.close();
		};
		await runUntilLimited();
		const ours = async () =>
			((await ask(redis, ['KEYS', 'rq:*'])) as string[]).filter((key) => !key.includes(':bull:'));
		const before = await ours();
		await limitTo(redis, 0.001);
		await ask(redis, ['SET', 'other', 'x']).catch(() => undefined);
		await limitTo(redis, 0);
		expect(await ours()).toEqual(expect.arrayContaining(before));
		await runUntilLimited();
		expect(starts).toBe(3);
	});

	it("another program's cache makes way for a Create", async () => {
		const redis = await own.redis('--maxmemory-policy', 'volatile-lru', '--maxmemory', '20mb');
		for (let key = 0; key < 300; key++)
			await ask(redis, ['SET', key, 'x'.repeat(100_000), 'EX', 999]);
		const queue = await makeQueue(await own.client(redis), 'Work');
		expect(await queue.create([{ value: 1, files: fileOf(1) }])).toMatchObject([{ created: true }]);
	});
});

it('clears away keys whose time is up, and does not honour a session past its time', async () => {
	const redis = await own.redis();
	const client = await own.client(redis);
	await client.access.startSession({ sessionHash: 'brief', lifeMs: 1 });
	await waitFor(async () => (await client.access.identify({ sessionHash: 'brief' })) === null);
	await client.keepHouse();
	expect(await ask(redis, ['KEYS', '*session*'])).toEqual([]);
});
