import { describeActor } from '../../model/actor';
import {
	type ErrorCode,
	invalidInput,
	limitExceeded,
	QueueError,
	quote,
	resourceNotFound,
	runEnded,
} from '../../model/errors';
import { formatCount, LIMITS } from '../../model/limits';
import { explainNotReusable } from '../queues/reusable';
import type { KeyLack, RefusalFacts } from '../redis/transport';
import { keyError } from './key-errors';
import { Codec } from './payload';
import { decodeActor } from './actors';
import { decodeRecord, isoTime } from './records';

/** A script's refusals about one resource: the error's code, what is so with the resource, and the fix. */
const ABOUT_RESOURCE: Record<string, (facts: RefusalFacts) => [ErrorCode, string, string]> = {
	resourceFinished: ({ status }) => [
		'resourceFinished',
		`has already ${String(status)}`,
		'A finished resource cannot be changed. Put it back in the queue first, with Retry or in the console.',
	],
	reusable: () => [
		'invalidInput',
		'cannot be completed or failed, because that queue is reusable',
		'Give it back with Unlock, rest it with Postpone, or delete it. It also goes back when the run ends.',
	],
	noResult: () => [
		'invalidInput',
		'will never have a result, because that queue is reusable',
		'Do not wait for one.',
	],
	notFailed: () => ['notFailed', 'has not failed', 'Only a failed resource can be retried.'],
	referenceReused: ({ other }) => [
		'referenceReused',
		`cannot go back, because resource ${String(other)} now has its reference`,
		'Let the other resource stand, or delete it first.',
	],
	superseded: ({ other }) => [
		'superseded',
		`cannot be worked on, because the newer resource ${String(other)} of its group has superseded it`,
		'Retry the newest of the group, if that has failed. To have this older data worked on all the same, add it again with Create.',
	],
	locked: (facts) => [
		'locked',
		`is locked by ${describeHolder(facts)}`,
		'Try again later, allow a longer wait, or release it in the console.',
	],
	notOwnLock: (facts) => [
		'locked',
		`is locked by ${describeHolder(facts)}, and only the run that set a lock can lift it`,
		'Wait until the lock lifts, or release it in the console.',
	],
	paused: () => [
		'conflict',
		'cannot be taken, because the queue is paused',
		'Resume the queue first.',
	],
	rewritten: () => [
		'conflict',
		'has been given a new value since this execution got it',
		'Let the queue hand it out again.',
	],
	outOfTurn: () => [
		'conflict',
		'cannot be taken, because its group has no room for it now, or another with its reference goes first',
		'Let the queue hand it out in its turn.',
	],
	revoked: ({ by, at }) => [
		'revoked',
		`was taken from this run by ${describeActor(decodeActor(String(by)))} at ${isoTime(Number(at))}`,
		'This run can no longer change it.',
	],
	setAside: ({ aside }) => [
		'setAside',
		aside
			? `waits for ${aside === 'review' ? 'a person to review it' : 'its children'}`
			: 'was ended by its children or by a reviewer',
		aside === 'children'
			? 'It ends by itself when they have. Nothing after Split needs to close it.'
			: aside
				? 'Go on with it only once it has been approved and handed out again.'
				: 'If it must be done again, put it back in the queue.',
	],
	alreadySplit: () => [
		'contradiction',
		'has already been split by this run, into other children',
		'Split each resource once. One Split can put children in several queues.',
	],
	notInReview: ({ decision, by }) => [
		'conflict',
		decision
			? `has already been ${String(decision)} by ${describeActor(decodeActor(String(by)))}`
			: 'does not wait for a review',
		'Load the reviews again.',
	],
	noGroup: () => [
		'invalidInput',
		'has no group to hold back',
		'Give the resources a group when you create them, or hold back the whole queue.',
	],
	notTaken: () => ['notTaken', 'is not in the hands of this run', 'Take it first.'],
	takenAgain: () => [
		'revoked',
		'went back to the queue after this handler was given it',
		'This handler can no longer change it.',
	],
	conflict: () => [
		'conflict',
		'was changed by someone else in the meantime',
		'Load it again and repeat your change.',
	],
	contradiction: ({ status }) => [
		'contradiction',
		`was already closed as ${String(status)}`,
		'Close each resource once: with Complete or with Fail, not both.',
	],
	handedOff: () => [
		'contradiction',
		'was closed by another run, which made a hand-off of its own',
		'Nothing was handed off now. If this work is needed too, add it with Create.',
	],
};

/** Puts a script's refusal into words. */
export const onlyForEvents = (consequence: string): QueueError =>
	invalidInput(
		`A queue of such a name is kept for a trigger's events, so ${consequence}`,
		'Use a queue of your own.',
	);

export function explainRefusal(facts: RefusalFacts, queue = ''): QueueError {
	const id = String(facts.id).slice(0, 40);
	if (facts.code === 'resourceNotFound') return resourceNotFound({ id, queue });
	if (facts.code === 'lacksKey') return keyError(facts.why as KeyLack);
	if (facts.code === 'runEnded') return runEnded();
	if (facts.code === 'eventQueue') return onlyForEvents('nothing can be added to it');
	if (facts.code === 'queueFull')
		return limitExceeded(
			`The queue ${quote(queue)} has used all of its 9 billion IDs`,
			'Create a new queue.',
		);
	if (facts.code === 'neverFinishes')
		return invalidInput(
			`The queue ${quote(String(facts.name))} is reusable, so its resources never finish and cannot be split or reviewed`,
			'Use a queue that is not reusable.',
		);
	if (facts.code === 'notReusable') return explainNotReusable(facts);
	if (facts.code === 'fewerSlots')
		return invalidInput(
			`This run already holds ${quote(String(facts.name))} as one of ${Number(facts.held)}, and cannot lower that to ${Number(facts.asked)}`,
			'Give the same number of slots in both places, or release it first.',
		);
	if (facts.code === 'tooManySlotNames')
		return limitExceeded(
			`One run can hold or await at most ${formatCount(LIMITS.slotNames)} names`,
			'Release some first.',
		);
	if (facts.code === 'tooManyBranches')
		return limitExceeded(
			`At most ${LIMITS.slotBranches} sub-workflows of one execution can hold or await ${quote(String(facts.name))} side by side`,
			'Call fewer at a time, or do not wait for them.',
		);
	if (facts.code === 'failedQueueLoop') {
		const [name, target] = [quote(String(facts.name)), quote(String(facts.target))];
		return invalidInput(
			`What fails in ${target} comes back to ${name}, so failed resources would go round for ever`,
			`Choose another failed queue for ${name}, or change that of ${target}.`,
		);
	}
	const [code, state, fix] = ABOUT_RESOURCE[facts.code]?.(facts) ?? [];
	if (!code)
		return new QueueError(
			'redisError',
			`A script refused the request (${facts.code})`,
			'Try again.',
		);
	return new QueueError(code, `Resource ${id} in the queue ${quote(queue)} ${state}`, fix!);
}

function describeHolder({ id, record, kind }: RefusalFacts): string {
	const { locks } = decodeRecord(String(id), '', String(record), 0, Codec.plain).resource;
	const lock = (kind === 'read' ? locks.read : locks.write) ?? locks.read;
	if (!lock) return 'another run';
	return describeActor(lock.owner) + (lock.releaseAt ? ` until ${lock.releaseAt}` : '');
}

export const unfinishedRestore = (): QueueError =>
	new QueueError(
		'redisUnreachable',
		'The queues are being restored from a backup, or that restore was interrupted',
		'Wait for it, or run "resource-queue restore" again.',
	);

export const newerFormat = (format: number): QueueError =>
	new QueueError(
		'newerFormat',
		`The queues in this Redis are stored in format ${format}, by a newer version of this package`,
		'Update n8n-nodes-resource-queue on this host.',
	);
