// Which rows of a file are work: what is read with no question, and what is asked.
import { read, readXlsx } from './support/reading';
import { writeWorkbook } from './support/xlsx';

const rowsOf = ({ entries }: { entries: Array<{ row: number }> }) => entries.map(({ row }) => row);

test.each<[string, string, string[], number[]]>([
	[
		'a remark in a column with no name',
		'Firm,Who,Phone,\nOak,Al,4410,\nYew,Bo,none,ask the desk\nBay,Cy,4412,\nFig,Di,4413,',
		['Firm', 'Who', 'Phone', 'Column 4'],
		[2, 3, 4, 5],
	],
	['a name that ends in a colon', 'Orders:\nO-1\nO-2', ['Orders:'], [2, 3]],
	[
		'names with figures',
		'Firm,Now,1-30,Over 30\nOak,9,0,4\nYew,5,1,0',
		['Firm', 'Now', '1-30', 'Over 30'],
		[2, 3],
	],
	[
		'an index with no name',
		',Mail\n0,a@example.com\n1,b@example.com',
		['Column 1', 'Mail'],
		[2, 3],
	],
	[
		'a product named Total',
		'Item,Qty,Price\nSoap,1,2.10\nComb,1,4.00\nTotal Care,2,3.50',
		['Item', 'Qty', 'Price'],
		[2, 3, 4],
	],
	[
		'a cell that is the same as its name',
		'No,Day,Sum,Email\nA1,2030-01-05,7,Post\nA2,2030-01-06,9,Email',
		['No', 'Day', 'Sum', 'Email'],
		[2, 3],
	],
	['rows that are all alike', 'No,Who\nA1,Al\nA1,Al\nA1,Al', ['No', 'Who'], [2, 3, 4]],
	['a sum by chance', 'Who,Sum\nAl,20\nBo,30\nCy,50\nDi,15', ['Who', 'Sum'], [2, 3, 4, 5]],
	[
		'a numbered name over addresses',
		'Who,Address 1\nAl,12 Mill Lane\nBo,7 High Street',
		['Who', 'Address 1'],
		[2, 3],
	],
	['numbers that count up', 'Who,Points\nAl,10\nBo,20\nCy,30', ['Who', 'Points'], [2, 3, 4]],
	[
		'details above an empty row',
		'Bank\nAccount;1234\nIn;EUR\n\nDay;Text;Sum\n2030-01-05;Rent;-5.00\n2030-01-06;Sale;8.00',
		['Day', 'Text', 'Sum'],
		[6, 7],
	],
])('%s is no reason to ask, or to drop a row', async (_, file, columns, rows) => {
	const source = await read(file);
	expect(source).toMatchObject({ questions: [], columns });
	expect(rowsOf(source)).toEqual(rows);
});

test.each<[string, string, number, object, number[]]>([
	['no header', 'O-1001,Oak,2030-01-05\nO-1002,Yew,2030-01-06', 1, { headerRow: 0 }, [1, 2]],
	[
		'details above the header',
		'By,Al\nFrom,Shop\na,b,c\nx,y,1\nz,w,5',
		1,
		{ headerRow: 3 },
		[4, 5],
	],
	['captions over two columns', 'By:,Al\nid,name\nA,B', 1, { headerRow: 2 }, [3]],
	['two rows of names', 'Item,,Money\na,b,c\nx,y,1\nz,w,5', 1, { headerRow: 2 }, [3, 4]],
	['a row of units', 'a,b\n,[EUR]\nx,1\ny,5', 2, { firstRow: 3 }, [3, 4]],
	[
		'commas in one column',
		'Address\n1 Elm Row, Bath\n2 Oak Way, Ely',
		2,
		{ separator: 'none' },
		[2, 3],
	],
	['decimal commas in one column', 'Betrag\n12,50\n8,75', 2, { separator: 'none' }, [2, 3]],
	[
		'totals in German',
		'Nr;Wer;Betrag\nS1;Al;20,50\nS2;Bo;30,00\nGesamtsumme;;50,50',
		4,
		{ lastRow: 3 },
		[2, 3],
	],
	[
		'totals in dollars',
		'Day,Sum\n2030-01-05,$8.00\n2030-01-06,$3.00\nIn all,$11.00',
		4,
		{ lastRow: 3 },
		[2, 3],
	],
	['totals that look like any row', 'Who,Sum\nAl,100\nBo,150\nAll,250', 4, { lastRow: 3 }, [2, 3]],
	['a small total', 'Item,Qty\nSoap,2\nComb,3\nMop,4\nAll,9', 5, { lastRow: 4 }, [2, 3, 4]],
	[
		'a total beside an average',
		'Who,Hours,Rate\nAl,10,25\nBo,12,30\nCy,15,28\nAll,37,27.67',
		5,
		{ lastRow: 4 },
		[2, 3, 4],
	],
	[
		'a total above an average',
		'Who,Sum\nAl,120\nBo,340\nCy,95\nAll,555\nMean,185',
		5,
		{ lastRow: 4 },
		[2, 3, 4],
	],
	[
		'net, tax and gross',
		'Item,Sum\nSoap,25.50\nComb,10.00\nMop,7.00\nNet,42.50\nTax,8.50\nGross,51.00',
		5,
		{ lastRow: 4 },
		[2, 3, 4],
	],
	['a total of hours', 'Who,Hours\nAl,7:30\nBo,8:15\nAll,15:45', 4, { lastRow: 3 }, [2, 3]],
	[
		'a subtotal with no total after it',
		'No,Who,Sum\nA1,Al,12\nA2,Al,30\n,Al,42\nB1,Bo,5\nB2,Bo,9\nB3,Bo,17',
		4,
		{ subtotals: 'omit' },
		[2, 3, 5, 6, 7],
	],
	[
		'a formula that was filled down too far',
		`No,Qty,Price,Sum\nA1,2,12,24\nA2,1,31,31${'\n,,,0'.repeat(200)}`,
		4,
		{ lastRow: 3 },
		[2, 3],
	],
	[
		'a total above many notes',
		`No,Who,Sum\nA1,Al,12\nA2,Bo,31\n,All,43${'\nSee our terms'.repeat(30)}`,
		4,
		{ lastRow: 3 },
		[2, 3],
	],
	[
		'no header over addresses',
		'Al,12 Mill Lane\nBo,7 High Street\nCy,3 Park Road',
		1,
		{ headerRow: 0 },
		[1, 2, 3],
	],
	[
		'headings inside the table',
		'No,Who,Sum\nA1,Al,12\nA2,Bo,30\nPage 1\nSouth,,\nB1,Cy,5\nB2,Di,19',
		4,
		{ headings: 'omit' },
		[2, 3, 6, 7],
	],
	[
		'a total over a trailing minus',
		'Who;Sum\nAl;120,00\nBo;20,00-\nCy;35,50\nAll;135,50',
		5,
		{ lastRow: 4 },
		[2, 3, 4],
	],
	[
		'a total of unrounded amounts',
		`Who,Sum\n${'Al,33.33\n'.repeat(9)}All,300.00`,
		11,
		{ lastRow: 10 },
		[2, 3, 4, 5, 6, 7, 8, 9, 10],
	],
	['a remark at the end', 'a,b,c\nx,y,1\nz,w,5\n\nPrinted on Monday', 5, { lastRow: 3 }, [2, 3]],
	['a cell too many', 'a,b\nx,1\ny,5,late\nz,9', 3, { extraCells: 'include' }, [2, 3, 4]],
])('%s is asked about, and one answer settles it', async (_, file, row, answer, rows) => {
	const [question] = (await read(file)).questions;
	expect(question.row).toBe(row);
	expect(question.choices).toContainEqual(
		expect.objectContaining({ settings: expect.objectContaining(answer) }),
	);
	const answered = await read(file, answer);
	expect(answered.questions).toEqual([]);
	expect(rowsOf(answered)).toEqual(rows);
});

test('UTF-16 with no byte-order mark is refused until its encoding is named', async () => {
	const file = Buffer.from('No,Who\nA1,Al', 'utf16le');
	await expect(read(file)).rejects.toThrow('not encoded as UTF-8');
	expect((await read(file, { encoding: 'utf-16le' })).values).toEqual([{ No: 'A1', Who: 'Al' }]);
});

test('subtotals are asked about, and left out on request', async () => {
	const file = 'No,Who,Sum\nA1,Al,12\nA2,Al,30\n,Al,42\nB1,Bo,5\nB2,Bo,9\n,Bo,14\n,All,56';
	expect((await read(file, { lastRow: 6 })).questions).toMatchObject([{ row: 4 }]);
	expect(rowsOf(await read(file, { lastRow: 6, subtotals: 'omit' }))).toEqual([2, 3, 5, 6]);
});

test('a row with a SUBTOTAL formula is asked about, though a filter keeps it from adding up', async () => {
	const formula = { xml: '><f>SUBTOTAL(9,B2:B4)</f><v>7</v>' };
	const file = writeWorkbook({
		Sheet: [
			['a', 'b'],
			['x', 7],
			['y', 20],
			['z', 4],
			['w', formula],
		],
	});
	expect((await readXlsx(file)).questions[0]).toMatchObject({ row: 5 });
});

test('a formula that adds cells of its own column is asked about, though it looks like counting', async () => {
	const total = { xml: '><f>B2+B3</f><v>300</v>' };
	const file = writeWorkbook({
		Sheet: [
			['Who', 'Sum'],
			['Al', 100],
			['Bo', 200],
			['All', total],
		],
	});
	expect((await readXlsx(file)).questions[0]).toMatchObject({ row: 4 });
});

test('one pair of settings leaves out the totals of a file of any length', async () => {
	const source = await read('No,Sum\nA1,12\nA2,31\n,43', { lastRow: 999_999, subtotals: 'omit' });
	expect([source.questions, rowsOf(source)]).toEqual([[], [2, 3]]);
});

test('hidden rows are asked about, and added or left out as answered', async () => {
	const file = writeWorkbook(
		{
			Sheet: [
				['a', 'b'],
				['x', 7],
				['y', 20],
				['z', 4],
			],
		},
		{ hiddenRows: [3] },
	);
	expect((await readXlsx(file)).questions).toMatchObject([
		{ row: 3, text: expect.stringContaining('hidden') },
	]);
	expect(rowsOf(await readXlsx(file, { hiddenRows: 'omit' }))).toEqual([2, 4]);
	expect(rowsOf(await readXlsx(file, { hiddenRows: 'include' }))).toEqual([2, 3, 4]);
});
