import type { INodeProperties } from 'n8n-workflow';
import { queueLocator } from '../shared/queue-locator';
import { weekdaysField } from '../shared/weekdays';
import { coordination } from './fields-coordination';
import { wholeGroupFields } from './fields-group';
import { eventFields } from './fields-events';
import { options } from './fields-options';
import { schedule, stopping } from './fields-timing';

export const properties: INodeProperties[] = [
	queueLocator({ displayOptions: { hide: { mode: ['time'] } } }),
	{
		// With this label, the nodes panel offers each choice as a trigger of its own.
		displayName: 'Trigger On',
		name: 'mode',
		type: 'options',
		noDataExpression: true,
		default: 'resource',
		// eslint-disable-next-line n8n-nodes-base/node-param-options-type-unsorted-items -- commonest first
		options: [
			{
				name: 'One Run per Resource',
				value: 'resource',
				action: 'On each resource',
				description: 'Each run gets one resource. With no Complete node, success completes it.',
			},
			{
				name: 'One Run per Batch',
				value: 'batch',
				action: 'On a batch of resources',
				description: 'Each run gets several resources, one item for each',
			},
			{
				name: 'One Run per Group',
				value: 'group',
				action: 'On a group going quiet',
				description: "Each run gets all that waits in one group, such as a customer's messages",
			},
			{
				name: 'Signal Only',
				value: 'signal',
				action: 'On work waiting (signal only)',
				description: 'A run starts when there is work, and takes it with Get Next',
			},
			{
				name: 'On Event',
				value: 'event',
				action: 'On an event, such as a failure',
				description: 'One run for each final failure, overdue resource, outage or other event',
			},
			{
				name: 'When Drained',
				value: 'drained',
				action: 'On queue drained',
				description: 'One run each time the queue has been worked off, such as for a report',
			},
			{
				name: 'On Time Alone',
				value: 'time',
				action: 'On time alone',
				description: 'Runs start at set times, whatever is in the queues',
			},
		],
	},
	{
		displayName: 'Batch Size',
		name: 'batchSize',
		type: 'number',
		typeOptions: { minValue: 1, maxValue: 1000 },
		default: 100,
		displayOptions: { show: { mode: ['batch'] } },
	},
	{
		displayName: 'Longest Wait to Fill a Batch (Seconds)',
		name: 'batchWaitSeconds',
		type: 'number',
		typeOptions: { minValue: 0 },
		default: 0,
		description: 'After this long, a run starts with what there is',
		displayOptions: { show: { mode: ['batch'] } },
	},
	...wholeGroupFields,
	{
		displayName: 'Minimum Ready Resources',
		name: 'minReady',
		type: 'number',
		typeOptions: { minValue: 1 },
		default: 1,
		description: 'How many must be ready for the first run to start',
		displayOptions: { show: { mode: ['signal'] } },
	},
	{
		displayName: 'Further Resources per Extra Run',
		name: 'readyPerRun',
		type: 'number',
		typeOptions: { minValue: 1 },
		default: 10,
		description: 'One more run starts for each this many ready resources above the minimum',
		displayOptions: { show: { mode: ['signal'] } },
	},
	...eventFields,
	{
		displayName: 'Start Times',
		name: 'times',
		type: 'fixedCollection',
		typeOptions: { multipleValues: true },
		placeholder: 'Add Start Time',
		default: {},
		displayOptions: { show: { mode: ['time'] } },
		options: [
			{
				displayName: 'Start Time',
				name: 'values',
				values: [
					weekdaysField,
					{ displayName: 'At', name: 'at', type: 'string', default: '08:00' },
				],
			},
		],
	},
	{
		displayName: 'Interval (Minutes)',
		name: 'everyMinutes',
		type: 'number',
		typeOptions: { minValue: 0, maxValue: 1440 },
		default: 0,
		description: 'Also start this often, counted from midnight. 0 is no interval.',
		displayOptions: { show: { mode: ['time'] } },
	},
	{
		displayName: 'Max Parallel Runs',
		name: 'maxParallel',
		type: 'number',
		typeOptions: { minValue: 1, maxValue: 1000 },
		default: 1,
		description:
			'How many runs may be under way at once, over all n8n instances that run this workflow',
	},
	schedule,
	coordination,
	stopping,
	options,
];
