import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';

export const pause: Operation = {
	value: 'pause',
	name: 'Pause',
	action: 'Pause queue',
	description: 'Stop handing out resources. New ones are still accepted.',
	properties: [queueLocator()],
	execute: (step) =>
		step.each(async (index) => ({ json: await (await step.queue(index)).pause() })),
};
