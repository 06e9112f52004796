import { invalidInput, quote } from '../../../../lib/model/errors';
import { showsResource } from '../../../shared/items';
import { library } from '../../../shared/library';
import { numberOf, tagsOf } from '../../inputs';
import { ownFields } from '../../item-files';
import type { Operation } from '../../operation';
import type { Step } from '../../step';
import { contentFields, contentOf } from './item-fields';
import {
	lockOptions,
	locksOf,
	lockWaitOf,
	lockWaitOption,
	optionsField,
	simplifyOption,
} from './options';
import { reviewsAhead } from './request-review.operation';
import { changed, eachTarget, targetFields } from './target';

type Changes = Partial<Record<'priority' | 'tags' | 'addTags' | 'removeTags', unknown>>;

/** While the input item is still the resource, its data is under `value` and the rest is ours. */
async function newValueOf(step: Step, index: number): Promise<unknown> {
	const json = ownFields(step.items[index].json);
	if (step.parameter('valueFrom', index) !== 'item' || !showsResource(json))
		return contentOf(step, index, 'value');
	const { resourceSchema } = await library();
	const ours = [
		...Object.keys(resourceSchema.shape),
		'found',
		'created',
		'replaced',
		'followUp',
		'approved',
		'withheld',
		'notCompared',
	];
	const added = Object.keys(json).filter((name) => !ours.includes(name));
	if (added.length === 0 && !json.valueHidden) return json.value;
	throw invalidInput(
		`The input item is a whole resource, ${json.valueHidden ? 'whose value is withheld' : `with ${added.slice(0, 5).map(quote).join(', ')} beside its value`}`,
		'Let the node before this one output only the data to store, or choose One Field of the Input Item.',
	);
}

export const modify: Operation = {
	value: 'modify',
	name: 'Modify',
	action: 'Modify resource',
	description: 'Change the value, priority, tags or locks of a resource',
	gives: 'got',
	properties: [
		...targetFields(),
		// Left untouched, the JSON box must not replace a real value.
		...contentFields('value', 'Value', 'Keep as It Is', ''),
		{
			displayName: 'Merge With Stored Value',
			name: 'merge',
			type: 'boolean',
			default: false,
			description: 'Whether to keep the stored fields that the new value does not have',
			displayOptions: { hide: { valueFrom: ['none'] } },
		},
		{
			displayName: 'Other Changes',
			name: 'changes',
			type: 'collection',
			placeholder: 'Add change',
			default: {},
			options: [
				{
					displayName: 'Add Tags',
					name: 'addTags',
					type: 'string',
					default: '',
					placeholder: 'e.g. checked, north',
				},
				{ displayName: 'Priority', name: 'priority', type: 'number', default: 0 },
				{ displayName: 'Remove Tags', name: 'removeTags', type: 'string', default: '' },
				{
					displayName: 'Replace Tags',
					name: 'tags',
					type: 'string',
					default: '',
					description: 'Leave empty to remove all tags',
				},
			],
		},
		optionsField([...lockOptions, lockWaitOption, simplifyOption]),
	],
	execute: (step) =>
		eachTarget(step, async (target, index) => {
			const given = step.parameter<Changes>('changes', index, {});
			const { lock, lockUntil } = step.options<{ lock: string; lockUntil: unknown }>(index);
			const changes = {
				value: await newValueOf(step, index),
				merge: step.parameter('merge', index, false),
				reviewsAhead: reviewsAhead(step),
				priority: numberOf(given.priority),
				tags: given.tags === undefined ? undefined : (tagsOf(given.tags) ?? []),
				addTags: tagsOf(given.addTags),
				removeTags: tagsOf(given.removeTags),
				locks: lock || lockUntil ? await locksOf(step, lock, lockUntil) : undefined,
				...lockWaitOf(step, index),
			};
			return changed(step, index, await (await target.run()).modify(target, changes));
		}),
};
