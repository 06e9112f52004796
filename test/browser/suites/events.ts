import { activate } from '../../../lib/launch/activate';
import { waitFor } from '../../support/wait';
import { inspect } from '../inspect';
import {
	button,
	closed,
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

/** Two system failures, a business failure and one that is done, finished in that order. */
async function afterAnOutage(name: string) {
	const { queue } = await filledQueue(name, ['done', 'refused', 'down 2', 'down 1']);
	await queue.update({ maxAttempts: 1 });
	const run = await workflowRun();
	const [done, refused, ...down] = await run.getNext(name, { count: 4 });
	const closes = [
		...down.reverse().map((each) => () => run.fail(each, { reason: 'Timed out', retry: true })),
		() => run.fail(refused, { reason: 'No such supplier' }),
		() => run.complete(done),
	];
	for (const close of closes) {
		const { finishedAt } = (await close()).resource;
		await waitFor(() => Date.now() > Date.parse(finishedAt!) + 1);
	}
	await run.end();
	return queue;
}

export function eventsSuite() {
	let trigger: Awaited<ReturnType<typeof activate>> | undefined;
	afterAll(() => trigger?.unpublish());

	test('the list sorts and filters by times and kinds, and the details show them', async () => {
		await afterAnOutage('Month end');
		const page = await open(queueView('Month end'));
		await field(page, 'Sort by').selectOption('By finished');
		await listsReferences(page, ['down 1', 'down 2', 'refused', 'done']);
		await field(page, 'Order').selectOption('Latest first');
		await listsReferences(page, ['done', 'refused', 'down 2', 'down 1']);
		expect((await table(page))[0].Finished).toMatch(/\d:\d\d/);

		await press(page, 'More filters');
		await field(dialog(page), 'Kind of failure').selectOption('System');
		await field(dialog(page), 'From').fill('2020-01-01T00:00');
		const findings = await inspect(page, 'more-filters');
		await press(page, 'Apply');
		await listsReferences(page, ['down 2', 'down 1']);
		await sees(
			page,
			'Only where the kind of failure is System, and it finished at or after 1 Jan 2020',
		);
		findings.push(...(await inspect(page, 'sorted')));
		await press(page, 'Clear the search');
		await row(page, 'refused').getByRole('button', { name: /^Open/ }).click();
		for (const text of ['Business', 'Handling time', 'Started']) await sees(dialog(page), text);
		expect([...findings, ...(await inspect(page, 'times'))]).toEqual([]);
	});

	test.each(['all', 'ticked'])(
		'putting %s failures back names the business ones, and can spare them',
		async (which) => {
			const queue = await afterAnOutage(`Outage, ${which}`);
			const page = await open(queueView(queue.name, { status: 'failed' }));
			if (which === 'all') await press(page, 'All that match');
			else await field(page, 'Select all on this page').check();
			await press(page, 'Back to the queue');
			await sees(dialog(page), 'This revives 1 business failure');
			if (which === 'all') expect(await inspect(page, 'put-back')).toEqual([]);
			await press(page, 'Put back only the 2 system failures');
			await sees(dialog(page), 'Done. 2 resources put back in the queue.');
			expect(await dialog(page).innerText()).not.toContain('left alone');
			await press(dialog(page), 'Close');
			await closed(page);
			await listsReferences(page, ['refused']);
			expect(await queue.counts()).toMatchObject({ new: 2, failed: 1, completed: 1 });
		},
	);

	test("a trigger's events are on its card and apart from the queues, and their links open the resource", async () => {
		await world.client.createQueue('Watched', { retryDelayMs: 0 });
		trigger = await activate(world.client, {
			workflow: { type: 'workflow', name: 'Tell finance' },
			label: 'Trigger',
			site: 'test',
			settings: {
				mode: 'event',
				events: ['failed', 'backlogSize'],
				backlogSize: 50,
				queues: ['Watched'],
				flagsSet: ['Office is open'],
			},
			start: () => Promise.resolve(),
			onError: () => undefined,
		});
		await afterAnOutage('Watched');
		const page = await open('launch?queue=Watched');
		const card = page.getByRole('region', { name: 'Tell finance' });
		await sees(
			card,
			'A resource fails for good; The backlog grows too large (over 50 open resources)',
		);
		await sees(card, '0 dropped');
		const findings = await inspect(page, 'event-card');
		await card.getByRole('link', { name: '3 waiting' }).click();
		await page.getByRole('heading', { name: 'Events for the workflow "Tell finance"' }).waitFor();
		await eventually(async () =>
			expect((await table(page)).map((each) => each.Event)).toEqual(
				Array(3).fill('A resource fails for good'),
			),
		);
		expect(await button(page, 'Add resources').count()).toBe(0);
		findings.push(...(await inspect(page, 'event-queue')));

		await visit(page, 'queues?find=e&size=100');
		await sees(page.getByRole('table', { name: 'Queues of events' }), 'Tell finance');
		expect(
			await page.getByRole('table', { name: 'Queues', exact: true }).innerText(),
		).not.toContain('events:');
		expect([...findings, ...(await inspect(page, 'event-queues'))]).toEqual([]);

		const events = world.client.queue(`events:${trigger.conditionId}`);
		const [{ id }] = (await events.peek()).resources;
		const { link } = await events.event(id);
		await page.goto(world.url + new URL(link!).hash);
		expect(await field(dialog(page), 'Reason').inputValue()).toBe('Timed out');
		expect(new URL(link!).pathname).toBe(new URL(world.url).pathname);
	});
}
