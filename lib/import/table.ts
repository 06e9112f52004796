import { invalidInput, quote } from '../model/errors';
import { normalizeText } from '../model/fields';
import { findHeader, trimBody } from './layout';
import { isFilled, MAX_UNPACKED_BYTES, unpacksTooLarge, type Row, type Source } from './source';

/** Makes each row an object of its cells, which stay text, exactly as they are. */
export function readTable(rows: Row[], format: 'csv' | 'xlsx', headerRow?: number): Source {
	const position = headerRow === undefined ? findHeader(rows) : positionOf(rows, headerRow);
	const header = rows[position] as Row | undefined;
	const { body, notes } = trimBody(rows.slice(position + 1), header);
	if (position > 0) {
		const title = rows[0].cells.find(isFilled)!.trim();
		notes.unshift(`What stands above row ${header!.number} is left out, from ${quote(title)} on.`);
	} else if (!header && headerRow === undefined && rows.length > 0) {
		notes.unshift(
			`Row ${rows[0].number} looks like data, so the file is read as having no header.`,
		);
	}
	if (header && format === 'csv') assertFitHeader(body, header);

	const columns = nameColumns(header?.cells ?? [], body);
	let size = body.length * columns.reduce((sum, { name }) => sum + name.length + 6, 0);
	for (const { cells } of body) for (const cell of cells) size += cell?.length ?? 0;
	if (size > MAX_UNPACKED_BYTES) throw unpacksTooLarge();

	return {
		entries: body.map(({ number, cells }) => ({
			row: number,
			value: Object.fromEntries(columns.map(({ name, index }) => [name, cells[index] ?? ''])),
		})),
		columns: columns.map(({ name }) => name),
		unit: 'Row',
		notes,
		headerRow: header?.number,
	};
}

function positionOf(rows: Row[], headerRow: number): number {
	const position = rows.findIndex(({ number }) => number === headerRow);
	if (position >= 0 || headerRow === 0) return position;
	throw invalidInput(`Row ${headerRow} is empty`, 'Name the row that holds the column names.');
}

/** A separator that was left unquoted shifts every cell after it into the wrong column. */
function assertFitHeader(body: Row[], header: Row): void {
	const width = header.cells.length;
	const row = body.find(({ cells }) => cells.findLastIndex(isFilled) >= width);
	if (!row) return;
	throw invalidInput(
		`Row ${row.number} has ${row.cells.length} cells, but the header in row ${header.number} has ${width}`,
		'Put text that contains the separator in double quotes, or give every column a name.',
	);
}

/** Leaves out the columns that have neither a name nor a cell. */
function nameColumns(headings: string[], body: Row[]): Array<{ name: string; index: number }> {
	const used = new Set<number>();
	for (const cells of [headings, ...body.map((row) => row.cells)]) {
		cells.forEach((cell, index) => {
			if (!used.has(index) && isFilled(cell)) used.add(index);
		});
	}
	const taken = new Set<string>();
	return [...used]
		.sort((first, second) => first - second)
		.map((index) => {
			const heading = normalizeText(headings[index] ?? '') || `Column ${index + 1}`;
			let name = heading;
			for (let copy = 2; taken.has(name); copy++) name = `${heading} (${copy})`;
			taken.add(name);
			return { name, index };
		});
}
