import { isRecord } from './json';
import { normalizeText } from './text';

/** Several fields have the name, in different spellings. */
export const AMBIGUOUS = Symbol('ambiguous');

/** Gives the field's content, `AMBIGUOUS`, or undefined if there is no such field. */
export type FieldReader = (root: unknown) => unknown;

/** `a`, `[0]`, or a name in quotes and brackets as n8n writes it when a field is dragged. */
const STEP = /\[(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|(\d+))\]|((?:[^.[]|\[(?!["'\d]))+)/g;

const loose = (name: string): string => normalizeText(name).toLowerCase();

/** Spreadsheet headers vary in case and in the spaces around them. */
function child(parent: unknown, name: string): unknown {
	if (parent === AMBIGUOUS) return parent;
	if (typeof parent !== 'object' || parent === null) return undefined;
	const fields = parent as Record<string, unknown>;
	if (Object.hasOwn(fields, name)) return fields[name];
	if (!isRecord(parent)) return undefined;
	const wanted = loose(name);
	const similar = Object.keys(fields).filter((other) => loose(other) === wanted);
	if (similar.length === 0) return undefined;
	return similar.length === 1 ? fields[similar[0]] : AMBIGUOUS;
}

/** Reads a field named as in `customer.name`, `lines[0].price` or `["Order no."]`. */
export function fieldReader(path: string): FieldReader {
	if (path === '') return (root) => root;
	const steps = [...path.matchAll(STEP)].map(
		([, double, single, position, plain]) =>
			(double ?? single)?.replace(/\\(.)/g, '$1') ?? position ?? plain,
	);
	if (steps.length === 1 && steps[0] === path) return (root) => child(root, path);
	return (root) => {
		// Spreadsheet headers often contain dots themselves.
		const whole = child(root, path);
		return whole === undefined && steps.length > 0 ? steps.reduce(child, root) : whole;
	};
}

/** The same inside a resource's value. A field that is dragged from a resource begins with `value`. */
export function valueFieldReader(path: string): FieldReader {
	const read = fieldReader(path);
	const rest = /^\s*value(?:\.|(?=\[)|\s*$)(.*)/i.exec(path)?.[1];
	if (rest === undefined) return read;
	const readRest = fieldReader(rest);
	return (value) => {
		const found = read(value);
		// An object that lacks a field called "value" is not that field.
		return found !== undefined || (rest === '' && isRecord(value)) ? found : readRest(value);
	};
}
