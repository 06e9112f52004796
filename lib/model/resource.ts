import { z } from 'zod';
import {
	boundedText,
	groupSchema,
	momentSchema,
	prioritySchema,
	referenceSchema,
	tagsSchema,
	time,
} from './fields';
import { HISTORY_EVENTS, type HistoryEvent } from './history-events';
import { LIMITS } from './limits';

export const STATUSES = ['new', 'inProgress', 'completed', 'failed'] as const;
export const OPEN_STATUSES = ['new', 'inProgress'] as const;
export const statusSchema = z.enum(STATUSES, `must be one of ${STATUSES.join(', ')}`);
export type Status = z.output<typeof statusSchema>;

export const isOpen = (status: Status): boolean =>
	(OPEN_STATUSES as readonly Status[]).includes(status);

const lockSchema = z.union(
	[z.boolean(), momentSchema],
	'must be true, false or a release date with a time zone',
);

/** For each lock: true holds it until the run ends, a date holds it until then, false is no lock. */
export const locksSchema = z.strictObject({
	read: lockSchema.optional(),
	write: lockSchema.optional(),
});
export type LocksInput = z.input<typeof locksSchema>;
export type LockChanges = z.output<typeof locksSchema>;

const fileSchema = z.strictObject({
	/** The name of the n8n binary field that the file travels in. */
	key: boundedText(256).default('data'),
	fileName: boundedText(1024).optional(),
	mimeType: boundedText(256).default('application/octet-stream'),
	data: z.custom<Uint8Array>((data) => ArrayBuffer.isView(data), 'must be a Buffer'),
});

export const IF_EXISTS = ['skip', 'addAgain', 'replace'] as const;
export type IfExists = (typeof IF_EXISTS)[number];

export const newResourceSchema = z.strictObject(
	{
		value: z.unknown().optional(),
		reference: referenceSchema.nullish(),
		ifExists: z
			.enum(IF_EXISTS, `must be one of ${IF_EXISTS.join(', ')}`)
			.nullish()
			.describe('What to do if the reference is in use. Default: skip.'),
		priority: prioritySchema.nullish(),
		tags: tagsSchema.nullish(),
		group: groupSchema.nullish(),
		/** Not handed out before this time. */
		notBefore: momentSchema.nullish(),
		dueBy: momentSchema.nullish(),
		expiresAt: momentSchema.nullish(),
		locks: locksSchema.optional(),
		files: z
			.array(fileSchema)
			.max(LIMITS.files, `must hold at most ${LIMITS.files} files`)
			.optional(),
	},
	'must be an object with a "value" field',
);
export type NewResource = z.input<typeof newResourceSchema>;

const text = z.string();

export const createdSchema = z.object({
	id: text,
	created: z
		.boolean()
		.describe('false if the reference was in use. `id` is then the resource that has it.'),
	replaced: z.literal(true).optional().describe('That resource was waiting, and has the new data.'),
	followUp: z
		.literal(true)
		.optional()
		.describe('It was added, and waits for the one in progress with its reference.'),
});
export type Created = z.output<typeof createdSchema>;

export const actorSchema = z
	.object({
		type: z.enum(['workflow', 'person', 'apiKey', 'program', 'system']),
		name: text,
		workflowId: text.optional(),
		executionId: text.optional(),
		instanceUrl: text.optional().describe('The address of the n8n instance.'),
	})
	.meta({ id: 'Actor' });

const fileInfoSchema = z.object({
	key: text,
	fileName: text.optional(),
	mimeType: text,
	size: z.int(),
});
export type FileInfo = z.output<typeof fileInfoSchema>;
export type ResourceFile = FileInfo & { data: Buffer };

/** `runId` is null when the owner is no run. */
const heldLockSchema = z.object({
	owner: actorSchema,
	runId: text.nullable(),
	releaseAt: time.nullable(),
});
export type Lock = z.output<typeof heldLockSchema>;

export const FAILURE_KINDS = ['business', 'system', 'expired'] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

const childCountsSchema = z.object({
	parentId: text,
	total: z.int(),
	open: z.int(),
	completed: z.int(),
	failed: z.int(),
	skipped: z.int().describe('Duplicates, and those that were deleted while open.'),
	queues: z.array(text),
});
export type Children = z.output<typeof childCountsSchema>;

const reviewStateSchema = z.object({
	note: text.nullable(),
	assignee: text.nullable(),
	requestedBy: actorSchema,
	requestedAt: time,
	decision: z.enum(['approved', 'rejected']).nullable().describe('null while it waits.'),
	by: text.nullable().describe('The name of who decided.'),
	comment: text.nullable(),
	decidedAt: time.nullable(),
});
export type Review = z.output<typeof reviewStateSchema>;

export const resourceSchema = z
	.object({
		id: text,
		queue: text,
		value: z.unknown().describe('null when `valueHidden` is set.'),
		reference: text.nullable(),
		priority: z.int(),
		tags: z.array(text),
		attempt: z.int(),
		attemptsLeft: z.int().nullable().describe('Includes the attempt under way. null is unlimited.'),
		status: statusSchema,
		group: text.nullable(),
		locks: z.object({ read: heldLockSchema.nullable(), write: heldLockSchema.nullable() }),
		takenBy: text.nullable().describe('The run that has taken it.'),
		notBefore: time.nullable(),
		dueBy: time.nullable(),
		expiresAt: time.nullable(),
		/** At risk once four fifths of the time from creation to `dueBy` have passed. */
		deadline: z.enum(['atRisk', 'overdue']).nullable(),
		parentId: text.nullable(),
		files: z.array(fileInfoSchema),
		progress: z.object({ text: text.optional(), percent: z.number().optional() }).nullable(),
		reason: text.nullable().describe('Why it failed, or why its last attempt did.'),
		failureKind: z.enum(FAILURE_KINDS).nullable(),
		startedAt: time.nullable().describe('When a run first had it.'),
		finishedAt: time.nullable(),
		handlingMs: z
			.int()
			.nullable()
			.describe('How long runs have worked on it, without waits and the attempt under way.'),
		author: actorSchema,
		createdAt: time,
		editor: actorSchema,
		updatedAt: time,
		version: z.int().describe('Rises with every change.'),
		result: z.unknown().optional(),
		damaged: text.optional().describe('Says so if its value, result or files cannot be read.'),
		archived: z.literal(true).optional().describe('It is kept in the archive.'),
		sharesReference: z
			.literal(true)
			.optional()
			.describe('Its reference was added again while in use.'),
		children: childCountsSchema
			.optional()
			.describe("Those of its Split. A follow-up has its parent's, as they stood when that ended."),
		review: reviewStateSchema.optional().describe('Its latest review.'),
		supersededBy: text
			.optional()
			.describe('A newer resource of its group is worked in its place, and it ends with that one.'),
		reusable: z.literal(true).optional().describe('Its queue lends it, and it never finishes.'),
		valueHidden: z
			.literal(true)
			.optional()
			.describe("Someone else's read lock withholds the value."),
	})
	.meta({ id: 'Resource' });
export type Resource<Value = unknown> = z.output<typeof resourceSchema> & { value: Value };

/** Enough to name a resource. A whole `Resource` will do. */
export type ResourceRef = Pick<Resource, 'id' | 'queue' | 'reusable'>;

export const historyEntrySchema = z.object({
	at: time,
	event: z.enum(Object.keys(HISTORY_EVENTS) as HistoryEvent[]),
	actor: actorSchema,
	attempt: z.int().optional(),
	reason: text.optional(),
	fields: z.array(text).optional().describe('The fields that a change touched.'),
});
export type HistoryEntry = z.output<typeof historyEntrySchema>;

export const auditEntrySchema = z.object({
	id: text.describe('Pass it as `before` to read older entries.'),
	at: time,
	actor: actorSchema,
	action: text,
	queue: text.nullable(),
	details: z.record(text, z.unknown()),
});
export type AuditEntry = z.output<typeof auditEntrySchema>;
