import type {
	IBinaryKeyData,
	IDataObject,
	IExecuteFunctions,
	INodeExecutionData,
} from 'n8n-workflow';
import type { Queue, Resource } from '../../lib';

export interface ItemOptions {
	/** The input item that the resources answer. */
	itemIndex?: number;
	/** Load the files as binary data. On unless false. */
	files?: boolean;
	simplify?: boolean;
}

const SIMPLE_FIELDS = [
	'id',
	'queue',
	'value',
	'reference',
	'priority',
	'tags',
	'attempt',
	'status',
	'takenBy',
	'reason',
	'result',
	'reusable',
	'valueHidden',
	'damaged',
	'archived',
	'children',
	'review',
] as const;

/** Most resources have neither. */
const SIMPLE_FIELDS_IF_SET = ['group', 'supersededBy'] as const;

/** What a report on finished work needs. */
const SIMPLE_FIELDS_IF_FINISHED = ['startedAt', 'finishedAt', 'handlingMs', 'failureKind'] as const;

export const showsResource = (json: IDataObject): boolean =>
	['id', 'queue', 'value', 'attempt', 'takenBy'].every((name) => name in json);

export function resourceJson(resource: Resource, simplify = false): IDataObject {
	if (!simplify) return { ...resource } as unknown as IDataObject;
	const shown = [
		...SIMPLE_FIELDS.filter((field) => field in resource),
		...SIMPLE_FIELDS_IF_SET.filter((field) => resource[field]),
		...(resource.finishedAt ? SIMPLE_FIELDS_IF_FINISHED : []),
	];
	const json = Object.fromEntries(shown.map((field) => [field, resource[field]])) as IDataObject;
	return resource.parentId ? { ...json, parentId: resource.parentId } : json;
}

/**
 * Resources as n8n items, with their files as binary data. `reader` is the run that holds them,
 * since anyone else may be kept from their files.
 */
export async function toItems(
	context: IExecuteFunctions,
	reader: { queue(name: string): Queue },
	resources: Resource[],
	{ itemIndex = 0, files = true, simplify }: ItemOptions = {},
): Promise<INodeExecutionData[]> {
	const items: INodeExecutionData[] = [];
	// One resource at a time, so that only its files are in memory.
	for (const resource of resources) {
		const item: INodeExecutionData = {
			json: resourceJson(resource, simplify),
			pairedItem: { item: itemIndex },
		};
		if (files && resource.files.length > 0 && !resource.damaged) {
			item.binary = await loadFiles(context, reader.queue(resource.queue), resource.id);
		}
		items.push(item);
	}
	return items;
}

/** `key`, with a number after it if it is in use. */
export function freeKey(used: Map<string, unknown>, key: string): string {
	let free = key;
	for (let copy = 2; used.has(free); copy++) free = `${key}_${copy}`;
	return free;
}

async function loadFiles(
	context: IExecuteFunctions,
	queue: Queue,
	id: string,
): Promise<IBinaryKeyData> {
	const binary = new Map<string, IBinaryKeyData[string]>();
	for (const { key, data, fileName, mimeType } of await queue.files(id)) {
		// Programs outside n8n may give several files the same key.
		const field = freeKey(binary, key);
		binary.set(field, await context.helpers.prepareBinaryData(data, fileName, mimeType));
	}
	return Object.fromEntries(binary);
}
