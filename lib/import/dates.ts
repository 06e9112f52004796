import { readDate } from '../model/dates';
import { invalidInput, quote } from '../model/errors';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const YEAR_FIRST = /^(\d{4})[./-](\d\d?)[./-](\d\d?)(?=[ T]|$)/;
const YEAR_LAST = /^(\d\d?)([./-])(\d\d?)\2(\d{4})\b,?/;
const DAY_AND_NAME = /^(?<day>\d\d?)[ -](?<name>[a-z]{3})[a-z]*[ -](?<year>\d{4})\b,?/i;
const NAME_AND_DAY = /^(?<name>[a-z]{3})[a-z]* (?<day>\d\d?),? (?<year>\d{4})\b,?/i;
const CLOCK = /^ +(\d\d?)(:\d\d(?::\d\d)?)(?: ?([ap])m)?$/i;
const LOCAL_TIME = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?$/;
const HAS_OFFSET = /:\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$/;
const DAY_MS = 86_400_000;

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
		if (!whole) return null;
		if (dayFirst === monthFirst && Number(first) !== Number(second)) {
			throw invalidInput(
				`The column does not show whether ${quote(text)} has the day or the month first`,
				'Write the year first, such as 2030-01-31.',
			);
		}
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

	const read = cachingReader(zone);
	return async (cell) => (typeof cell === 'string' ? read(respell(cell.trim())) : cell);
}

/** Looking up a zone's offset is slow, so it is done once a day, unless the clocks change that day. */
function cachingReader(zone: string): (text: string) => Promise<Date> {
	const midnights = new Map<string, number>();
	async function midnightOf(day: string): Promise<number> {
		const first = Number(await readDate(day, zone));
		const last = Number(await readDate(`${day} 23:59:59`, zone));
		return last - first === DAY_MS - 1000 ? first : NaN;
	}
	return async (text) => {
		const [, day, clock = '00:00'] = LOCAL_TIME.exec(text) ?? [];
		if (!day) return readDate(text, HAS_OFFSET.test(text) ? 'UTC' : zone);
		if (!midnights.has(day)) midnights.set(day, await midnightOf(day));
		const time = midnights.get(day)! + Date.parse(`1970-01-01T${clock}Z`);
		return Number.isNaN(time) ? readDate(text, zone) : new Date(time);
	};
}
