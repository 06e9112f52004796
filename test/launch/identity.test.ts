import { DateTime } from 'luxon';
import { join } from 'node:path';
import { saveIdentity } from '../../lib/store/launch/identities';
import { pruneRegistry, readRegistry } from '../../lib/store/launch/registry';
import { restore } from '../../lib/store/maintenance/restore';
import { waitFor } from '../support/wait';
import { values, useWorld, world, type Execution } from './support';

useWorld();

const queues = ['Work'];
const work = ({ run }: Execution) => run.end();
const TWIN = 'My workflow';
const launchKey = (name: string) => `${world.client.store.keys.prefix}launch:${name}`;

describe('a renamed workflow', () => {
	test('counts its live run, while it is active and when it is activated again', async () => {
		await world.queue('Work', 3);
		const before = await world.trigger('Old', { queues });
		const { run } = await before.nth(1);
		await before.become('Newer');
		expect(await world.status(before)).toMatchObject({
			workflow: { name: 'Newer' },
			state: 'atCapacity',
		});
		expect(await world.launches.stopWorkflow('Old')).toBe(0);
		expect(await world.launches.stopWorkflow('Newer')).toBe(1);
		await before.close();

		const after = await world.trigger('Newest', { queues }, { id: 'Old' });
		await world.reaches(after, 'atCapacity');
		await run.end();
		await after.nth(1);
	});

	test.each([
		['cooldown', { cooldown: 3_600_000 }],
		['rateLimit', { rateLimit: { count: 1, periodMs: 3_600_000 } }],
	])(
		'keeps its %s and history, and leaves neither to the next of its old name',
		async (state, more) => {
			await world.queue('Work', 3);
			const before = await world.trigger('Old', { queues, ...more }, { work });
			await waitFor(async () => (await world.launches.runHistory()).length === 1);
			await before.close();
			const after = await world.trigger('New', { queues, ...more }, { id: 'Old' });
			expect((await world.status(after)).state).toBe(state);
			expect(await world.launches.runHistory({ workflow: 'new' })).toHaveLength(1);

			await (await world.trigger('Old', { queues, ...more }, { id: 'next' })).nth(1);
			expect(await world.launches.runHistory({ workflow: 'old' })).toEqual([]);
		},
	);

	test('is still waited for by a chain, until another takes its old name', async () => {
		const [files, orders] = [await world.queue('Files', 1), await world.queue('Work')];
		const load = await world.trigger('Load', { queues: ['Files'] });
		const next = await world.trigger('Process', { queues, after: { workflow: 'Load' } }, { work });
		await (await load.nth(1)).run.end();
		await load.close();
		const renamed = await world.trigger('Import', { queues: ['Files'] }, { id: 'Load' });
		await files.create(values(1));
		const { run } = await renamed.nth(1);
		await orders.create(values(1));
		expect((await world.status(next)).sentence).toBe('It waits for the runs of "Load" to end.');
		await run.end();
		await next.nth(1);

		await world.trigger('Load', { queues: ['Files'] }, { id: 'next' });
		expect((await world.status(next)).sentence).toMatch(/no Resource Queue Trigger has run yet/);
	});

	test('does not make up a start time that had passed in its new time zone', async () => {
		const at = DateTime.now().setZone('Asia/Tokyo').minus({ minutes: 10 }).toFormat('HH:mm');
		const settings = { mode: 'time' as const, times: [{ at }] };
		const trigger = await world.trigger('A', settings);
		const { redis: direct } = world.client.store.connection;
		await direct.hset(
			launchKey(`memory:${trigger.conditionId}`),
			'timeMark',
			Date.now() - 3_600_000,
		);
		await trigger.become('A', { ...settings, timeZone: 'Asia/Tokyo' });
		expect(await world.status(trigger)).toMatchObject({ state: 'notDue', runs: [] });
	});
});

describe('two workflows of one name in one n8n', () => {
	test('take turns in an exclusion group', async () => {
		await Promise.all([world.queue('Work', 1), world.queue('Other', 1)]);
		const first = await world.trigger(TWIN, { queues, exclusionGroup: 'G' }, { id: 'a' });
		const second = await world.trigger(
			TWIN,
			{ queues: ['Other'], exclusionGroup: 'G' },
			{ id: 'b' },
		);
		expect((await world.status(second)).state).toBe('exclusion');
		await (await first.nth(1)).run.end();
		await second.nth(1);
	});

	test('keep their own runs in whichever order they are activated', async () => {
		await world.queue('Work', 5);
		const first = await world.trigger(TWIN, { queues }, { id: 'a' });
		await first.nth(1);
		await first.close();
		await (await world.trigger(TWIN, { queues }, { id: 'b' })).nth(1);
		const again = await world.trigger(TWIN, { queues }, { id: 'a' });
		expect(await world.status(again)).toMatchObject({ id: first.conditionId, state: 'atCapacity' });
	});

	test('are two when they are activated at the same moment', async () => {
		await world.queue('Work', 5);
		const settings = { queues, exclusionGroup: 'G' };
		await Promise.all(['a', 'b', 'c'].map((id) => world.trigger(TWIN, settings, { id })));
		const states = (await world.launches.listConditions()).map(({ state }) => state);
		expect(states.sort()).toEqual(['atCapacity', 'exclusion', 'exclusion']);
	});

	test('can be chained, though not in a circle', async () => {
		await Promise.all([world.queue('Files', 1), world.queue('Work', 1)]);
		const after = { workflow: TWIN };
		const first = await world.trigger(TWIN, { queues: ['Files'] }, { id: 'a' });
		const second = await world.trigger(TWIN, { queues, after }, { id: 'b' });
		expect((await world.status(second)).state).toBe('chain');
		await (await first.nth(1)).run.end();
		await second.nth(1);
		await first.close();
		const circle = world.trigger(TWIN, { queues: ['Files'], after }, { id: 'a' });
		await expect(circle).rejects.toThrow('wait for each other');
	});

	test('must both have succeeded for a chain that names them, while both are published', async () => {
		await Promise.all([world.queue('Files', 2, { maxAttempts: 1 }), world.queue('Work', 1)]);
		const first = await world.trigger(TWIN, { queues: ['Files'] }, { id: 'a' });
		await (await first.nth(1)).run.end();
		await (await first.nth(2)).run.end({ outcome: 'failed' });
		await world.queue('Other', 1);
		const second = await world.trigger(TWIN, { queues: ['Other'] }, { id: 'b' });
		await (await second.nth(1)).run.end();
		const next = await world.trigger('Next', {
			queues,
			after: { workflow: TWIN, onlyOnSuccess: true },
		});
		expect((await world.status(next)).sentence).toMatch(
			/one of the 2 workflows called "My workflow" to succeed/,
		);
		await first.close();
		await next.nth(1);
	});
});

describe('copies on separate instances', () => {
	test('share one cap while they are renamed one after the other', async () => {
		await world.queue('Work', 5);
		const settings = { queues, maxParallel: 2, exclusionGroup: 'G' };
		const here = await world.trigger('Old', settings);
		const there = await world.trigger('Old', settings, { host: await world.host() });
		for (const copy of [here, there]) {
			await copy.become('New');
			expect(await world.launches.listConditions()).toMatchObject([
				{ hosts: 2, state: 'atCapacity', runs: [{}, {}] },
			]);
		}
	});

	test('share one cap, with their live runs, once one is renamed to match the other', async () => {
		await world.queue('Work', 8);
		const settings = { queues, maxParallel: 2 };
		const here = await world.trigger('Process', settings);
		const there = await world.trigger('Process copy', settings, { host: await world.host() });
		await (await there.nth(1)).run.end();
		await Promise.all([here.nth(2), there.nth(3)]);
		await there.become('Process');
		expect(await world.launches.listConditions()).toMatchObject([
			{ hosts: 2, runs: [{}, {}, {}, {}] },
		]);
		for (const { run } of here.executions) await run.end();
		expect(await world.status(here)).toMatchObject({ state: 'atCapacity', runs: [{}, {}] });
		expect(await world.launches.runHistory({ workflow: 'Process' })).toHaveLength(3);
	});

	test('are two workflows once one has another name and another queue', async () => {
		await Promise.all([world.queue('Work', 1), world.queue('Other', 1)]);
		await (await world.trigger('Process', { queues, exclusionGroup: 'G' })).nth(1);
		const there = await world.trigger('Process', { queues }, { host: await world.host() });
		await there.become('Report', { queues: ['Other'], exclusionGroup: 'G' });
		expect((await world.status(there)).state).toBe('exclusion');
	});

	test('of two namesakes pair up', async () => {
		await world.queue('Work');
		for (const host of [world.client, await world.host()])
			for (const id of ['a', 'b']) await world.trigger(TWIN, { queues }, { host, id });
		expect(await world.launches.listConditions()).toMatchObject([{ hosts: 2 }, { hosts: 2 }]);
	});
});

test('a workflow is forgotten with the last of its memory and history', async () => {
	await world.queue('Work');
	const { store } = world.client;
	const gone = await world.trigger('Gone', { queues });
	await world.trigger('Stays', { queues });
	await gone.close();
	await store.connection.redis.del(launchKey(`memory:${gone.conditionId}`));
	await pruneRegistry(store);
	expect((await readRegistry(store)).identities).toMatchObject([{ names: ['stays'] }]);
});

test('a workflow is not forgotten while it is being activated', async () => {
	const { store } = world.client;
	const identity = { id: 'a', key: 'new', names: ['new'], conditions: [{ id: 'unregistered' }] };
	await saveIdentity(store, identity);
	await pruneRegistry(store);
	expect((await readRegistry(store)).identities).toEqual([identity]);
});

describe('what format 1 stored', () => {
	/** Takes away what format 1 did not have, and counts every run under its workflow's name. */
	async function goBackToFormat1(name: string) {
		const { connection, keys } = world.client.store;
		const direct = connection.redis;
		const runs = Object.entries(await direct.hgetall(`${keys.prefix}runs`));
		const counts = await direct.keys(launchKey('workflow:*'));
		await direct.del(launchKey('identities'), launchKey('group:g'), ...counts);
		await direct.hset(launchKey(`workflow:${name}`), 'live', runs.length, 'succeeded', 1);
		for (const [id, stored] of runs) {
			const run = JSON.parse(stored);
			run.launch.workflow = name;
			await direct.hset(`${keys.prefix}runs`, id, JSON.stringify(run));
			if (run.launch.group) await direct.hincrby(launchKey('group:g'), name, 1);
		}
		await direct.hset(keys.catalog, 'format', 1);
	}

	test('keeps the slot and the history that release 0.1.0 wrote, under a new name', async () => {
		await restore(world.client.store, join(__dirname, '../reliability/fixtures/format-1.gz'));
		await world.client.queue('Launched').create(values(1));
		const trigger = await world.trigger('Sign off', { queues: ['Launched'] }, { id: 'w1' });
		expect(await world.status(trigger)).toMatchObject({
			state: 'atCapacity',
			runs: [{ state: 'parked' }],
		});
		expect(await world.launches.runHistory({ workflow: 'Sign off' })).toHaveLength(1);
	});

	test('goes on counting for a workflow that was renamed before the upgrade', async () => {
		await world.queue('Work', 3);
		const settings = { queues, exclusionGroup: 'G' };
		const old = await world.trigger('Old', settings);
		await (await old.nth(1)).run.end();
		const { run } = await old.nth(2);
		await run.park();
		await old.close();
		await goBackToFormat1('old');

		const renamed = await world.trigger('New', settings, { id: 'Old' });
		expect((await world.status(renamed)).state).toBe('atCapacity');
		expect(await world.launches.runHistory({ workflow: 'New' })).toHaveLength(1);
		const rival = await world.trigger('Rival', settings);
		expect((await world.status(rival)).state).toBe('exclusion');
		await run.end();
		await rival.nth(1);
	});

	test.each([
		['a', 'b'],
		['b', 'a'],
	])(
		'gives each of two namesakes its own (%s has the live run, %s starts first)',
		async (busy, idle) => {
			const queue = await world.queue('Work');
			const settings = { queues, exclusionGroup: 'G' };
			const ids: Record<string, string> = {};
			let parked!: Execution;
			for (const id of ['a', 'b']) await (await world.trigger(TWIN, settings, { id })).close();
			for (const id of [idle, busy]) {
				await queue.create(values(1));
				const trigger = await world.trigger(TWIN, settings, { id });
				parked = await trigger.nth(1);
				await (id === busy ? parked.run.park() : parked.run.end());
				ids[id] = trigger.conditionId;
				await trigger.close();
			}
			await queue.create(values(2));
			await goBackToFormat1('my workflow');

			const waiting = await world.trigger(TWIN, settings, { id: idle });
			expect(await world.status(waiting)).toMatchObject({ id: ids[idle], state: 'exclusion' });
			await waiting.close();
			const running = await world.trigger(TWIN, { ...settings, maxParallel: 2 }, { id: busy });
			const { run } = await running.nth(1);
			expect(await world.status(running)).toMatchObject({ id: ids[busy], state: 'atCapacity' });
			await running.close();
			await Promise.all([run.end(), parked.run.end()]);
			await (await world.trigger(TWIN, settings, { id: idle })).nth(1);
		},
	);
});
