import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { invalidInput, quote } from '../model/errors';

const MARKED = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };

/** A byte-order mark says more than the setting does. */
export function decodeText(file: Buffer, setting: string): string {
	const start = file.toString('hex', 0, 3);
	const encoding = Object.entries(MARKED).find(([mark]) => start.startsWith(mark))?.[1] ?? setting;
	if (!iconv.encodingExists(encoding)) {
		throw invalidInput(
			`${quote(encoding)} is not a known encoding`,
			'Use a name such as utf-8, windows-1252 or shift_jis.',
		);
	}
	const text = iconv.decode(file, encoding);
	// This character stands for what could not be decoded, unless the file really holds it.
	const isWhole = !text.includes('\uFFFD') || (/^utf-?8$/i.test(encoding) && isUtf8(file));
	if (isWhole && !text.slice(0, 2).includes('\0')) return text;
	throw invalidInput(
		`The text is not encoded as ${encoding.toUpperCase()}`,
		'Choose its encoding, or save it as UTF-8 (in Excel: "CSV UTF-8" or an .xlsx workbook).',
	);
}
