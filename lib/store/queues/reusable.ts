// What a reusable queue cannot do, in words.
import { invalidInput, QueueError, quote } from '../../model/errors';
import { counted } from '../../model/limits';

/** For a script's refusal `notReusable`. */
export function explainNotReusable({ why, ...facts }: Record<string, unknown>): QueueError {
	const [name, some] = [quote(String(facts.name)), counted(Number(facts.count), 'resource')];
	switch (why) {
		case 'hasFailedQueue':
			return invalidInput(
				`The queue ${name} cannot both be reusable and have a queue for failed resources, because its resources never fail`,
				'Remove one of the two settings.',
			);
		case 'receivesFailed':
			return invalidInput(
				`The queue ${name} cannot both be reusable and receive the failed resources of ${quote(String(facts.other))}, because it would lend them`,
				'Send the failed resources to another queue.',
			);
		case 'takenWhole':
			return invalidInput(
				`The queue ${name} is reusable, so it lends no whole groups`,
				'Borrow its resources one by one, or several with a count.',
			);
		case 'inProgress':
			return new QueueError(
				'conflict',
				`Reusable cannot be switched while the queue ${name} has ${some} in progress`,
				'Pause the queue and let the runs end, or put those resources back in the console.',
			);
		case 'finished':
			return new QueueError(
				'conflict',
				`The queue ${name} cannot become reusable, because it has ${some} Completed or Failed`,
				'Put them back in the queue or delete them first, or create another queue.',
			);
		case 'children':
			return new QueueError(
				'conflict',
				`The queue ${name} cannot become reusable, because it has children of a Split, which would never finish`,
				'Let them finish or delete them first, or create another queue.',
			);
		default:
			return new QueueError(
				'conflict',
				`The queue ${name} cannot become reusable, because it has ${some} with Expires At`,
				'Delete them first, or create another queue.',
			);
	}
}

export const neverFinishes = (queue: string, what: string, fix: string): QueueError =>
	invalidInput(`The queue ${quote(queue)} is reusable, so its resources cannot ${what}`, fix);
