import type { INodeProperties } from 'n8n-workflow';

type Naming = Pick<INodeProperties, 'displayName' | 'name' | 'description'>;

/** Fields that are added together. `initial` is what they hold when they are added. */
export function fieldSet(naming: Naming, values: INodeProperties[]): INodeProperties {
	const initial = Object.fromEntries(values.map((field) => [field.name, field.default]));
	return {
		...naming,
		type: 'fixedCollection',
		default: { values: initial },
		options: [{ displayName: naming.displayName, name: 'values', values }],
	};
}

/** One text field for each name, since a name may hold a comma. */
export function nameList(naming: Naming, noun: 'Queue' | 'Flag'): INodeProperties {
	return {
		...naming,
		type: 'string',
		typeOptions: { multipleValues: true, multipleValueButtonText: `Add ${noun}` },
		default: [],
		placeholder: noun === 'Queue' ? 'e.g. Invoices' : 'e.g. ERP is up',
	};
}

export function queueTest(naming: Naming): INodeProperties {
	return fieldSet(naming, [
		{
			displayName: 'Test',
			name: 'test',
			type: 'options',
			default: 'anyHasWork',
			options: [
				{ name: 'Any of the Queues Has Work', value: 'anyHasWork' },
				{ name: 'All of the Queues Have Work', value: 'allHaveWork' },
				{
					name: 'All of the Queues Are Drained',
					value: 'allDrained',
					description: 'Nothing is ready, held or awaiting a retry',
				},
			],
		},
		nameList({ displayName: 'Queues', name: 'queues' }, 'Queue'),
	]);
}
