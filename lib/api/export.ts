import Papa from 'papaparse';
import type { Queue } from '../client/queue';
import type { Filter } from '../model/filter';
import { isRecord } from '../model/json';
import type { Resource } from '../model/resource';
import { SORT_KEYS } from '../model/sorting';
import { downloadHeaders, streamOf } from './download';
import type { Rights } from './rights';

const PAGE_SIZE = 200;
const MAX_VALUE_COLUMNS = 200;

type Separator = ',' | ';';

/** What a spreadsheet would run. A plain negative number is no formula, and stays a number. */
const FORMULA = /^(?!-\d[\d.,]*$)(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
/** Opened with another separator, quotes count for nothing, and a cell can begin inside ours. */
const formulaAfter = (marks: string): RegExp =>
	new RegExp(
		`[${marks}\\t\\r\\n](?=[ "]*[=+\\-@＝＋－＠])(?! *-\\d[\\d.]*(?:[${marks}\\]}]|$))`,
		'g',
	);
const INNER_FORMULA = { ',': formulaAfter(';'), ';': formulaAfter(',') };

const COLUMNS: Record<string, (resource: Resource) => unknown> = {
	id: ({ id }) => id,
	reference: ({ reference }) => reference,
	status: ({ status }) => status,
	priority: ({ priority }) => priority,
	tags: ({ tags }) => tags.join(', '),
	group: ({ group }) => group,
	attempt: ({ attempt }) => attempt,
	attemptsLeft: ({ attemptsLeft }) => attemptsLeft,
	reason: ({ reason }) => reason,
	result: ({ result }) => result,
	notBefore: ({ notBefore }) => notBefore,
	dueBy: ({ dueBy }) => dueBy,
	expiresAt: ({ expiresAt }) => expiresAt,
	files: ({ files }) => files.map(({ fileName, key }) => fileName ?? key).join(', '),
	author: ({ author }) => author.name,
	createdAt: ({ createdAt }) => createdAt,
	editor: ({ editor }) => editor.name,
	updatedAt: ({ updatedAt }) => updatedAt,
	supersededBy: ({ supersededBy }) => supersededBy,
	startedAt: ({ startedAt }) => startedAt,
	finishedAt: ({ finishedAt }) => finishedAt,
	handlingMs: ({ handlingMs }) => handlingMs,
	failureKind: ({ failureKind }) => failureKind,
	parentId: ({ parentId }) => parentId,
	review: SORT_KEYS.review,
	assignee: SORT_KEYS.assignee,
	reviewedBy: ({ review }) => review?.by,
};

/** Sends every match, holding one page at a time. */
export async function exportResources(
	queue: Queue,
	rights: Rights,
	where: Filter,
	format: 'csv' | 'json',
	separator: Separator = ',',
): Promise<Response> {
	const read = (after?: string): ReturnType<Queue['peek']> =>
		queue.peek({ where, after, limit: PAGE_SIZE, includeFinished: true });
	// Read before the answer begins, so that a missing queue is an error and not an empty file.
	const first = await read();
	async function* pages(): AsyncGenerator<Resource[]> {
		for (let page = first; ; page = await read(page.cursor)) {
			if (page.resources.length > 0) yield page.resources.map((each) => rights.maskResource(each));
			if (page.cursor === null) return;
		}
	}

	const parts =
		format === 'csv' ? csvParts(pages(), first.resources, separator) : jsonParts(pages());
	const type = format === 'csv' ? 'text/csv; charset=utf-8' : 'application/json';
	const headers = downloadHeaders(`${queue.name}.${format}`, type);
	return new Response(streamOf(parts), { headers });
}

async function* jsonParts(pages: AsyncIterable<Resource[]>): AsyncGenerator<string> {
	yield '[';
	let separator = '\n';
	for await (const page of pages) {
		yield separator + page.map((resource) => JSON.stringify(resource)).join(',\n');
		separator = ',\n';
	}
	yield '\n]\n';
}

/** The fields of the first values get a column each. Whatever else a value has goes in `value`. */
async function* csvParts(
	pages: AsyncIterable<Resource[]>,
	sample: Resource[],
	separator: Separator,
): AsyncGenerator<string> {
	const seen = new Set(sample.flatMap(({ value }) => (isRecord(value) ? Object.keys(value) : [])));
	const fields = [...seen].slice(0, MAX_VALUE_COLUMNS);
	const hasColumn = new Set(fields);
	const valueCells = (value: unknown): unknown[] => {
		if (!isRecord(value)) return [...fields.map(() => ''), value];
		const rest = Object.entries(value).filter(([field]) => !hasColumn.has(field));
		return [
			...fields.map((field) => (Object.hasOwn(value, field) ? value[field] : '')),
			rest.length > 0 ? Object.fromEntries(rest) : '',
		];
	};

	const header = [...Object.keys(COLUMNS), ...fields.map((field) => `value.${field}`), 'value'];
	// The byte-order mark tells Excel that this is UTF-8.
	yield `\uFEFF${csvLines([header], separator)}`;
	const readers = Object.values(COLUMNS);
	for await (const page of pages) {
		yield csvLines(
			page.map((resource) => [
				...readers.map((read) => read(resource)),
				...valueCells(resource.damaged ?? resource.value),
			]),
			separator,
		);
	}
}

function csvLines(rows: unknown[][], delimiter: Separator): string {
	const textOf = (cell: unknown): string => {
		// Where spreadsheets separate with semicolons, they read 1.5 as a date and 1.234 as 1234.
		if (typeof cell === 'number') return String(cell).replace('.', delimiter === ';' ? ',' : '.');
		const text = typeof cell === 'string' ? cell : JSON.stringify(cell);
		return text.replace(INNER_FORMULA[delimiter], "$&'");
	};
	const cells = rows.map((row) =>
		row.map((cell) => (cell === null || cell === undefined ? null : textOf(cell))),
	);
	return `${Papa.unparse(cells, { delimiter, quotes: true, escapeFormulae: FORMULA })}\r\n`;
}
