import { readDate } from '../model/dates';
import { quote } from '../model/errors';
import type { Question } from './question';
import { DATE_ORDERS, type DateOrder } from './words';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const IN_FIGURES = /^(\d{4}|\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?=[ T,]|$),?/;
const DAY_AND_NAME = /^(?<day>\d\d?)[ -](?<name>[a-z]{3})[a-z]*[ -](?<year>\d{4})\b,?/i;
const NAME_AND_DAY = /^(?<name>[a-z]{3})[a-z]* (?<day>\d\d?),? (?<year>\d{4})\b,?/i;
const CLOCK = /^ +(\d\d?)(:\d\d(?::\d\d)?)(?:\s?([ap])m)?$/i;
const LOCAL_TIME = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?$/;
const HAS_OFFSET = /:\d\d(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$/;
const DAY_MS = 86_400_000;
const ORDERS = Object.keys(DATE_ORDERS) as DateOrder[];
/** Fewer different dates than this could be slips of the hand. */
const CONVINCING_DATES = 3;

const twoDigits = (number: string | number): string => String(number).padStart(2, '0');

/** The date as 2030-01-31 and any time after it, or undefined if it is none in that order. */
export function respell(text: string, order?: DateOrder): string | undefined {
	const [whole, year, month, day] = split(text, order) ?? [];
	// 27 is 2027, but 85 is as likely to be in the past.
	if (!whole || !/^(\d{4}|[0-4]\d)$/.test(year!) || day!.length > 2) return undefined;
	const fullYear = year!.padStart(4, '20');
	const exists = new Date(Date.UTC(+fullYear, +month! - 1, +day!)).getUTCMonth() === +month! - 1;
	if (!exists) return undefined;
	const time = text
		.slice(whole.length)
		.replace(CLOCK, (_, hour: string, rest: string, half?: string) => {
			const afternoon = half?.toLowerCase() === 'p' ? 12 : 0;
			return ` ${twoDigits(half ? (Number(hour) % 12) + afternoon : hour)}${rest}`;
		});
	if (time !== '' && !time.includes(':')) return undefined;
	return `${fullYear}-${twoDigits(month!)}-${twoDigits(day!)}${time}`;
}

type Parts = [whole: string, year: string, month: string, day: string];

function split(text: string, order?: DateOrder): Parts | undefined {
	const [whole, first, , second, third] = IN_FIGURES.exec(text) ?? [];
	if (!whole) {
		const named = DAY_AND_NAME.exec(text) ?? NAME_AND_DAY.exec(text);
		if (!named) return undefined;
		const { year, name, day } = named.groups!;
		return [named[0], year, String(MONTHS.indexOf(name.toLowerCase()) + 1), day];
	}
	if (first.length === 4 || order === 'yearFirst') return [whole, first, second, third];
	if (order === 'dayFirst') return [whole, third, second, first];
	return order && [whole, third, first, second];
}

/** The order that a column's dates show beyond doubt, or else a question. */
export function findOrder(
	cells: Array<{ row: number; text: string }>,
	unit: string,
): { order?: DateOrder; question?: Question } {
	const open = new Map<string, number>();
	for (const { row, text } of cells) {
		const [date, first] = IN_FIGURES.exec(text) ?? [];
		if (date && first.length < 4 && !open.has(date)) open.set(date, row);
	}
	const dates = [...open].flatMap(([text, row]) => {
		const orders = ORDERS.filter((order) => respell(text, order));
		const readings = new Set(orders.map((order) => respell(text, order))).size;
		// One that is no date in any order is refused when it is read.
		return readings > 0 ? { text, row, orders, isPlain: readings === 1 } : [];
	});
	if (dates.length === 0) return {};
	const fitting = ORDERS.filter((order) => dates.every(({ orders }) => orders.includes(order)));
	// No country puts the month first and writes dots.
	if (fitting.includes('dayFirst') && dates.every(({ text }) => text.includes('.')))
		return { order: 'dayFirst' };

	const doubtful = dates.filter(({ isPlain }) => !isPlain);
	const telling = dates.filter(({ orders }) => orders.length === 1).length;
	const isShown = fitting.length === 1 && telling >= Math.min(doubtful.length, CONVINCING_DATES);
	if (isShown || (fitting.length > 0 && doubtful.length === 0)) return { order: fitting[0] };

	const { text, row } = doubtful[0] ?? dates[0];
	const orders = ORDERS.filter((order) => respell(text, order) ?? !doubtful[0]);
	const choices = orders.map((order) => ({
		label: `${respell(text, order) ?? 'No date'}: ${DATE_ORDERS[order]}`,
		settings: { dateOrder: order },
	}));
	const doubt = `${unit} ${row}: the column does not show whether ${quote(text)} has the day or the month first`;
	return { order: orders[0], question: { row, text: doubt, choices } };
}

/** Looking up a zone's offset is slow, so it is done once a day, unless the clocks change that day. */
export function cachingReader(zone: string): (text: string) => Promise<Date> {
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
