import { numberOf } from '../../inputs';
import type { Operation, Subject } from '../../operation';
import { deleteOperation, getManyOperation, nameField, nameOf, setForItem } from '../launches';

const name = nameField('Robots');

const set: Operation = {
	value: 'set',
	name: 'Set',
	action: 'Set pool',
	description: 'Create a pool of slots that workflows share, or change its size',
	properties: [
		name,
		{
			displayName: 'Slots',
			name: 'slots',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 1,
			description: 'How many runs its workflows may have together. 0 lets nothing start.',
		},
	],
	execute: (step) =>
		step.each(async (index) => {
			const pool = { name: nameOf(step, index), slots: numberOf(step.parameter('slots', index))! };
			return setForItem(step, pool, (launches) => launches.setPool(pool));
		}),
};

export const pool: Subject = {
	value: 'pool',
	name: 'Pool',
	operations: [
		set,
		deleteOperation(
			{
				name: 'Delete',
				action: 'Delete pool',
				description: 'Delete a pool. Its workflows start nothing until it exists again.',
				properties: [name],
			},
			(launches, poolName) => launches.deletePool(poolName),
		),
		getManyOperation('pool', 'List the pools and their used slots', (launches) =>
			launches.listPools(),
		),
	],
};
