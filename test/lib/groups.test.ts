import fc from 'fast-check';
import { waitFor } from '../support/wait';
import { inAYear, useQueues, values, WORK } from './setup';

const given = useQueues();

test("a group's resources come one at a time in arrival order, whatever their priority", async () => {
	await given.queue.create([
		{ value: 'a1', group: 'a' },
		{ value: 'a2', group: 'a', priority: 9 },
		{ value: 'b1', group: 'b' },
		{ value: 'free' },
	]);
	const run = await given.run();
	const taken = await run.getNext(WORK, { count: 9 });
	expect(values(taken)).toEqual(['a1', 'b1', 'free']);
	expect(await (await given.run()).getByCondition(WORK)).toBeNull();
	await run.fail(taken[0], { retry: true });
	expect(values(await run.getNext(WORK, { count: 9 }))).toEqual(['a1']);
	await run.fail(taken[0]);
	expect(values(await run.getNext(WORK, { count: 9 }))).toEqual(['a2']);
});

test('a delayed resource holds up its group until it is deleted', async () => {
	const first = await given.add({ group: 7, notBefore: inAYear() });
	const second = await given.add({ group: ' 7' });
	const run = await given.run();
	expect(await run.getNext(WORK)).toEqual([]);
	await given.queue.delete(first.id);
	expect(await run.getNext(WORK)).toMatchObject([second]);
});

test('a retried resource waits for the one in hand, then goes before the rest', async () => {
	const [first, second] = [
		await given.add({ group: 'g' }),
		await given.add({ group: 'g' }),
		await given.add({ group: 'g' }),
	];
	const run = await given.run();
	await run.fail(first);
	await run.getNext(WORK);
	await given.queue.retry(first.id);
	expect(await run.getNext(WORK)).toEqual([]);
	await run.unlock(second);
	expect(await run.getNext(WORK, { count: 9 })).toMatchObject([first]);
});

test('100 groups of 100 finish in order under 20 takers that fail at random', async () => {
	await given.queue.update({ maxAttempts: null });
	await given.queue.create(
		Array.from({ length: 10_000 }, (_, index) => ({
			value: Math.floor(index / 100),
			group: index % 100,
		})),
	);
	const dice = fc.sample(fc.nat(9), { seed: 5, numRuns: 997 });
	const inHand = new Set();
	const finished = new Map();
	const overlaps = [];
	let rolls = 0;

	for (let host = 0; host < 4; host++) {
		(await given.connect()).queue(WORK).work(
			async ({ group, value }) => {
				if (inHand.has(group)) overlaps.push(group);
				inHand.add(group);
				await new Promise(setImmediate);
				inHand.delete(group);
				if (dice[rolls++ % dice.length] < 2) throw new Error('random failure');
				finished.set(group, [...(finished.get(group) ?? []), value]);
			},
			{ concurrency: 5 },
		);
	}
	await waitFor(async () => (await given.queue.counts()).completed === 10_000, {
		timeoutMs: 100_000,
	});
	expect(overlaps).toEqual([]);
	expect(rolls).toBeGreaterThan(11_000);
	expect([...finished.values()]).toEqual(
		Array(100).fill(Array.from({ length: 100 }, (_, index) => index)),
	);
});

test('a blocked group of 100,000 adds no work to taking from the others', async () => {
	const run = await given.run();
	const commandsForOne = async () => {
		await given.add({ group: 'other' });
		await given.redis.config('RESETSTAT');
		await run.complete((await run.getNext(WORK))[0]);
		const counts = (await given.redis.info('commandstats')).matchAll(
			/cmdstat_(?:z|hmget)\w*:calls=(\d+)/g,
		);
		return [...counts].reduce((sum, [, calls]) => sum + Number(calls), 0);
	};
	const alone = await commandsForOne();
	await given.queue.create(
		Array.from({ length: 100_000 }, () => ({ value: 0, group: 'blocked', priority: 9 })),
	);
	await run.getNext(WORK);
	// A new minute's statistics cost a few commands.
	expect(await commandsForOne()).toBeLessThanOrEqual(alone + 8);
	expect(await given.queue.counts()).toMatchObject({ new: 99_999, completed: 2, ready: 0 });
	await given.queue.deleteQueue();
});
