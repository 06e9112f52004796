import { z } from 'zod';
import { boundedText, time, timeZoneSchema, wholeNumber } from './fields';
import { normalizeText } from './text';
import { LIMITS } from './limits';

export const queueNameSchema = boundedText(LIMITS.queueNameLength).min(1, 'must not be empty');

/** What two names share when they differ only in case. Upper case first folds ß with ss. */
export function queueNameKey(name: string): string {
	return normalizeText(normalizeText(name).toLowerCase().toUpperCase().toLowerCase());
}

const groupSettingsSchema = z.strictObject(
	{
		parallel: wholeNumber(1, LIMITS.groupParallel).describe(
			'How many resources of one group may be in hand at once. With 1, each waits until the one before it is finished.',
		),
		fair: z.boolean('must be true or false').describe('Groups take turns within a priority.'),
		rate: z
			.strictObject(
				{ count: wholeNumber(1, LIMITS.groupRate), periodMs: wholeNumber(1, 366 * 86_400_000) },
				'must be an object with "count" and "periodMs"',
			)
			.nullable()
			.describe('The most that each group starts in any period of that length.'),
	},
	'must be an object with "parallel", "fair" or "rate"',
);
export type GroupSettings = z.output<typeof groupSettingsSchema>;

export const queueSettingsSchema = z
	.strictObject({
		description: boundedText(LIMITS.descriptionLength),
		/** null is unlimited. */
		maxAttempts: wholeNumber(1, LIMITS.attempts).nullable(),
		retryDelayMs: wholeNumber(0, 3_600_000),
		/** How long finished resources are kept; null is until someone deletes them. */
		retentionMs: wholeNumber(1, 100 * 365 * 86_400_000).nullable(),
		/** With an archive, how long finished resources stay in Redis. */
		archiveAfterMs: wholeNumber(0, 100 * 365 * 86_400_000),
		/** The queue that receives a copy of each resource that fails for good. */
		failedQueue: queueNameSchema.nullable(),
		/** A JSON Schema that every value must match. */
		schema: z.record(z.string(), z.unknown(), 'must be a JSON Schema object').nullable(),
		paused: z.boolean('must be true or false'),
		groups: groupSettingsSchema.partial(),
		/** It lends its resources, which have no attempts and never finish. */
		reusable: z.boolean('must be true or false'),
	})
	.partial();
export type QueueSettingsInput = z.input<typeof queueSettingsSchema>;
export type QueueSettings = Required<QueueSettingsInput> & { groups: GroupSettings };

const count = z.int();

export const countsSchema = z
	.object({
		new: count,
		inProgress: count,
		completed: count,
		failed: count,
		total: count,
		archived: count.describe('Those of the completed and failed that are in the archive.'),
		ready: count.describe('Open, unlocked and not waiting: what Get Next could take.'),
		held: count.describe('In the hands of a live run.'),
		delayed: count.describe('Waiting for a time: a retry delay, a postponement or a dated lock.'),
		retrying: count.describe('Those of the delayed that await a retry.'),
		inReview: count.describe('Those in progress that wait for a person.'),
		throttledGroups: count.describe('Groups whose work waits for their rate or a Postpone.'),
		overdue: count,
	})
	.meta({ id: 'Counts' });
export type QueueCounts = z.output<typeof countsSchema>;

export const queueInfoSchema = z.object({
	id: z.string(),
	name: z.string(),
	...queueSettingsSchema.required().shape,
	groups: groupSettingsSchema,
	pausedUntil: time.nullable().describe('A Postpone holds the whole queue back until then.'),
	droppedEvents: count
		.nullable()
		.describe("Only for a queue that holds a trigger's events: how many found it full."),
	createdAt: time,
	changedAt: time.describe('The last change to the queue or to any of its resources.'),
	counts: countsSchema,
	nextDueAt: time.nullable(),
	oldestReadyAt: time.nullable().describe('When the oldest ready resource was created.'),
});
export type QueueInfo = z.output<typeof queueInfoSchema>;

export const statisticsSchema = z
	.strictObject({
		stepMinutes: wholeNumber(1, 1440).default(1),
		steps: wholeNumber(1, 360).default(60),
		timeZone: timeZoneSchema.default('UTC').describe('Steps are counted from its midnight.'),
	})
	.refine(
		({ stepMinutes, steps }) => stepMinutes * steps <= 30 * 1440,
		'must cover at most 30 days',
	);
export type StatisticsInput = z.input<typeof statisticsSchema>;

const stepSchema = z.object({
	at: time.describe('When the step begins. The last step is the one still running.'),
	created: count,
	completed: count,
	failed: count,
	backlog: count.describe('Open resources at the end of the step.'),
	peakBacklog: count.describe('The most that were open at once during the step.'),
	handled: count.describe('Attempts that ended in the step.'),
	meanHandlingMs: z.number().nullable().describe('Their mean time from take to close.'),
});
export type StatisticsStep = z.output<typeof stepSchema>;

export const queueStatisticsSchema = z.object({
	steps: z.array(stepSchema),
	failureReasons: z
		.array(z.object({ reason: z.string(), count }))
		.describe('Of the failed attempts in the period, commonest first.'),
	otherFailures: count.describe('Failed attempts whose reasons were too rare to be kept.'),
	lastDueAt: time.nullable().describe('When the last of the delayed resources comes due.'),
});
export type QueueStatistics = z.output<typeof queueStatisticsSchema>;
