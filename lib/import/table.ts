import { invalidInput } from '../model/errors';
import { normalizeText } from '../model/text';
import { chooseRows } from './choose-rows';
import { findHeader } from './header';
import type { ImportOptions } from './options';
import type { Question } from './question';
import { isSame, widthOf } from './shapes';
import {
	assertFits,
	isFilled,
	usedColumns,
	type Entry,
	type Grid,
	type Row,
	type Source,
} from './source';
import type { Fate } from './words';

/** Makes each row an object of its cells, which stay text, exactly as they are. */
export function readTable({ rows, columnNumbers }: Grid, options: ImportOptions): Source {
	const { position, question } =
		options.headerRow === undefined ? findHeader(rows) : namedHeader(rows, options.headerRow);
	const header = rows[position] as Row | undefined;
	const questions = question ? [question] : [];

	const fates = new Map<Row, Fate>(rows.slice(0, position + 1).map((row) => [row, 'aboveTable']));
	if (header) fates.set(header, 'header');
	// With one column, a repeat could as well be a value.
	if (header && widthOf(header) > 1 && options.repeatedHeaders !== 'include') {
		for (const row of rows)
			if (!fates.has(row) && isSame(row, header)) fates.set(row, 'repeatedHeader');
	}
	const below = rows.filter((row) => !fates.has(row));
	const body = chooseRows(below, options, fates, questions);
	if (header && !columnNumbers && !options.extraCells) questions.push(...askExtra(body, header));

	const table = header ? [header, ...body] : body;
	for (const row of table) spreadMerged(row);
	const columns = nameColumns(header?.cells ?? [], usedColumns(table), columnNumbers);
	assertFits(
		body,
		columns.reduce((sum, { name }) => sum + name.length + 6, 0),
	);

	const names = new Map(columns.map(({ name, index }) => [index, name]));
	// A copy of this is quicker to make than a new object, and safe for a column named __proto__.
	const blank = Object.fromEntries(columns.map(({ name }) => [name, '']));
	const entryOf = ({ number, cells, numeric }: Row): Entry => {
		const value = { ...blank };
		for (const { name, index } of columns) value[name] = cells[index] ?? '';
		return { row: number, value, numeric: numeric?.map((index) => names.get(index)!) };
	};
	const shownCells = ({ cells }: Row): string[] => {
		const own = columns.map(({ index }) => cells[index] ?? '');
		return own.some(isFilled) ? own : cells.filter(isFilled);
	};
	return {
		entries: body.map(entryOf),
		leftOut: [...fates].map(([row, fate]) => ({ row: row.number, fate, cells: shownCells(row) })),
		columns: [...names.values()],
		unit: 'Row',
		notes:
			!header && options.headerRow === undefined && rows.length > 0
				? [`Row ${rows[0].number} looks like data, so the file is read as having no header.`]
				: [],
		questions,
		headerRow: header?.number,
	};
}

function namedHeader(rows: Row[], headerRow: number): ReturnType<typeof findHeader> {
	const position = rows.findIndex(({ number }) => number === headerRow);
	if (position >= 0 || headerRow === 0) return { position };
	throw invalidInput(`Row ${headerRow} is empty`, 'Name the row that holds the column names.');
}

/** A separator that was left unquoted shifts every cell after it into the wrong column. */
function askExtra(body: Row[], header: Row): Question[] {
	const width = header.cells.length;
	const row = body.find(({ cells }) => cells.findLastIndex(isFilled) >= width);
	if (!row) return [];
	const text = `Row ${row.number} has ${row.cells.length} cells, but the header in row ${header.number} has ${width}. If a cell holds the separator, correct the file: put that cell in double quotes`;
	const label = 'The file is right: give the extra cells a column';
	return [{ row: row.number, text, choices: [{ label, settings: { extraCells: 'include' } }] }];
}

function spreadMerged({ cells, numeric, spans = [] }: Row): void {
	for (const [first, last] of spans) {
		cells.fill(cells[first], first, last + 1);
		if (numeric?.includes(first)) for (let at = first + 1; at <= last; at++) numeric.push(at);
	}
}

function nameColumns(
	headings: string[],
	used: number[],
	columnNumbers?: number[],
): Array<{ name: string; index: number }> {
	const taken = new Set<string>();
	return used.map((index) => {
		const heading =
			normalizeText(headings[index] ?? '') || `Column ${columnNumbers?.[index] ?? index + 1}`;
		let name = heading;
		for (let copy = 2; taken.has(name); copy++) name = `${heading} (${copy})`;
		taken.add(name);
		return { name, index };
	});
}
