import type { INodeProperties } from 'n8n-workflow';
import type { SortField } from '../../../../lib';
import { queueLocator } from '../../../shared/queue-locator';
import { limitFields, limitOf } from '../../limit';
import type { Operation } from '../../operation';
import { conditionFields } from './conditions';
import { getOptions, lockField, search } from './getting';
import { optionsField } from './options';

const SORT_NAMES: Record<SortField, string> = {
	assignee: 'Assignee of the Review',
	createdAt: 'Created At',
	dueBy: 'Due By',
	finishedAt: 'Finished At',
	group: 'Group',
	handlingMs: 'Handling Time',
	failureKind: 'Kind of Failure',
	parentId: 'Parent ID',
	review: 'Review',
	startedAt: 'Started At',
	updatedAt: 'Updated At',
};

const whenPeeking = { show: { '/lock': ['peek'] } };

const sortOptions: INodeProperties[] = [
	{
		displayName: 'Sort By',
		name: 'sortBy',
		type: 'options',
		default: 'createdAt',
		options: Object.entries(SORT_NAMES).map(([value, name]) => ({ name, value })),
		description: 'Lowest or earliest first. Resources that have none come last.',
		displayOptions: whenPeeking,
	},
	{
		displayName: 'Sort in Reverse',
		name: 'reverse',
		type: 'boolean',
		default: true,
		description: 'Whether to turn the order round, such as for the longest or the latest first',
		displayOptions: whenPeeking,
	},
];

export const getMany: Operation = {
	value: 'getMany',
	name: 'Get Many',
	action: 'Get many resources',
	description: 'List the resources that match, and lock them if you wish',
	gives: 'got',
	canFindNothing: true,
	properties: [
		queueLocator(),
		...conditionFields(),
		...limitFields,
		lockField('peek'),
		optionsField([...getOptions, ...sortOptions]),
	],
	execute: (step) =>
		step.each((index) => search(step, index, { limit: limitOf(step, index), listing: true })),
};
