import { sleep, waitFor } from '../support/wait';
import { refused, useQueues, WORK } from './setup';

const given = useQueues();
const state = async (resource) => {
	const { status, attemptsLeft, locks } = await given.look(resource);
	return `${status} ${attemptsLeft}${locks.read || locks.write ? ' locked' : ''}`;
};

const ways = {
	took: (run) => run.getNext(WORK),
	got: (run, resource) => run.getById(WORK, resource.id),
	modified: (run, resource) => run.modify(resource, { value: 2 }),
};

test.each([
	['took', 'succeeded', 'new 2'],
	['got', 'succeeded', 'inProgress 3'],
	['modified', 'succeeded', 'inProgress 3'],
	...Object.keys(ways).flatMap((way) => [
		[way, 'failed', 'new 2'],
		[way, 'stopped', 'new 2'],
		[way, 'timedOut', 'new 2'],
		[way, 'revoked', 'new 2'],
		[way, 'rejected', 'failed 3'],
		[way, 'abandoned', 'new 3'],
	]),
	['took', 'unknown', 'failed 3'],
	['got', 'unknown', 'failed 3'],
])('a run that %s a resource and ended as %s leaves it %s', async (way, outcome, expected) => {
	const resource = await given.add();
	const run = await given.run();
	await ways[way](run, resource);
	await run.end({ outcome });
	expect(await state(resource)).toBe(expected);
});

test('the reason says that a successful run did not close what it took', async () => {
	const resource = await given.add();
	const run = await given.run();
	await run.getNext(WORK);
	await run.end();
	expect((await given.look(resource)).reason).toMatch(/ended without closing it/);
});

test('a failure costs nothing for what the run unlocked, or another has taken since', async () => {
	const [taken, unlocked] = [await given.add(), await given.add()];
	const [run, other] = [await given.run(), await given.run()];
	await run.modify(taken, { value: 2 });
	await run.getById(WORK, unlocked.id);
	await other.unlock((await other.getNext(WORK))[0]);
	await run.unlock(unlocked);
	await run.end({ outcome: 'failed' });
	expect([await state(taken), await state(unlocked)]).toEqual(['new 3', 'inProgress 3']);
});

test.each(['failed', 'rejected'] as const)(
	"a reader that ends as %s leaves alone what is under another run's write lock",
	async (outcome) => {
		await given.queue.update({ maxAttempts: 1 });
		const resource = await given.add();
		const [writer, reader] = [await given.run(), await given.run()];
		await writer.getById(WORK, resource.id, { locks: { write: true } });
		await reader.getById(WORK, resource.id, { locks: { read: true } });
		await reader.end({ outcome });
		expect(await given.look(resource)).toMatchObject({
			status: 'inProgress',
			locks: { read: null, write: { runId: writer.id } },
		});
		expect((await writer.complete(resource)).resource.status).toBe('completed');
	},
);

test('a business decision fails the one resource held, and is an ordinary failure with two', async () => {
	const [held, lookedUp, first, second] = [
		await given.add(),
		await given.add(),
		await given.add(),
		await given.add(),
	];
	const one = await given.run();
	await one.getNext(WORK);
	await one.getById(WORK, lookedUp.id, { locks: {} });
	await one.end({ outcome: 'rejected', reason: 'No customer' });
	expect(await given.look(held)).toMatchObject({ status: 'failed', reason: 'No customer' });
	expect(await state(lookedUp)).toBe('new 2');

	const two = await given.run();
	await Promise.all([first, second].map(({ id }) => two.getById(WORK, id)));
	await two.end({ outcome: 'rejected' });
	expect([await state(first), await state(second)]).toEqual(['new 2', 'new 2']);
});

test('a business decision finds the one resource held among a thousand that were looked up', async () => {
	await given.queue.create(Array.from({ length: 1001 }, (_, value) => ({ value })));
	const run = await given.run();
	const [held] = await run.getNext(WORK);
	await run.getMany(WORK, { locks: {} });
	await run.end({ outcome: 'rejected' });
	expect(await state(held)).toBe('failed 3');
	expect(await given.queue.counts()).toMatchObject({ failed: 1, new: 1000 });
});

test('what the run closed itself is left alone', async () => {
	const [done, retried] = [await given.add(), await given.add()];
	const run = await given.run();
	await run.getNext(WORK, { count: 2 });
	await run.complete(done);
	await run.fail(retried, { retry: true });
	await run.end({ outcome: 'failed' });
	expect([await state(done), await state(retried)]).toEqual(['completed 3', 'new 2']);
	expect(await run.end()).toBe(false);
});

test('a run that holds thousands in several queues settles them all', async () => {
	const second = await given.makeQueue('Second');
	const run = await given.run();
	for (const queue of [given.queue, second]) {
		await queue.create(
			Array.from({ length: 1000 }, (_, value) => ({ value, tags: ['a', 'b', 'c'] })),
		);
		await run.getNext(queue.name, { count: 1000 });
	}
	await run.end({ outcome: 'failed' });
	for (const queue of [given.queue, second]) {
		const { resources } = await queue.peek();
		expect(
			new Set(resources.map(({ status, attemptsLeft }) => `${status} ${attemptsLeft}`)),
		).toEqual(new Set(['new 3']));
	}
	expect(await given.client.listRuns()).toEqual([]);
});

describe('a lease', () => {
	test('is renewed for as long as the run lives', async () => {
		const resource = await given.add();
		const run = await given.client.startRun({ leaseMs: 1500 });
		await run.getNext(WORK);
		expect(await (await given.run()).getNext(WORK, { waitMs: 3500 })).toEqual([]);
		expect((await run.complete(resource)).resource.attempt).toBe(1);
	});

	test('that has run out is noticed by the next take, and the dead run can change nothing', async () => {
		const resource = await given.add();
		const heir = await given.run();
		const dead = await given.client.startRun({ leaseMs: 500, renew: false });
		await dead.getNext(WORK);
		await sleep(600);
		expect(await heir.getNext(WORK)).toMatchObject([
			{ attempt: 2, reason: expect.stringMatching(/lease/) },
		]);
		await heir.unlock(resource);

		for (const write of [
			() => dead.complete(resource),
			() => dead.modify(resource, { value: 0 }),
			() => dead.getNext(WORK),
			() => dead.renew(),
		]) {
			await expect(write()).rejects.toEqual(refused('runEnded'));
		}
		expect(await given.look(resource)).toMatchObject({ status: 'new', value: 'v' });
	});

	test('tells its run when it is lost', async () => {
		const run = await given.client.startRun({ leaseMs: 300 });
		await (await given.connect()).joinRun(run.id).end({ outcome: 'revoked' });
		expect(await waitFor(() => run.signal.aborted)).toBe(true);
	});
});

test('a parked run keeps its resources with no lease, and another process can go on with it', async () => {
	const resource = await given.add();
	const run = await given.client.startRun({ leaseMs: 500 });
	await run.getNext(WORK);
	await run.park({ note: 'execution 9' });
	expect(await (await given.run()).getNext(WORK, { waitMs: 1200 })).toEqual([]);

	const elsewhere = await given.connect();
	expect(await elsewhere.listRuns({ parkedOnly: true })).toMatchObject([
		{ id: run.id, parked: { note: 'execution 9' } },
	]);
	const resumed = elsewhere.joinRun(run.id);
	await resumed.resume();
	expect(await elsewhere.listRuns({ parkedOnly: true })).toEqual([]);
	expect((await resumed.complete(resource)).resource.status).toBe('completed');
});

test.each(['succeeded', 'failed', 'rejected'] as const)(
	'a test run that has %s uses up nothing',
	async (outcome) => {
		const [taken, retried, read] = [await given.add(), await given.add(), await given.add()];
		const run = await given.client.startRun({ test: true });
		await run.getNext(WORK, { count: 2 });
		await run.fail(retried, { retry: true });
		await run.getById(WORK, read.id);
		await run.end({ outcome });
		expect(await Promise.all([taken, retried, read].map(state))).toEqual([
			'new 3',
			'new 3',
			'new 3',
		]);
	},
);
