import { millisecondsOf } from '../../inputs';
import type { Operation, Subject } from '../../operation';
import { deleteOperation, getManyOperation, nameField, nameOf, setForItem } from '../launches';

const name = nameField('ERP is up');

const set: Operation = {
	value: 'set',
	name: 'Set',
	action: 'Set flag',
	description: 'Set a flag that triggers can wait for, or be held back by',
	properties: [
		name,
		{
			displayName: 'Expires After (Minutes)',
			name: 'expiresAfterMinutes',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 0,
			description: '0 keeps it set until it is cleared',
		},
	],
	execute: (step) =>
		step.each(async (index) => {
			const minutes = step.parameter('expiresAfterMinutes', index);
			const expiresInMs = millisecondsOf(minutes, 'Expires After', 60) || undefined;
			const flag = { name: nameOf(step, index), expiresInMs };
			return setForItem(step, flag, (launches) => launches.setFlag(flag));
		}),
};

export const flag: Subject = {
	value: 'flag',
	name: 'Flag',
	operations: [
		set,
		deleteOperation(
			{ name: 'Clear', action: 'Clear flag', description: 'Unset a flag', properties: [name] },
			(launches, flagName) => launches.deleteFlag(flagName),
		),
		getManyOperation('flag', 'List the flags that are set', (launches) => launches.listFlags()),
	],
};
