import type { INodeProperties } from 'n8n-workflow';
import { fieldSet, nameList, queueTest } from './field-parts';

export const coordination: INodeProperties = {
	displayName: 'Coordination',
	name: 'coordination',
	type: 'collection',
	placeholder: 'Add Rate Limit, Pool, Chain or Flag',
	default: {},
	options: [
		fieldSet(
			{
				displayName: 'After Workflow',
				name: 'after',
				description: 'Start only after all runs of another workflow have ended',
			},
			[
				{
					displayName: 'Workflow Name',
					name: 'workflow',
					type: 'string',
					default: '',
					placeholder: 'e.g. Load invoices',
					description: 'A workflow that a Resource Queue Trigger starts',
				},
				{
					displayName: 'Only on Success',
					name: 'onlyOnSuccess',
					type: 'boolean',
					default: false,
					description: 'Whether its last runs must all have succeeded',
				},
			],
		),
		{
			displayName: 'Exclusion Group',
			name: 'exclusionGroup',
			type: 'string',
			default: '',
			placeholder: 'e.g. Ledger',
			description: 'Workflows that give the same name take turns, and never run at the same time',
		},
		nameList({ displayName: 'Flags That Must Be Set', name: 'flagsSet' }, 'Flag'),
		nameList({ displayName: 'Flags That Must Not Be Set', name: 'flagsClear' }, 'Flag'),
		fieldSet(
			{ displayName: 'Pool', name: 'pool', description: 'Share slots with other workflows' },
			[
				{
					displayName: 'Name',
					name: 'name',
					type: 'string',
					default: '',
					placeholder: 'e.g. Robots',
					description: 'A pool that was made in the console or with the Resource Queue node',
				},
				{
					displayName: 'Priority',
					name: 'priority',
					type: 'number',
					typeOptions: { minValue: 0 },
					default: 0,
					description: 'A free slot goes to the workflow with the highest',
				},
			],
		),
		fieldSet({ displayName: 'Rate Limit', name: 'rateLimit' }, [
			{
				displayName: 'Max Resources',
				name: 'count',
				type: 'number',
				typeOptions: { minValue: 1 },
				default: 60,
				description:
					'In the modes One Run per Group, When Drained and On Time Alone, each run counts as one',
			},
			{
				displayName: 'Per Period (Seconds)',
				name: 'periodSeconds',
				type: 'number',
				typeOptions: { minValue: 0 },
				default: 60,
			},
			{
				displayName: 'Shared Name',
				name: 'name',
				type: 'string',
				default: '',
				placeholder: 'e.g. CRM API',
				description: 'Triggers that give the same name share the limit',
			},
		]),
		queueTest({
			displayName: 'Start Condition',
			name: 'startWhen',
			description: 'Start only while this holds of other queues',
		}),
	],
};
