import { invalidInput } from '../../../../lib/model/errors';
import { millisecondsOf } from '../../inputs';
import type { Operation } from '../../operation';
import type { Step } from '../../step';
import { lockWaitOf, lockWaitOption, optionsField, simplifyOption } from './options';
import { changed, eachTarget, targetFields } from './target';

async function untilOf(step: Step, index: number): Promise<Date | number> {
	if (step.parameter('postpone', index) === 'until') {
		const until = await step.date(step.parameter('until', index), 'Until');
		if (until) return until;
	} else {
		const delayMs = millisecondsOf(step.parameter('minutes', index), 'Minutes', 60);
		if (delayMs !== undefined) return Date.now() + delayMs;
	}
	throw invalidInput('No time is given to postpone to', 'Enter a date or a number of minutes.');
}

export const postpone: Operation = {
	value: 'postpone',
	name: 'Postpone',
	action: 'Postpone resource',
	description: 'Give a resource back until later, without spending an attempt',
	gives: 'closed',
	properties: [
		...targetFields(),
		{
			displayName: 'Postpone',
			name: 'postpone',
			type: 'options',
			noDataExpression: true,
			default: 'for',
			options: [
				{ name: 'For a While', value: 'for' },
				{ name: 'Until a Date', value: 'until' },
			],
		},
		{
			displayName: 'Minutes',
			name: 'minutes',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 60,
			displayOptions: { show: { postpone: ['for'] } },
		},
		{
			displayName: 'Until',
			name: 'until',
			type: 'dateTime',
			required: true,
			default: '',
			displayOptions: { show: { postpone: ['until'] } },
		},
		optionsField([lockWaitOption, simplifyOption]),
	],
	execute: (step) =>
		eachTarget(step, (target, index) =>
			step.once(`postpone ${target.id}`, async () => {
				const options = { until: await untilOf(step, index), ...lockWaitOf(step, index) };
				return changed(step, index, await (await target.run()).postpone(target, options));
			}),
		),
};
