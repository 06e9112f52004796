import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import { invalidInput, quote } from '../../../../lib/model/errors';
import { AMBIGUOUS, fieldReader } from '../../../../lib/model/field-path';
import { isRecord } from '../../../../lib/model/json';
import { dropDown } from '../../drop-down';
import { jsonOf } from '../../inputs';
import { ownFields } from '../../item-files';
import type { Step } from '../../step';

/** An entry of a list in an input item, which is read in the item's place. */
export interface ListEntry {
	data: unknown;
	/** The list's field, and its entries in all input items. */
	list: { path: string; all(): unknown[] };
}

/**
 * Reads the field that a picker names. Empty cells leave a field out of some items; one that no
 * item has is probably misspelt, which fails the item if the field is `vital`.
 */
export function readField(
	step: Step,
	index: number,
	picker: { path: unknown; label: string; vital: boolean },
	entry?: ListEntry,
): unknown {
	const path = String(picker.path ?? '');
	const json = entry ? entry.data : step.items[index].json;
	const read = step.once(`reader ${path}`, () => fieldReader(path));
	const found = read(json);
	if (found === AMBIGUOUS) {
		throw invalidInput(
			`${picker.label} names the field ${quote(path)}, which the input has in several spellings`,
			'Enter one of them exactly, or drag it in.',
		);
	}
	if (found !== undefined) return found;

	const problem = `${picker.label} names the field ${quote(path)}, which ${entry ? 'no entry of the list has' : 'the input does not have'}`;
	const isAbsent = step.once(`field ${picker.label} ${path} ${entry?.list.path}`, () => {
		const all = entry?.list.all() ?? step.items.map((item) => item.json);
		const absent = all.every((each) => read(each) === undefined);
		if (absent && !picker.vital) {
			step.context.addExecutionHints({ message: problem, type: 'warning', location: 'outputPane' });
		}
		return absent;
	});
	if (!isAbsent || !picker.vital) return undefined;
	const names = Object.keys(isRecord(json) ? json : {})
		.slice(0, 12)
		.map(quote)
		.join(', ');
	throw invalidInput(
		problem,
		`Enter the name of a field, not its content. This ${entry ? 'entry' : 'item'} has ${names || 'no fields'}.`,
	);
}

export function fieldPicker(
	displayName: string,
	name: string,
	example: string,
	description: string,
): INodeProperties {
	const picker = { type: 'string', default: '', requiresDataPath: 'single' } as const;
	return { displayName, name, ...picker, placeholder: `e.g. ${example}`, description };
}

/** Fields that choose some JSON: `<name>From`, `<name>Field` and `<name>`. */
export function contentFields(
	name: 'value' | 'result',
	label: string,
	nothing?: string,
	initialJson = '{}',
): INodeProperties[] {
	const from = `${name}From`;
	const sources: INodePropertyOptions[] = [
		...(nothing ? [{ name: nothing, value: 'none' }] : []),
		{ name: 'The Whole Input Item', value: 'item' },
		{ name: 'One Field of the Input Item', value: 'field' },
		{ name: 'JSON', value: 'json' },
	];
	return [
		{ displayName: label, name: from, ...dropDown(sources), noDataExpression: true },
		{
			...fieldPicker(`${label} Field`, `${name}Field`, 'order', 'The name of the field to store'),
			required: true,
			displayOptions: { show: { [from]: ['field'] } },
		},
		{
			displayName: 'JSON',
			name,
			type: 'json',
			default: initialJson,
			displayOptions: { show: { [from]: ['json'] } },
		},
	];
}

export type ReadSetting = (name: string) => unknown;

/** What `contentFields` chose; undefined for nothing. */
export function contentOf(
	step: Step,
	index: number,
	name: 'value' | 'result',
	read: ReadSetting = (setting) => step.parameter(setting, index),
	entry?: ListEntry,
): unknown {
	const from = read(`${name}From`);
	if (from === 'none') return undefined;
	if (from === 'item') return entry ? entry.data : ownFields(step.items[index].json);
	const label = name === 'value' ? 'Value' : 'Result';
	const content =
		from === 'field'
			? readField(
					step,
					index,
					{ path: read(`${name}Field`), label: `${label} Field`, vital: true },
					entry,
				)
			: jsonOf(read(name), label);
	if (content !== undefined) return content;
	throw invalidInput(`The ${name} is empty for this item`, 'Give it any content, even null.');
}
