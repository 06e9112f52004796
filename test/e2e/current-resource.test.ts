// Which resource a node acts on, however the workflow is wired.
import { randomUUID } from 'node:crypto';
import { outputOf } from '../support/n8n';
import { chain, code, connect, node, queueAction, queueByName } from '../support/workflow';
import { aggregate, approval, filter, ifNode, setTo, splitOut } from './support/office';
import { Site } from './support/site';

import { redis, site } from './support/regular-site';
import {
	BATCH,
	complete,
	errorOf,
	fail,
	firstExecution,
	NO_RETRY_YET,
	open,
	stoppedAt,
	where,
} from './support/wiring';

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
		const untouched = (await other.client.queue('Invoices').peek()).resources[0];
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
