import { DateTime } from 'luxon';
import type { LaunchSettings } from '../../model/launch';
import type { Blackout } from '../../model/launch-controls';
import { nameKey } from '../../model/launch-snapshot';

const DAY_MS = 86_400_000;
/** Every evaluation looks ahead, so it passes over no more than this many closed spells. */
const MAX_LOOKS_AHEAD = 32;
const MAX_DAYS_AHEAD = 366;
const MAX_REMEMBERED = 5000;
const moments = new Map<string, number>();

/** Days are numbered from 1970-01-01, a Thursday. */
const weekdayOf = (day: number): number => ((day + 3) % 7) + 1;
const dateOf = (day: number): string => new Date(day * DAY_MS).toISOString().slice(0, 10);

/**
 * When a day's clock shows a time. A time that daylight saving skips comes that much later, and one
 * that it repeats is its first occurrence.
 */
function momentOf(day: number, clock: string, zone: string): number {
	const key = `${day} ${clock} ${zone}`;
	let moment = moments.get(key);
	if (moment === undefined) {
		// Zone arithmetic is slow, and every evaluation asks about the same few days.
		if (moments.size >= MAX_REMEMBERED) moments.clear();
		const readings = DateTime.fromISO(`${dateOf(day)}T${clock}`, { zone }).getPossibleOffsets();
		moment = Math.min(...readings.map((reading) => reading.toMillis()));
		moments.set(key, moment);
	}
	return moment;
}

function dayOf(time: number, zone: string): number {
	const day = Math.floor(time / DAY_MS);
	if (time < momentOf(day, '00:00', zone)) return day - 1;
	return time < momentOf(day + 1, '00:00', zone) ? day : day + 1;
}

/** Those of the days from `back` days ago to a week ahead that fall on the weekdays. */
function daysAround(time: number, zone: string, weekdays: number[], back: number): number[] {
	const first = dayOf(time, zone) - back;
	return Array.from({ length: back + 8 }, (_, index) => first + index).filter((day) =>
		weekdays.includes(weekdayOf(day)),
	);
}

function spansAround({ windows, timeZone }: LaunchSettings, time: number): Array<[number, number]> {
	return windows
		.flatMap(({ days, from, to }) =>
			daysAround(time, timeZone, days, 1).map((day): [number, number] => [
				momentOf(day, from, timeZone),
				momentOf(to < from ? day + 1 : day, to, timeZone),
			]),
		)
		.filter(([opens, closes]) => opens < closes);
}

/** The first opening of a window after `time`. */
export function nextOpening(settings: LaunchSettings, time: number): number {
	const openings = spansAround(settings, time).map(([opens]) => opens);
	return Math.min(time + 8 * DAY_MS, ...openings.filter((opens) => opens > time));
}

/** Whether a window is open, and when that may next change. No windows means always open. */
export function windowAt(settings: LaunchSettings, now: number): { open: boolean; until: number } {
	if (settings.windows.length === 0) return { open: true, until: Infinity };
	const current = spansAround(settings, now).filter(
		([opens, closes]) => opens <= now && now < closes,
	);
	return current.length > 0
		? { open: true, until: Math.max(...current.map(([, closes]) => closes)) }
		: { open: false, until: nextOpening(settings, now) };
}

/** The last set time up to `now`, and the first after it. Intervals count from midnight. */
export function setTimesAround(
	{ times, everyMs, timeZone }: LaunchSettings,
	now: number,
): { last: number; next: number } {
	const all = times.flatMap(({ days, at }) =>
		daysAround(now, timeZone, days, 7).map((day) => momentOf(day, at, timeZone)),
	);
	if (everyMs) {
		const today = dayOf(now, timeZone);
		const sinceMidnight = now - momentOf(today, '00:00', timeZone);
		// A day of 25 hours must not get two daily runs.
		const last = now - (everyMs === DAY_MS ? sinceMidnight : sinceMidnight % everyMs);
		const midnight = momentOf(today + 1, '00:00', timeZone);
		all.push(last, everyMs === DAY_MS ? midnight : Math.min(last + everyMs, midnight));
	}
	return {
		last: Math.max(...all.filter((time) => time <= now)),
		next: Math.min(...all.filter((time) => time > now)),
	};
}

export function nextClockTime(clock: string, zone: string, now: number): number {
	const today = dayOf(now, zone);
	const time = momentOf(today, clock, zone);
	return time > now ? time : momentOf(today + 1, clock, zone);
}

/** `*` stands for any text. No regular expression, so no pattern can be slow. */
export function matchesPattern(pattern: string, name: string): boolean {
	const [text, parts] = [nameKey(name), nameKey(pattern).split('*')];
	if (parts.length === 1) return text === parts[0];
	if (!text.startsWith(parts[0])) return false;
	let position = parts[0].length;
	for (const part of parts.slice(1, -1)) {
		position = text.indexOf(part, position);
		if (position < 0) return false;
		position += part.length;
	}
	return text.slice(position).endsWith(parts.at(-1)!);
}

export const blackoutsOf = (blackouts: Blackout[], workflowName: string): Blackout[] =>
	blackouts.filter(({ workflows }) => matchesPattern(workflows, workflowName));

/** Of a workflow's blackouts, the one that blocks it today, and the end of that day or range. */
export function blackoutAt(
	blackouts: Blackout[],
	ownZone: string,
	now: number,
): { name: string; zone: string; until: number } | undefined {
	for (const { name, dates, weekdays, timeZone } of blackouts) {
		const zone = timeZone ?? ownZone;
		const day = dayOf(now, zone);
		const date = dateOf(day);
		const listed = dates.find((range) => range.slice(0, 10) <= date && date <= range.slice(-10));
		if (!listed && !weekdays.includes(weekdayOf(day))) continue;
		const lastDay = listed ? Date.parse(listed.slice(-10)) / DAY_MS : day;
		const until = momentOf(Math.min(lastDay, day + MAX_DAYS_AHEAD) + 1, '00:00', zone);
		return { name, zone, until };
	}
	return undefined;
}

/**
 * The first moment after `now` that `nextAfter` gives and that neither the windows nor the workflow's
 * blackouts rule out. There may be none, so the search ends: `found` is false, and none is before `at`.
 */
export function firstAllowed(
	settings: LaunchSettings,
	blackouts: Blackout[],
	now: number,
	nextAfter: (time: number) => number,
): { at: number; found: boolean } {
	let at = nextAfter(now);
	for (let looks = 0; looks < MAX_LOOKS_AHEAD && at < now + MAX_DAYS_AHEAD * DAY_MS; looks++) {
		const window = windowAt(settings, at);
		const closedUntil = window.open
			? blackoutAt(blackouts, settings.timeZone, at)?.until
			: window.until;
		if (closedUntil === undefined) return { at, found: true };
		at = nextAfter(closedUntil - 1);
	}
	return { at, found: false };
}

export const describeDate = (time: number, zone: string): string =>
	`${DateTime.fromMillis(time, { zone, locale: 'en' }).toFormat('d LLL yyyy')} (${zone})`;

export function describeTime(time: number, zone: string): string {
	const format = time % 60_000 === 0 ? 'ccc d LLL HH:mm' : 'ccc d LLL HH:mm:ss';
	return `${DateTime.fromMillis(time, { zone, locale: 'en' }).toFormat(format)} (${zone})`;
}
