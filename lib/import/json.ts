import { isRecord } from '../model/json';
import { LIMITS } from '../model/limits';
import { newResourceSchema } from '../model/resource';
import { MAX_COLUMNS, tooManyEntries, type Entry, type Source } from './source';
import { readJson } from './text';

const { value: _value, files: _files, ...described } = newResourceSchema.shape;
const FIELDS = new Set(Object.keys(described));
const EXPORTED = ['id', 'queue', 'value', 'status', 'attempt', 'author'];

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

function sourceOf(items: Array<{ item: unknown; row: number }>, unit: Source['unit']): Source {
	const entries = items.map(({ item, row }): Entry => ({ row, ...unwrap(item) }));
	const columns = new Set<string>();
	for (const { value } of entries) {
		if (!isRecord(value)) continue;
		for (const field in value) if (columns.size < MAX_COLUMNS) columns.add(field);
	}
	const hadFiles = items.some(
		({ item }) => isExported(item) && Array.isArray(item.files) && item.files.length > 0,
	);
	const notes = hadFiles ? ['An export holds no files, so these resources are added without.'] : [];
	return { entries, columns: [...columns], unit, notes };
}

function isExported(item: unknown): item is Record<string, unknown> {
	return isRecord(item) && EXPORTED.every((field) => Object.hasOwn(item, field));
}

/** An object with `value` or `data`, and only known fields beside it, describes a resource. */
function unwrap(item: unknown): Omit<Entry, 'row'> {
	if (isExported(item)) {
		const { value, reference, priority, tags, group, dueBy, expiresAt } = item;
		return { value, fields: { reference, priority, tags, group, dueBy, expiresAt } };
	}
	if (!isRecord(item)) return { value: item };
	const key = ['value', 'data'].find((name) => Object.hasOwn(item, name));
	if (!key) return { value: item };
	const { [key]: value, ...fields } = item;
	return Object.keys(fields).every((name) => FIELDS.has(name))
		? { value, fields }
		: { value: item };
}
