import { isDeepStrictEqual } from 'node:util';
import type { Operation } from '../../operation';
import { closeEach, closingOptions } from './closing';
import { contentFields, contentOf } from './item-fields';
import { targetFields } from './target';

export const complete: Operation = {
	value: 'complete',
	name: 'Complete',
	action: 'Complete resource',
	description: 'Mark a resource as done, with a result if there is one',
	properties: [
		...targetFields(),
		...contentFields('result', 'Result', 'None'),
		closingOptions(
			'Create resources in other queues in the same step, so that no crash can lose them',
		),
	],
	execute: (step) =>
		closeEach(step, async (target, common) => {
			const results = target.indexes.map((index) => contentOf(step, index, 'result'));
			const agree = results.every((result) => isDeepStrictEqual(result, results[0]));
			const result = agree ? results[0] : results;
			return (await target.run()).complete(target, { result, ...common });
		}),
};
