import { z } from 'zod';
import { nameRow, toResources } from '../../import/mapping';
import { FORMATS, importOptionsSchema } from '../../import/options';
import { readImport } from '../../import/read';
import type { QueueError } from '../../model/errors';
import { encodeJson, isRecord } from '../../model/json';
import { route } from '../route';
import { inQueue } from '../schemas';

const PREVIEW_ROWS = 20;
const notes = z.array(z.string()).describe('What is left out, such as a title, in sentences.');

function cellText(value: unknown, column: string): string {
	if (!isRecord(value) || !Object.hasOwn(value, column)) return '';
	const cell = value[column];
	return typeof cell === 'string' ? cell : JSON.stringify(cell);
}

export const importRoutes = {
	'import/preview': route({
		summary: 'Show how a file would be read',
		needs: 'add',
		upload: true,
		input: importOptionsSchema,
		output: z.object({
			format: z.enum(FORMATS),
			sheets: z.array(z.string()),
			sheet: z.string().nullable(),
			headerRow: z.int().nullable(),
			columns: z.array(z.string()).describe('What a mapping can name.'),
			total: z.int(),
			rows: z
				.array(z.object({ row: z.int(), cells: z.array(z.string()), value: z.unknown() }))
				.describe('The first 20. `cells` is in the order of `columns`.'),
			notes,
		}),
		async handle(options, { upload }) {
			const source = await readImport(upload, options);
			const { format, sheets = [], sheet = null, headerRow = null, columns, entries } = source;
			const rows = entries.slice(0, PREVIEW_ROWS).map(({ row, value }, index) => {
				try {
					encodeJson(value, 'value');
				} catch (error) {
					throw nameRow((error as QueueError).at(index), source);
				}
				return { row, cells: columns.map((column) => cellText(value, column)), value };
			});
			const total = entries.length;
			return { format, sheets, sheet, headerRow, columns, total, rows, notes: source.notes };
		},
	}),

	'import/add': route({
		summary: 'Add the resources in a file. If one is invalid, none is added',
		needs: 'add',
		upload: true,
		input: inQueue.extend(importOptionsSchema.shape),
		output: z.object({ added: z.int(), duplicates: z.int(), notes }),
		async handle({ queue, ...options }, { upload, person, confirmAccess }) {
			const source = await readImport(upload, options);
			const resources = await toResources(source, options);
			await confirmAccess();
			const outcomes = await person
				.queue(queue)
				.create(resources)
				.catch((error: unknown) => Promise.reject(nameRow(error, source)));
			const added = outcomes.filter(({ created }) => created).length;
			return { added, duplicates: outcomes.length - added, notes: source.notes };
		},
	}),
};
