import type { INodeProperties } from 'n8n-workflow';
import { EVENT_NAMES } from '../../lib/model/events';

export const eventFields: INodeProperties[] = [
	{
		displayName: 'Events',
		name: 'events',
		type: 'multiOptions',
		noDataExpression: true,
		required: true,
		default: ['failed'],
		options: Object.entries(EVENT_NAMES).map(([value, name]) => ({ name, value })),
		displayOptions: { show: { mode: ['event'] } },
	},
	{
		displayName: 'Too Large Above (Open Resources)',
		name: 'backlogSize',
		type: 'number',
		typeOptions: { minValue: 0 },
		default: 1000,
		description: 'One event comes each time that more than this many are New or In progress',
		displayOptions: { show: { mode: ['event'], events: ['backlogSize'] } },
	},
	{
		displayName: 'Too Old After (Minutes)',
		name: 'backlogAgeMinutes',
		type: 'number',
		typeOptions: { minValue: 0.1 },
		default: 60,
		description: 'One event comes each time that the oldest ready resource reaches this age',
		displayOptions: { show: { mode: ['event'], events: ['backlogAge'] } },
	},
];
