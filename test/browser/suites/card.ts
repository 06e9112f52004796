import { inspect } from '../inspect';
import {
	dialog,
	field,
	filledQueue,
	listsReferences,
	open,
	press,
	queueView,
	row,
	sees,
	tab,
	table,
	visit,
	workflowRun,
	world,
} from '../world';

export function cardSuite() {
	test('the tabs count each status, and the columns tell all about a resource', async () => {
		await world.client.createQueue('Shown', { retryDelayMs: 3_600_000 });
		const queue = world.client.queue('Shown');
		const long = { note: `${'long '.repeat(80)}the very end` };
		const [, , , , { id: lockedId }] = await queue.create([
			{ reference: 'done', value: 1, priority: 7 },
			{ reference: 'broken', value: 2 },
			{ reference: 'busy', value: 3 },
			{ reference: 'again', value: long, tags: ['one', 'two', 'three', 'four'] },
			{ reference: 'locked', value: 5 },
		]);
		const run = await workflowRun();
		const [done, broken, busy, again] = await run.getNext('Shown', { count: 4 });
		await run.complete(done, { result: { booking: 'B-1' } });
		await run.fail(broken, { reason: 'No purchase order' });
		await run.reportProgress(busy, { text: 'Posting', percent: 40 });
		await run.fail(again, { reason: 'Timed out', retry: true });
		await world.client
			.asPerson('Accounts')
			.queue('Shown')
			.edit(lockedId, { locks: { write: '2090-01-31T23:30:00Z' } });

		const page = await open(queueView('Shown'));
		const rows = await table(page);
		expect(rows).toMatchObject([
			{
				ID: done.id,
				Reference: 'done',
				Status: 'Completed',
				Priority: '7',
				Value: '1',
				Outcome: 'booking: B-1 Execution 77',
			},
			{ Status: 'Failed', Attempts: '1 used', Outcome: 'No purchase order Execution 77' },
			{
				Status: 'In progress',
				Locks: 'Read and write Booking',
				Outcome: '40% Posting Execution 77',
			},
			{ Status: 'New', Attempts: '2 of 3 left', Tags: 'one two +2' },
			{ Locks: 'Write Accounts', Editor: expect.stringMatching(/^Accounts /) },
		]);
		const inTokyo = new Date(Date.parse(done.createdAt) + 9 * 3_600_000)
			.toISOString()
			.slice(11, 16);
		expect(rows[0].Author).toMatch(new RegExp(`^Library .* ${inTokyo}$`));
		await row(page, 'locked').getByRole('img', { name: 'Until 1 Feb 2090, 08:30' }).waitFor();
		expect(
			await row(page, 'broken').getByRole('link', { name: 'Execution 77' }).getAttribute('href'),
		).toBe(`${world.n8n.url}/workflow/w1/executions/77`);

		await press(page, '+2: show all tags');
		await sees(page.locator(':popover-open'), 'four');
		await page.keyboard.press('Escape');
		await page.getByRole('button', { name: /^note: long/ }).hover();
		await sees(page.locator(':popover-open'), 'the very end');
		await page.keyboard.press('Escape');

		expect(await page.getByRole('tab').allInnerTexts()).toEqual([
			'All 5',
			'New 2',
			'In progress 1',
			'Completed 1',
			'Failed 1',
		]);
		await tab(page, 'Failed').click();
		await listsReferences(page, ['broken']);
		await run.end();
	});

	test('it searches by part of a reference in any case, by tag and by a field of the value', async () => {
		const { queue } = await filledQueue('Searched', []);
		await queue.create([
			{ reference: 'INV-Alpha', value: { customer: { city: 'Oslo' }, amount: 5 }, tags: ['eu'] },
			{ reference: 'inv-beta', value: { customer: { city: 'Lima' }, amount: 50 } },
			{ reference: 'CRN-Gamma', value: { note: 'Oslo', amount: 500 }, tags: ['eu'] },
		]);
		const page = await open(queueView('Searched'));
		const search = async (fields: Record<string, string>) => {
			for (const [label, text] of Object.entries(fields)) await field(page, label).fill(text);
			await page.keyboard.press('Enter');
		};
		await search({ 'Reference contains': 'nV-' });
		await listsReferences(page, ['INV-Alpha', 'inv-beta']);
		await search({ 'Reference contains': '', Tag: 'eu' });
		await listsReferences(page, ['INV-Alpha', 'CRN-Gamma']);
		await search({ Tag: '', 'Field of the value': 'customer.city', 'Text or number': 'oslo' });
		await listsReferences(page, ['INV-Alpha']);
		await field(page, 'Comparison').selectOption('is above');
		await search({ 'Field of the value': 'amount', 'Text or number': '9' });
		await listsReferences(page, ['inv-beta', 'CRN-Gamma']);
		await search({ Tag: 'nowhere' });
		await sees(page, 'Nothing matches');
		await press(page, 'Show everything');
		await listsReferences(page, ['INV-Alpha', 'inv-beta', 'CRN-Gamma']);
	});

	test('a search says what it could not compare, and does not offer that for deletion', async () => {
		const { queue } = await filledQueue('Amounts', []);
		const amounts = ['4,99', '12,00', '1.250', 'offen'];
		await queue.create(
			amounts.map((Betrag, at) => ({
				reference: Betrag,
				value: { Betrag, Stadt: at ? 'Lyon' : 'Paris', Am: `2030-01-31T${14 + at}:30Z` },
			})),
		);
		const page = await open(queueView('Amounts', { operator: 'eq', text: 'Paris' }));
		await listsReferences(page, ['4,99']);
		// Midnight in Tokyo, where the viewer is.
		await visit(page, queueView('Amounts', { field: 'am', operator: 'gt', text: '01.02.2030' }));
		await listsReferences(page, amounts.slice(1));

		await visit(page, queueView('Amounts', { field: 'betrag', operator: 'lt', text: '5,00' }));
		await listsReferences(page, ['4,99']);
		await sees(page, '2 resources could not be compared, and are left out');
		expect(await inspect(page, 'not-compared')).toEqual([]);
		await press(page, 'All that match');
		await press(page, 'Delete');
		await sees(page, 'Delete 1 resource?');
		await sees(dialog(page), '2 resources could not be compared');
		expect(await inspect(page, 'bulk-not-compared')).toEqual([]);
		await press(dialog(page), 'Delete');
		await sees(page, 'Done. 1 resource deleted');
		expect((await queue.counts()).total).toBe(3);
	});

	describe('with many resources', () => {
		const references = Array.from(
			{ length: 12_000 },
			(_, at) => `R${at}${at % 1000 ? '' : '-rare'}`,
		);
		const rare = references.filter((each) => each.endsWith('rare'));
		beforeAll(() => filledQueue('Large', references));

		test('a tab jumps to any page, and a reload returns to the same page, columns and dialog', async () => {
			const page = await open(queueView('Large', { status: 'new' }));
			await press(page, 'Last page');
			await press(page, 'Previous page');
			await listsReferences(page, references.slice(11_950, 11_975));
			await press(page, 'Columns');
			expect(await field(page, 'ID').isDisabled()).toBe(true);
			await field(page, 'Locks').uncheck();
			await page.keyboard.press('Escape');
			await row(page, 'R11960').getByText('New').click();
			await dialog(page).waitFor();

			await page.reload();
			await sees(dialog(page).getByRole('heading'), 'R11960');
			await listsReferences(page, references.slice(11_950, 11_975));
			expect((await table(page))[0]).not.toHaveProperty('Locks');
			expect(await page.locator('main > [role=tablist] [aria-selected=true]').innerText()).toBe(
				'New 12,000',
			);
		});

		test('a long search shows its progress, can be stopped, and pages', async () => {
			const page = await open(queueView('Large', { size: '10' }));
			// Every step but the first is held back, so that the search is caught under way.
			await page.route('**/resources/list', (route) =>
				route.request().postData()?.includes('"after"') ? undefined : route.continue(),
			);
			await field(page, 'Reference contains').fill('RARE');
			await press(page, 'Search');
			await sees(page, /Searching… looked at 5,\d+ of 12,000 resources/);
			await sees(page, 'R4000-rare');
			expect(await inspect(page, 'searching')).toEqual([]);
			await press(page, 'Stop searching');
			await sees(page, 'The search was stopped');

			await page.unroute('**/resources/list');
			await press(page, 'Search');
			await listsReferences(page, rare.slice(0, 10));
			await press(page, 'Next page');
			await sees(page, '11–12 of 12');
			await page.reload();
			await listsReferences(page, rare.slice(10));
		});
	});

	test('live updates leave a selection, typing and an open dialog alone', async () => {
		const { queue, ids } = await filledQueue('Live', ['first', 'second']);
		const page = await open(queueView('Live'));
		await field(page, `Select resource ${ids[1]}`).check();
		await field(page, 'Reference contains').fill('half typ');
		await press(page, `Open resource ${ids[0]}`);
		await field(page, 'Value').fill('{"unfinished":');

		await queue.create([{ reference: 'urgent', value: 0, priority: 9 }]);
		await listsReferences(page, ['urgent', 'first', 'second']);
		await page.keyboard.type(' 1');
		expect(await field(page, 'Value').inputValue()).toBe('{"unfinished": 1');
		expect(await field(page, 'Reference contains').inputValue()).toBe('half typ');
		expect(await field(page, `Select resource ${ids[1]}`).isChecked()).toBe(true);
	});
}
