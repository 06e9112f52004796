import { z } from 'zod';
import { QueueError } from '../model/errors';
import { encodeJson } from '../model/json';
import type { NewResource } from '../model/resource';
import { accountSchema, Ledger } from './ledger';
import { cellOf, nameRow, toResources } from './mapping';
import type { ImportOptions } from './options';
import { questionSchema } from './question';
import { formatOf } from './read';
import type { Source } from './source';
import { FATES, FORMATS, MAPPED_FIELDS, type Fate } from './words';

const FIRST_ROWS = 20;
/** Of each fate, the excerpt has this many rows from the start and from the end. */
const [FROM_START, FROM_END] = [4, 2];

const shownRow = z.object({
	row: z.int(),
	fate: z.enum(FATES),
	cells: z.array(z.string()).describe('As they will be stored, in the order of `columns`.'),
	value: z.unknown().optional(),
	fields: z.record(z.string(), z.unknown()).optional().describe('The reference and the like.'),
});
type ShownRow = z.output<typeof shownRow>;

export const previewSchema = accountSchema.extend({
	format: z.enum(FORMATS),
	sheets: z.array(z.string()),
	sheet: z.string().nullable(),
	separator: z.string().nullable(),
	headerRow: z.int().nullable(),
	columns: z.array(z.string()).describe('What a mapping can name.'),
	total: z.int().describe('How many rows are not left out.'),
	rows: z.array(shownRow).describe('The first 20 of them.'),
	excerpt: z.array(shownRow).describe('Some rows of each fate, and the one that is asked about.'),
	question: questionSchema.nullable().describe('Adding is refused until it is answered.'),
	refusal: z
		.object({ problem: z.string(), fix: z.string() })
		.nullable()
		.describe('A cell or a setting that adding would refuse.'),
});
type Preview = z.output<typeof previewSchema>;

/** Knows no queue, so its duplicates are only those within the file. */
export async function preview(
	parts: AsyncIterable<Source> | Source[],
	options: ImportOptions,
): Promise<Preview> {
	const ledger = new Ledger(Boolean(options.reference));
	const references = new Set<unknown>();
	let shown: Omit<Preview, 'total' | 'refusal' | 'fates' | 'notes'> | undefined;
	let refusal: Preview['refusal'] = null;
	for await (const source of parts) {
		// The columns must still be shown, since the cure may be to choose another.
		const resources = await toResources(source, { ...options, omit: [] }).catch(
			(error: unknown) => {
				if (!(error instanceof QueueError)) throw error;
				refusal ??= { problem: error.problem, fix: error.fix };
				return undefined;
			},
		);
		const fates = source.entries.map(({ fields }, index): Fate => {
			const { reference, ifExists } = resources?.[index] ?? {};
			if (!reference || cellOf(fields?.exported, 'status') === 'failed') return 'added';
			if (references.has(reference) && !cellOf(fields?.exported, 'sharesReference'))
				return ifExists === 'replace' ? 'replaced' : 'duplicate';
			references.add(reference);
			return 'added';
		});
		ledger.record(source, resources ?? [], fates);
		shown ??= show(source, resources ?? source.entries, fates, options);
	}
	const total = ledger.count('added') + ledger.count('replaced') + ledger.count('duplicate');
	return { ...shown!, total, refusal, ...ledger.account() };
}

function show(
	source: Source,
	resources: NewResource[],
	fates: Fate[],
	options: ImportOptions,
): Omit<Preview, 'total' | 'refusal' | 'fates' | 'notes'> {
	const {
		columns,
		entries,
		sheets = [],
		sheet = null,
		headerRow = null,
		separator = null,
	} = source;
	const [question = null] = source.questions;
	const showEntry = (index: number): ShownRow => {
		const resource = resources[index];
		const { value } = resource;
		try {
			encodeJson(value, 'value');
		} catch (error) {
			throw nameRow((error as QueueError).at(index), source);
		}
		const cells = columns.map((column) => {
			const cell = cellOf(value, column) ?? '';
			return typeof cell === 'string' ? cell : JSON.stringify(cell);
		});
		const given = MAPPED_FIELDS.filter((field) => (resource[field] ?? null) !== null);
		const fields = Object.fromEntries(given.map((field) => [field, resource[field]]));
		return { row: entries[index].row, fate: fates[index], cells, value, fields };
	};

	const all = [
		...source.leftOut.map((row) => ({ ...row, show: () => row })),
		...entries.map(({ row }, index) => ({ row, fate: fates[index], show: () => showEntry(index) })),
	];
	const excerpt = FATES.flatMap((wanted) =>
		all
			.filter(({ fate }) => fate === wanted)
			.filter(
				({ row }, at, { length }) =>
					at < FROM_START || at >= length - FROM_END || row === question?.row,
			),
	);
	return {
		...{ format: formatOf(options), sheets, sheet, separator, headerRow, columns, question },
		rows: entries.slice(0, FIRST_ROWS).map((_, index) => showEntry(index)),
		excerpt: excerpt.sort((first, second) => first.row - second.row).map((each) => each.show()),
	};
}
