import fc from 'fast-check';
import Papa from 'papaparse';
import { importOptionsSchema } from '../../lib/import/options';
import { readImport } from '../../lib/import/read';
import { readWorkbook } from '../../lib/import/workbook';
import { QueueError } from '../../lib/model/errors';
import { read, readXlsx } from './support/reading';
import { styled, writeWorkbook, type Cell } from './support/xlsx';

describe('CSV', () => {
	const header = 'code,name,amount\n';
	const body = '00123,"Smith, Ann",10\n7,Zoë ,2.5\n';
	const clean = header + body;
	const values = [
		{ code: '00123', name: 'Smith, Ann', amount: '10' },
		{ code: '7', name: 'Zoë ', amount: '2.5' },
	];

	test.each([
		['a BOM and Windows line ends', `\uFEFF${clean.replaceAll('\n', '\r\n')}`, 0],
		['mixed line ends', clean.replace('\n', '\r'), 0],
		['semicolons', 'code;name;amount\n00123;Smith, Ann;10\n7;Zoë ;2.5', 0],
		['tabs', 'code\tname\tamount\n00123\tSmith, Ann\t10\n7\tZoë \t2.5', 0],
		['a space after each comma', 'code, name, amount\n00123,"Smith, Ann", 10\n7, "Zoë ", 2.5', 0],
		["Excel's separator line", `sep=,\n${clean}`, 0],
		['a code fence', `\`\`\`csv\n${clean}\`\`\`\n`, 0],
		['empty rows', `\n${header}  \n,,\n${body},,\n\n`, 0],
		['an empty last column', clean.replaceAll('\n', ',\n'), 0],
		['spaces around the names', ` code ,name ,amount \n${body}`, 0],
		['a title', `Orders,,\n,,\n${clean}`, 1],
		['the header again', clean.replace('7,', `${header}7,`), 1],
	])('with %s gives the same values', async (_, file, leftOut) => {
		const source = await read(file);
		expect(source.values).toEqual(values);
		expect(source.questions).toEqual([]);
		expect(source.leftOut.filter(({ fate }) => fate !== 'header')).toHaveLength(leftOut);
	});

	test.each([
		[
			'decimal commas',
			'a;b\n1,5;2,5\n3,5;4,5',
			[
				{ a: '1,5', b: '2,5' },
				{ a: '3,5', b: '4,5' },
			],
		],
		['commas in a lone column', 'name\nAnn\nDoe, Jo', [{ name: 'Ann' }, { name: 'Doe, Jo' }]],
		['a title over a lone column', 'Orders\n\nid\n1\n2', [{ id: '1' }, { id: '2' }]],
		[
			'an unnamed column',
			',a,b\n0,x,y\n1,z,w',
			[
				{ 'Column 1': '0', a: 'x', b: 'y' },
				{ 'Column 1': '1', a: 'z', b: 'w' },
			],
		],
		['a name twice', 'a,a\nx,y', [{ a: 'x', 'a (2)': 'y' }]],
		['years as names', 'Area,2030\nNorth,5', [{ Area: 'North', 2030: '5' }]],
		[
			'short rows',
			'a,b,c\nx\ny',
			[
				{ a: 'x', b: '', c: '' },
				{ a: 'y', b: '', c: '' },
			],
		],
		[
			'a firm named Total',
			'a,b\nShell,1\nBP,2\nTotal,7',
			[
				{ a: 'Shell', b: '1' },
				{ a: 'BP', b: '2' },
				{ a: 'Total', b: '7' },
			],
		],
		['no header', '00123\n00124', [{ 'Column 1': '00123' }, { 'Column 1': '00124' }]],
		[
			'a dash for a value',
			'a,b\n-,-\nx,1',
			[
				{ a: '-', b: '-' },
				{ a: 'x', b: '1' },
			],
		],
	])('with %s loses nothing', async (_, file, expected) => {
		expect((await read(file)).values).toEqual(expected);
	});

	test('a line break inside a cell stays as it is', async () => {
		const { values } = await read('No,Note\r\nA-1,"one\r\ntwo\rthree"\r\n');
		expect(values).toEqual([{ No: 'A-1', Note: 'one\r\ntwo\rthree' }]);
	});

	test.each([
		['windows-1252', '6e0a80208c9293', '€ Œ’“'],
		['windows-1250', '6e0ac8f8ec', 'Čřě'],
		['shift_jis', '6e0a938c8b9e', '東京'],
		// A byte-order mark decides, whatever is named.
		['utf-8', 'fffe6e000a00ac20', '€'],
		['windows-1252', 'feff006e000a20ac', '€'],
		['windows-1252', 'efbbbf6e0ae282ac', '€'],
	])('named %s, the bytes %s are %s', async (encoding, bytes, n) => {
		expect((await read(Buffer.from(bytes, 'hex'), { encoding })).values).toEqual([{ n }]);
	});

	test('the header can be named, or declared absent', async () => {
		expect((await read('a\nb\nc', { headerRow: 2 })).values).toEqual([{ b: 'c' }]);
		expect((await read('a\nb', { headerRow: 0 })).values).toHaveLength(2);
	});

	test('a column named __proto__ is a field like any other', async () => {
		expect(JSON.stringify((await read('__proto__,a\nx,y')).values)).toBe(
			'[{"__proto__":"x","a":"y"}]',
		);
	});
});

test('a JSON list is read even when it is called JSON Lines', async () => {
	expect((await read('[\n1,\n2\n]', { format: 'jsonl' })).values).toEqual([1, 2]);
	expect((await read('[1]\n[2]', { format: 'jsonl' })).values).toEqual([[1], [2]]);
});

describe('xlsx', () => {
	test.each<[string, Cell, string | number, string]>([
		['text with zeros', '00123', 0, '00123'],
		['a padded number', styled(123, 1), '00000', '00123'],
		['a price', styled(2.555, 1), '"€"#,##0.00', '2.555'],
		['binary noise', 0.1 + 0.2, 0, '0.3'],
		['a long number', 123456789012345, 0, '123456789012345'],
		['a percentage', styled(0.07, 1), 9, '7%'],
		['a date', styled(47514, 1), 14, '2030-01-31'],
		['a date and time', styled(40513.35138888889, 1), 'dd/mm/yyyy hh:mm', '2010-12-01 08:26:00'],
		['a time', styled(0.75, 1), 20, '18:00:00'],
		['a truth value', { xml: 't="b"><v>1</v>' }, 0, 'TRUE'],
		['a truth value in words', { xml: 't="b"><v>true</v>' }, 0, 'TRUE'],
		['a date shown as a time', styled(47514.5, 1), 'h:mm', '2030-01-31 12:00:00'],
		['minutes and seconds', styled(90 / 86_400, 1), 'mm:ss', '00:01:30'],
		['a length of time', styled(1.5, 1), '[h]:mm', '36:00:00'],
		['a date in an East Asian format', styled(47514, 1), 31, '2030-01-31'],
		['a number of 20 digits', { xml: '><v>12345678901234567891</v>' }, 0, '12345678901234567891'],
		["a formula's text", { xml: 't="str"><f>A1</f><v>a &amp;lt; b</v>' }, 0, 'a &lt; b'],
		['a formula', { xml: '><f>1+1</f><v>2</v>' }, 0, '2'],
		['an error', { xml: 't="e"><v>#N/A</v>' }, 0, '#N/A'],
		['an escaped character', 'a_x000D_b _x005F_x0041_', 0, 'a\rb _x0041_'],
		[
			'rich text with a reading aid',
			{ xml: 't="inlineStr"><is><r><t>東</t></r><r><t>京</t></r><rPh><t>とう</t></rPh></is>' },
			0,
			'東京',
		],
	])('%s comes as it was typed', async (_, cell, format, text) => {
		const file = writeWorkbook(
			{
				Sheet: [
					['a', 'b'],
					[null, cell],
				],
			},
			{ formats: [format] },
		);
		expect((await readXlsx(file)).values).toEqual([{ a: '', b: text }]);
	});

	test('dates count from 1904 where the workbook says so', async () => {
		const file = writeWorkbook(
			{ Sheet: [['a'], [styled(1, 1)]] },
			{ formats: [14], from1904: true },
		);
		expect((await readXlsx(file)).values).toEqual([{ a: '1904-01-02' }]);
	});

	test('the first visible sheet with a table is read, or the one that is named', async () => {
		const sheets = {
			Old: [['a'], ['old']],
			Cover: [['Read me'], ['One'], ['Two']],
			Data: [
				['a', 'b'],
				['new', 'x'],
			],
		};
		const file = writeWorkbook(sheets, { hidden: ['Old'] });
		expect(await readImport(file, importOptionsSchema.parse({ format: 'xlsx' }))).toMatchObject({
			entries: [{ value: { a: 'new', b: 'x' } }],
			sheets: ['Old', 'Cover', 'Data'],
			notes: [expect.stringContaining('only "Data"')],
		});
		expect((await readXlsx(file, { sheet: 'old' })).values).toEqual([{ a: 'old' }]);
		await expect(readXlsx(file, { sheet: 'None' })).rejects.toThrow('no sheet "None"');
	});

	test('merged cells all have the text, and a merged title stays a title', async () => {
		const rows = [['Sales'], ['Area', 'Town', 'Depot'], ['North', 'Leeds', 'L'], [null, 'York']];
		const file = writeWorkbook({ Sheet: rows }, { merged: ['A1:C1', 'A3:A4', 'B4:C4'] });
		expect((await readXlsx(file)).values).toEqual([
			{ Area: 'North', Town: 'Leeds', Depot: 'L' },
			{ Area: 'North', Town: 'York', Depot: 'York' },
		]);
	});

	describe('in its thread', () => {
		const farApart = (first: Cell, last: Cell) => Object.assign([first], { 999: last });
		const rows = Array.from({ length: 40_000 }, (_, at) => farApart(`R${at}`, 'x'));
		const file = writeWorkbook({ Sheet: [farApart('a', 'b'), ...rows] });

		test('cells in the columns A and ALL need little memory', async () => {
			const sheet = await readWorkbook({ file }, undefined, { memoryMiB: 96, seconds: 100 });
			expect(sheet.columnNumbers).toEqual([1, 1000]);
			expect(sheet.rows.at(-1)!.cells).toEqual(['R39999', 'x']);
		});

		test('a text that many cells share is not copied out for each, past the limit', async () => {
			const long = 'x'.repeat(30_000);
			const shared = writeWorkbook({ Sheet: Array(5000).fill([long]) });
			const merged = writeWorkbook(
				{ Sheet: [[long], ...Array(5000).fill([null, 1])] },
				{ merged: ['A1:A5001'] },
			);
			for (const file of [shared, merged])
				await expect(readWorkbook({ file }).then(() => 'read')).rejects.toThrow('128 MiB');
		});

		test('a workbook that needs too much memory or time is refused, and the process lives', async () => {
			const reading = (memoryMiB: number, seconds: number) =>
				readWorkbook({ file }, undefined, { memoryMiB, seconds });
			await expect(reading(16, 100)).rejects.toThrow('limit of 16 MiB of memory');
			await expect(reading(256, 0.001)).rejects.toThrow('limit of 0.001 seconds');
		});
	});

	test('a formula with no result is refused, not read as empty', async () => {
		const file = writeWorkbook({ Sheet: [['a'], [{ xml: '><f>1+1</f><v></v>' }]] });
		await expect(readXlsx(file)).rejects.toThrow('Row 2 has a formula');
	});

	test('a part is judged by the size it declares, and may not unpack to more', async () => {
		const declaring = (size: number) => {
			const file = writeWorkbook({ Sheet: [['a'], ...Array(1000).fill([1])] });
			// In the zip's directory, a part's unpacked size stands 22 bytes before its name.
			file.writeUInt32LE(size, file.lastIndexOf('xl/worksheets/sheet1.xml') - 22);
			return file;
		};
		await expect(readXlsx(declaring(4_000_000_000))).rejects.toThrow('128 MiB');
		await expect(readXlsx(declaring(100))).rejects.toThrow('damaged');
	});
});

describe('any input', () => {
	const seeded = { seed: 20_101_201, numRuns: 300 };
	const textOf = (...parts: string[]) =>
		fc.string({ unit: fc.constantFrom(...parts), maxLength: 40 });

	async function expectAnswer(file: string | Uint8Array, options: object) {
		const outcome = await read(file, options).catch((error: unknown) => error as Error);
		if (!('values' in outcome)) expect(outcome).toBeInstanceOf(QueueError);
		else
			expect(
				outcome.values.length + outcome.questions.length + outcome.leftOut.length,
			).toBeGreaterThan(0);
	}

	test('is read or refused with a reason', () => {
		const marks = textOf(...'ab1,;\t"\n\r :{}[]\\', 'sep=', '```', 'Total', '"value"', '1/2/2030');
		const options = fc.record(
			{
				format: fc.constantFrom('csv', 'json', 'jsonl', 'xlsx'),
				headerRow: fc.nat(3),
				separator: fc.constantFrom(...',\\a]', ', ', 'none'),
				dueBy: fc.constant('a'),
			},
			{ requiredKeys: [] },
		);
		const property = fc.asyncProperty(
			fc.oneof(marks, marks, fc.uint8Array()),
			options,
			expectAnswer,
		);
		return fc.assert(property, { ...seeded, numRuns: 3000 });
	});

	test('that is a damaged workbook is read or refused with a reason', () => {
		const whole = writeWorkbook(
			{
				Sheet: [
					['a', 'b'],
					['x', styled(1, 1)],
				],
			},
			{ formats: [14] },
		);
		const damaged = fc
			.tuple(fc.nat(whole.length - 1), fc.nat(255))
			.map(([at, byte]) => whole.with(at, byte));
		const oddCells = fc
			.tuple(fc.double(), textOf(...'0#dmyh[]";%_\\*'))
			.map(([number, format]) =>
				writeWorkbook({ Sheet: [['a'], [styled(number, 1)]] }, { formats: [format] }),
			);
		const files = fc.oneof(damaged, oddCells);
		return fc.assert(
			fc.asyncProperty(files, (file) => expectAnswer(file, { format: 'xlsx' })),
			seeded,
		);
	});

	test('in the cells of a table comes back as typed', () => {
		const cell = textOf(...'aé0,;\t"\n =-.|<&😀');
		const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 6 });
		const property = fc.asyncProperty(
			rows,
			fc.constantFrom(',', ';', '\t', ''),
			async (pairs, delimiter) => {
				const table = [['id', 'a', 'b'], ...pairs.map((pair, index) => [`R${index}`, ...pair])];
				const source = await (delimiter
					? read(Papa.unparse(table, { delimiter }))
					: readXlsx(writeWorkbook({ Sheet: table })));
				expect(source.values).toEqual(table.slice(1).map(([id, a, b]) => ({ id, a, b })));
			},
		);
		return fc.assert(property, { ...seeded, numRuns: 1000 });
	});
});
