import { nameOf, type Question } from './question';
import { countData, headsData, isNames, isSame, widthOf } from './shapes';
import { followsGap, isFilled, type Row } from './source';

const SAMPLE_ROWS = 60;
const MAX_TITLE_ROWS = 10;
const MAX_RIVALS = 3;
const NONE = -1;

/** `position` is among the rows, and -1 if there is no header. */
export function findHeader(rows: Row[]): { position: number; question?: Question } {
	const [position = NONE, ...others] = new Set(plausibleHeaders(rows.slice(0, SAMPLE_ROWS)));
	if (others.length === 0) return { position };

	const candidates = [position, ...others];
	const choices = candidates.map((at): Question['choices'][number] => {
		if (at === NONE) return { label: 'There are no column names', settings: { headerRow: 0 } };
		const headerRow = rows[at].number;
		// To choose a row over the next one is to say that the next one is data.
		const next = candidates.includes(at + 1) && { firstRow: rows[at + 1].number };
		return { label: `The names are in row ${headerRow}`, settings: { headerRow, ...next } };
	});
	const named = candidates.filter((at) => at !== NONE).map((at) => rows[at]);
	const text =
		named.length === 1
			? `Row ${nameOf(named[0])} could be the column names, or data`
			: `The column names could be in row ${named.map(nameOf).join(' or in row ')}`;
	return { position, question: { row: named[0].number, text, choices } };
}

/** The likeliest comes first. */
function plausibleHeaders(rows: Row[]): number[] {
	if (rows.length === 0) return [];
	const top = firstBelowTitles(rows);
	const rivals = [...rows.keys()].filter((at) => startsAnew(rows, at, top)).slice(0, MAX_RIVALS);
	const clear = rivals.find((at) => standsClear(rows, at, top));
	if (clear !== undefined) return [clear];

	const titles = titlesInDoubt(rows, top);
	if (isNames(rows, top)) return [top, ...rivals, ...titles];
	if (namesSecondColumn(rows, top)) return [top - 1, ...rivals];
	const isAllData = top === 0 && countData(rows, top) === widthOf(rows[top]);
	return isAllData ? [...rivals, NONE] : [...rivals, ...titles, top, NONE];
}

/** At least half of the rows below it have more cells than `width`. */
function isWiderBelow(rows: Row[], at: number, width: number): boolean {
	const below = rows.slice(at + 1);
	return below.length > 0 && below.filter((row) => widthOf(row) > width).length >= below.length / 2;
}

const widestAbove = (rows: Row[], at: number): number =>
	Math.max(...rows.slice(0, at).map(widthOf));

/** A title is a cell alone in its row. So is each row of a list, even of one with a few remarks. */
function firstBelowTitles(rows: Row[]): number {
	const wide = rows.findIndex((row) => widthOf(row) > 1);
	return wide > 0 && isWiderBelow(rows, wide, 1) ? wide : 0;
}

/** A title begins where the table does. A name over the second of two columns is no title. */
function namesSecondColumn(rows: Row[], top: number): boolean {
	const start = (at: number): number => rows[at].cells.findIndex(isFilled);
	return top > 0 && widthOf(rows[top]) === 2 && start(top - 1) > start(top);
}

/** The lone cells above `top` that could be the header of a list with remarks. */
function titlesInDoubt(rows: Row[], top: number): number[] {
	const hasMoreLoneCells = rows.filter((row) => widthOf(row) === 1).length > 1;
	const mayBeList =
		top > MAX_TITLE_ROWS ||
		namesSecondColumn(rows, top) ||
		(widthOf(rows[top]) === 2 && hasMoreLoneCells && !followsGap(rows, top));
	if (headsData(rows, top) || (isNames(rows, top) && !mayBeList)) return [];
	const mayHead = (at: number): boolean => at === 0 || at === top - 1 || followsGap(rows, at);
	return [...rows.slice(0, top).keys()].filter(mayHead).reverse();
}

/** A later row of names at which the table could begin. */
function startsAnew(rows: Row[], at: number, top: number): boolean {
	const [row, width] = [rows[at], widthOf(rows[at])];
	if (at <= top || at === rows.length - 1 || width < widthOf(rows[top])) return false;
	if (isSame(row, rows[top]) || !isNames(rows, at)) return false;

	const above = widestAbove(rows, at);
	if (width > above && isWiderBelow(rows, at, above)) return true;
	if (isCaption(rows[at - 1]) && !isCaption(row)) return true;
	const isUnderNames = rows.slice(top, at).every((_, offset) => isNames(rows, top + offset));
	const isUnderTitles = above === 1 && at <= MAX_TITLE_ROWS && !headsData(rows, top);
	if (isUnderTitles && (width > 1 || followsGap(rows, at))) return true;
	return (followsGap(rows, at) || isUnderNames) && at < rows.length - 2 && headsData(rows, at);
}

/** Set off by an empty row from one title, or from details that are narrower and have no header. */
function standsClear(rows: Row[], at: number, top: number): boolean {
	if (at > MAX_TITLE_ROWS || !followsGap(rows, at) || !headsData(rows, at)) return false;
	const above = widestAbove(rows, at);
	return (
		(at === 1 && above === 1) || (!isNames(rows, top) && widthOf(rows[at]) > above && above <= 2)
	);
}

/** Such as "Exported by:" and "Ann". */
function isCaption({ cells }: Row): boolean {
	const [name, content, more] = cells.filter(isFilled).map((cell) => cell.trim());
	return name.endsWith(':') && content?.endsWith(':') === false && more === undefined;
}

/** The row after the header holds units or further names, or is it data? */
export function mayBeSecondHeader(body: Row[]): boolean {
	return body.length > 2 && headsData(body.slice(0, SAMPLE_ROWS), 0);
}
