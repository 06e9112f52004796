import { z } from 'zod';
import { boundedText, durationSchema, momentSchema, reasonSchema, wholeNumber } from './fields';
import { isRecord } from './json';
import { LIMITS } from './limits';
import {
	actorSchema,
	FAILURE_KINDS,
	statusSchema,
	type NewResource,
	type Resource,
} from './resource';

const TELLING_FIELDS = ['id', 'queue', 'value', 'status', 'attempt', 'author'];

/** A resource as a file has it, not yet checked. */
export type Exported = Partial<Record<keyof Resource, unknown>>;

export function isExported(item: unknown): item is Exported {
	return isRecord(item) && TELLING_FIELDS.every((field) => Object.hasOwn(item, field));
}

const boundedActor = actorSchema.refine(
	(actor) => JSON.stringify(actor).length <= 2000,
	'must be at most 2,000 characters long',
);

const reviewSchema = z.object({
	note: reasonSchema.nullish(),
	assignee: boundedText(200).nullish(),
	requestedBy: boundedActor,
	requestedAt: momentSchema,
	decision: z.enum(['approved', 'rejected'], 'must be approved or rejected').nullish(),
	by: boundedText(200).nullish(),
	comment: reasonSchema.nullish(),
	decidedAt: momentSchema.nullish(),
});
export type ExportedReview = z.output<typeof reviewSchema>;

const lockSchema = z
	.object({
		owner: boundedActor,
		runId: boundedText(200).nullish(),
		releaseAt: momentSchema.nullish(),
	})
	.nullish();

/** What an import brings back of an exported resource, beyond what Create takes. */
export const exportedStateSchema = z.object({
	status: statusSchema,
	attempt: wholeNumber(1, 1e9),
	attemptsLeft: wholeNumber(0, LIMITS.attempts).nullish(),
	reason: reasonSchema.nullish(),
	failureKind: z.enum(FAILURE_KINDS, 'must be business, system or expired').nullish(),
	startedAt: momentSchema.nullish(),
	finishedAt: momentSchema.nullish(),
	handlingMs: durationSchema.nullish(),
	parentId: z
		.string('must be text')
		.regex(/^Q\d{1,10}-\d{1,16}(-[\dA-F]{8})?$/, 'must be the ID of a resource')
		.nullish(),
	review: reviewSchema.nullish(),
	result: z.unknown().optional(),
	locks: z.object({ read: lockSchema, write: lockSchema }).optional(),
	takenBy: z.unknown().optional(),
	/** The importer puts the import's own ID here. */
	sharesReference: z.union([z.boolean(), boundedText(20)]).optional(),
	damaged: z.undefined('must be missing, or the resource could not be read').optional(),
	valueHidden: z.undefined('must be missing, or the value was withheld').optional(),
});

/** Only a person may give `exported`. */
export type ImportedResource = NewResource & { exported?: Exported };
