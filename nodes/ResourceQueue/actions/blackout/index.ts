import { weekdaysField } from '../../../shared/weekdays';
import { isBlank } from '../../inputs';
import type { Operation, Subject } from '../../operation';
import { deleteOperation, getManyOperation, nameField, nameOf, setForItem } from '../launches';
import { optionsField } from '../resource/options';

const name = nameField('Public holidays');

function datesOf(input: unknown): string[] {
	const dates = Array.isArray(input) ? input : String(input ?? '').split(/[,;\n]/);
	return dates.filter((date) => !isBlank(date)) as string[];
}

const set: Operation = {
	value: 'set',
	name: 'Set',
	action: 'Set blackout',
	description: 'Block starts on some days. A blackout of the same name is replaced.',
	properties: [
		name,
		{
			displayName: 'Workflow Names',
			name: 'workflows',
			type: 'string',
			default: '*',
			placeholder: 'e.g. Finance *',
			description: 'The workflows that it blocks. A star stands for any text.',
		},
		{
			displayName: 'Dates',
			name: 'dates',
			type: 'string',
			default: '',
			placeholder: 'e.g. 2030-01-01, 2030-12-24 to 2030-12-26',
		},
		{ ...weekdaysField, default: [] },
		optionsField([
			{
				displayName: 'Time Zone',
				name: 'timeZone',
				type: 'string',
				default: '',
				placeholder: 'e.g. Europe/Berlin',
				description: 'Leave it empty for the time zone of each trigger',
			},
		]),
	],
	execute: (step) =>
		step.each(async (index) => {
			const blackout = {
				name: nameOf(step, index),
				workflows: step.parameter('workflows', index, '*'),
				dates: datesOf(step.parameter('dates', index)),
				weekdays: step.parameter<number[]>('days', index, []),
				timeZone: step.options<{ timeZone: string }>(index).timeZone || null,
			};
			return setForItem(step, blackout, (launches) => launches.setBlackout(blackout));
		}),
};

export const blackout: Subject = {
	value: 'blackout',
	name: 'Blackout',
	operations: [
		set,
		deleteOperation(
			{
				name: 'Delete',
				action: 'Delete blackout',
				description: 'Delete a blackout',
				properties: [name],
			},
			(launches, blackoutName) => launches.deleteBlackout(blackoutName),
		),
		getManyOperation('blackout', 'List the blackouts', (launches) => launches.listBlackouts()),
	],
};
