// Greater and less: numbers with numbers and dates with dates, never by spelling.
import { DateTime } from 'luxon';
import { isoSpelling } from './dates';

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?(Z|[+-]\d\d:?\d\d)?$/;

export function asNumber(input: unknown): number {
	if (typeof input === 'number') return input;
	return typeof input === 'string' && /^\s*[+-]?(\d+(\.\d*)?|\.\d+)\s*$/.test(input)
		? Number(input)
		: NaN;
}

const isoOf = (input: unknown): string =>
	(typeof input === 'string' && input.length < 64 && isoSpelling(input)) || '';

/**
 * Says how far something is above `wanted`, or NaN if it is of another kind. Undefined if `wanted`
 * is neither a number nor a date. Dates with no zone are read in `zone`.
 */
export function comparerTo(
	wanted: unknown,
	zone: string,
): ((found: unknown) => number) | undefined {
	const number = asNumber(wanted);
	if (!Number.isNaN(number)) return (found) => asNumber(found) - number;
	const date = DateTime.fromISO(isoOf(wanted), { zone });
	if (!date.isValid) return undefined;
	// Looking up a zone for each resource is slow, so a date with none is compared by the wall clock.
	const [instant, wallClock] = [date.toMillis(), date.toMillis() + date.offset * 60_000];
	return (found) => {
		const [, day, time = 'T00:00', offset] = ISO_DATE.exec(isoOf(found)) ?? [];
		return Date.parse(day + time + (offset ?? 'Z')) - (offset ? instant : wallClock);
	};
}
