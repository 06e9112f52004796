import { screenshot } from '../../support/browser';
import { inspect } from '../inspect';
import {
	button,
	closed,
	dialog,
	eventually,
	field,
	issueKey,
	open,
	press,
	queueView,
	row,
	sees,
	table,
	visit,
	workflowRun,
	world,
} from '../world';

export function lendingSuite() {
	test('a name shows its holders and waiters, and a manager frees a slot', async () => {
		const name = '<b>ERP</b>';
		const page = await open('launch?tab=slots');
		await sees(page, 'Nobody holds or awaits a slot');
		const [holder, next] = [await workflowRun('Booking'), await workflowRun('Billing')];
		await holder.acquire(name);
		const waiting = next.acquire(name);
		const card = page.getByRole('region', { name });
		await sees(card, '1 of 1 slot in use, 1 waiting');
		expect(await table(card)).toMatchObject([
			{ Who: expect.stringContaining('Booking #77'), State: 'Holds a slot' },
			{ Who: expect.stringContaining('Billing #77'), State: 'Number 1 in line' },
		]);
		expect(await row(card, 'Booking').getByRole('link').getAttribute('href')).toContain(
			'executions',
		);
		expect(await inspect(page, 'slots')).toEqual([]);

		const viewer = await open('launch?tab=slots', await issueKey('Slot viewer', 'viewer'));
		await sees(viewer, 'Holds a slot');
		expect(await button(viewer, 'Free slot').count()).toBe(0);

		await press(card, 'Free slot');
		await screenshot(page, 'free-slot');
		await press(page, 'Stop the run and free its slot');
		await sees(page, 'The slot was freed.');
		await waiting;
		expect(await holder.info()).toBeNull();
		await next.end();
		await visit(page, 'audit');
		await sees(row(page, 'Freed a slot'), `Name: ${name} · Execution: 77 · Held by: Booking`);
	});

	test('a queue is made reusable in its settings, and then shows no attempts', async () => {
		const page = await open('queues');
		await press(page, 'Create queue');
		await field(page, 'Name').fill('Logins');
		await dialog(page).getByText('Lend its resources').click();
		await field(page, 'Reusable').check();
		await field(page, 'Limit attempts').waitFor({ state: 'hidden' });
		await screenshot(page, 'reusable-settings');
		await press(dialog(page), 'Create queue');
		await closed(page);

		await world.client.queue('Logins').create([{ value: 1, reference: 'robot-1' }]);
		await visit(page, queueView('Logins'));
		await sees(page, 'Reusable');
		await eventually(async () =>
			expect(await table(page)).toMatchObject([{ Attempts: 'Reusable' }]),
		);
		await screenshot(page, 'reusable-queue');
	});
}
