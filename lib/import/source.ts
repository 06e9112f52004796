import { limitExceeded, type QueueError } from '../model/errors';
import { formatCount, formatMiB, LIMITS } from '../model/limits';

/** A row of a sheet or a CSV file that has something in it. `number` counts as a spreadsheet does. */
export interface Row {
	number: number;
	cells: string[];
}

export interface Entry {
	/** Its row, line or position in the file. */
	row: number;
	value: unknown;
	/** What a JSON entry gives beside its value, such as a reference. */
	fields?: Record<string, unknown>;
}

/** A file of any format, read. */
export interface Source {
	entries: Entry[];
	columns: string[];
	/** What `Entry.row` counts. */
	unit: 'Row' | 'Line' | 'Entry';
	notes: string[];
	headerRow?: number;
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
export function addRow(rows: Row[], row: Row): void {
	const width = row.cells.findLastIndex(isFilled) + 1;
	if (width === 0) return;
	if (width > MAX_COLUMNS) throw tooManyColumns(row.number);
	if (rows.push(row) > LIMITS.importResources + SPARE_ROWS) throw tooManyEntries();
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
