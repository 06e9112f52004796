import { DateTime } from 'luxon';
import type { StatisticsStep } from '../../lib/model/queue';
import { startRedis, type TestRedis } from '../support/redis';
import { completions, simulatedQueue } from '../support/simulated-clock';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const START = '2030-03-10T00:00:00Z';
const after = (ms: number) => Date.parse(START) + ms;
/** As the console asks for them. */
const PERIODS = {
	hour: { stepMinutes: 1, steps: 60 },
	day: { stepMinutes: 15, steps: 96 },
	week: { stepMinutes: 120, steps: 84 },
	month: { stepMinutes: 720, steps: 60 },
};

let redis: TestRedis;
let given: Awaited<ReturnType<typeof simulatedQueue>>;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());
beforeEach(async () => void (given = await simulatedQueue(redis.url, START)));
afterEach(() => given.client.close());

const peakOf = (steps: StatisticsStep[]) => Math.max(...steps.map((step) => step.peakBacklog));
const repeated = (count: number, reason: string) => Array<string>(count).fill(reason);
let serial = 0;
const distinct = (count: number, text = 'Bad invoice') =>
	Array.from({ length: count }, () => `${++serial} ${text}`);

test('a backlog that came and went within a minute is the peak of every period', async () => {
	await given.work(completions(500));
	for (const minutes of [0, 20]) {
		await given.setTime(after(minutes * MINUTE));
		await given.work(completions(1));
		for (const period of Object.values(PERIODS))
			expect(peakOf((await given.queue.statistics(period)).steps)).toBe(500);
	}
	await given.setTime(after(2 * HOUR));
	expect(peakOf((await given.queue.statistics(PERIODS.hour)).steps)).toBe(0);
});

test('the peak follows deleting and putting back', async () => {
	await given.add(3);
	await given.close(['Bad']);
	await given.setTime(after(MINUTE));
	await given.queue.deleteWhere({});
	await given.add(3);
	await given.close(['Bad', 'Bad']);
	await given.add(2);
	await given.client
		.asPerson('Clerk')
		.queue('Work')
		.requeueWhere({ conditions: [{ field: 'status', value: 'failed' }] });
	const [step] = (await given.queue.statistics({ steps: 1 })).steps;
	expect(step).toMatchObject({ backlog: 5, peakBacklog: 5 });
});

test('over five weeks and a change of the clocks, every step has what happened in it', async () => {
	const events: Array<{ at: number; created: number; completed: number; open: number }> = [];
	let [open, now] = [0, after(0)];
	for (let turn = 1; now < after(35 * DAY); turn++) {
		await given.setTime((now += ((turn * 7919) % 431) * MINUTE));
		const created = 1 + ((turn * 31) % 9);
		const completed = Math.min(open + created, (turn * 17) % 13);
		await given.add(created);
		await given.close(completions(completed));
		open += created - completed;
		events.push({ at: now, created, completed, open });
	}

	for (const timeZone of ['UTC', 'Europe/Berlin', 'Asia/Kathmandu', 'Australia/Lord_Howe']) {
		for (const period of [...Object.values(PERIODS), { stepMinutes: 1440, steps: 30 }]) {
			const { steps } = await given.queue.statistics({ ...period, timeZone });
			const starts = steps.map(({ at }) => Date.parse(at));
			const expected = starts.map((start, index) => {
				const carried = events.findLast(({ at }) => at < start)!.open;
				const own = events.filter(({ at }) => at >= start && at < (starts[index + 1] ?? Infinity));
				return {
					created: own.reduce((sum, { created }) => sum + created, 0),
					completed: own.reduce((sum, { completed }) => sum + completed, 0),
					backlog: own.at(-1)?.open ?? carried,
					peakBacklog: Math.max(carried, ...own.map((event) => event.open + event.completed)),
				};
			});
			expect(steps).toMatchObject(expected);
			const clocks = starts.map((start) => DateTime.fromMillis(start, { zone: timeZone }));
			const offBeat = clocks.filter(
				({ hour, minute }) => (hour * 60 + minute) % period.stepMinutes,
			);
			expect(offBeat).toEqual([]);
		}
	}
});

test.each([
	['2030-03-31', [24, 23], 23],
	['2030-10-27', [24, 25], 25],
])('in Berlin the day %s is as long as it was there', async (date, lengths, hours) => {
	const timeZone = 'Europe/Berlin';
	const midnight = DateTime.fromISO(date, { zone: timeZone });
	for (let hour = -1; hour <= hours; hour++) {
		await given.setTime(midnight.toMillis() + hour * HOUR + 30 * MINUTE);
		await given.work(completions(1));
	}
	const { steps: days } = await given.queue.statistics({ stepMinutes: 1440, steps: 3, timeZone });
	const starts = days.map(({ at }) => Date.parse(at));
	expect([starts[1] - starts[0], starts[2] - starts[1]]).toEqual(lengths.map((n) => n * HOUR));
	expect(days.map(({ completed }) => completed)).toEqual([1, hours, 1]);

	const { steps } = await given.queue.statistics({ stepMinutes: 60, steps: hours + 2, timeZone });
	expect(steps.map(({ completed }) => completed)).toEqual(Array(hours + 2).fill(1));
});

describe('failure reasons', () => {
	const reasonsOf = async (period: object) => {
		const { failureReasons, otherFailures } = await given.queue.statistics(period);
		const total = failureReasons.reduce((sum, { count }) => sum + count, otherFailures);
		return { first: failureReasons[0], total };
	};

	test('the commonest of each period outlasts thousands of later failures', async () => {
		const outages = [
			[0, 1600, 'ERP is down'],
			[20 * DAY, 900, 'Disk is full'],
			[23 * DAY, 700, 'No licence'],
			[23.5 * DAY, 300, '__proto__'],
		] as const;
		for (const [at, count, reason] of outages) {
			await given.setTime(after(at));
			await given.work(repeated(count, reason));
		}
		await given.work(distinct(1500));
		expect(await Promise.all(Object.values(PERIODS).map(reasonsOf))).toEqual([
			{ first: { reason: '__proto__', count: 300 }, total: 1800 },
			{ first: { reason: 'No licence', count: 700 }, total: 2500 },
			{ first: { reason: 'Disk is full', count: 900 }, total: 3400 },
			{ first: { reason: 'ERP is down', count: 1600 }, total: 5000 },
		]);
	});

	test('one that comes once an hour is found among those that never come again', async () => {
		for (let hour = 0; hour < 60; hour++) {
			await given.setTime(after(hour * HOUR));
			await given.work([...distinct(40), 'Nightly lock']);
		}
		expect((await reasonsOf(PERIODS.week)).first).toEqual({ reason: 'Nightly lock', count: 60 });
	});

	test('take bounded memory, and go with their queue', async () => {
		await given.work(distinct(4000, 'x'.repeat(900)));
		expect(await given.redis.llen(given.keyOf('failures'))).toBeLessThanOrEqual(1000);
		const tallies = () => given.redis.zrangebyscore(given.keyOf('reasons'), '-inf', '+inf');
		expect((await tallies()).join().length).toBeLessThan(25_000);

		await given.setTime(after(32 * DAY));
		await given.work(repeated(1500, 'Later'));
		expect((await tallies()).join()).not.toContain('xxx');
		await given.queue.deleteQueue();
		expect(await given.redis.keys(given.keyOf('*'))).toEqual([]);
	});
});

test('figures in the form that format 1 stored still show', async () => {
	await given.add(2);
	const minute = after(-3 * HOUR) / MINUTE;
	await given.redis.zadd(given.keyOf('totals'), minute, `[${minute},0,0,0,0,0,40]`);
	await given.redis.zadd(given.keyOf('totals'), minute + 1, `[${minute + 1},0,0,0,0,0,0]`);
	await given.redis.lpush(given.keyOf('failures'), ...repeated(1000, `${minute * MINUTE} Old`));
	await given.redis.eval(
		`local state = cmsgpack.unpack(redis.call('HGET', KEYS[1], 'Q1'))
		state.backlog, state.peak = nil, nil
		redis.call('HSET', KEYS[1], 'Q1', cmsgpack.pack(state))`,
		1,
		given.client.store.keys.catalog,
	);
	await given.close(['New']);
	const { steps, failureReasons } = await given.queue.statistics(PERIODS.day);
	expect([peakOf(steps), steps.at(-1)!.peakBacklog]).toEqual([40, 2]);
	expect(failureReasons).toEqual([
		{ reason: 'Old', count: 1000 },
		{ reason: 'New', count: 1 },
	]);
});
