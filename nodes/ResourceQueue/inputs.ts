// Form fields and spreadsheets deliver text. These give the library the types that it expects.
import { invalidInput, messageOf, quote } from '../../lib/model/errors';
import { formatCount } from '../../lib/model/limits';

export const SECONDS_PER_DAY = 86_400;

export const isBlank = (input: unknown): boolean =>
	input === undefined || input === null || (typeof input === 'string' && input.trim() === '');

/** Blank is none. What is no number is passed on, for the library to refuse by name. */
export function numberOf(input: unknown): number | undefined {
	if (isBlank(input)) return undefined;
	// "1.000" is one in some countries and a thousand in others.
	const isNumeral = typeof input === 'string' && /^\s*[+-]?\d+(\.(?!\d{3}\b)\d+)?\s*$/.test(input);
	return (isNumeral ? Number(input) : input) as number;
}

export function millisecondsOf(
	input: unknown,
	label: string,
	unitSeconds = 1,
	most = Infinity,
): number | undefined {
	const amount = numberOf(input);
	if (amount === undefined) return undefined;
	if (typeof amount === 'number' && amount >= 0 && amount <= most)
		return Math.ceil(amount * unitSeconds * 1000);
	const range = most === Infinity ? 'from 0' : `from 0 to ${formatCount(most)}`;
	throw invalidInput(
		`${label} must be a number ${range}, but it is ${quote(String(amount))}`,
		'Correct it and try again.',
	);
}

/** A list, or text with commas between the tags. */
export function tagsOf(input: unknown): string[] | undefined {
	if (isBlank(input)) return undefined;
	if (typeof input === 'string') return input.split(',');
	return (Array.isArray(input) ? input : [input]) as string[];
}

/** A JSON field holds text, unless an expression has filled it with data. Blank is none. */
export function jsonOf(input: unknown, label: string): unknown {
	if (typeof input !== 'string') return input;
	if (isBlank(input)) return undefined;
	try {
		return JSON.parse(input);
	} catch (error) {
		throw invalidInput(
			`${label} is not valid JSON (${messageOf(error)})`,
			'Correct it. Plain text needs double quotes around it.',
		);
	}
}
