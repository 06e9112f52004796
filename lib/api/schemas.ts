// Shapes that several routes share. The answers describe the model's types for the OpenAPI
// document, and the compiler holds each to its type.
import { z } from 'zod';
import type { Actor } from '../model/actor';
import { boundedText } from '../model/fields';
import { LIMITS } from '../model/limits';
import {
	queueNameSchema,
	queueSettingsSchema,
	type QueueCounts,
	type QueueInfo,
} from '../model/queue';
import {
	newResourceSchema,
	statusSchema,
	type Created,
	type HistoryEntry,
	type HistoryEvent,
	type Resource,
} from '../model/resource';

export const nothing = z.strictObject({});
export const inQueue = z.strictObject({ queue: queueNameSchema });
export const idSchema = boundedText(200).min(1, 'must not be empty');
export const oneResource = inQueue.extend({ id: idSchema });

const fileSchema = newResourceSchema.shape.files.unwrap().element.extend({
	data: z
		.string('must be Base64 text')
		.refine((text) => !/[^\w+/=\s-]/.test(text), 'must be Base64 text')
		.describe('The bytes, in Base64.')
		.transform((text) => Buffer.from(text, 'base64')),
});

/** A new resource as JSON carries it. */
export const postedResourceSchema = newResourceSchema.extend({
	files: z
		.array(fileSchema)
		.max(LIMITS.files, `must hold at most ${LIMITS.files} files`)
		.optional(),
});

export const time = z.iso.datetime();
const text = z.string();
const count = z.int();

export const actorSchema = z
	.object({
		type: z.enum(['workflow', 'person', 'apiKey', 'program', 'system']),
		name: text,
		workflowId: text.optional(),
		executionId: text.optional(),
		instanceUrl: text.optional(),
	})
	.meta({ id: 'Actor' }) satisfies z.ZodType<Actor>;

const lock = z
	.object({ owner: actorSchema, runId: text.nullable(), releaseAt: time.nullable() })
	.nullable();

export const resourceSchema: z.ZodType<Resource> = z
	.object({
		id: text,
		queue: text,
		value: z.unknown(),
		reference: text.nullable(),
		priority: count,
		tags: z.array(text),
		attempt: count,
		attemptsLeft: count.nullable(),
		status: statusSchema,
		group: text.nullable(),
		locks: z.object({ read: lock, write: lock }),
		takenBy: text.nullable(),
		notBefore: time.nullable(),
		dueBy: time.nullable(),
		expiresAt: time.nullable(),
		deadline: z.enum(['atRisk', 'overdue']).nullable(),
		parentId: text.nullable(),
		files: z.array(z.object({ key: text, fileName: text.optional(), mimeType: text, size: count })),
		progress: z.object({ text: text.optional(), percent: z.number().optional() }).nullable(),
		reason: text.nullable(),
		author: actorSchema,
		createdAt: time,
		editor: actorSchema,
		updatedAt: time,
		version: count,
		result: z.unknown().optional(),
		valueHidden: z.literal(true).optional(),
	})
	.meta({ id: 'Resource' });

export const createdSchema: z.ZodType<Created> = z.object({ id: text, created: z.boolean() });

export const historyEntrySchema: z.ZodType<HistoryEntry> = z.object({
	at: time,
	event: text as z.ZodType<HistoryEvent>,
	actor: actorSchema,
	attempt: count.optional(),
	reason: text.optional(),
	fields: z.array(text).optional(),
});

export const countsSchema = z
	.object({
		new: count,
		inProgress: count,
		completed: count,
		failed: count,
		total: count,
		ready: count,
		held: count,
		delayed: count,
		retrying: count,
		overdue: count,
	})
	.meta({ id: 'Counts' }) satisfies z.ZodType<QueueCounts>;

export const queueInfoSchema = z.object({
	id: text,
	name: text,
	...queueSettingsSchema.required().shape,
	createdAt: time,
	changedAt: time,
	counts: countsSchema,
	nextDueAt: time.nullable(),
	oldestReadyAt: time.nullable(),
}) satisfies z.ZodType<QueueInfo>;
