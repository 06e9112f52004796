import { invalidInput, QueueError, quote } from '../model/errors';
import { isRecord } from '../model/json';
import { queueNameKey } from '../model/queue';
import type { NewResource } from '../model/resource';
import { dateReader } from './dates';
import { mappingSchema, type ImportOptions } from './options';
import type { Entry, Source } from './source';

const FIELDS = mappingSchema.keyof().options;
const DATE_FIELDS: string[] = ['notBefore', 'dueBy', 'expiresAt'];

/** Turns entries into resources. The library checks them when they are added. */
export async function toResources(source: Source, options: ImportOptions): Promise<NewResource[]> {
	const { entries } = source;
	const omitted = new Set(options.omit.map((name) => findColumn(source, name)));
	const resources = entries.map(({ value, fields }): Record<string, unknown> => ({
		...fields,
		value: omitted.size > 0 && isRecord(value) ? without(value, omitted) : value,
	}));

	for (const field of FIELDS) {
		const column = options[field] ? findColumn(source, options[field]) : undefined;
		const cells = entries.map((entry) => cellOf(entry, column) ?? entry.fields?.[field]);
		const readDate = DATE_FIELDS.includes(field) ? dateReader(cells, options.zone) : undefined;
		for (const [index, cell] of cells.entries()) {
			if (cell === undefined) continue;
			try {
				const isBlank = typeof cell === 'string' && cell.trim() === '';
				resources[index][field] = isBlank
					? null
					: readDate
						? await readDate(cell)
						: read(field, cell);
			} catch (error) {
				throw nameRow(error instanceof QueueError ? error.at(index) : error, source);
			}
		}
	}
	return resources;
}

/** Makes an error about the nth resource name its row in the file. */
export function nameRow(error: unknown, { entries, unit }: Source): unknown {
	if (!(error instanceof QueueError) || error.index === undefined) return error;
	const problem = `${unit} ${entries[error.index].row}: ${error.problem}`;
	return new QueueError(error.code, problem, `${error.fix} Nothing was added.`);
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

function cellOf({ value }: Entry, column: string | undefined): unknown {
	return column && isRecord(value) && Object.hasOwn(value, column) ? value[column] : undefined;
}

function without(value: Record<string, unknown>, omitted: Set<string>): Record<string, unknown> {
	return Object.fromEntries(Object.entries(value).filter(([name]) => !omitted.has(name)));
}

function read(field: string, cell: unknown): unknown {
	if (typeof cell !== 'string') return cell;
	if (field === 'tags') return cell.split(/[,;]/);
	// 12.0 is twelve, but 1.000 may be one or a thousand, so it stays text and is refused.
	const whole = field === 'priority' && /^(\d+)(?:[.,]00?)?$/.exec(cell.trim());
	return whole ? Number(whole[1]) : cell;
}
