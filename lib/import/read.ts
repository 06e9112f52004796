import { extname } from 'node:path';
import { invalidInput, quote } from '../model/errors';
import { LIMITS } from '../model/limits';
import { readCsv } from './csv';
import { readJsonLines, readJsonList } from './json';
import type { Format, ImportOptions } from './options';
import { tooManyEntries, type Source } from './source';
import { readTable } from './table';
import { decodeText } from './text';

const FORMAT_OF: Record<string, Format | undefined> = {
	'.csv': 'csv',
	'.tsv': 'csv',
	'.txt': 'csv',
	'.xlsx': 'xlsx',
	'.xlsm': 'xlsx',
	'.json': 'json',
	'.jsonl': 'jsonl',
	'.ndjson': 'jsonl',
};

export async function readImport(
	file: Buffer,
	options: ImportOptions,
): Promise<Source & { format: Format }> {
	const { fileName = '' } = options;
	const format = options.format ?? FORMAT_OF[extname(fileName).toLowerCase()];
	if (!format) {
		throw invalidInput(
			fileName
				? `${quote(fileName)} is not a kind of file that can be imported`
				: 'No format is given',
			'Use a CSV, xlsx, JSON or JSON Lines file, and give its format or its fileName.',
		);
	}
	const source = await readAs(format, file, options);
	if (source.entries.length > LIMITS.importResources) throw tooManyEntries();
	if (source.entries.length > 0) return { ...source, format };
	throw source.headerRow
		? invalidInput(
				`There is nothing below the header in row ${source.headerRow}`,
				'Add rows, or say that the file has no header.',
			)
		: invalidInput('There is nothing to import', 'Check that the file or the text is not empty.');
}

async function readAs(format: Format, file: Buffer, options: ImportOptions): Promise<Source> {
	if (format === 'xlsx') {
		const { readSheet } = await import('./xlsx');
		const { name, names, rows } = await readSheet(file, options.sheet);
		const table = readTable(rows, format, options.headerRow);
		if (names.length > 1 && !options.sheet) {
			table.notes.unshift(`Of the ${names.length} sheets, only ${quote(name)} is read.`);
		}
		return { ...table, sheet: name, sheets: names };
	}
	const text = withoutFence(decodeText(file, options.encoding).replace(/\r\n?/g, '\n'));
	if (format === 'csv')
		return readTable(readCsv(text, options.separator), format, options.headerRow);
	return format === 'json' ? readJsonList(text) : readJsonLines(text);
}

/** Text that was copied from a chat brings its code fence. Its line stays, to keep rows' numbers. */
function withoutFence(text: string): string {
	const opening = /^```\w*(?=\n)/.exec(text)?.[0];
	const trimmed = opening && text.trimEnd();
	return trimmed && trimmed.endsWith('\n```') ? trimmed.slice(opening.length, -3) : text;
}
