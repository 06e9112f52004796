// One caller's input must not hurt the others.
import { waitFor } from '../support/wait';
import { refused, useQueues, WORK } from './setup';

const given = useQueues();
const TAGS = Array.from({ length: 50 }, (_, n) => `tag ${n}`);
const numbered = (count: number, more = {}) =>
	Array.from({ length: count }, (_, value) => ({ value, ...more }));

/** The most that one script has given Redis to do meanwhile, which does not depend on the machine. */
async function largestScript(work: () => Promise<unknown>) {
	const monitor = await given.redis.monitor();
	let [now, isOver] = [{ words: 0, bytes: 0 }, false];
	const most = { words: 0, bytes: 0 };
	monitor.on('monitor', (_, words: string[], source) => {
		isOver ||= words[0] === 'echo';
		if (source !== 'lua') return void (now = { words: 0, bytes: 0 });
		most.words = Math.max(most.words, (now.words += words.length));
		most.bytes = Math.max(most.bytes, (now.bytes += words.join('').length));
	});
	try {
		await work();
		await given.redis.echo('done');
		await waitFor(() => isOver);
		return most;
	} finally {
		monitor.disconnect();
	}
}

describe('half of a surrogate pair', () => {
	test("in a person's name fails neither that call nor one that travels with it", async () => {
		const [first, second] = [await given.add(), await given.add()];
		await Promise.all([
			given.person('Ann \ud83d').edit(first.id, { priority: 1 }),
			given.person('Bob \\ud83d').edit(second.id, { priority: 2 }),
		]);
		expect((await given.look(first)).editor.name).toBe('Ann \ufffd');
		expect((await given.look(second)).editor.name).toBe('Bob \\ud83d');
	});

	test('is not made by cutting a long name', async () => {
		const resource = await given.add();
		const run = await given.client.startRun({ inExecution: true });
		await run.getNext(WORK);
		await given.person(`${'x'.repeat(199)}😀`).release(resource.id);
		expect(await run.info()).toBeNull();
	});
});

test('an error in one call leaves those that travel with it alone', async () => {
	const ids = (await given.queue.create(numbered(3))).map(({ id }) => id);
	const key = `${given.client.store.keys.prefix}Q1:records`;
	const record = (await given.redis.hget(key, ids[1]))!;
	await given.redis.hset(key, ids[1], 'damaged');
	const edits = await Promise.allSettled(ids.map((id) => given.person().edit(id, { priority: 1 })));
	await given.redis.hset(key, ids[1], record);
	expect(edits).toMatchObject([
		{ value: { priority: 1, version: 1 } },
		{ reason: refused('redisError') },
		{ value: { priority: 1, version: 1 } },
	]);
});

test('calls that are made together keep their order over several scripts', async () => {
	const padding = 'x'.repeat(10_000);
	await Promise.all(
		numbered(300).map(({ value }) => given.queue.create([{ value: [value, padding], group: 'g' }])),
	);
	const { resources } = await given.queue.peek();
	expect(resources.map(({ value }) => value[0])).toEqual([...Array(300).keys()]);
});

describe('no script grows with', () => {
	test('a hand-off, which is still seen whole or not at all', async () => {
		const next = await given.makeQueue('Next');
		const [earlier] = await next.create([{ value: 'earlier', reference: 'r7' }]);
		await given.add();
		const run = await given.run();
		const [parent] = await run.getNext(WORK);
		const resources = numbered(1000, { tags: TAGS }).map((each) => ({
			...each,
			reference: `r${each.value % 999}`,
		}));
		const onlooker = await given.connect();
		const seen = new Set<string>();
		let closed;
		const { words } = await largestScript(async () => {
			const closing = run.complete(parent, { handOff: [{ queue: 'Next', resources }] });
			void closing.then((outcome) => (closed = outcome));
			while (!seen.has('1 999')) {
				const { completed } = await onlooker.queue(WORK).counts();
				seen.add(`${completed} ${(await onlooker.queue('Next').counts()).total}`);
			}
			await closing;
		});
		expect(words).toBeLessThan(10_000);
		expect(['0 1', '0 999', '1 999']).toEqual(expect.arrayContaining([...seen]));
		const { handedOff } = closed;
		expect(handedOff[7]).toEqual({ id: earlier.id, created: false });
		expect(handedOff[999]).toEqual({ id: handedOff[0].id, created: false });
		expect(await next.peekById(handedOff[998].id)).toMatchObject({
			value: 998,
			parentId: parent.id,
		});

		const again = await run.complete(parent, { handOff: [{ queue: 'Next', resources }] });
		expect(again).toMatchObject({ repeated: true, handedOff: [] });
		expect((await given.keys()).filter((key) => key.includes('staged'))).toEqual([]);
	});

	test('the pages of a Split, which keep their order in each queue', async () => {
		const queues = [await given.makeQueue('Even'), await given.makeQueue('Odd')];
		const children = numbered(1500).map((child) => ({
			queue: queues[child.value % 2].name,
			resources: [child],
		}));
		const run = await given.run();
		const { words } = await largestScript(() =>
			run.split(null, { parent: { queue: WORK, value: 0 }, children }),
		);
		expect(words).toBeLessThan(1000);
		for (const [rest, queue] of queues.entries())
			expect((await queue.peek()).resources.map(({ value }) => value)).toEqual(
				[...Array(1500).keys()].filter((value) => value % 2 === rest),
			);
		expect((await given.keys()).filter((key) => key.includes('staged'))).toEqual([]);
	});

	test('the files of resources that fail together', async () => {
		const failed = await given.makeQueue('Failed');
		await given.queue.update({ failedQueue: 'Failed' });
		const files = [{ fileName: 'scan', data: Buffer.alloc(4e6, 'x') }];
		await given.queue.create(numbered(8, { files }));
		const run = await given.run();
		const taken = await run.getNext(WORK, { count: 8 });
		const { bytes } = await largestScript(() => Promise.all(taken.map((each) => run.fail(each))));
		expect(bytes).toBeLessThan(13e6);
		expect((await failed.counts()).new).toBe(8);
	});

	test('the tags of what is taken, closed or read together', async () => {
		await given.queue.create(numbered(250, { tags: TAGS }));
		const run = await given.run();
		const { words } = await largestScript(async () => {
			const taken = await run.getNext(WORK, { count: 150 });
			await run.bind({ type: 'workflow', name: 'Flow', executionId: '1' });
			await Promise.all(taken.map((each) => run.complete(each)));
			given.queue.work(() => undefined, { concurrency: 250 });
			await waitFor(async () => (await given.queue.counts()).completed === 250);
		});
		expect(words).toBeLessThan(15_000);
	});
});

describe("a run's end with very many locks", () => {
	async function lockMany(options = {}) {
		await given.queue.create(numbered(20_000));
		const other = await given.makeQueue('Other');
		const run = await given.client.startRun(options);
		await run.getMany(WORK, { limit: 20_000, locks: { read: true, write: true } });
		const held = () => given.redis.scard(`${given.client.store.keys.prefix}held:${run.id}`);
		return { other, run, held };
	}

	test('does not make a call to another queue wait for it', async () => {
		const { other, run, held } = await lockMany();
		const ending = run.end();
		await waitFor(async () => (await held()) < 20_000, { intervalMs: 1 });
		await other.create([{ value: 1 }]);
		expect(await held()).toBeGreaterThan(0);
		await ending;
		expect((await given.queue.counts()).held).toBe(0);
	});

	test('nor if its process has died, and is then finished by whoever noticed', async () => {
		const { other, run, held } = await lockMany({ renew: false });
		await given.redis.zadd(`${given.client.store.keys.prefix}leases`, 0, run.id);
		await other.create([{ value: 1 }]);
		expect(await held()).toBeGreaterThan(0);
		await waitFor(async () => (await held()) === 0, { timeoutMs: 60_000 });
		expect((await given.queue.counts()).held).toBe(0);
	});
});

describe('a loop of failed queues', () => {
	const loop = refused('invalidInput', 'would go round for ever');

	test('is refused, however long', async () => {
		await given.makeQueue('B', { failedQueue: WORK });
		await given.makeQueue('C', { failedQueue: 'B' });
		await expect(given.queue.update({ failedQueue: 'b' })).rejects.toEqual(loop);
		await expect(given.queue.update({ failedQueue: 'C' })).rejects.toEqual(loop);
		expect((await given.queue.info()).failedQueue).toBeNull();
	});

	test('is not closed by making a deleted queue again, nor by two changes at once', async () => {
		const other = await given.makeQueue('B');
		const both = await Promise.allSettled([
			given.queue.update({ failedQueue: 'B' }),
			other.update({ failedQueue: WORK }),
		]);
		expect(both).toMatchObject([{ status: 'fulfilled' }, { reason: loop }]);
		await other.deleteQueue();
		await expect(given.makeQueue('B', { failedQueue: WORK })).rejects.toEqual(loop);
	});
});
