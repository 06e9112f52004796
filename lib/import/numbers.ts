import type { NumberForm } from './words';

/** Spreadsheets keep no more, and a longer number would be stored rounded. */
const MAX_DIGITS = 15;

const patternOf = (group: string, decimal: string): RegExp =>
	new RegExp(
		`^(\\d*|[1-9]\\d{0,2}(?:[${group}\\s'’]\\d{3}){1,5})(?:[${decimal}](\\d+))?(e[+-]?\\d+)?$`,
		'i',
	);
const PATTERNS = { decimalPoint: patternOf(',', '.'), decimalComma: patternOf('.', ',') };

/** Undefined unless the text is a number in that form, with at most a currency sign beside it. */
export function readNumber(text: string, form: NumberForm): number | undefined {
	// Accounting programs write the minus last.
	const signed = text
		.replace(/\p{Sc}/u, '')
		.trim()
		.replace(/^(.*\d)-$/, '-$1');
	const unsigned = signed.replace(/^[-+−]|^\((.*)\)$/, '$1').trim();
	const [, grouped = '', fraction = '', exponent = ''] = PATTERNS[form].exec(unsigned) ?? [];
	const whole = grouped.replace(/\D/g, '');
	const size = Number(`${whole}.${fraction}${exponent}`);
	const digits = (whole + fraction).replace(/^0+/, '').slice(MAX_DIGITS);
	if (!Number.isFinite(size) || /[1-9]/.test(digits)) return undefined;
	return /^[-−(]/.test(signed) && size > 0 ? -size : size;
}

/** For telling what a row is, never for what is stored: a number in either form, with any unit. */
export function amountOf(cell = ''): number | undefined {
	if (/^-?\d{1,12}(\.\d\d?)?$/.test(cell)) return Number(cell);
	if (cell.length > 40 || !/\d/.test(cell)) return undefined;
	const text = cell.trim().replace(/^\p{Lu}{3}\s|\s\p{L}{1,4}\.?$|%$/u, '');
	const [point, comma] = [readNumber(text, 'decimalPoint'), readNumber(text, 'decimalComma')];
	// 1.234 and 1,234 are more often thousands than not.
	return Math.abs(comma ?? 0) > Math.abs(point ?? 0) ? comma : (point ?? comma);
}
