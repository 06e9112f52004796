// Tells names from data by how the cells are made, so that it works in any language.
import { amountOf } from './numbers';
import { isFilled, type Row } from './source';

/** What INV-1001 and INV-1002 have in common. Plain words have none. */
function shapeOf(cell: string): string | undefined {
	const text = cell.slice(0, 100).trim();
	if (/\S@\S|:\/\//.test(text)) return '@';
	if (!/\d/.test(text)) return undefined;
	return (/\d{3}/.test(text) ? text.replace(/\p{L}+/gu, 'a') : text).replace(/\d+/g, '0');
}

export const widthOf = ({ cells }: Row): number => cells.filter(isFilled).length;

export const isSame = (one: Row, other: Row): boolean =>
	one.cells.every((cell, at) => cell === (other.cells[at] ?? '')) &&
	!other.cells.slice(one.cells.length).some(isFilled);

/** A header may be repeated on every page. */
const rowsBelow = (rows: Row[], at: number): Row[] =>
	rows.slice(at + 1).filter((row) => rows[at].cells.length < 2 || !isSame(row, rows[at]));

const isNumber = (cell: string): boolean => amountOf(cell) !== undefined && !/\p{L}/u.test(cell);

/** How many of the row's cells are numbers, or are made like a cell below them. */
export function countData(rows: Row[], at: number): number {
	const { cells } = rows[at];
	const below = rowsBelow(rows, at);
	return cells.filter((cell, column) => {
		if (!isFilled(cell)) return false;
		const others = below.map((row) => row.cells[column] ?? '');
		if (/^(19|20)\d\d$/.test(cell)) {
			// Years head columns too.
			const isInRun = [-1, 1].some((side) => Math.abs(+cells[column + side] - +cell) === 1);
			return !isInRun && others.some(({ length }) => length === cell.length);
		}
		if (isNumber(cell)) return true;
		// Addresses and account numbers have figures, but no one shape.
		const filled = others.filter(isFilled);
		const isCoded =
			/^\d|\d\d/.test(cell) &&
			filled.every(
				(other) => /\d/.test(other) && /\p{L}/u.test(other) && amountOf(other) === undefined,
			);
		if (isCoded && new Set(filled.map(shapeOf)).size > 1) return true;
		const shape = shapeOf(cell);
		return others.some((other) => (shape ? shapeOf(other) === shape : other === cell));
	}).length;
}

/** How many of the row's cells are a word over nothing but figures, codes or addresses. */
function countHeadings(rows: Row[], at: number): number {
	const below = rowsBelow(rows, at);
	return rows[at].cells.filter((cell, column) => {
		if (!isFilled(cell) || isNumber(cell)) return false;
		const others = below.map(({ cells }) => cells[column]).filter(isFilled);
		const shapes = new Set(others.map(shapeOf));
		if (others.length === 0 || shapes.has(undefined) || shapes.has(shapeOf(cell))) return false;
		return shapes.size === 1 || others.every((other) => amountOf(other) !== undefined);
	}).length;
}

/** Among many clear headings, one may look like its data. */
export function isNames(rows: Row[], at: number): boolean {
	const data = countData(rows, at);
	return data === 0 || countHeadings(rows, at) > 2 * data;
}

export const headsData = (rows: Row[], at: number): boolean =>
	countHeadings(rows, at) > 2 * countData(rows, at);
