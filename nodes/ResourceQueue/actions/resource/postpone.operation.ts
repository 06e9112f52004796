import { invalidInput } from '../../../../lib/model/errors';
import type { PostponeInput } from '../../../../lib/model/operations';
import { isEditorTest } from '../../../shared/n8n/internals';
import { millisecondsOf } from '../../inputs';
import type { Operation } from '../../operation';
import type { Step } from '../../step';
import { lockWaitOf, lockWaitOption, optionsField, simplifyOption } from './options';
import { changed, eachTarget, targetFields } from './target';

async function timeOf(step: Step, index: number): Promise<PostponeInput> {
	const way = step.parameter('postpone', index);
	if (way === 'until') {
		const until = await step.date(step.parameter('until', index), 'Until');
		if (until) return { until };
	} else {
		const delayMs =
			way === 'seconds'
				? millisecondsOf(step.parameter('seconds', index), 'Seconds')
				: millisecondsOf(step.parameter('minutes', index), 'Minutes', 60);
		if (delayMs !== undefined) return { delayMs };
	}
	throw invalidInput(
		'No time is given to postpone to',
		'Enter a date, or a number of minutes or seconds.',
	);
}

function holdBackOf(step: Step, index: number): PostponeInput['holdBack'] {
	const choice = step.parameter<PostponeInput['holdBack'] | 'nothing'>('holdBack', index);
	if (choice === 'nothing') return undefined;
	if (isEditorTest(step.context)) {
		step.once('hint', () =>
			step.context.addExecutionHints({
				message: `This is a test run, so the rest of the ${choice} is not held back.`,
				location: 'outputPane',
			}),
		);
	}
	return choice;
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
				{ name: 'For Some Minutes', value: 'for' },
				{ name: 'For Some Seconds', value: 'seconds' },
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
			displayName: 'Seconds',
			name: 'seconds',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 60,
			description: "Such as the number in the Retry-After header of a service's answer",
			displayOptions: { show: { postpone: ['seconds'] } },
		},
		{
			displayName: 'Until',
			name: 'until',
			type: 'dateTime',
			required: true,
			default: '',
			displayOptions: { show: { postpone: ['until'] } },
		},
		{
			displayName: 'Hold Back',
			name: 'holdBack',
			type: 'options',
			default: 'nothing',
			description: 'What else is not handed out for as long. Runs under way go on.',
			options: [
				{ name: 'Nothing Else', value: 'nothing' },
				{
					name: 'Its Group',
					value: 'group',
					description: 'Such as when one tenant is over its limit',
				},
				{
					name: 'The Whole Queue',
					value: 'queue',
					description: 'Such as when a service is closed',
				},
			],
		},
		optionsField([lockWaitOption, simplifyOption]),
	],
	execute: (step) =>
		eachTarget(step, (target, index) =>
			step.once(`postpone ${target.id}`, async () => {
				const options = {
					...(await timeOf(step, index)),
					holdBack: holdBackOf(step, index),
					...lockWaitOf(step, index),
				};
				return changed(step, index, await (await target.run()).postpone(target, options));
			}),
		),
};
