import { z } from 'zod';
import { boundedText, timeZoneSchema, wholeNumber } from '../model/fields';
import { IF_EXISTS } from '../model/resource';
import { DATE_ORDERS, FORMATS, NUMBER_FORMS, type DateOrder, type MappedField } from './words';

const ORDERS = Object.keys(DATE_ORDERS) as DateOrder[];
const TYPES = [...Object.keys(NUMBER_FORMS), ...ORDERS];

const column = boundedText(1024).optional().describe('The column that fills this field.');
const mapping = {
	reference: column,
	priority: column,
	tags: column,
	group: column,
	notBefore: column,
	dueBy: column,
	expiresAt: column,
} satisfies Record<MappedField, unknown>;

const rowNumber = z
	.preprocess(
		(row: number | string) => (row === '' ? undefined : Number(row)),
		wholeNumber(0, 99_999_999).optional(),
	)
	.optional();
const inclusion = z.enum(['include', 'omit'], 'must be include or omit').optional();

export const importOptionsSchema = z.strictObject({
	format: z
		.enum(FORMATS, `must be one of ${FORMATS.join(', ')}`)
		.optional()
		.describe('Left out, it is told from fileName.'),
	fileName: boundedText(1024).optional(),
	sheet: z.string().optional().describe('Left out, the first sheet with a table.'),
	encoding: boundedText(64)
		.default('utf-8')
		.describe('Of a text file that has no byte-order mark, such as windows-1252.'),
	separator: z
		.string()
		.regex(/^([^"\r\n\uFEFF] ?|none)$/, 'must be one character other than a quote, or none')
		.optional()
		.describe('One character, perhaps with a space after it, or none for one column.'),
	headerRow: rowNumber.describe('From 1; 0 says that there is no header.'),
	firstRow: rowNumber.describe('The first row to add.'),
	lastRow: rowNumber.describe('The last row to add.'),
	hiddenRows: inclusion.describe('Rows that a workbook hides or filters out.'),
	subtotals: inclusion.describe('Rows inside the table that add up the rows above them.'),
	headings: inclusion.describe('Rows inside the table that have only one cell.'),
	repeatedHeaders: inclusion.describe('Rows that are the same as the header. Default: omit.'),
	extraCells: z
		.literal('include', 'must be include')
		.optional()
		.describe('Accepts CSV rows that are longer than the header.'),
	type: z
		.array(
			z
				.string()
				.regex(
					new RegExp(`:(${TYPES.join('|')})$`),
					`must be a column, a colon and one of ${TYPES.join(', ')}`,
				),
		)
		.default([])
		.describe(`Such as Amount:decimalComma. The types are ${TYPES.join(', ')}.`),
	dateOrder: z
		.enum(ORDERS, `must be one of ${ORDERS.join(', ')}`)
		.optional()
		.describe('For columns that fill a date field and have no type.'),
	zone: timeZoneSchema.default('UTC').describe('For dates that have none.'),
	...mapping,
	ifExists: z
		.enum(IF_EXISTS, `must be one of ${IF_EXISTS.join(', ')}`)
		.optional()
		.describe('What to do if a reference is in use. Default: skip.'),
	omit: z.array(z.string()).default([]).describe('Columns to leave out of the value.'),
});
export type ImportOptions = z.output<typeof importOptionsSchema>;
