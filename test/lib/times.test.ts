import { timeAt, useQueues, WORK } from './setup';

const given = useQueues();
beforeEach(() => given.at(0));

/** A new run takes the resource at one second, and does `act` at another. */
async function work(from: number, to: number, act) {
	await given.at(from);
	const run = await given.longRun();
	const [resource] = await run.getNext(WORK);
	await given.at(to);
	await act(run, resource);
}

test('the handling time leaves out waits for a retry, a Postpone and a person', async () => {
	const added = await given.add();
	expect(await given.look(added)).toMatchObject({
		startedAt: null,
		finishedAt: null,
		handlingMs: null,
	});
	await work(10, 11, (run) => run.end({ outcome: 'failed' }));
	await work(100, 102, (run, resource) => run.postpone(resource, { delayMs: 1 }));
	await work(200, 204, (run, resource) => run.requestReview(resource));
	await given.at(300);
	await given.person().review(added.id, { decision: 'approved' });
	await work(400, 408, (run, resource) => run.unlock(resource));
	await work(500, 516, (run, resource) => run.complete(resource));
	expect(await given.look(added)).toMatchObject({
		startedAt: timeAt(10),
		finishedAt: timeAt(516),
		handlingMs: 31_000,
		failureKind: null,
	});
});

test('and the time for which its execution was parked, or its children were at work', async () => {
	const added = await given.add();
	await work(0, 1, async (run, resource) => {
		await run.park();
		await given.at(1000);
		await run.resume();
		await given.at(1002);
		await run.split(resource, { children: [{ queue: WORK, resources: [{ value: 0 }] }] });
	});
	await work(2000, 2005, (run, child) => run.complete(child));
	expect(await given.look(added)).toMatchObject({ finishedAt: timeAt(2005), handlingMs: 3000 });
});

test('a run that got it by ID handles it from then until it closes it', async () => {
	const added = await given.add();
	await (await given.longRun()).getById(WORK, added.id, { locks: {} });
	await given.at(50);
	const run = await given.client.as({ type: 'program', name: 'Other' }).startRun();
	await run.getById(WORK, added.id);
	await given.at(52);
	await run.modify(added, { priority: 1 });
	await given.at(53);
	await run.complete(added);
	expect(await given.look(added)).toMatchObject({ startedAt: timeAt(0), handlingMs: 3000 });
});

test('they outlast the capped history, and begin anew with a replacement', async () => {
	await given.queue.update({ maxAttempts: null });
	const added = await given.add({ reference: 'r' });
	for (let attempt = 0; attempt < 41; attempt++)
		await work(attempt * 10, attempt * 10 + 1, (run) => run.end({ outcome: 'failed' }));
	await given.person().edit(added.id, { priority: 1 });
	expect(await given.look(added)).toMatchObject({ startedAt: timeAt(0), handlingMs: 41_000 });
	await given.queue.create([{ value: 1, reference: 'r', ifExists: 'replace' }]);
	await work(900, 902, (run, resource) => run.complete(resource));
	expect(await given.look(added)).toMatchObject({ startedAt: timeAt(900), handlingMs: 2000 });
});

test.each([
	['business', (run, resource) => run.fail(resource)],
	['business', (run) => run.end({ outcome: 'rejected' })],
	['business', (_, { id }) => given.person().edit(id, { status: 'failed' })],
	['system', (run, resource) => run.fail(resource, { retry: true })],
	['system', (run) => run.end({ outcome: 'died' })],
	['system', (run) => run.end({ outcome: 'unknown' })],
	['expired', (run, resource) => run.unlock(resource)],
])(
	'a failure is of the kind %s after %s, and of none once it is put back',
	async (failureKind, act) => {
		await given.queue.update({ maxAttempts: 1 });
		const added = await given.add({ expiresAt: timeAt(5) });
		await work(0, 6, act);
		expect(await given.look(added)).toMatchObject({ status: 'failed', failureKind });
		expect(await given.queue.retry(added.id)).toMatchObject({
			failureKind: null,
			finishedAt: null,
		});
	},
);
