import { toResources } from '../../../lib/import/mapping';
import { importOptionsSchema } from '../../../lib/import/options';
import { readImport } from '../../../lib/import/read';
import { readTable } from '../../../lib/import/table';
import { readSheet } from '../../../lib/import/xlsx';

/** Workbooks are read in this thread, since starting another for each would take minutes. */
export async function read(file: string | Uint8Array, given: object = {}) {
	const options = importOptionsSchema.parse({ format: 'csv', ...given });
	const source =
		options.format === 'xlsx'
			? readTable(await readSheet(Buffer.from(file), options.sheet), options)
			: await readImport(Buffer.from(file), options);
	const resources = await toResources(source, options);
	return { ...source, resources, values: resources.map(({ value }) => value) };
}

export const readXlsx = (file: Buffer, options = {}) => read(file, { format: 'xlsx', ...options });

/** The values that each way of answering the questions leads to. */
export async function readings(file: string | Uint8Array, given = {}): Promise<unknown[][]> {
	const { questions, values } = await read(file, given);
	if (questions.length === 0) return [values];
	const outcomes = questions[0].choices.map(({ settings }) =>
		readings(file, { ...given, ...settings }).catch(() => []),
	);
	return (await Promise.all(outcomes)).flat();
}
