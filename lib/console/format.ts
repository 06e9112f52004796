import type { GroupSettings } from '../model/queue';
import type { FailureKind, Status } from '../model/resource';

export const STATUS_LABELS: Record<Status, string> = {
	new: 'New',
	inProgress: 'In progress',
	completed: 'Completed',
	failed: 'Failed',
};
export const STATUS_ORDER = Object.keys(STATUS_LABELS) as Status[];

export const FAILURE_LABELS: Record<FailureKind, string> = {
	business: 'Business',
	system: 'System',
	expired: 'Expired',
};

export const isFinished = (status: Status): boolean =>
	status === 'completed' || status === 'failed';

export const viewerZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

const numbers = new Intl.NumberFormat();
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const toTheSecond = new Intl.DateTimeFormat(undefined, {
	dateStyle: 'medium',
	timeStyle: 'medium',
});
const exactMoments = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'long' });

export type Moment = string | number;

export const formatNumber = (count: number): string => numbers.format(count);
export const formatMoment = (at: Moment): string => moments.format(new Date(at));
export const formatSecond = (at: Moment): string => toTheSecond.format(new Date(at));
export const formatExactMoment = (at: Moment): string => exactMoments.format(new Date(at));

export function plural(count: number, one: string, many = `${one}s`): string {
	return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

/** Such as "4 new", for each status that has any. */
export function statusCounts(counts: Partial<Record<Status, number>>): string[] {
	return STATUS_ORDER.flatMap((status) =>
		counts[status] ? `${formatNumber(counts[status])} ${STATUS_LABELS[status].toLowerCase()}` : [],
	);
}

export function formatDuration(ms: number): string {
	if (ms < 1000) return `${Math.round(Math.max(ms, 0))} ms`;
	if (ms < 10_000) return `${formatNumber(Math.round(ms / 100) / 10)} s`;
	const seconds = Math.round(ms / 1000);
	if (seconds < 120) return `${seconds} s`;
	const minutes = Math.round(seconds / 60);
	if (minutes < 60) return `${minutes} min`;
	const hours = Math.floor(minutes / 60);
	if (hours >= 48) return plural(Math.floor(hours / 24), 'day');
	return minutes % 60 === 0 ? `${hours} h` : `${hours} h ${minutes % 60} min`;
}

/** Those of a queue's group settings that are given. */
export function groupWords({ parallel, fair, rate }: Partial<GroupSettings>): string {
	return [
		parallel && `${formatNumber(parallel)} at once for each`,
		rate && `at most ${formatNumber(rate.count)} in ${formatDuration(rate.periodMs)} for each`,
		rate === null && 'no rate limit',
		fair !== undefined && (fair ? 'taking turns' : 'not taking turns'),
	]
		.filter(Boolean)
		.join(', ');
}

/** How long ago, to the minute, so that it does not flicker. */
export function formatAge(at: Moment): string {
	const minutes = Math.floor((Date.now() - new Date(at).getTime()) / 60_000);
	if (minutes < 1) return 'under 1 min';
	return minutes === 1 ? '1 min' : formatDuration(minutes * 60_000);
}

export function formatBytes(bytes: number): string {
	if (bytes < 1024) return plural(bytes, 'byte');
	const [size, unit] = bytes < 1024 ** 2 ? [bytes / 1024, 'KiB'] : [bytes / 1024 ** 2, 'MiB'];
	return `${formatNumber(Math.round(size * 10) / 10)} ${unit}`;
}

/** `retryDelay` and `retry.delay` become "Retry delay". */
export function wordsOf(name: string): string {
	const words = name.replace(/([a-z])([A-Z])|[._]/g, '$1 $2').toLowerCase();
	return words.charAt(0).toUpperCase() + words.slice(1);
}

/** A value on one line, without JSON's punctuation where it can be spared. */
export function summarise(value: unknown): string {
	const plain = (part: unknown): string =>
		typeof part === 'string' && part !== '' ? part : JSON.stringify(part);
	const fields =
		typeof value === 'object' && value && !Array.isArray(value) ? Object.entries(value) : [];
	const text =
		fields.length > 0
			? fields.map(([name, part]) => `${name}: ${plain(part)}`).join(', ')
			: plain(value);
	return text.slice(0, 200);
}

export const prettyJson = (value: unknown): string => JSON.stringify(value, null, 2);

/** The text of a `datetime-local` field, which is in the viewer's zone. */
export function toDateField(at: Moment): string {
	const date = new Date(at);
	return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export const fromDateField = (text: string): string => new Date(text).toISOString();

export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

/** 1 is Monday. */
export function weekdayWords(days: number[]): string {
	const names = WEEKDAYS.filter((_, index) => days.includes(index + 1));
	return names.length === 7 ? 'Every day' : names.join(', ');
}
