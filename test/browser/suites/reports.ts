import {
	eventually,
	field,
	filledQueue,
	open,
	press,
	queueView,
	sees,
	table,
	workflowRun,
	world,
} from '../world';

export function reportsSuite() {
	test('the charts show outcomes, backlog, handling time, failure reasons and the forecast', async () => {
		await filledQueue('Charted', [...'abcdefghij']);
		const run = await workflowRun();
		const taken = await run.getNext('Charted', { count: 7 });
		for (const [at, reason] of ['Rare', 'Common', 'Common'].entries())
			await run.fail(taken[at], { reason });
		for (const each of taken.slice(3)) await run.complete(each);
		await run.end();

		const page = await open(queueView('Charted'));
		await press(page, 'Charts');
		const part = (name: string) => page.getByRole('region', { name, exact: true });
		const figure = (name: string) => part(name).locator('strong').innerText();
		expect(await Promise.all(['Completed', 'Failed', 'Still to do'].map(figure))).toEqual([
			'4',
			'3',
			'3',
		]);
		await sees(part('Expected finish'), 'At the recent pace');
		await sees(part('Handling time'), /An attempt took \d.* on average/);
		expect(await part('Commonest failure reasons').getByRole('listitem').allTextContents()).toEqual(
			['Common2', 'Rare1'],
		);

		const plot = part('Backlog').locator('.u-over');
		await plot.hover({ position: { x: (await plot.boundingBox())!.width - 2, y: 50 } });
		await eventually(async () =>
			expect(await part('Backlog').locator('.u-value').last().innerText()).toBe('3'),
		);
		await field(page, 'Period').selectOption('Last 7 days');
		await sees(part('Completed and failed'), 'per two hours');
	});

	test("the audit log has a program's change to a queue and a person's to a resource, and pages", async () => {
		const {
			queue,
			ids: [id],
		} = await filledQueue('Audited', ['one']);
		for (let times = 0; times < 50; times++) await queue.update({ maxAttempts: times + 10 });
		await queue.pause();
		await world.client.asPerson('Accounts').queue('Audited').edit(id, { status: 'failed' });

		const page = await open('audit?queue=Audited');
		expect((await table(page)).slice(0, 3)).toMatchObject([
			{
				Who: 'Accounts',
				What: 'Edited a resource',
				Queue: 'Audited',
				Details: expect.stringContaining('New → Failed'),
			},
			{ Who: 'Library', What: 'Paused the queue' },
			{ What: 'Changed settings', Details: 'Attempts: 59' },
		]);
		await press(page, 'Older');
		await sees(page, 'Created the queue');
		await press(page, 'Newer');
		await sees(page, 'Edited a resource');
	});
}
