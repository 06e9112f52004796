// Ordinary n8n wiring and default settings, and the statuses that must come of them.
import { randomUUID } from 'node:crypto';
import { outputOf } from '../support/n8n';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import {
	chain,
	code,
	connect,
	manualTrigger,
	node,
	noOp,
	queueAction,
	queueByName,
	stopAndError,
	waitSeconds,
	type Workflow,
	type WorkflowNode,
} from '../support/workflow';
import {
	aggregate,
	approval,
	filter,
	ifNode,
	loop,
	Office,
	patiently,
	setTo,
	splitOut,
	startLedger,
	type Ledger,
} from './support/office';
import { Site } from './support/site';

let redis: TestRedis;
let site: Site;
let ledger: Ledger;
beforeAll(async () => {
	[redis, ledger] = await Promise.all([startRedis(), startLedger()]);
	site = await Site.start('regular', redis);
}, 300_000);
afterAll(async () => {
	await Promise.all([site?.n8n.stop(), site?.client.close()]);
	ledger.stop();
	await redis.stop();
});

const open = (invoices: Array<string | object>, settings?: object) =>
	Office.open(site, ledger, invoices, settings);
const BATCH = { mode: 'batch' };
const NO_RETRY_YET = { retryDelayMs: 3_600_000 };
const complete = queueAction('complete');
const fail = queueAction('fail');
const where = (...conditions: object[]) => ({ filters: { conditions } });
const errorOf = ({ data }) => data.resultData.error?.message;
const stoppedAt = (name: string) => ({
	status: 'failed',
	attempt: 1,
	reason: expect.stringContaining(`stopped at the node "${name}"`),
});
const firstExecution = async (workflowId: string) =>
	site.n8n.getExecution((await site.n8n.waitForExecutions(workflowId, 1))[0].id);

/** `body` is done for one item at a time, after the nodes of `before`. */
function looping(before: WorkflowNode[], body: WorkflowNode[]): Workflow {
	const over = loop();
	const workflow = connect(chain([...before, over]), over, body[0], { output: 1 });
	[...body.slice(1), over].forEach((next, index) => connect(workflow, body[index], next));
	return workflow;
}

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

describe('the current resource', () => {
	const sorting = (fields: string) =>
		code(
			`return $input.all().map(({ json }) => ({ json: { ${fields} name: json.value.name } })).sort((a, b) => a.json.name < b.json.name ? 1 : -1)`,
		);

	test.each([
		['keep the ID', 'id: json.id,', 1],
		['keep it under another name', 'invoice: json.id,', 1],
		['drop it, so that they must come one at a time', '', 4],
	])('is right after a Code node whose sorted items %s', async (_, fields, executions) => {
		const office = await open(['bad', 'c', 'd']);
		const check = ifNode('$json.name !== "bad"');
		const done = queueAction('complete', { resultFrom: 'field', resultField: 'name' });
		const id = await office.publish(
			connect(chain([office.trigger(BATCH), sorting(fields), check, done]), check, fail, {
				output: 1,
			}),
		);
		expect(await office.finished()).toMatchObject([
			{ status: 'failed' },
			{ result: 'c' },
			{ result: 'd' },
		]);
		expect(await site.n8n.waitForExecutions(id, executions)).toHaveLength(executions);
	});

	test('is followed through the branches of a sub-workflow, in both directions', async () => {
		const office = await open(['a', 'bad', 'c', 'd']);
		const check = ifNode('$json.name === "bad"');
		const post = office.book.post();
		const { call } = await office.sub((start) =>
			connect(chain([start, check, fail]), check, post, { output: 1 }),
		);
		const done = queueAction('complete', { resultFrom: 'field', resultField: 'name' });
		const id = await office.publish([office.trigger(BATCH), setTo('$json.value'), call, done]);
		expect(await office.finished()).toMatchObject([
			{ result: 'a' },
			{ status: 'failed' },
			{ result: 'c' },
			{ result: 'd' },
		]);
		expect(await site.n8n.waitForExecutions(id, 1)).toMatchObject([{ status: 'success' }]);
	});

	test.each([
		['delete', {}],
		['fail', {}],
		['modify', { changes: { priority: 9 } }],
	])('is none after Not Found, for %s', async (operation, parameters) => {
		const office = await open(['a']);
		const get = queueAction('getByCondition', {
			queue: office.name,
			...where({ path: 'name', value: '={{ $json.name }}' }),
		});
		const two = code('return [{ name: "a" }, { name: "x" }]');
		const call = await office.onCall((start) =>
			connect(chain([start, two, get]), get, queueAction(operation, parameters), { output: 1 }),
		);
		expect(errorOf(await call())).toContain('no current resource');
		expect(await office.all()).toMatchObject([{ priority: 0, attempt: 2 }]);
	});

	test('is not completed by a sub-workflow once the caller has sent it back to try again', async () => {
		const office = await open(['a'], NO_RETRY_YET);
		const { call } = await office.sub((start) => [start, complete]);
		const id = await office.publish([office.trigger(), queueAction('fail', { retry: true }), call]);
		expect(errorOf(await firstExecution(id))).toContain('already closed as failed');
		expect(await office.statuses()).toBe('new');
	});

	const vendors = 'return [{ id: 17, vendor: "x" }, { id: 18, vendor: "y" }]';
	test.each([
		['Execute Once', [code(vendors, { executeOnce: true })], 'completed completed', ['b', 'c']],
		['Limit', [node('limit', 1), code(vendors)], 'completed completed', ['b', 'c', 'b', 'c']],
	])(
		'is not the one from which a merged lookup was made, with %s',
		async (_, lookUp, good, posted) => {
			const office = await open(
				[
					['bad', 'x'],
					['b', 'y'],
					['c', 'x'],
				].map(([name, vendor]) => ({ name, vendor })),
			);
			const [trigger, merge] = [
				office.trigger(BATCH),
				node('merge', 3.2, { mode: 'combine', fieldsToMatchString: 'vendor' }),
			];
			const workflow = chain([
				trigger,
				setTo('$json.value'),
				merge,
				office.book.post({ onError: 'continueErrorOutput' }),
				complete,
			]);
			[trigger, ...lookUp].reduce((from, to) => (connect(workflow, from, to), to));
			await office.publish(connect(workflow, lookUp.at(-1)!, merge, { input: 1 }));
			await office.finished();
			expect([await office.statuses(), office.book.posted.toSorted()]).toEqual([
				`failed ${good}`,
				posted.toSorted(),
			]);
		},
	);

	test.each([
		['as they were', 'return $("set").all()'],
		['changed', 'return $("set").all().map((item) => { item.json.seen = true; return item })'],
	])("is right when a Code node returns an earlier node's items %s", async (_, jsCode) => {
		const office = await open(['a', 'b', 'bad']);
		const sort = node('sort', 1, {
			sortFieldsUi: { sortField: [{ fieldName: 'name', order: 'descending' }] },
		});
		const check = ifNode('$json.name !== "bad"');
		await office.publish(
			connect(
				chain([office.trigger(BATCH), setTo('$json.value'), sort, code(jsCode), check, complete]),
				check,
				fail,
				{ output: 1 },
			),
		);
		await office.finished();
		expect(await office.statuses()).toBe('completed completed failed');
	});

	test('is not another of the batch that a check for duplicates has found', async () => {
		const office = await open(['original', 'copy']);
		const [{ id }] = await office.all();
		const get = queueAction('getById', {
			queue: office.name,
			resourceId: id,
			lock: 'peek',
			options: { includeFinished: true },
		});
		const isCopy = ifNode('$json.id !== $("resourceQueueTrigger").item.json.id');
		await office.publish(
			connect(chain([office.trigger(BATCH), get, isCopy, fail]), isCopy, complete, { output: 1 }),
		);
		await office.finished();
		expect(await office.statuses()).toBe('completed failed');
	});

	test('is none after a lookup with Always Output Data, and the work is not repeated', async () => {
		const office = await open(['a']);
		await office.publish([
			office.trigger(),
			code('return []', { alwaysOutputData: true }),
			setTo('{ name: "a" }'),
			office.book.post(),
			complete,
		]);
		expect(await office.finished()).toMatchObject([
			{ status: 'failed', reason: expect.stringContaining('"code" had nothing') },
		]);
		expect(office.book.posted).toEqual(['a']);
	});

	test("is still the trigger's after a lookup that finds nothing", async () => {
		const [office, customers] = [await open(['a']), await open([])];
		const get = queueAction('getByCondition', { queue: customers.name });
		await office.publish(
			connect(
				chain([office.trigger(), get, complete]),
				get,
				queueAction('fail', { reason: 'Unknown' }),
				{ output: 1 },
			),
		);
		expect(await office.finished()).toMatchObject([{ status: 'failed', reason: 'Unknown' }]);
	});

	test("is none for a Filter's Always Output Data", async () => {
		const office = await open(['a', 'b'], NO_RETRY_YET);
		const id = await office.publish([
			office.trigger(BATCH),
			filter('false', { alwaysOutputData: true }),
			fail,
		]);
		expect((await firstExecution(id)).data.resultData.error).toMatchObject({
			message: expect.stringContaining('no current resource'),
			description: expect.stringContaining('"filter" had nothing'),
		});
		expect((await office.queue.counts()).failed).toBe(0);
	});

	test("is none for Get Next's Always Output Data, so that the loop ends", async () => {
		const office = await open(['a', 'b']);
		const getNext = queueAction('getNext', { queue: office.name }, { alwaysOutputData: true });
		const guard = code('if ($runIndex > 5) throw new Error("Endless"); return $input.all()');
		const call = await office.onCall((start) =>
			connect(chain([start, getNext, guard, complete]), complete, getNext),
		);
		const execution = await call();
		expect([errorOf(execution), outputOf(execution, 'complete').length]).toEqual([
			expect.stringContaining('no current resource'),
			2,
		]);
	});

	test.each([
		['the current resource', {}],
		['its ID', { select: 'id', queue: 'Invoices', resourceId: '={{ $json.id }}' }],
	])('is not looked for in another namespace, by %s', async (_, parameters) => {
		const [own, other] = await Promise.all(
			[1, 2].map(() => Site.on(site.n8n, redis, randomUUID())),
		);
		for (const { client } of [own, other]) {
			await client.createQueue('Invoices', NO_RETRY_YET);
			await client.queue('Invoices').create([{ value: 1 }]);
		}
		const using = ({ credential: { type, id, name } }: Site) => ({
			credentials: { [type]: { id, name } },
		});
		const trigger = (await open([])).trigger({ queue: queueByName('Invoices') }, using(own));
		const id = await site.n8n.publish(
			chain([trigger, queueAction('complete', parameters, using(other))]),
		);
		const execution = await firstExecution(id);
		const untouched = await other.client.queue('Invoices').peekById('Q1-1');
		await Promise.all([own, other].map(({ client }) => client.close()));
		expect(untouched?.status).toBe('new');
		expect(errorOf(execution)).toContain('another Redis or namespace');
	});

	test('is not decided by the one answer that ends a Wait for a batch', async () => {
		const office = await open(['a', 'b']);
		const id = await office.publish([office.trigger(BATCH), approval(), fail]);
		await site.approve((await site.n8n.waitForExecutions(id, 1, { status: 'waiting' }))[0].id);
		expect(errorOf(await firstExecution(id))).toContain('any of 2 resources');
		expect((await office.queue.counts()).failed).toBe(0);
	});

	test('is not all that were aggregated, once the item is split again', async () => {
		const office = await open(['a', 'bad']);
		await office.publish([
			office.trigger(BATCH),
			setTo('$json.value'),
			aggregate(),
			splitOut('data'),
			filter('$json.name !== "bad"'),
			complete,
		]);
		expect(await office.finished()).toMatchObject([{ status: 'completed' }, stoppedAt('filter')]);
	});
});

test.each([
	['value.country', 2],
	['Country', 2],
	['contry', 3],
])('Delete where %s does not equal DE leaves %i of 3', async (path, left) => {
	const office = await open(['DE', 'FR', 'DE'].map((country) => ({ country })));
	const remove = queueAction('delete', {
		queue: office.name,
		select: 'conditions',
		...where({ path, valueOperator: 'neq', value: 'DE' }),
	});
	const execution = await (await office.onCall((start) => [start, remove]))();
	expect(await office.all()).toHaveLength(left);
	expect(errorOf(execution)).toEqual(left === 3 ? expect.stringContaining('"contry"') : undefined);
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
			[setTo('{ ...$json, total: 1 }')],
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
