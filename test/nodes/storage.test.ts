import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import pg from 'pg';
import { connect, type Client } from '../../lib';
import { connectOptionsOf } from '../../nodes/shared/connection';
import { testRedis } from '../../nodes/shared/credential-test';
import { finishAll, KEY, NEW_KEY, untilArchived, untilRewritten } from '../storage/setup';
import { startPostgres, type TestPostgres } from '../support/postgres';
import { waitFor } from '../support/wait';
import { queueAction, type WorkflowNode } from '../support/workflow';
import { engine, where } from './setup';

const queue = 'Work';
let postgres: TestPostgres;
let redis: Redis;
let credential: Record<string, string | number | boolean>;
let clients: Client[] = [];

beforeAll(async () => {
	postgres = await startPostgres();
	redis = new Redis(engine.redis.url);
});
beforeEach(() => {
	credential = { host: engine.redis.host, port: engine.redis.port, namespace: randomUUID() };
});
afterEach(async () => {
	await Promise.all(clients.map((client) => client.close()));
	clients = [];
});
afterAll(() => {
	redis.disconnect();
	return postgres.stop();
});

const archive = () => ({ archive: 'host', archiveHost: '127.0.0.1', archivePort: postgres.port });
const keys = (encryptionKey: string, previousEncryptionKey = '') => ({
	encrypts: true,
	encryptionKey,
	previousEncryptionKey,
});
const run = (...nodes: WorkflowNode[]) => engine.run(nodes, { credential });
const byId = (operation: string, resourceId: string, more = {}) =>
	queueAction(operation, { queue, select: 'id', resourceId, ...more });
const tested = (fields: object) =>
	testRedis.call({} as never, { data: { ...credential, ...fields } } as never);

async function join(fields: object = {}) {
	const client = await connect(connectOptionsOf({ ...credential, ...fields }));
	clients.push(client);
	return client;
}

/** "done" is completed and "bad" has failed, and both are archived. */
async function withArchived() {
	const client = await join(archive());
	await client.createQueue(queue, { archiveAfterMs: 0, retryDelayMs: 0 });
	const made = await client
		.queue(queue)
		.create(['done', 'bad'].map((reference) => ({ reference, value: reference })));
	await finishAll(client, (value) => value === 'bad');
	await untilArchived(client.queue(queue), 2);
	return { client, ids: made.map(({ id }) => id) };
}

describe('the credential', () => {
	test('is tested without making tables or starting to encrypt', async () => {
		await (await join()).createQueue(queue);
		expect(await tested({ ...archive(), ...keys(KEY) })).toMatchObject({ status: 'OK' });
		expect(await postgres.dump()).not.toContain('resource_queue');
		expect(await (await join()).storage()).toMatchObject({
			archive: { inUse: false },
			encryption: { inUse: false },
		});
	});

	test('fails its test with the cause', async () => {
		const admin = new pg.Client(postgres.url);
		await admin.connect();
		await admin.query('CREATE ROLE "a/b@c" LOGIN').finally(() => admin.end());
		await (await join(keys(KEY))).createQueue(queue);
		const cases: Array<[object, string]> = [
			[{ encrypts: false }, 'has no encryption key'],
			[keys(NEW_KEY), 'another key'],
			[keys(''), 'Encryption Key must have at least 16'],
			[{ ...archive(), archiveDatabase: 'none' }, 'Create that database'],
			[{ ...archive(), archiveUser: 'a/b@c', archivePassword: '#?' }, 'cannot create'],
			[{ ...archive(), archiveHost: 'db/x' }, 'Archive Host'],
			[{ archive: 'url', archiveUrl: 'mysql://' }, 'Archive URL'],
		];
		for (const [fields, cause] of cases)
			expect((await tested({ ...keys(KEY), ...fields })).message).toContain(cause);
	});
});

test('an execution that waits for work goes on when the key is given, and when it is changed', async () => {
	await (await join()).createQueue(queue);
	const take = (name: string) => [
		queueAction('getNext', { queue, options: { wait: 60 } }, { name: `take ${name}` }),
		queueAction('complete', {}, { name }),
	];
	const { finished } = engine.start([...take('first'), ...take('second')], { credential });
	await waitFor(async () => (await clients[0].listRuns()).length > 0);
	for (const fields of [keys(KEY), keys(NEW_KEY, KEY)]) {
		Object.assign(credential, fields);
		const client = await join();
		const [{ id }] = await client.queue(queue).create([{ value: 'secret' }]);
		const done = await client.queue(queue).waitForResult(id, { timeoutMs: 20_000 });
		expect(done).toMatchObject({ status: 'completed', attempt: 1 });
		await untilRewritten(client);
	}
	const { error, json } = await finished;
	expect(error).toBeUndefined();
	expect([...json('take first'), ...json('take second')]).toMatchObject(
		Array(2).fill({ value: 'secret' }),
	);
});

test('the reading and repairing operations reach archived resources', async () => {
	const [done, bad] = (await withArchived()).ids;
	Object.assign(credential, archive());
	const options = { includeFinished: true, simplify: true };
	const output = async (node: WorkflowNode) => (await run(node)).json();
	expect(await output(byId('getById', done, { lock: 'peek', options }))).toMatchObject([
		{ archived: true, result: { done: 'done' } },
	]);
	expect(await output(queueAction('getMany', { queue, options }))).toMatchObject([
		{ id: done, archived: true },
		{ id: bad, archived: true },
	]);
	expect(await output(queueAction('count', { queue }))).toMatchObject([{ count: 2, archived: 2 }]);
	const failed = where({ field: 'status', status: 'failed' });
	expect(await output(queueAction('count', { queue, ...failed }))).toMatchObject([{ count: 1 }]);
	expect(await output(byId('retry', bad))).toMatchObject([{ status: 'new' }]);
	expect(await output(byId('delete', done))).toMatchObject([{ deleted: true }]);
	const update = { resource: 'queue', queue, options: { archiveAfterHours: 2 } };
	expect(await output(queueAction('update', update))).toMatchObject([
		{ archiveAfterMs: 7_200_000 },
	]);
});

test('Get Children and Get Many say which are archived or damaged', async () => {
	Object.assign(credential, archive(), keys(KEY));
	const client = await join();
	await client.createQueue(queue, { archiveAfterMs: 0 });
	const splitter = await client.startRun();
	const files = [{ key: 'f', mimeType: 'text/plain', data: Buffer.from('x') }];
	const { resource: parent } = await splitter.split(null, {
		parent: { queue, value: 0 },
		children: [{ queue, resources: [{ value: 1 }, { value: 2, files }] }],
	});
	await splitter.complete((await splitter.getNext(queue))[0]);
	await splitter.end();
	await untilArchived(client.queue(queue), 1);
	const open = (await client.queue(queue).peek()).resources.find(({ value }) => value === 2)!;
	await redis.hset(`rq:{${credential.namespace}}:Q1:values`, open.id, '!altered');

	const damaged = { id: open.id, damaged: expect.stringContaining(open.id) };
	expect((await run(byId('getChildren', parent.id))).json()).toMatchObject([
		{ value: 1, archived: true },
		damaged,
	]);
	const listed = await run(
		queueAction('getMany', { queue, options: { simplify: true, files: true } }),
	);
	expect(listed.json()).toContainEqual(expect.objectContaining(damaged));
});

test.each(['PostgreSQL is away', 'the credential has no archive'])(
	'queue work goes on while %s',
	async (how) => {
		const { client, ids } = await withArchived();
		await client.queue(queue).update({ archiveAfterMs: 3_600_000 });
		const isAway = how === 'PostgreSQL is away';
		if (isAway) Object.assign(credential, archive());
		if (isAway) await postgres.kill();
		try {
			const create = (reference: string) =>
				queueAction('create', { queue, options: { reference } }, { name: reference });
			const { error, json } = await run(
				create('done'),
				create('bad'),
				queueAction('count', { queue }),
				queueAction('getMany', { queue }),
				queueAction('getNext', { queue }),
				queueAction('complete'),
			);
			expect(error).toBeUndefined();
			expect(json('done')).toMatchObject([{ id: ids[0], created: false }]);
			expect(json('bad')).toMatchObject([{ created: true }]);
			expect(json()).toMatchObject([{ status: 'completed' }]);
			expect((await run(byId('getById', ids[0], { lock: 'peek' }))).error?.message).toMatch(
				isAway ? 'cannot be reached' : 'would be incomplete',
			);
		} finally {
			if (isAway) await postgres.restart();
		}
	},
);
