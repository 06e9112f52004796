import { readDate } from '../../model/dates';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const YEAR_FIRST = /^(\d{4})[./-](\d\d?)[./-](\d\d?)(?=[ T]|$)/;
const YEAR_LAST = /^(\d\d?)([./-])(\d\d?)\2(\d{4})\b,?/;
const DAY_AND_NAME = /^(?<day>\d\d?)[ -](?<name>[a-z]{3})[a-z]*[ -](?<year>\d{4})\b,?/i;
const NAME_AND_DAY = /^(?<name>[a-z]{3})[a-z]* (?<day>\d\d?),? (?<year>\d{4})\b,?/i;
const CLOCK = /^ +(\d\d?)(:\d\d(?::\d\d)?)(?: ?([ap])m)?$/i;

const twoDigits = (number: string | number): string => String(number).padStart(2, '0');

/**
 * Reads the dates of one column. 01/02/2030 is read only if another of them, such as 31/01/2030,
 * shows which part is the day.
 */
export function dateReader(column: unknown[], zone: string): (cell: unknown) => Promise<unknown> {
	const yearLast = column.flatMap((cell) => {
		const match = typeof cell === 'string' && YEAR_LAST.exec(cell.trim());
		return match ? [match] : [];
	});
	const dayFirst = yearLast.some(([, first, mark]) => Number(first) > 12 || mark === '.');
	const monthFirst = yearLast.some(([, , , second]) => Number(second) > 12);

	function split(
		text: string,
	): [whole: string, year: string, month: string | number, day: string] | null {
		const iso = YEAR_FIRST.exec(text);
		if (iso) return [iso[0], iso[1], iso[2], iso[3]];
		const named = DAY_AND_NAME.exec(text) ?? NAME_AND_DAY.exec(text);
		if (named) {
			const { year, name, day } = named.groups!;
			const month = MONTHS.indexOf(name.toLowerCase()) + 1;
			return month > 0 ? [named[0], year, month, day] : null;
		}
		const [whole, first, , second, year] = YEAR_LAST.exec(text) ?? [];
		if (!whole || (dayFirst === monthFirst && Number(first) !== Number(second))) return null;
		return dayFirst ? [whole, year, second, first] : [whole, year, first, second];
	}

	function respell(text: string): string {
		const parts = split(text);
		if (!parts) return text;
		const [whole, year, month, day] = parts;
		const time = text
			.slice(whole.length)
			.replace(CLOCK, (_, hour: string, rest: string, half?: string) => {
				const afternoon = half?.toLowerCase() === 'p' ? 12 : 0;
				return ` ${twoDigits(half ? (Number(hour) % 12) + afternoon : hour)}${rest}`;
			});
		return `${year}-${twoDigits(month)}-${twoDigits(day)}${time}`;
	}

	const known = new Map<string, Date>();
	return async (cell) => {
		if (typeof cell !== 'string') return cell;
		if (!known.has(cell)) known.set(cell, await readDate(respell(cell.trim()), zone));
		return known.get(cell);
	};
}
