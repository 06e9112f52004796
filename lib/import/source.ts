import { limitExceeded, type QueueError } from '../model/errors';
import { formatCount, formatMiB, LIMITS } from '../model/limits';
import type { Question } from './question';
import type { Fate } from './words';

/** A row of a sheet or a CSV file that has something in it. `number` counts as a spreadsheet does. */
export interface Row {
	number: number;
	cells: string[];
	// The rest is known of a workbook only.
	hidden?: boolean;
	/** The cells that are fractions and not text, so that their point is a decimal point. */
	numeric?: number[];
	/** A formula in it works on a stretch of its own column. */
	summarizes?: boolean;
	/** The first and last of cells that are merged. Only the first has the text. */
	spans?: Array<[first: number, last: number]>;
}

export interface Grid {
	rows: Row[];
	/** In step with the cells: their columns, from 1, where empty columns have been closed up. */
	columnNumbers?: number[];
}

export interface Entry {
	/** Its row, line or position in the file. */
	row: number;
	value: unknown;
	/** What a JSON entry gives beside its value, such as a reference. */
	fields?: Record<string, unknown>;
	/** The fields of the value that were fractions in a workbook. */
	numeric?: string[];
}

export interface LeftOut {
	row: number;
	fate: Fate;
	/** In step with the source's columns. */
	cells: string[];
}

/** A file of any format, read. Each row with something in it is an entry or is left out. */
export interface Source {
	entries: Entry[];
	leftOut: LeftOut[];
	columns: string[];
	/** What `Entry.row` counts. */
	unit: 'Row' | 'Line' | 'Entry';
	notes: string[];
	/** Each rests on the first choice of those before it. */
	questions: Question[];
	headerRow?: number;
	separator?: string;
	sheets?: string[];
	sheet?: string;
}

export const MAX_COLUMNS = 1000;
/** A small file can stand for a great deal of data: zipped, or by long names over many rows. */
export const MAX_UNPACKED_BYTES = 128 * 1024 * 1024;
/** Titles, the header and totals are rows too. */
const SPARE_ROWS = 100;

export const isFilled = (cell: string | undefined): cell is string => !!cell && /\S/.test(cell);

/** Keeps the row unless it is empty, and stops a reader as soon as there are too many. */
export function addRow<Kind extends Row>(rows: Kind[], row: Kind): void {
	const width = row.cells.findLastIndex(isFilled) + 1;
	if (width === 0) return;
	if (width > MAX_COLUMNS) throw tooManyColumns(row.number);
	if (rows.push(row) > LIMITS.importResources + SPARE_ROWS) throw tooManyEntries();
}

export const followsGap = (rows: Row[], position: number): boolean =>
	position > 0 && rows[position].number > rows[position - 1].number + 1;

export function usedColumns(rows: Row[]): number[] {
	const used: boolean[] = [];
	for (const { cells } of rows) {
		for (let at = 0; at < cells.length; at++) if (!used[at] && isFilled(cells[at])) used[at] = true;
	}
	return used.flatMap((_, at) => at);
}

/** `perRow` is what each row takes beside the text of its cells. */
export function assertFits(rows: Row[], perRow: number): void {
	let size = rows.length * perRow;
	for (const { cells } of rows) for (const cell of cells) size += cell.length;
	if (size > MAX_UNPACKED_BYTES) throw unpacksTooLarge();
}

export function tooManyColumns(row: number): QueueError {
	return limitExceeded(
		`Row ${row} has more than the limit of ${formatCount(MAX_COLUMNS)} columns`,
		'Remove the columns that are not needed.',
	);
}

export function tooManyEntries(): QueueError {
	return limitExceeded(
		`One import holds at most ${formatCount(LIMITS.importResources)} resources`,
		'Split the file and import the parts one by one.',
	);
}

export function unpacksTooLarge(): QueueError {
	return limitExceeded(
		`The file unpacks to more than the limit of ${formatMiB(MAX_UNPACKED_BYTES)}`,
		'Split it, or remove the columns that are not needed.',
	);
}
