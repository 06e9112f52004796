import { sleep, waitFor } from '../support/wait';
import { gauge, mostInOnePeriod, values, woken, useWorld, world, type Execution } from './support';

useWorld();

const queues = ['Work'];
const succeed = ({ run }: Execution) => run.end();
const completed = (name: string, count: number) =>
	waitFor(async () => (await world.client.queue(name).counts()).completed === count);
const lastRun = () => waitFor(async () => (await world.launches.runHistory())[0], woken);
const EVERY_DAY = [1, 2, 3, 4, 5, 6, 7];

describe('what workflows share', () => {
	test('three hosts never overfill a pool', async () => {
		await world.launches.setPool({ name: 'Robots', slots: 3 });
		const { seen, work } = gauge();
		const names = ['A', 'B', 'C'];
		for (const name of names) {
			await world.queue(name);
			const settings = { queues: [name], pool: 'robots', maxParallel: 9 };
			await world.trigger(name, settings, { host: await world.host(), work });
		}
		await Promise.all(names.map((name) => world.client.queue(name).create(values(40))));
		for (const name of names) await completed(name, 40);
		expect(seen.most).toBe(3);
	});

	test('a freed slot goes to the higher priority on another host, then to the longest wait', async () => {
		await world.launches.setPool({ name: 'Robots', slots: 0 });
		const order: string[] = [];
		for (const [name, priority] of [
			['Second', 0],
			['Last', 0],
			['First', 5],
		] as const) {
			await world.queue(name, 2);
			const work = (execution: Execution) => order.push(name) && succeed(execution);
			const settings = { queues: [name], pool: 'Robots', priority };
			await world.trigger(name, settings, { host: await world.host(), work });
		}
		await world.launches.setPool({ name: 'Robots', slots: 1 });
		await waitFor(() => order.length === 6);
		expect(order).toEqual(['First', 'First', 'Second', 'Last', 'Second', 'Last']);
	});

	test('workflows of an exclusion group never overlap, and take turns', async () => {
		const live = { A: 0, B: 0 };
		const order: string[] = [];
		let overlaps = 0;
		for (const name of ['A', 'B'] as const) {
			await world.queue(name);
			const work = async ({ run }: Execution) => {
				live[name]++;
				order.push(name);
				if (live.A > 0 && live.B > 0) overlaps++;
				await sleep(5);
				live[name]--;
				await run.end();
			};
			const settings = { queues: [name], exclusionGroup: 'Ledger', maxParallel: 3 };
			await world.trigger(name, settings, { host: await world.host(), work });
		}
		await Promise.all(['A', 'B'].map((name) => world.client.queue(name).create(values(30))));
		await waitFor(() => order.length === 60);
		expect(overlaps).toBe(0);
		expect(order.slice(0, 30).join('')).toMatch(/A+B+A+B/);
	});

	test('a named rate limit counts the resources of batches and single runs together', async () => {
		const rateLimit = { count: 5, periodMs: 300, name: 'API' };
		const [single, batch] = [await world.queue('Single', 8), await world.queue('Batch', 12)];
		await world.trigger('A', { queues: ['Single'], maxParallel: 9, rateLimit }, { work: succeed });
		const host = await world.host();
		await world.trigger(
			'B',
			{ queues: ['Batch'], mode: 'batch', rateLimit },
			{ host, work: succeed },
		);
		await Promise.all([completed('Single', 8), completed('Batch', 12)]);

		const times: number[] = [];
		for (const queue of [single, batch])
			for (const { id } of (await queue.peek({ includeFinished: true })).resources)
				times.push(Date.parse((await queue.history(id))[1].at));
		expect(mostInOnePeriod(times, 300)).toBe(5);
	});

	test('in signal mode, Get Next keeps to the rate limit', async () => {
		await world.queue('Work', 9);
		const takenAt: number[] = [];
		const work = async ({ run }: Execution) => {
			for (let taken; (taken = await run.getNext('Work', { count: 2 })).length > 0;) {
				takenAt.push(...taken.map(({ updatedAt }) => Date.parse(updatedAt)));
				await Promise.all(taken.map((resource) => run.complete(resource)));
			}
			await run.end();
		};
		await world.trigger(
			'A',
			{ queues, mode: 'signal', rateLimit: { count: 3, periodMs: 300 } },
			{ work },
		);
		await completed('Work', 9);
		expect(mostInOnePeriod(takenAt, 300)).toBe(3);
	});

	test('a chain starts after all runs of the other have ended, and only on success if asked', async () => {
		await world.queue('Files', 2, { maxAttempts: 1 });
		await world.queue('Work', 1);
		const after = { workflow: 'load', onlyOnSuccess: true };
		const load = await world.trigger('Load', { queues: ['Files'], maxParallel: 2 });
		const next = await world.trigger('Process', { queues, after }, { host: await world.host() });
		await (await load.nth(2)).run.end({ outcome: 'failed' });
		expect((await world.status(next)).sentence).toBe('It waits for the runs of "load" to end.');
		await load.executions[0].run.end();
		expect((await world.status(next)).sentence).toMatch(/to succeed, which it did not/);
		await world.client.queue('Files').create(values(1));
		await succeed(await load.nth(3));
		await next.nth(1);

		const cycle = world.trigger('Load', { queues, after: { workflow: 'Process' } });
		await expect(cycle).rejects.toThrow('"Load" after "Process" after "load"');
	});
});

describe('gates', () => {
	test('a start follows a flag being set, and a blocking flag expiring', async () => {
		await world.queue('Work', 1);
		const trigger = await world.trigger('A', { queues, flagsSet: ['Up'], flagsClear: ['Busy'] });
		const { expiresAt } = await world.launches.setFlag({ name: 'busy', expiresInMs: 400 });
		await world.launches.setFlag({ name: 'UP' });
		expect((await trigger.nth(1)).startedAt).toBeGreaterThanOrEqual(Date.parse(expiresAt!));
		expect(await world.launches.listFlags()).toMatchObject([
			{ name: 'UP', setBy: { name: 'Operator' } },
		]);
	});

	test('a blackout holds starts back until it is deleted, and Run Now passes it', async () => {
		await world.queue('Work', 3);
		await world.launches.setBlackout({ name: 'Freeze', workflows: 'Fin*', weekdays: EVERY_DAY });
		const trigger = await world.trigger('Finance', { queues, maxParallel: 3 });
		await world.launches.runNow(trigger.conditionId);
		await trigger.nth(1);
		expect((await world.reaches(trigger, 'blackout')).runs).toHaveLength(1);
		expect(await world.launches.deleteBlackout('freeze')).toBe(true);
		await trigger.nth(3);

		await expect(world.launches.runNow(trigger.conditionId)).rejects.toThrow(/Nothing is ready/);
		await expect(world.launches.runNow('gone')).rejects.toMatchObject({
			code: 'conditionNotFound',
		});
		expect((await world.client.readAudit()).map(({ action }) => action).slice(0, 3)).toEqual([
			'blackout.delete',
			'condition.runNow',
			'blackout.set',
		]);
	});

	test('a failed run is replaced at once, and a successful one starts the cooldown', async () => {
		await world.queue('Work', 2);
		const trigger = await world.trigger('A', { queues, cooldown: 3_600_000 });
		await (await trigger.nth(1)).run.end({ outcome: 'failed' });
		await succeed(await trigger.nth(2));
		await world.reaches(trigger, 'cooldown');
	});

	test('business decisions are no system failures', async () => {
		await world.queue('Work', 12);
		const states: string[] = [];
		const trigger = await world.trigger(
			'A',
			{ queues },
			{
				work: ({ run }) => run.end({ outcome: 'rejected' }),
				onState: (state) => states.push(state),
			},
		);
		await trigger.nth(12);
		expect(states).not.toContain('backingOff');
	});
});

describe('stopping', () => {
	test('a stop condition asks at once, and Get Next then hands out nothing', async () => {
		await world.queue('Work', 5);
		const urgent = await world.queue('Urgent');
		const stopWhen = { test: 'anyHasWork' as const, queues: ['Urgent'] };
		const trigger = await world.trigger('A', { queues, mode: 'signal', stopWhen });
		const { run } = await trigger.nth(1);
		await run.complete((await run.getNext('Work'))[0]);
		await urgent.create(values(1));
		await waitFor(async () => (await run.info())?.stop, woken);
		expect(await run.take('Work')).toMatchObject({ resources: [], nothing: { stopping: true } });
		await run.end();
		expect(await lastRun()).toMatchObject({
			stop: 'soft',
			summary: 'It succeeded, after a soft stop.',
			reason: 'Its stop condition holds: "Urgent" has work.',
		});
	});

	test("a person's stop turns hard after the grace period, and frees resource and slot", async () => {
		await world.queue('Work', 1);
		const trigger = await world.trigger('A', { queues, graceMs: 200 });
		const { run, resources } = await trigger.nth(1);
		expect(await world.launches.stopCondition(trigger.conditionId)).toBe(1);
		expect((await trigger.nth(2)).resources).toMatchObject([{ id: resources[0].id, attempt: 2 }]);
		await expect(run.complete(resources[0])).rejects.toMatchObject({ code: 'runEnded' });
		expect((await lastRun()).summary).toMatch(/^Hard stop/);
	});

	test('whoever watches a run hears of its hard stop, on any host', async () => {
		await world.queue('Work', 1, { maxAttempts: 1 });
		const { runId } = await (await world.trigger('A', { queues })).nth(1);
		const elsewhere = (await world.host()).joinRun(runId);
		elsewhere.watch();
		expect(await world.launches.stopRun(runId, { hard: true })).toBe(true);
		expect(await waitFor(() => elsewhere.signal.aborted, woken)).toBe(true);
		expect(await world.launches.stopRun(runId)).toBe(false);
	});

	test('a run ends when a person has taken all its resources away, and not before', async () => {
		await world.queue('Work', 2);
		const trigger = await world.trigger('A', { queues, mode: 'batch' });
		const { run, resources } = await trigger.nth(1);
		await run.park();
		const person = world.client.asPerson('Operator').queue('Work');
		await person.release(resources[0].id);
		expect(await run.info()).not.toBeNull();
		await person.releaseWhere({});
		expect(await lastRun()).toMatchObject({
			stop: 'hard',
			reason: expect.stringContaining('"Operator"'),
		});
		expect((await trigger.nth(2)).resources).toMatchObject([{ attempt: 1 }, { attempt: 1 }]);
	});

	test.each([
		['has its grace period anew', 3_600_000, expect.objectContaining({ reason: 'Closed' })],
		['goes on if a window has opened since', -1, undefined],
	])('a run that was parked at the end of its window %s', async (_, opensInMs, stop) => {
		await world.queue('Work', 1);
		const trigger = await world.trigger('A', { queues });
		const { run } = await trigger.nth(1);
		const asked = await run.requestStop('Closed', Date.now() + opensInMs);
		await run.park();
		expect((await world.status(trigger)).runs[0].stop).toMatchObject({ hardStopAt: null });
		await sleep(5);
		const resumed = await run.resume();
		expect(resumed.stop).toEqual(stop);
		expect(resumed.stop?.at).not.toBe(asked.stop!.at);
	});

	test("a person's stop outlasts that of a window's end", async () => {
		await world.queue('Work', 1);
		const { run } = await (await world.trigger('A', { queues })).nth(1);
		await run.requestStop('Closed', Date.now());
		await world.launches.stopRun(run.id);
		await run.park();
		expect((await run.resume()).stop?.reason).toContain('Operator');
	});

	test('progress reports keep a run from counting as hung, and lease renewals do not', async () => {
		await world.queue('Work', 1, { maxAttempts: 1 });
		const trigger = await world.trigger('A', { queues, hungAfterMs: 1000, leaseMs: 1500 });
		const { run, resources } = await trigger.nth(1);
		for (const end = Date.now() + 1500; Date.now() < end; await sleep(50))
			await run.reportProgress(resources[0], { percent: 1 });
		expect(await lastRun()).toMatchObject({
			stop: 'hard',
			reason: expect.stringMatching(/^It hung/),
		});
	});
});

describe('history and forecast', () => {
	test('the history is capped, searchable and paged', async () => {
		await world.queue('Work', 520);
		await world.queue('Other', 3);
		await world.trigger('A', { queues, maxParallel: 20 }, { work: succeed });
		await completed('Work', 520);
		await world.trigger('B', { queues: ['Other'], mode: 'batch' }, { work: succeed });
		await completed('Other', 3);

		const page = await world.launches.runHistory({ limit: 300 });
		const rest = await world.launches.runHistory({ limit: 300, before: page.at(-1)!.cursor });
		expect(new Set([...page, ...rest].map(({ runId }) => runId)).size).toBe(501);
		expect(await world.launches.runHistory({ queue: 'other' })).toEqual([page[0]]);
		expect(await world.launches.runHistory({ workflow: 'b' })).toEqual([page[0]]);
		expect(page[0]).toMatchObject({
			outcome: 'succeeded',
			taken: 3,
			completed: 3,
			failed: 0,
			link: `http://n8n/workflow/B/executions/${page[0].runId}`,
		});
		expect(page[0].perMinute).toBeCloseTo(180_000 / Math.max(1, page[0].durationMs), 1);
	});

	test('the forecast goes by recent handling times, and not by the all-time mean', async () => {
		const queue = await world.queue('Work', 10);
		const { store } = world.client;
		const { id } = await queue.info();
		// Gives the queue a past: 100,000 resources of an hour each, up to an hour ago.
		await store.connection.redis.eval(
			`local state = cmsgpack.unpack(redis.call('HGET', KEYS[1], ARGV[1]))
			state.handled, state.handlingMs, state.changedAt = 1e5, 36e10, state.changedAt - 36e5
			redis.call('HSET', KEYS[1], ARGV[1], cmsgpack.pack(state))`,
			1,
			store.keys.catalog,
			id,
		);
		const run = await world.client.startRun();
		const taken = await run.getNext('Work', { count: 3 });
		await sleep(20);
		for (const resource of taken) await run.complete(resource);

		const trigger = await world.trigger('A', { queues, flagsSet: ['Never'] });
		const { forecast } = await world.status(trigger);
		expect(forecast).toMatchObject({ remaining: 7, finishAt: expect.any(String) });
		expect(forecast!.handlingMs).toBeGreaterThanOrEqual(19);
		expect(forecast!.handlingMs).toBeLessThan(600_000);
	});
});
