import type { INodeProperties } from 'n8n-workflow';
import { invalidInput } from '../../lib/model/errors';
import { numberOf } from './inputs';
import type { Step } from './step';

export const limitFields: INodeProperties[] = [
	{
		displayName: 'Return All',
		name: 'returnAll',
		type: 'boolean',
		default: false,
		description: 'Whether to return all results or only up to a given limit',
	},
	{
		displayName: 'Limit',
		name: 'limit',
		type: 'number',
		typeOptions: { minValue: 1 },
		default: 50,
		description: 'Max number of results to return',
		displayOptions: { show: { returnAll: [false] } },
	},
];

export function limitOf(step: Step, index: number): number | undefined {
	if (step.parameter('returnAll', index, false)) return undefined;
	const limit = numberOf(step.parameter('limit', index, 50)) ?? 0;
	if (Number.isInteger(limit) && limit > 0) return limit;
	throw invalidInput('Limit must be a whole number from 1', 'Correct it, or turn on Return All.');
}
