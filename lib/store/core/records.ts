import { damaged } from '../../model/errors';
import type { HistoryEvent } from '../../model/history-events';
import {
	isOpen,
	type Children,
	type FailureKind,
	type FileInfo,
	type HistoryEntry,
	type Lock,
	type Resource,
	type Review,
	type Status,
} from '../../model/resource';
import { decodeActor, type StoredActor } from './actors';
import {
	EXPIRED,
	OPTIONAL_FIELDS,
	OPTIONAL_NAMES,
	RANKS_PER_PRIORITY,
	RECORD_FIELDS,
	type Extra,
	type OptionalField,
	type StoredChildren,
	type StoredEvent,
	type StoredReview,
} from './layout';
import type { Codec } from './payload';
import { readTimes } from './times';

const AT_RISK_SHARE = 0.8;

type HistoryLine = [at: number, HistoryEvent, StoredActor, details?: Partial<HistoryEntry>];

/** A resource, with what the store needs to know beyond what users see. */
export interface Stored {
	resource: Resource;
	record: string;
	rank: number;
	/** When it was taken or finished. It tells one take from the next. */
	since: string;
	readLockOwner: string | undefined;
	/** The read lock was asked for by name, and does not merely come with a take. */
	isReadLockNamed: boolean;
	event?: StoredEvent;
	/** That of the Split whose `children` it shows. */
	splitToken?: number;
}

/** A script acts on it only if it has not changed since. */
export type Versioned = Pick<Resource, 'id' | 'version'>;
export const versioned = ({ resource: { id, version } }: Stored): Versioned => ({ id, version });

/** References and groups are stored escaped, so that they never hold the separator. */
export const escapeText = (text: string): string => JSON.stringify(text).slice(1, -1);
export const unescapeText = (text: string): string =>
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

/** Each field's position in a record. */
export const AT = Object.fromEntries(RECORD_FIELDS.map((name, at) => [name, at])) as Record<
	(typeof RECORD_FIELDS)[number],
	number
>;

const NO_OPTIONAL = Object.fromEntries(OPTIONAL_NAMES.map((name) => [name, null])) as Pick<
	Resource,
	OptionalField
>;
const READERS = { json: (stored: unknown) => stored, key: unescapeText, time: optionalTime };

function optionalFieldsOf(extra: Extra): typeof NO_OPTIONAL {
	const fields: Record<string, unknown> = { ...NO_OPTIONAL };
	for (const name of OPTIONAL_NAMES)
		if (extra[name] !== undefined)
			fields[name] = READERS[OPTIONAL_FIELDS[name].type](extra[name] as never);
	return fields as typeof NO_OPTIONAL;
}

const readEvent = (line: string): HistoryLine => JSON.parse(`[${line}]`) as HistoryLine;

/** Changes the free texts in `extra`, other than the list of files. */
export function mapTexts(extra: Extra, change: (text: string) => string): void {
	const { progress, approved = {}, event } = extra;
	if (extra.reason) extra.reason = change(extra.reason);
	if (progress?.text) progress.text = change(progress.text);
	for (const review of [extra.review, ...Object.values(approved)]) {
		if (review?.note) review.note = change(review.note);
		if (review?.comment) review.comment = change(review.comment);
	}
	if (event?.reason) event.reason = change(event.reason);
}

export function decodeRecord(
	id: string,
	queue: string,
	record: string,
	now: number,
	codec: Codec,
): Stored {
	const fields = record.split('\0');
	const { [AT.status]: status, [AT.taker]: taker, [AT.history]: history } = fields;
	const { [AT.left]: left, [AT.reference]: reference, [AT.extra]: extraText } = fields;
	const extra: Extra = extraText === '' ? {} : JSON.parse(extraText);
	if (extraText !== '') mapTexts(extra, codec.showText);
	const files = extra.files && codec.decryptText(extra.files);
	const [createdAt, author] = JSON.parse(fields[AT.origin]) as [number, StoredActor];
	const lastLine = history.slice(history.lastIndexOf('\n') + 1);
	const [updatedAt, lastEvent, editor] =
		lastLine === '' ? [createdAt, 'created', author] : readEvent(lastLine);
	const rank = Number(fields[AT.rank]);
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

	const { startedAt, handlingMs = null } = readTimes(history, extra);
	const isFinished = !isOpen(status as Status);
	const finishedAt = isFinished
		? (extra.earlier?.finishedAt ?? Number(fields[AT.since]))
		: undefined;
	const updated = isoTime(updatedAt);
	const iso = (time?: number): string | null => (time === updatedAt ? updated : optionalTime(time));

	const resource: Resource = {
		id,
		queue,
		value: null,
		reference: reference === '' ? null : unescapeText(reference),
		priority: rank > 0 ? 0 : Math.ceil(-rank / RANKS_PER_PRIORITY),
		tags: extra.tags ?? [],
		attempt: Number(fields[AT.attempt]),
		attemptsLeft: left === '' ? null : Number(left),
		status: status as Status,
		locks: { read: lock('read'), write: lock('write') },
		takenBy: taker || null,
		deadline: isOpen(status as Status)
			? deadline(createdAt, extra.dueBy as number | undefined, now)
			: null,
		parentId: extra.parent ?? null,
		files: files?.startsWith('[') ? (JSON.parse(files) as FileInfo[]) : [],
		progress: extra.progress ?? null,
		reason: extra.reason ?? null,
		failureKind: status === 'failed' ? (extra.failure ?? failureOfFormat1(extra, left)) : null,
		startedAt: iso(startedAt),
		finishedAt: iso(finishedAt),
		handlingMs,
		author: decodeActor(author),
		createdAt: isoTime(createdAt),
		editor: decodeActor(editor),
		updatedAt: updated,
		version: Number(fields[AT.version]),
		...(extraText === '' ? NO_OPTIONAL : optionalFieldsOf(extra)),
	};
	if (extra.files && resource.files.length === 0) resource.damaged = damaged(resource).message;
	if (extra.shares) resource.sharesReference = true;
	if (extra.split) resource.children = readChildren(id, extra.split);
	else if (extra.joined) resource.children = readChildren(extra.parent!, extra.joined);
	if (extra.review) resource.review = readReview(extra.review);
	if (extra.supersededBy) resource.supersededBy = extra.supersededBy;
	return {
		resource,
		record,
		rank,
		since: fields[AT.since],
		readLockOwner: extra.read?.owner ?? resource.locks.read?.runId ?? undefined,
		isReadLockNamed: extra.read !== undefined,
		event: extra.event,
		splitToken: (extra.split ?? extra.joined)?.token,
	};
}

/** Format 1 did not store the kind. */
function failureOfFormat1({ reason = '' }: Extra, attemptsLeft: string): FailureKind {
	if (reason === EXPIRED) return 'expired';
	return attemptsLeft === '0' || reason.startsWith('The outcome is unknown')
		? 'system'
		: 'business';
}

function readChildren(parentId: string, stored: StoredChildren): Children {
	const { total, completed, failed, skipped } = stored;
	const open = total - completed - failed - skipped;
	return {
		parentId,
		total,
		open,
		completed,
		failed,
		skipped,
		queues: Object.values(stored.queues),
	};
}

function readReview(stored: StoredReview): Review {
	const { note = null, assignee = null, decision = null, comment = null, by } = stored;
	return {
		note,
		assignee,
		requestedBy: decodeActor(stored.requestedBy),
		requestedAt: isoTime(stored.requestedAt),
		decision,
		by: by ? decodeActor(by).name : null,
		comment,
		decidedAt: optionalTime(stored.decidedAt),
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
export function decodeHistory(record: string, codec: Codec): HistoryEntry[] {
	const { [AT.origin]: origin, [AT.history]: history } = record.split('\0');
	const [createdAt, author] = JSON.parse(origin) as [number, StoredActor];
	const events: HistoryLine[] = [
		[createdAt, 'created', author],
		...history.split('\n').slice(1).map(readEvent),
	];
	return events.map(([at, event, actor, details]) => ({
		at: isoTime(at),
		event,
		actor: decodeActor(actor),
		...details,
		...(details?.reason && { reason: codec.showText(details.reason) }),
	}));
}
