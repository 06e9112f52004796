import type { IDataObject } from 'n8n-workflow';
import { limitFields, limitOf } from '../../limit';
import type { Operation } from '../../operation';

export const getMany: Operation = {
	value: 'getMany',
	name: 'Get Many',
	action: 'Get many queues',
	description: 'List the queues with their settings and counts',
	properties: [...limitFields],
	execute: (step) =>
		step.each(async (index) => {
			const limit = limitOf(step, index);
			const queues = await step.once('', () => step.client.listQueues());
			return queues
				.filter(({ droppedEvents }) => droppedEvents === null)
				.slice(0, limit)
				.map((queue) => ({ json: { ...queue } as unknown as IDataObject }));
		}),
};
