import { decide } from '../../lib/launch/decision/decide';
import { checkChain, checkSettings } from '../../lib/launch/validate';
import type { LaunchSettingsInput as Settings } from '../../lib/model/launch';
import type { LaunchConditionFacts, Snapshot } from '../../lib/model/launch-snapshot';
import { condition, MINUTE, NOON, queue, run, snapshot, verdict } from './facts';

type Row = [
	name: string,
	Settings,
	Partial<LaunchConditionFacts>,
	outcome: number[] | string,
	Partial<Snapshot>?,
];

const ready = (count: number, more = {}) => ({ watched: [queue(count, more)] });
const many = { maxParallel: 9 };
const batch: Settings = { ...many, mode: 'batch', batchSize: 4, batchWaitMs: MINUTE };
const signal: Settings = { ...many, mode: 'signal', minReady: 5, readyPerRun: 10 };
const drained: Settings = { mode: 'drained' };
const marked = { memory: { drainMark: '[["work","Q1",3]]' } };
const rate = { ...many, rateLimit: { count: 6, periodMs: MINUTE } };
const testing = (test: 'anyHasWork' | 'allHaveWork' | 'allDrained') => ({
	test,
	queues: ['X', 'Y'],
});
const [oneHasWork, bothHaveWork] = [
	[queue(1), queue(0)],
	[queue(1), queue(1)],
];
const flag = (expiresAt?: number) => ({ flags: new Map([['erp', { expiresAt }]]) });
const after = (onlyOnSuccess = false) => ({ after: { workflow: 'Load', onlyOnSuccess } });
const load = (live: number, succeeded?: boolean) => ({
	workflows: new Map([['load', { live, succeeded }]]),
});
const failing = (failures: number, failedTrials: number, agoMs: number) => ({
	memory: { failures, failedTrials, failedAt: NOON - agoMs },
});
const nights = { windows: [{ from: '22:00', to: '06:00' }] };

// prettier-ignore
const rows: Row[] = [
	['one run by default', {}, {}, [1]],
	['no more runs than resources', many, ready(2), [1, 1]],
	['no more runs than free slots', { maxParallel: 3 }, { slotsUsed: 2 }, [1]],
	['every slot in use', {}, { slotsUsed: 1 }, 'atCapacity'],
	['nothing ready', {}, ready(0, { held: 3, retrying: 2 }), 'noWork'],
	['a paused queue', {}, ready(5, { paused: true }), 'queuePaused'],
	['a deleted queue', {}, ready(0, { id: undefined }), 'queueMissing'],
	['a deleted pool', { pool: 'Robots' }, {}, 'poolMissing'],
	['no live host', {}, { hosts: 0 }, 'offline'],

	['only full batches at first', batch, {}, [4, 4]],
	['a short batch waits', batch, { ...ready(3), memory: { fillingSince: NOON - MINUTE + 1 } }, 'fillingBatch'],
	['a short batch goes after its wait', batch, { ...ready(3), memory: { fillingSince: NOON - MINUTE } }, [4]],

	['a signal below its minimum', signal, ready(4), 'noWork'],
	['a signal at its minimum', signal, ready(5), [1]],
	['a signal just short of a second run', signal, ready(14), [1]],
	['a signal with work for three runs, one of them live', signal, { ...ready(25), slotsUsed: 1 }, [1, 1]],
	['a signal over two queues', signal, { watched: [queue(3), queue(2)] }, [1]],

	['a rate limit with room for two', rate, { rate: { used: 4 } }, [1, 1]],
	['a rate limit cuts a batch short', { ...batch, ...rate }, { rate: { used: 0 } }, [4, 2]],
	['a spent rate limit', rate, { rate: { used: 6 } }, 'rateLimit'],

	['drained after work', drained, { ...ready(0, { progress: 4 }), ...marked }, [1]],
	['drained with no work since the last time', drained, { ...ready(0, { progress: 3 }), ...marked }, 'notDue'],
	['drained before it was watched', drained, ready(0, { progress: 4 }), 'notDue'],
	['not drained while one is held', drained, { ...ready(0, { progress: 4, held: 1 }), ...marked }, 'notDue'],
	['not drained while one awaits a retry', drained, { ...ready(0, { progress: 4, retrying: 1 }), ...marked }, 'notDue'],
	['drained in a queue that was made anew', drained, { ...ready(0, { id: 'Q2', progress: 1 }), ...marked }, [1]],

	['any has work', { startWhen: testing('anyHasWork') }, { startQueues: oneHasWork }, [1]],
	['not all have work', { startWhen: testing('allHaveWork') }, { startQueues: oneHasWork }, 'startCondition'],
	['all have work', { startWhen: testing('allHaveWork') }, { startQueues: bothHaveWork }, [1]],
	['not all are drained', { startWhen: testing('allDrained') }, { startQueues: oneHasWork }, 'startCondition'],
	['all are drained', { startWhen: testing('allDrained') }, { startQueues: [queue(0), queue(0)] }, [1]],
	['stop wins over start', { startWhen: testing('anyHasWork'), stopWhen: testing('anyHasWork') },
		{ startQueues: oneHasWork, stopQueues: oneHasWork }, 'stopCondition'],

	['a needed flag is not set', { flagsSet: ['ERP'] }, {}, 'flag'],
	['a needed flag is set', { flagsSet: ['ERP'] }, {}, [1], flag(NOON + 1)],
	['a needed flag has expired', { flagsSet: ['ERP'] }, {}, 'flag', flag(NOON)],
	['a blocking flag is set', { flagsClear: ['ERP'] }, {}, 'flag', flag()],
	['a blocking flag has expired', { flagsClear: ['ERP'] }, {}, [1], flag(NOON)],

	['the workflow before has never run', after(), {}, 'chain'],
	['the workflow before is running', after(), {}, 'chain', load(1, true)],
	['the workflow before has failed', after(), {}, [1], load(0, false)],
	['the workflow before had to succeed, and failed', after(true), {}, 'chain', load(0, false)],
	['the workflow before had to succeed, and did', after(true), {}, [1], load(0, true)],

	['in a cooldown', { cooldown: MINUTE }, { memory: { restingSince: NOON - MINUTE + 1 } }, 'cooldown'],
	['after a cooldown', { cooldown: MINUTE }, { memory: { restingSince: NOON - MINUTE } }, [1]],

	['four failures change nothing', { maxParallel: 2 }, failing(4, 0, 0), [1, 1]],
	['five failures back off for a second', many, failing(5, 0, 999), 'backingOff'],
	['then one trial run starts', many, failing(5, 0, 1000), [1]],
	['each failed trial doubles the wait', many, failing(8, 3, 7999), 'backingOff'],
	['which ends on time', many, failing(8, 3, 8000), [1]],
	['and is a minute at most', many, failing(5000, 4995, MINUTE), [1]],

	['Run Now passes the gates, once', { ...many, ...nights, ...after(), flagsSet: ['ERP'] }, { memory: { runNow: 1 } }, [1]],
	['Run Now waits for a slot', {}, { memory: { runNow: 1 }, slotsUsed: 1 }, 'atCapacity'],
	['Run Now needs a resource', {}, { memory: { runNow: 1 }, ...ready(0) }, 'noWork'],
	['Run Now for a signal needs none', { mode: 'signal' }, { memory: { runNow: 1 }, ...ready(0) }, [1]],
	['but waits out a pause', { mode: 'signal' }, { memory: { runNow: 1 }, watched: [queue(10, { paused: true })] }, 'queuePaused'],
];

test.each(rows.map((row) => [row[0], row] as const))(
	'%s',
	(_, [, settings, facts, outcome, more]) => {
		const { state, starts, sentence } = verdict(condition(settings, facts), NOON, more);
		expect(state === 'starting' ? starts.map(({ count }) => count) : state).toEqual(outcome);
		expect(starts.length > 0).toBe(state === 'starting');
		expect(sentence).toMatch(/^[A-Z\d][^.]+\.$/);
	},
);

describe('sharing', () => {
	const startsOf = (conditions: LaunchConditionFacts[], more: Partial<Snapshot>) =>
		[...decide(snapshot(conditions, more), NOON).values()].map(({ starts }) => starts.length);
	const free = (slots: number) => ({ pools: new Map([['p', { slots: 10, used: 10 - slots }]]) });
	const rival = (name: string, settings: Settings, waitedMs?: number) =>
		condition(
			{ ...many, ...settings },
			{ memory: { timeMark: 0, waitingSince: waitedMs && NOON - waitedMs } },
			name,
		);
	const pool = { pool: 'P' };
	const clock: Settings = { ...pool, mode: 'time', everyMs: MINUTE };

	// prettier-ignore
	test.each([
		['time alone goes before priority', [rival('A', { ...pool, priority: 9 }, 99), rival('B', clock)], 1, [0, 1]],
		['priority goes before the longest wait', [rival('A', pool, 99), rival('B', { ...pool, priority: 1 })], 2, [0, 2]],
		['then the longest wait', [rival('A', pool, 5), rival('B', pool, 6)], 1, [0, 1]],
		['equals take turns', [rival('A', pool, 5), rival('B', pool, 6)], 5, [2, 3]],
		['what the first cannot use goes on', [rival('A', pool), rival('B', { ...pool, priority: 1, maxParallel: 1 })], 3, [2, 1]],
		['one that may not start keeps no slot', [rival('A', pool), rival('B', { ...pool, priority: 1, ...nights })], 1, [1, 0]],
		['nor does one whose host is dead', [rival('A', pool), { ...rival('B', { ...pool, priority: 1 }), hosts: 0 }], 1, [1, 0]],
	])('in a pool, %s', (_, conditions, slots, starts) => {
		expect(startsOf(conditions, free(slots))).toEqual(starts);
	});

	test('nothing is pre-empted in a full pool', () => {
		const conditions = [condition(pool, { runs: [run()] }), rival('B', { ...pool, priority: 9 })];
		const verdicts = decide(snapshot(conditions, free(0)), NOON);
		expect([...verdicts.values()]).toMatchObject([
			{ stops: [] },
			{ state: 'poolFull', remember: { waitingSince: NOON } },
		]);
	});

	const group = { exclusionGroup: 'Ledger', maxParallel: 2 };
	test.each([
		['the longest waiter has the turn', [rival('A', group, 1), rival('B', group, 2)], [], [0, 2]],
		['a running workflow with no rival goes on', [rival('A', group)], ['a'], [2]],
		[
			'it starts no more once another waits',
			[rival('A', group), rival('B', group, 1)],
			['a'],
			[0, 0],
		],
	])('in an exclusion group, %s', (_, conditions, running, starts) => {
		expect(startsOf(conditions, { groups: new Map([['ledger', running]]) })).toEqual(starts);
	});

	test('a chain waits while the workflow before it is only between two runs', () => {
		const before = (count: number) => condition({}, ready(count), 'Load');
		expect(startsOf([condition(after()), before(1)], load(0, true))).toEqual([0, 1]);
		expect(startsOf([condition(after()), before(0)], load(0, true))).toEqual([1, 0]);
	});
});

describe('stopping', () => {
	const asked = (agoMs: number) => ({ stop: { reason: 'Asked.', at: NOON - agoMs } });
	const hung = { hungAfterMs: MINUTE };
	// prettier-ignore
	test.each([
		['a run within its limits goes on', { runLimitMs: MINUTE + 1, hungAfterMs: MINUTE + 1 }, run(), 'none'],
		['the end of the window asks it to stop', nights, run(), 'soft'],
		['unless Run Now started it', nights, run({}, { forced: true }), 'none'],
		['the stop condition asks it to stop', { stopWhen: testing('anyHasWork') }, run(), 'soft'],
		['the time limit asks it to stop', { runLimitMs: MINUTE }, run(), 'soft'],
		['time spent waiting for a worker does not count', { runLimitMs: 1, hungAfterMs: 1 }, run({}, { begunAt: undefined }), 'none'],
		['it has five minutes of grace', nights, run(asked(5 * MINUTE - 1)), 'none'],
		['and is then revoked', {}, run(asked(5 * MINUTE)), 'hard'],
		['a silent run is revoked', hung, run(), 'hard'],
		['only if that was asked for', {}, run({ activeAt: 0 }), 'none'],
		['a parked run is not hung', hung, run({ parked: {} }), 'none'],
	])('%s', (_, settings, live, expected) => {
		const [stop] = verdict(condition(settings, { runs: [live], stopQueues: oneHasWork })).stops;
		expect(stop ? (stop.hard ? 'hard' : 'soft') : 'none').toBe(expected);
	});
});

describe('finish by', () => {
	const by = { finishBy: '13:00', maxParallel: 8 };
	const work = (count: number, handlingMs?: number) => ready(count, { handlingMs });
	test.each([
		['one run while that is enough', work(40, MINUTE), 1, false],
		['more for more work', work(180, MINUTE), 4, false],
		['more for slower work', work(40, 5 * MINUTE), 5, false],
		['never more than the cap', work(1000, MINUTE), 8, true],
		['one run until a time is known', work(1000), 1, false],
		['live runs show a slowdown', { ...work(180, 1000), runs: [run()] }, 4, false],
		['the cap once the time has passed', { ...work(9, 1), memory: { deadline: NOON } }, 8, true],
	])('%s', (_, facts, parallel, late) => {
		const given = condition(by, facts);
		const { starts, forecast } = verdict(given);
		expect(starts.length + given.slotsUsed).toBe(parallel);
		expect(forecast).toMatchObject({ parallel, late });
	});

	test('the forecast names the time', () => {
		expect(verdict(condition(by, work(180, MINUTE))).forecast).toMatchObject({
			finishAt: '2030-01-07T12:45:00.000Z',
			finishBy: '2030-01-07T13:00:00.000Z',
		});
	});
});

describe('a condition that cannot work is refused', () => {
	test.each<[Settings, RegExp]>([
		[{ timeZone: 'Berlin' }, /must be a time zone, such as Europe\/Berlin, but it is "Berlin"/],
		[{ windows: [{ from: '8:00', to: '08:00' }] }, /is empty/],
		[{ windows: [{ days: [], from: '8:00', to: '9:00' }] }, /at least one weekday/],
		[{ windows: [{ from: '8:00', to: '25:00' }] }, /must be a time of day/],
		[{ mode: 'time' }, /no time to start at/],
		[{ queues: [] }, /watches no queue/],
		[{ cooldown: 'nextWindow' }, /but there is none/],
		[{ flagsSet: ['Up'], flagsClear: ['up'] }, /both set and not set/],
		[{ stopWhen: { test: 'anyHasWork', queues: ['work'] } }, /holds whenever there is work/],
	])('%j', (settings, message) => {
		expect(() => checkSettings({ queues: ['Work'], ...settings })).toThrow(message);
	});

	test('a cycle, which is spelt out', () => {
		const link = (name: string, workflow: string) => condition({ after: { workflow } }, {}, name);
		const others = [link('B', 'C'), link('C', 'a')];
		expect(() => checkChain(link('A', 'B'), others, [])).toThrow(
			'"A" after "B" after "C" after "a"',
		);
		expect(() => checkChain(link('A', 'A'), [], [])).toThrow(/wait for each other/);
		expect(() => checkChain(link('D', 'B'), others, [])).not.toThrow();
	});
});
