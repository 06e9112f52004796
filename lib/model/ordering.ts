// Greater and less: numbers with numbers and dates with dates, never by spelling. Text such as
// 1.250 or 05/02/2030 means different things in different countries, so it has two readings.
import { DateTime } from 'luxon';
import { isoSpelling } from './dates';

/** With a decimal point, and with a decimal comma. One mark may set thousands apart in threes. */
const NOTATIONS = [
	/^([+−-]?)(\d*|[1-9]\d{0,2}(?:(?:,\d{3})+|(?:['’\s]\d{3})+))(?:\.(\d*))?$/,
	/^([+−-]?)(\d+|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?:['’\s]\d{3})+))(?:,(\d+))?$/,
];
const YEAR_LAST = /^(\d\d?)([./-])(\d\d?)\2(\d{4})(?= |$)/;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?(Z|[+-]\d\d:?\d\d)?$/;

/** Every number that it can stand for, in JavaScript's spelling but with all its digits. */
export function numberReadings(input: unknown): string[] {
	if (typeof input === 'number') return [String(input)];
	if (typeof input !== 'string') return [];
	const readings = NOTATIONS.flatMap((notation) => {
		const [, sign = '', whole = '', fraction = ''] = notation.exec(input.trim()) ?? [];
		return whole || fraction
			? `${sign.replace('−', '-')}${whole.replace(/\D/g, '')}.${fraction}`
			: [];
	});
	return [...new Set(readings)];
}

/** Positive if one reading is above the other, and 0 if they are equal. */
export function compareNumbers(one: string, other: string): number {
	if (Number(one) !== Number(other)) return Number(one) - Number(other);
	// A JavaScript number has only about 15 digits, and long IDs differ in their last.
	const [a, b] = [one, other].map((reading) => {
		const [mantissa, exponent = 0] = reading.split('e');
		const [whole, fraction = ''] = mantissa.split('.');
		return { digits: BigInt(whole + fraction), power: Number(exponent) - fraction.length };
	});
	const lowest = Math.min(a.power, b.power);
	const [left, right] = [a, b].map(({ digits, power }) => digits * 10n ** BigInt(power - lowest));
	return Number(left - right);
}

/** Every date that it can stand for, in ISO's spelling. */
function dateReadings(input: unknown): string[] {
	if (typeof input !== 'string' || input.length >= 64) return [];
	// Spreadsheets write eight o'clock as 8:00.
	const text = input.trim().replace(/ (\d:)/, ' 0$1');
	const [date, first, mark, second, year] = YEAR_LAST.exec(text) ?? [];
	const yearFirst = (month: string, day: string): string =>
		`${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}${text.slice(date!.length)}`;
	const spellings = date ? [yearFirst(second, first)] : [text];
	// Wherever dates have dots, the day comes first.
	if (date && mark !== '.') spellings.push(yearFirst(first, second));
	return [...new Set(spellings)].flatMap((each) => isoSpelling(each) ?? []).filter(isOnCalendar);
}

/** `Date` would take 30 February for a day in March. */
const isOnCalendar = (iso: string): boolean =>
	new Date(iso.slice(0, 10)).getUTCDate() === Number(iso.slice(8, 10));

/** The rule that `wanted` breaks, if nothing can be compared with it. */
export function faultOfBound(wanted: unknown): string | undefined {
	const [numbers, dates] = [numberReadings(wanted), dateReadings(wanted)];
	if (numbers.length > 1 || dates.length > 1) {
		const plain = numbers
			.map(Number)
			.map((number) => (Number.isInteger(number) ? number : number.toFixed(4)));
		return `must have only one reading, such as ${[...plain, ...dates].join(' or ')}`;
	}
	if (numbers.length > 0 || DateTime.fromISO(dates[0] ?? '').isValid) return undefined;
	return 'must be a number such as 1200.50, or a date such as 2030-01-31';
}

/**
 * Gives a positive number for each reading of something that is above `wanted`, which has no
 * `faultOfBound`. What is of another kind has no readings.
 * Dates with no zone are read in `zone`.
 */
export function comparerTo(wanted: unknown, zone: string): (found: unknown) => number[] {
	const [number] = numberReadings(wanted);
	if (number !== undefined)
		return (found) => numberReadings(found).map((each) => compareNumbers(each, number));
	const date = DateTime.fromISO(dateReadings(wanted)[0], { zone });
	// Looking up a zone for each resource is slow, so a date with none is compared by the wall clock.
	const [instant, wallClock] = [date.toMillis(), date.toMillis() + date.offset * 60_000];
	return (found) =>
		dateReadings(found).flatMap((iso) => {
			const [, day, time = 'T00:00', offset] = ISO_DATE.exec(iso) ?? [];
			const difference = Date.parse(day + time + (offset ?? 'Z')) - (offset ? instant : wallClock);
			return Number.isNaN(difference) ? [] : difference;
		});
}
