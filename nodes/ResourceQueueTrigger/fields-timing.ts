import type { INodeProperties } from 'n8n-workflow';
import { weekdaysField } from '../shared/weekdays';
import { queueTest } from './field-parts';

export const schedule: INodeProperties = {
	displayName: 'Schedule',
	name: 'schedule',
	type: 'collection',
	placeholder: 'Add Working Hours or Deadline',
	default: {},
	options: [
		{
			displayName: 'Cooldown (Minutes)',
			name: 'cooldownMinutes',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 10,
			description: 'No start for this long after a successful or stopped run',
		},
		{
			displayName: 'Cooldown Until Next Window',
			name: 'oncePerWindow',
			type: 'boolean',
			default: true,
			description: 'Whether a successful or stopped run is the last until the next working window',
		},
		{
			displayName: 'Finish By',
			name: 'finishBy',
			type: 'string',
			default: '',
			placeholder: 'e.g. 17:00',
			description:
				'Use only as many parallel runs as it takes to empty the queue by this time of day',
		},
		{
			displayName: 'Time Zone',
			name: 'timeZone',
			type: 'string',
			default: '',
			placeholder: 'e.g. Europe/Berlin',
			description: "Leave it empty for the workflow's time zone",
		},
		{
			displayName: 'Working Windows',
			name: 'windows',
			type: 'fixedCollection',
			typeOptions: { multipleValues: true },
			placeholder: 'Add Window',
			default: {},
			description: 'Runs start only inside a window, and are asked to stop at its end',
			options: [
				{
					displayName: 'Window',
					name: 'values',
					values: [
						weekdaysField,
						{ displayName: 'From', name: 'from', type: 'string', default: '08:00' },
						{
							displayName: 'To',
							name: 'to',
							type: 'string',
							default: '18:00',
							description: 'A time before From is on the next day',
						},
					],
				},
			],
		},
	],
};

export const stopping: INodeProperties = {
	displayName: 'Stopping',
	name: 'stopping',
	type: 'collection',
	placeholder: 'Add Stop Rule',
	default: {},
	options: [
		{
			displayName: 'Count as Hung After (Minutes)',
			name: 'hungAfterMinutes',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 30,
			description: 'Hard-stop a run that makes no queue operation or progress report for this long',
		},
		{
			displayName: 'Grace Period (Minutes)',
			name: 'graceMinutes',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 5,
			description: 'How long a run that is asked to stop has, before its execution is cancelled',
		},
		{
			displayName: 'Run Time Limit (Minutes)',
			name: 'runLimitMinutes',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 60,
			description: 'Ask a run to stop after this long',
		},
		queueTest({
			displayName: 'Stop Condition',
			name: 'stopWhen',
			description: 'While this holds, nothing starts and runs are asked to stop',
		}),
	],
};
