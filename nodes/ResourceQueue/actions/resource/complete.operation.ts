import { isDeepStrictEqual } from 'node:util';
import { memoryOf } from '../../../shared/n8n/memory';
import type { Operation } from '../../operation';
import { closeEach, closingOptions } from './closing';
import { contentFields, contentOf } from './item-fields';
import { targetFields } from './target';

export const complete: Operation = {
	value: 'complete',
	name: 'Complete',
	action: 'Complete resource',
	description: 'Mark a resource as done, with a result if there is one',
	gives: 'closed',
	properties: [
		...targetFields(),
		...contentFields('result', 'Result', 'None'),
		closingOptions(
			'Create resources in other queues in the same step, so that no crash can lose them',
		),
	],
	execute: (step) =>
		closeEach(step, async (target, common) => {
			const given = target.indexes.map((index) => contentOf(step, index, 'result'));
			if (given[0] === undefined) return (await target.run()).complete(target, common);
			// The lines of one resource give the same list, whether they come together or in a loop.
			const soFar = (memoryOf(step.context).results ??= {});
			const key = `${target.id} ${step.context.getNode().name}`;
			const results = [...(soFar[key] ?? []), ...given];
			const agree = results.every((result) => isDeepStrictEqual(result, results[0]));
			const options = {
				result: agree ? results[0] : results,
				replaceResult: !agree && key in soFar,
				...common,
			};
			const closed = await (await target.run()).complete(target, options);
			if (!closed.repeated || key in soFar) soFar[key] = results;
			return closed;
		}),
};
