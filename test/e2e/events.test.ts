import { randomUUID } from 'node:crypto';
import { outputOf } from '../support/n8n';
import { waitFor } from '../support/wait';
import { chain, example, noOp, queueAction, queueTrigger } from '../support/workflow';
import { filter, patiently, setTo } from './support/office';
import { site } from './support/regular-site';

async function newQueue(name: string = randomUUID()) {
	await site.client.createQueue(name, { maxAttempts: 2, retryDelayMs: 0 });
	return site.client.queue(name);
}

/** Adds a resource, and fails both its attempts. */
async function failOne(queue: string, reference: string) {
	const [{ id }] = await site.client
		.queue(queue)
		.create([{ value: { sum: 5 }, reference, priority: 9 }]);
	const run = await site.client.startRun();
	for (const reason of ['First try', 'No stock'])
		await run.fail((await run.getNext(queue))[0], { reason, retry: true });
	await run.end();
	return id;
}

const onEvent = (queue: string, more = {}) =>
	queueTrigger(queue, { mode: 'event', events: ['failed'], ...more });
const eventQueues = async () =>
	(await site.client.listQueues()).filter(({ droppedEvents }) => droppedEvents !== null);
const handled = (count: number) =>
	waitFor(async () => (await eventQueues())[0].counts.completed >= count, patiently);

test('the example alerts on final failures and overdue work, with a link while there is a console', async () => {
	const { n8n, client, credential } = site;
	const invoices = await newQueue('Invoices');
	const nodes = example('alerts').nodes.filter(({ type }) => !type.endsWith('stickyNote'));
	expect(nodes).toHaveLength(2);
	expect(JSON.stringify(nodes)).not.toMatch(/"=|\.code"/);
	const id = await n8n.publish(example('alerts'), [credential]);
	const password = await n8n.createCredential('resourceQueueConsoleApi', {
		password: 'a long one',
	});
	const consoleId = await n8n.publish(example('console'), [credential, password]);

	const failedId = await failOne('Invoices', 'INV-1');
	await handled(1);
	await n8n.deactivate(consoleId);
	await invoices.create([{ value: 1, reference: 'INV-2', dueBy: Date.now() + 500 }]);
	await handled(2);
	expect((await client.queue('Alerts').peek()).resources.map(({ value }) => value)).toMatchObject([
		{
			event: 'failed',
			message: 'Resource INV-1 in "Invoices" has failed: No stock',
			time: (await invoices.peekById(failedId))!.finishedAt,
			queue: 'Invoices',
			reason: 'No stock',
			link: expect.stringMatching(
				new RegExp(`^http.*/webhook/resource-queue#/queue\\?name=Invoices&resource=${failedId}$`),
			),
			resource: { id: failedId, value: { sum: 5 }, failureKind: 'system' },
		},
		{ event: 'overdue', message: 'Resource INV-2 in "Invoices" is overdue', link: null },
	]);
	await n8n.deactivate(id);
});

test('success completes an event whatever follows, Complete closes nothing, and Retry finds the resource', async () => {
	const { n8n } = site;
	const queue = await newQueue();
	const trigger = onEvent(queue.name, { events: ['failed', 'overdue'] });
	const onError = { onError: 'continueRegularOutput' } as const;
	const id = await site.publish([
		trigger,
		setTo('{ event: $json.event }'),
		queueAction('complete', {}, onError),
		filter(`$('${trigger.name}').item.json.event === 'failed'`),
		queueAction('retry'),
	]);
	const [late] = await queue.create([{ value: 1, dueBy: 1000 }]);
	await handled(1);
	const failedId = await failOne(queue.name, 'A');
	await handled(2);

	for (const execution of await n8n.waitForExecutions(id, 2, { status: 'success' })) {
		expect(outputOf(await n8n.getExecution(execution.id), 'complete')).toEqual([
			{ error: expect.stringContaining('tells of an event') },
		]);
	}
	expect(await queue.history(late.id)).toMatchObject([{ event: 'created' }]);
	expect(await queue.peekById(failedId)).toMatchObject({ status: 'new', attemptsLeft: 2 });
	await n8n.deactivate(id);
});

test('an editor test gives a marked sample, or the latest real resource, and changes nothing', async () => {
	const queue = await newQueue();
	const trigger = onEvent(queue.name, { options: { simplify: true } });
	const id = await site.n8n.createWorkflow(chain([trigger, noOp()]), [site.credential]);
	const tryIt = async () => outputOf(await site.n8n.runManually(id), trigger.name);
	const [sample] = await tryIt();
	expect(sample).toMatchObject({
		sample: true,
		event: 'failed',
		message: expect.stringMatching(/^SAMPLE/),
	});

	await failOne(queue.name, 'older');
	const latest = await queue.peekById(await failOne(queue.name, 'latest'));
	const [real] = await tryIt();
	expect(real).toMatchObject({
		resourceId: latest!.id,
		time: latest!.finishedAt,
		reason: 'No stock',
	});
	expect(['sample', ...Object.keys(real)]).toEqual(Object.keys(sample));
	expect(Object.keys(real.resource!)).toEqual(Object.keys(sample.resource!));
	expect(await queue.peekById(latest!.id)).toEqual(latest);
	expect(await eventQueues()).toEqual([]);
});

test('a new version, a restart and kill -9 lose no event, and unpublishing drops them at once', async () => {
	const { n8n, credential } = site;
	const queue = await newQueue();
	const held = { coordination: { flagsSet: ['never'] } };
	const workflow = chain([onEvent(queue.name, held), noOp()]);
	const id = await n8n.publish(workflow, [credential]);
	const publishWith = async (parameters: object) => {
		Object.assign(workflow.nodes[0].parameters, parameters);
		await n8n.updateWorkflow(id, workflow, [credential]);
		await n8n.activate(id);
	};
	await failOne(queue.name, '1');
	workflow.name = 'Renamed';
	await publishWith({ maxParallel: 2 });
	await failOne(queue.name, '2');
	await n8n.main.stop();
	await failOne(queue.name, '3');
	await n8n.main.restart();
	await n8n.main.kill();
	await failOne(queue.name, '4');
	await n8n.main.restart();
	await publishWith({ coordination: {} });
	await handled(4);
	expect(await n8n.waitForExecutions(id, 4, { status: 'success' })).toHaveLength(4);
	expect(await eventQueues()).toMatchObject([{ description: expect.stringContaining('Renamed') }]);

	await publishWith(held);
	await failOne(queue.name, '5');
	await n8n.deactivate(id);
	expect(await eventQueues()).toEqual([]);
}, 400_000);
