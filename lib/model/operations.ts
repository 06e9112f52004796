import { z } from 'zod';
import {
	durationSchema,
	momentSchema,
	prioritySchema,
	reasonSchema,
	shortened,
	tagsSchema,
	time,
	wholeNumber,
} from './fields';
import { filterSchema, tagFilterSchema } from './filter';
import { wholeGroupSchema } from './groups';
import { DEFAULTS, LIMITS } from './limits';
import type { Unjudged } from './matching';
import { queueNameSchema } from './queue';
import {
	createdSchema,
	locksSchema,
	resourceSchema,
	statusSchema,
	type NewResource,
	type Resource,
} from './resource';
import { SORT_FIELDS } from './sorting';

const signal = z.custom<AbortSignal>().optional();
const lockWait = { waitMs: durationSchema.default(DEFAULTS.lockWaitMs), signal };
const bothLocks = locksSchema.default({ read: true, write: true });
const where = filterSchema.prefault({});
const limit = wholeNumber(1, Number.MAX_SAFE_INTEGER);

export const lockWaitSchema = z.strictObject(lockWait);

export const getNextSchema = z.strictObject({
	count: wholeNumber(1, LIMITS.take).default(1),
	tags: tagFilterSchema.optional(),
	wholeGroup: wholeGroupSchema
		.optional()
		.describe('Take all the waiting resources of one group, in order, in place of `count`.'),
	/** How long to wait for the first resource. */
	waitMs: durationSchema.default(0),
	signal,
});

export const getByIdSchema = z.strictObject({ locks: bothLocks, ...lockWait });

export const getManySchema = z.strictObject({
	where,
	limit: limit.optional(),
	locks: bothLocks,
	signal,
});

const CURSOR_RULE = 'must be the cursor of an earlier page';
export const queueOrderCursorSchema = z.string().regex(/^-?\d{1,16}$/, CURSOR_RULE);

export const peekSchema = z.strictObject({
	where,
	limit: limit.optional(),
	/** How many matches to pass over. */
	offset: wholeNumber(0, Number.MAX_SAFE_INTEGER).default(0),
	/** Go on from the `cursor` of an earlier page. */
	after: z
		.string()
		.regex(/^(-?\d{1,16}|\w+\.\w+\.-?\d{1,16}\.\w+\.[\w-]{1,4000})$/, CURSOR_RULE)
		.optional(),
	/** Left out, finished resources are included only when a condition or the order is about them. */
	includeFinished: z.boolean().optional(),
	sortBy: z
		.enum(SORT_FIELDS, `must be one of ${SORT_FIELDS.join(', ')}`)
		.optional()
		.describe('Lowest first, in place of queue order. Each page looks at all matches.'),
	/** Lowest priority and newest first or, with `sortBy`, highest first. */
	reverse: z.boolean().default(false),
	/** Stop after looking at about this many resources, and return a cursor. Not with `sortBy`. */
	maxScanned: limit.optional(),
	signal,
});

const changes = {
	value: z.unknown().optional(),
	priority: prioritySchema.optional(),
	tags: tagsSchema.optional(),
	locks: locksSchema.optional(),
};

export const modifySchema = z.strictObject({
	...changes,
	/** Keep the top-level fields of the stored value that `value` does not have. */
	merge: z.boolean().default(false),
	addTags: tagsSchema.optional(),
	removeTags: tagsSchema.optional(),
	/** The review steps that come later in the work. A value that was approved at one of them is kept. */
	reviewsAhead: z.union([z.array(z.string()).max(1000), z.literal('any')]).optional(),
	...lockWait,
});

export const seenSchema = z.strictObject({
	expectedVersion: wholeNumber(0, Number.MAX_SAFE_INTEGER)
		.optional()
		.describe('Refuse if the resource has moved on from this version.'),
});

export const requeueSchema = seenSchema.extend({
	clearNotBefore: z
		.boolean('must be true or false')
		.default(false)
		.describe('Also remove a Not Before date. A retry delay always ends.'),
});

export const deleteSchema = seenSchema.extend(lockWait);

/**
 * A person's change. Give only the locks that they touched: those become theirs. A new value takes
 * the resource from any run that has it.
 */
export const editSchema = z.strictObject({
	...changes,
	status: statusSchema.optional(),
	reason: reasonSchema.optional(),
	...seenSchema.shape,
});

export const unlockSchema = z.strictObject({
	lock: z.enum(['read', 'write', 'both'], 'must be read, write or both').default('both'),
});

/** Resources to create in the same step as a close. */
const handOff = z
	.array(z.strictObject({ queue: queueNameSchema, resources: z.array(z.custom<NewResource>()) }))
	.default([]);

/** A repeated close hands off once for each scope, such as a loop's pass. With none, once for each content. */
const handOffScope = z.string().default('');

export const completeSchema = z.strictObject({
	result: z.unknown().optional(),
	/** Otherwise a repeated Complete stores its result only if there is none yet. */
	replaceResult: z.boolean().optional(),
	handOff,
	handOffScope,
	...lockWait,
});

export const failSchema = z.strictObject({
	reason: reasonSchema.default(''),
	retry: z.boolean('must be true or false').default(false),
	/** Created only if this failure is final. */
	handOff,
	handOffScope,
	...lockWait,
});

export const postponeSchema = z.strictObject({
	until: momentSchema.optional().describe('Give this or `delayMs`.'),
	delayMs: durationSchema.optional(),
	holdBack: z
		.enum(['group', 'queue'], 'must be group or queue')
		.optional()
		.describe('Hand out nothing else of its group or queue either, for as long.'),
	...lockWait,
});

export const progressSchema = z.strictObject({
	text: shortened(500).optional(),
	percent: z
		.number('must be a number')
		.min(0, 'must be 0 to 100')
		.max(100, 'must be 0 to 100')
		.optional(),
});

export const waitForResultSchema = z.strictObject({
	timeoutMs: durationSchema.default(60_000),
	signal,
});

export const workSchema = z.strictObject({
	concurrency: wholeNumber(1, 10_000).default(1),
	tags: tagFilterSchema.optional(),
	leaseMs: wholeNumber(100, 86_400_000).default(DEFAULTS.leaseMs),
	/** Hears of what the worker rides out: a missing queue, a lost lease, Redis being away. */
	onError: z.custom<(error: Error) => void>().optional(),
});

export type LockWaitInput = z.input<typeof lockWaitSchema>;
export type GetNextInput = z.input<typeof getNextSchema>;
export type GetByIdInput = z.input<typeof getByIdSchema>;
export type GetManyInput = z.input<typeof getManySchema>;
export type PeekInput = z.input<typeof peekSchema>;
export type ModifyInput = z.input<typeof modifySchema>;
export type EditInput = z.input<typeof editSchema>;
export type SeenInput = z.input<typeof seenSchema>;
export type RequeueInput = z.input<typeof requeueSchema>;
export type DeleteInput = z.input<typeof deleteSchema>;
export type UnlockInput = z.input<typeof unlockSchema>;
export type CompleteInput = z.input<typeof completeSchema>;
export type FailInput = z.input<typeof failSchema>;
export type PostponeInput = z.input<typeof postponeSchema>;
export type ProgressInput = z.input<typeof progressSchema>;
export type WaitForResultInput = z.input<typeof waitForResultSchema>;
export type WorkInput = z.input<typeof workSchema>;

/** Why Get Next found nothing. */
export const nothingReadySchema = z.object({
	delayed: z.int(),
	nextDueAt: time.nullable(),
	paused: z.boolean(),
	pausedUntil: time.optional().describe('A Postpone holds the whole queue back until then.'),
	waitingGroups: z
		.int()
		.optional()
		.describe('Groups whose work waits for their rate, a Postpone or a quiet time.'),
	stopping: z.boolean().describe('The run has been asked to stop, so it is handed nothing more.'),
	alone: z
		.literal(true)
		.optional()
		.describe('One from a failed batch must be worked alone. Close what the run has, to get more.'),
});
export type NothingReady = z.output<typeof nothingReadySchema>;

export interface Taken {
	resources: Resource[];
	/** Set when `resources` is empty. */
	nothing?: NothingReady;
}

export type Tally = { count: number } & Unjudged;
export type Found = { resources: Resource[] } & Unjudged;

export interface PeekPage extends Found {
	/** Pass it as `after` to go on; null when there is no more. */
	cursor: string | null;
	scanned: number;
}

export interface BulkProgress extends Unjudged, Omit<PeekPage, 'resources'> {
	done: number;
	/** Matched, but in a live run's hands, locked, or kept out by a reused reference. */
	skipped: number;
	/** Matched, but was in the queue already, or had no lock to release. */
	needless: number;
}

export const closedSchema = z.object({
	resource: resourceSchema,
	repeated: z
		.boolean()
		.describe('It had been closed this way before, so its status did not change.'),
	handedOff: z.array(createdSchema),
});
export type Closed = z.output<typeof closedSchema>;
