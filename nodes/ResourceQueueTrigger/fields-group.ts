import type { INodeProperties } from 'n8n-workflow';

const displayOptions = { show: { mode: ['group'] } };

export const wholeGroupFields: INodeProperties[] = [
	{
		displayName: 'Quiet Time (Seconds)',
		name: 'quietSeconds',
		type: 'number',
		typeOptions: { minValue: 0 },
		default: 5,
		description: 'A run starts once nothing has been added to a group for this long',
		hint: 'Give each resource its group in the Create node, under Options > Group Field',
		displayOptions,
	},
	{
		displayName: 'Longest Wait (Seconds)',
		name: 'longestWaitSeconds',
		type: 'number',
		typeOptions: { minValue: 0 },
		default: 300,
		description:
			'A group that never goes quiet starts once its oldest resource has waited this long',
		displayOptions,
	},
	{
		displayName: 'Start Early at (Resources)',
		name: 'groupSize',
		type: 'number',
		typeOptions: { minValue: 1, maxValue: 1000 },
		default: 1000,
		description: 'A group that has this many does not wait to go quiet. The run may get more.',
		displayOptions,
	},
	{
		displayName: 'Only the Latest',
		name: 'latestOnly',
		type: 'boolean',
		default: false,
		description:
			'Whether the run gets only the newest resource. The older ones end as it does, marked as superseded.',
		displayOptions,
	},
];
