import { sleep, waitFor } from '../support/wait';
import { gauge, values, useWorld, world, type Execution } from './support';

useWorld();

const succeed = ({ run }: Execution) => run.end();
const completed = (name: string, count: number) =>
	waitFor(async () => (await world.client.queue(name).counts()).completed === count);

describe('one run per resource', () => {
	test('starts for what was there before, for what arrives and for what comes due', async () => {
		const queue = await world.queue('Invoices', 1);
		const trigger = await world.trigger('Process', { queues: ['invoices'] }, { work: succeed });
		expect((await trigger.nth(1)).resources).toMatchObject([{ queue: 'Invoices', value: 0 }]);
		await queue.create([{ value: 'later', notBefore: Date.now() + 400 }, { value: 'now' }]);
		await trigger.nth(3);
		await completed('Invoices', 3);
		expect(trigger.executions.map(({ resources }) => resources[0].value)).toEqual([
			0,
			'now',
			'later',
		]);
		expect((await world.status(trigger)).sentence).toBe('Nothing is ready in "invoices".');
	});

	test('copies of a workflow on three hosts share one cap, and take each resource once', async () => {
		const queue = await world.queue('Invoices');
		const { seen, work } = gauge();
		const settings = { queues: ['Invoices'], maxParallel: 4 };
		const triggers = await Promise.all(
			[1, 2, 3].map(async () =>
				world.trigger('Process', settings, { host: await world.host(), work }),
			),
		);
		await queue.create(values(200));
		await completed('Invoices', 200);
		expect(seen.most).toBe(4);
		expect(triggers.flatMap(({ executions }) => executions)).toHaveLength(200);
		expect(await world.launches.listConditions()).toMatchObject([{ hosts: 3 }]);
	});

	test('two workflows of one name in one process each have their own cap', async () => {
		await world.queue('Invoices', 5);
		const first = await world.trigger('My workflow', { queues: ['Invoices'] });
		const second = await world.trigger('My workflow', { queues: ['Invoices'] }, { id: 'other' });
		await Promise.all([first.nth(1), second.nth(1)]);
		expect(first.conditionId).not.toBe(second.conditionId);
	});

	test('the cap outlasts deactivation, which leaves runs under way alone', async () => {
		await world.queue('Invoices', 2);
		const before = await world.trigger('Process', { queues: ['Invoices'] });
		const { run } = await before.nth(1);
		await before.close();
		expect(await world.launches.listConditions()).toEqual([]);

		const after = await world.trigger('Process', { queues: ['Invoices'] });
		await world.reaches(after, 'atCapacity');
		expect(await run.end()).toBe(true);
		expect((await after.nth(1)).resources[0].value).toBe(1);
	});

	test('takes only matching tags, from the first watched queue that has any', async () => {
		await (await world.queue('Second')).create([{ value: 'second', tags: ['eu', 'vip'] }]);
		await (
			await world.queue('First')
		).create([
			{ value: 'other', tags: ['us', 'vip'] },
			{ value: 'excluded', tags: ['eu', 'vip', 'held'] },
			{ value: 'first', tags: ['eu', 'vip'] },
		]);
		const settings = { queues: ['First', 'Second'], tags: { all: ['eu', 'vip'], none: ['held'] } };
		const trigger = await world.trigger('Process', settings, { work: succeed });
		await trigger.nth(2);
		await world.reaches(trigger, 'noWork');
		expect(trigger.executions.map(({ resources }) => resources[0].value)).toEqual([
			'first',
			'second',
		]);
	});

	test('idles visibly while its queue is paused or deleted, and then goes on', async () => {
		const queue = await world.queue('Invoices', 1, { paused: true });
		const states: string[] = [];
		const onState = (state: string) => states.push(state);
		const trigger = await world.trigger('Process', { queues: ['Invoices'] }, { onState });
		await world.reaches(trigger, 'queuePaused');
		await queue.deleteQueue();
		const { sentence } = await world.reaches(trigger, 'queueMissing');
		expect(sentence).toBe('The queue "Invoices" does not exist.');
		await waitFor(() => states.includes('queueMissing'));
		await world.queue('Invoices', 1);
		await trigger.nth(1);
	});

	test('a parked run keeps its slot unless it gives it up', async () => {
		await world.queue('Invoices', 3);
		await world.launches.setPool({ name: 'Robots', slots: 1 });
		const trigger = await world.trigger('Process', { queues: ['Invoices'], pool: 'Robots' });
		await (await trigger.nth(1)).run.park({ freeSlot: true });
		await (await trigger.nth(2)).run.park();
		const { runs } = await world.reaches(trigger, 'atCapacity');
		expect(runs.map(({ state }) => state)).toEqual(['parked', 'parked']);
		expect(await world.launches.listPools()).toEqual([{ name: 'Robots', slots: 1, used: 1 }]);
	});
});

describe('batches', () => {
	test('a full batch starts at once, and the rest when the wait is over', async () => {
		await world.queue('Invoices', 7);
		const settings = { queues: ['Invoices'], batchSize: 5, batchWaitMs: 1000, maxParallel: 2 };
		const trigger = await world.trigger('Process', { ...settings, mode: 'batch' });
		const [full, rest] = [await trigger.nth(1), await trigger.nth(2)];
		expect([full.resources.length, rest.resources.length]).toEqual([5, 2]);
		expect(rest.startedAt - full.startedAt).toBeGreaterThanOrEqual(1000);
	});
});

describe('signal only', () => {
	test('waits for the minimum, adds runs as work piles up, and takes nothing itself', async () => {
		const queue = await world.queue('Invoices', 2);
		const settings = { queues: ['Invoices'], minReady: 3, readyPerRun: 5, maxParallel: 9 };
		const trigger = await world.trigger('Drain', { ...settings, mode: 'signal' });
		expect((await world.status(trigger)).sentence).toBe(
			'It waits for 3 ready resources, and has 2.',
		);
		await queue.create(values(11));
		await trigger.nth(3);
		expect((await world.reaches(trigger, 'noWork')).runs).toHaveLength(3);
		expect(await queue.counts()).toMatchObject({ ready: 13 });
	});

	test('a workflow that never takes anything is not started again at full speed', async () => {
		await world.queue('Invoices', 1);
		const settings = { queues: ['Invoices'], mode: 'signal' as const };
		const trigger = await world.trigger('Drain', settings, { work: succeed });
		expect((await world.reaches(trigger, 'backingOff')).sentence).toMatch(
			/took nothing with Get Next/,
		);
	});
});

describe('when drained', () => {
	test('fires once for each drain over two hosts, and not while a retry is awaited', async () => {
		const first = await world.queue('First', 1, { retryDelayMs: 300 });
		await world.queue('Second', 1);
		const reports: Execution[] = [];
		const work = (execution: Execution) => reports.push(execution) && succeed(execution);
		const settings = { mode: 'drained' as const, queues: ['First', 'Second'], maxParallel: 5 };
		const trigger = await world.trigger('Report', settings, { work });
		await world.trigger('Report', settings, { work, host: await world.host() });

		const run = await world.client.startRun();
		await run.complete((await run.getNext('Second'))[0]);
		await run.fail((await run.getNext('First'))[0], { retry: true });
		const [again] = await run.getNext('First', { waitMs: 5000 });
		expect(reports).toHaveLength(0);
		await run.complete(again);
		await waitFor(() => reports.length === 1);
		await world.reaches(trigger, 'notDue');

		await first.create(values(1));
		await run.complete((await run.getNext('First'))[0]);
		await waitFor(() => reports.length === 2);
		await world.reaches(trigger, 'notDue');
		expect(reports).toHaveLength(2);
	});

	test('a report whose process dies is run again', async () => {
		await world.queue('Invoices', 1);
		const trigger = await world.trigger('Report', { mode: 'drained', queues: ['Invoices'] });
		const run = await world.client.startRun();
		await run.complete((await run.getNext('Invoices'))[0]);
		await (await trigger.nth(1)).run.end({ outcome: 'died' });
		await (await trigger.nth(2)).run.end({ outcome: 'failed' });
		await world.reaches(trigger, 'notDue');
	});
});

describe('on time alone', () => {
	test('two hosts start one run for each tick', async () => {
		const ticks: number[] = [];
		const work = (execution: Execution) =>
			ticks.push(Math.floor(execution.startedAt / 1000)) && succeed(execution);
		for (const host of [world.client, await world.host()])
			await world.trigger('Clock', { mode: 'time', everyMs: 1000, maxParallel: 3 }, { host, work });
		await waitFor(() => ticks.length >= 3, { timeoutMs: 8000 });
		expect(new Set(ticks).size).toBe(ticks.length);
	});
});

describe('an execution that is slow to begin', () => {
	const never = () => new Promise(() => undefined);

	test('keeps its resource past the lease, and past deactivation', async () => {
		const queue = await world.queue('Invoices', 1);
		const trigger = await world.trigger(
			'Process',
			{ queues: ['Invoices'], leaseMs: 1000 },
			{ start: never },
		);
		const [{ id, state }] = (await world.reaches(trigger, 'noWork')).runs;
		expect(state).toBe('queued');
		await trigger.close();
		for (const end = Date.now() + 2500; Date.now() < end; await sleep(100))
			expect(await queue.counts()).toMatchObject({ held: 1 });

		await world.client.joinRun(id).bind({ type: 'workflow', name: 'Process', executionId: '1' });
		await trigger.finished;
	});

	test('costs no attempt if n8n gives it up', async () => {
		const queue = await world.queue('Invoices', 1);
		const start = jest.fn(never).mockRejectedValueOnce(new Error('The workflow has issues'));
		await world.trigger('Process', { queues: ['Invoices'] }, { start });
		await waitFor(() => start.mock.calls.length === 2);
		expect((await queue.peek()).resources).toMatchObject([{ attempt: 1 }]);
		expect(await world.launches.runHistory()).toMatchObject([
			{ outcome: 'abandoned', reason: expect.stringContaining('The workflow has issues') },
		]);
	});

	test('costs no attempt if its launcher dies', async () => {
		await world.queue('Invoices', 1);
		const settings = { queues: ['Invoices'], leaseMs: 1000 };
		const host = await world.host();
		await world.trigger('Process', settings, { host, start: never });
		const survivor = await world.trigger('Process', settings);
		await host.close();
		expect((await survivor.nth(1)).resources).toMatchObject([{ attempt: 1 }]);
	});
});
