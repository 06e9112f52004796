import { isRecord } from '../../../../lib/model/json';
import { isBlank } from '../../inputs';
import type { Operation } from '../../operation';
import type { Step } from '../../step';
import { closeEach, closingOptions } from './closing';
import { targetFields } from './target';

/** With no reason given, an item from a node's error output has one of its own. */
function reasonOf(step: Step, index: number): string {
	const given = step.parameter<unknown>('reason', index);
	const reason = isBlank(given) ? step.items[index].json.error : given;
	const text = isRecord(reason) && reason.message ? reason.message : (reason ?? '');
	return typeof text === 'string' ? text : JSON.stringify(text);
}

export const fail: Operation = {
	value: 'fail',
	name: 'Fail',
	action: 'Fail resource',
	description: 'Mark a resource as failed, for good or to be tried again',
	gives: 'closed',
	properties: [
		...targetFields(),
		{
			displayName: 'Reason',
			name: 'reason',
			type: 'string',
			default: '',
			placeholder: 'e.g. The customer is unknown',
			description: 'Left empty, it is the error in the input item, if there is one',
		},
		{
			displayName: 'Try Again',
			name: 'retry',
			type: 'boolean',
			default: false,
			description: 'Whether to spend one attempt, and fail for good only when none is left',
		},
		closingOptions('Create resources in other queues in the same step, if the failure is final'),
	],
	execute: (step) =>
		closeEach(step, async (target, common) => {
			const reasons = new Set(target.indexes.map((index) => reasonOf(step, index)));
			const reason = [...reasons].filter(Boolean).join('; ');
			const retry = step.parameter('retry', target.indexes[0], false);
			return (await target.run()).fail(target, { reason, retry, ...common });
		}),
};
