import type { INodeProperties } from 'n8n-workflow';
import { filesOption, simplifyOption } from '../ResourceQueue/actions/resource/options';
import { nameList } from './field-parts';

const withQueue = { hide: { '/mode': ['time'] } };
const withResources = { show: { '/mode': ['resource', 'batch', 'group'] } };

function tagsField(displayName: string, name: string): INodeProperties {
	return {
		displayName,
		name,
		type: 'string',
		default: '',
		placeholder: 'e.g. urgent, eu',
		displayOptions: { show: { '/mode': ['resource', 'batch', 'group', 'event', 'signal'] } },
	};
}

export const options: INodeProperties = {
	displayName: 'Options',
	name: 'options',
	type: 'collection',
	placeholder: 'Add option',
	default: {},
	options: [
		{
			displayName: 'Complete When the Run Succeeds',
			name: 'completion',
			type: 'options',
			default: 'auto',
			options: [
				{
					name: 'Unless a Complete Node Follows',
					value: 'auto',
					description: 'With a Complete node, a resource that does not reach it fails',
				},
				{ name: 'Always', value: 'always', description: 'Also if its item was dropped on the way' },
				{ name: 'Never', value: 'never', description: 'A resource that nothing closes fails' },
			],
			displayOptions: withResources,
		},
		{
			displayName: 'Free the Slot While Waiting',
			name: 'freeSlotWhenParked',
			type: 'boolean',
			default: true,
			description:
				'Whether another run may start while this one is parked by a Wait or approval node. It keeps its resources.',
		},
		tagsField('Has All of the Tags', 'tagsAll'),
		tagsField('Has Any of the Tags', 'tagsAny'),
		tagsField('Has None of the Tags', 'tagsNone'),
		{ ...filesOption, displayOptions: withResources },
		{
			displayName: 'Lease (Seconds)',
			name: 'leaseSeconds',
			type: 'number',
			typeOptions: { minValue: 1 },
			default: 30,
			description:
				'How soon the death of an n8n process is noticed. It does not limit how long a run takes.',
		},
		{
			...nameList(
				{
					displayName: 'More Queues',
					name: 'moreQueues',
					description: 'Watch these as well. Resources come from the first queue that has any.',
				},
				'Queue',
			),
			displayOptions: withQueue,
		},
		{
			displayName: 'Ride Out an Outage For (Minutes)',
			name: 'outageMinutes',
			type: 'number',
			typeOptions: { minValue: 0, maxValue: 10_080 },
			default: 60,
			description:
				'After five resources in a row have failed, further failures cost no attempt for this long',
		},
		{
			...simplifyOption,
			displayOptions: { show: { '/mode': [...withResources.show['/mode'], 'event'] } },
		},
	],
};
