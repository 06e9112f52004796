import { inspect } from '../inspect';
import {
	closed,
	dialog,
	downloaded,
	eventually,
	field,
	filledQueue,
	listsReferences,
	open,
	press,
	queueView,
	sees,
	tab,
	table,
	visit,
	workflowRun,
	world,
} from '../world';

export function repairSuite() {
	test('the dialog changes tags, priority and value, and any status to any other', async () => {
		const {
			queue,
			ids: [id],
		} = await filledQueue('Edited', ['one'], { tags: ['old', 'a, b'] });
		const page = await open(queueView('Edited', { resource: id }));
		await field(page, 'Priority').fill('42');
		await press(page, 'Remove tag old');
		await field(page, 'New tag').fill('two words');
		await page.keyboard.press('Enter');
		await field(page, 'New tag').fill('not yet entered');
		await field(page, 'Value').fill('{"account": 12345678901234567890}');
		await press(page, 'Save');
		await sees(page.getByRole('alert'), 'too many digits');
		await field(page, 'Value').fill('{"account": "007", "amount": 1.50}');
		await press(page, 'Save');
		await closed(page);
		expect(await queue.peekById(id)).toMatchObject({
			status: 'new',
			priority: 42,
			tags: ['a, b', 'two words', 'not yet entered'],
			value: { account: '007', amount: 1.5 },
		});

		for (const status of ['completed', 'failed', 'inProgress', 'new']) {
			await press(page, `Open resource ${id}`);
			await field(dialog(page), 'Status').selectOption(status);
			await press(page, 'Save');
			await closed(page);
			expect((await queue.peekById(id))?.status).toBe(status);
		}
	});

	test("a lock's date needs its checkbox, and only a lock that was touched changes owner", async () => {
		const {
			queue,
			ids: [id],
		} = await filledQueue('Locked', ['one']);
		await world.client
			.asPerson('Accounts')
			.queue('Locked')
			.edit(id, { locks: { write: '2090-01-01T00:00:30Z' } });
		const page = await open(queueView('Locked', { resource: id }));
		expect(await field(page, 'Write lock until').inputValue()).toBe('2090-01-01T09:00');
		expect(await field(page, 'Read lock until').isDisabled()).toBe(true);
		await field(page, 'Read lock').check();
		await field(page, 'Read lock until').fill('2091-06-01T09:00');
		await press(page, 'Save');
		await closed(page);
		expect((await queue.peekById(id))?.locks).toMatchObject({
			read: { owner: { name: 'Admin' }, releaseAt: '2091-06-01T00:00:00.000Z' },
			write: { owner: { name: 'Accounts' }, releaseAt: '2090-01-01T00:00:30.000Z' },
		});

		await press(page, `Open resource ${id}`);
		await field(page, 'Write lock until').fill('');
		await field(page, 'Read lock').uncheck();
		await press(page, 'Save');
		await closed(page);
		expect((await queue.peekById(id))?.locks).toMatchObject({
			read: null,
			write: { owner: { name: 'Admin' }, releaseAt: null },
		});
	});

	test('it shows the history, and hands over the files', async () => {
		const files = [
			{ fileName: 'scan 1.txt', mimeType: 'text/plain', data: Buffer.from('scanned') },
		];
		const {
			ids: [id],
		} = await filledQueue('Storied', ['one'], { files });
		const run = await workflowRun();
		await run.fail((await run.getNext('Storied'))[0], { reason: 'The ERP timed out', retry: true });
		await run.end();

		const page = await open(queueView('Storied', { resource: id }));
		await tab(page, 'History').click();
		await sees(dialog(page), 'Attempt failed');
		expect(await table(dialog(page))).toContainEqual(
			expect.objectContaining({
				What: 'Attempt failed (attempt 1)',
				Who: 'Booking #77',
				Details: 'The ERP timed out',
			}),
		);
		await tab(page, 'Files').click();
		expect(await inspect(page, 'files')).toEqual([]);
		expect(await downloaded(page, () => press(page, 'Download scan 1.txt'))).toEqual({
			name: 'scan 1.txt',
			text: 'scanned',
		});
	});

	test('Cancel, Escape and Back ask before they discard, and a save over a newer change is refused', async () => {
		const {
			queue,
			ids: [id],
		} = await filledQueue('Contested', ['one']);
		const page = await open();
		await visit(page, queueView('Contested', { resource: id }));
		await field(page, 'Priority').fill('5');
		const escape = () => page.keyboard.press('Escape');
		for (const leave of [escape, escape, () => page.evaluate(() => history.back())]) {
			await leave();
			await sees(page, 'Discard your changes?');
			await page.keyboard.press('Escape');
			await page.getByText('Discard your changes?').waitFor({ state: 'detached' });
		}
		await world.client.asPerson('Accounts').queue('Contested').edit(id, { priority: 9 });
		await press(page, 'Save');
		await dialog(page).getByRole('alert').waitFor();
		expect(await inspect(page, 'conflict')).toEqual([]);
		expect(await field(page, 'Priority').inputValue()).toBe('5');

		await press(page, 'Discard mine and load theirs');
		await eventually(async () => expect(await field(page, 'Priority').inputValue()).toBe('9'));
		await field(page, 'Priority').fill('6');
		await press(page, 'Cancel');
		await press(page, 'Discard');
		await closed(page);
		expect((await queue.peekById(id))?.priority).toBe(9);
	});

	test('one resource can be put back, released and deleted', async () => {
		const { queue, ids } = await filledQueue('Mended', ['failed', 'held']);
		const run = await workflowRun();
		const [failed, held] = await run.getNext('Mended', { count: 2 });
		await run.fail(failed);
		const page = await open(queueView('Mended'));
		const repair = async (id: string, label: string) => {
			await press(page, `Open resource ${id}`);
			await press(dialog(page), label);
			await press(page.getByRole('dialog', { name: /\?$/ }), label);
			await closed(page);
		};
		await repair(failed.id, 'Back to the queue');
		await repair(held.id, 'Release');
		expect(await queue.counts()).toMatchObject({ ready: 2, failed: 0 });
		await expect(run.complete(held)).rejects.toThrow('Admin');
		await repair(ids[0], 'Delete');
		await listsReferences(page, ['held']);
		await run.end();
	});

	test('ticked resources are repaired together, and one in the hands of a run is skipped', async () => {
		const { ids } = await filledQueue('Ticked', ['held', 'a', 'spared', 'b']);
		const run = await workflowRun();
		await run.getNext('Ticked');
		const page = await open(queueView('Ticked'));
		await field(page, 'Select all on this page').check();
		await field(page, `Select resource ${ids[2]}`).uncheck();
		await press(page, 'Delete');
		await sees(page, 'Delete 3 resources?');
		await press(dialog(page), 'Delete');
		await sees(page, 'Done. 2 resources deleted.');
		await sees(page, '1 skipped');
		expect(await inspect(page, 'bulk-done')).toEqual([]);
		await listsReferences(page, ['held', 'spared']);
		await run.end();
	});

	test('all that match the filter are put back, released or deleted, with progress', async () => {
		const many = Array.from({ length: 1500 }, (_, at) => `old-${at}`);
		const { queue } = await filledQueue('Swept', ['failed', 'held', ...many]);
		const run = await workflowRun();
		await run.fail((await run.getNext('Swept', { count: 2 }))[0]);
		const page = await open();
		const sweep = async (params: Record<string, string>, label: string, question: string) => {
			await visit(page, queueView('Swept', params));
			await press(page, 'All that match');
			await press(page, label);
			await sees(page, question);
			await press(dialog(page), label);
		};
		await sweep({ status: 'failed' }, 'Back to the queue', 'Put 1 resource back');
		await sees(page, 'Done. 1 resource put back');
		await press(page, 'Close');
		await sweep({ status: 'inProgress' }, 'Release', 'Release 1 resource?');
		await sees(page, 'Done. 1 resource released');
		await press(page, 'Close');

		let goOn = () => {};
		const gate = new Promise<void>((resolve) => (goOn = resolve));
		await page.route('**/resources/bulk', async (route) => {
			if (route.request().postData()?.includes('"after"')) await gate;
			await route.continue();
		});
		await sweep({ reference: 'old-' }, 'Delete', 'Delete 1,500 resources?');
		await sees(page, /Working… 1,[0-4]\d\d resources deleted/);
		expect(await dialog(page).getByRole('progressbar').count()).toBe(1);
		goOn();
		await sees(page, 'Done. 1,500 resources deleted');
		expect(await queue.counts()).toMatchObject({ total: 2, ready: 2 });
		await run.end();
	});

	describe('a repair leaves alone what has changed since the person looked', () => {
		async function threeInProgress(name: string) {
			const { queue } = await filledQueue(name, ['a', 'b', 'c']);
			const run = await workflowRun();
			const taken = await run.getNext(name, { count: 3 });
			const completeTwo = async () => {
				for (const each of taken.slice(0, 2)) await run.complete(each, { result: 'booked' });
			};
			const outcomes = async () =>
				(await queue.peek({ includeFinished: true })).resources.map(
					({ status, result }) => result ?? status,
				);
			return { queue, taken, completeTwo, outcomes };
		}

		test('among ticked rows', async () => {
			const { completeTwo, outcomes } = await threeInProgress('Overtaken');
			const page = await open(queueView('Overtaken', { status: 'inProgress' }));
			await field(page, 'Select all on this page').check();
			await completeTwo();
			await press(page, 'Back to the queue');
			await press(dialog(page), 'Back to the queue');
			await sees(page, 'Done.');
			expect(await outcomes()).toEqual(['booked', 'booked', 'new']);
			await sees(page, '1 resource put back');
			await sees(page, '2 left alone');
			expect(await inspect(page, 'bulk-changed')).toEqual([]);
		});

		test('among all that match', async () => {
			const { queue, taken, completeTwo, outcomes } = await threeInProgress('Outrun');
			await world.client.asPerson('Accounts').queue('Outrun').release(taken[2].id);
			const page = await open(queueView('Outrun'));
			await press(page, 'All that match');
			await press(page, 'Delete');
			await sees(page, 'Delete 3 resources?');
			await completeTwo();
			await queue.create([{ value: 'arrived later' }]);
			await press(dialog(page), 'Delete');
			await sees(page, 'Done.');
			expect(await outcomes()).toEqual(['booked', 'booked', 'new']);
			await sees(page, '2 left alone');
		});

		test("in the resource's dialog", async () => {
			const { taken, completeTwo, outcomes } = await threeInProgress('Stale');
			const page = await open(queueView('Stale', { resource: taken[0].id }));
			await press(dialog(page), 'Back to the queue');
			await completeTwo();
			await press(page.getByRole('dialog', { name: /\?$/ }), 'Back to the queue');
			await press(page, 'Load it again');
			expect(await outcomes()).toEqual(['booked', 'booked', 'inProgress']);
			await sees(dialog(page), 'booked');
			await field(dialog(page), 'Status').selectOption('new');
			await sees(page, 'Saving erases the result');
			await press(dialog(page), 'Back to the queue');
			await sees(page, 'erases the result of 1 Completed resource');
		});
	});

	test('a Not Before date stays unless the person asks, and nothing done is reported as nothing', async () => {
		const notBefore = '2090-01-01T00:00:00.000Z';
		const { queue, ids } = await filledQueue('Dated', ['a', 'b'], { notBefore });
		const page = await open(queueView('Dated'));
		const repairTicked = async (label: string, outcome: string) => {
			await field(page, 'Select all on this page').check();
			await press(page, label);
			await press(dialog(page), label);
			await sees(page, `Done. ${outcome}`);
			await press(page, 'Close');
		};
		await repairTicked('Release', 'Nothing was released. 2 had no lock.');
		await repairTicked('Back to the queue', 'Nothing was put back in the queue.');
		await press(page, `Open resource ${ids[0]}`);
		await press(dialog(page), 'Back to the queue');
		await press(page.getByRole('dialog', { name: /\?$/ }), 'Back to the queue');
		await sees(page, 'had not left the queue, so nothing was changed');
		expect((await queue.counts()).delayed).toBe(2);

		await press(page, 'All that match');
		await press(page, 'Back to the queue');
		await page.getByLabel('Also remove any Not Before date').check();
		expect(await inspect(page, 'not-before')).toEqual([]);
		await press(dialog(page), 'Back to the queue');
		await sees(page, 'Done. 2 resources put back');
		expect((await queue.counts()).ready).toBe(2);
	});

	test('a new value takes the resource from its run, after a warning, and is worked on', async () => {
		await filledQueue('Corrected', ['one']);
		const run = await workflowRun();
		const [taken] = await run.getNext('Corrected');
		const page = await open(queueView('Corrected', { resource: taken.id }));
		await field(page, 'Value').fill('"right"');
		await sees(page, 'Saving takes it away from that run');
		expect(await inspect(page, 'held-value')).toEqual([]);
		await press(page, 'Save');
		await sees(page, 'was saved, and taken from the run');
		await expect(run.complete(taken)).rejects.toThrow('Admin');
		expect(await (await workflowRun()).getNext('Corrected')).toMatchObject([
			{ value: 'right', attempt: 1 },
		]);
	});
}
