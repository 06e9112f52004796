// Finds the rows that may be no work, by arithmetic and by their shape. They are only asked about.
import { amountOf } from './numbers';
import { widthOf } from './shapes';
import { followsGap, isFilled, type Row } from './source';

const SAMPLE_ROWS = 60;
const MAX_FOOTER_ROWS = 10;
/** How many signs make a row a total. */
const [FAINT, CLEAR, CERTAIN] = [2, 3, 4];
/** Each with its number of signs. */
type Totals = Map<Row, number>;

type Kind = 'empty' | 'digits' | 'words';
const kindOf = (cell?: string): Kind =>
	isFilled(cell) ? (/\d/.test(cell) ? 'digits' : 'words') : 'empty';

/** Hours such as 7:30 are added up too. */
function quantityOf(cell = ''): number | undefined {
	const time = /^(\d+):(\d\d)(:00)?$/.exec(cell);
	return time ? Number(time[1]) + Number(time[2]) / 60 : amountOf(cell);
}

/** For each column of amounts: their sum, and how many of them are not zero. */
type Sums = Array<{ sum: number; count: number }>;

/** How far a sum of exact amounts is likely to be from the sum of them rounded to cents. */
const roundingOf = (count: number): number => 0.015 + 0.01 * Math.sqrt(count);

/** The rows that add up all the others, or those above them, or those since the last such row. */
export function findTotals(rows: Row[], columns: number[]): Totals {
	const sample = rows.slice(0, Math.min(SAMPLE_ROWS, rows.length - 1));
	const mostly = (holds: (cells: string[]) => boolean): boolean =>
		sample.filter(({ cells }) => holds(cells)).length > sample.length / 2;
	const filled = columns.filter((at) => mostly((cells) => isFilled(cells[at])));
	const coded = filled.filter((at) => mostly((cells) => kindOf(cells[at]) === 'digits'));
	const counted = columns.filter(
		(at) =>
			sample.some(({ cells }) => quantityOf(cells[at]) !== undefined) &&
			mostly((cells) => !isFilled(cells[at]) || quantityOf(cells[at]) !== undefined),
	);
	const amountsOf = ({ cells, numeric }: Row): number[] =>
		counted.map(
			(at) => (numeric?.includes(at) ? parseFloat(cells[at]) : quantityOf(cells[at])) || 0,
		);

	/** How many signs there are that a sum is no chance, as 1, 1, 2 is, or counting, as 10, 20, 30 is. */
	function signsOfTotal(row: Row, amounts: number[], sums: Sums, before: number[] = []): number {
		const isSum = (amount: number, at: number): boolean =>
			sums[at].count > 1 &&
			Math.abs(sums[at].sum - amount) <
				Math.min(roundingOf(sums[at].count), Math.abs(amount) / 1000);
		if (!amounts.some(isSum)) return 0;
		return [
			amounts.every((amount, at) => amount === 0 || isSum(amount, at)),
			amounts.some((amount, at) => isSum(amount, at) && sums[at].count > 2),
			amounts.some(
				(amount, at) => isSum(amount, at) && Math.abs(amount) >= 10 && amount !== before[at] * 1.5,
			),
			filled.some((at) => !isFilled(row.cells[at])),
			coded.some((at) => kindOf(row.cells[at]) !== 'digits'),
		].filter(Boolean).length;
	}

	const zero = (): Sums => counted.map(() => ({ sum: 0, count: 0 }));
	const hasFewFormulas = rows.filter(({ summarizes }) => summarizes).length < rows.length / 2;
	const totals: Totals = new Map();
	const [all, withoutTotals] = [zero(), zero()];
	let [section, before] = [zero(), [] as number[]];
	for (const row of rows) {
		const amounts = amountsOf(row);
		const bases = totals.size > 0 ? [all, section, withoutTotals] : [all];
		const signs =
			row.summarizes && hasFewFormulas
				? CERTAIN
				: Math.max(...bases.map((sums) => signsOfTotal(row, amounts, sums, before)));
		add(all, amounts);
		if (signs >= FAINT) {
			totals.set(row, signs);
			section = zero();
		} else {
			add(section, amounts);
			add(withoutTotals, amounts);
		}
		before = amounts;
	}
	// Totals end with one. Without that, a sum in the middle is most often chance.
	const last = [...totals.keys()].at(-1);
	if (last && findFooter(rows, columns, totals) > rows.indexOf(last)) {
		for (const [row, signs] of totals) if (signs < CERTAIN) totals.delete(row);
	}
	if (rows.length > 2) {
		add(all, amountsOf(rows[0]), -1);
		if (signsOfTotal(rows[0], amountsOf(rows[0]), all, amountsOf(rows[1])) >= FAINT)
			totals.set(rows[0], FAINT);
	}
	return totals;
}

function add(sums: Sums, amounts: number[], sign = 1): void {
	amounts.forEach((amount, at) => {
		sums[at].sum += sign * amount;
		if (amount !== 0) sums[at].count += sign;
	});
}

/** Where the last rows begin that are totals or unlike all above them, or else the length. */
export function findFooter(rows: Row[], columns: number[], totals: Totals): number {
	// Notes, or a formula that was filled down too far, can go on for any number of narrow rows.
	const half = rows.length > 0 ? widthOf(rows[0]) / 2 : 0;
	const narrow = rows.findLastIndex((row) => widthOf(row) > half) + 1;
	for (let start = Math.max(1, narrow - MAX_FOOTER_ROWS); start < rows.length; start++) {
		if (start > narrow) start = Math.max(start, rows.length - MAX_FOOTER_ROWS);
		const above = rows.slice(Math.max(0, start - SAMPLE_ROWS), start);
		const kinds = columns.map(
			(at) => new Set(above.flatMap((row) => (totals.has(row) ? [] : kindOf(row.cells[at])))),
		);
		const required = columns.filter((_, index) => !kinds[index].has('empty'));
		const isUnlike = (row: Row, offset: number): boolean => {
			const missing = required.filter((at) => !isFilled(row.cells[at])).length;
			const differs = columns.some(
				(at, index) =>
					kindOf(row.cells[at]) === 'words' &&
					kinds[index].has('digits') &&
					kinds[index].size === 1,
			);
			// Once the table has ended, less is needed for a row to belong to what follows it.
			const isApart = offset > 0 || followsGap(rows, start);
			return (
				missing > required.length / 2 || [missing > 0, differs, isApart].filter(Boolean).length > 1
			);
		};
		const footer = rows.slice(start);
		// Tax or an average follows a total, and is no sum itself.
		const isOut = (row: Row, offset: number): boolean =>
			totals.has(row) || (totals.get(footer[offset - 1]) ?? 0) >= CLEAR || isUnlike(row, offset);
		if (footer.every(isOut)) return start;
	}
	return rows.length;
}

/** Rows of one cell, such as a section's name or a page number, where all others fill three columns. */
export function findHeadings(rows: Row[], columns: number[]): Set<Row> {
	const lone = new Set(rows.filter((row) => widthOf(row) === 1));
	const others = rows.filter((row) => !lone.has(row)).slice(0, SAMPLE_ROWS);
	const required = columns.filter((at) => others.every(({ cells }) => isFilled(cells[at])));
	return others.length >= lone.size && required.length > 2 ? lone : new Set();
}
