import { isExported, type Exported } from '../model/exported';
import { waitsForChildren } from '../model/family';
import { isRecord } from '../model/json';
import { LIMITS } from '../model/limits';
import { newResourceSchema } from '../model/resource';
import { MAX_COLUMNS, tooManyEntries, type Entry, type Source } from './source';
import { readJson } from './text';
import { MAPPED_FIELDS } from './words';

const { value: _value, files: _files, ...described } = newResourceSchema.shape;
const FIELDS = new Set(Object.keys(described));

const EXPORT_NOTES: Array<[applies: (item: Exported) => boolean, note: string]> = [
	[
		({ files }) => Array.isArray(files) && files.length > 0,
		'An export holds only the names of files, so the resources come without their files.',
	],
	[({ takenBy }) => Boolean(takenBy), 'What a run was working on comes as New.'],
	[
		waitsForChildren,
		'A parent that was waiting comes locked, and its children no longer end it. Mark it Completed or Failed when they are done. Released or put back, it is split again.',
	],
	[
		({ children }) => Boolean(children),
		'Parents and follow-ups come without their counts and lists of children.',
	],
	[
		({ status }) => status === 'failed',
		'A Failed resource is never a duplicate, so another import would add it again.',
	],
];

/** One entry or a list of them. */
export function readJsonList(text: string): Source {
	const parsed = text.trim() === '' ? [] : readJson(text, 'The text');
	const items: unknown[] = Array.isArray(parsed) ? parsed : [parsed];
	if (items.length > LIMITS.importResources) throw tooManyEntries();
	return sourceOf(
		items.map((item, index) => ({ item, row: index + 1 })),
		'Entry',
	);
}

export function readJsonLines(text: string): Source {
	// No line of JSON Lines is a lone bracket: this is a list under the wrong name.
	if (text.trimStart().startsWith('[\n')) return readJsonList(text);
	const items: Array<{ item: unknown; row: number }> = [];
	for (let start = 0, row = 1; start < text.length; row++) {
		const end = text.indexOf('\n', start) + 1 || text.length;
		const line = text.slice(start, end).trim();
		start = end;
		if (line === '') continue;
		if (items.length === LIMITS.importResources) throw tooManyEntries();
		items.push({ item: readJson(line, `Line ${row}`), row });
	}
	return sourceOf(items, 'Line');
}

export function sourceOf(
	items: Array<{ item: unknown; row: number }>,
	unit: Source['unit'],
): Source {
	const exported = items.map(({ item }) => item).filter(isExported);
	if (exported.length === items.length) {
		const arrival = ({ item }: { item: unknown }): number => arrivalOf((item as Exported).id);
		items.sort((first, second) => arrival(first) - arrival(second));
	}
	const entries = items.map(({ item, row }): Entry => ({ row, ...unwrap(item) }));
	const columns = new Set<string>();
	for (const { value } of entries) {
		if (!isRecord(value)) continue;
		for (const field in value) if (columns.size < MAX_COLUMNS) columns.add(field);
	}
	const notes = EXPORT_NOTES.flatMap(([applies, note]) => (exported.some(applies) ? note : []));
	return { entries, leftOut: [], columns: [...columns], unit, notes, questions: [] };
}

/** An export lists by priority, but a group is worked in the order of arrival, which an ID holds. */
export const arrivalOf = (id: unknown): number => Number(String(id).split('-')[1]) || 0;

/** An object with `value` or `data`, and only known fields beside it, describes a resource. */
function unwrap(item: unknown): Omit<Entry, 'row'> {
	if (isExported(item)) {
		const fields = Object.fromEntries(MAPPED_FIELDS.map((name) => [name, item[name]]));
		return { value: item.value, fields: { ...fields, exported: item } };
	}
	if (!isRecord(item)) return { value: item };
	const key = ['value', 'data'].find((name) => Object.hasOwn(item, name));
	if (!key) return { value: item };
	const { [key]: value, ...fields } = item;
	return Object.keys(fields).every((name) => FIELDS.has(name))
		? { value, fields }
		: { value: item };
}
