import { z } from 'zod';
import { formatCount, LIMITS } from './limits';
import { normalizeText } from './text';

export function boundedText(maxLength: number): z.ZodString {
	return z
		.string('must be text')
		.overwrite(normalizeText)
		.check((context) => {
			// People count an emoji as one character; JavaScript counts it as two.
			const { value } = context;
			if (value.length <= maxLength) return;
			if (value.length <= 2 * maxLength && [...value].length <= maxLength) return;
			const message = `must be at most ${formatCount(maxLength)} characters long`;
			context.issues.push({
				code: 'too_big',
				origin: 'string',
				maximum: maxLength,
				input: value,
				message,
			});
		});
}

/** Text that spreadsheets and JSON often deliver as a number: 1042 and "1042" are the same. */
export function label(maxLength: number): z.ZodType<string, string | number> {
	return z.preprocess(
		(input: string | number) =>
			typeof input === 'number' && Math.abs(input) <= Number.MAX_SAFE_INTEGER
				? String(input)
				: input,
		z.string('must be text, or a number of at most 15 digits').pipe(boundedText(maxLength)),
	);
}

export function wholeNumber(min: number, max: number): z.ZodInt {
	const message = `must be a whole number from ${formatCount(min)} to ${formatCount(max)}`;
	return z.int(message).min(min, message).max(max, message);
}

/** Text that is cut to length instead of refused. */
export function shortened(maxLength: number): z.ZodString {
	return z
		.string('must be text')
		.overwrite((text) =>
			(text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text).toWellFormed(),
		);
}

export const referenceSchema = label(LIMITS.referenceLength);
export const groupSchema = label(LIMITS.groupLength);
export const prioritySchema = wholeNumber(0, LIMITS.priority);
export const reasonSchema = shortened(LIMITS.reasonLength);
export const durationSchema = wholeNumber(0, 100 * 365 * 86_400_000);

const TAGS_RULE = `must hold at most ${LIMITS.tags} tags`;
/** Repeats do not count as tags, but a list longer than this is refused without being read. */
const LONGEST_TAG_LIST = 10_000;

export const tagsSchema = z.preprocess(
	(input: Array<string | number>, { issues }) => {
		if (Array.isArray(input) && input.length > LONGEST_TAG_LIST) {
			issues.push({
				code: 'too_big',
				origin: 'array',
				maximum: LIMITS.tags,
				input,
				message: TAGS_RULE,
			});
		}
		return input;
	},
	z
		.array(label(LIMITS.tagLength), 'must be a list of tags')
		.overwrite((tags) => [...new Set(tags)].filter((tag) => tag !== ''))
		.max(LIMITS.tags, TAGS_RULE),
);

const MOMENT_RULE = 'must be a date with a time zone, such as 2030-01-31T17:00:00Z';
const LAST_MOMENT = Date.UTC(10_000, 0, 2);
const isoMoment = (precision?: number): z.ZodISODateTime =>
	z.iso.datetime({ offset: true, precision, error: MOMENT_RULE });

/** A point in time, as milliseconds. Text with no zone goes through `readDate` first. */
export const momentSchema = z
	.union([isoMoment(), isoMoment(z.TimePrecision.Minute), z.number(), z.date()], MOMENT_RULE)
	.transform((moment) => new Date(moment).getTime())
	// Lua keeps 14 digits, and would round the last moment of 9999 into the next year.
	.transform((time) => (time < 1e14 ? time : time - (time % 10)))
	.refine((time) => time >= 0 && time < LAST_MOMENT, 'must be a date from 1970 to 9999');
export type Moment = z.input<typeof momentSchema>;

function isTimeZone(timeZone: string): boolean {
	try {
		new Intl.DateTimeFormat('en', { timeZone });
		return true;
	} catch {
		return false;
	}
}

export const timeZoneSchema = boundedText(64).refine(
	isTimeZone,
	'must be a time zone, such as Europe/Berlin',
);

/** In outputs. */
export const time = z.iso.datetime();
