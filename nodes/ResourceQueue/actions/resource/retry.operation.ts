import type { Operation } from '../../operation';
import { optionsField, simplifyOption } from './options';
import { changed, eachTarget, targetFields } from './target';

export const retry: Operation = {
	value: 'retry',
	name: 'Retry',
	action: 'Retry failed resource',
	description: 'Put a failed resource back in its queue, with all its attempts',
	gives: 'got',
	properties: [...targetFields(), optionsField([simplifyOption])],
	execute: (step) =>
		eachTarget(step, (target, index) =>
			step.once(`retry ${target.id}`, async () => {
				const queue = (await step.viewer()).queue(target.queue);
				return changed(step, index, await queue.retry(target.id));
			}),
		),
};
