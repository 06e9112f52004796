// Tells a table's header and data from what people put around them. Whatever is left out gets a
// note, and a row in doubt is kept.
import { isFilled, type Row } from './source';

const SAMPLE_ROWS = 60;
const FIGURE = /^[-+−(]?[$€£]?\d[\d.,:/ T-]*[)%Z]?$/;
/** Years and dates are figures that also head columns. */
const PERIOD = /^(19|20)\d\d$|^\d{4}-\d\d(-\d\d)?$|^\d\d?[./]\d\d?[./]\d{4}$/;
const TOTAL = /^(grand |sub ?)?(totals?|totale|sum|summe|gesamt|итого|всего)(?!\p{L})/iu;
const UNIT = /^([([].{1,20}[)\]]|[\p{Sc}%]|EUR|USD|GBP|pcs|kg)$/u;

const isFigure = (cell: string | undefined): boolean => FIGURE.test(cell?.trim() ?? '');
const isLabels = ({ cells }: Row): boolean =>
	!cells.some((cell) => isFigure(cell) && !PERIOD.test(cell.trim()));

/** The header's position among the rows, or -1 if there is none. */
export function findHeader(rows: Row[]): number {
	const sample = rows.slice(0, SAMPLE_ROWS);
	if (sample.length === 0) return -1;
	const columns = tableColumns(sample);
	// Lines such as "Exported by:, Ann" are as wide as a narrow table.
	const filled = sample.map(({ cells }) =>
		isCaption(cells) ? 0 : columns.filter((column) => isFilled(cells[column])).length,
	);
	const fullest = filled.indexOf(Math.max(...filled));
	const followsGap = (position: number): boolean =>
		position > 0 && sample[position].number > sample[position - 1].number + 1;
	const headsFigures = (position: number): boolean => {
		const [row, ...below] = sample.slice(position, position + 6);
		const holdsFigures = (column: number): boolean =>
			!isFigure(row.cells[column]) && below.every(({ cells }) => isFigure(cells[column]));
		return below.length > 0 && isLabels(row) && columns.some(holdsFigures);
	};

	// A title is as wide as a table of one column.
	if (columns.length === 1 && sample.length > 2 && followsGap(1) && headsFigures(1)) return 1;
	if (isLabels(sample[fullest]) && (followsGap(fullest) || headsFigures(fullest))) return fullest;
	// A header may leave a column unnamed, so that a row of data is fuller than it is.
	const first = sample.findIndex(
		(row, position) =>
			position <= fullest && isLabels(row) && filled[position] > filled[fullest] / 2,
	);
	if (first >= 0) return first;
	// Such as "Size, 10, 20" over "Small, 1, 2": figures, but a header if a title stands above it.
	return fullest > 0 && followsGap(fullest) ? fullest : -1;
}

/** The columns in use, without those that only one stray cell has. */
function tableColumns(sample: Row[]): number[] {
	const counts = new Map<number, number>();
	for (const { cells } of sample) {
		cells.forEach((cell, column) => {
			if (isFilled(cell)) counts.set(column, (counts.get(column) ?? 0) + 1);
		});
	}
	const shared = [...counts].filter(([, count]) => count > 1);
	return (shared.length > 0 ? shared : [...counts]).map(([column]) => column);
}

function isCaption(cells: string[]): boolean {
	const [first, second, third] = cells.filter(isFilled).map((cell) => cell.trim());
	return third === undefined && first.endsWith(':') && !second?.endsWith(':');
}

/** Takes out a row of units, repeats of the header and a row of totals. */
export function trimBody(rows: Row[], header: Row | undefined): { body: Row[]; notes: string[] } {
	if (!header) return { body: rows, notes: [] };
	const notes: string[] = [];
	const repeatsHeader = ({ cells }: Row): boolean =>
		header.cells.every((heading, column) => heading === cells[column]);
	// With one column, a repeat could as well be a value.
	const repeats = new Set(
		header.cells.filter(isFilled).length > 1 ? rows.filter(repeatsHeader) : [],
	);
	const body = rows.filter((row) => !repeats.has(row));
	if (repeats.size > 0) {
		const [{ number }] = repeats;
		const more = repeats.size > 1 ? `, as are ${repeats.size - 1} more like it` : '';
		notes.push(`Row ${number} repeats the header and is left out${more}.`);
	}

	if (body.length > 1 && isUnits(body[0], body[1])) {
		notes.push(`Row ${body.shift()!.number} holds only units and is left out.`);
	}
	const last = body.at(-1);
	if (last && TOTAL.test(last.cells.find(isFilled)!.trim())) {
		notes.push(
			addsUp(last, body.slice(0, -1))
				? `Row ${body.pop()!.number} holds the totals and is left out.`
				: `Row ${last.number} is imported. If it holds totals, delete it from the file first.`,
		);
	}
	return { body, notes };
}

function isUnits({ cells }: Row, next: Row): boolean {
	const texts = cells.map((cell) => cell.trim().replace(/^-$/, ''));
	const overFigure = texts.some((text, column) => text !== '' && isFigure(next.cells[column]));
	const allUnits = texts.every((text) => text === '' || (UNIT.test(text) && !isFigure(text)));
	return overFigure && allUnits && next.cells.filter(isFilled).length > 1;
}

function addsUp({ cells }: Row, above: Row[]): boolean {
	const amount = (cell = ''): number => Number(cell.replace(',', '.'));
	const isSum = (cell: string, column: number): boolean => {
		if (!isFigure(cell) || amount(cell) === 0) return false;
		const sum = above.reduce((total, row) => total + (amount(row.cells[column]) || 0), 0);
		return Math.abs(sum - amount(cell)) < 0.006;
	};
	return above.length > 1 && cells.some(isSum);
}
