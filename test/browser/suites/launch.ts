import { DateTime } from 'luxon';
import { Launches } from '../../../lib/launch';
import { startTrigger } from '../../api/support/trigger';
import { chain, queueTrigger, waitSeconds, type Workflow } from '../../support/workflow';
import { inspect } from '../inspect';
import {
	button,
	downloaded,
	eventually,
	field,
	filledQueue,
	open,
	press,
	queueView,
	row,
	sees,
	tab,
	table,
	visit,
	world,
} from '../world';

export function launchSuite() {
	test('a card hands over a workflow that works in n8n, and then leads to its condition', async () => {
		await filledQueue('Started', ['one']);
		const page = await open(queueView('Started'));
		await press(page, 'Create launch condition');
		await press(page, 'Copy');
		await sees(page, 'Copied.');
		const { text } = await downloaded(page, () => press(page, 'Download as a file'));
		expect(await field(page, 'Workflow').inputValue()).toBe(text);
		await press(page, 'Done');

		const workflow = JSON.parse(text) as Workflow;
		const id = await world.n8n.publish(workflow, [world.redisCredential]);
		await sees(row(page, 'one'), 'Completed');
		await press(page, 'Open launch condition');
		const card = page.getByRole('region', { name: workflow.name });
		await sees(card, 'One run for each resource');
		const [editor] = await Promise.all([
			page.waitForEvent('popup'),
			card.getByRole('link', { name: 'Open workflow' }).click(),
		]);
		// Inside the sandbox n8n's editor would have no origin, and could not start.
		expect(await editor.evaluate(() => window.origin)).toBe(new URL(editor.url()).origin);
		expect(decodeURIComponent(decodeURIComponent(editor.url()))).toContain(`/workflow/${id}`);
		await editor.close();

		await card.getByRole('link', { name: 'Past runs' }).click();
		await eventually(async () =>
			expect(await table(page)).toMatchObject([
				{ Outcome: 'Succeeded', Taken: '1', Completed: '1' },
			]),
		);
		await visit(page, 'queues?find=Started');
		await page.getByRole('img', { name: 'Used by a launch condition' }).waitFor();
	});

	test('a condition says why it is not starting, and obeys Run Now and Stop', async () => {
		const { queue } = await filledQueue('Gated', ['one']);
		const page = await open('launch?tab=blackouts');
		await press(page, 'Create blackout');
		await field(page, 'Name').fill('Stocktaking');
		await field(page, 'Workflows').fill('gated*');
		await field(page, 'Dates').fill('2020-01-01 to 2099-12-31');
		await field(page, 'Sun').check();
		await press(page, 'Save');
		await eventually(async () =>
			expect(await table(page)).toMatchObject([
				{ Name: 'Stocktaking', Dates: '2020-01-01 to 2099-12-31', Weekdays: 'Sun' },
			]),
		);
		const workflow = {
			...chain([queueTrigger('Gated', { maxParallel: 2 }), waitSeconds(60)]),
			name: 'Gated work',
		};
		await world.n8n.publish(workflow, [world.redisCredential]);

		await sees(row(page, 'Stocktaking'), /^Gated work \(\w+\/\w+\)$/);
		expect(await inspect(page, 'blackouts')).toEqual([]);

		await tab(page, 'Conditions').click();
		const card = page.getByRole('region', { name: 'Gated work' });
		await sees(card, 'Stocktaking');
		await sees(card, 'Up to 2 runs');
		await sees(card, 'Time zone');
		await press(card, 'Run Now');
		await card.getByRole('link', { name: /^Execution \d+/ }).waitFor();
		await sees(card, 'Started (Asia/Tokyo)');
		expect((await queue.counts()).held).toBe(1);
		expect(await inspect(page, 'live-run')).toEqual([]);

		await press(card, 'Stop');
		await field(page, 'Take their resources away at once').check();
		expect(await inspect(page, 'stop')).toEqual([]);
		await press(page, 'Stop runs');
		await sees(page, '1 run was stopped.');
		await tab(page, 'Run history').click();
		for (const text of ['Cut off', 'Run Now', 'It was stopped by person "Admin".'])
			await sees(row(page, 'Gated work'), text);
		expect(await inspect(page, 'run-history')).toEqual([]);
		expect((await queue.counts()).held).toBe(0);
	});

	test('Run Now waits in sight, can be cancelled, and starts one run for a double click', async () => {
		const { queue } = await filledQueue('Pressed', ['one', 'two', 'three']);
		const launches = new Launches(world.client);
		await launches.setPool({ name: 'Desks', slots: 0 });
		const settings = { queues: ['Pressed'], flagsSet: ['Never'], pool: 'Desks', maxParallel: 3 };
		const trigger = await startTrigger(world.client, settings);
		const page = await open('launch?queue=Pressed');
		await press(page, 'Run Now');
		await sees(page, 'Run Now is waiting');
		await queue.pause();
		await sees(page, 'is paused');
		await sees(page, 'Run Now is waiting');
		expect(await inspect(page, 'run-now')).toEqual([]);
		await press(page, 'Cancel Run Now');
		await sees(page, 'Run Now was cancelled.');
		await queue.resume();
		await launches.setPool({ name: 'Desks', slots: 3 });

		await button(page, 'Run Now').dblclick({ delay: 100 });
		await sees(page, 'was asked for one run');
		await press(page, 'Stop');
		await trigger.runs[0].end();
		await press(page, 'Stop runs');
		await sees(page, 'Its runs had already ended, so none was stopped.');
		expect(trigger.runs).toHaveLength(1);
		await trigger.close();
		await launches.deletePool('Desks');

		await visit(page, 'audit?queue=Pressed');
		await row(page, 'Cancelled Run Now').waitFor();
		expect(await row(page, 'Pressed Run Now').count()).toBe(2);
		await visit(page, 'audit?queue=Gated');
		for (const text of ['Published a trigger', 'Stopped runs']) await row(page, text).waitFor();
		expect(await inspect(page, 'audit-launch')).toEqual([]);
	});

	test('a timed card names the next start that will not be skipped', async () => {
		const launches = new Launches(world.client);
		const start = DateTime.utc().plus({ days: 2 });
		await launches.setBlackout({
			name: 'Fair',
			workflows: 'Workflow *',
			dates: [start.toISODate()],
		});
		const times = [{ days: [start.weekday], at: '09:00' }];
		const trigger = await startTrigger(world.client, { mode: 'time', times });
		const page = await open('launch');
		const day = start.plus({ weeks: 1 }).toFormat('ccc d LLL', { locale: 'en' });
		await sees(page, `Its next start is on ${day} 09:00 (UTC).`);
		await trigger.close();
		await launches.deleteBlackout('Fair');
	});

	test("a save does not overwrite a colleague's, and no message claims what did not happen", async () => {
		const launches = new Launches(world.client);
		await launches.setBlackout({ name: 'Easter', dates: ['2001-04-15'] });
		const page = await open('launch?tab=blackouts');
		await press(page, 'Edit Easter');
		await launches.setBlackout({ name: 'Easter', dates: ['2002-03-31'] });
		await field(page, 'Workflows').fill('Sales *');
		await press(page, 'Save');
		await sees(page.getByRole('alert'), 'has changed since you opened it');
		expect(await field(page, 'Workflows').inputValue()).toBe('Sales *');
		await press(page, 'Cancel');
		await press(page, 'Discard');
		await press(page, 'Delete Easter');
		await launches.deleteBlackout('Easter');
		await press(page, 'Delete blackout');
		await sees(page, 'was already gone');

		await tab(page, 'Flags').click();
		await press(page, 'Set flag');
		await field(page, 'Name').fill('Audit');
		await field(page, 'Until').fill('2001-01-01T09:00');
		await press(page, 'Save');
		await sees(page.getByRole('alert'), 'its end has already passed');
		await launches.setFlag({ name: 'Audit' });
		await field(page, 'Until').fill('2090-01-01T09:00');
		await press(page, 'Save');
		await sees(page.getByRole('alert'), 'already a flag');
		expect(await launches.listFlags()).toMatchObject([{ expiresAt: null }]);
		await launches.deleteFlag('Audit');
	});

	test('pools and flags are created, changed and removed', async () => {
		const launches = new Launches(world.client);
		const page = await open('launch?tab=pools');
		const createPool = async () => {
			await press(page, 'Create pool');
			await field(page, 'Name').fill('Licences');
			await press(page, 'Save');
		};
		await createPool();
		await press(page, 'Edit Licences');
		await field(page, 'Slots').fill('3');
		await press(page, 'Save');
		await sees(page, '0 of 3');
		await createPool();
		await sees(page.getByRole('alert'), 'already a pool');
		await press(page, 'Cancel');
		await press(page, 'Discard');
		expect(await launches.listPools()).toMatchObject([{ name: 'Licences', slots: 3 }]);
		await press(page, 'Delete Licences');
		await press(page, 'Delete pool');
		await sees(page, 'No pools');

		await tab(page, 'Flags').click();
		await press(page, 'Set flag');
		await field(page, 'Name').fill('ERP is down');
		await field(page, 'Until').fill('2090-01-01T09:00');
		expect(await inspect(page, 'flag')).toEqual([]);
		await press(page, 'Save');
		await row(page, 'ERP is down').waitFor();
		expect(await launches.listFlags()).toMatchObject([{ expiresAt: '2090-01-01T00:00:00.000Z' }]);
		await press(page, 'Clear ERP is down');
		await press(page, 'Clear flag');
		await sees(page, 'No flags');
	});
}
