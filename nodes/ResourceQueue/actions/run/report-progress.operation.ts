import { isBlank, numberOf } from '../../inputs';
import type { Operation } from '../../operation';
import { eachTarget, targetFields } from '../resource/target';

export const reportProgress: Operation = {
	value: 'reportProgress',
	name: 'Report Progress',
	action: 'Report progress',
	description: 'Show in the console how far a resource has come, and pass the items on',
	properties: [
		...targetFields(),
		{
			displayName: 'Text',
			name: 'text',
			type: 'string',
			default: '',
			placeholder: 'e.g. Page 3 of 10',
		},
		{
			displayName: 'Percent',
			name: 'percent',
			type: 'string',
			default: '',
			placeholder: 'e.g. 30',
			description: 'From 0 to 100. Leave it empty to show only the text.',
		},
	],
	async execute(step) {
		const answers = await eachTarget(step, async (target, index) => {
			const text = step.parameter<unknown>('text', index);
			const percent = numberOf(step.parameter('percent', index));
			const run = await target.run();
			await run.reportProgress(target, { text: isBlank(text) ? undefined : String(text), percent });
			return step.items[index].json;
		});
		// An item that was merged from several resources goes on once.
		return answers.map((answer) =>
			Array.isArray(answer) && answer.length > 1 ? answer.slice(0, 1) : answer,
		);
	},
};
