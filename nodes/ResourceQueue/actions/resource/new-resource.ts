import type { IBinaryKeyData, IDataObject, INodeProperties } from 'n8n-workflow';
import type { NewResource } from '../../../../lib';
import { invalidInput, messageOf, quote } from '../../../../lib/model/errors';
import { isBlank, numberOf, tagsOf } from '../../inputs';
import type { Step } from '../../step';
import {
	contentFields,
	contentOf,
	fieldPicker,
	readField,
	type ListEntry,
	type ReadSetting,
} from './item-fields';

/** Each can be typed in, or read from a field that `<name>Field` picks. */
const DETAILS = {
	reference: {
		label: 'Reference',
		type: 'string',
		example: 'invoiceNumber',
		meaning: 'A resource with the same reference is not added twice',
	},
	priority: {
		label: 'Priority',
		type: 'number',
		example: 'priority',
		meaning: 'A whole number from 0 to 1,000,000. The highest goes first',
	},
	tags: {
		label: 'Tags',
		type: 'string',
		example: 'country',
		meaning: 'Words or phrases with commas between them, by which workflows can choose their work',
	},
	group: {
		label: 'Group',
		type: 'string',
		example: 'customerId',
		meaning:
			'Resources of one group are handled in the order they arrived, and one at a time unless the queue allows more',
	},
	notBefore: {
		label: 'Not Before',
		type: 'dateTime',
		example: 'startDate',
		meaning: 'The resource is not handed out before this time',
	},
	dueBy: {
		label: 'Due By',
		type: 'dateTime',
		example: 'dueDate',
		meaning: 'The resource shows as at risk, then as overdue, and is still handled',
	},
	expiresAt: {
		label: 'Expires At',
		type: 'dateTime',
		example: 'validUntil',
		meaning: 'If it is still waiting at this time, the resource fails unprocessed',
	},
} as const;
type Detail = keyof typeof DETAILS;
const detailNames = Object.keys(DETAILS) as Detail[];

function pickerOf(name: Detail): INodeProperties {
	const { label, example, meaning } = DETAILS[name];
	const description = `The name of the input field that holds it. ${meaning}.`;
	return fieldPicker(`${label} Field`, `${name}Field`, example, description);
}

function typedInOf(name: Detail): INodeProperties {
	const { label, type, meaning } = DETAILS[name];
	const common = { displayName: label, name, type, description: `${meaning}.` };
	return { ...common, default: type === 'number' ? 0 : '' };
}

export const newResourceFields: INodeProperties[] = [
	...contentFields('value', 'Value'),
	{ ...pickerOf('reference'), hint: 'Optional. Keeps the same work from being added twice.' },
];

export const newResourceOptions: INodeProperties[] = [
	...detailNames.map(typedInOf),
	...detailNames.filter((name) => name !== 'reference').map(pickerOf),
	{
		displayName: 'If the Reference Exists',
		name: 'ifExists',
		type: 'options',
		default: 'skip',
		options: [
			{
				name: 'Skip',
				value: 'skip',
				description: 'Add nothing, unless the resource that has it failed',
			},
			{
				name: 'Add Again Once Finished',
				value: 'addAgain',
				description: 'Add nothing only while a resource with it is New or In progress',
			},
			{
				name: 'Replace',
				value: 'replace',
				description:
					'Give a waiting resource the new data. One that is in progress or finished gets a successor.',
			},
		],
	},
	{
		displayName: 'Include Files',
		name: 'files',
		type: 'boolean',
		default: true,
		description: 'Whether the binary data of the input item travels with the resource',
	},
];

async function filesOf(
	step: Step,
	index: number,
	binary: IBinaryKeyData,
): Promise<NewResource['files']> {
	return Promise.all(
		Object.entries(binary).map(async ([key, file]) => {
			const { fileName, mimeType } = file;
			// n8n knows a file by this field, which a Code node may have left out.
			const whole = { ...file, mimeType };
			const data = await step.context.helpers
				.getBinaryDataBuffer(index, whole)
				.catch((error: unknown) => {
					throw invalidInput(
						`n8n cannot read the item's file ${quote(fileName ?? key)} (${messageOf(error)})`,
						'It may belong to an execution that was deleted. Fetch it again, or turn off Include Files.',
					);
				});
			return { key, fileName, mimeType, data };
		}),
	);
}

/** The resource that the fields and options above describe for one item, or one entry of its list. */
export async function newResourceOf(
	step: Step,
	index: number,
	read: ReadSetting,
	entry?: ListEntry,
): Promise<NewResource> {
	const options = (read('options') ?? {}) as Record<string, unknown>;
	const resource: Record<string, unknown> = { value: contentOf(step, index, 'value', read, entry) };
	for (const name of detailNames) {
		const { label, type } = DETAILS[name];
		const path = name === 'reference' ? read('referenceField') : options[`${name}Field`];
		// Without these two, work would be done twice or out of order.
		const vital = name === 'reference' || name === 'group';
		const picked = isBlank(path)
			? undefined
			: readField(step, index, { path, label: `${label} Field`, vital }, entry);
		const given = isBlank(picked) ? options[name] : picked;
		if (isBlank(given)) continue;
		if (name === 'tags')
			resource.tags = [picked, options.tags].flatMap((tags) => tagsOf(tags) ?? []);
		else if (type === 'dateTime') resource[name] = await step.date(given, label);
		else resource[name] = type === 'number' ? numberOf(given) : given;
	}
	if (options.ifExists) resource.ifExists = options.ifExists;
	if (options.files !== false) {
		const files = step.files(index, entry && { json: { entry: entry.data as IDataObject } });
		resource.value = files.takeFrom(resource.value);
		const { binary } = files;
		if (binary) resource.files = await filesOf(step, index, binary);
	}
	return resource as NewResource;
}
