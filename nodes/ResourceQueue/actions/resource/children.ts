// The children that Split's fields describe.
import type { INodeProperties } from 'n8n-workflow';
import type { NewResource } from '../../../../lib';
import { invalidInput, limitExceeded, QueueError, quote } from '../../../../lib/model/errors';
import { fieldReader } from '../../../../lib/model/field-path';
import { formatCount, formatMiB, LIMITS } from '../../../../lib/model/limits';
import { chosenQueue, queueLocator, queueNameOf } from '../../../shared/queue-locator';
import { dropDown } from '../../drop-down';
import { isBlank } from '../../inputs';
import type { Step } from '../../step';
import { fieldPicker, readField, type ListEntry, type ReadSetting } from './item-fields';
import { newResourceFields, newResourceOf, newResourceOptions } from './new-resource';
import { optionsField } from './options';

type Settings = Record<string, unknown>;

export interface Children {
	queue: string;
	resources: NewResource[];
	/** In step with `resources`: the input item of each and, in a list, its position there. */
	places: Place[];
}
type Place = [item: number, position?: number];

/** Where Create's words would mislead. */
const REWORDED: Record<string, Partial<INodeProperties>> = {
	valueFrom: {
		displayName: "Each Child's Value",
		options: [
			{ name: 'The Whole Item or List Entry', value: 'item' },
			{ name: 'One of Its Fields', value: 'field' },
			{ name: 'JSON', value: 'json' },
		],
	},
	referenceField: {
		placeholder: 'e.g. lineId',
		hint: 'Optional. A child is skipped if its queue has this reference, also from another parent.',
	},
};

export const childFields: INodeProperties[] = [
	{
		displayName: 'Children',
		name: 'childrenFrom',
		...dropDown([
			{ name: 'One for Each Input Item', value: 'items' },
			{
				name: 'One for Each Entry of a List',
				value: 'list',
				description: 'The list is a field of the input item, and may be empty',
			},
		]),
		noDataExpression: true,
	},
	{
		...fieldPicker(
			'List Field',
			'listField',
			'value.lines',
			'The name of the input field that holds the list. The fields below are read from each entry.',
		),
		required: true,
		displayOptions: { show: { childrenFrom: ['list'] } },
	},
	queueLocator({ displayName: 'Queue for the Children', name: 'childQueue' }),
	...newResourceFields.map((field) => ({ ...field, ...REWORDED[field.name] })),
];

const eachChildOptions: INodeProperties[] = [
	...newResourceOptions,
	fieldPicker(
		'Queue Field',
		'queueField',
		'warehouse',
		"The name of the field that holds each child's queue. Where it is empty, the child goes to Queue for the Children.",
	),
];

export const childOptions: INodeProperties[] = [
	...eachChildOptions,
	{
		displayName: 'More Children',
		name: 'moreChildren',
		type: 'fixedCollection',
		typeOptions: { multipleValues: true },
		placeholder: 'Add Children',
		default: {},
		description: 'Further children of the same parent, such as for another queue',
		options: [
			{
				displayName: 'Children',
				name: 'sets',
				values: [...childFields, optionsField(eachChildOptions)],
			},
		],
	},
];

function entriesOf(step: Step, index: number, read: ReadSetting): ListEntry[] {
	const path = String(read('listField') ?? '');
	const found = readField(step, index, { path, label: 'List Field', vital: true });
	if (!Array.isArray(found)) {
		throw invalidInput(
			`List Field names the field ${quote(path)}, which holds no list in this item`,
			'Name a field that holds a list. For no children, that list must be there and empty.',
		);
	}
	if (!isBlank((read('options') as Settings | undefined)?.reference)) {
		throw invalidInput(
			'Reference is the same for all entries of a list, so all but the first would be skipped',
			'Use Reference Field, which is read from each entry.',
		);
	}
	const all = (): unknown[] => step.items.map(({ json }) => json).flatMap(fieldReader(path));
	const list = { path, all };
	return found.map((data) => ({ data, list }));
}

function queueOf(step: Step, index: number, read: ReadSetting, entry?: ListEntry): string {
	const path = (read('options') as Settings | undefined)?.queueField;
	const picker = { path, label: 'Queue Field', vital: true };
	const picked = isBlank(path) ? '' : chosenQueue(readField(step, index, picker, entry));
	return picked || queueNameOf(read('childQueue'));
}

/** The node's own fields, and then each set under More Children. */
function setsOf(step: Step, index: number): ReadSetting[] {
	const { moreChildren } = step.options<{ moreChildren: { sets?: Settings[] } }>(index);
	const more = (moreChildren?.sets ?? []).map((set) => (name: string) => set[name]);
	return [(name) => step.parameter(name, index), ...more];
}

function naming([item, position]: Place, error: unknown): unknown {
	if (!(error instanceof QueueError)) return error;
	const child = position === undefined ? `of item ${item}` : `at position ${position} of the list`;
	return new QueueError(error.code, `${error.problem} (the child ${child})`, error.fix);
}

/** The library gives a bad child's position in its queue, but not that queue. */
export function namingChild(children: Children[], error: unknown): unknown {
	const index = error instanceof QueueError ? error.index : undefined;
	const places = children.flatMap(({ places }) => places.slice(index, (index ?? -1) + 1));
	return places.length === 1 ? naming(places[0], error) : error;
}

/** The children of these input items, by queue. */
export async function childrenOf(step: Step, indexes: number[]): Promise<Children[]> {
	const byQueue = new Map<string, Children>();
	const into = (queue: string): Children =>
		byQueue.get(queue) ?? byQueue.set(queue, { queue, resources: [], places: [] }).get(queue)!;
	let [count, fileBytes] = [0, 0];
	for (const index of indexes) {
		for (const read of setsOf(step, index)) {
			// Also with no children, a queue that is missing is an error.
			into(queueNameOf(read('childQueue')));
			const entries = read('childrenFrom') === 'list' ? entriesOf(step, index, read) : [undefined];
			count += entries.length;
			for (const [position, entry] of entries.entries()) {
				assertWithinLimits(count, fileBytes);
				const place: Place = [index, entry && position];
				try {
					const { resources, places } = into(queueOf(step, index, read, entry));
					const resource = await newResourceOf(step, index, read, entry);
					for (const { data } of resource.files ?? []) fileBytes += data.byteLength;
					resources.push(resource);
					places.push(place);
				} catch (error) {
					throw naming(place, error);
				}
			}
		}
	}
	return [...byQueue.values()];
}

/** The library would refuse them too, but only once all are in memory. */
function assertWithinLimits(count: number, fileBytes: number): void {
	if (count <= LIMITS.children && fileBytes <= LIMITS.childBytes) return;
	throw limitExceeded(
		`One Split holds at most ${formatCount(LIMITS.children)} children and ${formatMiB(LIMITS.childBytes)}`,
		'Split into parts, and split each part in turn.',
	);
}
