// n8n's ways of running a workflow again must do no work twice.
import { outputOf } from '../support/n8n';
import { waitFor } from '../support/wait';
import {
	chain,
	code,
	connect,
	manualTrigger,
	noOp,
	queueAction,
	queueByName,
	type Workflow,
	type WorkflowNode,
} from '../support/workflow';
import { patiently, setTo } from './support/office';

import { site } from './support/regular-site';
import { BATCH, complete, errorOf, firstExecution, NO_RETRY_YET, open } from './support/wiring';

describe("n8n's Retry of a failed execution", () => {
	async function failOnce(settings: object, ending: WorkflowNode[] = []) {
		const office = await open(['a'], settings);
		office.book.accepts = () => office.book.calls.length > 1;
		const id = await office.publish([office.trigger(), office.book.post(), ...ending]);
		return { office, failed: (await firstExecution(id)).id };
	}

	test('stops before any node if the queue has had the work done', async () => {
		const { office, failed } = await failOnce({ retryDelayMs: 0 });
		await office.finished();
		const retry = await site.n8n.retryExecution(failed);
		expect(office.book.posted).toEqual(['a']);
		expect([retry.status, errorOf(retry)]).toEqual([
			'error',
			expect.stringMatching(/before any node.*already completed/),
		]);
		expect(errorOf(await site.n8n.retryExecution(retry.id))).toMatch(/already completed/);
		expect(office.book.posted).toEqual(['a']);
	});

	test('stops before any node if a person has corrected the value', async () => {
		const { office, failed } = await failOnce({ maxAttempts: 1 });
		await office.finished();
		const [{ id }] = await office.all();
		await site.client
			.asPerson('Ann')
			.queue(office.name)
			.edit(id, { value: { name: 'b' } });
		expect(errorOf(await site.n8n.retryExecution(failed))).toMatch(/before any node.*a new value/);
		expect(office.book.posted).toEqual([]);
	});

	test.each([
		['waits for its next attempt', NO_RETRY_YET, []],
		['has failed', { maxAttempts: 1 }, [complete]],
	])('takes a resource that %s, and completes it once', async (_, settings, ending) => {
		const { office, failed } = await failOnce(settings, ending);
		expect((await site.n8n.retryExecution(failed)).status).toBe('success');
		expect([await office.statuses(), office.book.posted]).toEqual(['completed', ['a']]);
	});

	test('stops in a sub-workflow, whose caller has given the resource back', async () => {
		const office = await open(['a']);
		office.book.accepts = () => office.book.calls.length > 1;
		const { call, workflowId } = await office.sub((start) => [start, office.book.post()]);
		await office.publish([office.trigger(), call]);
		await office.finished();
		const retry = await site.n8n.retryExecution((await firstExecution(workflowId)).id);
		expect([office.book.posted, errorOf(retry)]).toEqual([
			['a'],
			expect.stringContaining('sub-workflow'),
		]);
	});
});

describe('Retry On Fail', () => {
	const retrying = { retryOnFail: true, waitBetweenTries: 10 };

	test('creates each good item once beside an invalid one', async () => {
		const office = await open([]);
		const items = code('return [{ p: "high" }, { p: 1 }, { p: 1 }]');
		const create = queueAction(
			'create',
			{ queue: office.name, options: { priorityField: 'p' } },
			{ ...retrying, onError: 'continueErrorOutput' },
		);
		const execution = await (await office.onCall((start) => [start, items, create]))();
		expect(outputOf(execution, 'create')).toMatchObject(
			(await office.all()).map(({ id }) => ({ id, created: true })),
		);
		expect(await office.all()).toHaveLength(2);
	});

	test('creates one resource however often Wait for Result times out, also in a retry', async () => {
		const office = await open([]);
		const create = queueAction(
			'create',
			{ queue: office.name, options: { waitForResult: 0.05 } },
			retrying,
		);
		const call = await office.onCall((start) => [start, create]);
		expect(errorOf(await site.n8n.retryExecution((await call()).id))).toContain('not finished');
		expect(await office.all()).toHaveLength(1);
		await call();
		expect(await office.all()).toHaveLength(2);
	});

	test('on a sub-workflow makes its hand-offs once', async () => {
		const [office, next] = [await open(['a', 'b']), await open([])];
		office.book.accepts = () => office.book.calls.length % 2 === 1 || office.book.calls.length > 4;
		const done = queueAction('complete', {
			options: { handOff: { queues: [{ queue: queueByName(next.name) }] } },
		});
		const { call } = await office.sub(
			(start) => [start, done, office.book.post()],
			{ mode: 'each' },
			retrying,
		);
		await firstExecution(await office.publish([office.trigger(BATCH), call]));
		expect([office.book.calls.length, (await next.all()).length]).toEqual([6, 2]);
	});

	test('takes nothing more for the items that were served', async () => {
		const office = await open(['a', 'b', 'c']);
		const items = code(`return [{ queue: "Missing" }, { queue: "${office.name}" }]`);
		const getNext = queueAction(
			'getNext',
			{ queue: '={{ $json.queue }}' },
			{ ...retrying, onError: 'continueErrorOutput' },
		);
		await (
			await office.onCall((start) => [start, items, getNext, complete])
		)();
		expect(await office.all()).toMatchObject([
			{ status: 'completed' },
			{ version: 0 },
			{ version: 0 },
		]);
	});
});

describe('a test in the editor', () => {
	async function tryOut(workflow: Workflow | WorkflowNode[]) {
		const id = await site.n8n.createWorkflow(Array.isArray(workflow) ? chain(workflow) : workflow, [
			site.credential,
		]);
		return site.n8n.runManually(id);
	}

	test('ends a Get Next loop with Fail (Try Again)', async () => {
		const office = await open(['a', 'b']);
		const [getNext, again] = [
			queueAction('getNext', { queue: office.name }),
			queueAction('fail', { retry: true }),
		];
		const guard = code('if ($runIndex > 5) throw new Error("Endless"); return $input.all()');
		const execution = await tryOut(
			connect(chain([manualTrigger(), getNext, guard, again]), again, getNext),
		);
		expect([execution.status, outputOf(execution, 'fail').length]).toEqual(['success', 2]);
		await waitFor(async () => (await office.queue.counts()).ready === 2, patiently);
	});

	test.each([
		['a dated lock', { options: { lockUntil: '2090-01-01' } }, noOp()],
		['Unlock', {}, queueAction('unlock')],
	])('leaves no trace of Get Many with %s', async (_, parameters, next) => {
		const office = await open(['a', 'b']);
		await tryOut([
			manualTrigger(),
			queueAction('getMany', { queue: office.name, lock: 'both', ...parameters }),
			next,
		]);
		expect(await office.all()).toMatchObject(
			Array(2).fill({ status: 'new', locks: { read: null, write: null } }),
		);
	});

	test.each([
		['JSON that nobody has touched', [], 'json', /is empty/],
		['the whole item from the trigger', [], 'item', undefined],
		[
			'that item with a field added',
			[setTo('Object.assign({}, $json, { total: 1 })')],
			'item',
			/"total" beside its value/,
		],
	])('keeps the value when Modify is given %s', async (_, before, valueFrom, error) => {
		const office = await open(['a']);
		const execution = await tryOut([
			office.trigger(),
			...before,
			queueAction('modify', { valueFrom }),
		]);
		expect((await office.all())[0].value).toEqual({ name: 'a' });
		expect(errorOf(execution)).toEqual(error && expect.stringMatching(error));
	});
});
