import { z } from 'zod';
import { EVENT_TYPES } from './events';
import { boundedText, timeZoneSchema, wholeNumber } from './fields';
import { tagFilterSchema } from './filter';
import { wholeGroupSchema } from './groups';
import { DEFAULTS, LIMITS } from './limits';
import { queueNameSchema } from './queue';

const DAY_MS = 86_400_000;
export const MAX_PARALLEL = 1000;

/** The name of a pool, flag, blackout, exclusion group or workflow. Case does not matter. */
export const launchNameSchema = boundedText(128).min(1, 'must not be empty');

/** 1 is Monday and 7 is Sunday. */
export const weekdaysSchema = z.array(wholeNumber(1, 7), 'must be a list of weekdays').max(7);
const EVERY_DAY = [1, 2, 3, 4, 5, 6, 7];
const someDays = weekdaysSchema.min(1, 'must name at least one weekday').default(EVERY_DAY);

const CLOCK_RULE = 'must be a time of day, such as 08:30 or 17:00';

/** Reads 9, 9:30, 9.30, 09:30:00 and 9:30 pm, and gives HH:MM. */
function normalizeClock(text: string): string {
	const match = /^(\d\d?)(?:[:.](\d\d)(?::00)?)? ?(?:([ap])\.?m\.?)?$/i.exec(text.trim());
	if (!match) return text;
	const [, hourText, minutes = '00', half] = match;
	let hour = Number(hourText);
	if (half && hour >= 1 && hour <= 12) hour = (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
	else if (half) return text;
	return `${String(hour).padStart(2, '0')}:${minutes}`;
}

const clockSchema = z
	.string(CLOCK_RULE)
	.overwrite(normalizeClock)
	.regex(/^(([01]\d|2[0-3]):[0-5]\d|24:00)$/, CLOCK_RULE);

/** A window whose `to` is before its `from` ends on the next day. `days` are those it opens on. */
const windowSchema = z.strictObject({ days: someDays, from: clockSchema, to: clockSchema });

export const QUEUE_TESTS = ['anyHasWork', 'allHaveWork', 'allDrained'] as const;
const queueTestSchema = z.strictObject({
	test: z.enum(QUEUE_TESTS, `must be one of ${QUEUE_TESTS.join(', ')}`),
	queues: z.array(queueNameSchema).min(1, 'must name at least one queue').max(20),
});
export type QueueTest = z.output<typeof queueTestSchema>;

/**
 * - `resource`, `batch`, `group`: the run is handed what it has taken.
 * - `event`: the run is handed one event of the queues, as a resource of a queue of its own.
 * - `signal`: the run is handed nothing, and takes its work with Get Next.
 * - `drained`: one run each time the queues have been worked off.
 * - `time`: runs at set times, whatever is in the queues.
 */
export const LAUNCH_MODES = [
	'resource',
	'batch',
	'group',
	'event',
	'signal',
	'drained',
	'time',
] as const;
export type LaunchMode = (typeof LAUNCH_MODES)[number];

const period = wholeNumber(1, 366 * DAY_MS);
const names = z.array(launchNameSchema).max(20).default([]);

export const launchSettingsSchema = z.strictObject({
	mode: z.enum(LAUNCH_MODES, `must be one of ${LAUNCH_MODES.join(', ')}`).default('resource'),
	/** The watched queues. Resources are taken from the first that has any. Empty in `time` mode. */
	queues: z.array(queueNameSchema).max(20).default([]),
	tags: tagFilterSchema.optional(),
	maxParallel: wholeNumber(1, MAX_PARALLEL).default(1),
	batchSize: wholeNumber(1, LIMITS.take).default(100),
	batchWaitMs: wholeNumber(0, DAY_MS).default(0),
	/** Only in group mode. */
	wholeGroup: wholeGroupSchema.optional(),
	/** Only in event mode, with the limits that a backlog must pass for its two events. */
	events: z.array(z.enum(EVENT_TYPES, `must be one of ${EVENT_TYPES.join(', ')}`)).optional(),
	backlogSize: wholeNumber(0, 1e9).optional(),
	backlogAgeMs: wholeNumber(1000, 366 * DAY_MS).optional(),
	/** Signal mode: one run from `minReady` resources on, and one more for each `readyPerRun`. */
	minReady: wholeNumber(1, 100_000).default(1),
	readyPerRun: wholeNumber(1, 100_000).default(10),
	/** Time mode: at times of day, at an interval, or both. */
	times: z
		.array(z.strictObject({ days: someDays, at: clockSchema }))
		.max(50)
		.default([]),
	everyMs: wholeNumber(1000, DAY_MS).optional(),
	timeZone: timeZoneSchema.default('UTC'),
	windows: z.array(windowSchema).max(50).default([]),
	startWhen: queueTestSchema.optional(),
	stopWhen: queueTestSchema.optional(),
	/** Starts need all of `flagsSet` to be set, and none of `flagsClear`. */
	flagsSet: names,
	flagsClear: names,
	/** Conditions that give the same name share the limit. */
	rateLimit: z
		.strictObject({
			count: wholeNumber(1, 100_000),
			periodMs: period,
			name: launchNameSchema.optional(),
		})
		.optional(),
	pool: launchNameSchema.optional(),
	/** In a pool, the higher goes first. */
	priority: wholeNumber(0, LIMITS.priority).default(0),
	after: z
		.strictObject({ workflow: launchNameSchema, onlyOnSuccess: z.boolean().default(false) })
		.optional(),
	exclusionGroup: launchNameSchema.optional(),
	cooldown: z.union([period, z.literal('nextWindow')], 'must be a period').optional(),
	runLimitMs: period.optional(),
	/** From the soft stop to the hard stop. */
	graceMs: wholeNumber(0, DAY_MS).default(300_000),
	hungAfterMs: period.optional(),
	/** For this long, the failures of an outage cost no attempt. */
	outageMs: wholeNumber(0, 7 * DAY_MS).default(3_600_000),
	finishBy: clockSchema.optional(),
	leaseMs: wholeNumber(1000, DAY_MS).default(DEFAULTS.leaseMs),
});
export type LaunchSettingsInput = z.input<typeof launchSettingsSchema>;
export type LaunchSettings = z.output<typeof launchSettingsSchema>;
