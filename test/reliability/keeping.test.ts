// What was confirmed is kept, and an ID names one resource for ever (S1, S2).
import { join } from 'node:path';
import { backUpNamespace, restoreNamespace } from '../../lib/client/maintenance';
import { refused, values } from '../lib/setup';
import { waitFor } from '../support/wait';
import { ask } from './servers';
import { expectSound, infoOf, makeQueue, useServers } from './setup';

const own = useServers();
const NO_FILE = ['--appendonly', 'no'];
const numbered = (count: number) => Array.from({ length: count }, (_, value) => ({ value }));

describe('a Redis with no append-only file and no replica', () => {
	it('refuses Create with the command that mends it, and takes it once mended', async () => {
		const redis = await own.redis(...NO_FILE);
		const client = await own.client(redis);
		const queue = await makeQueue(client, 'Work');
		const refusal = refused('redisUnsafe', 'CONFIG SET appendonly yes');
		await expect(queue.create([{ value: 1 }])).rejects.toEqual(refusal);
		await expect(client.connection.check()).rejects.toEqual(refusal);
		expect((await queue.counts()).total).toBe(0);

		await ask(redis, ['CONFIG', 'SET', 'appendonly', 'yes']);
		expect(await queue.create([{ value: 1 }])).toMatchObject([{ created: true }]);
	});

	it('takes work from a connection that accepts its loss, and lets anyone finish it', async () => {
		const redis = await own.redis(...NO_FILE);
		const queue = await makeQueue(await own.client(redis, { acceptDataLoss: true }), 'Work');
		await queue.create([{ value: 1 }]);
		const run = await (await own.client(redis)).startRun();
		await run.complete((await run.getNext('Work'))[0]);
		expect((await queue.counts()).completed).toBe(1);
	});

	it('lets work that it already holds be finished with a hand-off', async () => {
		const redis = await own.redis(...NO_FILE);
		const client = await own.client(redis);
		const next = await makeQueue(client, 'Next');
		const queue = await makeQueue(await own.client(redis, { acceptDataLoss: true }), 'Work');
		await queue.create([{ value: 1 }]);
		const run = await client.startRun();
		const handOff = [{ queue: 'Next', resources: [{ value: 2 }] }];
		await run.complete((await run.getNext('Work'))[0], { handOff });
		expect((await queue.counts()).completed).toBe(1);
		expect((await next.counts()).new).toBe(1);
	});
});

describe('a master with a replica', () => {
	async function replicated(...args: string[]) {
		const master = await own.redis(...args);
		const link = await own.proxy(master);
		const replica = await own.replica(link, master);
		const queue = await makeQueue(await own.client(master), 'Work');
		return { master, link, replica, queue };
	}

	it('confirms nothing that the replica lacks when it is cut off', async () => {
		const { link, replica, queue } = await replicated(...NO_FILE);
		const confirmed = await queue.create(numbered(600));
		link.goSilent();
		const late = await Promise.allSettled(numbered(20).map((each) => queue.create([each])));
		expect(late).toEqual(
			Array(20).fill({ status: 'rejected', reason: refused('redisUnsafe', 'no replica has') }),
		);
		const { total } = await queue.counts();
		await expect(queue.create([{ value: 1 }])).rejects.toEqual(
			refused('redisUnsafe', 'lost touch'),
		);
		expect((await queue.counts()).total).toBe(total);

		await ask(replica, ['REPLICAOF', 'NO', 'ONE']);
		const promoted = (await own.client(replica)).queue('Work');
		const { resources } = await promoted.peek();
		expect(resources.map(({ id }) => id)).toEqual(confirmed.map(({ id }) => id));
		// Nothing can be promoted in its place, so its own file is enough.
		expect(await promoted.create([{ value: 1 }])).toMatchObject([{ created: true }]);
	});

	it('is known to have one even if that was silent whenever we looked', async () => {
		const master = await own.redis();
		const link = await own.proxy(master);
		await own.replica(link, master);
		link.goSilent();
		await waitFor(async () => /lag=[3-9]/.test((await infoOf(master, 'slave0'))!));
		const queue = await makeQueue(await own.client(master), 'Work');
		await expect(queue.create([{ value: 1 }])).rejects.toEqual(refused('redisUnsafe'));
	});

	it('is not taken for a lone server once the link has closed, even by a new client', async () => {
		const { master, link, queue } = await replicated();
		await queue.create([{ value: 1 }]);
		await link.refuse();
		await waitFor(async () => (await infoOf(master, 'connected_slaves')) === '0');
		const later = (await own.client(master)).queue('Work');
		await expect(later.create([{ value: 2 }])).rejects.toEqual(
			refused('redisUnsafe', 'lost touch'),
		);

		await link.heal();
		await waitFor(() => later.create([{ value: 3 }]).catch(() => false));
		expect(values((await queue.peek()).resources)).toEqual([1, 3]);
	});
});

describe('an ID is not given again', () => {
	it('after lost writes, so a late Complete or a waiter meets nobody else', async () => {
		const redis = await own.redis(...NO_FILE);
		const client = await own.client(redis, { acceptDataLoss: true });
		const queue = await makeQueue(client, 'Work');
		const run = await client.startRun();
		await ask(redis, ['SAVE']);
		const lost = await queue.create(numbered(3).map((each) => ({ ...each, group: 'A' })));
		await redis.kill();
		await redis.restart();

		const added = await queue.create(numbered(3).map((each) => ({ ...each, group: 'A' })));
		expect(new Set([...lost, ...added].map(({ id }) => id)).size).toBe(6);
		const gone = refused('resourceNotFound');
		await expect(run.complete({ id: lost[0].id, queue: 'Work' })).rejects.toEqual(gone);
		await expect(queue.waitForResult(lost[0].id, { timeoutMs: 1 })).rejects.toEqual(gone);
		expect((await queue.counts()).new).toBe(3);
		await expectSound(client);
	});

	it('after a restore', async () => {
		const redis = await own.redis();
		const client = await own.client(redis);
		const queue = await makeQueue(client, 'Work');
		const path = join(redis.dir, 'backup.gz');
		await backUpNamespace(client, path);
		const repeatable = { key: 'retry', positions: [0] };
		const [lost] = await queue.create([{ value: 1 }], repeatable);
		await restoreNamespace(client, path, { replace: true });

		const [added] = await queue.create([{ value: 1 }], repeatable);
		expect(added.id).not.toBe(lost.id);
		expect((await queue.peek()).resources).toMatchObject([{ id: added.id }]);
	});
});

it('has a worker do again, at no cost, what Redis has forgotten that it finished', async () => {
	const redis = await own.redis(...NO_FILE);
	const queue = await makeQueue(await own.client(redis, { acceptDataLoss: true }), 'Work');
	const [{ id }] = await queue.create([{ value: 1 }]);
	let calls = 0;
	queue.work(async () => (++calls === 1 && (await ask(redis, ['SAVE'])), calls), { leaseMs: 3000 });
	await queue.waitForResult(id);
	await redis.kill();
	await redis.restart();
	await waitFor(async () => (await queue.peekById(id))!.result === 2);
	expect(await queue.history(id)).toContainEqual(
		expect.objectContaining({ event: 'givenBack', reason: expect.stringContaining('lost') }),
	);
});

it('leaves revoked keys revoked through any number of restores', async () => {
	const redis = await own.redis();
	const client = await own.client(redis);
	await makeQueue(client, 'Work');
	const add = (name: string, hash = name) =>
		client.access.addKey({ name, role: 'worker', queues: null }, hash);
	const names = async () => (await client.access.listKeys()).map(({ name }) => name);
	const [early, late] = ['early.gz', 'late.gz'].map((name) => join(redis.dir, name));
	const [leaked] = [await add('Leaked'), await add('Kept')];
	await backUpNamespace(client, early);
	await client.access.revokeKey(leaked.id);
	await new Promise((resolve) => setTimeout(resolve, 2));
	await add('Leaked', 'new secret');
	await backUpNamespace(client, late);

	for (let time = 0; time < 2; time++) {
		await restoreNamespace(client, early, { replace: true });
		expect(await names()).toEqual(['Kept']);
		expect(await client.access.identify({ keyHash: 'Leaked' })).toBeNull();
	}
	await restoreNamespace(client, late, { replace: true });
	expect(await names()).toEqual(['Kept', 'Leaked']);
});
