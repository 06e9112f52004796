import { z } from 'zod';
import {
	boundedText,
	durationSchema,
	groupSchema,
	momentSchema,
	prioritySchema,
	referenceSchema,
	tagsSchema,
	timeZoneSchema,
} from './fields';
import { LIMITS } from './limits';
import { faultOfBound } from './ordering';
import { FAILURE_KINDS, statusSchema } from './resource';

export const COMPARISONS = ['eq', 'neq', 'gt', 'gte', 'lt', 'lte'] as const;
export const VALUE_OPERATORS = [
	...COMPARISONS,
	'contains',
	'startsWith',
	'isEmpty',
	'isNotEmpty',
] as const;

export const TIME_FIELDS = ['createdAt', 'updatedAt', 'startedAt', 'finishedAt', 'dueBy'] as const;
export type TimeField = (typeof TIME_FIELDS)[number];

export const isOrdering = (operator: string): operator is 'gt' | 'gte' | 'lt' | 'lte' =>
	operator.startsWith('gt') || operator.startsWith('lt');

function oneOf<const Names extends readonly [string, ...string[]]>(
	names: Names,
): z.ZodEnum<{ [Name in Names[number]]: Name }> {
	return z.enum(names, `must be one of ${names.join(', ')}`);
}

const filled = (text: string): boolean => text !== '';

/** A resource that has no such time, kind, group, parent or review meets no condition on it. */
export const filterConditionSchema = z.discriminatedUnion(
	'field',
	[
		z.strictObject({
			field: z.literal('status'),
			operator: oneOf(['is', 'isNot']).default('is'),
			value: statusSchema,
		}),
		z.strictObject({
			field: z.literal('tags'),
			operator: oneOf(['hasAll', 'hasAny', 'hasNone']).default('hasAll'),
			value: tagsSchema.refine((tags) => tags.length > 0, 'must name at least one tag'),
		}),
		z.strictObject({
			field: z.literal('priority'),
			operator: oneOf(COMPARISONS).default('eq'),
			value: prioritySchema,
		}),
		z.strictObject({
			field: z.literal('reference'),
			/** `contains` ignores case. */
			operator: oneOf(['is', 'startsWith', 'contains']).default('is'),
			value: referenceSchema.refine(filled, 'must not be empty'),
		}),
		z.strictObject({
			field: z.literal('group'),
			operator: oneOf(['is', 'startsWith', 'contains']).default('is'),
			value: groupSchema.refine(filled, 'must not be empty'),
		}),
		z.strictObject({
			field: z.literal('parentId'),
			operator: oneOf(['is']).default('is'),
			value: boundedText(64).min(1, 'must not be empty').toUpperCase(),
		}),
		z.strictObject({
			field: z.literal('failureKind'),
			operator: oneOf(['is', 'isNot']).default('is'),
			value: oneOf(FAILURE_KINDS),
		}),
		z.strictObject({
			field: z.literal('handlingMs'),
			operator: oneOf(COMPARISONS),
			value: durationSchema,
		}),
		z.strictObject({
			field: z.literal('author'),
			/** Compared with the author's name and workflow ID, ignoring case. */
			operator: oneOf(['is', 'contains']).default('is'),
			value: boundedText(512).min(1, 'must not be empty'),
		}),
		z.strictObject({
			field: z.literal('review'),
			operator: oneOf(['is']).default('is'),
			value: oneOf(['pending', 'approved', 'rejected']),
		}),
		z.strictObject({
			field: z.literal('assignee'),
			/** Of its review, ignoring case. */
			operator: oneOf(['is']).default('is'),
			value: boundedText(200).min(1, 'must not be empty'),
		}),
		z.strictObject({
			field: z.literal(TIME_FIELDS),
			operator: oneOf(['before', 'after']),
			value: momentSchema,
		}),
		z
			.strictObject({
				field: z.literal('value'),
				/** A dotted path into the value. Empty is the value itself, or any field in it. */
				path: boundedText(1024).default(''),
				operator: oneOf(VALUE_OPERATORS).default('eq'),
				value: z
					.union(
						[z.string().max(10_000), z.number(), z.boolean(), z.null()],
						'must be text, a number, true, false or null',
					)
					.optional(),
			})
			.refine(({ operator, value }) => value !== undefined || operator.endsWith('Empty'), {
				path: ['value'],
				error: 'must be given',
			})
			.superRefine(({ operator, value }, context) => {
				const message = isOrdering(operator) && faultOfBound(value);
				if (message) context.addIssue({ code: 'custom', path: ['value'], message });
			})
			// An empty expression would otherwise match everything, also in a Delete.
			.refine(({ operator, value }) => value !== '' || !/contains|startsWith/.test(operator), {
				path: ['value'],
				error: 'must not be empty',
			}),
	],
	`must be one of status, tags, priority, reference, group, parentId, failureKind, handlingMs, author, review, assignee, ${TIME_FIELDS.join(', ')}, value`,
);
export type Condition = z.output<typeof filterConditionSchema>;
export type ConditionInput = z.input<typeof filterConditionSchema>;

/** No conditions match everything. */
export const filterSchema = z.strictObject({
	match: oneOf(['all', 'any']).default('all'),
	conditions: z
		.array(filterConditionSchema, 'must be a list of conditions')
		.max(LIMITS.conditions, `must hold at most ${LIMITS.conditions} conditions`)
		.default([]),
	/** For dates in values that have no zone. */
	timeZone: timeZoneSchema.optional(),
	/** Leaves out what has moved to the archive. */
	withoutArchive: z.boolean('must be true or false').optional(),
});
export type Filter = z.output<typeof filterSchema>;
export type WhereInput = z.input<typeof filterSchema>;

/** For taking work. A plain list means "has all of these". */
export const tagFilterSchema = z.preprocess(
	(input: string[] | { all?: string[]; any?: string[]; none?: string[] }) =>
		Array.isArray(input) ? { all: input } : input,
	z.strictObject(
		{ all: tagsSchema.default([]), any: tagsSchema.default([]), none: tagsSchema.default([]) },
		'must be a list of tags',
	),
);
export type TagFilter = z.output<typeof tagFilterSchema>;
