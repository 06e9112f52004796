import { grouped, inAYear, refused, timeAt, useQueues, values, WORK } from './setup';

const given = useQueues();
const add = (names: string) => given.queue.create(grouped(names));
const all = async () => (await given.person().peek({ includeFinished: true })).resources;
const statuses = async () => (await all()).map(({ status }) => status).join(' ');

/** A new run, and the values of the group that it gets. */
async function take(wholeGroup = {}, { test = false, ...options } = {}) {
	const run = await given.longRun({ test });
	const { resources, nothing } = await run.take(WORK, { wholeGroup, ...options });
	return { run, resources, nothing, got: values(resources).join(' ') };
}
const got = async (...given) => (await take(...given)).got;

beforeEach(() => given.at(0));

describe('a whole group is due', () => {
	const quiet = { quietMs: 5000, longestWaitMs: 12_000, size: 5 };

	test('when it has been quiet, with all its resources in order', async () => {
		await add('a1 b1');
		expect((await take(quiet)).nothing).toMatchObject({ waitingGroups: 2, nextDueAt: timeAt(5) });
		await given.at(4);
		await given.queue.create([{ value: 'a2', group: 'a', priority: 9 }]);
		await given.at(8.999);
		expect([await got(quiet), await got(quiet)]).toEqual(['b1', '']);
		expect((await given.queue.groups()).groups[0]).toMatchObject({
			waitsFor: 'quiet',
			waitsUntil: timeAt(9),
		});
		await given.at(9);
		expect(await got(quiet)).toBe('a1 a2');
	});

	test('when it has waited longest', async () => {
		for (const seconds of [0, 4, 8, 11]) {
			await given.at(seconds);
			await add(`a${seconds}`);
			expect(await got(quiet)).toBe('');
		}
		await given.at(12);
		expect(await got(quiet)).toBe('a0 a4 a8 a11');
	});

	test('when it has reached the size', async () => {
		await add('a1 a2 a3 a4');
		expect(await got(quiet)).toBe('');
		await add('a5 a6');
		expect(await got(quiet)).toBe('a1 a2 a3 a4 a5 a6');
	});

	test('later when one of it is replaced', async () => {
		const item = { group: 'a', reference: 'r', ifExists: 'replace' };
		await given.queue.create([{ ...item, value: 'old' }, ...grouped('a2')]);
		await take(quiet);
		await given.at(4);
		await given.queue.create([{ ...item, value: 'new' }]);
		await given.at(8);
		expect(await got(quiet)).toBe('');
		await given.at(9);
		expect(await got(quiet)).toBe('new a2');
	});

	test('later when its follow-up is replaced, also before any take of whole groups', async () => {
		const put = (value) => given.add({ value, group: 'a', reference: 'r', ifExists: 'replace' });
		await put(1);
		const run = await given.longRun();
		const [first] = await run.getNext(WORK);
		await put(2);
		await given.at(4);
		await put(3);
		await run.complete(first);
		await given.at(8);
		expect(await got(quiet)).toBe('');
		await given.at(9);
		expect(await got(quiet)).toBe('3');
	});

	test('by priority among those that are, and one with no group at once and alone', async () => {
		await add('a1');
		await given.queue.create([{ value: 'x' }, { value: 'y' }]);
		expect(await got(quiet)).toBe('x');
		await given.at(1);
		await given.queue.create([{ value: 'b1', group: 'b', priority: 1 }]);
		await given.at(6);
		expect([await got(quiet), await got(quiet), await got(quiet)]).toEqual(['b1', 'a1', 'y']);
	});

	test('never, if the quiet time is longer than the longest wait', async () => {
		await expect(take({ quietMs: 2000, longestWaitMs: 1500 })).rejects.toEqual(
			refused('invalidInput', '2 seconds is longer than the longest wait of 1.5 seconds'),
		);
	});
});

test.each([1, 5])(
	'what arrives during the run waits for the next, with %i at once',
	async (parallel) => {
		await given.queue.update({ groups: { parallel } });
		await add('a1 a2');
		const { run, resources } = await take();
		await add('a3 a4');
		await run.complete(resources[0]);
		expect(await got()).toBe('');
		await run.complete(resources[1]);
		const next = await take();
		expect(next.got).toBe('a3 a4');
		for (const resource of next.resources) await next.run.complete(resource);
		expect(await given.groupKeys()).toEqual([]);
	},
);

test('it stops before one that is delayed or has other tags, to keep the order', async () => {
	await add('a1');
	await given.add({ group: 'a', notBefore: timeAt(1e6) });
	await add('a3 b1');
	await given.add({ group: 'b', tags: ['other'] });
	await add('b3');
	const options = { tags: { none: ['other'] } };
	expect([await got({}, options), await got({}, options)]).toEqual(['a1', 'b1']);
});

test('it comes in order also when one call cannot take it, up to 1,000', async () => {
	const value = (index) => `${index} ${'x'.repeat(index % 10 === 0 ? 100_000 : 0)}`;
	await given.queue.create(
		Array.from({ length: 1100 }, (_, at) => ({ value: value(at), group: 'a' })),
	);
	const { resources } = await take();
	expect(values(resources).map((text) => parseInt(text))).toEqual([...Array(1000).keys()]);
});

test('each of many groups comes due under each of many quiet times', async () => {
	const quietTimes = Array.from({ length: 20 }, (_, at) => ({ quietMs: 1000 + at }));
	for (const quiet of quietTimes) await take(quiet);
	await given.queue.create(Array.from({ length: 300 }, (_, value) => ({ value, group: value })));
	for (const quiet of quietTimes) expect((await take(quiet)).nothing.waitingGroups).toBe(300);
	await given.at(2);
	const run = await given.longRun();
	expect(await run.getNext(WORK, { count: 299 })).toHaveLength(299);
	expect(await got(quietTimes[7])).toBe('299');
});

test("it counts once toward its group's rate", async () => {
	await given.queue.update({ groups: { rate: { count: 2, periodMs: 60_000 } } });
	const bursts = [];
	for (const names of ['a1 a2 a3', 'a4 a5', 'a6']) {
		await add(names);
		const { run, resources, got } = await take();
		for (const resource of resources) await run.complete(resource);
		bursts.push(got);
	}
	expect(bursts).toEqual(['a1 a2 a3', 'a4 a5', '']);
});

describe("a failed run's group", () => {
	test('comes again together whatever the jitter, and fails together in the end', async () => {
		await given.queue.update({ retryDelayMs: 10_000, maxAttempts: 2 });
		await add('a1 a2 a3 a4');
		await (await take()).run.end({ outcome: 'failed' });
		const times = (await all()).map(({ notBefore }) => Date.parse(notBefore));
		expect(new Set(times).size).toBeGreaterThan(1);
		await add('a5');
		await given.at((Math.max(...times) - 1 - Date.parse(timeAt(0))) / 1000);
		expect(await got()).toBe('');
		await given.at(13);
		const second = await take();
		expect(second.resources.map(({ attempt }) => attempt)).toEqual([2, 2, 2, 2, 1]);
		await second.run.end({ outcome: 'died' });
		expect(await statuses()).toBe('failed failed failed failed new');
	});

	test('does not wait for one of it that a delayed one has replaced', async () => {
		const item = { group: 'a', reference: 'r', ifExists: 'replace' };
		await add('a1');
		await given.add(item);
		await (await take()).run.end({ outcome: 'failed' });
		await given.add({ ...item, notBefore: timeAt(1e6) });
		expect(await got()).toBe('a1');
	});

	test('fails at once on a business decision', async () => {
		await add('a1 a2');
		await (await take()).run.end({ outcome: 'rejected', reason: 'Spam' });
		expect(await all()).toMatchObject(
			Array(2).fill({ status: 'failed', reason: 'Spam', attempt: 1 }),
		);
	});

	test('spends nothing if the run had another too, and then comes alone', async () => {
		await add('a1 a2 b1 b2');
		const first = await take();
		await first.run.getNext(WORK, { wholeGroup: {} });
		await first.run.end({ outcome: 'failed' });
		const { run, got } = await take();
		expect(got).toBe('a1 a2');
		expect((await run.take(WORK, { wholeGroup: {} })).nothing).toMatchObject({ alone: true });
		await run.end({ outcome: 'failed' });
		expect((await all()).map(({ attempt }) => attempt)).toEqual([2, 2, 1, 1]);
	});

	test.each([1, 3])('is taken again whole by a retry, with %i attempts', async (maxAttempts) => {
		await given.queue.update({ maxAttempts, retryDelayMs: 5000 });
		await add('a1 a2 a3');
		const { run, resources } = await take();
		await add('a4');
		await run.end({ outcome: 'failed' });
		const retry = await given.longRun();
		await retry.retake(
			run.id,
			resources.map(({ id, queue, version }) => ({ id, queue, version, taken: 'trigger' })),
		);
		await retry.end();
		expect(await statuses()).toBe('completed completed completed new');
	});
});

describe('only the latest', () => {
	const latest = { latestOnly: true };

	test('is handed out, and the older ones complete with it as superseded', async () => {
		const [oldest] = await add('a1 a2 a3');
		const { run, resources, got } = await take(latest);
		expect([got, await statuses()]).toEqual(['a3', 'new new inProgress']);
		await add('a4');
		const waiting = given.queue.waitForResult(oldest.id);
		await run.complete(resources[0], { result: 'done' });
		expect(await waiting).toMatchObject({ status: 'completed', supersededBy: resources[0].id });
		expect(await statuses()).toBe('completed completed completed new');
		expect((await given.queue.history(oldest.id)).map(({ event }) => event)).toEqual([
			'created',
			'superseded',
			'completed',
		]);
	});

	test('takes them along when it fails for good, and only it goes to the failed queue', async () => {
		const rejects = await given.makeQueue('Rejects');
		await given.queue.update({ failedQueue: 'Rejects' });
		await given.queue.create([{ value: 'a1', group: 'a', reference: 'r' }, ...grouped('a2')]);
		const { run, resources } = await take(latest);
		await run.fail(resources[0], { reason: 'No' });
		const reason = `It was superseded by ${resources[0].id}, which failed`;
		expect(await all()).toMatchObject([{ status: 'failed', reason }, { reason: 'No' }]);
		expect(values((await rejects.peek()).resources)).toEqual(['a2']);
		expect(await given.queue.create([{ value: 1, reference: 'r' }])).toMatchObject([
			{ created: true },
		]);
	});

	test('never lets an older one out while it waits for its retry, and gives way to a newer', async () => {
		await given.queue.update({ retryDelayMs: 5000 });
		await add('a1 a2');
		const first = await take(latest);
		await first.run.end({ outcome: 'failed' });
		expect([await got(latest), await (await given.longRun()).getNext(WORK)]).toEqual(['', []]);
		await add('a3');
		await given.at(7);
		const { run, resources } = await take(latest);
		await run.complete(resources[0]);
		expect((await all()).map(({ supersededBy }) => supersededBy)).toEqual([
			resources[0].id,
			resources[0].id,
			undefined,
		]);
	});

	test('fails the older ones if it is deleted, because its work may have been done', async () => {
		await add('a1 a2 a3');
		const { run, resources } = await take(latest);
		await run.queue(WORK).delete(resources[0].id);
		const reason = `It was superseded by ${resources[0].id}, which was deleted`;
		expect(await all()).toMatchObject(Array(2).fill({ status: 'failed', reason }));
	});

	describe('that has failed for good', () => {
		async function failLatest() {
			const { run, resources } = await take(latest);
			await run.fail(resources[0]);
			await run.end();
			return resources[0];
		}
		async function completeLatest() {
			const { run, resources, got } = await take(latest);
			await run.complete(resources[0]);
			return got;
		}
		const putAllBack = () =>
			given.person().requeueWhere({ conditions: [{ field: 'status', value: 'failed' }] });

		test.each([3, 1000])('brings the rest of %i back with it, to end as it does', async (count) => {
			await given.queue.create(
				Array.from({ length: count }, (_, value) => ({ value, group: 'a' })),
			);
			await given.queue.retry((await failLatest()).id);
			expect(await given.queue.counts()).toMatchObject({ new: count, ready: 1 });
			await given.queue.retry((await failLatest()).id);
			expect(await completeLatest()).toBe(String(count - 1));
			expect(await given.queue.counts()).toMatchObject({ completed: count, failed: 0 });
		});

		test('is the only one worked on when all failures are put back', async () => {
			await add('a1 a2 a3');
			await failLatest();
			expect(await putAllBack()).toMatchObject({ done: 1, skipped: 2 });
			const run = await given.longRun();
			const resources = await run.getNext(WORK, { count: 3 });
			expect(values(resources)).toEqual(['a3']);
			await run.complete(resources[0]);
			expect(await statuses()).toBe('completed completed completed');
		});

		test('leaves an older one Failed whose reference is in use again', async () => {
			await given.queue.create([{ value: 'a1', group: 'a', reference: 'r' }, ...grouped('a2 a3')]);
			const failed = await failLatest();
			await given.add({ reference: 'r', notBefore: timeAt(1e6) });
			await given.queue.retry(failed.id);
			await completeLatest();
			expect(await statuses()).toBe('failed completed completed new');
		});

		test('cannot go back once a newer one has been handed out', async () => {
			await add('a1 a2');
			const failed = await failLatest();
			const [newer] = await add('a3');
			await completeLatest();
			await expect(given.queue.retry(failed.id)).rejects.toEqual(refused('superseded', newer.id));
			expect(await putAllBack()).toMatchObject({ done: 0, skipped: 2 });
			expect(await statuses()).toBe('failed failed completed');
		});
	});

	test.each(['completed', 'failed', 'expired'])(
		'lets no older one that has %s go back',
		async (how) => {
			const older = await given.add({ group: 'a', expiresAt: timeAt(10) });
			await add('a2');
			const { run, resources } = await take(latest);
			if (how === 'expired') await given.at(11);
			await (how === 'failed' ? run.fail(resources[0]) : run.complete(resources[0]));
			const superseded = refused('superseded', resources[0].id);
			await expect(given.person().requeue(older.id)).rejects.toEqual(superseded);
			await expect(given.person().edit(older.id, { status: 'new' })).rejects.toEqual(superseded);
			if (how !== 'completed')
				await expect(given.queue.retry(older.id)).rejects.toEqual(superseded);
			expect(await got()).toBe('');
		},
	);

	test("lets no older one be split, reviewed or taken again by n8n's Retry", async () => {
		await add('a1');
		const first = await take(latest);
		await first.run.end({ outcome: 'failed' });
		await add('a2');
		const { run } = await take(latest);
		const [{ id, queue, version }] = first.resources;
		const superseded = refused('superseded');
		await expect(run.split({ id, queue }, { children: [] })).rejects.toEqual(superseded);
		await expect(run.requestReview({ id, queue })).rejects.toEqual(superseded);
		const retaking = (await given.longRun()).retake(first.run.id, [
			{ id, queue, version, taken: 'trigger' },
		]);
		await expect(retaking).rejects.toEqual(superseded);
	});

	test.each(['deleted', 'failed'])(
		'still ends the older ones when one between is %s',
		async (how) => {
			const [oldest, ...others] = await add('a1 a2 a3 a4');
			const { run, resources } = await take(latest);
			for (const { id } of others.slice(0, 2))
				await (how === 'failed' ? run.fail({ id, queue: WORK }) : given.queue.delete(id));
			await run.complete(resources[0]);
			expect(await given.look(oldest)).toMatchObject({
				status: 'completed',
				supersededBy: resources[0].id,
			});
		},
	);

	test('also ends one that a person has put back, or that is locked', async () => {
		const [first, second, third] = await add('a1 a2 a3 a4');
		const { run, resources } = await take(latest);
		await given.person().requeue(first.id);
		await given.person().edit(second.id, { locks: { write: inAYear() } });
		await (await given.longRun()).getById(WORK, third.id);
		await run.complete(resources[0]);
		expect(await statuses()).toBe('completed completed completed completed');
	});

	test('supersedes nothing in an editor test', async () => {
		await add('a1 a2');
		const { run, resources, got } = await take(latest, { test: true });
		await run.complete(resources[0]);
		expect([got, await statuses()]).toEqual(['a2', 'new completed']);
	});

	test('is the newest of 5,000 too', async () => {
		await given.queue.create(Array.from({ length: 5000 }, (_, value) => ({ value, group: 'a' })));
		const { run, resources, got } = await take({ ...latest, quietMs: 1000 });
		await run.complete(resources[0]);
		expect(got).toBe('4999');
		expect(await given.queue.counts()).toMatchObject({ completed: 5000, new: 0 });
		expect(await given.groupKeys()).toEqual([]);
	});
});
