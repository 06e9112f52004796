import { z } from 'zod';
import { boundedText, momentSchema, shortened, time, timeZoneSchema, wholeNumber } from './fields';
import { launchNameSchema, weekdaysSchema } from './launch';
import { actorSchema } from './resource';

export const poolSchema = z.strictObject({
	name: launchNameSchema,
	/** 0 lets nothing start. */
	slots: wholeNumber(0, 100_000),
});
export type PoolInput = z.input<typeof poolSchema>;

export const poolInfoSchema = poolSchema.extend({ used: z.int() });
export type Pool = z.output<typeof poolInfoSchema>;

/** A flag is set for as long as it exists. */
export const flagSchema = z.strictObject({
	name: launchNameSchema,
	/** Give one of these, or neither for a flag that stays until it is deleted. */
	expiresAt: momentSchema.nullish(),
	expiresInMs: wholeNumber(1, 10 * 365 * 86_400_000).nullish(),
});
export type FlagInput = z.input<typeof flagSchema>;

export const flagInfoSchema = z.object({
	name: z.string(),
	setBy: actorSchema,
	setAt: time,
	expiresAt: time.nullable(),
});
export type Flag = z.output<typeof flagInfoSchema>;

const DATE_RULE = 'must be a date such as 2030-12-24, or a range such as 2030-12-24 to 2030-12-26';

function isDateOrRange(text: string): boolean {
	const dates = text.split('..');
	return dates.length <= 2 && dates.every((date) => z.iso.date().safeParse(date).success);
}

export const blackoutSchema = z
	.strictObject({
		name: launchNameSchema,
		/** The names of the workflows that it blocks. `*` stands for any text; case does not matter. */
		workflows: launchNameSchema.default('*'),
		/** Each is a date, or a range with both ends included: `2030-12-24..2030-12-26`. */
		dates: z
			.array(
				boundedText(40)
					.overwrite((text) => text.replace(/\s*(\.\.|\bto\b)\s*/, '..').replaceAll('/', '-'))
					.refine(isDateOrRange, { error: DATE_RULE, abort: true })
					.refine((text) => text.slice(0, 10) <= text.slice(-10), 'must not end before it begins'),
				'must be a list of dates',
			)
			.max(1000, 'must hold at most 1,000 dates')
			.default([]),
		weekdays: weekdaysSchema.default([]),
		/** null reads the days in each trigger's own time zone. */
		timeZone: timeZoneSchema.nullable().default(null),
	})
	.refine(({ dates, weekdays }) => dates.length + weekdays.length > 0, {
		path: ['dates'],
		error: 'must hold at least one date when no weekday is given',
	});
export type BlackoutInput = z.input<typeof blackoutSchema>;
export type Blackout = z.output<typeof blackoutSchema>;

/** Guards a Set against a colleague's change. Left out, the Set replaces whatever has the name. */
export const expectedSchema = z
	.record(z.string(), z.unknown(), 'must be an entry of the list, or null')
	.nullish()
	.describe('The entry as it was listed, or null for a new one. Anything else is a conflict.');
export type Expected = z.output<typeof expectedSchema>;

export const stopSchema = z.strictObject({
	/** Revoke the run's resources and slot at once, with no grace period. */
	hard: z.boolean('must be true or false').default(false),
	reason: shortened(400).optional(),
});
export type StopInput = z.input<typeof stopSchema>;

export const runHistorySchema = z.strictObject({
	conditionId: boundedText(64).optional(),
	/** A workflow's name. */
	workflow: launchNameSchema.optional(),
	/** Only runs of conditions that watch this queue. */
	queue: launchNameSchema.optional(),
	limit: wholeNumber(1, 500).default(50),
	/** The `cursor` of the last entry of an earlier page. */
	before: z
		.string()
		.regex(/^\d{1,16}$/, 'must be the cursor of an earlier entry')
		.optional(),
});
export type RunHistoryInput = z.input<typeof runHistorySchema>;
