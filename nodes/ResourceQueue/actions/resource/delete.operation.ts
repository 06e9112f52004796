import { invalidInput } from '../../../../lib/model/errors';
import { rememberedRunOf } from '../../../shared/n8n/memory';
import type { Operation } from '../../operation';
import type { Answer, Step } from '../../step';
import { conditionFields, reportUnjudged, whereOf } from './conditions';
import { lockWaitOf, lockWaitOption, optionsField } from './options';
import { eachTarget, targetFields } from './target';

function deleteMatches(step: Step): Promise<Answer[]> {
	return step.each(async (index) => {
		const where = await whereOf(step, index);
		if (where.conditions.length === 0) {
			throw invalidInput(
				'No condition is given, so every resource would be deleted',
				'Add a condition. To empty the queue, use the Clear operation of Queue.',
			);
		}
		const wait = lockWaitOf(step, index);
		const queue = await step.queue(index);
		const key = JSON.stringify([queue.name, where]);
		const { done, skipped, notCompared } = await step.once(key, () =>
			queue.deleteWhere(where, wait),
		);
		return {
			json: { queue: queue.name, deleted: done, skipped, ...reportUnjudged(step, { notCompared }) },
		};
	});
}

function deleteTargets(step: Step): Promise<Answer[]> {
	return eachTarget(step, ({ id, queue, viewer }, index) =>
		step.once(`delete ${id}`, async () => {
			const deleted = await (await viewer()).queue(queue).delete(id, lockWaitOf(step, index));
			delete rememberedRunOf(step.context, step.client)?.held?.[id];
			return { id, queue, deleted };
		}),
	);
}

export const deleteResource: Operation = {
	value: 'delete',
	name: 'Delete',
	action: 'Delete resource',
	description: 'Delete one resource, or all that match conditions',
	gives: 'closed',
	properties: [
		...targetFields({ name: 'All That Match Conditions', value: 'conditions' }),
		...conditionFields({ show: { select: ['conditions'] } }),
		optionsField([lockWaitOption]),
	],
	execute: (step) =>
		step.parameter('select', 0) === 'conditions' ? deleteMatches(step) : deleteTargets(step),
};
