import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import type { LocksInput } from '../../../../lib';
import { invalidInput, quote } from '../../../../lib/model/errors';
import { millisecondsOf } from '../../inputs';
import { KEEP_MINUTES, MOST_KEEP_MINUTES, type Step } from '../../step';

export function optionsField(options: INodeProperties[]): INodeProperties {
	return {
		displayName: 'Options',
		name: 'options',
		type: 'collection',
		placeholder: 'Add option',
		default: {},
		options: options.toSorted((a, b) => a.displayName.localeCompare(b.displayName)),
	};
}

export const simplifyOption: INodeProperties = {
	displayName: 'Simplify',
	name: 'simplify',
	type: 'boolean',
	default: true,
	description: 'Whether to return a simplified version of the response instead of the raw data',
};

export const filesOption: INodeProperties = {
	displayName: 'Include Files',
	name: 'files',
	type: 'boolean',
	default: true,
	description: 'Whether to output the files of each resource as binary data',
};

export const lockWaitOption: INodeProperties = {
	displayName: 'Wait for Lock (Seconds)',
	name: 'lockWait',
	type: 'number',
	typeOptions: { minValue: 0 },
	default: 30,
	description: 'The longest wait if someone else has locked the resource. 0 does not wait.',
};

export const keepOption: INodeProperties = {
	displayName: 'Keep For (Minutes)',
	name: 'keepMinutes',
	type: 'number',
	typeOptions: { minValue: 0, maxValue: MOST_KEEP_MINUTES },
	default: KEEP_MINUTES,
	description:
		'How long an MCP client keeps a resource or a slot with no further call about it. Then it is given back.',
	displayOptions: { show: { '@tool': [true] } },
};

export function lockWaitOf(step: Step, index: number): { waitMs?: number; signal: AbortSignal } {
	const { lockWait } = step.options<{ lockWait: unknown }>(index);
	return { waitMs: millisecondsOf(lockWait, 'Wait for Lock'), signal: step.signal };
}

export const lockChoices: INodePropertyOptions[] = [
	{
		name: 'Read and Write',
		value: 'both',
		description: 'Other workflows can neither see nor change it',
	},
	{ name: 'Read', value: 'read', description: 'Other workflows cannot see it' },
	{ name: 'Write', value: 'write', description: 'Other workflows can see it, but not change it' },
];

export const lockUntilOption: INodeProperties = {
	displayName: 'Keep Locked Until',
	name: 'lockUntil',
	type: 'dateTime',
	default: '',
	description: 'Without a date, a lock is lifted when this execution ends',
	hint: 'A day begins at 00:00. To include all of it, pick the day after.',
};

/** For operations that store a resource, where a date alone means both locks. */
export const lockOptions: INodeProperties[] = [
	{ displayName: 'Lock', name: 'lock', type: 'options', default: 'both', options: lockChoices },
	lockUntilOption,
	keepOption,
];

export async function locksOf(step: Step, lock: unknown, until: unknown): Promise<LocksInput> {
	const releaseAt = await step.date(until, 'Keep Locked Until');
	const kind = lock ?? (releaseAt ? 'both' : 'none');
	if (kind === 'both') return { read: releaseAt ?? true, write: releaseAt ?? true };
	if (kind === 'read' || kind === 'write') return { [kind]: releaseAt ?? true };
	if (kind === 'none') return {};
	throw invalidInput(`There is no lock named ${quote(String(kind))}`, 'Pick one from the list.');
}
