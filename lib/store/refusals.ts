import { describeActor } from '../model/actor';
import { QueueError, quote } from '../model/errors';
import { decodeActor, decodeRecord, isoTime } from './codec';
import type { RefusalFacts } from './transport';

/** Puts a script's refusal into words. */
export function explainRefusal(facts: RefusalFacts, queueName = ''): QueueError {
	const resource = `Resource ${String(facts.id).slice(0, 40)} in the queue ${quote(queueName)}`;
	switch (facts.code) {
		case 'resourceNotFound':
			return new QueueError(
				facts.code,
				`${resource} does not exist`,
				'Check the ID and the queue. It may have been deleted.',
			);
		case 'resourceFinished':
			return new QueueError(
				facts.code,
				`${resource} has already ${String(facts.status)}`,
				'A finished resource cannot be changed. Put it back in the queue first, with Retry or in the console.',
			);
		case 'notFailed':
			return new QueueError(
				facts.code,
				`${resource} has not failed`,
				'Only a failed resource can be retried.',
			);
		case 'referenceReused':
			return new QueueError(
				facts.code,
				`${resource} cannot go back, because resource ${String(facts.other)} now has its reference`,
				'Let the other resource stand, or delete it first.',
			);
		case 'locked':
			return new QueueError(
				facts.code,
				`${resource} is locked by ${describeHolder(facts)}`,
				'Try again later, allow a longer wait, or release it in the console.',
			);
		case 'notOwnLock':
			return new QueueError(
				'locked',
				`${resource} is locked by ${describeHolder(facts)}, and only the run that set a lock can lift it`,
				'Wait until the lock lifts, or release it in the console.',
			);
		case 'paused':
			return new QueueError(
				'conflict',
				`${resource} cannot be taken, because the queue is paused`,
				'Resume the queue first.',
			);
		case 'outOfTurn':
			return new QueueError(
				'conflict',
				`${resource} cannot be taken, because another of its group goes first`,
				'Let the queue hand it out in its turn.',
			);
		case 'revoked':
			return new QueueError(
				facts.code,
				`${resource} was taken from this run by ${describeActor(decodeActor(String(facts.by)))} at ${isoTime(Number(facts.at))}`,
				'This run can no longer change it.',
			);
		case 'takenAgain':
			return new QueueError(
				'revoked',
				`${resource} went back to the queue after this handler was given it`,
				'This handler can no longer change it.',
			);
		case 'conflict':
			return new QueueError(
				facts.code,
				`${resource} was changed by someone else in the meantime`,
				'Load it again and repeat your change.',
			);
		case 'contradiction':
			return new QueueError(
				facts.code,
				`${resource} was already closed as ${String(facts.status)}`,
				'Close each resource once: with Complete or with Fail, not both.',
			);
		case 'handedOff':
			return new QueueError(
				'contradiction',
				`${resource} was closed by another run, which made a hand-off of its own`,
				'Nothing was handed off now. If this work is needed too, add it with Create.',
			);
		case 'runEnded':
			return new QueueError(
				facts.code,
				'This run has ended, was stopped or lost its lease, so it can no longer change resources',
				'What it held has gone back to the queue. Start a new run.',
			);
		case 'queueFull':
			return new QueueError(
				'limitExceeded',
				`The queue ${quote(queueName)} has used all of its 9 billion IDs`,
				'Create a new queue.',
			);
		default:
			return new QueueError(
				'redisError',
				`A script refused the request (${facts.code})`,
				'Try again.',
			);
	}
}

function describeHolder({ id, record, kind }: RefusalFacts): string {
	const { locks } = decodeRecord(String(id), '', String(record), 0).resource;
	const lock = (kind === 'read' ? locks.read : locks.write) ?? locks.read;
	if (!lock) return 'another run';
	return describeActor(lock.owner) + (lock.releaseAt ? ` until ${lock.releaseAt}` : '');
}
