import type { Operation } from '../../operation';
import { launchesOf } from '../launches';
import { optionsField } from '../resource/options';
import { ownRunIds } from './own-runs';

export const requestStop: Operation = {
	value: 'requestStop',
	name: 'Request Stop',
	action: 'Ask runs to stop',
	description: 'Make Should Stop answer Stop, and Get Next hand out nothing more',
	properties: [
		{
			displayName: 'Which Runs',
			name: 'select',
			type: 'options',
			noDataExpression: true,
			default: 'workflow',
			options: [
				{ name: 'All Runs of a Workflow', value: 'workflow' },
				{ name: 'This Run', value: 'current' },
			],
		},
		{
			displayName: 'Workflow Name',
			name: 'workflow',
			type: 'string',
			required: true,
			default: '',
			placeholder: 'e.g. Process invoices',
			displayOptions: { show: { select: ['workflow'] } },
		},
		optionsField([
			{
				displayName: 'Hard Stop',
				name: 'hard',
				type: 'boolean',
				default: false,
				description: 'Whether to revoke their resources and slots at once, with no grace period',
			},
			{ displayName: 'Reason', name: 'reason', type: 'string', default: '' },
		]),
	],
	execute: (step) =>
		step.each(async (index) => {
			const { hard, reason } = step.options<{ hard: boolean; reason: unknown }>(index);
			const options = { hard, reason: String(reason ?? '') };
			const workflow =
				step.parameter('select', index) === 'current'
					? undefined
					: String(step.parameter('workflow', index) ?? '');
			const runs = await step.once(JSON.stringify([workflow, Boolean(hard)]), async () => {
				const launches = await launchesOf(step);
				if (workflow !== undefined) return launches.stopWorkflow(workflow, options);
				const stops = (await ownRunIds(step)).map((id) => launches.stopRun(id, options));
				return (await Promise.all(stops)).filter(Boolean).length;
			});
			return { json: { runsAsked: runs } };
		}),
};
