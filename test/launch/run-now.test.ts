import { startLaunchedRun } from '../../lib/store/launch/apply';
import { readAll } from '../../lib/launch/status';
import { waitFor } from '../support/wait';
import { values, woken, useWorld, world } from './support';

useWorld();

/** Only Run Now can start it. */
const gated = { queues: ['Work'], flagsSet: ['Never'] };
const logged = async () =>
	(await world.client.readAudit())
		.filter(({ action }) => action.startsWith('condition'))
		.map(({ action }) => action.replace('condition.', ''))
		.reverse();

/** A Run Now that waits for the pool, which `open` gives a slot. */
async function waiting() {
	const queue = await world.queue('Work', 2);
	await world.launches.setPool({ name: 'Robots', slots: 0 });
	const states: string[] = [];
	const publish = () =>
		world.trigger('A', { ...gated, pool: 'Robots' }, { onState: (state) => states.push(state) });
	const trigger = await publish();
	await world.launches.runNow(trigger.conditionId);
	const open = () => world.launches.setPool({ name: 'Robots', slots: 1 });
	const hears = (state: string) => waitFor(() => states.at(-1) === state, woken);
	await hears('poolFull');
	return { queue, trigger, publish, open, hears };
}

describe('Run Now', () => {
	test('shows while it waits, outlasts a pause, and is marked in the history', async () => {
		const { queue, trigger, open, hears } = await waiting();
		await queue.pause();
		await hears('queuePaused');
		await open();
		expect((await world.status(trigger)).runNowWaiting).toBe(true);
		await queue.resume();
		await (await trigger.nth(1)).run.end();
		expect(await world.launches.runHistory()).toMatchObject([{ runNow: true }]);
		expect(await world.status(trigger)).toMatchObject({ state: 'flag', runNowWaiting: false });
	});

	test('can be cancelled, even after a host has decided to start it', async () => {
		const { trigger, open } = await waiting();
		const { store } = world.client;
		const [decidedOn] = (await readAll(store)).snapshot.conditions;
		expect((await world.status(trigger)).runNowWaiting).toBe(true);
		expect(await world.launches.cancelRunNow(trigger.conditionId)).toBe(true);
		expect(await world.launches.cancelRunNow(trigger.conditionId)).toBe(false);
		await open();
		const start = { queue: 'Work', count: 1, position: 0, remember: {} };
		expect(await startLaunchedRun(store, decidedOn, start)).toBeNull();
		expect(await logged()).toEqual(['runNow', 'cancelRunNow']);
	});

	test('starts one run when it is asked for twice at once', async () => {
		await world.queue('Work', 5);
		const trigger = await world.trigger('A', { ...gated, maxParallel: 5 });
		const ask = () => world.launches.runNow(trigger.conditionId);
		expect((await Promise.all([ask(), ask()])).sort()).toEqual([false, true]);
		await trigger.nth(1);
		expect(await logged()).toEqual(['runNow']);
		await waitFor(ask);
		await trigger.nth(2);
		const [second, first] = await world.client.readAudit();
		expect(Date.parse(second.at) - Date.parse(first.at)).toBeGreaterThan(1000);
	});

	test('says in the log that it was dropped when its work has gone', async () => {
		const { queue, trigger, open } = await waiting();
		await queue.deleteWhere({});
		await open();
		await waitFor(async () => (await logged()).includes('runNowLapsed'), woken);
		await queue.create(values(1));
		expect(await world.status(trigger)).toMatchObject({ state: 'flag', runNowWaiting: false });
	});

	test('outlasts a restart, and not unpublishing', async () => {
		const { trigger, publish } = await waiting();
		await trigger.close();
		const restarted = await publish();
		expect((await world.status(restarted)).runNowWaiting).toBe(true);
		await restarted.unpublish();
		expect((await world.status(await publish())).runNowWaiting).toBe(false);
	});
});

test('the log has publishing and unpublishing, and no restart or second host', async () => {
	await world.queue('Work');
	const start = (options = {}) => world.trigger('A', gated, options);
	await (await start({ justPublished: true })).close();
	const restarted = await start();
	const copy = await start({ justPublished: true, host: await world.host() });
	await copy.unpublish();
	expect(await logged()).toEqual(['publish']);
	await restarted.unpublish();
	await start({ justPublished: true });
	expect(await logged()).toEqual(['publish', 'unpublish', 'publish']);
	expect(await world.client.readAudit({ limit: 1 })).toMatchObject([
		{ actor: { type: 'workflow', name: 'A' }, queue: 'Work' },
	]);
});

test('a Stop is logged under its queue after the workflow is unpublished', async () => {
	await world.queue('Work', 1);
	const trigger = await world.trigger('A', { queues: ['Work'] });
	await trigger.nth(1);
	await trigger.unpublish();
	expect(await world.launches.stopWorkflow('A')).toBe(1);
	expect(await world.client.readAudit({ limit: 1 })).toMatchObject([
		{ action: 'runs.stop', queue: 'Work', details: { workflow: 'A', count: 1 } },
	]);
});

test('a paused queue has no expected finish, even while a run is live', async () => {
	const queue = await world.queue('Work', 3);
	const trigger = await world.trigger('A', { queues: ['Work'] });
	await trigger.nth(1);
	expect((await world.status(trigger)).forecast?.finishAt).toEqual(expect.any(String));
	await queue.pause();
	expect((await world.status(trigger)).forecast?.finishAt).toBeNull();
});
