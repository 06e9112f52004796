// Finds the rows that may be no work, by arithmetic and by their shape. They are only asked about.
import { amountOf } from './numbers';
import { followsGap, isFilled, type Row } from './source';

const SAMPLE_ROWS = 60;
const MAX_FOOTER_ROWS = 10;

type Kind = 'empty' | 'digits' | 'words';
const kindOf = (cell?: string): Kind =>
	isFilled(cell) ? (/\d/.test(cell) ? 'digits' : 'words') : 'empty';

/** For each column of amounts: their sum, and how many of them are not zero. */
type Sums = Array<{ sum: number; count: number }>;

/** The rows that add up all the others, or those above them, or those since the last such row. */
export function findTotals(rows: Row[], columns: number[]): Set<Row> {
	const sample = rows.slice(0, Math.min(SAMPLE_ROWS, rows.length - 1));
	const mostly = (holds: (cells: string[]) => boolean): boolean =>
		sample.filter(({ cells }) => holds(cells)).length > sample.length / 2;
	const filled = columns.filter((at) => mostly((cells) => isFilled(cells[at])));
	const coded = filled.filter((at) => mostly((cells) => kindOf(cells[at]) === 'digits'));
	const counted = columns.filter(
		(at) =>
			sample.some(({ cells }) => amountOf(cells[at]) !== undefined) &&
			mostly((cells) => !isFilled(cells[at]) || amountOf(cells[at]) !== undefined),
	);
	const amountsOf = ({ cells, numeric }: Row): number[] =>
		counted.map((at) => (numeric?.includes(at) ? parseFloat(cells[at]) : amountOf(cells[at])) || 0);

	function addsUp(row: Row, amounts: number[], sums: Sums, before: number[] = []): boolean {
		const isSum = (amount: number, at: number): boolean =>
			sums[at].count > 1 &&
			Math.abs(sums[at].sum - amount) < Math.min(0.025, Math.abs(amount) / 1000);
		if (!amounts.some(isSum)) return false;
		const standsOut =
			filled.some((at) => !isFilled(row.cells[at])) ||
			coded.some((at) => kindOf(row.cells[at]) !== 'digits');
		if (standsOut) return true;
		// 1, 1, 2 is chance, and 10, 20, 30 is counting.
		const isTelling = (amount: number, at: number): boolean =>
			isSum(amount, at) && Math.abs(amount) >= 10 && amount !== before[at] * 1.5;
		const allAddUp = amounts.every((amount, at) => amount === 0 || isSum(amount, at));
		return amounts.some((amount, at) => isTelling(amount, at) && (allAddUp || sums[at].count > 3));
	}

	const zero = (): Sums => counted.map(() => ({ sum: 0, count: 0 }));
	const hasFewFormulas = rows.filter(({ summarizes }) => summarizes).length < rows.length / 2;
	const totals = new Set<Row>();
	const [all, withoutTotals] = [zero(), zero()];
	let [section, before] = [zero(), [] as number[]];
	for (const row of rows) {
		const amounts = amountsOf(row);
		const isTotal =
			(row.summarizes && hasFewFormulas) ||
			addsUp(row, amounts, all, before) ||
			(totals.size > 0 && [section, withoutTotals].some((sums) => addsUp(row, amounts, sums)));
		add(all, amounts);
		if (isTotal) {
			totals.add(row);
			section = zero();
		} else {
			add(section, amounts);
			add(withoutTotals, amounts);
		}
		before = amounts;
	}
	// Totals end with one. Without that, a sum in the middle is chance.
	const last = [...totals].at(-1);
	if (last && findFooter(rows, columns, totals) > rows.indexOf(last)) {
		for (const row of totals) if (!row.summarizes) totals.delete(row);
	}
	if (rows.length > 2) {
		add(all, amountsOf(rows[0]), -1);
		if (addsUp(rows[0], amountsOf(rows[0]), all, amountsOf(rows[1]))) totals.add(rows[0]);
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
export function findFooter(rows: Row[], columns: number[], totals: Set<Row>): number {
	for (let start = Math.max(1, rows.length - MAX_FOOTER_ROWS); start < rows.length; start++) {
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
		if (rows.slice(start).every((row, offset) => totals.has(row) || isUnlike(row, offset)))
			return start;
	}
	return rows.length;
}
