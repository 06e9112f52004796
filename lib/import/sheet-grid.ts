import { assertFits, MAX_COLUMNS, tooManyColumns, type Grid, type Row } from './source';

/** Only the cells that a workbook stores. `columns` is in step with them, and `numeric` is of those. */
export interface SparseRow extends Row {
	columns: number[];
}

export interface Range {
	top: number;
	bottom: number;
	left: number;
	right: number;
}

/** The least that a cell takes in a value, even if it is empty: `"ab":"",`. */
const BYTES_PER_CELL = 8;

/** Closes up the empty columns, so that cells far apart cost no more than neighbours. */
export function toGrid(sparse: SparseRow[], merged: Range[]): Grid {
	const used = new Set<number>();
	for (const { number, columns } of sparse) {
		for (const column of columns) used.add(column);
		if (used.size > MAX_COLUMNS) throw tooManyColumns(number);
	}
	assertFits(sparse, used.size * BYTES_PER_CELL);

	const order = [...used].sort((first, second) => first - second);
	const places = new Map(order.map((column, place) => [column, place]));
	const rows = sparse.map(({ columns, ...row }): Row => {
		const cells = Array<string>(order.length).fill('');
		columns.forEach((column, index) => (cells[places.get(column)!] = row.cells[index]));
		row.cells = cells;
		row.numeric &&= row.numeric.map((column) => places.get(column)!);
		return row;
	});

	const positions = new Map(merged.length > 0 ? rows.map(({ number }, at) => [number, at]) : []);
	for (const { top, bottom, left, right } of merged) {
		const [start, first] = [positions.get(top), places.get(left)];
		if (start === undefined || first === undefined) continue;
		const last = order.findLastIndex((column) => column <= right);
		const { cells, numeric } = rows[start];
		for (let at = start; at < rows.length && rows[at].number <= bottom; at++) {
			const row = rows[at];
			row.cells[first] = cells[first];
			if (at > start && numeric?.includes(first)) (row.numeric ??= []).push(first);
			// Filled across only once the header is known, or a wide title would look like one.
			if (last > first) (row.spans ??= []).push([first, last]);
		}
	}
	// Cells share their texts here, but each gets a copy on leaving the thread and its cap on memory.
	assertFits(rows, 0);
	return { rows, columnNumbers: order.map((column) => column + 1) };
}
