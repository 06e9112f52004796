import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';

export const deleteQueue: Operation = {
	value: 'delete',
	name: 'Delete',
	action: 'Delete queue',
	description: 'Delete a queue with all its resources',
	properties: [queueLocator()],
	execute: (step) =>
		step.each(async (index) => {
			const queue = await step.queue(index);
			const { name, counts } = await step.once(queue.name, () => queue.deleteQueue());
			return { json: { queue: name, deleted: true, resources: counts.total } };
		}),
};
