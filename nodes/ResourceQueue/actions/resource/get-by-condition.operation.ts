import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';
import { conditionFields } from './conditions';
import { getOptions, lockField, search } from './getting';
import { optionsField } from './options';

export const getByCondition: Operation = {
	value: 'getByCondition',
	name: 'Get by Condition',
	action: 'Get resource by condition',
	description: 'Get the first resource that matches, and lock it if you wish',
	gives: 'got',
	canFindNothing: true,
	properties: [queueLocator(), ...conditionFields(), lockField('both'), optionsField(getOptions)],
	execute: (step) => step.each((index) => search(step, index, { limit: 1, listing: false })),
};
