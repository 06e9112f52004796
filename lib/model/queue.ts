import { z } from 'zod';
import { boundedText, tidyText, wholeNumber } from './fields';
import { LIMITS } from './limits';

export const queueNameSchema = boundedText(LIMITS.queueNameLength).min(1, 'must not be empty');

/** What two names share when they differ only in case. Upper case first folds ß with ss. */
export function queueNameKey(name: string): string {
	return tidyText(tidyText(name).toLowerCase().toUpperCase().toLowerCase());
}

export const queueSettingsSchema = z
	.strictObject({
		description: boundedText(LIMITS.descriptionLength),
		/** null is unlimited. */
		maxAttempts: wholeNumber(1, LIMITS.attempts).nullable(),
		retryDelayMs: wholeNumber(0, 3_600_000),
		/** How long finished resources are kept; null is until someone deletes them. */
		retentionMs: wholeNumber(1, 100 * 365 * 86_400_000).nullable(),
		/** The queue that receives a copy of each resource that fails for good. */
		failedQueue: queueNameSchema.nullable(),
		/** A JSON Schema that every value must match. */
		schema: z.record(z.string(), z.unknown(), 'must be a JSON Schema object').nullable(),
		paused: z.boolean('must be true or false'),
	})
	.partial();
export type QueueSettingsInput = z.input<typeof queueSettingsSchema>;
export type QueueSettings = Required<z.output<typeof queueSettingsSchema>>;

export interface QueueCounts {
	new: number;
	inProgress: number;
	completed: number;
	failed: number;
	total: number;
	/** Open, unlocked and not waiting: what Get Next could take. */
	ready: number;
	/** In the hands of a live run. */
	held: number;
	/** Waiting for a time: a retry delay, a postponement or a dated lock. */
	delayed: number;
	/** Those of the delayed that await a retry. */
	retrying: number;
	overdue: number;
}

export interface QueueInfo extends QueueSettings {
	id: string;
	name: string;
	createdAt: string;
	/** The last change to the queue or to any of its resources. */
	changedAt: string;
	counts: QueueCounts;
	nextDueAt: string | null;
	/** When the oldest ready resource was created. */
	oldestReadyAt: string | null;
}

export const statisticsSchema = z
	.strictObject({
		stepMinutes: wholeNumber(1, 1440).default(1),
		steps: wholeNumber(1, 360).default(60),
	})
	.refine(
		({ stepMinutes, steps }) => stepMinutes * steps <= 30 * 1440,
		'must cover at most 30 days',
	);
export type StatisticsInput = z.input<typeof statisticsSchema>;

export interface StatisticsStep {
	/** When the step begins. The last step is the one still running. */
	at: string;
	created: number;
	completed: number;
	failed: number;
	/** Open resources at the end of the step. */
	backlog: number;
	/** Attempts that ended in the step, and their mean time from take to close. */
	handled: number;
	meanHandlingMs: number | null;
}

export interface QueueStatistics {
	steps: StatisticsStep[];
	/** Among the last 1,000 failed attempts that fall in the period, commonest first. */
	failureReasons: Array<{ reason: string; count: number }>;
}
