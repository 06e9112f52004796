import type { Actor } from '../model/actor';
import type {
	FileInfo,
	HistoryEntry,
	HistoryEvent,
	Lock,
	Resource,
	Status,
} from '../model/resource';
import type { Reply } from './transport';

/** A rank is `arrival - priority * RANKS_PER_PRIORITY`, so the lowest rank goes first. */
export const RANKS_PER_PRIORITY = 9e9;
const AT_RISK_SHARE = 0.8;

type StoredActor = [
	Actor['type'],
	name: string,
	workflowId?: string,
	executionId?: string,
	instanceUrl?: string,
];
type StoredEvent = [at: number, HistoryEvent, StoredActor, details?: Partial<HistoryEntry>];

interface StoredLock {
	owner: string;
	actor: string;
	run?: boolean;
	releaseAt?: number;
}

/** The rare fields of a record; lua/includes/records.lua describes them. */
interface Extra {
	read?: StoredLock;
	write?: StoredLock;
	freed?: 'read' | 'write';
	tags?: string[];
	group?: string;
	notBefore?: number;
	dueBy?: number;
	expiresAt?: number;
	parent?: string;
	files?: string;
	progress?: Resource['progress'];
	reason?: string;
}

/** A resource, with what the store needs to know beyond what users see. */
export interface Stored {
	resource: Resource;
	rank: number;
	/** When it was taken or finished. It tells one take from the next. */
	since: string;
	readLockOwner: string | undefined;
	/** The read lock was asked for by name, and does not merely come with a take. */
	isReadLockNamed: boolean;
}

export function encodeActor({ type, name, workflowId, executionId, instanceUrl }: Actor): string {
	const parts = [type, name.slice(0, 200), workflowId ?? '', executionId ?? '', instanceUrl ?? ''];
	while (parts.length > 2 && parts.at(-1) === '') parts.pop();
	return JSON.stringify(parts);
}

export function decodeActor(stored: string | StoredActor): Actor {
	const [type, name, workflowId, executionId, instanceUrl] =
		typeof stored === 'string' ? (JSON.parse(stored) as StoredActor) : stored;
	const actor: Actor = { type, name };
	if (workflowId) actor.workflowId = workflowId;
	if (executionId) actor.executionId = executionId;
	if (instanceUrl) actor.instanceUrl = instanceUrl;
	return actor;
}

/** References and groups are stored escaped, so that they never hold the separator. */
export const escapeText = (text: string): string => JSON.stringify(text).slice(1, -1);
const unescapeText = (text: string): string =>
	text.includes('\\') ? (JSON.parse(`"${text}"`) as string) : text;

let lastTime = NaN;
let lastIso = '';

/** Resources in one reply mostly share their times, and formatting a date is slow. */
export function isoTime(time: number): string {
	if (time !== lastTime) lastIso = new Date((lastTime = time)).toISOString();
	return lastIso;
}

export const optionalTime = (time: number | undefined): string | null =>
	time === undefined ? null : new Date(time).toISOString();

const readEvent = (line: string): StoredEvent => JSON.parse(`[${line}]`) as StoredEvent;

/** The resources that a script showed. One that has been deleted since is left out. */
export function decodeShown(reply: Reply<unknown>, queueName: string): Stored[] {
	const found: Stored[] = [];
	reply.shown?.forEach((id, index) => {
		const record = reply.records[index];
		if (!record) return;
		const stored = decodeRecord(id, queueName, record, reply.now);
		const [value, result] = [reply.values[index], reply.results[index]];
		if (value) stored.resource.value = JSON.parse(value);
		if (result) stored.resource.result = JSON.parse(result);
		found.push(stored);
	});
	return found;
}

export function decodeRecord(id: string, queue: string, record: string, now: number): Stored {
	const [
		status,
		rankText,
		version,
		attempt,
		left,
		,
		taker,
		since,
		reference,
		origin,
		extraText,
		history,
	] = record.split('\0');
	const extra: Extra = extraText === '' ? {} : JSON.parse(extraText);
	const [createdAt, author] = JSON.parse(origin) as [number, StoredActor];
	const lastLine = history.slice(history.lastIndexOf('\n') + 1);
	const [updatedAt, lastEvent, editor] =
		lastLine === '' ? [createdAt, 'created', author] : readEvent(lastLine);
	const rank = Number(rankText);
	const holder =
		taker === '' ? undefined : lastEvent === 'taken' ? editor : findTaker(history, editor);

	const lock = (kind: 'read' | 'write'): Lock | null => {
		const own = extra[kind];
		if (own)
			return {
				owner: decodeActor(own.actor),
				runId: own.run ? own.owner : null,
				releaseAt: optionalTime(own.releaseAt),
			};
		return holder && extra.freed !== kind
			? { owner: decodeActor(holder), runId: taker, releaseAt: null }
			: null;
	};

	const resource: Resource = {
		id,
		queue,
		value: null,
		reference: reference === '' ? null : unescapeText(reference),
		priority: rank > 0 ? 0 : Math.ceil(-rank / RANKS_PER_PRIORITY),
		tags: extra.tags ?? [],
		attempt: Number(attempt),
		attemptsLeft: left === '' ? null : Number(left),
		status: status as Status,
		group: extra.group === undefined ? null : unescapeText(extra.group),
		locks: { read: lock('read'), write: lock('write') },
		takenBy: taker || null,
		notBefore: optionalTime(extra.notBefore),
		dueBy: optionalTime(extra.dueBy),
		expiresAt: optionalTime(extra.expiresAt),
		deadline:
			status === 'new' || status === 'inProgress' ? deadline(createdAt, extra.dueBy, now) : null,
		parentId: extra.parent ?? null,
		files: extra.files ? (JSON.parse(extra.files) as FileInfo[]) : [],
		progress: extra.progress ?? null,
		reason: extra.reason ?? null,
		author: decodeActor(author),
		createdAt: isoTime(createdAt),
		editor: decodeActor(editor),
		updatedAt: isoTime(updatedAt),
		version: Number(version),
	};
	return {
		resource,
		rank,
		since,
		readLockOwner: extra.read?.owner ?? resource.locks.read?.runId ?? undefined,
		isReadLockNamed: extra.read !== undefined,
	};
}

function findTaker(history: string, fallback: StoredActor): StoredActor {
	const events = history.split('\n').slice(1).map(readEvent);
	const taking = events.findLast(([, event]) => event === 'taken' || event === 'started');
	// The take may have dropped out of a long history, in which only the taker modifies.
	return (taking ?? events.findLast(([, event]) => event === 'modified'))?.[2] ?? fallback;
}

function deadline(createdAt: number, dueBy: number | undefined, now: number): Resource['deadline'] {
	if (dueBy === undefined) return null;
	if (now >= dueBy) return 'overdue';
	return now >= createdAt + (dueBy - createdAt) * AT_RISK_SHARE ? 'atRisk' : null;
}

/** Oldest first. */
export function decodeHistory(record: string): HistoryEntry[] {
	const [origin, , history] = record.split('\0').slice(9);
	const [createdAt, author] = JSON.parse(origin) as [number, StoredActor];
	const events: StoredEvent[] = [
		[createdAt, 'created', author],
		...history.split('\n').slice(1).map(readEvent),
	];
	return events.map(([at, event, actor, details]) => ({
		at: isoTime(at),
		event,
		actor: decodeActor(actor),
		...details,
	}));
}
