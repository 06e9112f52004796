import { noteBorrower } from '../../../shared/n8n/closers';
import { queueLocator } from '../../../shared/queue-locator';
import { millisecondsOf, numberOf, tagsOf } from '../../inputs';
import type { Operation } from '../../operation';
import { answerWith, gettingRun } from './getting';
import { filesOption, keepOption, optionsField, simplifyOption } from './options';

type Options = Record<'count' | 'tags' | 'anyTags' | 'withoutTags' | 'wait', unknown>;

const tagList = { type: 'string', default: '', placeholder: 'e.g. urgent, north' } as const;

export const getNext: Operation = {
	value: 'getNext',
	name: 'Get Next',
	action: 'Get next resource',
	description: 'Take the next resource that is ready, so that no one else gets it',
	gives: 'taken',
	canFindNothing: true,
	properties: [
		queueLocator(),
		optionsField([
			{
				displayName: 'How Many',
				name: 'count',
				type: 'number',
				typeOptions: { minValue: 1, maxValue: 1000 },
				default: 1,
				description: 'The most resources to take for each input item',
			},
			{ displayName: 'With All Tags', name: 'tags', ...tagList },
			{ displayName: 'With Any of the Tags', name: 'anyTags', ...tagList },
			{ displayName: 'Without Tags', name: 'withoutTags', ...tagList },
			{
				displayName: 'Wait for One (Seconds)',
				name: 'wait',
				type: 'number',
				typeOptions: { minValue: 0 },
				default: 30,
				description: 'The longest wait if no resource is ready',
			},
			filesOption,
			keepOption,
			simplifyOption,
		]),
	],
	execute: (step) =>
		step.each(async (index) => {
			const queue = step.queueName(index);
			const { count, tags, anyTags, withoutTags, wait } = step.options<Options>(index);
			const wanted = {
				count: numberOf(count),
				tags: { all: tagsOf(tags), any: tagsOf(anyTags), none: tagsOf(withoutTags) },
				waitMs: millisecondsOf(wait, 'Wait for One'),
				signal: step.signal,
			};
			const run = await gettingRun(step, queue);
			const { resources, nothing } = await run.take(queue, wanted);
			if (resources[0]?.reusable)
				await step.once('borrower', () => noteBorrower(step.context, step.client));
			return answerWith(step, index, run, resources, { nothing: { ...nothing } });
		}),
};
