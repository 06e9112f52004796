import { invalidInput, quote } from './errors';

/** Year-first text in ISO's spelling, or undefined for any other text. */
export function isoSpelling(text: string): string | undefined {
	const iso = text
		.trim()
		.replace(/^(\d{4})[/.](\d\d)[/.]/, '$1-$2-')
		.replace(/^(\S+) +(?=\d)/, '$1T')
		.replace(/(?<! ) +(?=[+Z-])/, '');
	return /^\d{4}-\d\d-\d\d/.test(iso) ? iso : undefined;
}

/**
 * Reads a date as people and n8n's date fields write it. One with no zone is read in `zone`.
 * Forms such as 01/02/2030 mean different days in different countries, so they are refused.
 */
export async function readDate(input: unknown, zone: string): Promise<Date> {
	const { DateTime } = await import('luxon');
	// Dates, and Luxon values from n8n's expressions, are already points in time.
	const time: unknown = typeof input === 'object' && input !== null ? input.valueOf() : input;
	if (typeof time === 'number' && Number.isFinite(time)) return new Date(time);

	const text = String(time).trim();
	const date = DateTime.fromISO(isoSpelling(text) ?? '', { zone });
	if (date.isValid) return date.toJSDate();
	if (date.invalidReason === 'unsupported zone') {
		throw invalidInput(`${quote(zone)} is not a time zone`, 'Use a name such as Europe/Berlin.');
	}
	throw invalidInput(
		`${quote(text)} cannot be read as a date`,
		'Write the year first, such as 2030-01-31 or 2030-01-31 17:00.',
	);
}
