// The parent that Split makes where there is no resource to split.
import type { INodeProperties } from 'n8n-workflow';
import type { SplitInput } from '../../../../lib';
import { invalidInput } from '../../../../lib/model/errors';
import { callersOf } from '../../../shared/n8n/calls';
import { memoryOf, workOf } from '../../../shared/n8n/memory';
import { chosenQueue } from '../../../shared/queue-locator';
import { isBlank } from '../../inputs';
import type { Step } from '../../step';
import { fieldPicker } from './item-fields';
import { newResourceOf } from './new-resource';

interface Options {
	parentReference: unknown;
	parentReferenceField: unknown;
	parentValue: unknown;
	parentValueField: unknown;
	files: boolean;
}

const IF_NEW = 'Only for a parent that Split makes.';
const IF_IN_USE = 'If a parent with this reference is open or completed, nothing is added.';

export const newParentOptions: INodeProperties[] = [
	{
		displayName: "Parent's Reference",
		name: 'parentReference',
		type: 'string',
		default: '',
		placeholder: 'e.g. invoices-may.csv',
		description: `${IF_NEW} ${IF_IN_USE}`,
	},
	fieldPicker(
		"Parent's Reference Field",
		'parentReferenceField',
		'orderNumber',
		`${IF_NEW} The name of the input field that holds it. ${IF_IN_USE}`,
	),
	{
		displayName: "Parent's Value",
		name: 'parentValue',
		type: 'json',
		default: '{}',
		description:
			'Only for a parent that Split makes. Without it, the value is the item that holds the list, or else empty.',
	},
	fieldPicker(
		"Parent's Value Field",
		'parentValueField',
		'body',
		`${IF_NEW} The name of the input field to store.`,
	),
].map((option) => ({
	...(option as INodeProperties),
	displayOptions: { hide: { '/select': ['id'] } },
}));

export const isFromList = (step: Step): boolean => step.parameter('childrenFrom', 0) === 'list';

/** Where any work is about, an item that has none may merely have lost it. What is borrowed is no work. */
export async function makesParent(step: Step): Promise<boolean> {
	const select = step.parameter('select', 0);
	if (select !== 'current' || step.isTool) return select === 'new';
	const callers = await callersOf(step.context);
	const runs = [...memoryOf(step.context).runs, ...callers.map(({ run }) => run)];
	return (
		runs.every((run) => workOf(run).length === 0) &&
		step.items.every((_, index) => {
			const { layers, blankFrom, failure } = step.origin(index);
			const isOfWork = layers.some(({ resources }) => resources.some(({ reusable }) => !reusable));
			return !isOfWork && !blankFrom && !failure;
		})
	);
}

export async function newParentOf(step: Step, index: number): Promise<SplitInput['parent']> {
	const queue = chosenQueue(step.parameter('queue', index));
	if (!queue) {
		throw invalidInput(
			'There is no current resource, and no queue is chosen for a new parent',
			"Pick the Parent's Queue, or put this node after the Resource Queue Trigger.",
		);
	}
	const options = step.options<Options>(index);
	const isItem = isFromList(step) && isBlank(options.parentValue);
	const settings: Record<string, unknown> = {
		valueFrom: !isBlank(options.parentValueField) ? 'field' : isItem ? 'item' : 'json',
		valueField: options.parentValueField,
		value: isBlank(options.parentValue) ? {} : options.parentValue,
		referenceField: options.parentReferenceField,
		// Where the items are the children, their files go with those.
		options: { reference: options.parentReference, files: isFromList(step) && options.files },
	};
	const { value, reference, files } = await newResourceOf(step, index, (name) => settings[name]);
	return { queue, value, reference, files };
}
