import { Redis } from 'ioredis';
import { connect } from '../../lib';
import { moveDue } from '../../lib/store/archive/move';
import { rewriteArchive } from '../../lib/store/archive/rewrite';
import { rewriteStored } from '../../lib/store/encryption/rewrite';
import { grouped, refused, values, WORK } from '../lib/setup';
import { startRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import {
	FAILED,
	failsAll,
	finishAll,
	KEY,
	NEW_KEY,
	NO_ARCHIVE,
	untilArchived,
	untilRewritten,
	useArchive,
	where,
} from './setup';

const { given, archive, archived } = useArchive();
const file = { fileName: 'scan.pdf', data: Buffer.from([0, 255, 1, 2]) };

describe('moving', () => {
	test('a resource is the same in the archive, with its history and files, and leaves only its reference in Redis', async () => {
		await given.queue.update({ archiveAfterMs: 86_400_000 });
		const odd = 'a\0b "\\ é😀 \u001f';
		const value = { odd, list: [], long: '12345678901234567890' };
		const ref = await given.add({
			value,
			reference: `R ${odd}1`,
			tags: ['eu'],
			group: odd + 1,
			priority: 7,
			files: [file],
		});
		await finishAll(given.client);
		const read = () =>
			Promise.all([given.look(ref), given.queue.history(ref.id), given.queue.files(ref.id)]);
		const [resource, history, files] = await read();

		await given.queue.update({ archiveAfterMs: 0 });
		await untilArchived(given.queue, 1);
		expect(await read()).toEqual([{ ...resource, archived: true }, history, files]);
		expect(files[0].data).toEqual(file.data);
		expect(await given.queue.counts()).toMatchObject({ completed: 1, total: 1 });
		expect(await given.queue.count(where({ field: 'reference', value: resource.reference }))).toBe(
			1,
		);
		const own = (await given.keys()).filter((key) => /:Q1:(?!totals)/.test(key));
		expect(own.map((key) => key.split(':').at(-1))).toEqual(['references']);
	});

	test('by default it moves after a day', async () => {
		await given.at(0);
		const queue = await given.makeQueue('Daily');
		await queue.create([{ value: 1 }]);
		await finishAll(given.client, undefined, 'Daily');
		await given.at(86_399);
		await moveDue(given.client.store, () => true);
		expect((await queue.counts()).archived).toBe(0);
		await given.at(86_401);
		await untilArchived(queue, 1);
	});

	test('what had finished before there was an archive moves too, and a host without it can work', async () => {
		const address = { url: given.server.url, namespace: 'older' };
		const plain = await connect(address);
		await plain.createQueue(WORK, { archiveAfterMs: 0 });
		await plain.queue(WORK).create(Array.from({ length: 1200 }, (_, value) => ({ value })));
		await finishAll(plain);
		const host = await given.connect('Host', address);
		await untilArchived(host.queue(WORK), 1200);
		await plain.queue(WORK).create([{ value: 'later' }]);
		await finishAll(plain);
		await untilArchived(host.queue(WORK), 1201);
		await plain.close();
	});

	test('while PostgreSQL is away all work goes on, finished resources wait in Redis, and the state says so', async () => {
		await archived();
		await archive.postgres.kill();
		try {
			const host = await given.connect();
			const made = await host.queue(WORK).create([{ value: 1, reference: 'INV-1' }, { value: 2 }]);
			expect(made.map(({ created }) => created)).toEqual([false, true]);
			await finishAll(host);
			expect(await host.queue(WORK).counts()).toMatchObject({ completed: 2, archived: 1 });
			expect(await host.queue(WORK).peekById(made[1].id)).toMatchObject({ status: 'completed' });
			expect((await host.storage()).archive.problem).toMatch(/cannot be reached/);
			await expect(host.queue(WORK).peek({ includeFinished: true })).rejects.toEqual(
				refused('archiveUnreachable'),
			);
			const inRedis = await host
				.queue(WORK)
				.peek({ includeFinished: true, where: { withoutArchive: true } });
			expect(values(inRedis.resources)).toEqual([2]);
		} finally {
			await archive.postgres.restart();
		}
		await untilArchived(given.queue, 2);
		expect((await given.client.storage()).archive).toEqual({
			inUse: true,
			isSet: true,
			isReadable: true,
			problem: null,
		});
	});

	test('it gets going on a Redis that is full', async () => {
		const server = await startRedis();
		const [redis, plain] = [new Redis(server.url), await connect({ url: server.url })];
		await plain.createQueue(WORK, { archiveAfterMs: 0 });
		await plain
			.queue(WORK)
			.create(Array.from({ length: 200 }, () => ({ value: 'x'.repeat(50_000) })));
		await finishAll(plain);
		await redis.config('SET', 'maxmemory', 8_000_000);
		await expect(redis.set('any', 1)).rejects.toThrow(/OOM/);
		const host = await connect({ url: server.url, archive: { url: archive.postgres.url } });
		await untilArchived(host.queue(WORK), 200);
		await plain.queue(WORK).create([{ value: 'room again' }]);
		await Promise.all([host.close(), plain.close(), redis.quit()]);
		await server.stop();
	});

	test('retention applies there, and frees the reference', async () => {
		await given.at(0);
		await archived();
		await given.queue.update({ retentionMs: 60_000 });
		await given.at(59);
		await moveDue(given.client.store, () => true);
		expect((await given.queue.counts()).total).toBe(1);
		await given.at(61);
		await untilArchived(given.queue, 0);
		await waitFor(async () => (await archive.outcomes()).length === 0);
		expect(await given.queue.create([{ value: 1, reference: 'INV-1' }])).toMatchObject([
			{ created: true },
		]);
	});

	test("a deleted queue's rows go, and a new queue of its name has none", async () => {
		await archived();
		expect((await given.queue.deleteQueue()).counts.total).toBe(1);
		const queue = await given.makeQueue(WORK);
		expect(await queue.count()).toBe(0);
		const rows = 'SELECT FROM resource_queue.queues WHERE namespace = $1 AND queue_id = $2';
		await waitFor(async () => (await archive.sql(rows, [given.namespace, 'Q1'])).length === 0);
		expect(await archive.outcomes()).toEqual([]);
	});

	test("a group's failed latest stays in Redis until a newer one has been handed out", async () => {
		await given.queue.create(grouped('a1 a2'));
		const run = await given.run();
		const takeLatest = async () =>
			(await run.getNext(WORK, { wholeGroup: { quietMs: 0, latestOnly: true } }))[0];
		const latest = await takeLatest();
		await run.fail(latest, { reason: 'No' });
		await archived();
		await given.queue.create(grouped('a3'));
		await run.complete(await takeLatest());
		await untilArchived(given.queue, 4);
		await expect(given.queue.retry(latest.id)).rejects.toEqual(refused('superseded'));
	});
});

describe('references', () => {
	test("an archived Completed resource's reference blocks, and a Failed one's does not", async () => {
		const { id } = await archived();
		await archived({ reference: 'INV-2' }, true);
		const made = await given.queue.create(
			['INV-1', 'INV-2'].map((reference) => ({ value: 1, reference })),
		);
		expect(made).toMatchObject([{ id, created: false }, { created: true }]);
	});

	test.each(['addAgain', 'replace'] as const)(
		'%s adds after an archived one, which blocks again once that is deleted',
		async (ifExists) => {
			const first = await archived();
			const second = await archived({ ifExists });
			const blocker = async () => (await given.queue.create([{ value: 1, reference: 'INV-1' }]))[0];
			expect(await blocker()).toEqual({ id: second.id, created: false });
			await given.queue.delete(second.id);
			expect(await blocker()).toEqual({ id: first.id, created: false });
			await given.queue.delete(first.id);
			expect((await blocker()).created).toBe(true);
		},
	);

	test('two failed nights of a sync go back in their order', async () => {
		await archived({ value: 'old', ifExists: 'replace' }, true);
		await archived({ value: 'new', ifExists: 'replace' }, true);
		expect(await given.person().requeueWhere(FAILED)).toMatchObject({ done: 2, skipped: 0 });
		const run = await given.run();
		const [old] = await run.getNext(WORK, { count: 2 });
		await run.complete(old);
		expect(values([old, ...(await run.getNext(WORK))])).toEqual(['old', 'new']);
	});
});

describe('changing', () => {
	test('Retry brings a resource back whole, and the view has only its later outcome', async () => {
		const ref = await archived({ files: [file] }, true);
		expect(await archive.outcomes()).toMatchObject([
			{ status: 'failed', reason: 'No stock', failure_kind: 'business' },
		]);
		expect(await given.queue.retry(ref.id)).toMatchObject({ status: 'new', value: 'v' });
		expect(await given.queue.counts()).toMatchObject({ new: 1, failed: 0, archived: 0, total: 1 });
		expect((await given.queue.files(ref.id))[0].data).toEqual(file.data);
		await waitFor(async () => (await archive.outcomes()).length === 0);

		await finishAll(given.client);
		await untilArchived(given.queue, 1);
		const { handlingMs, finishedAt } = await given.look(ref);
		expect(await archive.outcomes()).toMatchObject([
			{
				queue: WORK,
				id: ref.id,
				reference: 'INV-1',
				status: 'completed',
				reason: null,
				value: 'v',
				result: { done: 'v' },
				handling_ms: String(handlingMs),
			},
		]);
		expect((await archive.outcomes())[0].finished_at.toISOString()).toBe(finishedAt);
	});

	test('of two hosts that retry at once, one does', async () => {
		const { id } = await archived({}, true);
		const hosts = [given.client, await given.connect()];
		const tries = await Promise.allSettled(hosts.map((host) => host.queue(WORK).retry(id)));
		expect(tries.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
		expect(await given.queue.counts()).toMatchObject({ new: 1, total: 1 });
	});

	test('one that is put back and then deleted does not come again from the archive', async () => {
		const { id } = await archived({}, true);
		await given.queue.retry(id);
		const plain = await given.connect('Plain', NO_ARCHIVE);
		expect(await plain.queue(WORK).delete(id)).toBe(true);
		await archived({ reference: 'other' });
		expect(await given.queue.peekById(id)).toBeNull();
		const rows = 'SELECT FROM resource_queue.resources WHERE id = $1';
		await waitFor(async () => (await archive.sql(rows, [id])).length === 0);
	});

	test('a repeated Complete, a wait for the result and an edit reach it', async () => {
		const ref = await given.add();
		const run = await given.run();
		await run.complete((await run.getNext(WORK))[0], { result: 5 });
		await untilArchived(given.queue, 1);
		expect(await run.complete(ref)).toMatchObject({ repeated: true });
		await untilArchived(given.queue, 1);
		expect(await given.queue.waitForResult(ref.id)).toMatchObject({ result: 5 });
		await untilArchived(given.queue, 1);
		await given.person().edit(ref.id, { tags: ['checked'] });
		await waitFor(async () => (await archive.outcomes())[0]?.tags[0] === 'checked');
	});

	test('many are put back or deleted by condition, while others keep moving', async () => {
		await given.queue.create(
			Array.from({ length: 1500 }, (_, value) => ({ value, reference: value })),
		);
		await finishAll(given.client, (value) => value % 3 === 0);
		expect(await given.person().requeueWhere(FAILED)).toMatchObject({ done: 500, skipped: 0 });
		await untilArchived(given.queue, 1000);
		const small = where({ field: 'value', operator: 'lt', value: 900 });
		expect(await given.person().deleteWhere(small)).toMatchObject({ done: 900, skipped: 0 });
		expect(await given.queue.counts()).toMatchObject({ new: 200, completed: 400, total: 600 });
		expect(await given.queue.clear()).toMatchObject({ done: 600 });
		expect(await archive.outcomes()).toEqual([]);
	});

	test("a parent's children are listed from both places", async () => {
		const lines = await given.makeQueue('Lines', { archiveAfterMs: 0 });
		const parent = await given.add();
		const run = await given.run();
		await run.getNext(WORK);
		await run.split(parent, {
			children: [{ queue: 'Lines', resources: [{ value: 1 }, { value: 2 }] }],
		});
		await lines.create([{ value: 'no child' }]);
		await run.complete((await run.getNext('Lines'))[0]);
		await untilArchived(lines, 1);
		expect(values((await given.queue.children(parent.id)).resources)).toEqual([1, 2]);
		await finishAll(given.client, failsAll, 'Lines');
		await Promise.all([untilArchived(lines, 3), untilArchived(given.queue, 1)]);
		expect(values((await given.queue.children(parent.id, { where: FAILED })).resources)).toEqual([
			2,
		]);
	});
});

test('large hand-offs and what comes back under the new key give a change of key no more to do', async () => {
	const [old, next] = [await archived({}, true), await given.makeQueue('Next')];
	await given.queue.create([{ value: 'holds the change up' }, { value: 1 }, { value: 2 }]);
	await (await given.longRun()).getNext(WORK);
	const host = await given.connect('New', { encryptionKey: KEY }, false);
	const { store } = host;
	const left = () => given.redis.zcard(`${store.keys.prefix}unrewritten`);
	await store.ping(false);
	await rewriteStored(store, () => true);
	expect(await left()).toBe(1);

	const run = await host.startRun();
	const [failed, handing] = await run.getNext(WORK, { count: 2 });
	const resources = Array.from({ length: 1000 }, (_, value) => ({ value }));
	await run.complete(handing, { handOff: [{ queue: next.name, resources }] });
	await run.fail(failed, { reason: 'No' });
	await moveDue(store, () => true);
	await host.queue(WORK).retry(failed.id);
	expect([(await next.counts()).new, await left()]).toEqual([1000, 1]);
	await host.queue(WORK).retry(old.id);
	expect(await left()).toBe(2);
});

test('a host that wakes up in a change of key that is long over rewrites no row', async () => {
	const { id } = await archived();
	const change = async (encryptionKey: string, previousEncryptionKey?: string) => {
		const host = await given.connect('Host', { encryptionKey, previousEncryptionKey });
		await untilRewritten(host);
		return host;
	};
	await change(KEY);
	const late = await change(NEW_KEY, KEY);
	await late.connection.background.close();
	await change(`${KEY} 3`, NEW_KEY);
	await expect(rewriteArchive(late.store, () => true)).rejects.toEqual(refused('encryptionKey'));
	await change(NEW_KEY, `${KEY} 3`);
	const host = await given.connect('Later', { encryptionKey: NEW_KEY });
	expect(await host.queue(WORK).peekById(id)).toMatchObject({ value: 'v' });
});
