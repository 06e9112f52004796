// The launcher and the store through outages and bad data. Redis is real, and its clock can be put forward.
import type { Queue, Resource } from '../../lib';
import type { LaunchSettingsInput } from '../../lib/model/launch';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { World, type Execution, type TestTrigger } from './support';

jest.mock('node:fs', () => {
	const fs = jest.requireActual('node:fs');
	const shift = "clock[1] = clock[1] + (redis.call('GET', 'secondsAhead') or 0) local now =";
	const readFileSync = (path, ...rest) => {
		const text = fs.readFileSync(path, ...rest);
		return String(path).endsWith('context.lua') ? text.replace('local now =', shift) : text;
	};
	return { ...fs, readFileSync };
});

let redis: TestRedis;
let world: World;
let seconds: number;
beforeAll(async () => void (redis = await startRedis()));
afterAll(() => redis.stop());
beforeEach(async () => {
	world = await World.open({ url: redis.url });
	seconds = 0;
	await world.client.store.connection.redis.set('secondsAhead', 0);
});
afterEach(() => world.close());

const DEFAULT_DELAY = { retryDelayMs: 5000 };
const isFinished = async (queue: Queue) => {
	const { total, completed, failed } = await queue.counts();
	return completed + failed === total;
};

async function skip(span: number) {
	seconds += span;
	await world.client.store.connection.redis.set('secondsAhead', seconds);
}

/** Whenever the trigger has nothing to do, puts the clock forward. Gives the seconds that it took. */
async function runUntil(
	trigger: TestTrigger,
	isDone: () => boolean | Promise<boolean>,
	stepSeconds = 1,
) {
	const { connection, keys } = world.client.store;
	const startedAt = Date.now() / 1000 + seconds;
	await waitFor(
		async () => {
			const { state, runs } = await world.status(trigger);
			if (await isDone()) return true;
			if (state !== 'starting' && runs.length === 0) await skip(stepSeconds);
			await connection.redis.publish(keys.signals, 'queues');
			return false;
		},
		{ intervalMs: 1, timeoutMs: 100_000 },
	);
	return Date.now() / 1000 + seconds - startedAt;
}

type Fails = (resource: Resource) => boolean | Promise<boolean>;

async function closeOneByOne({ run }: Execution, resources: Resource[], fails: Fails) {
	for (const resource of resources) {
		if (await fails(resource)) await run.fail(resource, { retry: true, reason: '503' });
		else await run.complete(resource);
	}
}

/** How a workflow meets a failure. */
const WIRINGS: Record<
	string,
	[LaunchSettingsInput, (execution: Execution, fails: Fails) => Promise<unknown>]
> = {
	'the run fails': [
		{},
		async ({ run, resources }, fails) =>
			run.end({ outcome: (await fails(resources[0])) ? 'failed' : 'succeeded' }),
	],
	'Fail with Try Again, ten at once': [
		{ maxParallel: 10 },
		(execution, fails) =>
			closeOneByOne(execution, execution.resources, fails).then(() => execution.run.end()),
	],
	'Fail with Try Again, in batches': [
		{ mode: 'batch' },
		(execution, fails) =>
			closeOneByOne(execution, execution.resources, fails).then(() => execution.run.end()),
	],
	'a batch fails': [
		{ mode: 'batch', batchSize: 10 },
		async ({ run, resources }, fails) =>
			run.end({
				outcome: (await Promise.all(resources.map(fails))).includes(true) ? 'failed' : 'succeeded',
			}),
	],
	'a Get Next loop': [
		{ mode: 'signal' },
		async (execution, fails) => {
			for (let next; (next = await execution.run.getNext('Work')).length > 0;)
				await closeOneByOne(execution, next, fails);
			await execution.run.end();
		},
	],
};

async function start(wiring: string, count: number, fails: Fails, more: LaunchSettingsInput = {}) {
	const [settings, work] = WIRINGS[wiring];
	const queue = await world.queue('Work', count, DEFAULT_DELAY);
	const all = { queues: ['Work'], leaseMs: 86_400_000, ...settings, ...more };
	const trigger = await world.trigger('A', all, { work: (execution) => work(execution, fails) });
	return { queue, trigger };
}

describe.each(Object.keys(WIRINGS))('when %s', (wiring) => {
	test('an outage of 30 minutes fails none of 1,000', async () => {
		let calls = 0;
		const { queue, trigger } = await start(wiring, 1000, () => ++calls > 25 && seconds < 1800);
		await runUntil(trigger, () => seconds >= 1795, 5);
		expect(await queue.counts()).toMatchObject({ failed: 0 });
		// Up to 100 in the batch that met it, and then a trial a minute.
		expect(calls).toBeGreaterThan(50);
		expect(calls).toBeLessThan(170);
		await runUntil(trigger, () => isFinished(queue), 5);
		expect(await queue.counts()).toMatchObject({ completed: 1000 });
	});

	test('100 good ones behind 50 bad are done within a minute, and the bad fail', async () => {
		const { queue, trigger } = await start(wiring, 150, ({ value }) => (value as number) < 50);
		const took = await runUntil(trigger, async () => (await queue.counts()).completed === 100);
		expect(took).toBeLessThan(60);
		await runUntil(trigger, () => isFinished(queue));
		expect(seconds).toBeLessThan(180);
		const failed = await queue.peek({
			where: { conditions: [{ field: 'status', value: 'failed' }] },
		});
		expect(failed.resources).toMatchObject(Array(50).fill({ attempt: 3 }));
	});
});

const PLAIN = 'the run fails';

test('trials come after 1, 2 and 4 seconds, each with a resource that has not failed', async () => {
	const { trigger } = await start(PLAIN, 20, () => true);
	await runUntil(trigger, () => trigger.executions.length >= 8, 0.25);
	const runs = trigger.executions.slice(0, 8);
	const gaps = [5, 6, 7].map((n) => runs[n].startedAt - runs[n - 1].startedAt);
	expect(gaps.map((gap, n) => gap >= 1000 * 2 ** n)).toEqual([true, true, true]);
	expect(new Set(runs.map(({ resources }) => resources[0].id)).size).toBe(8);
	expect((await world.reaches(trigger, 'backingOff')).sentence).toMatch(/^8 failures in a row/);
});

test('failures that take ten seconds each fail nothing either', async () => {
	const slowly = async () => seconds < 300 && (await skip(10), true);
	const { queue, trigger } = await start(PLAIN, 20, slowly);
	await runUntil(trigger, () => isFinished(queue), 5);
	expect(await queue.counts()).toMatchObject({ completed: 20 });
});

test('one resource that keeps failing is no outage', async () => {
	const queue = await world.queue('Work', 1, { maxAttempts: 9 });
	const states: string[] = [];
	const work = ({ run }: Execution) => run.end({ outcome: 'failed' });
	await world.trigger('A', { queues: ['Work'] }, { work, onState: (state) => states.push(state) });
	await waitFor(() => isFinished(queue));
	expect(states).not.toContain('backingOff');
});

test('a success that began before the outage does not make its failures bad data', async () => {
	const queue = await world.queue('Work', 7, DEFAULT_DELAY);
	const work = ({ run, resources }: Execution) =>
		resources[0].value === 0 || run.end({ outcome: seconds < 200 ? 'failed' : 'succeeded' });
	const trigger = await world.trigger(
		'A',
		{ queues: ['Work'], maxParallel: 2, leaseMs: 86_400_000 },
		{ work },
	);
	await world.reaches(trigger, 'backingOff');
	await trigger.executions[0].run.end();
	await runUntil(trigger, () => isFinished(queue), 5);
	expect(await queue.counts()).toMatchObject({ completed: 7 });
});

test('business decisions neither end an outage nor wait for it', async () => {
	const queue = await world.queue('Work', 40, DEFAULT_DELAY);
	const work = ({ run, resources }: Execution) =>
		run.end({
			outcome:
				(resources[0].value as number) % 2 ? 'rejected' : seconds < 600 ? 'failed' : 'succeeded',
		});
	const trigger = await world.trigger('A', { queues: ['Work'] }, { work });
	await runUntil(trigger, () => isFinished(queue), 5);
	expect(await queue.counts()).toMatchObject({ completed: 20, failed: 20 });
});

test("a batch's own successes do not make its failures bad data, whatever their order", async () => {
	const queue = await world.queue('Work', 20, DEFAULT_DELAY);
	const fails = ({ value }: Resource) => (value as number) < 18 && seconds < 100;
	const work = async (execution: Execution) => {
		await closeOneByOne(execution, execution.resources.toReversed(), fails);
		await execution.run.end();
	};
	const trigger = await world.trigger('A', { queues: ['Work'], mode: 'batch' }, { work });
	await runUntil(trigger, () => isFinished(queue), 5);
	expect(await queue.counts()).toMatchObject({ completed: 20 });
});

test('a Postpone is no sign that the outage is over', async () => {
	const queue = await world.queue('Work', 6, DEFAULT_DELAY);
	const work = async ({ run, resources: [resource] }: Execution) => {
		const postpones = resource.value === 5 && seconds < 100;
		if (postpones) await run.postpone(resource, { until: Date.now() + 150_000 });
		await run.end({ outcome: postpones || seconds >= 100 ? 'succeeded' : 'failed' });
	};
	const trigger = await world.trigger('A', { queues: ['Work'] }, { work });
	await runUntil(trigger, () => isFinished(queue), 5);
	expect(await queue.counts()).toMatchObject({ completed: 6 });
});

test("what a run takes on the side does not answer for the trigger's resource", async () => {
	const [queue, side] = [await world.queue('Work', 1), await world.queue('Side', 1)];
	const work = ({ run }: Execution) =>
		run.getNext('Side').then(() => run.end({ outcome: 'failed' }));
	await world.trigger('A', { queues: ['Work'] }, { work });
	await waitFor(() => isFinished(queue));
	expect((await side.peek()).resources).toMatchObject([{ status: 'new', attempt: 1 }]);
});

test('after the time that is set, trials cost attempts again', async () => {
	const { queue, trigger } = await start(PLAIN, 6, () => true, { outageMs: 600_000 });
	await runUntil(trigger, () => seconds >= 540, 30);
	expect((await queue.counts()).failed).toBe(0);
	await runUntil(trigger, () => isFinished(queue), 30);
	expect((await queue.counts()).failed).toBe(6);
});

test('runs that take nothing back off too', async () => {
	await world.queue('Work', 1);
	const work = ({ run }: Execution) => run.end({ outcome: 'failed' });
	const trigger = await world.trigger('A', { queues: ['Work'], mode: 'signal' }, { work });
	expect((await world.reaches(trigger, 'backingOff')).sentence).toMatch(/failures in a row/);
});
