export type ErrorCode =
	| 'invalidInput'
	| 'limitExceeded'
	| 'queueNotFound'
	| 'resourceNotFound'
	| 'conditionNotFound'
	| 'resourceFinished'
	| 'notFailed'
	| 'notTaken'
	| 'referenceReused'
	| 'superseded'
	| 'locked'
	| 'revoked'
	| 'conflict'
	| 'contradiction'
	| 'setAside'
	| 'itemLost'
	| 'runEnded'
	| 'timeout'
	| 'cancelled'
	| 'clientClosed'
	| 'redisUnreachable'
	| 'redisAuth'
	| 'redisTls'
	| 'redisDenied'
	| 'redisTooOld'
	| 'redisFull'
	| 'redisEvicts'
	| 'redisUnsafe'
	| 'redisError'
	| 'encryptionKey'
	| 'damaged'
	| 'archiveUnreachable'
	| 'archiveNotSet'
	| 'archiveError'
	| 'newerFormat';

/** Every error that the product raises on purpose. `message` is the problem, then the fix. */
export class QueueError extends Error {
	override readonly name = 'QueueError';

	constructor(
		readonly code: ErrorCode,
		/** What happened. */
		readonly problem: string,
		/** What to do about it. */
		readonly fix: string,
		/** The position of the entry at fault, from 0, when a list was given. */
		readonly index?: number,
	) {
		super(`${index === undefined ? '' : `Item ${index + 1}: `}${problem}. ${fix}`);
	}

	at(index: number): QueueError {
		return new QueueError(this.code, this.problem, this.fix, index);
	}
}

/** A long list of resources was stopped after some of them had been added. */
export class PartlyAdded extends QueueError {}

/** Throw this from a worker's handler to fail the resource for good, with no retry. */
export class FinalFailure extends Error {
	override readonly name = 'FinalFailure';
}

export function hasCode(error: unknown, code: ErrorCode): boolean {
	return error instanceof QueueError && error.code === code;
}

export const isOfArchive = (error: unknown): boolean =>
	error instanceof QueueError && error.code.startsWith('archive');

/** Anything can be thrown, and not everything can be turned into text by `String`. */
export function messageOf(error: unknown): string {
	const message = (error as { message?: unknown } | null | undefined)?.message ?? error;
	if (typeof message !== 'object') return String(message);
	try {
		return JSON.stringify(message) ?? '';
	} catch {
		return 'An error with no message';
	}
}

/** Users' text inside a message: quoted, and short enough to read. */
export function quote(text: string): string {
	return `"${text.length > 140 ? `${text.slice(0, 140)}…` : text}"`;
}

export const invalidInput = (problem: string, fix: string): QueueError =>
	new QueueError('invalidInput', problem, fix);

export const limitExceeded = (problem: string, fix: string): QueueError =>
	new QueueError('limitExceeded', problem, fix);

export const resourceNotFound = ({ id, queue }: { id: string; queue: string }): QueueError =>
	new QueueError(
		'resourceNotFound',
		`Resource ${id.slice(0, 40)} in the queue ${quote(queue)} does not exist`,
		'Check the ID and the queue. It may have been deleted.',
	);

export const damaged = ({ id, queue }: { id: string; queue: string }): QueueError =>
	new QueueError(
		'damaged',
		`Resource ${id} in the queue ${quote(queue)} is damaged: what is stored of it has been altered, and cannot be decrypted`,
		'Restore it from a backup, or delete the resource and add it again.',
	);

export const runEnded = (): QueueError =>
	new QueueError(
		'runEnded',
		'This run has ended, was stopped or lost its lease, so it can no longer change resources',
		'What it held has gone back to the queue. Start a new run.',
	);

export const cannotWatch = (reusableQueue: string): QueueError =>
	invalidInput(
		`The queue ${quote(reusableQueue)} is reusable, so a trigger on it would start runs for ever`,
		'Let the trigger watch the queue that has the work, and borrow from this one with Get Next.',
	);
