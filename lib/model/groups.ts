import { z } from 'zod';
import { invalidInput } from './errors';
import { boundedText, groupSchema, time, wholeNumber } from './fields';
import { counted, DEFAULTS, LIMITS } from './limits';

const DAY_MS = 86_400_000;

/** When a group is handed out whole. The first of the three that holds decides. */
export const wholeGroupSchema = z.strictObject(
	{
		quietMs: wholeNumber(0, DAY_MS).default(0).describe('Nothing has come for it for this long.'),
		longestWaitMs: wholeNumber(0, DAY_MS)
			.default(DEFAULTS.longestGroupWaitMs)
			.describe('Its oldest resource has waited this long.'),
		size: wholeNumber(1, LIMITS.take).default(LIMITS.take).describe('It has this many.'),
		latestOnly: z
			.boolean('must be true or false')
			.default(false)
			.describe('Hand out only the newest. The older ones end with it, as superseded.'),
	},
	'must be an object, such as { "quietMs": 5000 }',
);
export type WholeGroup = z.output<typeof wholeGroupSchema>;

export function assertCanBeQuiet({ quietMs, longestWaitMs }: WholeGroup): void {
	if (quietMs <= longestWaitMs) return;
	const [quiet, longest] = [quietMs, longestWaitMs].map((ms) =>
		ms % 1000 === 0 ? counted(ms / 1000, 'second') : `${ms / 1000} seconds`,
	);
	throw invalidInput(
		`The quiet time of ${quiet} is longer than the longest wait of ${longest}, so it would never apply`,
		'Shorten the quiet time, or lengthen the longest wait.',
	);
}

export const groupNameSchema = z.strictObject({
	group: groupSchema.refine((name) => name !== '', 'must not be empty'),
});

export const listGroupsSchema = z.strictObject({
	startsWith: boundedText(LIMITS.groupLength).default(''),
	after: boundedText(LIMITS.groupLength).optional().describe('The `cursor` of an earlier page.'),
	limit: wholeNumber(1, 1000).default(100),
});
export type ListGroupsInput = z.input<typeof listGroupsSchema>;

const groupInfoSchema = z.object({
	name: z.string(),
	open: z.int().describe('Its backlog.'),
	held: z.int().describe("Those of them that count as in a run's hands."),
	ready: z.int(),
	oldestAt: time.describe('When the oldest of them was created.'),
	waitsFor: z
		.enum([
			'run',
			'quiet',
			'parallel',
			'rate',
			'pause',
			'queuePause',
			'delay',
			'lock',
			'review',
			'children',
			'reference',
		])
		.nullable()
		.describe(
			'Why its next resource has not started: no run has asked, the group is not quiet yet, as many are in hand as may be, its rate is used up, a Postpone holds it back, the queue is paused, or a resource is delayed, is locked, or waits for a review, for its children or for an older one with its reference. null when all are in hand.',
		),
	waitsUntil: time.nullable(),
});
export type GroupInfo = z.output<typeof groupInfoSchema>;

export const groupPageSchema = z.object({
	groups: z.array(groupInfoSchema).describe('Those with open resources, by name.'),
	cursor: z.string().nullable().describe('Pass it as `after` to go on.'),
});
export type GroupPage = z.output<typeof groupPageSchema>;
