import { format, isDateFormat } from 'numfmt';

/** Gives a stored number as the text that was typed. */
export type ShowNumber = (number: number) => string;

const DAYS_FROM_1900_TO_1904 = 1462;
/** A number below this that is shown as a time is a length of time. Above, it has a date too. */
const LONGEST_DURATION_DAYS = 366;

/** The built-in formats that change what a number means, by ID. 27 to 58 are East Asian dates. */
export function builtInFormat(id: number): string {
	if (id === 9 || id === 10) return '0%';
	if ((id >= 18 && id <= 21) || [32, 33, 45, 47].includes(id)) return 'h:mm:ss';
	if (id === 46) return '[h]:mm:ss';
	if (id === 22) return 'yyyy-mm-dd h:mm';
	const isDate = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
	return isDate ? 'yyyy-mm-dd' : 'General';
}

/** Spreadsheets keep 15 digits. Any more are noise from binary fractions. */
export const showPlain: ShowNumber = (number) =>
	String(Number.isInteger(number) ? number : Number(number.toPrecision(15)));

/** Dates come year first, and padding zeros stay. No format rounds a number or adds a unit to it. */
export function showerFor(pattern: string, from1904: boolean): ShowNumber {
	const bare = pattern.replace(/"[^"]*"|\[[^\]]*\]|\\./g, '');
	if (isDateFormat(pattern)) {
		const isElapsed = /\[(h+|m+|s+)\]/i.test(pattern);
		const showsTime = isElapsed || /[hs]/i.test(bare);
		const showsDate = !showsTime || /[yd]/i.test(bare);
		const clock = /s\.0/i.test(bare) ? ':mm:ss.000' : ':mm:ss';
		return (days) =>
			isElapsed || (!showsDate && days < LONGEST_DURATION_DAYS)
				? format(`[hh]${clock}`, days)
				: format(
						showsTime || !Number.isInteger(days) ? `yyyy-mm-dd hh${clock}` : 'yyyy-mm-dd',
						days + (from1904 ? DAYS_FROM_1900_TO_1904 : 0),
						{ nbsp: false },
					);
	}
	if (bare.includes('%')) return (number) => `${showPlain(number * 100)}%`;
	if (/^0[0 -]*0$/.test(bare)) {
		return (number) =>
			Number.isInteger(number) ? format(pattern, number, { nbsp: false }) : showPlain(number);
	}
	return showPlain;
}
