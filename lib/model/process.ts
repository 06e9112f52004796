// Splitting into children, and review by a person.
import { z } from 'zod';
import { boundedText, reasonSchema, wholeNumber } from './fields';
import { filterSchema } from './filter';
import { completeSchema, lockWaitSchema, seenSchema } from './operations';
import { queueNameSchema } from './queue';
import { newResourceSchema, resourceSchema } from './resource';

const { value, reference, priority, tags, dueBy, files } = newResourceSchema.shape;

/** The parent that a Split makes when it is given no resource. Its `reference` can block the whole Split. */
export const newParentSchema = z.strictObject({
	queue: queueNameSchema,
	...{ value, reference, priority, tags, dueBy, files },
	ifExists: z.enum(['skip', 'addAgain'], 'must be skip or addAgain').nullish(),
});

export const splitSchema = z.strictObject({
	children: completeSchema.shape.handOff,
	next: queueNameSchema.nullish().describe('The queue that gets one follow-up when it ends.'),
	failFast: z
		.boolean('must be true or false')
		.default(false)
		.describe('The first failure ends the parent, and fails the children that have not started.'),
	parent: newParentSchema.optional(),
	/** A Split of a resource is a repeat if it has the same scope or, with none, the same children. */
	scope: z.string().default(''),
	/** With a new parent: makes the Split safe to repeat for a week, as for Create. */
	repeatKey: z.string().optional(),
	...lockWaitSchema.shape,
});
export type SplitInput = z.input<typeof splitSchema>;

export const splitOutcomeSchema = z.object({
	resource: resourceSchema.describe('The parent.'),
	repeated: z.boolean().describe('This Split had been made before, so nothing was added.'),
	duplicate: z
		.boolean()
		.describe("The new parent's reference is in use by `resource`, so nothing was added."),
});
export type SplitOutcome = z.output<typeof splitOutcomeSchema>;

export const childrenSchema = z.strictObject({
	where: filterSchema.prefault({}),
	/** Only the children in these. */
	queues: z.array(queueNameSchema).optional(),
	limit: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
	after: z
		.string()
		.regex(/^\d{1,2}:(-?\d{1,16})?$/, 'must be the cursor of an earlier page')
		.optional(),
	signal: lockWaitSchema.shape.signal,
});
export type ChildrenInput = z.input<typeof childrenSchema>;

export const childPageSchema = z.object({
	resources: z.array(resourceSchema),
	cursor: z.string().nullable().describe('Pass it as `after` to go on.'),
});
export type ChildPage = z.output<typeof childPageSchema>;

export const requestReviewSchema = z.strictObject({
	note: reasonSchema.optional(),
	assignee: boundedText(200).optional(),
	step: boundedText(200)
		.default('')
		.describe('Tells apart several reviews of one resource. An approval counts for its step.'),
	...lockWaitSchema.shape,
});
export type RequestReviewInput = z.input<typeof requestReviewSchema>;

export const reviewOutcomeSchema = z.object({
	resource: resourceSchema,
	approved: z
		.boolean()
		.describe('A person has approved it at this step, so the run goes on with it.'),
	repeated: z.boolean().describe('This run had asked before.'),
});
export type ReviewOutcome = z.output<typeof reviewOutcomeSchema>;

export const reviewSchema = z.strictObject({
	decision: z.enum(['approved', 'rejected'], 'must be approved or rejected'),
	value: z.unknown().optional().describe('The corrected value.'),
	comment: reasonSchema.optional(),
	...seenSchema.shape,
});
export type ReviewInput = z.input<typeof reviewSchema>;
