import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCaller } from '../../lib/store/core/caller';
import { closeAndTake } from '../../lib/store/resources/take';
import { Child } from '../../scripts/lib/child';
import { tempFolder } from '../../scripts/lib/temp';
import { waitFor } from '../support/wait';
import { inAYear, refused, useQueues, WORK } from './setup';

const given = useQueues();
const numbered = (count) => Array.from({ length: count }, (_, value) => ({ value }));

test('returning completes with a result, and throwing spends an attempt', async () => {
	const [flaky, hopeless, huge] = [
		await given.add({ value: 'flaky' }),
		await given.add({ value: 'hopeless' }),
		await given.add({ value: 'huge' }),
	];
	given.queue.work(({ value, attempt }) => {
		if (value === 'huge') return 'x'.repeat(2_000_000);
		if (value === 'hopeless' || attempt < 3) throw new Error(`try ${attempt}`);
		return { ok: true };
	});
	expect(
		await Promise.all([flaky, hopeless, huge].map(({ id }) => given.queue.waitForResult(id))),
	).toMatchObject([
		{ status: 'completed', attempt: 3, result: { ok: true } },
		{ status: 'failed', attempt: 3, reason: 'try 3' },
		{ status: 'failed', attempt: 1, reason: expect.stringMatching(/result is larger/) },
	]);
});

test.each([1, 7, 600])(
	'a worker of %i holds no more than it is working on, and finishes that before it closes',
	async (concurrency) => {
		await given.queue.create(numbered(concurrency + 5));
		const gate = Promise.withResolvers();
		let running = 0;
		const worker = given.queue.work(() => (running++, gate.promise), { concurrency });
		await waitFor(() => running === concurrency);
		expect(await given.queue.counts()).toMatchObject({ held: concurrency, ready: 5 });
		const closing = worker.close();
		gate.resolve();
		await closing;
		expect(await given.queue.counts()).toMatchObject({ completed: concurrency, ready: 5, held: 0 });
		expect(await given.client.listRuns()).toEqual([]);
	},
);

test('a slow resource does not hold up the other slots', async () => {
	const [slow] = await given.queue.create(numbered(50));
	const gate = Promise.withResolvers();
	given.queue.work(({ value }) => (value === 0 ? gate.promise : undefined), { concurrency: 2 });
	await waitFor(async () => (await given.queue.counts()).completed === 49);
	gate.resolve();
	expect((await given.queue.waitForResult(slow.id)).status).toBe('completed');
});

test('a handler may close the resource itself', async () => {
	const resource = await given.add({ tags: ['mine'] });
	const other = await given.add();
	const worker = given.queue.work((taken, run) => run.postpone(taken, { until: inAYear() }), {
		tags: ['mine'],
	});
	await waitFor(async () => (await given.look(resource)).notBefore);
	await worker.close();
	expect([(await given.look(resource)).status, (await given.look(other)).version]).toEqual([
		'new',
		0,
	]);
});

test("a handler reads its resource's files, and cannot reach other resources", async () => {
	const { id } = await given.add({ files: [{ data: Buffer.from('pdf') }] });
	const other = await given.look(await given.add({ notBefore: inAYear() }));
	given.queue.work(async (resource, run) => [
		String((await run.files(resource))[0].data),
		await run.modify(other, { value: 1 }).catch((error) => error.code),
	]);
	expect((await given.queue.waitForResult(id)).result).toEqual(['pdf', 'invalidInput']);
});

test('a worker that lost its run records nothing for it, and goes on with a new one', async () => {
	const resource = await given.add();
	const errors = [];
	given.queue.work(
		async ({ attempt }, run) => {
			if (attempt === 1) await given.client.joinRun(run.id).end({ outcome: 'revoked' });
			return attempt;
		},
		{ onError: (error) => errors.push(error.code) },
	);
	expect((await given.queue.waitForResult(resource.id)).result).toBe(2);
	expect(errors).toEqual(['runEnded']);
});

test('a handler that lost its resource cannot change it after the worker has taken it again', async () => {
	const resource = await given.add();
	const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
	const handlers = [];
	const worker = given.queue.work(
		(taken, run) => [first, second][handlers.push({ taken, run }) - 1].promise,
		{ concurrency: 2 },
	);
	await waitFor(() => handlers.length === 1);
	await given.person().requeue(resource.id);
	await waitFor(() => handlers.length === 2);
	const [{ taken, run }] = handlers;
	const late = await Promise.allSettled([run.modify(taken, { value: 'late' }), run.fail(taken)]);
	first.resolve('first');
	second.resolve('second');
	await worker.close();
	expect(late).toMatchObject([{ reason: refused('revoked') }, { reason: refused('revoked') }]);
	expect(await given.look(resource)).toMatchObject({ value: 'v', result: 'second' });
});

test("a handler's end does not count for a later take in the same millisecond", async () => {
	const { id } = await given.add();
	const run = await given.run();
	const { store } = given.client;
	const caller = runCaller(run.id, given.client.actor);
	// Calls made together share one script run, and so one reading of the clock.
	const call = store.transport.call.bind(store.transport);
	jest
		.spyOn(store.transport, 'call')
		.mockImplementation((script, request) => call(script, request));
	const work = async (outcomes) =>
		(await closeAndTake(store, caller, WORK, outcomes, { count: 1 })).taken[0];
	const since = Number((await work([])).since);
	// One of these times is that of the take under way, which then fails and is taken again.
	const failures = Array.from({ length: 2000 }, (_, ms) => ({
		id,
		since: String(since + ms),
		as: 'retry',
		reason: 'No',
	}));
	const [second, third] = await Promise.all([work(failures), work(failures)]);
	expect(third.since).not.toBe(second.since);
});

test('whatever a handler throws becomes a readable reason', async () => {
	await given.queue.update({ maxAttempts: 1 });
	const thrown = [
		{ message: 'Plain object' },
		Object.assign(new Error(), { message: { status: 503 } }),
		Object.assign(Object.create(null), { status: 404 }),
		undefined,
	];
	const created = await given.queue.create(numbered(thrown.length));
	given.queue.work<number>(({ value }) => Promise.reject(thrown[value]));
	const failed = created.map(({ id }) => given.queue.waitForResult(id, { timeoutMs: 10_000 }));
	expect((await Promise.all(failed)).map(({ reason }) => reason)).toEqual([
		'Plain object',
		'{"status":503}',
		'{"status":404}',
		'undefined',
	]);
});

test('a handler that is no function is refused before it can fail every resource', () => {
	expect(() => given.queue.work(undefined)).toThrow(refused('invalidInput', 'handler'));
});

test('four processes of 50 takers drain 100,000 resources, each exactly once', async () => {
	await given.queue.create(numbered(100_000));
	const folder = tempFolder('drain');
	const files = [0, 1, 2, 3].map((index) => join(folder.path, `${index}.json`));
	const children = files.map(
		(file) =>
			new Child(process.execPath, [
				'--require',
				'tsx/cjs',
				join(__dirname, 'drainer.ts'),
				given.server.url,
				given.namespace,
				WORK,
				file,
			]),
	);
	expect(
		await Promise.all(children.map(async (child) => `${await child.exited}${child.output}`)),
	).toEqual(['0', '0', '0', '0']);

	const shares = files.map((file) => JSON.parse(readFileSync(file, 'utf8')));
	await folder.remove();
	expect(shares.every((share) => share.length > 0)).toBe(true);
	expect([shares.flat().length, new Set(shares.flat()).size]).toEqual([100_000, 100_000]);
	expect(await given.queue.counts()).toMatchObject({ completed: 100_000, total: 100_000, held: 0 });
}, 300_000);
