import type { INodeProperties } from 'n8n-workflow';
import type { QueueSettingsInput } from '../../../../lib';
import { fieldSet } from '../../../ResourceQueueTrigger/field-parts';
import { millisecondsOf, numberOf } from '../../inputs';

export interface GroupOptions {
	groupParallel: unknown;
	groupsTakeTurns: boolean;
	groupRate: { values?: { count: unknown; periodSeconds: unknown } };
}

export const groupOptions: INodeProperties[] = [
	{
		displayName: 'Groups Take Turns',
		name: 'groupsTakeTurns',
		type: 'boolean',
		default: true,
		description:
			'Whether groups are served in rotation within a priority, so that a big one does not keep a small one waiting',
	},
	{
		displayName: 'Max at Once per Group',
		name: 'groupParallel',
		type: 'number',
		typeOptions: { minValue: 1, maxValue: 1000 },
		default: 1,
		description:
			'How many resources of one group may be worked on at once. With 1, each waits until the one before it is finished.',
	},
	fieldSet({ displayName: 'Rate Limit per Group', name: 'groupRate' }, [
		{
			displayName: 'Max Resources',
			name: 'count',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 60,
			description: 'The most that each group starts in any period. 0 is no limit.',
		},
		{
			displayName: 'Per Period (Seconds)',
			name: 'periodSeconds',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 60,
		},
	]),
];

export function groupSettingsOf(given: Partial<GroupOptions>): QueueSettingsInput['groups'] {
	const groups: QueueSettingsInput['groups'] = {};
	const [parallel, rate] = [numberOf(given.groupParallel), given.groupRate?.values];
	if (parallel !== undefined) groups.parallel = parallel;
	if (given.groupsTakeTurns !== undefined) groups.fair = given.groupsTakeTurns;
	if (rate) {
		const count = numberOf(rate.count)!;
		const periodMs = millisecondsOf(rate.periodSeconds, 'The period of the rate limit')!;
		groups.rate = count === 0 ? null : { count, periodMs };
	}
	return Object.keys(groups).length > 0 ? groups : undefined;
}
