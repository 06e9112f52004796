import { Caller, serve } from '../../api/support/api';
import { completions, simulatedQueue } from '../../support/simulated-clock';
import { inspect } from '../inspect';
import {
	eventually,
	field,
	filledQueue,
	open,
	openSignedOut,
	PASSWORD,
	press,
	queueView,
	sees,
	signIn,
	table,
	workflowRun,
	world,
} from '../world';

export function reportsSuite() {
	test('the charts show outcomes, backlog, handling time, failure reasons and the forecast', async () => {
		const { queue } = await filledQueue('Charted', [...'abcdefghij']);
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
		// It is the peak of its minute, and a new minute may have begun.
		await eventually(async () =>
			expect(await part('Backlog').locator('.u-value').last().innerText()).toMatch(/^(10|3)$/),
		);
		await field(page, 'Period').selectOption('Last 7 days');
		await sees(part('Completed and failed'), 'per two hours');
		await sees(part('Backlog'), 'The peak was 10.');
		await queue.create([{ value: 0, notBefore: new Date('2099-06-15T12:00:00Z') }]);
		await sees(part('Expected finish'), 'When the last delayed resource is due');
		expect(await figure('Expected finish')).toContain('2099');
		await queue.pause();
		await sees(part('Expected finish'), 'The queue is paused');
		expect(await figure('Expected finish')).toBe('Not known');
	});

	test("the charts of simulated weeks keep to the viewer's days when the clocks change", async () => {
		// Berlin's clocks went forward on 31 March. The work was done at 23:30 UTC, on its next day.
		const given = await simulatedQueue(world.redis.url, '2030-03-10T00:00:00Z');
		for (let day = 0; day < 24; day++) {
			await given.setTime(Date.parse('2030-03-10T23:30:00Z') + day * 86_400_000);
			await given.work(completions(day + 1));
			if (day === 3) await given.work(Array<string>(600).fill('ERP is down'));
			if (day === 20) await given.work(Array.from({ length: 1000 }, (_, at) => `Bad row ${at}`));
		}
		const server = await serve(given.client);
		const admin = await Caller.signIn(server.base);
		const page = await openSignedOut('charts?queue=Work&period=month', {
			timezoneId: 'Europe/Berlin',
		});
		// Only this process has the simulated clock, so it answers in place of n8n.
		await page.route('**/queues/statistics', async (route) => {
			const json = await admin.call('queues/statistics', route.request().postDataJSON());
			await route.fulfill({ json, headers: { 'access-control-allow-origin': '*' } });
		});
		const drawn = await page.evaluateHandle(() => {
			const texts = new Set<string>();
			const { fillText } = CanvasRenderingContext2D.prototype;
			CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
				texts.add(text);
				fillText.call(this, text, x, y);
			};
			return texts;
		});
		try {
			await signIn(page, PASSWORD);
			const part = (name: string) => page.getByRole('region', { name, exact: true });
			await sees(part('Completed'), '300');
			await sees(part('Backlog'), 'The peak was 1,000.');
			await sees(part('Commonest failure reasons').getByRole('listitem').first(), 'ERP is down600');
			await sees(part('Commonest failure reasons'), 'And 994 more failed attempts.');
			expect(await inspect(page, 'charts-month')).toEqual([]);

			const chart = part('Completed and failed');
			const { width } = (await chart.locator('.u-over').boundingBox())!;
			for (const [stepsAgo, time, completed] of [
				[8, '30 Mar 2030, 00:00', '20'],
				[6, '31 Mar 2030, 00:00', '21'],
				[5, '31 Mar 2030, 12:00', '0'],
				[4, '1 Apr 2030, 00:00', '22'],
			] as const) {
				await chart
					.locator('.u-over')
					.hover({ position: { x: width * (1 - stepsAgo / 59), y: 50 } });
				await eventually(async () =>
					expect((await chart.locator('.u-value').allInnerTexts()).slice(0, 2)).toEqual([
						time,
						completed,
					]),
				);
			}

			await drawn.evaluate((texts) => texts.clear());
			await field(page, 'Period').selectOption('Last 7 days');
			await sees(chart, 'per two hours');
			await eventually(async () => {
				const labels = await drawn.evaluate((texts) => [...texts]);
				expect(labels.filter((text) => /Mar|Apr/.test(text)).length).toBeGreaterThan(2);
				expect(labels.filter((text) => text.includes(':'))).toEqual([]);
			});
			expect(await inspect(page, 'charts-week')).toEqual([]);
		} finally {
			await page.unrouteAll({ behavior: 'wait' });
			server.stop();
			await given.client.close();
		}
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
