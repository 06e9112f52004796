import { fillInvoices } from '../../../scripts/screenshot/invoices';
import { inspect } from '../inspect';
import {
	button,
	closed,
	field,
	filledQueue,
	open,
	openSignedOut,
	PASSWORD,
	press,
	queueView,
	row,
	sees,
	signIn,
	tab,
	tabTo,
	visit,
	world,
} from '../world';

export function looksSuite() {
	beforeAll(() => fillInvoices(world.client));

	test('no screen or dialog has a serious axe finding, in light or dark', async () => {
		const page = await openSignedOut();
		const findings = await inspect(page, 'sign-in');
		const look = async (name: string, text: string) => {
			await sees(page, text);
			findings.push(...(await inspect(page, name)));
		};
		const evaluateAll = async (name: string, view: string, text: string) => {
			await visit(page, view);
			await look(name, text);
		};
		const lookInto = async (name: string, opener: string, text: string) => {
			await press(page, opener);
			await look(name, text);
			await page.keyboard.press('Escape');
		};

		await signIn(page, PASSWORD);
		await evaluateAll('queues', 'queues?size=10', 'Oldest ready');
		await lookInto('columns', 'Columns', 'Columns to show');
		await lookInto('account', 'Account: Admin', 'Sign out');
		await evaluateAll('card', queueView('Invoices', { size: '10' }), 'INV-20481');
		await lookInto('settings', 'Settings', 'Limit attempts');
		await lookInto('delete-queue', 'Delete queue', 'for good');
		await lookInto('create-condition', 'Create launch condition', 'Download as a file');

		await row(page, 'INV-20483').getByRole('checkbox').check();
		await look('selection', '1 selected');
		await lookInto('bulk', 'Back to the queue', 'Put 1 resource back');
		await press(page, 'Clear the selection');

		await row(page, 'INV-20489').getByRole('button', { name: /^Open/ }).click();
		await look('resource', 'Held by Accounts');
		await tab(page, 'History').click();
		await look('history', 'Edited');
		await page.keyboard.press('Escape');

		await press(page, 'Add resources');
		await look('add', 'Choose a file');
		const buffer = Buffer.from(
			'March\n\nInvoice,Supplier,Amount\n00123,Alder Paper Mill,12.50\n00124,Bluefin Freight,8\n',
		);
		await page
			.locator('input[type=file]')
			.setInputFiles({ name: 'march.csv', mimeType: 'text/csv', buffer });
		await look('mapping', '00123');
		await tab(page, 'Paste JSON').click();
		await press(page, 'Add');
		await look('paste', 'nothing to add');
		await press(page, 'Cancel');
		await look('discard', 'Discard your changes?');
		await press(page, 'Discard');

		await evaluateAll('no-match', queueView('Invoices', { tag: 'none' }), 'Nothing matches');
		await evaluateAll('conditions', 'launch', 'One run for each resource');
		await evaluateAll('run-history', 'launch?tab=history', 'How it ended');
		await evaluateAll('blackouts', 'launch?tab=blackouts', 'Stocktaking');
		await lookInto('blackout', 'Edit Stocktaking', 'Every week on');
		await evaluateAll('charts', 'charts?queue=Invoices', 'Backlog');
		await evaluateAll('audit', 'audit?queue=Invoices', 'Created the queue');
		await evaluateAll('keys', 'keys', 'Last used');
		await lookInto('create-key', 'Create key', 'Limit to some queues');
		expect(findings).toEqual([]);
	});

	test('the theme follows the device until one is chosen, and the choice survives a reload', async () => {
		const page = await open('keys');
		const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
		const light = await background();
		await page.emulateMedia({ colorScheme: 'dark' });
		expect(await background()).not.toBe(light);
		await press(page, 'Account: Admin');
		await field(page, 'Theme').selectOption('Light');
		await page.reload();
		await page.getByRole('banner').waitFor();
		expect(await background()).toBe(light);
	});

	test('a resource can be found and repaired by keyboard alone', async () => {
		const {
			queue,
			ids: [id],
		} = await filledQueue('Keyed', ['one']);
		const page = await open('queues?find=Keyed');
		await tabTo(page, page.getByRole('link', { name: 'Keyed' }));
		await page.keyboard.press('Enter');
		await tabTo(page, tab(page, 'All'));
		await page.keyboard.press('ArrowRight');
		await page.getByRole('tab', { name: 'New 1', selected: true }).waitFor();
		await tabTo(page, button(page, `Open resource ${id}`));
		await page.keyboard.press('Enter');
		await tabTo(page, field(page, 'Priority'));
		await page.keyboard.type('8');
		await page.keyboard.press('Enter');
		await closed(page);
		expect((await queue.peekById(id))?.priority).toBe(8);
		expect(await page.locator(':focus').getAttribute('aria-label')).toBe(`Open resource ${id}`);
	});
}
