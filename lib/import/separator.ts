import { nameOf, type Question } from './question';
import { followsGap, isFilled, type Row } from './source';
import { SEPARATOR_LABELS } from './words';

const MARKS = ['\t', ';', ',', '|'];
const SAMPLE_LENGTH = 256 * 1024;
const SAMPLE_LINES = 200;
const QUOTED = '"…"';
const QUOTED_CELL = /(?<=(?:^|[\t;,|]) ?)(?:"[^"]*")+/gm;

/** How one mark would split the first lines. */
interface Reading {
	separator: string;
	/** The first line that it splits, and how many it splits. */
	first: number;
	count: number;
	/** It splits most lines from the first on, or all of them alike. */
	splitsMost: boolean;
	isEven: boolean;
	/** It always stands as it would in a sentence or a number. */
	mayBeText: boolean;
}

/** Papa Parse's own guess goes by the first ten lines, and never says that it is in doubt. */
export function findSeparator(text: string): { separator: string; question?: Question } {
	const lines = text
		.slice(0, SAMPLE_LENGTH)
		.replace(QUOTED_CELL, QUOTED)
		.split(/\r\n?|\n/)
		.map((line, index): Row => ({ number: index + 1, cells: [line] }))
		.filter(({ cells }) => isFilled(cells[0].replace(/[;,|]/g, '')))
		.slice(0, SAMPLE_LINES);
	const readings = MARKS.flatMap((mark) => readingOf(mark, lines) ?? []);
	const best = readings.filter((reading) => !readings.some((other) => beats(other, reading)));
	if (best.length === 0) return { separator: 'none' };

	const separators = best.map(({ separator }) => separator);
	if (best.every((reading) => mayBeOneColumn(reading, lines))) separators.unshift('none');
	const [separator] = separators;
	if (separators.length === 1) return { separator };
	const line = lines[Math.max(...best.map(({ first }) => first))];
	const offered = new Set([...separators, ...readings.map((reading) => reading.separator)]);
	const choices = [...offered].map((each) => ({
		label: SEPARATOR_LABELS[each],
		settings: { separator: each },
	}));
	const doubt = `Row ${nameOf(line)} does not show what separates the columns`;
	return { separator, question: { row: line.number, text: doubt, choices } };
}

function readingOf(mark: string, lines: Row[]): Reading | undefined {
	const parts = lines.map(({ cells }) => cells[0].split(mark));
	const first = parts.findIndex(({ length }) => length > 1);
	if (first < 0) return undefined;
	const table = parts.slice(first);
	const count = table.filter(({ length }) => length > 1).length;
	const always = (holds: (after: string, before: string) => boolean): boolean =>
		table.every((cells) => cells.every((cell, at) => at === 0 || holds(cell, cells[at - 1])));
	const isDecimal = (after: string, before: string): boolean =>
		mark === ',' && /\d/.test(before.slice(-1)) && /^\d/.test(after);

	const mayBeText = always((after, before) => after.startsWith(' ') || isDecimal(after, before));
	const splitsMost = count > table.length / 2 && (count > 1 || first === 0);
	if (!splitsMost && mayBeText) return undefined;

	const isPadded =
		`${mark} ` in SEPARATOR_LABELS &&
		table.some(([, second]) => second?.startsWith(' ')) &&
		always((after) => after === '' || after === QUOTED || after.startsWith(' '));
	const isEven = table.every(({ length }) => length === table[0].length);
	return { separator: isPadded ? `${mark} ` : mark, first, count, splitsMost, isEven, mayBeText };
}

function beats(one: Reading, other: Reading): boolean {
	if (one.splitsMost !== other.splitsMost) return one.splitsMost && one.count > other.count;
	if (one.mayBeText) return false;
	return (
		one.count > other.count || (other.mayBeText && (one.count === other.count || !other.isEven))
	);
}

/** Such as "Address" over "1 Mill Lane, Leeds", or nothing but "12,50" and "8,75". */
function mayBeOneColumn(reading: Reading, lines: Row[]): boolean {
	const { separator, first, count, splitsMost, mayBeText } = reading;
	if (lines.some(({ cells }) => cells[0].startsWith(QUOTED + separator))) return false;
	if (!splitsMost) return first > 0;
	const isUnderName = first > 0 && !followsGap(lines, first);
	const skipsLines = count < lines.length - first;
	return (
		mayBeText && (isUnderName || skipsLines || /^[^,]*\d,\d[^,]*$/.test(lines[first].cells[0]))
	);
}
