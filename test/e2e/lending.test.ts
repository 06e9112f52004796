// Named slots and reusable queues in real n8n: the examples, and who the outermost execution is.
import { randomUUID } from 'node:crypto';
import { outputOf, type Execution } from '../support/n8n';
import { waitFor } from '../support/wait';
import {
	chain,
	example,
	manualTrigger,
	node,
	noOp,
	queueAction,
	webhook,
	type WorkflowNode,
} from '../support/workflow';
import { approval, filter, patiently, setTo, splitOut, type Office } from './support/office';
import { site } from './support/regular-site';
import { complete, errorOf, looping, NO_RETRY_YET, open, stoppedAt } from './support/wiring';

const slot = (operation: string, name: string, parameters = {}, settings = {}) =>
	queueAction(operation, { resource: 'slot', name, ...parameters }, settings);
const listed = async (name: string) =>
	(await site.client.listSlots()).find((each) => each.name === name);
const until = <Found>(check: () => Found | Promise<Found>) => waitFor(check, patiently);
const holderOf = (name: string) => until(async () => (await listed(name))?.holders[0]);
const freed = (name: string) => until(async () => !(await listed(name)));
const named = (name: string) => setTo(`{ name: "${name}" }`, { name: `name ${name}` });
const borrow = ({ name }: Office, settings = {}) =>
	queueAction('getNext', { queue: name }, { name: 'borrow', ...settings });
const openLogins = (...names: string[]) => open(names, { reusable: true });

/** Publishes a webhook with these nodes behind it, calls it, and gives the execution's ID. */
async function begin(nodes: WorkflowNode[]) {
	const path = randomUUID();
	const id = await site.publish([webhook(path, { responseMode: 'onReceived' }), ...nodes]);
	await site.n8n.callWebhook(path, { json: {} });
	return (await until(async () => (await site.n8n.listExecutions(id))[0])).id;
}

const waitingIn = async (workflowId: string, count = 1) =>
	(await site.n8n.waitForExecutions(workflowId, count, { status: 'waiting' })).map(({ id }) => id);

function spanOf({ data }: Execution, first: string, last = first) {
	const [[from], [to]] = [data.resultData.runData[first], data.resultData.runData[last]];
	return [from.startTime, to.startTime + to.executionTime];
}

function expectOneAfterAnother(spans: number[][]) {
	expect(spans.flat()).toEqual(spans.flat().toSorted((a, b) => a - b));
}

describe('the outermost execution', () => {
	test('keeps what nested sub-workflows got, with none of our nodes, also while it is parked', async () => {
		const [logins, name] = [await openLogins('a'), randomUUID()];
		const inner = await logins.sub((start) => [start, slot('acquire', name), borrow(logins)]);
		const middle = await logins.sub((start) => [start, inner.call]);
		const id = await begin([middle.call, approval(), noOp()]);
		await until(async () => (await listed(name))?.holders[0]?.parked);
		expect(await holderOf(name)).toMatchObject({ actor: { executionId: id } });
		expect(await logins.statuses()).toBe('inProgress');

		await site.approve(id);
		await site.n8n.waitForExecution(id, { status: 'success' });
		await freed(name);
		expect(await logins.all()).toMatchObject([{ status: 'new', attempt: 1 }]);
	});

	test('gets what a sub-workflow acquires after a wait, and is cancelled when that is freed', async () => {
		const [office, name] = [await open([]), randomUUID()];
		const answer = office.book.hold();
		const sub = await office.sub((start) => [start, approval(), slot('acquire', name)]);
		const after = office.book.post({ name: 'after' });
		const id = await begin([sub.call, named('erp'), office.book.post(), after]);
		await site.n8n.waitForExecution(id, { status: 'waiting' });
		await site.approve((await waitingIn(sub.workflowId))[0]);
		await until(() => office.book.calls.length === 1);

		const holder = await holderOf(name);
		expect(holder).toMatchObject({ parked: false, actor: { executionId: id } });
		await site.client.asPerson('Ann').freeSlot(name, holder.runId);
		await site.n8n.waitForExecution(id, { status: 'canceled' });
		answer('erp');
		expect(office.book.calls).toEqual(['erp']);
	});

	test('finds such a slot also if the sub-workflow saves no executions', async () => {
		const [office, name] = [await open([]), randomUUID()];
		const unsaved = { saveDataSuccessExecution: 'none' };
		const sub = await office.sub((start) =>
			chain([start, approval(), slot('acquire', name)], unsaved),
		);
		const again = slot('acquire', name, { wait: 0 });
		const id = await begin([sub.call, again, slot('release', name), approval()]);
		await site.n8n.waitForExecution(id, { status: 'waiting' });
		await site.approve((await waitingIn(sub.workflowId))[0]);
		await until(async () => (await site.n8n.getExecution(id)).data.resultData.runData.release);
		expect(await listed(name)).toBeUndefined();
	});

	test('gives such a slot up at its end, though nothing has told it of one', async () => {
		const [office, name] = [await open([]), randomUUID()];
		const answer = office.book.hold();
		const sub = await office.sub((start) =>
			chain([start, approval(), slot('acquire', name)], { saveDataSuccessExecution: 'none' }),
		);
		const id = await begin([sub.call, named('erp'), office.book.post()]);
		await site.n8n.waitForExecution(id, { status: 'waiting' });
		await site.approve((await waitingIn(sub.workflowId))[0]);
		await until(() => office.book.calls.length === 1);
		expect(await listed(name)).toMatchObject({ holders: [{ actor: { executionId: id } }] });
		answer('erp');
		await freed(name);
	});

	test('is a sub-workflow itself if nobody waits for it', async () => {
		const [office, name] = [await open([]), randomUUID()];
		const sub = await office.sub((start) => [start, slot('acquire', name), approval()], {
			options: { waitForSubWorkflow: false },
		});
		const id = await begin([sub.call]);
		await site.n8n.waitForExecution(id, { status: 'success' });
		const [subId] = await waitingIn(sub.workflowId);
		expect(await holderOf(name)).toMatchObject({ actor: { executionId: subId } });
		await site.n8n.stopExecution(subId);
		await freed(name);
	});

	test('lends its slot to the sub-workflows that it calls, and their Release leaves it', async () => {
		const [office, name] = [await open([]), randomUUID()];
		const guarded = [slot('acquire', name, { wait: 0 }), office.book.post(), slot('release', name)];
		const sub = await office.sub((start) => [start, ...guarded], { mode: 'each' });
		const rows = [setTo('{ rows: [{ name: "a" }, { name: "b" }] }'), splitOut('rows')];
		const id = await begin([slot('acquire', name), ...rows, sub.call, approval()]);
		await site.n8n.waitForExecution(id, { status: 'waiting' });
		expect(office.book.posted).toEqual(['a', 'b']);
		expect((await listed(name))!.holders).toHaveLength(1);
	});

	test('needs a slot for each of the sub-workflows that are under way side by side', async () => {
		const [office, name] = [await open([]), randomUUID()];
		const acquire = slot('acquire', name, { slots: 2, wait: 0 });
		const sub = await office.sub((start) => [start, acquire, approval(), office.book.post()], {
			mode: 'each',
		});
		const id = await begin([setTo('{ n: [1, 2, 3] }'), splitOut('n'), sub.call]);
		await site.n8n.waitForExecution(id, { status: 'waiting' });
		const [first, second] = await waitingIn(sub.workflowId, 2);
		expect((await listed(name))!.holders).toHaveLength(2);

		// n8n ends the caller after the first, which must not cut the second short.
		await site.approve(first);
		await site.n8n.waitForExecution(id);
		await site.approve(second);
		await site.n8n.waitForExecution(second, { status: 'success' });
		await freed(name);
		expect(office.book.posted).toHaveLength(2);
	});

	test('takes a sub-workflow that holds its slot along when it is stopped', async () => {
		const [office, name] = [await open([]), randomUUID()];
		const answer = office.book.hold();
		const posts = [office.book.post(), office.book.post({ name: 'after' })];
		const sub = await office.sub((start) => [start, slot('acquire', name), named('erp'), ...posts]);
		const id = await begin([sub.call]);
		await until(() => office.book.calls.length === 1);
		await site.n8n.stopExecution(id);
		await freed(name);
		await site.n8n.waitForExecutions(sub.workflowId, 1);
		answer('erp');
		expect(office.book.calls).toEqual(['erp']);
	});
});

test("n8n's Retry gets the slot and the login again before any node, or stops", async () => {
	const [logins, name] = [await openLogins('bad'), randomUUID()];
	const { book } = logins;
	const id = await begin([slot('acquire', name, { wait: 0 }), borrow(logins), book.post()]);
	await site.n8n.waitForExecution(id, { status: 'error' });
	await freed(name);
	const rival = await site.client.startRun();
	await rival.acquire(name);
	expect(errorOf(await site.n8n.retryExecution(id))).toContain(
		'stopped before any node ran. No slot',
	);
	await rival.end();

	let during: unknown;
	book.accepts = async () => !!(during = [!!(await listed(name)), await logins.statuses()]);
	expect(await site.n8n.retryExecution(id)).toMatchObject({ status: 'success' });
	expect([during, book.calls]).toEqual([
		[true, 'inProgress'],
		['bad', 'bad'],
	]);
});

test("a sub-workflow that ran under its caller's slot is not retried without it", async () => {
	const [office, name] = [await open([]), randomUUID()];
	const steps = [slot('acquire', name), named('bad'), office.book.post()];
	const sub = await office.sub((start) => [start, ...steps]);
	await site.n8n.waitForExecution(await begin([sub.call]), { status: 'error' });
	const [{ id }] = await site.n8n.waitForExecutions(sub.workflowId, 1);
	expect(errorOf(await site.n8n.retryExecution(id))).toContain(
		'slots of the execution that called',
	);
	expect(office.book.calls).toEqual(['bad']);
});

test('an editor test waits its turn like any other, and gives the slot back', async () => {
	const [office, name] = [await open([]), randomUUID()];
	const sub = await office.sub((start) => [start, slot('acquire', name)]);
	const workflow = chain([manualTrigger(), sub.call]);
	const workflowId = await site.n8n.createWorkflow(workflow, [site.credential]);
	const rival = await site.client.startRun();
	await rival.acquire(name);
	const id = await site.n8n.startManually(workflowId);
	const waiter = await until(async () => (await listed(name))?.waiters[0]);
	expect(waiter.actor.executionId).toBe(id);
	await rival.end();
	await site.n8n.waitForExecution(id, { status: 'success' });
	await freed(name);
});

describe('a borrowed login', () => {
	test('is not what Complete closes, whether it came from a sub-workflow or not', async () => {
		const [invoices, logins] = [await open(['one', 'two']), await openLogins('a', 'b')];
		const sub = await logins.sub((start) => [start, borrow(logins), named('in sub')]);
		const unlock = queueAction('unlock');
		const body = [sub.call, complete, unlock, borrow(logins), named('own')];
		const last = [
			{ ...complete, id: 'again', name: 'again' },
			queueAction('unlock', {}, { name: 'back' }),
		];
		const workflow = looping([invoices.trigger({ mode: 'batch' })], [...body, ...last]);
		const [{ id }] = await site.n8n.waitForExecutions(await invoices.publish(workflow), 1);
		const execution = await site.n8n.getExecution(id);
		expect(errorOf(execution)).toBeUndefined();
		expect(await invoices.statuses()).toBe('completed completed');
		for (const each of ['unlock', 'back'])
			expect(outputOf(execution, each)[0]).toMatchObject({ queue: logins.name, status: 'new' });
	});

	test.each([
		['by name', ''],
		['by an expression', '='],
	])('picked %s does not hide the Complete that an item never reaches', async (_, prefix) => {
		const [invoices, logins] = [await open(['one'], NO_RETRY_YET), await openLogins('a')];
		const getLogin = queueAction('getNext', { queue: prefix + logins.name });
		await invoices.publish([invoices.trigger(), getLogin, filter('false'), complete]);
		expect(await invoices.finished()).toMatchObject([stoppedAt('filter')]);
		expect(await logins.statuses()).toBe('new');
	});
});

describe('the examples', () => {
	test('ten callers share three logins: never two on one, and none lost', async () => {
		const { n8n, credential, client } = site;
		const workflow = example('shared-logins-2-callers');
		workflow.nodes.find(({ type }) => type.endsWith('.executeWorkflow'))!.parameters.workflowId = {
			__rl: true,
			mode: 'list',
			value: await n8n.publish(example('shared-logins-1-borrow'), [credential]),
		};
		const id = await n8n.createWorkflow(workflow, [credential]);
		expect(errorOf(await n8n.runManually(id, { trigger: 'Set up' }))).toBeUndefined();
		await n8n.activate(id);
		const paths = 'sub fails plain sub plain fails sub plain fails sub'.split(' ');
		const replies = await Promise.all(paths.map((path) => n8n.callWebhook(`portal-${path}`)));
		expect(replies.map(({ ok }) => ok)).toEqual(paths.map((path) => path !== 'fails'));

		const spans: Record<string, number[][]> = {};
		for (const summary of (await n8n.waitForExecutions(id, 11)).slice(1)) {
			const execution = await n8n.getExecution(summary.id);
			const use = Object.keys(execution.data.resultData.runData).find((name) => /^Use/.test(name))!;
			(spans[outputOf(execution, use)[0].reference as string] ??= []).push(spanOf(execution, use));
		}
		expect(Object.keys(spans).sort()).toEqual(['robot-1', 'robot-2', 'robot-3']);
		for (const each of Object.values(spans)) expectOneAfterAnother(each.sort(([a], [b]) => a - b));
		await until(async () => (await client.queue('Logins').counts()).ready === 3);
		expect(await client.queue('Logins').counts()).toMatchObject({ new: 3, total: 3 });
	});

	/** The example under a path of its own, with some of its nodes changed. */
	async function publishGuard(changes: Record<string, Partial<WorkflowNode>> = {}) {
		const [workflow, path] = [example('guard-two-steps'), randomUUID()];
		for (const each of workflow.nodes) {
			const { parameters, ...rest } = changes[each.name] ?? {};
			Object.assign(Object.assign(each, rest).parameters, parameters);
			if (each.type.endsWith('.webhook'))
				Object.assign(each, { webhookId: path }).parameters.path = path;
		}
		const id = await site.n8n.publish(workflow, [site.credential]);
		return { id, call: async () => (await site.n8n.callWebhook(path)).json() };
	}

	test('the guard serves in order, times out by its own output, and outlives a failure', async () => {
		const { type, typeVersion, parameters } = node('stopAndError', 1, { errorMessage: 'Down' });
		const guard = await publishGuard();
		const failing = await publishGuard({
			'Stand in for the writing': { type, typeVersion, parameters },
		});
		const impatient = await publishGuard({ Acquire: { parameters: { wait: 0.1 } } });
		const first = await site.client.startRun();
		await first.acquire('ERP');
		const answers = [];
		for (const each of [guard, failing, guard]) {
			answers.push(each.call());
			await until(async () => (await listed('ERP'))?.waiterCount === answers.length);
		}
		expect(await impatient.call()).toMatchObject({ booked: false });
		await first.end();
		expect((await Promise.all(answers)).map(({ booked }) => booked)).toEqual([
			true,
			undefined,
			true,
		]);

		const [[a, c], [b]] = [
			await site.n8n.waitForExecutions(guard.id, 2),
			await site.n8n.waitForExecutions(failing.id, 1),
		];
		const executions = await Promise.all([a, b, c].map(({ id }) => site.n8n.getExecution(id)));
		expectOneAfterAnother(
			executions.map((each) =>
				spanOf(each, 'Stand in for the reading', 'Stand in for the writing'),
			),
		);
		await freed('ERP');
	});

	test('after kill -9 of a holder and a waiter, the guard opens and a login comes back', async () => {
		const slow = await publishGuard({ 'Stand in for the reading': { parameters: { amount: 60 } } });
		const [guard, logins] = [await publishGuard(), await openLogins('a')];
		logins.book.hold();
		const sub = await logins.sub((start) => [start, borrow(logins)]);
		await begin([sub.call, logins.book.post()]);
		for (const count of [0, 1]) {
			slow.call().catch(() => undefined);
			await until(async () => (await listed('ERP'))?.waiterCount === count);
		}
		await until(() => logins.book.calls.length === 1);
		await site.crash();

		expect(await guard.call()).toEqual({ booked: true });
		await until(async () => (await logins.statuses()) === 'new');
		await freed('ERP');
	}, 240_000);
});
