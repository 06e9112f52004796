import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';
import { settingsField, settingsOf } from './fields';

export const update: Operation = {
	value: 'update',
	name: 'Update',
	action: 'Update queue',
	description: 'Change the settings of a queue',
	properties: [
		queueLocator(),
		settingsField({ displayName: 'Settings to Change', placeholder: 'Add setting' }),
	],
	execute: (step) =>
		step.each(async (index) => {
			const settings = settingsOf(step.options(index));
			return { json: await (await step.queue(index)).update(settings) };
		}),
};
