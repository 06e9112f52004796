// Random tables, written as people write them.
import fc from 'fast-check';
import Papa from 'papaparse';
import { read, readings } from './support/reading';
import { writeWorkbook } from './support/xlsx';

const seeded = { seed: 20_270_205, numRuns: 2000 };
const word = fc.constantFrom(
	'Ash Ltd',
	'Müller',
	'Total Care',
	'Smith, Ann',
	'rush; call',
	'東京',
	'Elm',
);
const pad = (number: number) => String(number).padStart(2, '0');
const CELLS = {
	word,
	code: fc.integer({ min: 1000, max: 9999 }).map((number) => `INV-${number}`),
	count: fc.integer({ min: 10, max: 99_999 }).map(String),
	point: fc.integer({ min: 100, max: 999_999 }).map((cents) => (cents / 100).toFixed(2)),
	comma: fc
		.integer({ min: 100, max: 999_999 })
		.map((cents) => (cents / 100).toFixed(2).replace('.', ',')),
	date: fc.nat(335).map((day) => `${pad((day % 28) + 1)}.${pad(Math.floor(day / 28) + 1)}.2027`),
	email: fc.nat(99).map((number) => `user${number}@example.com`),
};
type Kind = keyof typeof CELLS;
const AMOUNTS: Kind[] = ['count', 'point', 'comma'];
const NAMES = ['No', 'Kunde', 'Montant', 'Due date', 'Total', 'Address 2', '数量'];

const tables = fc
	.array(fc.constantFrom(...(Object.keys(CELLS) as Kind[])), { minLength: 1, maxLength: 5 })
	.chain((kinds) =>
		fc.record({
			kinds: fc.constant(kinds),
			names: fc.shuffledSubarray(NAMES, { minLength: kinds.length, maxLength: kinds.length }),
			rows: fc.array(fc.tuple(...kinds.map((kind) => fc.noBias(CELLS[kind]))), {
				minLength: 2,
				maxLength: 80,
			}),
			separator: fc.constantFrom(',', ';', '\t', '|', 'xlsx'),
			// A spreadsheet gives every row as many cells as the longest has.
			isPadded: fc.boolean(),
			newline: fc.constantFrom('\n', '\r\n'),
		}),
	);
type Table = typeof tables extends fc.Arbitrary<infer Value> ? Value : never;

const title = fc.constantFrom('Open invoices', 'Report 2027', 'Offene Posten:', 'North, by week');
const places = fc.uniqueArray(fc.nat(12), { maxLength: 3 });

function write(lines: string[][], { separator, isPadded, newline }: Table) {
	if (separator === 'xlsx') return [writeWorkbook({ Sheet: lines }), { format: 'xlsx' }] as const;
	const width = Math.max(...lines.map(({ length }) => length));
	const text = lines.map((cells) =>
		Papa.unparse([isPadded ? [...cells, ...Array(width - cells.length).fill('')] : cells], {
			// With one column, a program would still quote what could be taken for a separator.
			delimiter: separator,
			quotes: (cell: string) => width === 1 && /[,;]/.test(cell),
		}),
	);
	return [text.join(newline) + newline, {}] as const;
}

function valuesOf(names: string[], rows: string[][]) {
	const width = Math.max(names.length, ...rows.map(({ length }) => length));
	return rows.map((cells) =>
		Object.fromEntries(
			Array.from({ length: width }, (_, at) => [names[at] ?? `Column ${at + 1}`, cells[at] ?? '']),
		),
	);
}

function totalsOf({ kinds }: Table, rows: string[][], label: string) {
	const cells = kinds.map((kind, at) => {
		if (!AMOUNTS.includes(kind)) return '';
		const sum = rows.reduce((sum, row) => sum + Number((row[at] ?? '').replace(',', '.')), 0);
		return sum.toFixed(kind === 'count' ? 0 : 2).replace('.', kind === 'comma' ? ',' : '.');
	});
	return cells.includes('') ? cells.with(cells.indexOf(''), label) : cells;
}

test('a clean table, with or without a plain title, is read with no question', () => {
	const property = fc.asyncProperty(
		tables,
		fc.option(title),
		fc.boolean(),
		async (table, text, gap) => {
			const { names, rows } = table;
			// Over one column, a title needs an empty row, and a header that is unlike the cells below it.
			fc.pre(!text || table.kinds.join() !== 'word');
			const above = text ? [[text], ...(gap || names.length === 1 ? [[]] : [])] : [];
			const { questions, values } = await read(...write([...above, names, ...rows], table));
			expect(questions).toEqual([]);
			expect(values).toEqual(valuesOf(names, rows));
		},
	);
	return fc.assert(property, seeded);
});

test('an untidy table gives exactly its rows, or questions whose answers do', () => {
	const untidiness = fc.record({
		titles: fc.array(title, { maxLength: 3 }),
		gap: fc.boolean(),
		hasHeader: fc.oneof({ arbitrary: fc.constant(true), weight: 4 }, fc.constant(false)),
		blanks: places,
		shortened: places,
		remarked: places,
		total: fc.option(fc.constantFrom('Total', 'Gesamtsumme', '合計', ''), { freq: 2 }),
	});
	const property = fc.asyncProperty(tables, untidiness, async (table, untidy) => {
		const { kinds } = table;
		// Nothing tells a first row of plain words from a header.
		const names = untidy.hasHeader || kinds.every((kind) => kind === 'word') ? table.names : [];
		const rows = table.rows.map((cells, at) => {
			if (untidy.remarked.includes(at)) return [...cells, 'call first'];
			return at > 1 && untidy.shortened.includes(at) && cells.length > 1
				? cells.slice(0, -1)
				: cells;
		});
		const hasTotal = untidy.total !== null && kinds.some((kind) => AMOUNTS.includes(kind));
		const hasGap = untidy.titles.length > 0 && (untidy.gap || kinds.length === 1);
		const lines = [
			...(names.length > 0
				? [...untidy.titles.map((text) => [text]), ...(hasGap ? [[]] : []), names]
				: []),
			...rows.flatMap((cells, at) => (untidy.blanks.includes(at) ? [[], cells] : [cells])),
			...(hasTotal ? [totalsOf(table, rows, untidy.total!)] : []),
		];
		const [file, options] = write(lines, table);
		const expected = valuesOf(names, rows);
		const { questions, values } = await read(file, options);
		if (questions.length === 0) expect(values).toEqual(expected);
		else expect(await readings(file, options)).toContainEqual(expected);
	});
	return fc.assert(property, seeded);
});
