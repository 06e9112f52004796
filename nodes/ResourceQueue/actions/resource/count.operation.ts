import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';
import { conditionFields, reportUnjudged, whereOf } from './conditions';

export const count: Operation = {
	value: 'count',
	name: 'Count',
	action: 'Count resources',
	description: 'Count the resources of a queue, of any status, or those that match conditions',
	properties: [queueLocator(), ...conditionFields()],
	execute: (step) =>
		step.each(async (index) => {
			const where = await whereOf(step, index);
			const queue = await step.queue(index);
			if (where.conditions.length > 0) {
				const key = JSON.stringify([queue.name, where]);
				const tally = await step.once(key, () => queue.tally(where));
				return { json: { queue: queue.name, count: tally.count, ...reportUnjudged(step, tally) } };
			}
			const { total, ...counts } = await step.once(queue.name, () => queue.counts());
			return { json: { queue: queue.name, count: total, ...counts } };
		}),
};
