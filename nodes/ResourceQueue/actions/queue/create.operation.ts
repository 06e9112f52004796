import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';
import { settingsField, settingsOf } from './fields';

export const create: Operation = {
	value: 'create',
	name: 'Create',
	action: 'Create queue',
	description: 'Create a queue. One that exists already is kept as it is.',
	properties: [queueLocator({ default: { mode: 'name', value: '' } }), settingsField()],
	execute: (step) =>
		step.each(async (index) => ({
			json: await step.client.createQueue(step.queueName(index), settingsOf(step.options(index))),
		})),
};
