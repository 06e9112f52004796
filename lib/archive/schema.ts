import { QueueError } from '../model/errors';
import type { Sql } from './database';

/** Any number will do, as long as every version takes the same. */
const MIGRATION_LOCK = 7_204_118;

/** One zero or half a surrogate pair anywhere in a value would make `->>` fail, and with it a whole report. */
const asJson = (
	column: string,
): string => String.raw`CASE WHEN r.key_id IS NULL THEN regexp_replace(
	replace(${column}, E'\\\\', E'\\u005c'), E'\\\\u(0000|d[89a-f]..)', chr(65533), 'g')::json END`;

/** Add a step at the end. A row has all that Redis had in `record`, `value`, `result` and `files`; the other columns follow from those. */
const STEPS = [
	`CREATE TABLE resource_queue.queues (
		key integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
		namespace text NOT NULL,
		queue_id text NOT NULL,
		created_ms bigint NOT NULL,
		name text NOT NULL,
		source text NOT NULL DEFAULT '',
		step bigint NOT NULL DEFAULT 0,
		UNIQUE (namespace, queue_id, created_ms)
	);
	CREATE TABLE resource_queue.resources (
		queue integer NOT NULL,
		id text COLLATE "C" NOT NULL,
		rank bigint NOT NULL,
		status text NOT NULL,
		returned boolean NOT NULL DEFAULT false,
		key_id text,
		reference text COLLATE "C",
		parent_id text COLLATE "C",
		split integer,
		tags jsonb,
		"group" text,
		priority integer NOT NULL,
		attempt integer NOT NULL,
		failure_kind text,
		reason text,
		created_ms bigint NOT NULL,
		started_ms bigint,
		finished_ms bigint NOT NULL,
		kept_since_ms bigint NOT NULL,
		handling_ms bigint,
		record text NOT NULL,
		value text,
		result text,
		files bytea,
		PRIMARY KEY (queue, id)
	);
	ALTER TABLE resource_queue.resources ALTER files SET STORAGE EXTERNAL;
	CREATE INDEX ON resource_queue.resources (queue, rank);
	CREATE INDEX ON resource_queue.resources (queue, rank) WHERE status = 'failed';
	CREATE INDEX ON resource_queue.resources (queue, reference) WHERE reference IS NOT NULL;
	CREATE INDEX ON resource_queue.resources (queue, finished_ms);
	CREATE INDEX ON resource_queue.resources (queue, parent_id, rank) WHERE parent_id IS NOT NULL;
	CREATE TABLE resource_queue.spans (
		queue integer NOT NULL,
		first_rank bigint NOT NULL,
		first_finished_ms bigint NOT NULL,
		last_finished_ms bigint NOT NULL,
		PRIMARY KEY (queue, first_rank)
	);
	CREATE VIEW resource_queue.outcomes AS
	SELECT q.namespace, q.name AS queue, r.id, r.reference, r.status, r.failure_kind, r.reason,
		r.attempt, r.priority, coalesce(r.tags, '[]') AS tags, r."group", r.parent_id,
		to_timestamp(r.created_ms / 1000.0) AS created_at,
		to_timestamp(r.started_ms / 1000.0) AS started_at,
		to_timestamp(r.finished_ms / 1000.0) AS finished_at,
		r.handling_ms,
		${asJson('r.value')} AS value,
		${asJson('r.result')} AS result
	FROM resource_queue.resources r JOIN resource_queue.queues q ON q.key = r.queue
	WHERE NOT r.returned AND q.name <> ''`,
];

type About = { id: string; version: number };

/** The archive's ID, if its tables are as this version needs them. */
export async function readId(sql: Sql): Promise<string | undefined> {
	const about = await readAbout(sql);
	return about?.version === STEPS.length ? about.id : undefined;
}

export async function readAbout(sql: Sql): Promise<About | undefined> {
	const [exists] = await sql(
		`SELECT FROM pg_tables WHERE schemaname = 'resource_queue' AND tablename = 'about'`,
	);
	const [about] = exists ? await sql<About>('SELECT id, version FROM resource_queue.about') : [];
	if (!about || about.version <= STEPS.length) return about;
	throw new QueueError(
		'newerFormat',
		'The archive was written by a newer version of this package',
		'Update n8n-nodes-resource-queue on this host.',
	);
}

async function assertUsable(sql: Sql): Promise<void> {
	const [{ version, encoding }] = await sql<{ version: number; encoding: string }>(
		`SELECT current_setting('server_version_num')::int AS version, current_setting('server_encoding') AS encoding`,
	);
	if (version < 130_000)
		throw new QueueError(
			'archiveError',
			'This PostgreSQL is too old for the archive',
			'Use version 13 or newer.',
		);
	if (encoding === 'UTF8') return;
	throw new QueueError(
		'archiveError',
		`The archive's database has the encoding ${encoding}, which cannot hold every text`,
		'Use a database with the encoding UTF8.',
	);
}

export async function assertCanMigrate(sql: Sql): Promise<void> {
	await assertUsable(sql);
	const [{ mayCreate }] = await sql<{ mayCreate: boolean }>(
		`SELECT NOT pg_is_in_recovery() AND coalesce(
			(SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = 'resource_queue'),
			has_database_privilege(current_database(), 'CREATE')) AS "mayCreate"`,
	);
	if (mayCreate) return;
	throw new QueueError(
		'archiveError',
		"This PostgreSQL user cannot create the archive's tables",
		'Let this user create a schema in the database, or make it the owner of the schema resource_queue. A read-only replica will not do.',
	);
}

/** Call it in a transaction. Two hosts may do so at once. */
export async function migrate(sql: Sql): Promise<string> {
	await assertUsable(sql);
	await sql(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
	const about = await readAbout(sql);
	if (!about) {
		// Even with IF NOT EXISTS it takes a right that the owner of a ready-made schema need not have.
		const [hasSchema] = await sql(`SELECT FROM pg_namespace WHERE nspname = 'resource_queue'`);
		if (!hasSchema) await sql('CREATE SCHEMA resource_queue');
		await sql(
			'CREATE TABLE resource_queue.about AS SELECT gen_random_uuid()::text AS id, 0 AS version',
		);
	}
	for (const step of STEPS.slice(about?.version ?? 0)) await sql(step);
	await sql('UPDATE resource_queue.about SET version = $1', [STEPS.length]);
	return (await readId(sql))!;
}
