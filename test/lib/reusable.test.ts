import { FinalFailure, type Queue } from '../../lib';
import { RUN_OUTCOMES } from '../../lib/model/run';
import { waitFor } from '../support/wait';
import { inAYear, refused, useQueues, values, WORK } from './setup';

const given = useQueues();
const LOGINS = 'Logins';
const BACK = { status: 'new', attempt: 1, attemptsLeft: null, takenBy: null, reusable: true };
let logins: Queue;
let login: { id: string; queue: string };
const look = () => logins.peekById(login.id);
const person = () => given.client.asPerson('Ann').queue(LOGINS);

beforeEach(async () => {
	logins = await given.makeQueue(LOGINS, { reusable: true, maxAttempts: 1 });
	login = { id: (await logins.create([{ value: 'a' }]))[0].id, queue: LOGINS };
});

async function withInvoiceAndLogin(options = {}) {
	const [invoice, run] = [await given.add(), await given.client.startRun(options)];
	await run.getNext(WORK);
	await run.getNext(LOGINS);
	return { invoice, run };
}

test.each(RUN_OUTCOMES)('it is New again after a run that ends as %s', async (outcome) => {
	for (const how of ['taken', 'locked', 'read']) {
		const run = await given.run();
		if (how === 'taken') await run.getNext(LOGINS);
		else await run.getById(LOGINS, login.id, how === 'read' ? { locks: {} } : {});
		expect(await look()).toMatchObject({ status: 'inProgress' });
		await run.end({ outcome });
		expect(await look()).toMatchObject({ ...BACK, notBefore: null, reason: null });
	}
	expect(await logins.info()).toMatchObject({ maxAttempts: null, counts: { ready: 1 } });
});

test.each(['taken', 'locked'])(
	'Replace gives one that is %s its new password, and leaves it with its borrower',
	async (how) => {
		const put = (value: string) =>
			logins.create([{ value, reference: 'u', ifExists: 'replace', priority: 1 }]);
		const [{ id }] = await put('old');
		const [borrower, next] = [await given.run(), await given.run()];
		await (how === 'taken' ? borrower.getNext(LOGINS) : borrower.getById(LOGINS, id));
		expect(await put('new')).toEqual([{ id, created: false, replaced: true }]);
		expect(values(await next.getNext(LOGINS, { count: 3 }))).toEqual(['a']);
		await borrower.end();
		expect(values(await next.getNext(LOGINS, { count: 3 }))).toEqual(['new']);
	},
);

test("a dead borrower's goes to the one that waits", async () => {
	await (await given.client.startRun({ leaseMs: 200, renew: false })).getNext(LOGINS);
	expect(await (await given.run()).getNext(LOGINS, { waitMs: 20_000 })).toMatchObject([
		{ id: login.id, attempt: 1 },
	]);
});

test('the longest unused is lent first, also to an editor test that asks again', async () => {
	await logins.create([{ value: 'b' }, { value: 'c' }]);
	const run = await given.client.startRun({ test: true });
	const [a, b, c] = await run.getNext(LOGINS, { count: 3 });
	for (const each of [b, c, a]) expect(await run.unlock(each)).toMatchObject(BACK);
	const lent = [];
	for (let turn = 0; turn < 5; turn++) lent.push(await run.unlock((await run.getNext(LOGINS))[0]));
	expect(values(lent)).toEqual(['b', 'c', 'a', 'b', 'c']);
});

test('Complete, Fail and a person cannot finish it, and Modify and Postpone reach it', async () => {
	const run = await given.run();
	await run.getNext(LOGINS);
	for (const finish of [
		() => run.complete(login),
		() => run.fail(login),
		() => run.fail(login, { retry: true }),
		() => person().edit(login.id, { status: 'completed' }),
		() => person().edit(login.id, { status: 'failed' }),
	])
		await expect(finish()).rejects.toEqual(refused('invalidInput', 'Give it back with Unlock'));
	await run.modify(login, { value: 'token' });
	expect(await run.postpone(login, { until: inAYear() })).toMatchObject({
		...BACK,
		value: 'token',
	});
	expect(await run.getNext(LOGINS)).toEqual([]);
});

test("a worker's handlers give it back, however they end", async () => {
	let calls = 0;
	const worker = logins.work(() => {
		if (++calls === 2) throw new FinalFailure('Bad');
		return 'result';
	});
	await waitFor(() => calls > 2);
	await worker.close();
	expect(await look()).toMatchObject(BACK);
	expect(await logins.counts()).toMatchObject({ completed: 0, failed: 0, total: 1 });
});

test.each([
	['failed', { status: 'new', attempt: 2 }],
	['rejected', { status: 'failed' }],
] as const)('a run with one invoice that has %s blames the invoice', async (outcome, expected) => {
	const { invoice, run } = await withInvoiceAndLogin();
	expect(await run.info()).toMatchObject({ taken: 1 });
	await run.end({ outcome });
	expect(await given.look(invoice)).toMatchObject(expected);
	expect(await look()).toMatchObject(BACK);
});

test('a run that was asked to stop gets no work, but can borrow and wait for it', async () => {
	const [holder, run] = [await given.run(), await given.run()];
	await Promise.all([given.add(), holder.getNext(LOGINS), run.requestStop('Closing time')]);
	expect(await run.getNext(WORK)).toEqual([]);
	expect((await run.take(LOGINS)).nothing).toMatchObject({ stopping: false });
	const waiting = run.getNext(LOGINS, { waitMs: 20_000 });
	await holder.end();
	expect(await waiting).toHaveLength(1);
});

describe('a person and an execution', () => {
	test('taking its invoice ends it, though it still has the login', async () => {
		const { invoice, run } = await withInvoiceAndLogin({ inExecution: true });
		await given.person().release(invoice.id);
		expect([await run.info(), await look()]).toMatchObject([null, BACK]);
	});

	test('a new password leaves it be; taking the login ends it at no cost to the invoice', async () => {
		const { invoice, run } = await withInvoiceAndLogin({ inExecution: true });
		expect(await person().edit(login.id, { value: 'new' })).toMatchObject({ takenBy: run.id });
		await person().release(login.id);
		expect(await run.info()).toBeNull();
		expect(await given.look(invoice)).toMatchObject({ status: 'new', attempt: 1 });
	});
});

describe('what cannot work is refused', () => {
	test('a failed queue, either way round', async () => {
		const never = refused('invalidInput', 'never fail');
		await expect(logins.update({ failedQueue: WORK })).rejects.toEqual(never);
		await expect(given.makeQueue('B', { reusable: true, failedQueue: WORK })).rejects.toEqual(
			never,
		);
		const lends = refused('invalidInput', 'receive the failed resources of "Work"');
		await expect(given.queue.update({ failedQueue: LOGINS })).rejects.toEqual(lends);
		const dead = await given.makeQueue('Dead');
		await given.queue.update({ failedQueue: 'dead' });
		await expect(dead.update({ reusable: true })).rejects.toEqual(lends);
	});

	test('Expires At, also in a hand-off and from a client that knew the queue before', async () => {
		const resources = [{ value: 1, expiresAt: inAYear() }];
		const refusal = refused('invalidInput', 'Leave Expires At out');
		const { invoice, run } = await withInvoiceAndLogin();
		const handOff = [{ queue: LOGINS, resources }];
		await expect(run.complete(invoice, { handOff })).rejects.toEqual(refusal);
		const [queue, other] = [await given.makeQueue('Keys'), (await given.connect()).queue('Keys')];
		await other.create([{ value: 0 }]);
		await queue.update({ reusable: true });
		await expect(other.create(resources)).rejects.toEqual(refusal);
		await queue.update({ reusable: false });
		expect(await other.create(resources)).toMatchObject([{ created: true }]);
	});

	test('an exported resource that is finished, and a take of whole groups', async () => {
		const exported = (status: string) => [{ value: 1, exported: { status, attempt: 3 } }] as never;
		await expect(person().create(exported('failed'))).rejects.toEqual(
			refused('invalidInput', 'cannot be Completed or Failed'),
		);
		const [{ id }] = await person().create(exported('inProgress'));
		expect(await logins.peekById(id)).toMatchObject(BACK);
		await expect((await given.run()).getNext(LOGINS, { wholeGroup: {} })).rejects.toEqual(
			refused('invalidInput', 'no whole groups'),
		);
	});

	test('waiting for a result', () =>
		expect(logins.waitForResult(login.id, { timeoutMs: 20_000 })).rejects.toEqual(
			refused('invalidInput', 'never have a result'),
		));

	test('switching while work is in hand, finished or expiring', async () => {
		const { invoice, run } = await withInvoiceAndLogin();
		const switchOn = () => given.queue.update({ reusable: true });
		const busy = refused('conflict', '1 resource in progress');
		await expect(switchOn()).rejects.toEqual(busy);
		await expect(logins.update({ reusable: false })).rejects.toEqual(busy);
		await run.fail(invoice);
		await run.end();
		await expect(switchOn()).rejects.toEqual(refused('conflict', 'Completed or Failed'));
		await given.person().requeue(invoice.id);
		const expiring = await given.add({ expiresAt: inAYear() });
		await expect(switchOn()).rejects.toEqual(refused('conflict', 'with Expires At'));
		await given.person().delete(expiring.id);
		await switchOn();
		expect(await given.look(invoice)).toMatchObject(BACK);
		expect(await logins.update({ reusable: false })).toMatchObject({ maxAttempts: 3 });
		expect(await look()).toMatchObject({ attemptsLeft: 3 });
	});
});
