import type { Page } from 'playwright-core';
import { writeWorkbook } from '../../api/support/xlsx';
import {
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
			await press(page, 'Add 2 resources');
		};
		await choose(page, 'excel.csv', Buffer.from('No;Name\n1;Zoë\n', 'latin1'));
		await sees(page.getByRole('alert'), /choose its encoding/);
		await field(dialog(page), 'Encoding').selectOption('windows-1252');
		await sees(dialog(page), 'Zoë');

		await choose(page, 'wrong.csv', csv('high'));
		await map();
		await sees(page.getByRole('alert'), /Row 5/i);
		expect(await stored()).toEqual([]);

		await choose(page, 'invoices.csv', csv('1'));
		await eventually(async () =>
			expect(await table(dialog(page))).toMatchObject([
				{ Row: '4', No: '00123' },
				{ Urgency: '1' },
			]),
		);
		await map();
		await sees(page, '2 resources added. 0 skipped');
		const [first] = await stored();
		expect(first).toMatchObject({ reference: '00123', priority: 2 });
		expect(first.value).toEqual({ No: '00123', Name: 'Zoë', Urgency: '2' });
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
		const csv = await exported('CSV, for spreadsheets');
		expect(csv.name).toBe('Exported.csv');
		expect(csv.text.trim().split('\n').slice(1)).toEqual([
			expect.stringContaining('keep-1'),
			expect.stringContaining('keep-2'),
		]);
		expect(JSON.parse((await exported('JSON')).text)).toMatchObject([
			{ reference: 'keep-1' },
			{ reference: 'keep-2' },
		]);
	});
}
