import { invalidInput, QueueError, quote } from '../model/errors';
import { isRecord } from '../model/json';
import { queueNameKey } from '../model/queue';
import type { NewResource } from '../model/resource';
import { checkField, readDateCell, readFieldText, readNumberCell } from './cells';
import { cachingReader, findOrder } from './dates';
import type { ImportOptions } from './options';
import type { Source } from './source';
import {
	FIELD_LABELS,
	MAPPED_FIELDS,
	NUMBER_FORMS,
	type DateOrder,
	type MappedField,
	type NumberForm,
} from './words';

/** What a day with no time means: work may begin as it starts, and is in time until it ends. */
const TIME_OF_DAY: Partial<Record<MappedField, string>> = {
	notBefore: '00:00',
	dueBy: '23:59:59.999',
	expiresAt: '23:59:59.999',
};

/** Turns entries into resources, in step. It may add to the source's questions. */
export async function toResources(source: Source, options: ImportOptions): Promise<NewResource[]> {
	const { entries } = source;
	const values = await typedValues(source, options);
	const omitted = new Set(options.omit.map((name) => findColumn(source, name)));
	const resources = values.map((value, index): Record<string, unknown> => ({
		...(options.ifExists && { ifExists: options.ifExists }),
		...entries[index].fields,
		value: omitted.size > 0 && isRecord(value) ? without(value, omitted) : value,
	}));

	for (const field of MAPPED_FIELDS) {
		const column = options[field] ? findColumn(source, options[field]) : undefined;
		const cells = values.map((value, at) => cellOf(value, column) ?? entries[at].fields?.[field]);
		const read =
			field in TIME_OF_DAY
				? dateReader(field, options.dateOrder ?? askOrder(cells, source), options.zone)
				: (text: string): unknown => checkField(field, readFieldText(field, text, !!column));
		await eachCell(source, cells, async (cell, index) => {
			const text = typeof cell === 'string' ? cell.trim() : undefined;
			if (text === undefined) resources[index][field] = checkField(field, cell);
			else resources[index][field] = text === '' ? null : await read(text);
		});
	}
	return resources;
}

/** A long column has few different dates, so each is read once. */
function dateReader(
	field: MappedField,
	order: DateOrder | undefined,
	zone: string,
): (text: string) => Promise<unknown> {
	const readMoment = cachingReader(zone);
	const known = new Map<string, unknown>();
	return async (text) => {
		if (!known.has(text)) {
			const date = readDateCell(text, FIELD_LABELS[field], order);
			const moment = await readMoment(date.includes(':') ? date : `${date} ${TIME_OF_DAY[field]}`);
			known.set(text, checkField(field, moment));
		}
		return known.get(text);
	};
}

/** The values, with the columns that were given a type converted. */
async function typedValues(source: Source, options: ImportOptions): Promise<unknown[]> {
	const values = source.entries.map(({ value }) => value);
	const checkTime = cachingReader('UTC');
	for (const declared of options.type) {
		const colon = declared.lastIndexOf(':');
		const [column, type] = [
			findColumn(source, declared.slice(0, colon)),
			declared.slice(colon + 1),
		];
		const subject = `The column ${quote(column)}`;
		const read = async (text: string, index: number): Promise<unknown> => {
			if (text === '') return null;
			if (type in NUMBER_FORMS) {
				const isStored = source.entries[index].numeric?.includes(column);
				return readNumberCell(text, subject, isStored ? 'decimalPoint' : (type as NumberForm));
			}
			const date = readDateCell(text, subject, type as DateOrder);
			await checkTime(date);
			return date;
		};
		const cells = values.map((value) => cellOf(value, column));
		await eachCell(source, cells, async (cell, index) => {
			if (typeof cell !== 'string') return;
			values[index] = { ...(values[index] as object), [column]: await read(cell.trim(), index) };
		});
	}
	return values;
}

async function eachCell(
	source: Source,
	cells: unknown[],
	visit: (cell: unknown, index: number) => Promise<void>,
): Promise<void> {
	for (let index = 0; index < cells.length; index++) {
		if (cells[index] === undefined || cells[index] === null) continue;
		try {
			await visit(cells[index], index);
		} catch (error) {
			throw nameRow(error instanceof QueueError ? error.at(index) : error, source);
		}
	}
}

function askOrder(cells: unknown[], { entries, unit, questions }: Source): DateOrder | undefined {
	const texts = cells.flatMap((cell, index) =>
		typeof cell === 'string' ? { row: entries[index].row, text: cell.trim() } : [],
	);
	const { order, question } = findOrder(texts, unit);
	if (question) questions.push(question);
	return order;
}

/** Makes an error about the nth resource name its row in the file. */
export function nameRow(error: unknown, { entries, unit }: Source): unknown {
	if (!(error instanceof QueueError) || error.index === undefined) return error;
	const problem = `${unit} ${entries[error.index].row}: ${error.problem}`;
	return new QueueError(error.code, problem, error.fix);
}

/** Forgives letter case, spaces and underscores, unless that leaves a choice. */
function findColumn({ columns }: Source, wanted: string): string {
	if (columns.includes(wanted)) return wanted;
	const keyOf = (name: string): string => queueNameKey(name).replace(/[\s_-]/g, '');
	const alike = columns.filter((name) => keyOf(name) === keyOf(wanted));
	if (alike.length === 1) return alike[0];
	throw invalidInput(
		`There is no column ${quote(wanted)}`,
		`Choose one of these: ${columns.slice(0, 20).map(quote).join(', ')}.`,
	);
}

export function cellOf(value: unknown, column: string | undefined): unknown {
	return column && isRecord(value) && Object.hasOwn(value, column) ? value[column] : undefined;
}

function without(value: Record<string, unknown>, omitted: Set<string>): Record<string, unknown> {
	return Object.fromEntries(Object.entries(value).filter(([name]) => !omitted.has(name)));
}
