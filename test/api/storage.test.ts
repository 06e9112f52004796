import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Queue as BullQueue } from 'bullmq';
import type { Client } from '../../lib';
import { projectRoot } from '../../scripts/lib/paths';
import { WORK } from '../lib/setup';
import { finishAll, KEY, NO_ARCHIVE, NO_KEY, untilArchived, useArchive } from '../storage/setup';
import { waitFor } from '../support/wait';
import { accepted, Caller, serve } from './support/api';
import { startTrigger } from './support/trigger';

const { given, archive } = useArchive({ encryptionKey: KEY });
const queue = WORK;
const servers: Array<{ stop(): void }> = [];
afterEach(() => servers.splice(0).forEach((server) => server.stop()));

async function signIn(client: Client) {
	const server = await serve(client);
	servers.push(server);
	return Caller.signIn(server.base);
}
const textOf = async (api: Caller, route: string, input?: object) =>
	(await api.request(route, input)).text();

async function archiveOne() {
	const { id } = await given.add({ reference: 'old', value: { iban: 'DE01' } });
	await finishAll(given.client);
	await untilArchived(given.queue, 1);
	await given.queue.update({ archiveAfterMs: 3_600_000 });
	return id;
}

test('exports and metrics include the archive', async () => {
	await archiveOne();
	const api = await signIn(given.client);
	expect(await textOf(api, 'resources/export', { queue, format: 'csv' })).toContain('"DE01"');
	const json = await textOf(api, 'resources/export', { queue, format: 'json' });
	const copy = await api.newQueue();
	expect(
		await accepted(api.upload('import/add', { queue: copy, format: 'json' }, json)),
	).toMatchObject({ added: 1 });
	const metrics = await textOf(api, 'metrics');
	expect(metrics).toContain('resource_queue_archived{queue="Work"} 1');
	expect(metrics).toContain('resource_queue_archive_problem 0');
});

test.each(['archiveUnreachable', 'archiveNotSet'])('robots work on with %s', async (code) => {
	const old = await archiveOne();
	const isAway = code === 'archiveUnreachable';
	const api = await signIn(isAway ? given.client : await given.connect('Bare', NO_ARCHIVE));
	const robot = await api.newKey('worker');
	if (isAway) await archive.postgres.kill();
	try {
		const files = [{ fileName: 'a.txt', data: 'aGk=' }];
		const [again, id] = await robot.add(queue, { value: 1, reference: 'old' }, { value: 2, files });
		expect(again).toBe(old);
		const runId = (await robot.call('work/take', { queue })).runId!;
		expect(await textOf(robot, 'work/file', { queue, id, runId })).toBe('hi');
		expect((await robot.refusal('work/file', { queue, id: old, runId })).status).toBe(403);
		await robot.call('work/complete', { queue, id, runId });
		expect((await robot.call('work/complete', { queue, id, runId })).repeated).toBe(true);

		expect(await api.refusal('resources/list', { queue })).toMatchObject({ status: 503, code });
		const inRedis = await api.call('resources/list', { queue, where: { withoutArchive: true } });
		expect(inRedis.resources).toMatchObject([{ id }]);
		expect((await api.call('storage/get')).archive).toMatchObject({ isReadable: false });
		expect(await textOf(api, 'metrics')).toContain('resource_queue_archive_problem 1');
	} finally {
		if (isAway) await archive.postgres.restart();
	}
});

test('a console without the key says so', async () => {
	await given.add();
	const api = await signIn(await given.connect('Bare', NO_KEY));
	expect((await api.call('storage/get')).encryption.problem).toContain('no encryption key');
	expect(await textOf(api, 'metrics')).toContain('resource_queue_encryption_problem 1');
	expect(await api.refusal('resources/list', { queue })).toMatchObject({ code: 'encryptionKey' });
});

test('nothing that people, imports and intake jobs say of a resource is stored in plain', async () => {
	await given.queue.update({ archiveAfterMs: 3_600_000 });
	const api = await signIn(given.client);
	await accepted(api.upload('import/add', { queue, format: 'csv' }, 'name,iban\nAda,PLANTED\n'));
	const { runId, resources } = await api.call('work/take', { queue });
	const one = { queue, id: resources[0].id };
	await api.call('work/progress', { ...one, runId: runId!, text: 'PLANTED' });
	await api.call('work/request-review', { ...one, runId: runId!, note: 'PLANTED' });
	const { version: expectedVersion } = await given.look(one);
	await api.call('reviews/decide', {
		...one,
		expectedVersion,
		decision: 'approved',
		comment: 'PLANTED',
		value: 'PLANTED',
	});
	await api.call('resources/edit', {
		...one,
		status: 'failed',
		reason: 'PLANTED',
		value: 'PLANTED 2',
	});
	const conditions = [{ field: 'value' as const, operator: 'contains' as const, value: 'PLANTED' }];
	await api.call('resources/bulk', { queue, action: 'requeue', where: { conditions } });

	const trigger = await startTrigger(given.client, { queues: [queue], flagsSet: ['never'] });
	const prefix = `${given.client.store.keys.prefix}bull`;
	const intake = new BullQueue('intake', { connection: given.redis, prefix });
	const { id: jobId } = await intake.add(queue, { value: 'PLANTED' });
	await waitFor(async () => !('value' in (await intake.getJob(jobId!))!.data)).finally(
		trigger.close,
	);

	await given.redis.config('SET', 'rdbcompression', 'no');
	const stored = await Promise.all(
		(await given.keys()).map(async (key) => [key, String(await given.redis.dumpBuffer(key))]),
	);
	const keysWith = (text: string) =>
		stored.flatMap(([key, dump]) => (dump.includes(text) ? key : []));
	expect(keysWith('resources.edit')).toHaveLength(1);
	expect(keysWith('PLANTED')).toEqual([]);
});

test("the manual's query works for the manual's reporting user", async () => {
	await given.queue.create([{ value: 1 }, { value: 2 }, { value: 3 }]);
	await finishAll(given.client, (value) => value === 1);
	await untilArchived(given.queue, 3);
	const manual = readFileSync(join(projectRoot, 'docs/archive.md'), 'utf8');
	const [query, grants] = [...manual.matchAll(/```sql(.*?)```/gs)].map(([, sql]) => sql);
	await archive.sql(grants);
	const own = query.replace('default', given.namespace).replace('Invoices', WORK);
	const url = archive.postgres.url.replace('postgres@', 'finance@');
	expect(await archive.sql(own, [], url)).toMatchObject([{ completed: '2', failed: '1' }]);
});
