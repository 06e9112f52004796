import Papa from 'papaparse';
import { invalidInput } from '../model/errors';
import { addRow, type Row } from './source';

export function readCsv(text: string, separator: string): Row[] {
	const delimiter = separator === 'none' ? Papa.UNIT_SEP : separator[0];
	const rows: Row[] = [];
	let number = 0;
	Papa.parse<string[]>(normalize(text, delimiter, separator.length === 2), {
		delimiter,
		newline: '\n',
		// Its fast mode splits the whole text before the first row can be counted.
		fastMode: false,
		step({ data: cells, errors }) {
			number++;
			if (errors.some(({ type }) => type === 'Quotes')) {
				throw invalidInput(
					`Row ${number} has a double quote that is not closed where its cell ends`,
					'Check the separator. Put the whole cell in double quotes, and write a quote inside it twice.',
				);
			}
			addRow(rows, { number, cells });
		},
	});
	return rows;
}

/** Gives all rows one line end, and takes the space off separators. Quoted cells stay as they are. */
function normalize(text: string, delimiter: string, isPadded: boolean): string {
	if (!isPadded && !text.includes('\r')) return text;
	const mark = `\\u${delimiter.charCodeAt(0).toString(16).padStart(4, '0')}`;
	const space = isPadded ? ' ?' : '';
	const quotedCell = `(?<=^|[\\r\\n]|${mark}${space})(?:"[^"]*")+`;
	const padding = isPadded ? `|(?<=${mark}) ` : '';
	return text.replace(new RegExp(`${quotedCell}|\\r\\n?${padding}`, 'g'), (found) =>
		found[0] === '"' ? found : found === ' ' ? '' : '\n',
	);
}
