import { RECHECK_MS } from '../../lib/store/redis/signals';
import { sleep, waitFor } from '../support/wait';
import { inAYear, inMs, refused, useQueues, WORK } from './setup';

const given = useQueues();
const now = { waitMs: 0 };

async function lockedBy(locks) {
	const resource = await given.add({ value: 'secret' });
	const [owner, other] = [await given.run('Owner'), await given.run('Other')];
	await owner.getById(WORK, resource.id, { locks });
	return { resource, owner, other };
}

test('each lock has its own owner and date, and restricts neither owner from what it guards', async () => {
	const until = inAYear();
	const { resource, owner, other } = await lockedBy({ write: until });
	await other.getById(WORK, resource.id, { locks: { read: true } });
	expect((await given.look(resource)).locks).toMatchObject({
		read: { runId: other.id, owner: { name: 'Other' }, releaseAt: null },
		write: { runId: owner.id, owner: { name: 'Owner' }, releaseAt: until.toISOString() },
	});
	expect((await other.getById(WORK, resource.id, { locks: {}, ...now }))?.value).toBe('secret');
	expect((await owner.modify(resource, { priority: 4, ...now })).priority).toBe(4);
});

test('of many runs that read and lock at once, one gets the resource', async () => {
	await given.add();
	const runs = await Promise.all(
		Array.from({ length: 20 }, async () => (await given.connect()).startRun()),
	);
	const found = await Promise.all(runs.map((run) => run.getByCondition(WORK)));
	expect(found.filter(Boolean)).toHaveLength(1);
});

describe("another's read lock", () => {
	test('hides the resource from searches and its value from peeking', async () => {
		const { other } = await lockedBy({ read: true });
		expect(await other.getMany(WORK, { locks: {} })).toEqual([]);
		expect((await other.queue(WORK).peek()).resources).toMatchObject([
			{ value: null, valueHidden: true },
		]);
		const where = { conditions: [{ field: 'value', value: 'secret' }] };
		expect(await other.queue(WORK).count(where)).toBe(0);
		expect(await given.person().count(where)).toBe(1);
	});

	test('makes Get by ID wait', async () => {
		const { resource, owner, other } = await lockedBy({ read: true });
		const waiting = other.getById(WORK, resource.id, { locks: {} });
		await given.someoneWaitsOn(resource);
		await owner.modify(resource, { value: 'later', locks: { read: false } });
		expect((await waiting)?.value).toBe('later');
	});

	test('lets Modify work without returning the value', async () => {
		const { resource, other } = await lockedBy({ read: true });
		expect(await other.modify(resource, { priority: 2, ...now })).toMatchObject({
			priority: 2,
			value: null,
			valueHidden: true,
		});
	});
});

describe("another's write lock", () => {
	test('leaves the resource findable and readable, but not lockable', async () => {
		const { resource, other } = await lockedBy({ write: true });
		const free = await given.add();
		expect(await other.getByCondition(WORK)).toMatchObject(free);
		expect(await other.getByCondition(WORK, { locks: { read: true } })).toMatchObject({
			...resource,
			value: 'secret',
		});
	});

	test.each([
		['modify', (run, resource, wait) => run.modify(resource, { value: 1, ...wait })],
		['complete', (run, resource, wait) => run.complete(resource, wait)],
		['fail', (run, resource, wait) => run.fail(resource, wait)],
		['delete', (run, resource, wait) => run.queue(WORK).delete(resource.id, wait)],
	])('makes %s wait', async (_name, act) => {
		const { resource, owner, other } = await lockedBy({ write: true });
		const waiting = act(other, resource, {});
		await given.someoneWaitsOn(resource);
		await expect(act(other, resource, now)).rejects.toEqual(refused('locked', '"Owner"'));
		await owner.unlock(resource);
		expect(await waiting).toBeTruthy();
	});
});

describe('a waiter', () => {
	test('sends nothing while it waits, and is woken by the release', async () => {
		const { resource, owner, other } = await lockedBy({ read: true });
		const calls = jest.spyOn(given.client.store.transport, 'call');
		const timers = jest.spyOn(globalThis, 'setTimeout');
		const waiting = other.getById(WORK, resource.id);
		// Once at first, and once more when its subscription begins.
		await waitFor(() => calls.mock.calls.length >= 2);
		await sleep(300);
		expect(calls.mock.calls.length).toBeLessThanOrEqual(3);

		// With its slow recheck called off, only a wake-up can end the wait.
		const rechecks = timers.mock.results.filter((_, at) => timers.mock.calls[at][1] === RECHECK_MS);
		expect(rechecks).not.toEqual([]);
		for (const { value } of rechecks) clearTimeout(value);
		timers.mockRestore();
		await owner.end();
		expect(await waiting).toMatchObject(resource);
	});

	test('that times out names the holder and costs no attempt', async () => {
		const { resource, other } = await lockedBy({ read: true });
		await expect(other.getById(WORK, resource.id, { waitMs: 50 })).rejects.toEqual(
			refused('locked', 'program "Owner"'),
		);
		await other.end({ outcome: 'failed' });
		expect((await given.look(resource)).attemptsLeft).toBe(3);
	});

	test('stops when cancelled', async () => {
		const { resource, other } = await lockedBy({ read: true });
		const cancel = new AbortController();
		const waiting = other.getById(WORK, resource.id, { waitMs: 3_600_000, signal: cancel.signal });
		await given.someoneWaitsOn(resource);
		cancel.abort();
		await expect(waiting).rejects.toEqual(refused('cancelled'));
	});
});

test.each(['succeeded', 'failed', 'stopped'] as const)(
	"a run's undated lock goes when it has %s, and its dated lock stays",
	async (outcome) => {
		const { resource, owner } = await lockedBy({ read: true, write: inAYear() });
		await owner.end({ outcome });
		expect((await given.look(resource)).locks).toMatchObject({
			read: null,
			write: { runId: owner.id },
		});
	},
);

test('a dated lock keeps Get Next away, even its owner, and lifts by itself', async () => {
	const { resource, owner } = await lockedBy({ write: inAYear() });
	expect(await owner.getNext(WORK)).toEqual([]);
	await owner.getById(WORK, resource.id);
	expect((await given.look(resource)).locks.write?.releaseAt).not.toBeNull();

	const until = inMs(150);
	await owner.modify(resource, { locks: { write: until } });
	await owner.end();
	const [taken] = await (await given.run()).getNext(WORK, { waitMs: 20_000 });
	expect(Date.parse(taken.updatedAt)).toBeGreaterThanOrEqual(until.getTime());
});

test('an undated lock needs a run', async () => {
	await expect(given.add({ locks: { read: true } })).rejects.toThrow(/there is no run/);
});

test("unlock removes only the caller's locks, and giving back costs nothing", async () => {
	const resource = await given.add();
	const [owner, other] = [await given.run(), await given.run()];
	await owner.getNext(WORK);
	await expect(other.unlock(resource)).rejects.toEqual(refused('locked', 'program "Robot"'));
	expect(await owner.unlock(resource, { lock: 'read' })).toMatchObject({
		status: 'inProgress',
		locks: { read: null, write: { runId: owner.id } },
	});
	expect(await owner.unlock(resource, { lock: 'write' })).toMatchObject({
		status: 'new',
		attemptsLeft: 3,
		takenBy: null,
	});
	await owner.end({ outcome: 'failed' });
	expect((await given.look(resource)).attemptsLeft).toBe(3);
});

describe('a person', () => {
	test('reads and edits through any lock, and the run keeps a resource whose value stays', async () => {
		const resource = await given.add({ value: 'same' });
		const run = await given.run();
		await run.getNext(WORK);
		expect(await given.person().edit(resource.id, { value: 'same', priority: 4 })).toMatchObject({
			priority: 4,
			takenBy: run.id,
		});
		expect((await run.complete(resource)).resource.status).toBe('completed');
	});

	test.each([
		['changing', inAYear()],
		['clearing', true],
	])('owns a lock after %s its date', async (_how, write) => {
		const { resource, owner } = await lockedBy({ write: inMs(3_600_000) });
		const edited = await given.person().edit(resource.id, { locks: { write } });
		expect(edited.locks.write).toMatchObject({
			owner: { type: 'person', name: 'Operator' },
			runId: null,
		});
		await owner.end();
		expect((await given.look(resource)).locks.write?.owner.name).toBe('Operator');
	});

	test.each([
		['releasing it', (person, id) => person.release(id)],
		['putting it back', (person, id) => person.requeue(id)],
		['changing its value', (person, id) => person.edit(id, { value: 'fixed' })],
		['closing it', (person, id) => person.edit(id, { status: 'completed' })],
	])("takes a resource from a run by %s, and the run's writes are refused", async (_how, act) => {
		const resource = await given.add();
		const run = await given.run();
		await run.getNext(WORK);
		const after = await act(given.person(), resource.id);
		const why = refused('revoked', `person "Operator" at ${after.updatedAt}`);
		await expect(run.complete(resource)).rejects.toEqual(why);
		await expect(run.modify(resource, { value: 1 })).rejects.toEqual(why);
		await run.end({ outcome: 'failed' });
		expect(await given.look(resource)).toEqual(after);
	});

	test('can move a resource from any status to any other', async () => {
		const statuses = ['new', 'inProgress', 'completed', 'failed'] as const;
		const { id } = await given.add({ reference: 'r', group: 'g', tags: ['t'] });
		for (const from of statuses) {
			for (const to of statuses) {
				await given.person().edit(id, { status: from });
				expect((await given.person().edit(id, { status: to })).status).toBe(to);
				expect((await given.queue.counts())[to]).toBe(1);
			}
		}
	});

	test('cannot save over a newer change', async () => {
		const { id, version } = await given.look(await given.add());
		await given.person('First').edit(id, { value: 1, expectedVersion: version });
		await expect(given.person().edit(id, { value: 2, expectedVersion: version })).rejects.toEqual(
			refused('conflict'),
		);
	});

	test('puts back or releases all that match', async () => {
		await given.queue.create(
			Array.from({ length: 900 }, (_, value) => ({ value, reference: value })),
		);
		const run = await given.run();
		const taken = await run.getNext(WORK, { count: 900 });
		await Promise.all(taken.slice(0, 800).map((resource) => run.fail(resource)));
		await given.add({ reference: 0 });
		expect(
			await given.person().requeueWhere({ conditions: [{ field: 'status', value: 'failed' }] }),
		).toMatchObject({ done: 799, skipped: 1 });
		expect(await given.person().releaseWhere({})).toMatchObject({ done: 100, skipped: 0 });
		expect(await given.queue.counts()).toMatchObject({ ready: 900, failed: 1, held: 0 });
	});

	test('is the only one who can override', async () => {
		await expect(given.queue.release((await given.add()).id)).rejects.toThrow(/Only a person/);
	});
});

test('a run cannot close what it gave back and a person has changed since', async () => {
	const resource = await given.add({ value: 1 });
	const run = await given.run();
	await run.getNext(WORK);
	await run.unlock(resource);
	await given.person().edit(resource.id, { value: 2 });
	await expect(run.complete(resource)).rejects.toEqual(refused('conflict', 'a new value'));
	await run.complete((await run.getNext(WORK))[0]);
});
