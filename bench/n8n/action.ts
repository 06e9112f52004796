import { randomUUID } from 'node:crypto';
import { node, noOp, queueAction, webhook, type WorkflowNode } from '../../test/support/workflow';
import { alternate, milliseconds } from '../measure';
import { figure, row, table, verdict } from '../report';
import { bySize } from '../sizes';
import { invoice } from '../workloads';
import type { Rig } from './rig';

const QUEUE = 'Nodes';

/** Publishes webhook, Split Out and the nodes. Calling the result times one request. */
export async function timedWebhook(
	rig: Rig,
	nodes: WorkflowNode[],
): Promise<{ id: string; call(body: string): Promise<number> }> {
	const path = randomUUID();
	const split = node('splitOut', 1, { fieldToSplitOut: 'body.items' });
	const id = await rig.publish([webhook(path, { responseData: 'noData' }), split, ...nodes]);
	const call = (body: string): Promise<number> =>
		milliseconds(async () => {
			const response = await rig.n8n.callWebhook(path, {
				method: 'POST',
				body,
				headers: { 'content-type': 'application/json' },
			});
			if (!response.ok) throw new Error(`${await response.text()}\n${rig.n8n.logs().slice(-2000)}`);
		});
	return { id, call };
}

export const itemsBody = (count: number, bytes: number): string =>
	JSON.stringify({ items: Array.from({ length: count }, (_, index) => invoice(index, bytes)) });

async function compareCreate(rig: Rig): Promise<void> {
	const push = {
		operation: 'push',
		list: 'list',
		messageData: '={{ JSON.stringify($json) }}',
		tail: true,
	};
	const { host, port } = rig.server;
	const { id, name } = await rig.n8n.createCredential('redis', { host, port });
	const contenders = [
		queueAction('create', { queue: QUEUE }),
		node('redis', 1, push, { credentials: { redis: { id, name } } }),
		noOp(),
	];
	const hooks = await Promise.all(contenders.map((contender) => timedWebhook(rig, [contender])));
	const body = itemsBody(5000, 200);
	const [ours, theirs, empty] = await alternate(
		...hooks.map((hook) => async () => {
			const time = await hook.call(body);
			// n8n saves the execution after it has answered.
			await rig.n8n.waitForExecutions(hook.id, (await rig.n8n.listExecutions(hook.id)).length);
			return time;
		}),
	);
	const [stored, pushed] = [
		(await rig.client.queue(QUEUE).counts()).total,
		await rig.redis.llen('list'),
	];
	if (stored !== pushed)
		throw new Error(`We stored ${stored} items, and the Redis node ${pushed}.`);

	table('5,000 items, from webhook to answer', ['Node', 'Milliseconds', 'Times as fast', 'Target']);
	row("n8n's Redis node", figure(theirs), '', '');
	row(
		'Create',
		figure(ours),
		`${(theirs / ours).toFixed(1)}x`,
		verdict('Create node', theirs / ours, { atLeast: 20 }),
	);
	row('No-Op, which stores nothing', figure(empty), `${(theirs / empty).toFixed(1)}x`, '');
}

async function timeOperations(rig: Rig): Promise<void> {
	const queue = 'Operations';
	const once = { executeOnce: true };
	const steps: Array<[string, Parameters<typeof queueAction>[1], object?]> = [
		['create', {}],
		['getMany', { returnAll: true }, once],
		['getById', { resourceId: '={{ $json.id }}' }],
		['unlock', {}],
		['getNext', { options: { count: 1000 } }, once],
		['modify', { changes: { addTags: 'seen' } }],
		['fail', {}],
		['retry', {}],
		['complete', {}],
		['delete', {}],
	];
	const hook = await timedWebhook(
		rig,
		steps.map(([operation, parameters, settings]) =>
			queueAction(operation, { queue, ...parameters }, settings),
		),
	);
	await rig.client.createQueue(queue);
	let calls = 0;
	await bySize(
		'The action node: microseconds for each item',
		[500, 50, 4],
		async (count, bytes) => {
			await hook.call(itemsBody(count, bytes));
			const { id } = (await rig.n8n.waitForExecutions(hook.id, ++calls)).at(-1)!;
			const { runData } = (await rig.n8n.getExecution(id)).data.resultData;
			const { total } = await rig.client.queue(queue).counts();
			if (total !== 0) throw new Error(`${total} resources were not deleted.`);
			return Object.fromEntries(
				steps.map(([operation]) => [
					operation,
					(runData[operation][0].executionTime * 1000) / count,
				]),
			);
		},
	);
}

export async function benchAction(rig: Rig): Promise<void> {
	await rig.client.createQueue(QUEUE);
	await compareCreate(rig);
	await timeOperations(rig);
}
