import { z } from 'zod';
import { boundedText, timeZoneSchema, wholeNumber } from '../model/fields';

export const FORMATS = ['csv', 'xlsx', 'json', 'jsonl'] as const;
export type Format = (typeof FORMATS)[number];

const column = boundedText(1024).optional().describe('The column that fills this field.');

export const mappingSchema = z.strictObject({
	reference: column,
	priority: column,
	tags: column,
	group: column,
	notBefore: column,
	dueBy: column,
	expiresAt: column,
});

export const importOptionsSchema = z.strictObject({
	format: z
		.enum(FORMATS, `must be one of ${FORMATS.join(', ')}`)
		.optional()
		.describe('Left out, it is told from fileName.'),
	fileName: boundedText(1024).optional(),
	sheet: z.string().optional().describe('Left out, the first sheet with data.'),
	headerRow: z
		.preprocess(
			(row: number | string) => (row === '' ? undefined : Number(row)),
			wholeNumber(0, 1_048_576).optional(),
		)
		.optional()
		.describe('From 1; 0 says that there is no header. Left out, title rows are passed over.'),
	separator: z.string().length(1, 'must be one character').optional(),
	encoding: z
		.enum(['utf-8', 'windows-1252', 'windows-1251', 'utf-16le'])
		.default('utf-8')
		.describe('Of a text file.'),
	zone: timeZoneSchema.default('UTC').describe('For dates that have none.'),
	...mappingSchema.shape,
	omit: z.array(z.string()).default([]).describe('Columns to leave out of the value.'),
});
export type ImportOptions = z.output<typeof importOptionsSchema>;
