import { randomUUID } from 'node:crypto';
import pg from 'pg';
import type { Client, ConnectOptions, Queue, WhereInput } from '../../lib';
import { verifyArchive } from '../../lib/store/maintenance/verify-archive';
import { useQueues, WORK } from '../lib/setup';
import { startPostgres, type TestPostgres } from '../support/postgres';
import { waitFor } from '../support/wait';

export const KEY = 'the first key of the tests';
export const NEW_KEY = 'the second key of the tests';
export const NO_ARCHIVE = { archive: undefined };
export const NO_KEY = { encryptionKey: undefined };
export const failsAll = () => true;
export const where = (...conditions: object[]): WhereInput => ({ conditions });
export const FAILED = where({ field: 'status', value: 'failed' });

export const untilArchived = (queue: Queue, count: number) =>
	waitFor(async () => (await queue.counts()).archived === count);

export const untilRewritten = (client: Client) =>
	waitFor(async () => (await client.storage()).encryption.rewriting === null);

/** Takes all that is ready. Those whose value `fails` picks fail, and the rest get a result. */
export async function finishAll(
	client: Client,
	fails = (_: number | string) => false,
	queue = WORK,
) {
	const run = await client.startRun();
	for (let taken; (taken = await run.getNext(queue, { count: 500 })).length > 0;) {
		await Promise.all(
			taken.map((each) =>
				fails(each.value)
					? run.fail(each, { reason: 'No stock' })
					: run.complete(each, { result: { done: each.value } }),
			),
		);
	}
	await run.end();
}

export async function problemsOfArchive(client: Client) {
	const problems: string[] = [];
	await verifyArchive(client.store, { problem: (text) => problems.push(text), skipped() {} });
	return problems;
}

/** `useQueues` with an archive, to which WORK moves at once, and which must agree with Redis at the end. */
export function useArchive(settings: ConnectOptions = {}) {
	const archive = {
		postgres: undefined as unknown as TestPostgres,
		async sql(text: string, values?: unknown[], url = archive.postgres.url) {
			const client = new pg.Client(url);
			await client.connect();
			return (await client.query(text, values).finally(() => client.end())).rows;
		},
		outcomes: () =>
			archive.sql(
				'SELECT * FROM resource_queue.outcomes WHERE namespace = $1 ORDER BY created_at, reference',
				[given.namespace],
			),
		async newDatabase(options = '') {
			const name = `d${randomUUID().replaceAll('-', '')}`;
			await archive.sql(`CREATE DATABASE ${name} ${options}`);
			return archive.postgres.url.replace(/postgres$/, name);
		},
	};
	beforeAll(async () => void (archive.postgres = await startPostgres()));
	// Hooks run in the order of their declaration, so this one goes before the clients are closed.
	afterEach(async () => expect(await problemsOfArchive(given.client)).toEqual([]));
	const given = useQueues(() => ({ archive: { url: archive.postgres.url }, ...settings }));
	beforeEach(() => given.queue.update({ archiveAfterMs: 0 }));
	afterAll(() => archive.postgres.stop());

	async function archived(resource = {}, fails = false) {
		const { archived: before } = await given.queue.counts();
		const ref = await given.add({ reference: 'INV-1', ...resource });
		await finishAll(given.client, () => fails);
		await untilArchived(given.queue, before + 1);
		return ref;
	}

	return { given, archive, archived };
}
