import type { Locator, Page, Route } from 'playwright-core';
import { writeWorkbook } from '../../api/support/xlsx';
import { inspect } from '../inspect';
import {
	button,
	closed,
	dialog,
	downloaded,
	eventually,
	field,
	filledQueue,
	open,
	press,
	queueView,
	sees,
	tab,
	table,
	tabTo,
	visit,
} from '../world';

async function startAdding(name: string) {
	const { queue } = await filledQueue(name, []);
	const page = await open(queueView(name));
	await press(page, 'Add resources');
	return { page, stored: async () => (await queue.peek()).resources };
}

const choose = (page: Page, name: string, content: string | Uint8Array) =>
	page
		.locator('input[type=file]')
		.setInputFiles({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(content) });

export function addingSuite() {
	test('pasted JSON is added, duplicates are counted, and an invalid entry stops it all', async () => {
		const { page, stored } = await startAdding('Pasted');
		await tab(page, 'Paste JSON').click();
		await field(page, 'JSON').fill('[1, {"value": 2, "priority": -1}]');
		await press(page, 'Add');
		await sees(page.getByRole('alert'), /(Row|Entry|Item) 2/i);
		expect(await stored()).toEqual([]);

		const entries = [
			'bare',
			{ data: { a: 1 }, reference: 'r', priority: 3 },
			{ value: 2, reference: 'r' },
		];
		await field(page, 'JSON').fill(JSON.stringify(entries));
		await press(page, 'Add');
		await sees(page, '2 resources added. 1 skipped as a duplicate.');
		expect(await stored()).toMatchObject([
			{ value: { a: 1 }, reference: 'r', priority: 3 },
			{ value: 'bare' },
		]);
	});

	test('a CSV file is previewed and mapped, and its cells stay as typed', async () => {
		const { page, stored } = await startAdding('From CSV');
		const csv = (urgency: string) =>
			`\uFEFFOpen invoices;;;\n\nNo;Name;Urgency;Note\n00123;Zoë;2;x\n00124;Bo;${urgency};y\n`;
		const map = async () => {
			await field(dialog(page), 'Reference').selectOption('No');
			await field(dialog(page), 'Priority').selectOption('Urgency');
			await field(dialog(page), 'Note').uncheck();
		};
		await choose(page, 'excel.csv', Buffer.from('No;Name\n1;Zoë\n', 'latin1'));
		await sees(page.getByRole('alert'), /Choose its encoding/);
		await field(dialog(page), 'Encoding').selectOption('windows-1252');
		await sees(dialog(page), 'Zoë');

		await choose(page, 'wrong.csv', csv('high'));
		await sees(dialog(page), 'high');
		await map();
		await sees(page.getByRole('alert'), /Row 5: Priority/);
		expect(await button(page, 'Add').isDisabled()).toBe(true);

		await choose(page, 'invoices.csv', csv('1'));
		await eventually(async () =>
			expect(await table(dialog(page))).toMatchObject([
				{ Row: '1', 'What happens': 'Above the table' },
				{ Row: '3', 'What happens': 'Column names' },
				{ Row: '4', 'What happens': 'To add' },
				{ Row: '5', 'What happens': 'To add' },
			]),
		);
		await map();
		await press(page, 'Add 2 resources');
		await sees(page, '2 resources added. 0 skipped');
		const [first] = await stored();
		expect(first).toMatchObject({ reference: '00123', priority: 2 });
		expect(first.value).toEqual({ No: '00123', Name: 'Zoë', Urgency: '2' });
	});

	test('rows can replace the resources that wait with their references', async () => {
		const { queue } = await filledQueue('Prices', ['A-1']);
		const page = await open(queueView('Prices'));
		await press(page, 'Add resources');
		await choose(page, 'broken.xlsx', 'no workbook');
		await sees(page.getByRole('alert'), /workbook/);
		expect(await field(dialog(page), 'Separator').count()).toBe(0);

		await choose(page, 'prices.csv', 'No,Price\nA-1,12\nA-2,31\nA-2,35\n');
		await field(dialog(page), 'Reference').selectOption('No');
		await field(dialog(page), 'If the reference exists').selectOption('Replace');
		await sees(dialog(page), 'To replace an earlier row: 1');
		expect(await inspect(page, 'import-replace')).toEqual([]);
		await press(page, 'Add 2 resources');
		await sees(page, '1 resource added. 2 replaced. 0 skipped');
		const { resources } = await queue.peek();
		expect(resources).toMatchObject([{ value: { Price: '12' } }, { value: { Price: '35' } }]);
	});

	test('by keyboard alone, questions are answered and columns get a type', async () => {
		const { page, stored } = await startAdding('By keyboard');
		const picking = page.waitForEvent('filechooser');
		await tabTo(page, page.locator('input[type=file]'));
		await page.keyboard.press('Space');
		const rows = [
			'Offene Posten',
			'',
			'Nr;Kunde;Betrag;Fällig',
			'S1;Müller;1.200,50;05/02/2047',
			'S2;Meier;300,00;10/02/2047',
			'S1;Müller;10,00;12/02/2047',
			'Gesamtsumme;;1.510,50;',
		];
		await (
			await picking
		).setFiles({
			name: 'posten.csv',
			mimeType: 'text/csv',
			buffer: Buffer.from(rows.join('\r\n')),
		});
		const use = async (control: Locator, ...keys: string[]) => {
			await tabTo(page, control);
			for (const key of keys) await page.keyboard.press(key);
		};

		await sees(dialog(page), /Row 7 .* could hold totals/);
		expect(await button(page, 'Add').isDisabled()).toBe(true);
		expect(await inspect(page, 'import-question')).toEqual([]);
		await use(button(page, 'Leave row 7 out'), 'Enter');
		await sees(dialog(page), 'Below the table: 1');
		expect(await field(page, 'Last row').inputValue()).toBe('6');

		await use(field(page, 'Type of Betrag'), 'ArrowDown', 'ArrowDown');
		await sees(dialog(page), '1200.5');
		await use(field(dialog(page), 'Reference'), 'ArrowDown');
		await sees(dialog(page), 'Duplicate: 1');
		await use(page.getByText('Group and dates'), 'Enter');
		await use(field(dialog(page), 'Due by'), 'End');
		await use(button(page, '2047-02-05: day first'), 'Enter');
		await button(page, 'Add 2 resources').waitFor();
		expect(await inspect(page, 'import-settled')).toEqual([]);
		await use(button(page, 'Add 2 resources'), 'Enter');

		await sees(dialog(page), '2 resources added. 1 skipped as a duplicate.');
		expect(await dialog(page).getByRole('listitem').allInnerTexts()).toEqual([
			'Added: 2 (rows 4-5)',
			'Duplicate: 1 (row 6)',
			'Column names: 1 (row 3)',
			'Above the table: 1 (row 1)',
			'Below the table: 1 (row 7)',
			'Empty: 1 (row 2)',
		]);
		await sees(page.locator('main table'), 'S2');
		expect(await inspect(page, 'import-report')).toEqual([]);
		await page.keyboard.press('Enter');
		await closed(page);
		// The day ends in the viewer's zone, Tokyo.
		expect(await stored()).toMatchObject([
			{ value: { Betrag: 1200.5 }, dueBy: '2047-02-05T14:59:59.999Z' },
			{ value: { Betrag: 300 }, reference: 'S2' },
		]);
	});

	test('the separator, the header row and hidden rows can be set', async () => {
		const { page, stored } = await startAdding('Set by hand');
		await choose(page, 'names.csv', 'Oak,Bath\nYew,Ely\n');
		await field(dialog(page), 'Reference').selectOption('Oak');
		await field(page, 'Separator').selectOption('none');
		await field(page, 'Header row').fill('0');
		await press(page, 'Add 2 resources');
		await press(page, 'Done');

		await press(page, 'Add resources');
		const rows = [
			['No', 'Who'],
			['A1', 'Al'],
			['A2', 'Bo'],
		];
		await choose(page, 'filtered.xlsx', writeWorkbook({ Sheet: rows }, { hiddenRows: [2] }));
		await sees(dialog(page), /Row 2 .* is hidden/);
		await field(page, 'Hidden rows').selectOption('omit');
		await press(page, 'Add 1 resource');
		await sees(dialog(page), '1 resource added');
		expect((await stored()).map(({ value }) => value)).toEqual([
			{ 'Column 1': 'Oak,Bath' },
			{ 'Column 1': 'Yew,Ely' },
			{ No: 'A2', Who: 'Bo' },
		]);
	});

	test('an import that is under way cannot be discarded, and its outcome is told', async () => {
		const { page, stored } = await startAdding('Under way');
		const held = new Promise<Route>((resolve) => void page.route(/import\/add/, resolve));
		await choose(page, 'two.csv', 'No,Who\nA1,Al\nA2,Bo\n');
		await press(page, 'Add 2 resources');
		const request = await held;
		await press(page, 'Cancel');
		await sees(dialog(page), 'closing does not stop it');
		expect(await dialog(page).innerText()).not.toMatch(/Discard|not been saved/);
		await press(page, 'Close anyway');
		await closed(page);
		await request.continue();
		await sees(page.getByRole('status'), '2 resources added.');
		expect(await stored()).toHaveLength(2);
	});

	test('an export that is larger than any other import may be is added whole', async () => {
		const references = Array.from({ length: 18 }, (_, number) => `big-${number}`);
		await filledQueue('Large export', references, { value: { text: 'x'.repeat(1_000_000) } });
		const { page } = await startAdding('Large copy');
		await press(page, 'Cancel');
		await visit(page, queueView('Large export'));
		await press(page, 'Export');
		const { text } = await downloaded(page, () => press(page, 'JSON'));
		await visit(page, queueView('Large copy'));
		await page.getByRole('heading', { name: 'Large copy' }).waitFor();
		await press(page, 'Add resources');
		await choose(page, 'Large export.json', text);
		await press(page, 'Add 18 resources');
		await sees(dialog(page), '18 resources added');
	});

	test('the sheet of a workbook can be chosen, and JSON Lines are read', async () => {
		const { page, stored } = await startAdding('From Excel');
		await choose(
			page,
			'book.xlsx',
			writeWorkbook({
				May: [
					['No', 'Who'],
					['001', 'A'],
				],
				June: [
					['No', 'Who'],
					['002', 'B'],
					['003', 'C'],
				],
			}),
		);
		await field(page, 'Sheet').selectOption('June');
		await press(page, 'Add 2 resources');
		await press(page, 'Done');
		await press(page, 'Add resources');
		await choose(page, 'more.jsonl', '{"No":"004"}\n');
		await press(page, 'Add 1 resource');
		await sees(page, '1 resource added');
		expect((await stored()).map(({ value }) => value)).toEqual([
			{ No: '002', Who: 'B' },
			{ No: '003', Who: 'C' },
			{ No: '004' },
		]);
	});

	test('what matches the filter is exported as CSV and as JSON', async () => {
		await filledQueue('Exported', ['keep-1', 'other', 'keep-2']);
		const page = await open(queueView('Exported', { reference: 'keep' }));
		const exported = async (choice: string) => {
			await press(page, 'Export');
			return downloaded(page, () => press(page, choice));
		};
		const csv = await exported('CSV with commas (1.5)');
		expect(csv.name).toBe('Exported.csv');
		expect(csv.text.trim().split('\n').slice(1)).toEqual([
			expect.stringContaining('keep-1'),
			expect.stringContaining('keep-2'),
		]);
		expect((await exported('CSV with semicolons (1,5)')).text).toContain('"id";"reference";');
		expect(JSON.parse((await exported('JSON')).text)).toMatchObject([
			{ reference: 'keep-1' },
			{ reference: 'keep-2' },
		]);
	});
}
