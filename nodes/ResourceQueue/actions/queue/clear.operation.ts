import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';

export const clear: Operation = {
	value: 'clear',
	name: 'Clear',
	action: 'Clear queue',
	description: 'Delete every resource that no running workflow holds, and keep the queue',
	properties: [queueLocator()],
	execute: (step) =>
		step.each(async (index) => {
			const queue = await step.queue(index);
			const { done, skipped } = await step.once(queue.name, () => queue.clear());
			return { json: { queue: queue.name, deleted: done, skipped } };
		}),
};
