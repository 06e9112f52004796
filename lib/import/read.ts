import { invalidInput, quote } from '../model/errors';
import { LIMITS } from '../model/limits';
import { readCsv } from './csv';
import { decodeText } from './decode';
import { readJsonLines, readJsonList } from './json';
import type { ImportOptions } from './options';
import { findSeparator } from './separator';
import { tooManyEntries, type Source } from './source';
import { readTable } from './table';
import { formatOfName, type Format } from './words';
import { readWorkbook } from './workbook';

export function formatOf({ format, fileName = '' }: ImportOptions): Format {
	const found = format ?? formatOfName(fileName);
	if (found) return found;
	throw invalidInput(
		fileName
			? `${quote(fileName)} is not a kind of file that can be imported`
			: 'No format is given',
		'Use a CSV, xlsx, JSON or JSON Lines file, and give its format or its fileName.',
	);
}

export async function readImport(
	file: Buffer,
	options: ImportOptions,
	signal?: AbortSignal,
): Promise<Source> {
	const source = await readAs(file, options, signal);
	if (source.entries.length > LIMITS.importResources) throw tooManyEntries();
	if (source.entries.length > 0 || source.questions.length > 0) return source;
	if (source.leftOut.some(({ row }) => row > (source.headerRow ?? 0))) {
		throw invalidInput(
			'Every row is left out',
			'Check the first row, the last row and hidden rows.',
		);
	}
	throw source.headerRow
		? invalidInput(
				`There is nothing below the header in row ${source.headerRow}`,
				'Add rows, or say that the file has no header.',
			)
		: invalidInput('There is nothing to import', 'Check that the file or the text is not empty.');
}

async function readAs(file: Buffer, options: ImportOptions, signal?: AbortSignal): Promise<Source> {
	const format = formatOf(options);
	if (format === 'xlsx') {
		const { name, names, ...grid } = await readWorkbook({ file, sheet: options.sheet }, signal);
		const table = readTable(grid, options);
		if (names.length > 1 && !options.sheet) {
			table.notes.unshift(`Of the ${names.length} sheets, only ${quote(name)} is read.`);
		}
		return { ...table, sheet: name, sheets: names };
	}
	const text = withoutFence(decodeText(file, options.encoding));
	if (format === 'csv') return readSeparated(text, options);
	return (format === 'json' ? readJsonList : readJsonLines)(text.replace(/\r\n?/g, '\n'));
}

function readSeparated(file: string, options: ImportOptions): Source {
	// Excel writes this line, and does not show it as a row.
	const [declaration = '', declared] = /^"?sep=([^"\r\n])"?(?:\r\n?|\n)/i.exec(file) ?? [];
	const text = file.slice(declaration.length);
	const given = options.separator ?? declared;
	const { separator, question } = given ? { separator: given } : findSeparator(text);
	const table = readTable({ rows: readCsv(text, separator) }, options);
	if (question) table.questions.unshift(question);
	return { ...table, separator };
}

/** Text that was copied from a chat brings its code fence. Its line stays, to keep rows' numbers. */
function withoutFence(text: string): string {
	const opening = /^```\w*(?=[\r\n])/.exec(text)?.[0];
	const trimmed = opening && text.trimEnd();
	return trimmed && trimmed.endsWith('\n```') ? trimmed.slice(opening.length, -3) : text;
}
