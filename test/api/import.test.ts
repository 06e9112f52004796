import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { LIMITS } from '../../lib';
import type { ImportPreview, Output } from '../../lib/api/contract';
import { accepted, refused, useApi } from './support/api';
import { writeWorkbook } from './support/xlsx';

const api = useApi();
let queue: string;

beforeEach(async () => {
	queue = await api.admin.newQueue();
});

const send = (file: string | Buffer, query = {}) =>
	api.admin.upload('import/add', { queue, format: 'csv', ...query }, file);
const add = (file: string | Buffer, query = {}) =>
	accepted<Output<'import/add'>>(send(file, query));

async function expectRefusal(file: string | Buffer, query: object, words: RegExp) {
	expect((await refused(send(file, query))).message).toMatch(words);
	expect(await api.admin.list(queue)).toEqual([]);
}

test('a preview shows the columns, the first rows and what is left out', async () => {
	const file = `Orders\n\ncode;name\n${'00123;Ann\n'.repeat(30)}`;
	const preview = await accepted<ImportPreview>(
		api.admin.upload('import/preview', { fileName: 'ORDERS.CSV' }, file),
	);
	expect(preview).toMatchObject({
		format: 'csv',
		headerRow: 3,
		columns: ['code', 'name'],
		total: 30,
		notes: [expect.stringContaining('"Orders"')],
	});
	expect(preview.rows).toHaveLength(20);
	expect(preview.rows[0]).toMatchObject({ row: 4, cells: ['00123', 'Ann'] });
});

test('columns fill the fields that they are mapped to, and duplicates are counted', async () => {
	const file = [
		'Order No,Rank,Labels,Due,Note',
		'00123,5,"eu, rush",2030-01-31 17:00, as typed ',
		',,,,no reference',
		'00123,,,,again',
	].join('\n');
	const mapping = { reference: 'order_no', priority: 'RANK', tags: 'Labels', dueBy: 'Due' };
	const options = { ...mapping, omit: ['Rank', 'Labels', 'Due'], zone: 'Europe/Berlin' };
	expect(await add(file, { ...options, lastRow: 4 })).toMatchObject({
		added: 2,
		duplicates: 1,
		notes: [expect.stringMatching(/no reference in row 3, so another import .* again/)],
	});
	const [first, second] = await api.admin.list(queue);
	expect(first.value).toEqual({ 'Order No': '00123', Note: ' as typed ' });
	expect(first).toMatchObject({ reference: '00123', priority: 5, tags: ['eu', 'rush'] });
	expect(first.dueBy).toBe('2030-01-31T16:00:00.000Z');
	expect(second).toMatchObject({ reference: null, priority: 0, tags: [], dueBy: null });
});

test.each([
	['2030/2/1 17:00', '2030/1/31'],
	['01.02.2030 17:00', '02.02.2030'],
	['01/02/2030 17:00:00', '31/01/2030'],
	['2/1/2030 5:00 PM', '1/31/2030'],
	['1 Feb 2030 17:00', '31-Jan-2030'],
	['"February 1, 2030 5:00pm"', '2030-01-31T00:00:00+01:00'],
])('the date %s is read beside %s', async (date, other) => {
	await add(`due;n\n${date};1\n${other};2`, { dueBy: 'due' });
	expect((await api.admin.list(queue))[0].dueBy).toBe('2030-02-01T17:00:00.000Z');
});

test.each([
	[
		'a bad priority',
		'Title\n\na,b\nx,1\n\ny,high\nz,2',
		{ priority: 'b' },
		/^Row 6: Priority.*"high"/,
	],
	['a priority of 1.000', 'a,b\nx,1.000', { priority: 'b' }, /^Row 2: Priority/],
	[
		'a date that could be two days',
		'a,b\nx,01/02/2030',
		{ dueBy: 'b' },
		/^Row 2: .*"01\/02\/2030" has the day or the month first/,
	],
	[
		'one stray date that would turn a column month first',
		'a,b\nw,01/02/2027\nx,03/02/2027\ny,02/15/2027\nz,05/02/2027',
		{ dueBy: 'b' },
		/^Row 2: .*dateOrder=dayFirst .*dateOrder=monthFirst/,
	],
	[
		'a date in the other order',
		'a,b\nx,02/15/2027',
		{ dueBy: 'b', dateOrder: 'dayFirst' },
		/^Row 2: Due by must be a date with the day first/,
	],
	[
		'a number in the other form',
		'a;b\nx;1.5',
		{ type: 'b:decimalComma' },
		/^Row 2: The column "b" must be a number like 1.234,5/,
	],
	[
		"a formula's error as a reference",
		'a,b\n#N/A,1\n#N/A,2',
		{ reference: 'a', headerRow: 1 },
		/^Row 2: Reference is "#N\/A"/,
	],
	['a last row in doubt', 'a,b,c\nx,y,1\nz,w,4\nSum,,5', {}, /^Row 4 .* lastRow=4 .* lastRow=3 /],
	['an unknown encoding', 'a\nx', { encoding: 'klingon' }, /not a known encoding/],
	['a missing column', 'a,b\nx,1', { reference: 'c' }, /no column "c".*"a", "b"/],
	['a cell too many', 'a,b\nx,1\ny,2\nSmith, Ann,3\nz,4', {}, /^Row 4 has 3 cells/],
	['an open quote', 'a,b\nx,1\n"y,2\nz,3', {}, /^Row 3 .*quote/],
	['a header alone', 'a,b\n', {}, /nothing below the header/],
	['an empty file', '', {}, /nothing to import/],
	['a bad line', '1\n\n{a}', { format: 'jsonl' }, /^Line 3 is not valid JSON/],
	['bad JSON', '[1,\n2 3]', { format: 'json' }, /at line 2, character 3/],
	['NaN in JSON', '[1, NaN]', { format: 'json' }, /near ".*NaN/],
	['a bad entry', '[1,{"value":2,"priority":-1}]', { format: 'json' }, /^Entry 2: Priority/],
	['no workbook', 'a,b', { format: 'xlsx' }, /cannot be read as an xlsx/],
])('%s is named, and nothing is added', (_, file, query, words) =>
	expectRefusal(file, query, words),
);

test('the result puts every row under one fate', async () => {
	const rows = [
		['Report'],
		[],
		['No', 'Sum'],
		['A1', 11],
		['A2', 5],
		['A1', 7],
		['No', 'Sum'],
		['A3', 2],
		['End'],
	];
	const file = writeWorkbook({ Sheet: rows }, { hiddenRows: [5] });
	const { fates } = await add(file, {
		format: 'xlsx',
		reference: 'No',
		hiddenRows: 'omit',
		headerRow: 3,
		lastRow: 8,
	});
	expect(Object.fromEntries(fates.map(({ fate, rows }) => [fate, rows]))).toEqual({
		aboveTable: '1',
		empty: '2',
		header: '3',
		added: '4, 8',
		hidden: '5',
		duplicate: '6',
		repeatedHeader: '7',
		belowTable: '9',
	});
	expect((await api.admin.list(queue)).map(({ reference }) => reference)).toEqual(['A1', 'A3']);
});

test.each([
	['05/02/2047', { dateOrder: 'dayFirst' }, '2047-02-05'],
	['05/02/2047', { dateOrder: 'monthFirst' }, '2047-05-02'],
	['05/02/2047', { type: 'day:dayFirst' }, '2047-02-05'],
	['31.01.47', {}, '2047-01-31'],
])(
	'work on %s with %j may begin as the day starts, and lasts until it ends',
	async (text, query, day) => {
		await add(`no;day\nA;${text}`, { notBefore: 'day', dueBy: 'day', expiresAt: 'day', ...query });
		const end = `${day}T23:59:59.999Z`;
		expect(await api.admin.list(queue)).toMatchObject([
			{ notBefore: `${day}T00:00:00.000Z`, dueBy: end, expiresAt: end },
		]);
	},
);

test('declared columns are stored as the preview shows them, and the others as typed', async () => {
	const file = 'No;EU;US;Day\n007;1 234,50 €;"(1,234.5)";5.2.2027 8:30\n008;;-2;06.02.27';
	const query = { format: 'csv', type: ['EU:decimalComma', 'US:decimalPoint', 'Day:dayFirst'] };
	const values = [
		{ No: '007', EU: 1234.5, US: -1234.5, Day: '2027-02-05 08:30' },
		{ No: '008', EU: null, US: -2, Day: '2027-02-06' },
	];
	const { rows } = await accepted<ImportPreview>(api.admin.upload('import/preview', query, file));
	expect(rows.map(({ value }) => value)).toEqual(values);
	await add(file, query);
	expect((await api.admin.list(queue)).map(({ value }) => value)).toEqual(values);
});

test('a time that cannot be read is quoted as it was typed', () =>
	expectRefusal('no;day\nA;05.02.2047 14.30', { dueBy: 'day' }, /it is "05.02.2047 14.30"/));

test('times are right on both sides of a change of the clocks', async () => {
	const file = 'due,n\n2030-03-31 01:30,1\n2030-03-31 12:00,2\n2030-04-01 12:00:30.5,3';
	await add(file, { dueBy: 'due', zone: 'Europe/Berlin' });
	expect((await api.admin.list(queue)).map(({ dueBy }) => dueBy)).toEqual([
		'2030-03-31T00:30:00.000Z',
		'2030-03-31T10:00:00.000Z',
		'2030-04-01T10:00:30.500Z',
	]);
});

test("a row that breaks the queue's schema is named, however late it comes", async () => {
	await api.admin.call('queues/update', { queue, schema: { properties: { a: { minLength: 2 } } } });
	await expectRefusal(`a,b\n${'ok,1\n'.repeat(2000)}x,1`, {}, /^Row 2002: .*Nothing was added/);
});

test('text that is not UTF-8 is refused until its encoding is named', async () => {
	const file = Buffer.from('name\nZoë', 'latin1');
	await expectRefusal(file, {}, /CSV UTF-8/);
	await add(file, { encoding: 'windows-1252' });
	expect((await api.admin.list(queue))[0].value).toEqual({ name: 'Zoë' });
});

test('pasted JSON is bare values, or objects with data or value and only known fields', async () => {
	const bare = [null, [1], 'text', { value: 5, currency: 'EUR' }, { data: 1, value: 2 }];
	const described = [
		{ data: { a: 1 }, reference: 1042 },
		{ value: [], tags: ['x'], dueBy: '2030-01-31' },
	];
	await add(JSON.stringify([...bare, ...described]), { format: 'json' });
	await add('{"one":1}', { format: 'json' });
	const resources = await api.admin.list(queue);
	expect(resources.map(({ value }) => value)).toEqual([...bare, { a: 1 }, [], { one: 1 }]);
	expect(resources.slice(5, 7)).toMatchObject([
		{ reference: '1042' },
		{ tags: ['x'], dueBy: '2030-01-31T23:59:59.999Z' },
	]);
});

test('100,000 rows go in, and more are refused in every format', async () => {
	const rows = (count: number) => '1\n'.repeat(count);
	for (const [format, file] of [
		['csv', `n\n${rows(LIMITS.importResources + 1)}`],
		['csv', `n\n${rows(7_000_000)}`],
		['jsonl', rows(7_000_000)],
		['json', JSON.stringify(Array(1_000_000).fill(1))],
	]) {
		await expectRefusal(file, { format }, /at most 100,000/);
	}
	expect((await add(`n\n${rows(LIMITS.importResources)}`)).added).toBe(LIMITS.importResources);
});

test('a small file that stands for a huge one is refused', async () => {
	await expectRefusal(`${'n'.repeat(100_000)}\n${'1\n'.repeat(50_000)}`, {}, /128 MiB/);
	const repeated = writeWorkbook({ Sheet: [['n'], ...Array(5000).fill(['x'.repeat(30_000)])] });
	await expectRefusal(repeated, { format: 'xlsx' }, /128 MiB/);
});

const retailPath = join(__dirname, '../../../shared/data/retail-2010-12-01.csv');

(existsSync(retailPath) ? describe : describe.skip)('a real trading day', () => {
	const original = () => readFileSync(retailPath, 'utf8');
	const table = () => Papa.parse<string[]>(original(), { skipEmptyLines: true }).data;
	const untidy = () => [['Sales'], [], ...table().toSpliced(100, 0, [], ['', '']), ['', '', '']];

	test.each<[string, () => string | Buffer, string]>([
		['as it is', original, 'csv'],
		[
			'with semicolons and a BOM',
			() => `\uFEFF${Papa.unparse(table(), { delimiter: ';' })}`,
			'csv',
		],
		['with a title and empty rows', () => Papa.unparse(untidy()), 'csv'],
		['as a workbook', () => writeWorkbook({ Sales: untidy() }), 'xlsx'],
	])('imports whole, %s', async (_, file, format) => {
		expect((await add(file(), { format })).added).toBe(3108);
		const [header, ...rows] = table();
		const { resources } = await api.client.queue(queue).peek();
		expect(resources.map(({ value }) => JSON.stringify(value))).toEqual(
			rows.map((row) =>
				JSON.stringify(Object.fromEntries(header.map((name, at) => [name, row[at]]))),
			),
		);
	});

	test('has 143 invoices', async () => {
		const outcome = await add(original(), { reference: 'InvoiceNo' });
		expect(outcome).toMatchObject({ added: 143, duplicates: 2965 });
	});
});
