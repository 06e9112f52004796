import { outputOf } from '../support/n8n';
import { waitFor } from '../support/wait';
import { chain, code, example, node, queueAction, queueByName, webhook } from '../support/workflow';
import { site } from './support/regular-site';

const patiently = { timeoutMs: 90_000, intervalMs: 100 };
const all = async (queue: string) =>
	(await site.client.queue(queue).peek({ includeFinished: true })).resources;
const order = (number: string, ...skus: string[]) => ({
	number,
	lines: skus.map((sku) => ({ sku })),
});

describe('the example of an order that fans out', () => {
	const [split, line, confirm] = ['split-1-order', 'split-2-line', 'split-3-confirm'].map(example);
	const publish = (workflow) => site.n8n.publish(workflow, [site.credential]);
	const send = async (json: object) => (await site.n8n.callWebhook('shop-order', { json })).json();
	let confirmId: string;

	/** What the third workflow was given, by order, once it has run `count` times. */
	async function confirmations(count: number) {
		const executions = await site.n8n.waitForExecutions(confirmId, count, { status: 'success' });
		expect([executions.length, (await all('Confirmations')).length]).toEqual([count, count]);
		const items = await Promise.all(
			executions.map(
				async ({ id }) => outputOf(await site.n8n.getExecution(id), 'Stand in for the message')[0],
			),
		);
		return Object.fromEntries(items.map((item) => [item.reference, item]));
	}

	test('has at most three nodes in a workflow, and no expression or code', () => {
		for (const { nodes } of [split, line, confirm]) {
			expect(nodes.filter(({ type }) => !type.endsWith('stickyNote')).length).toBeLessThanOrEqual(
				3,
			);
			expect(JSON.stringify(nodes)).not.toMatch(/"=|\.code"/);
		}
	});

	test('confirms an order once, after its lines, and also one with no lines', async () => {
		await publish(split);
		const first = order('A-1', 'tea', 'cup', 'pot');
		expect(await send(first)).toMatchObject({ status: 'inProgress', children: { open: 3 } });
		expect(await send(first)).toMatchObject({ created: false });
		await send(order('A-2'));
		confirmId = await publish(confirm);
		expect(await confirmations(1)).toMatchObject({ 'A-2': { children: { total: 0 } } });

		const lineId = await publish(line);
		expect(await confirmations(2)).toMatchObject({
			'A-1': { value: first, reason: null, children: { total: 3, completed: 3 } },
		});
		expect(await all('Shop orders')).toMatchObject(Array(2).fill({ status: 'completed' }));
		await site.n8n.deactivate(lineId);
	});

	test('tells once of an order with a failing line', async () => {
		await site.client.queue('Order lines').update({ maxAttempts: 2, retryDelayMs: 0 });
		const work = code("if ($json.value.sku === 'gone') throw new Error('No stock'); return [{}];");
		await publish(chain([line.nodes[0], work]));
		await send(order('A-3', 'tea', 'gone'));
		expect(await confirmations(3)).toMatchObject({
			'A-3': { children: { completed: 1, failed: 1 } },
		});
	});

	test('splits each order once when Retry On Fail runs the node again', async () => {
		const { parameters, ...splitting } = split.nodes[1];
		const options = { parentReferenceField: 'number', queueField: 'to' };
		const retrying = {
			...splitting,
			parameters: { ...parameters, listField: 'lines', options },
			...{ retryOnFail: true, maxTries: 5, waitBetweenTries: 2000 },
		};
		await publish(
			chain([webhook('orders'), node('splitOut', 1, { fieldToSplitOut: 'body.orders' }), retrying]),
		);
		const orders = [order('B-1', 'tea'), { number: 'B-2', lines: [{ to: 'Late' }] }];
		const reply = site.n8n.callWebhook('orders', { json: { orders } });
		await confirmations(4);
		await site.client.createQueue('Late');
		expect(await (await reply).json()).toMatchObject(Array(2).fill({ created: true }));
		expect([(await all('Order lines')).length, (await all('Late')).length]).toEqual([6, 1]);
	});
});

describe("a trigger's resource", () => {
	const splitInto = (parameters = {}) =>
		queueAction('split', { childQueue: queueByName('Parts'), ...parameters });
	beforeAll(() => site.client.createQueue('Parts'));

	test.each([
		['succeeds', []],
		['fails', [node('stopAndError', 1, { errorMessage: 'Too late' })]],
	])('that was split waits for its children, though the run then %s', async (_, after) => {
		const job = await site.startJob([
			splitInto({ valueFrom: 'field', valueField: 'value' }),
			...after,
		]);
		const [{ id }] = await site.n8n.waitForExecutions(job.workflowId, 1);
		const [{ takenBy }] = outputOf(await site.n8n.getExecution(id), 'resourceQueueTrigger');
		await waitFor(async () => !(await site.client.joinRun(takenBy as string).info()), patiently);
		expect(await job.resource()).toMatchObject({
			status: 'inProgress',
			attempt: 1,
			children: { open: 1 },
		});
	});

	test('whose items never reach Split is not completed', async () => {
		const job = await site.startJob([code('return [];'), splitInto()]);
		expect(await job.settled()).toMatchObject({
			status: 'failed',
			reason: expect.stringMatching(/"code", and never reached Split.*list field/),
		});
	});
});
