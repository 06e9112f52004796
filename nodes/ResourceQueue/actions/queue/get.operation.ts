import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';

export const get: Operation = {
	value: 'get',
	name: 'Get',
	action: 'Get queue',
	description: 'Get the settings and counts of a queue',
	properties: [queueLocator()],
	execute: (step) => step.each(async (index) => ({ json: await (await step.queue(index)).info() })),
};
