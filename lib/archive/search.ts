// PostgreSQL only narrows. Whether a resource matches is for model/matching.ts to say.
import type { Filter } from '../model/filter';
import { LIMITS } from '../model/limits';
import type { Status } from '../model/resource';
import type { Sql } from './database';
import { asText } from './queues';
import { SEPARATOR, SPAN } from './write';

export interface Row {
	id: string;
	rank: number;
	finishedMs: number;
	returned: boolean;
	keyId: string | null;
	record: string;
	value: string | null;
	result: string | null;
	hasFiles: boolean;
}

export interface RowSearch {
	queue: number;
	where: Filter;
	statuses: Status[];
	/** A parent's ID and the token of its Split. */
	childOf?: string;
	reverse?: boolean;
	withValues?: boolean;
	limit: number;
}

/** A page ends with the row that takes it past this. */
const PAGE_BYTES = 16 * 1024 * 1024;
const LAST_REFERENCE = '\u{10ffff}'.repeat(LIMITS.referenceLength);

/** Collects a statement's values. */
class Values {
	readonly all: unknown[] = [];
	readonly add = (value: unknown): string => `$${this.all.push(value)}`;
}

/** `rest` is the statement after its columns, with the table as `r`. */
async function select(
	sql: Sql,
	rest: string,
	values: unknown[],
	withValues = false,
): Promise<Row[]> {
	const columns = `r.id, r.rank, r.finished_ms AS "finishedMs", r.returned, r.key_id AS "keyId", r.record, r.files IS NOT NULL AS "hasFiles"`;
	const bytes = 'coalesce(octet_length(value), 0) + coalesce(octet_length(result), 0)';
	const text = withValues
		? `SELECT * FROM (SELECT *, sum(${bytes}) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
			FROM (SELECT ${columns}, r.value, r.result ${rest}) page) sized WHERE coalesce(before, 0) < ${PAGE_BYTES}`
		: `SELECT ${columns}, NULL AS value, NULL AS result ${rest}`;
	const rows = await sql<Row>(text, values);
	for (const row of rows) row.record = row.record.replaceAll(SEPARATOR, '\0');
	return rows;
}

/** Whether rows may follow on a page that was asked for with this limit. */
export function mayHaveMore(rows: Row[], limit: number): boolean {
	const sizes = rows.map(
		({ value, result }) => Buffer.byteLength(value ?? '') + Buffer.byteLength(result ?? ''),
	);
	return rows.length === limit || sizes.reduce((sum, size) => sum + size, 0) >= PAGE_BYTES;
}

function testOf(condition: Filter['conditions'][number], add: Values['add']): string | undefined {
	const { field, operator, value } = condition;
	if (field === 'reference' && operator !== 'contains') {
		const start = asText(value);
		return operator === 'is'
			? `r.reference = ${add(start)}`
			: `r.reference BETWEEN ${add(start)} AND ${add(start + LAST_REFERENCE)}`;
	}
	if (field === 'finishedAt' || field === 'createdAt' || field === 'startedAt')
		return `r.${field.replace('At', '_ms')} ${operator === 'before' ? '<' : '>'} ${add(value)}`;
	if (field === 'parentId') return `r.parent_id = ${add(asText(value))}`;
	if (field === 'failureKind')
		return `r.failure_kind ${operator === 'is' ? '=' : '<>'} ${add(value)}`;
	if (field === 'tags' && operator !== 'hasNone')
		return `r.tags ${operator === 'hasAll' ? '?&' : '?|'} ${add(value.map(asText))}`;
	return undefined;
}

function testsOf({ queue, where, statuses, childOf }: RowSearch, add: Values['add']): string[] {
	const tests = [`r.queue = ${add(queue)}`];
	// As a constant, so that the index of the failed can be used.
	if (statuses.length === 1)
		tests.push(`r.status = '${statuses[0] === 'failed' ? 'failed' : 'completed'}'`);
	if (childOf) {
		const [parentId, token] = childOf.split(' ');
		tests.push(`r.parent_id = ${add(parentId)} AND r.split = ${add(Number(token))}`);
	}
	if (where.match === 'all' || where.conditions.length < 2)
		return [...tests, ...where.conditions.flatMap((condition) => testOf(condition, add) ?? [])];
	if (where.conditions.some((condition) => !testOf(condition, () => ''))) return tests;
	return [
		...tests,
		`(${where.conditions.map((condition) => testOf(condition, add)).join(' OR ')})`,
	];
}

/** The next rows in queue order, with ranks from `min` to `max`. */
export function rowsByRank(sql: Sql, search: RowSearch, min: number, max: number): Promise<Row[]> {
	const { all, add } = new Values();
	const { where, reverse, limit, withValues } = search;
	const tests = [...testsOf(search, add), `r.rank BETWEEN ${add(min)} AND ${add(max)}`].join(
		' AND ',
	);
	const direction = reverse ? 'DESC' : 'ASC';
	const page = `ORDER BY r.rank ${direction} LIMIT ${limit}`;
	const conditions = where.match === 'all' || where.conditions.length < 2 ? where.conditions : [];
	const dates = conditions.filter(({ field }) => field === 'finishedAt');
	const hasBetterIndex =
		search.childOf || conditions.some(({ field }) => field === 'reference' || field === 'parentId');
	if (dates.length === 0 || hasBetterIndex)
		return select(sql, `FROM resource_queue.resources r WHERE ${tests} ${page}`, all, withValues);

	// No index is by date and in queue order at once, so the spans say where in that order to look.
	const overlaps = dates.map(({ operator, value }) =>
		operator === 'before'
			? `s.first_finished_ms < ${add(value)}`
			: `s.last_finished_ms > ${add(value)}`,
	);
	const rest = `FROM (
			SELECT first_rank FROM resource_queue.spans s
			WHERE s.queue = $1 AND s.first_rank BETWEEN ${add(min - SPAN)} AND ${add(max)} AND ${overlaps.join(' AND ')}
			ORDER BY first_rank ${direction} OFFSET 0
		) s, LATERAL (
			SELECT * FROM resource_queue.resources r
			WHERE ${tests.replaceAll('r.finished_ms', 'r.finished_ms + 0')} AND r.rank BETWEEN s.first_rank AND s.first_rank + ${SPAN - 1} ${page}
		) r LIMIT ${limit}`;
	return select(sql, rest, all, withValues);
}

/** The next rows by when they finished. Equal ones are in queue order either way. */
export function rowsByFinish(
	sql: Sql,
	search: RowSearch,
	after?: Pick<Row, 'finishedMs' | 'rank'>,
): Promise<Row[]> {
	const { all, add } = new Values();
	const tests = testsOf(search, add);
	if (after) {
		const [time, beyond] = [add(after.finishedMs), search.reverse ? '<' : '>'];
		tests.push(
			`r.finished_ms ${beyond}= ${time} AND (r.finished_ms ${beyond} ${time} OR r.rank > ${add(after.rank)})`,
		);
	}
	const order = `r.finished_ms ${search.reverse ? 'DESC' : 'ASC'}, r.rank`;
	const rest = `FROM resource_queue.resources r WHERE ${tests.join(' AND ')} ORDER BY ${order} LIMIT ${search.limit}`;
	return select(sql, rest, all, search.withValues);
}

export async function rowsById(
	sql: Sql,
	queue: number,
	ids: string[],
	withValues: boolean,
): Promise<Row[]> {
	const rest = 'FROM resource_queue.resources r WHERE queue = $1 AND id = ANY ($2)';
	const rows = await select(sql, rest, [queue, ids.map(asText)], withValues);
	if (rows.length === ids.length || !mayHaveMore(rows, Infinity)) return rows;
	const found = new Set(rows.map(({ id }) => id));
	return [
		...rows,
		...(await rowsById(
			sql,
			queue,
			ids.filter((id) => !found.has(id)),
			true,
		)),
	];
}

/** Goes through all of a queue's rows, or those that are not under the key `exceptKeyId`. */
export function rowsAfterId(
	sql: Sql,
	queue: number,
	after: string,
	limit: number,
	exceptKeyId?: string,
): Promise<Row[]> {
	const rest = `FROM resource_queue.resources r WHERE queue = $1 AND id > $2 AND key_id IS DISTINCT FROM $3 ORDER BY id LIMIT ${limit}`;
	return select(sql, rest, [queue, after, exceptKeyId ?? ''], exceptKeyId !== undefined);
}

/** Those whose retention period began by this time. None is kept from before it finished. */
export function rowsKeptSince(
	sql: Sql,
	queue: number,
	time: number,
	limit: number,
): Promise<Row[]> {
	const rest = `FROM resource_queue.resources r WHERE queue = $1 AND finished_ms <= $2 AND kept_since_ms <= $2
		AND NOT returned ORDER BY finished_ms LIMIT ${limit}`;
	return select(sql, rest, [queue, time]);
}

/** The records of what has come of a resource, in any queue of the namespace, other than its children. */
export async function recordsFrom(sql: Sql, namespace: string, id: string): Promise<string[]> {
	const rest = `FROM resource_queue.resources r WHERE parent_id = $2 AND split IS NULL
		AND queue = ANY (ARRAY(SELECT key FROM resource_queue.queues WHERE namespace = $1))`;
	return (await select(sql, rest, [asText(namespace), id])).map(({ record }) => record);
}

export async function firstFinish(sql: Sql, queue: number): Promise<number | undefined> {
	const text =
		'SELECT min(finished_ms) AS first FROM resource_queue.resources WHERE queue = $1 AND NOT returned';
	return (await sql<{ first: number | null }>(text, [queue]))[0].first ?? undefined;
}

export async function filesOfRow(sql: Sql, queue: number, id: string): Promise<Buffer | null> {
	const text = 'SELECT files FROM resource_queue.resources WHERE queue = $1 AND id = $2';
	return (await sql<{ files: Buffer | null }>(text, [queue, id]))[0]?.files ?? null;
}
