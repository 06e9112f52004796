// An item's files are its binary data. In n8n's "combined" mode they are among its fields instead:
// under `_files`, or wherever a form or Edit Fields has put them.
import type { IBinaryData, IBinaryKeyData, IDataObject, INodeExecutionData } from 'n8n-workflow';
import { LIMITS } from '../../lib/model/limits';
import { freeKey } from '../shared/items';

const FILES_FIELD = '_files';

const isObject = (data: unknown): data is IDataObject => typeof data === 'object' && data !== null;

/** Stricter than n8n's own test, which a row of a Google Drive listing passes too. */
function isStoredFile(data: unknown): data is IBinaryData {
	if (!isObject(data)) return false;
	const { id, data: storage, mimeType } = data;
	return (
		typeof mimeType === 'string' &&
		typeof storage === 'string' &&
		typeof id === 'string' &&
		id.startsWith(`${storage}:`)
	);
}

/** The item's data without the field in which n8n keeps its files. */
export function ownFields(json: IDataObject): IDataObject {
	const kept = json[FILES_FIELD];
	if (!isObject(kept) || !Object.values(kept).some(isStoredFile)) return json;
	const others = Object.entries(kept).filter(([, each]) => !isStoredFile(each));
	const fields: IDataObject = { ...json, [FILES_FIELD]: Object.fromEntries(others) };
	if (others.length === 0) delete fields[FILES_FIELD];
	return fields;
}

/** The files of one item, each once, by the name of its field. */
export class ItemFiles {
	private readonly byKey: Map<string, IBinaryData>;
	private readonly ids: Set<string | undefined>;
	private readonly enclosing = new Set<object>();

	constructor(
		{ json, binary = {} }: INodeExecutionData,
		private readonly isCombined: boolean,
	) {
		this.byKey = new Map(Object.entries(binary));
		this.ids = new Set(Object.values(binary).map(({ id }) => id));
		// A workflow in the other mode may have called this one, so this field counts in both.
		if (FILES_FIELD in json) this.collect(json[FILES_FIELD], []);
		this.takeFrom(json);
	}

	/** Undefined if there are none. n8n moves a node's binary data to where the mode wants it. */
	get binary(): IBinaryKeyData | undefined {
		return this.byKey.size > 0 ? Object.fromEntries(this.byKey) : undefined;
	}

	/** Adds the files within `data`. Gives it without their addresses, which die with the execution. */
	takeFrom(data: unknown): unknown {
		return this.isCombined ? this.collect(data, []) : data;
	}

	private collect(data: unknown, path: string[]): unknown {
		if (isStoredFile(data)) {
			if (!this.ids.has(data.id))
				this.byKey.set(freeKey(this.byKey, path.join('_') || 'data'), data);
			this.ids.add(data.id);
			return { fileName: data.fileName, mimeType: data.mimeType, size: data.bytes };
		}
		if (!isObject(data) || ArrayBuffer.isView(data)) return data;
		// Data that is too deep, or holds itself, is for the library to refuse.
		if (path.length > LIMITS.valueDepth || this.enclosing.has(data)) return data;
		this.enclosing.add(data);
		const before = Object.entries(data);
		const after = before.map(
			([name, each]) => [name, this.collect(each, [...path, name])] as const,
		);
		this.enclosing.delete(data);
		if (after.every(([, each], position) => each === before[position][1])) return data;
		return Array.isArray(data) ? after.map(([, each]) => each) : Object.fromEntries(after);
	}
}
