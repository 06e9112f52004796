import { join } from 'node:path';
import { connect, type Client } from '../../lib';
import { Launches } from '../../lib/launch';
import { restore } from '../../lib/store/maintenance/restore';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { startRedis, type TestRedis } from '../support/redis';
import { PDF } from './populate';

let redis: TestRedis;
let client: Client;

beforeAll(async () => {
	redis = await startRedis();
	client = await connect({ url: redis.url });
	await restore(client.store, join(__dirname, 'fixtures/format-1.gz'));
});
afterEach(async () => expect((await verifyNamespace(client.store)).problems).toEqual([]));
afterAll(async () => {
	await client.close();
	await redis.stop();
});

async function find(reference: string, queue = 'Invoices') {
	const { resources } = await client
		.asPerson('Tester')
		.queue(queue)
		.peek({ includeFinished: true });
	return resources.find((each) => each.reference === reference)!;
}

describe('data stored in format 1', () => {
	it('has its queues with their settings, and its audit log', async () => {
		expect(await client.listQueues()).toMatchObject([
			{ name: 'Invoices', failedQueue: 'Rejects', retryDelayMs: 3_600_000, counts: { total: 16 } },
			{ name: 'Launched' },
			{ name: 'Paused: {é}', paused: true, description: 'Stays shut' },
			{ name: 'Payments', maxAttempts: null },
			{ name: 'Rejects' },
		]);
		await expect(client.queue('Payments').create([{ value: 1 }])).rejects.toThrow('schema');
		expect((await client.createQueue('New')).id).toBe('Q6');
		expect(await client.readAudit()).toContainEqual(
			expect.objectContaining({ actor: { type: 'person', name: 'Clerk' }, queue: 'Invoices' }),
		);
	});

	it('has its values, results, files, histories, references and hand-offs', async () => {
		const invoices = client.queue('Invoices');
		const [completed, failed] = [await find('completed'), await find('failed')];
		expect((await find('plain')).value).toEqual({
			text: '😀\u0000',
			empty: [],
			none: {},
			id: '12345678901234567890',
		});
		expect(completed).toMatchObject({ status: 'completed', result: { paid: true } });
		expect(await find('child', 'Payments')).toMatchObject({ parentId: completed.id });
		expect(await find('failed', 'Rejects')).toMatchObject({ parentId: failed.id });
		expect(await find('overdue')).toMatchObject({ deadline: 'overdue' });
		expect(await find('retrying')).toMatchObject({ attempt: 2, reason: 'Timed out' });
		expect(await invoices.history(failed.id)).toMatchObject([
			{ event: 'created' },
			{ event: 'taken' },
			{ event: 'failed', reason: 'No such supplier' },
		]);
		const [file] = await invoices.files((await find('file')).id);
		expect([file.fileName, file.data.equals(PDF)]).toEqual(['a.pdf', true]);
		expect(await invoices.create([{ value: 0, reference: 'completed' }])).toEqual([
			{ id: completed.id, created: false },
		]);
	});

	it('has times and kinds of failure, from its histories', async () => {
		const invoices = client.queue('Invoices');
		for (const [reference, failureKind] of [
			['completed', null],
			['failed', 'business'],
		]) {
			const resource = await find(reference!);
			const [, { at: startedAt }, { at: finishedAt }] = await invoices.history(resource.id);
			const handlingMs = Date.parse(finishedAt) - Date.parse(startedAt);
			expect(resource).toMatchObject({ startedAt, finishedAt, handlingMs, failureKind });
		}
		expect(await find('plain')).toMatchObject({ startedAt: null, handlingMs: null });
		expect(await find('retrying')).toMatchObject({ finishedAt: null, failureKind: null });
		const where = { conditions: [{ field: 'failureKind', value: 'business' } as const] };
		expect((await invoices.peek({ where })).resources).toMatchObject([{ reference: 'failed' }]);
	});

	it('hands out what is ready, in order, and keeps back what is not', async () => {
		// Its retry delay may or may not be over.
		await client
			.asPerson('Tester')
			.queue('Invoices')
			.requeue((await find('retrying')).id);
		const run = await client.startRun();
		const take = async (options = {}) => {
			const taken = await run.getNext('Invoices', { count: 99, ...options });
			for (const resource of taken) await run.complete(resource);
			return taken.map(({ reference }) => reference);
		};
		expect(await take({ tags: { all: ['eu'], none: ['us'] } })).toEqual(['tagged']);
		expect(await take()).toEqual([
			'urgent',
			'retrying',
			'abandoned',
			'plain',
			'first of group',
			'overdue',
			'file',
			'modified',
		]);
		expect(await take()).toEqual(['second of group']);
		expect(await run.getNext('Paused: {é}')).toEqual([]);

		const person = client.asPerson('Tester').queue('Invoices');
		const kept = ['failed', 'postponed', 'date-locked', 'locked by a person'];
		for (const reference of kept)
			await person.requeue((await find(reference)).id, { clearNotBefore: true });
		expect(await take()).toEqual(kept);
		await run.end();
	});

	it('lets a parked run go on', async () => {
		const run = client.joinRun((await find('parked')).takenBy!);
		await run.resume();
		await run.complete(await find('parked'));
		await run.end();
		expect(await client.queue('Invoices').counts()).toMatchObject({ completed: 16, held: 0 });
	});

	it('has its API keys, flags, blackouts, pools and run history', async () => {
		const launches = new Launches(client);
		expect(await client.access.identify({ keyHash: 'hash-of-a-key' })).toMatchObject({
			key: { name: 'Scanner', role: 'producer', queues: ['Invoices'] },
		});
		expect(await launches.listFlags()).toMatchObject([{ name: 'Month end' }]);
		expect(await launches.listBlackouts()).toMatchObject([{ dates: ['2001-12-24..2001-12-26'] }]);
		expect(await launches.listPools()).toEqual([{ name: 'Robots', slots: 3, used: 1 }]);

		const [parked] = await client.listRuns({ parkedOnly: true });
		await client.joinRun(parked.id).end();
		expect(await launches.listPools()).toMatchObject([{ used: 0 }]);
		expect(await launches.runHistory()).toMatchObject(
			Array(2).fill({ outcome: 'succeeded', completed: 1 }),
		);
	});
});

it('refuses data in a newer format, and leaves it as it is', async () => {
	const other = await connect({ url: redis.url, namespace: 'newer' });
	const { connection, keys } = other.store;
	await other.createQueue('Work');
	await connection.redis.hincrby(keys.catalog, 'format', 1);
	const refusal = { code: 'newerFormat' };
	await expect(other.queue('Work').create([{ value: 1 }])).rejects.toMatchObject(refusal);
	await expect(connect({ url: redis.url, namespace: 'newer' })).rejects.toMatchObject(refusal);
	expect(await connection.redis.exists(`${keys.prefix}Q1:records`)).toBe(0);
	await other.close();
});
