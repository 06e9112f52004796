import type { INodeProperties } from 'n8n-workflow';
import type { QueueSettingsInput } from '../../../../lib';
import { chosenQueue, queueLocator } from '../../../shared/queue-locator';
import { jsonOf, millisecondsOf, numberOf, SECONDS_PER_DAY } from '../../inputs';
import { groupOptions, groupSettingsOf, type GroupOptions } from './group-fields';

export interface Settings extends GroupOptions {
	archiveAfterHours: number;
	description: string;
	failedQueue: unknown;
	maxAttempts: number;
	retentionDays: number;
	retryDelay: number;
	reusable: boolean;
	schema: unknown;
}

export const settingsField = (overrides: Partial<INodeProperties> = {}): INodeProperties => ({
	displayName: 'Options',
	name: 'options',
	type: 'collection',
	placeholder: 'Add option',
	default: {},
	options: [
		{
			displayName: 'Archive After (Hours)',
			name: 'archiveAfterHours',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 24,
			description:
				'How long finished resources stay in Redis, if the credential has an archive. 0 moves them at once.',
		},
		{ displayName: 'Description', name: 'description', type: 'string', default: '' },
		...groupOptions,
		{
			displayName: 'Keep Finished Resources (Days)',
			name: 'retentionDays',
			type: 'number',
			typeOptions: { minValue: 0 },
			default: 30,
			description: 'After this, completed and failed resources are deleted. 0 keeps them for good.',
		},
		{
			displayName: 'Max Attempts',
			name: 'maxAttempts',
			type: 'number',
			typeOptions: { minValue: 0, maxValue: 1000 },
			default: 3,
			description: 'How often a resource is tried before it fails. 0 is unlimited.',
		},
		queueLocator({
			displayName: 'Queue for Failed Resources',
			name: 'failedQueue',
			required: false,
			description: 'Receives a copy of each resource that fails for good. Leave empty for none.',
		}),
		{
			displayName: 'Retry Delay (Seconds)',
			name: 'retryDelay',
			type: 'number',
			typeOptions: { minValue: 0, maxValue: 3600 },
			default: 5,
			description: 'The wait before the second attempt. It doubles each time, up to an hour.',
		},
		{
			displayName: 'Reusable',
			name: 'reusable',
			type: 'boolean',
			default: true,
			description:
				'Whether the queue lends things such as logins. Its resources never finish, and go back when the execution ends.',
		},
		{
			displayName: 'Value Schema',
			name: 'schema',
			type: 'json',
			default: '',
			description: 'A JSON Schema that every value must match. Leave empty for none.',
		},
	],
	...overrides,
});

/** Only the settings that were added in the node. */
export function settingsOf(given: Partial<Settings>): QueueSettingsInput {
	const settings: QueueSettingsInput = {};
	if (given.description !== undefined) settings.description = String(given.description);
	if (given.failedQueue !== undefined)
		settings.failedQueue = chosenQueue(given.failedQueue) || null;
	const groups = groupSettingsOf(given);
	if (groups) settings.groups = groups;
	const attempts = numberOf(given.maxAttempts);
	if (attempts !== undefined) settings.maxAttempts = attempts === 0 ? null : attempts;
	const delayMs = millisecondsOf(given.retryDelay, 'Retry Delay', 1, 3600);
	if (delayMs !== undefined) settings.retryDelayMs = delayMs;
	const keptMs = millisecondsOf(given.retentionDays, 'Keep Finished Resources', SECONDS_PER_DAY);
	if (keptMs !== undefined) settings.retentionMs = keptMs || null;
	const archiveAfterMs = millisecondsOf(given.archiveAfterHours, 'Archive After', 3600);
	if (archiveAfterMs !== undefined) settings.archiveAfterMs = archiveAfterMs;
	if (given.reusable !== undefined) settings.reusable = given.reusable;
	if (given.schema !== undefined) {
		settings.schema = (jsonOf(given.schema, 'Value Schema') ?? null) as Record<string, unknown>;
	}
	return settings;
}
