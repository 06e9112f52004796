import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';

export const resume: Operation = {
	value: 'resume',
	name: 'Resume',
	action: 'Resume queue',
	description:
		'Hand out the resources of a queue again, after Pause or a Postpone that holds it back',
	properties: [queueLocator()],
	execute: (step) =>
		step.each(async (index) => ({ json: await (await step.queue(index)).resume() })),
};
