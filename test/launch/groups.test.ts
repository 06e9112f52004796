import { waitFor } from '../support/wait';
import { mostInOnePeriod, useWorld, world } from './support';

useWorld();

const messages = (group: string, count: number) =>
	Array.from({ length: count }, (_, index) => ({ value: `${group}${index + 1}`, group }));
const valuesOf = ({ resources }) => resources.map(({ value }) => value).join(' ');
const byGroup = (wholeGroup = {}, more = {}) =>
	({ mode: 'group', queues: ['Work'], wholeGroup, ...more }) as const;

test('two hosts start one run for each group once it is quiet, and success completes all of it', async () => {
	const queue = await world.queue('Work');
	const settings = byGroup({ quietMs: 300 }, { maxParallel: 5 });
	const work = ({ run }) => run.end();
	const triggers = [
		await world.trigger('Bot', settings, { work }),
		await world.trigger('Bot', settings, { work, host: await world.host() }),
	];
	const [{ id }] = await queue.create([...messages('a', 3), ...messages('b', 2)]);
	await waitFor(async () => (await queue.counts()).completed === 5, { timeoutMs: 4000 });
	const executions = triggers.flatMap((trigger) => trigger.executions);
	expect(executions.map(valuesOf).sort()).toEqual(['a1 a2 a3', 'b1 b2']);
	const [created, taken] = (await queue.history(id)).map(({ at }) => Date.parse(at));
	expect(taken - created).toBeGreaterThanOrEqual(300);
});

test('it says that it waits for quiet, and starts when the size is reached', async () => {
	const queue = await world.queue('Work');
	const trigger = await world.trigger('Bot', byGroup({ quietMs: 200_000, size: 3 }));
	await queue.create(messages('a', 2));
	expect((await world.reaches(trigger, 'gathering')).sentence).toMatch(/1 group to go quiet/);
	await queue.create([{ value: 'a3', group: 'a' }]);
	expect(valuesOf(await trigger.nth(1))).toBe('a1 a2 a3');
});

test.each([
	[false, 900],
	[true, 1],
])(
	'a group too large for one call goes to one run (only the latest: %s)',
	async (latestOnly, count) => {
		const queue = await world.queue('Work');
		await queue.create(messages('a', 900));
		const rateLimit = { count: 1, periodMs: 60_000 };
		const trigger = await world.trigger('Bot', byGroup({ latestOnly }, { rateLimit }));
		const { run, resources } = await trigger.nth(1);
		expect([resources.length, resources.at(-1).value]).toEqual([count, 'a900']);
		await run.end();
		expect((await queue.counts()).completed).toBe(900);
	},
);

test('one failing group of many resources is no outage, and spends its attempts together', async () => {
	const queue = await world.queue('Work');
	await queue.create(messages('a', 8));
	const work = ({ run }) => run.end({ outcome: 'failed' });
	const trigger = await world.trigger('Bot', byGroup(), { work });
	await waitFor(async () => (await queue.counts()).failed === 8);
	expect(trigger.executions.map(({ resources }) => resources.length)).toEqual([8, 8, 8]);
});

test('five failing groups are an outage, whose trial is a whole group too', async () => {
	const queue = await world.queue('Work', 0, { retryDelayMs: 600_000 });
	await queue.create([...'abcdefg'].flatMap((group) => messages(group, 2)));
	const work = ({ run }) => run.end({ outcome: 'failed' });
	const trigger = await world.trigger('Bot', byGroup(), { work });
	expect(valuesOf(await trigger.nth(6))).toBe('g1 g2');
});

test('a quiet time longer than the longest wait is refused', async () => {
	await world.queue('Work');
	await expect(world.trigger('Bot', byGroup({ quietMs: 301_000 }))).rejects.toThrow(
		'longer than the longest wait',
	);
});

test("a group's rate starts runs on time, and its queue is not drained meanwhile", async () => {
	const rate = { count: 2, periodMs: 400 };
	const queue = await world.queue('Work', 0, { groups: { parallel: 5, rate } });
	const report = await world.trigger('Report', { mode: 'drained', queues: ['Work'] });
	const created = await queue.create(messages('a', 6));
	await world.trigger(
		'Caller',
		{ queues: ['Work'], maxParallel: 5 },
		{ work: ({ run }) => run.end() },
	);
	await report.nth(1);
	expect((await queue.counts()).completed).toBe(6);
	const histories = await Promise.all(created.map(({ id }) => queue.history(id)));
	expect(
		mostInOnePeriod(
			histories.map(([, { at }]) => Date.parse(at)),
			400,
		),
	).toBe(2);
});

test.each([
	['queue', 'queuePaused', /held back by a Postpone until/],
	['group', 'groupLimit', /1 group waits/],
])(
	'a %s that is held back says so, and starts again by itself',
	async (holdBack, state, sentence) => {
		const queue = await world.queue('Work', 0, { groups: { parallel: 2 } });
		await queue.create(messages('a', 2));
		const trigger = await world.trigger('Caller', { queues: ['Work'] });
		const { run, resources } = await trigger.nth(1);
		await run.postpone(resources[0], { delayMs: 1500, holdBack });
		await run.end();
		expect((await world.reaches(trigger, state)).sentence).toMatch(sentence);
		expect(valuesOf(await trigger.nth(2))).toBe('a1');
	},
);
