import { queueLocator } from '../../../shared/queue-locator';
import { limitFields, limitOf } from '../../limit';
import type { Operation } from '../../operation';
import { conditionFields } from './conditions';
import { getOptions, lockField, search } from './getting';
import { optionsField } from './options';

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
		optionsField(getOptions),
	],
	execute: (step) =>
		step.each((index) => search(step, index, { limit: limitOf(step, index), listing: true })),
};
