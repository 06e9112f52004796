import { inspect } from '../inspect';
import {
	dialog,
	eventually,
	field,
	filledQueue,
	listsReferences,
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

export function queuesSuite() {
	test('an empty console says what a queue is, and creates one under a name not yet in use', async () => {
		const page = await open();
		await press(page, 'Create your first queue');
		await field(page, 'Name').fill('Orders: EU/{a}');
		await field(page, 'Description').fill('From the shop');
		await field(page, 'Attempts').fill('5');
		await page.keyboard.press('Enter');
		await row(page, 'From the shop').waitFor();
		expect(await world.client.queue('Orders: EU/{a}').info()).toMatchObject({ maxAttempts: 5 });

		await press(page, 'Create queue');
		await field(page, 'Name').fill('orders: eu/{A}');
		await press(dialog(page), 'Create queue');
		await sees(dialog(page).getByRole('alert'), 'already exists');
		expect(await field(page, 'Name').inputValue()).toBe('orders: eu/{A}');
	});

	test('it shows the counts, attempts, last change and oldest ready, and keeps them live', async () => {
		const { queue } = await filledQueue('Counted', [...'abcdefghij']);
		const page = await open('queues?find=counted');
		await row(page, 'Counted').waitFor();
		const run = await workflowRun();
		const taken = await run.getNext('Counted', { count: 6 });
		for (const each of taken.slice(0, 3)) await run.complete(each);
		for (const each of taken.slice(3, 5)) await run.fail(each);

		await eventually(async () =>
			expect(await table(page)).toMatchObject([
				{
					Total: '10',
					New: '4',
					'In progress': '1',
					Completed: '3',
					Failed: '2',
					Attempts: '3',
					'Oldest ready': 'under 1 min',
				},
			]),
		);
		expect(await page.locator('td time').getAttribute('datetime')).toBe(
			(await queue.info()).changedAt,
		);
		await run.end();
	});

	test('settings say what a new limit resets, and a queue can be paused', async () => {
		const { queue } = await filledQueue('Tuned', ['a']);
		const page = await open('queues?find=Tuned');
		await press(page, 'Settings of Tuned');
		await queue.update({ description: 'Changed by a colleague meanwhile' });
		await page.getByRole('switch', { name: 'Limit attempts' }).uncheck();
		await sees(page, 'resets the attempts of every New and In progress resource');
		expect(await field(page, 'Attempts').isDisabled()).toBe(true);
		await press(page, 'Save');
		await sees(row(page, 'Tuned'), 'No limit');

		await press(page, 'Pause Tuned');
		await sees(row(page, 'Tuned'), 'Paused');
		expect(await queue.info()).toMatchObject({
			maxAttempts: null,
			paused: true,
			description: 'Changed by a colleague meanwhile',
		});
	});

	test('deleting says what will go, and waits for a yes', async () => {
		await filledQueue('Doomed', ['a', 'b', 'c']);
		await world.client.createQueue('Feeder', { failedQueue: 'Doomed' });
		const page = await open('queues?find=Doomed');
		await press(page, 'Delete Doomed');
		await sees(dialog(page), 'the queue and its 3 resources');
		await sees(dialog(page), 'It receives the failed resources of “Feeder”');
		expect(await inspect(page, 'delete-receiver')).toEqual([]);
		await press(page, 'Cancel');
		expect(await world.client.listQueueNames()).toContain('Doomed');

		await press(page, 'Delete Doomed');
		await press(page, 'Delete queue');
		await sees(page, 'was deleted, with 3 resources');
		expect(await world.client.listQueueNames()).not.toContain('Doomed');
		await visit(page, queueView('Doomed'));
		await sees(page, 'This queue does not exist');
	});

	test('it pages, lets all columns but name and ID go, and keeps that over a reload', async () => {
		for (let at = 10; at < 22; at++) await world.client.createQueue(`Paged ${at}`);
		const page = await open('queues?find=Paged');
		await field(page, 'Rows per page').selectOption('10');
		await press(page, 'Next page');
		await press(page, 'Columns');
		await field(page, 'Description').uncheck();
		expect(await field(page, 'Name').isDisabled()).toBe(true);
		expect(await field(page, 'ID').isDisabled()).toBe(true);

		await page.reload();
		await sees(page, '11–12 of 12');
		const rows = await table(page);
		expect(rows.map(({ Name }) => Name)).toEqual(['Paged 20', 'Paged 21']);
		expect(rows[0]).not.toHaveProperty('Description');
	});

	test('a click or a double click opens the card and nothing more', async () => {
		await filledQueue('Clicked', [...'abcdef']);
		const page = await open('queues?find=Clicked');
		const cell = row(page, 'Clicked').locator('td').nth(2);
		const box = (await cell.boundingBox())!;
		await cell.click();
		await listsReferences(page, [...'abcdef']);
		await page.mouse.move(box.x + 5, box.y + 150);
		await page.mouse.down({ clickCount: 2 });
		await page.mouse.up({ clickCount: 2 });
		expect(page.url()).not.toContain('resource=');

		await page.goBack();
		await cell.dblclick();
		await page.getByRole('heading', { name: 'Clicked' }).waitFor();
	});

	test('when the server is away the rows stay under a warning, which goes by itself', async () => {
		await world.client.createQueue('Steady');
		const page = await open('queues?find=Steady');
		await row(page, 'Steady').waitFor();
		await page.context().setOffline(true);
		await press(page, 'Refresh');
		await sees(page.getByRole('alert'), 'not answering');
		expect(await row(page, 'Steady').count()).toBe(1);
		await page.context().setOffline(false);
		await page.getByRole('alert').waitFor({ state: 'detached' });
	});
}
