// The statuses and answers that must come of ordinary wiring and default settings.
import { outputOf } from '../support/n8n';
import {
	chain,
	code,
	connect,
	node,
	noOp,
	queueAction,
	queueByName,
	stopAndError,
	waitSeconds,
} from '../support/workflow';
import { approval, filter, ifNode, loop, setTo, splitOut } from './support/office';

import { site } from './support/regular-site';
import {
	BATCH,
	complete,
	errorOf,
	fail,
	firstExecution,
	looping,
	NO_RETRY_YET,
	open,
	stoppedAt,
	where,
} from './support/wiring';

describe('the blame', () => {
	test('bad resources at the front do not hold up the good', async () => {
		const names = [...Array(150).keys()].map((n) => (n < 50 ? `bad${n}` : `good${n}`));
		const office = await open(names, {});
		await office.publish([office.trigger(), office.book.post()]);
		const all = await office.finished();
		expect(all.map(({ status }) => status)).toEqual(
			names.map((name) => (name < 'c' ? 'failed' : 'completed')),
		);
	});

	test('a loop over several that were taken fails only the bad one', async () => {
		const office = await open(['a', 'bad', 'c', 'd']);
		const getNext = queueAction('getNext', { queue: office.name, options: { count: 5 } });
		await office.publish(
			looping([office.trigger({ mode: 'signal' }), getNext], [office.book.post(), complete]),
		);
		expect(await office.finished()).toMatchObject([
			{ status: 'completed' },
			{ status: 'failed', attempt: 3 },
			...Array(2).fill({ status: 'completed', attempt: 1 }),
		]);
		expect(office.book.posted).toEqual(['a', 'c', 'd']);
	});

	test('a rejection of one is not laid on the last that is still held', async () => {
		const office = await open(['bad', 'b']);
		const [check, over] = [ifNode('$json.value.name === "bad"'), loop()];
		const workflow = connect(chain([office.trigger(BATCH), over]), over, check, { output: 1 });
		connect(connect(workflow, check, fail), fail, stopAndError('No customer'));
		connect(connect(workflow, check, complete, { output: 1 }), complete, over);
		await office.publish(workflow);
		expect(await office.finished()).toMatchObject([
			{ status: 'failed' },
			{ status: 'completed', attempt: 1 },
		]);
	});

	test("an error workflow's own failure costs the invoice nothing", async () => {
		const office = await open(['bad'], NO_RETRY_YET);
		const tag = queueAction('modify', { changes: { addTags: 'reported' } });
		const errorWorkflow = await office.publish([
			node('errorTrigger', 1),
			tag,
			code('throw new Error("No mail")'),
		]);
		await office.publish(chain([office.trigger(), office.book.post()], { errorWorkflow }));
		await firstExecution(errorWorkflow);
		expect(await office.all()).toMatchObject([
			{ status: 'new', attempt: 2, tags: ['reported'], reason: expect.stringContaining('"Post"') },
		]);
	});

	test('one error for a whole batch fails only the resource that causes it alone', async () => {
		const office = await open(['a', 'bad', 'c']);
		const { call } = await office.sub(
			(start) => [start, office.book.post()],
			{},
			{ onError: 'continueErrorOutput' },
		);
		await office.publish(
			connect(chain([office.trigger(BATCH), call, complete]), call, fail, { output: 1 }),
		);
		await office.finished();
		expect(await office.statuses()).toBe('completed failed completed');
	});
});

describe('a run that succeeds without closing its resource', () => {
	const dropsB = () => filter('$json.value.name !== "b"');

	test('names the Filter that dropped it, and not a side branch', async () => {
		const office = await open(['a', 'b']);
		const trigger = office.trigger();
		await office.publish(
			connect(chain([trigger, dropsB(), office.book.post(), complete]), trigger, noOp()),
		);
		expect(await office.finished()).toMatchObject([{ status: 'completed' }, stoppedAt('filter')]);
	});

	test('names the Merge that found no match', async () => {
		const office = await open(['a', 'b']);
		const [trigger, customers] = [office.trigger(), setTo('{ name: "a" }', { name: 'Customers' })];
		const merge = node('merge', 3.2, { mode: 'combine', fieldsToMatchString: 'name' });
		const workflow = chain([trigger, setTo('$json.value'), merge, office.book.post(), complete]);
		await office.publish(
			connect(connect(workflow, trigger, customers), customers, merge, { input: 1 }),
		);
		expect(await office.finished()).toMatchObject([{ status: 'completed' }, stoppedAt('merge')]);
	});

	test('names the node with Execute Once', async () => {
		const office = await open(['a', 'b', 'c']);
		await office.publish([
			office.trigger(BATCH),
			office.book.post({ executeOnce: true }),
			complete,
		]);
		expect(await office.finished()).toMatchObject([
			{ status: 'completed' },
			stoppedAt('Post'),
			stoppedAt('Post'),
		]);
	});

	test('counts a Complete in a sub-workflow that was never called', async () => {
		const office = await open(['a', 'b']);
		const { call } = await office.sub((start) => [start, office.book.post(), complete]);
		await office.publish([office.trigger(), dropsB(), call]);
		expect(await office.finished()).toMatchObject([{ status: 'completed' }, stoppedAt('filter')]);
	});

	test('is tried again if its item left by an error output', async () => {
		const office = await open(['bad']);
		await office.publish([
			office.trigger(),
			office.book.post({ onError: 'continueErrorOutput' }),
			complete,
		]);
		expect(await office.finished()).toMatchObject([
			{ status: 'failed', attempt: 3, reason: expect.stringContaining('"Post"') },
		]);
	});

	test('is completed if the only Complete is for what Get Next took on the way', async () => {
		const [office, inner] = [await open(['a']), await open(['line'])];
		await office.publish([
			office.trigger(),
			queueAction('getNext', { queue: inner.name }),
			complete,
		]);
		expect([await office.finished(), await inner.all()].flat()).toMatchObject(
			Array(2).fill({ status: 'completed' }),
		);
	});

	test.each([
		['always', [dropsB(), complete], 'completed'],
		['never', [noOp()], 'failed'],
	])('follows the option "%s"', async (completion, nodes, status) => {
		const office = await open(['b']);
		await office.publish([office.trigger({ options: { completion } }), ...nodes]);
		expect(await office.finished()).toMatchObject([{ status }]);
	});
});

describe('what is reported', () => {
	test('a loop hands off every line, equal ones too, and keeps every result', async () => {
		const lines = [{ sku: 'a' }, { sku: 'a' }, { sku: 'b' }];
		const [office, next] = [await open([{ lines }]), await open([])];
		const done = queueAction('complete', {
			resultFrom: 'item',
			options: { handOff: { queues: [{ queue: queueByName(next.name) }] } },
		});
		await firstExecution(
			await office.publish(looping([office.trigger(), splitOut('value.lines')], [done])),
		);
		expect((await next.all()).map(({ value }) => value)).toEqual(lines);
		expect(await office.all()).toMatchObject([{ status: 'completed', result: lines }]);
	});

	const NO_WAIT = { options: { waitForSubWorkflow: false } };
	const withResult = queueAction('complete', { resultFrom: 'item' });

	test('a sub-workflow that is not waited for decides the status, and keeps its result', async () => {
		const office = await open(['a', 'bad']);
		const { call } = await office.sub(
			(start) => [start, waitSeconds(1), office.book.post(), withResult],
			NO_WAIT,
		);
		await office.publish([office.trigger(), call]);
		expect(await office.finished()).toMatchObject([
			{ status: 'completed', result: { name: 'a' } },
			{ status: 'failed', attempt: 3 },
		]);
		expect(office.book.posted).toEqual(['a']);
	});

	test('it does so after an approval too', async () => {
		const office = await open(['a', 'b'], NO_RETRY_YET);
		const isA = filter('$("executeWorkflowTrigger").item.json.value.name === "a"');
		const { call, workflowId } = await office.sub(
			(start) => [start, approval(), isA, setTo('{ ok: true }'), withResult],
			NO_WAIT,
		);
		await office.publish([office.trigger({ maxParallel: 2 }), call]);
		const waiting = await site.n8n.waitForExecutions(workflowId, 2, { status: 'waiting' });
		expect(await office.statuses()).toBe('inProgress inProgress');
		for (const { id } of waiting) await site.approve(id);
		expect(await office.finished()).toMatchObject([{ result: { ok: true } }, { status: 'failed' }]);
	});

	test.each([
		['with', [complete]],
		['without', []],
	])('every approval of a sub-workflow for each item counts, %s Complete', async (_, ending) => {
		const office = await open(['a', 'b']);
		const restore = setTo('$("executeWorkflowTrigger").first().json');
		const { call, workflowId } = await office.sub(
			(start) => [start, approval(), restore, office.book.post(), ...ending],
			{ mode: 'each' },
		);
		const caller = await office.publish([office.trigger(BATCH), call]);
		const [first, second] = await site.n8n.waitForExecutions(workflowId, 2, { status: 'waiting' });
		await site.n8n.waitForExecutions(caller, 1, { status: 'waiting' });
		await site.approve(first.id);
		await firstExecution(caller);
		expect((await office.all())[1].status).toBe('inProgress');
		await site.approve(second.id);
		await office.finished();
		expect([await office.statuses(), office.book.posted]).toEqual([
			'completed completed',
			['a', 'b'],
		]);
	});

	test("Unlock on an earlier execution's dated lock is an error", async () => {
		const office = await open(['a']);
		const byId = { queue: office.name, select: 'id', resourceId: (await office.all())[0].id };
		await (
			await office.onCall((start) => [
				start,
				queueAction('getById', { ...byId, options: { lockUntil: '2090-01-01' } }),
			])
		)();
		const unlock = await office.onCall((start) => [start, queueAction('unlock', byId)]);
		expect(errorOf(await unlock())).toMatch(/locked by workflow .* until 2090/);
	});

	test('Count and a peek see an invoice that waits for its approval', async () => {
		const office = await open([{ amount: 25_000 }, { amount: 'unknown' }]);
		await site.n8n.waitForExecutions(await office.publish([office.trigger(), approval()]), 1, {
			status: 'waiting',
		});
		const large = {
			queue: office.name,
			...where({ path: 'amount', valueOperator: 'gt', value: '10000' }),
		};
		const report = await (
			await office.onCall((start) => [
				start,
				queueAction('count', large),
				queueAction('getMany', large),
			])
		)();
		expect(outputOf(report, 'count')).toMatchObject([{ count: 1, notCompared: 1 }]);
		expect(outputOf(report, 'getMany')).toMatchObject([{ value: { amount: 25_000 } }]);
	});
});
