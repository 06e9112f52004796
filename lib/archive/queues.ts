import type { Sql } from './database';

/** The ID alone could be another Redis's, or come again after a restore. */
export interface QueueIdentity {
	id: string;
	createdAt: number;
}

export interface ArchivedQueue extends QueueIdentity {
	key: number;
	name: string;
	source: string;
	step: number;
}

const COLUMNS = 'key, queue_id AS id, created_ms AS "createdAt", name, source, step';
const ONE = 'namespace = $1 AND queue_id = $2 AND created_ms = $3';
const ROWS_PER_DELETE = 5000;

/** PostgreSQL's text holds neither a zero nor half a surrogate pair. */
export const asText = (text: string): string => text.replaceAll('\0', '\ufffd').toWellFormed();

export async function findQueue(
	sql: Sql,
	namespace: string,
	{ id, createdAt }: QueueIdentity,
): Promise<ArchivedQueue | undefined> {
	const text = `SELECT ${COLUMNS} FROM resource_queue.queues WHERE ${ONE}`;
	return (await sql<ArchivedQueue>(text, [asText(namespace), id, createdAt]))[0];
}

export function listQueues(sql: Sql, namespace: string): Promise<ArchivedQueue[]> {
	return sql(`SELECT ${COLUMNS} FROM resource_queue.queues WHERE namespace = $1 ORDER BY key`, [
		asText(namespace),
	]);
}

/** Until the transaction ends, nobody else changes the queue's rows. */
export async function lockQueue(
	sql: Sql,
	namespace: string,
	queue: QueueIdentity & { name: string },
): Promise<ArchivedQueue> {
	const values = [asText(namespace), queue.id, queue.createdAt, asText(queue.name)];
	const [known] = await sql<ArchivedQueue>(
		`UPDATE resource_queue.queues SET name = $4 WHERE ${ONE} RETURNING ${COLUMNS}`,
		values,
	);
	if (known) return known;
	await sql(
		'INSERT INTO resource_queue.queues (namespace, queue_id, created_ms, name) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING',
		values,
	);
	return lockQueue(sql, namespace, queue);
}

export async function noteTurn(sql: Sql, { key, step, source }: ArchivedQueue): Promise<void> {
	await sql('UPDATE resource_queue.queues SET step = $2, source = $3 WHERE key = $1', [
		key,
		step,
		source,
	]);
}

/** Deletes a page of a deleted queue's rows. True when none is left. Call it in a transaction. */
export async function deleteQueuePage(
	sql: Sql,
	namespace: string,
	queue: QueueIdentity,
): Promise<boolean> {
	// With no name it is out of the view at once.
	const { key } = await lockQueue(sql, namespace, { ...queue, name: '' });
	const deleted = await sql(
		`DELETE FROM resource_queue.resources WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM resource_queue.resources WHERE queue = $1 LIMIT ${ROWS_PER_DELETE})) RETURNING 1`,
		[key],
	);
	if (deleted.length === ROWS_PER_DELETE) return false;
	await sql('DELETE FROM resource_queue.spans WHERE queue = $1', [key]);
	await sql('DELETE FROM resource_queue.queues WHERE key = $1', [key]);
	return true;
}
