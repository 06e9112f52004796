import { waitFor } from '../support/wait';
import { inAYear, inMs, refused, useQueues, values, WORK } from './setup';

const given = useQueues();

describe('Get Next', () => {
	test('takes several, with both locks', async () => {
		await given.queue.create([1, 2, 3].map((value) => ({ value })));
		const run = await given.run();
		const lock = { runId: run.id, releaseAt: null };
		const taken = await run.getNext(WORK, { count: 2 });
		expect(taken).toMatchObject(
			[1, 2].map((value) => ({ value, status: 'inProgress', locks: { read: lock, write: lock } })),
		);
		expect(values(await (await given.run()).getNext(WORK, { count: 5 }))).toEqual([3]);
	});

	test('takes as many large values as were asked for', async () => {
		await given.queue.create(Array.from({ length: 40 }, () => ({ value: 'x'.repeat(1_000_000) })));
		expect(await (await given.run()).getNext(WORK, { count: 39 })).toHaveLength(39);
	});

	test.each([
		[['eu'], [1, 3]],
		[['eu', 'vip'], [3]],
		[{ any: ['eu', 'vip'] }, [1, 2, 3]],
		[{ none: ['eu'] }, [0, 2]],
		[{ all: ['vip'], none: ['eu'] }, [2]],
	])('filters by the tags %j', async (tags, expected) => {
		await given.queue.create(
			[[], ['eu'], ['vip'], ['vip', 'eu']].map((tags, value) => ({ value, tags })),
		);
		expect(values(await (await given.run()).getNext(WORK, { count: 9, tags }))).toEqual(expected);
	});

	test('with several tags passes over other-tagged resources only once', async () => {
		await given.queue.create(
			Array.from({ length: 4000 }, (_, value) => ({ value, tags: [value % 2 ? 'a' : 'b'] })),
		);
		await given.add({ value: 'far', tags: ['a', 'b'] });
		const run = await given.run();
		expect(values(await run.getNext(WORK, { tags: ['a', 'b'] }))).toEqual(['far']);

		await given.add({ value: 'later', tags: ['b', 'a'] });
		const calls = jest.spyOn(given.client.store.transport, 'call');
		expect(values(await run.getNext(WORK, { tags: ['b', 'a'] }))).toEqual(['later']);
		expect(calls).toHaveBeenCalledTimes(1);
	});

	test('serves more filters than it keeps indexes for', async () => {
		const tagSets = Array.from({ length: 50 }, (_, index) => ['all', `t${index}`]);
		await given.queue.create(tagSets.map((tags, value) => ({ value, tags })));
		const run = await given.run();
		const taken = await Promise.all(tagSets.map((tags) => run.getNext(WORK, { tags })));
		expect(values(taken.flat())).toEqual(tagSets.map((_, index) => index));
	});

	test('answers more filters at once than it keeps indexes for, when each needs a long search', async () => {
		await given.queue.create(Array.from({ length: 3000 }, () => ({ value: 0, tags: ['on hold'] })));
		const done = new Set();
		const signal = AbortSignal.timeout(15_000);
		await Promise.all(
			Array.from({ length: 40 }, async (_, index) => {
				// Each has its own connection, as workflows on many hosts do.
				const run = await (await given.connect()).startRun();
				const tags = { none: ['on hold', `t${index}`] };
				do {
					expect(await run.getNext(WORK, { tags, signal })).toEqual([]);
					done.add(index);
				} while (done.size < 40);
			}),
		);
	});

	test('keeps priority order when thousands come due at once', async () => {
		const notBefore = inMs(300);
		await given.queue.create(
			Array.from({ length: 3000 }, (_, value) => ({
				value,
				notBefore,
				priority: value === 2999 ? 1 : 0,
			})),
		);
		await waitFor(() => Date.now() > notBefore.getTime());
		expect(values(await (await given.run()).getNext(WORK))).toEqual([2999]);
	});

	test('can wait for a resource', async () => {
		const waiting = (await given.run()).getNext(WORK, { waitMs: 20_000 });
		await waitFor(async () => (await given.redis.pubsub('CHANNELS')).length > 0);
		await (await given.connect()).queue(WORK).create([{ value: 'late' }]);
		expect(values(await waiting)).toEqual(['late']);
	});

	test('says how many are delayed and when the next is due', async () => {
		const soonest = inMs(3_600_000);
		await given.add({ notBefore: inAYear() });
		await given.add({ notBefore: soonest });
		expect(await (await given.run()).take(WORK, { waitMs: 20 })).toEqual({
			resources: [],
			nothing: { delayed: 2, nextDueAt: soonest.toISOString(), paused: false, stopping: false },
		});
	});

	test('hands nothing to a run that was asked to stop', async () => {
		const run = await given.run();
		const waiting = run.take(WORK, { waitMs: 3_600_000 });
		await run.requestStop('enough');
		expect((await waiting).nothing?.stopping).toBe(true);
		await given.add();
		expect(await run.getNext(WORK)).toEqual([]);
	});
});

test('getting takes both locks unless others are chosen', async () => {
	const run = await given.run();
	const held = async (options) => {
		const { locks } = (await run.getById(WORK, (await given.add()).id.toLowerCase(), options))!;
		return [locks.read !== null, locks.write !== null];
	};
	expect(await held({})).toEqual([true, true]);
	expect(await held({ locks: { read: true } })).toEqual([true, false]);
	expect(await held({ locks: { write: true } })).toEqual([false, true]);
	expect(await held({ locks: {} })).toEqual([false, false]);
	expect(await run.getById(WORK, 'Q1-999')).toBeNull();
});

test('peeking changes nothing', async () => {
	const before = await given.look(await given.add());
	await (await given.run()).queue(WORK).peek();
	expect(await given.look(before)).toEqual(before);
});

describe('closing', () => {
	test('Fail is final unless it retries, and then spends attempts until none are left', async () => {
		const [final, retried] = [await given.add(), await given.add()];
		const run = await given.run();
		expect((await run.fail(final, { reason: 'no' })).resource).toMatchObject({
			status: 'failed',
			reason: 'no',
			attempt: 1,
		});
		const seen = [];
		for (let round = 1; round <= 3; round++) {
			await run.getNext(WORK);
			const { status, attemptsLeft } = (
				await run.fail(retried, { reason: `try ${round}`, retry: true })
			).resource;
			seen.push(`${status} ${attemptsLeft}`);
		}
		expect(seen).toEqual(['new 2', 'new 1', 'failed 0']);
		expect(await given.look(retried)).toMatchObject({ reason: 'try 3', attempt: 3 });
	});

	test('only the taker closes a taken resource, even with its write lock given up', async () => {
		const resource = await given.add();
		const [taker, other] = [await given.run(), await given.run()];
		await taker.getNext(WORK);
		await expect(other.complete(resource, { waitMs: 0 })).rejects.toEqual(refused('locked'));
		await taker.unlock(resource, { lock: 'write' });
		await expect(other.fail(resource, { waitMs: 0 })).rejects.toEqual(refused('locked'));
		expect((await given.client.joinRun(taker.id).complete(resource)).repeated).toBe(false);
	});

	test('the same close again is harmless, and a different one is an error', async () => {
		const [done, retried] = [await given.add(), await given.add()];
		const run = await given.run();
		await run.getNext(WORK, { count: 2 });
		await run.complete(done, { result: 1 });
		expect(await run.complete(done, { result: 2 })).toMatchObject({
			repeated: true,
			resource: { result: 1 },
		});
		await expect(run.fail(done)).rejects.toEqual(refused('contradiction', 'completed'));

		await run.fail(retried, { retry: true });
		expect(await run.fail(retried, { retry: true })).toMatchObject({
			repeated: true,
			resource: { attemptsLeft: 2 },
		});
		await expect(run.complete(retried)).rejects.toEqual(refused('contradiction'));
		await run.getNext(WORK);
		expect((await run.complete(retried)).resource.status).toBe('completed');
	});

	test('Postpone gives a resource back until a time, at no cost', async () => {
		const resource = await given.add();
		const run = await given.run();
		await run.getNext(WORK);
		const until = inAYear();
		expect(await run.postpone(resource, { until })).toMatchObject({
			status: 'new',
			attemptsLeft: 3,
			notBefore: until.toISOString(),
		});
		expect(await run.getNext(WORK)).toEqual([]);
		await run.postpone(resource, { until: inMs(30) });
		expect(await run.getNext(WORK, { waitMs: 20_000 })).toMatchObject([
			{ attempt: 1, notBefore: null },
		]);
	});

	test('Retry gives a failed resource all its attempts, unless its reference was reused', async () => {
		const resource = await given.add({ reference: 'r' });
		const run = await given.run();
		await expect(given.queue.retry(resource.id)).rejects.toEqual(refused('notFailed'));
		await run.fail(resource, { retry: true });
		await run.fail((await run.getNext(WORK))[0]);
		const successor = await given.add({ reference: 'r' });
		await expect(given.queue.retry(resource.id)).rejects.toEqual(
			refused('referenceReused', successor.id),
		);
		await given.queue.delete(successor.id);
		expect(await given.queue.retry(resource.id)).toMatchObject({
			status: 'new',
			attempt: 1,
			attemptsLeft: 3,
			reason: null,
		});
		expect(await given.add({ reference: 'r' })).toEqual(resource);
	});
});

test("nobody else deletes what is in a live run's hands", async () => {
	const resource = await given.add();
	const run = await given.run();
	await run.getNext(WORK);
	await expect(given.queue.delete(resource.id, { waitMs: 0 })).rejects.toEqual(refused('locked'));
	await expect(given.person().delete(resource.id, { waitMs: 0 })).rejects.toEqual(
		refused('locked'),
	);
	expect(await given.person().deleteWhere({}, { waitMs: 0 })).toMatchObject({
		done: 0,
		skipped: 1,
	});
	expect(await run.queue(WORK).delete(resource.id)).toBe(true);
	expect(await given.queue.delete(resource.id)).toBe(false);
});

test('deleting by condition waits for a lock, and then judges the resource again', async () => {
	const [kept, gone] = [await given.add({ value: 'old' }), await given.add({ value: 'old' })];
	const run = await given.run();
	await run.getMany(WORK, { locks: { write: true } });
	const deleting = given.queue.deleteWhere({ conditions: [{ field: 'value', value: 'old' }] });
	await Promise.all([given.someoneWaitsOn(kept), given.someoneWaitsOn(gone)]);
	await run.modify(kept, { value: 'new' });
	await run.end();
	expect(await deleting).toMatchObject({ done: 1, skipped: 0 });
	expect((await given.queue.peek()).resources).toMatchObject([kept]);
});
