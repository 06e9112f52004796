import Papa from 'papaparse';
import { invalidInput } from '../model/errors';
import { addRow, isFilled, type Row } from './source';

/** Of equally good ones the earlier wins: a comma may be a decimal sign. */
const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE_LENGTH = 256 * 1024;
const SAMPLE_ROWS = 200;

export function readCsv(file: string, separator?: string): Row[] {
	// Excel writes this line, and does not show it as a row.
	const [declaration = '', declared] = /^"?sep=(.)"?\n/i.exec(file) ?? [];
	const text = file.slice(declaration.length);
	const delimiter = separator ?? declared ?? findSeparator(text.slice(0, SAMPLE_LENGTH));
	const rows: Row[] = [];
	let number = 0;
	Papa.parse<string[]>(withoutPadding(text, delimiter), {
		delimiter,
		newline: '\n',
		// Its fast mode splits the whole text before the first row can be counted.
		fastMode: false,
		step({ data: cells, errors }) {
			number++;
			if (errors.some(({ type }) => type === 'Quotes')) {
				throw invalidInput(
					`Row ${number} has a double quote that is not closed where its cell ends`,
					'Put the whole cell in double quotes, and write a quote inside it twice.',
				);
			}
			addRow(rows, { number, cells });
		},
	});
	return rows;
}

/**
 * The separator that splits the most rows into one number of cells. Papa Parse's own guess goes by
 * the first ten lines, so that titles and decimal commas mislead it.
 */
function findSeparator(sample: string): string {
	// A file of one column has none: its commas are text.
	let best = { separator: Papa.UNIT_SEP as string, share: 0, width: 1 };
	for (const separator of SEPARATORS) {
		const widths = Papa.parse<string[]>(withoutPadding(sample, separator), {
			delimiter: separator,
			newline: '\n',
			preview: SAMPLE_ROWS,
		})
			.data.filter((cells) => cells.some(isFilled))
			.map((cells) => cells.length);
		const counts = new Map<number, number>();
		for (const width of widths) counts.set(width, (counts.get(width) ?? 0) + 1);
		for (const [width, count] of counts) {
			const share = count / widths.length;
			if (width === 1 || (share <= 0.5 && width !== widths[0])) continue;
			const isBetter = share > best.share || (share === best.share && width > best.width);
			if (isBetter) best = { separator, share, width };
		}
	}
	return best.separator;
}

/** Where nearly every comma or semicolon has a space after it, the space is part of the separator. */
function withoutPadding(text: string, separator: string): string {
	if (separator !== ',' && separator !== ';') return text;
	const cells = text.slice(0, SAMPLE_LENGTH).split(separator).slice(1);
	const padded = cells.filter((cell) => cell.startsWith(' ')).length;
	const bare = cells.filter((cell) => /^[^ "\n]/.test(cell)).length;
	if (padded <= 9 * bare) return text;
	// A quoted cell is matched whole, so that the separators inside it are passed over.
	return text.replace(new RegExp(`(?:(${separator}) ?|^)((?:"[^"]*")*)`, 'gm'), '$1$2');
}
