import { z } from 'zod';
import type { Actor } from './actor';
import {
	boundedText,
	groupSchema,
	momentSchema,
	prioritySchema,
	referenceSchema,
	tagsSchema,
} from './fields';
import { LIMITS } from './limits';

export const STATUSES = ['new', 'inProgress', 'completed', 'failed'] as const;
export const OPEN_STATUSES = ['new', 'inProgress'] as const;
export const statusSchema = z.enum(STATUSES, `must be one of ${STATUSES.join(', ')}`);
export type Status = z.output<typeof statusSchema>;

export const isOpen = (status: Status): boolean => status === 'new' || status === 'inProgress';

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

export const newResourceSchema = z.strictObject(
	{
		value: z.unknown().optional(),
		reference: referenceSchema.nullish(),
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

export interface Created {
	id: string;
	/** False when the reference was already in use; `id` is then the resource that has it. */
	created: boolean;
}

export interface FileInfo {
	key: string;
	fileName?: string;
	mimeType: string;
	size: number;
}
export type ResourceFile = FileInfo & { data: Buffer };

export interface Lock {
	owner: Actor;
	/** The run that owns the lock; null when it is not a run's. */
	runId: string | null;
	releaseAt: string | null;
}

export interface Resource<Value = unknown> {
	id: string;
	queue: string;
	/** null when `valueHidden` is set. */
	value: Value;
	reference: string | null;
	priority: number;
	tags: string[];
	attempt: number;
	/** Includes the attempt under way. null is unlimited. */
	attemptsLeft: number | null;
	status: Status;
	group: string | null;
	locks: { read: Lock | null; write: Lock | null };
	/** The run that has taken it. */
	takenBy: string | null;
	notBefore: string | null;
	dueBy: string | null;
	expiresAt: string | null;
	/** At risk once four fifths of the time from creation to `dueBy` have passed. */
	deadline: 'atRisk' | 'overdue' | null;
	parentId: string | null;
	files: FileInfo[];
	progress: { text?: string; percent?: number } | null;
	/** Why it failed, or why its last attempt did. */
	reason: string | null;
	author: Actor;
	createdAt: string;
	editor: Actor;
	updatedAt: string;
	/** Rises with every change. */
	version: number;
	result?: unknown;
	/** Set when someone else's read lock withholds the value. */
	valueHidden?: true;
}

/** Enough to name a resource. A whole `Resource` will do. */
export interface ResourceRef {
	id: string;
	queue: string;
}

export type HistoryEvent =
	| 'created'
	| 'taken'
	| 'started'
	| 'read'
	| 'modified'
	| 'unlocked'
	| 'givenBack'
	| 'postponed'
	| 'attemptFailed'
	| 'completed'
	| 'failed'
	| 'retried'
	| 'edited';

export interface HistoryEntry {
	at: string;
	event: HistoryEvent;
	actor: Actor;
	attempt?: number;
	reason?: string;
	/** The fields that a change touched. */
	fields?: string[];
}

export interface AuditEntry {
	/** Pass it as `before` to read older entries. */
	id: string;
	at: string;
	actor: Actor;
	action: string;
	queue: string | null;
	details: Record<string, unknown>;
}
