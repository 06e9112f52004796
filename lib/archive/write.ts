import type { Resource } from '../model/resource';
import type { Sql } from './database';
import { asText } from './queues';

/** A resource as it goes into the archive. `record`, `value`, `result` and `files` are as Redis has them. */
export interface NewRow {
	resource: Resource;
	rank: number;
	/** From when the retention period counts. */
	keptSince: number;
	/** The token of the Split that it is a child of. */
	split?: number;
	keyId?: string;
	record: string;
	value: string | null;
	result: string | null;
	files: Buffer | null;
}

/** `spans` says for this many ranks at a time when their resources finished; see search.ts. */
export const SPAN = 1024;
/** It stands for the zeros in a record, which has no other control character but the line break. */
export const SEPARATOR = '\x1f';

const time = (iso: string | null): number | null => (iso === null ? null : Date.parse(iso));
const text = (given: string | null): string | null => given && asText(given);

const COLUMNS: Array<[name: string, type: string, read: (row: NewRow) => unknown]> = [
	['id', 'text', ({ resource }) => resource.id],
	['rank', 'bigint', ({ rank }) => rank],
	['status', 'text', ({ resource }) => resource.status],
	['key_id', 'text', ({ keyId }) => keyId],
	['reference', 'text', ({ resource }) => text(resource.reference)],
	['parent_id', 'text', ({ resource }) => text(resource.parentId)],
	['split', 'integer', ({ split }) => split],
	['tags', 'jsonb', ({ resource: { tags } }) => (tags.length > 0 ? tags.map(asText) : null)],
	['"group"', 'text', ({ resource }) => text(resource.group)],
	['priority', 'integer', ({ resource }) => resource.priority],
	['attempt', 'integer', ({ resource }) => resource.attempt],
	['failure_kind', 'text', ({ resource }) => resource.failureKind],
	['reason', 'text', ({ resource, keyId }) => (keyId ? null : text(resource.reason))],
	['created_ms', 'bigint', ({ resource }) => time(resource.createdAt)],
	['started_ms', 'bigint', ({ resource }) => time(resource.startedAt)],
	['finished_ms', 'bigint', ({ resource }) => time(resource.finishedAt)],
	['kept_since_ms', 'bigint', ({ keptSince }) => keptSince],
	['handling_ms', 'bigint', ({ resource }) => resource.handlingMs],
	['record', 'text', ({ record }) => record.replaceAll('\0', SEPARATOR)],
	['value', 'text', ({ value }) => value],
	['result', 'text', ({ result }) => result],
];
const NAMES = COLUMNS.map(([name]) => name);

const UPSERT = `WITH written AS (
	INSERT INTO resource_queue.resources (queue, ${NAMES.join()})
	SELECT $1, ${COLUMNS.map(([, type], at) => `(r->>${at})::${type}`).join()} FROM jsonb_array_elements($2) r
	ON CONFLICT (queue, id) DO UPDATE SET returned = false, files = NULL, ${NAMES.map((name) => `${name} = excluded.${name}`).join()}
	RETURNING rank, finished_ms
)
INSERT INTO resource_queue.spans AS s
SELECT $1, rank - (rank & ${SPAN - 1}), min(finished_ms), max(finished_ms) FROM written GROUP BY 2
ON CONFLICT (queue, first_rank) DO UPDATE SET
	first_finished_ms = least(s.first_finished_ms, excluded.first_finished_ms),
	last_finished_ms = greatest(s.last_finished_ms, excluded.last_finished_ms)`;

export async function writeRows(sql: Sql, queue: number, rows: NewRow[]): Promise<void> {
	if (rows.length === 0) return;
	await sql(UPSERT, [
		queue,
		JSON.stringify(rows.map((row) => COLUMNS.map(([, , read]) => read(row)))),
	]);
	// On their own they travel as bytes.
	for (const { resource, files } of rows) {
		if (files)
			await sql('UPDATE resource_queue.resources SET files = $3 WHERE queue = $1 AND id = $2', [
				queue,
				resource.id,
				files,
			]);
	}
}

/** A resource that has gone back to Redis keeps its row, since an older backup of Redis lacks it. */
export async function markReturned(
	sql: Sql,
	queue: number,
	ids: string[],
	returned = true,
): Promise<void> {
	if (ids.length === 0) return;
	await sql(
		'UPDATE resource_queue.resources SET returned = $3 WHERE queue = $1 AND id = ANY ($2) AND returned <> $3',
		[queue, ids, returned],
	);
}

export async function deleteRows(sql: Sql, queue: number, ids: string[]): Promise<void> {
	if (ids.length > 0)
		await sql('DELETE FROM resource_queue.resources WHERE queue = $1 AND id = ANY ($2)', [
			queue,
			ids,
		]);
}
