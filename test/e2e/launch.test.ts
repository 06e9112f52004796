import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Queue as BullQueue } from 'bullmq';
import { connect, type Client } from '../../lib';
import { Launches } from '../../lib/launch';
import { mostInOnePeriod, values } from '../launch/support';
import { outputOf, startN8n, type Credential, type TestN8n } from '../support/n8n';
import { onOldestN8n } from '../support/n8n/oldest';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import * as build from '../support/workflow';

const { chain, node, noOp, queueAction, queueTrigger } = build;
const patiently = { timeoutMs: 90_000, intervalMs: 100 };

/** A server that workflows call. It sees for itself how many runs are under way, and can hold one. */
const witness = {
	open: new Map<string, Set<ServerResponse>>(),
	most: new Map<string, number>(),
	server: createServer((request, response) => {
		const url = new URL(request.url!, 'http://witness');
		for (const name of url.searchParams.getAll('as')) {
			const open = witness.open.get(name) ?? new Set();
			witness.open.set(name, open.add(response));
			witness.most.set(name, Math.max(witness.most.get(name) ?? 0, open.size));
			response.on('close', () => open.delete(response));
		}
		const holdMs = url.searchParams.get('holdMs');
		if (holdMs) setTimeout(() => response.end('{}'), Number(holdMs));
	}),
	call(query: string) {
		const { port } = witness.server.address() as AddressInfo;
		return node('httpRequest', 4.2, { url: `http://127.0.0.1:${port}/?${query}` });
	},
	holding: (name: string) => waitFor(() => [...(witness.open.get(name) ?? [])][0], patiently),
};

let redis: TestRedis;
let client: Client;
let launches: Launches;
let n8n: TestN8n;
let other: TestN8n;
let credential: Credential;
let othersCredential: Credential;
let refusal: Promise<string>;

async function publishFaultyTriggers() {
	await client.createQueue('Tried');
	const faults = [
		{ queue: build.queueByName('Trid') },
		{ schedule: { timeZone: 'Mars' } },
		{ schedule: { windows: { values: [{ days: [1], from: '9:00', to: '9 am' }] } } },
		{ coordination: { pool: { values: { name: 'Nowhere' } } } },
		{ coordination: { after: { values: { workflow: 'Faulty' } } } },
	];
	const nodes = faults.map((fault, index) => queueTrigger('Tried', fault, { name: `T${index}` }));
	const refusalOf = (nodes: build.WorkflowNode[]) =>
		other.publish({ name: 'Faulty', nodes, connections: {} }, [othersCredential]).catch(String);
	if (!onOldestN8n) return refusalOf(nodes);
	// It stops at the first faulty trigger, and answers with the error as JSON.
	const refusals = await Promise.all(nodes.map((node) => refusalOf([node])));
	return refusals.join('\n').replaceAll('\\"', '"');
}

beforeAll(async () => {
	await once(witness.server.listen(0, '127.0.0.1'), 'listening');
	[redis, n8n, other] = await Promise.all([startRedis(), startN8n(), startN8n()]);
	client = await connect({ url: redis.url });
	launches = new Launches(client.asPerson('Operator'));
	credential = await n8n.createRedisCredential(redis);
	othersCredential = await other.createRedisCredential(redis);
	// n8n tries for 15 s before it gives up, so this goes on beside the first tests.
	refusal = publishFaultyTriggers().catch(String);
}, 300_000);

afterAll(async () => {
	await Promise.all([n8n?.stop(), other?.stop(), client?.close()]);
	await redis?.stop();
	witness.server.closeAllConnections();
	witness.server.close();
});

async function queueOf(name: string, count: number) {
	await client.createQueue(name, { retryDelayMs: 0 });
	await client.queue(name).create(values(count));
	return client.queue(name);
}

const settled = (name: string) =>
	waitFor(async () => {
		const counts = await client.queue(name).counts();
		if (counts.total > 0 && counts.new + counts.inProgress === 0) return counts;
		throw new Error(JSON.stringify(counts));
	}, patiently);

const runAction = (operation: string, parameters = {}) =>
	queueAction(operation, { resource: 'run', ...parameters });
const named = (name: string, workflow: build.Workflow) => ({ ...workflow, name });
const lastRunOf = async (workflow: string) => (await launches.runHistory({ workflow }))[0];

test('the orders example loads, then processes in a pool of two, then reports once', async () => {
	const [load, work, report] = await Promise.all(
		['orders-1-load', 'orders-2-process', 'orders-3-report'].map((name) =>
			n8n.createWorkflow(build.example(name), [credential]),
		),
	);
	expect((await n8n.runManually(load)).status).toBe('success');
	for (const id of [report, work, load]) await n8n.activate(id);

	const [{ id }] = await n8n.waitForExecutions(report, 1);
	expect(outputOf(await n8n.getExecution(id), 'Count the orders')).toMatchObject([
		{ counts: { completed: 12, total: 12 } },
	]);
	await waitFor(() => lastRunOf('Orders 3: Report'));
	const runs = (await launches.runHistory()).reverse();
	expect(runs.map(({ actor }) => actor.name[7]).join('')).toBe(`1${'2'.repeat(12)}3`);
	expect(runs[1].startedAt >= runs[0].endedAt).toBe(true);
	const overlaps = runs.map(({ startedAt: time }) =>
		runs.filter(({ startedAt, endedAt }) => startedAt <= time && time < endedAt),
	);
	expect(Math.max(...overlaps.map(({ length }) => length))).toBe(2);
	expect((await launches.listConditions()).map(({ state }) => state)).toEqual([
		'noWork',
		'noWork',
		'notDue',
	]);
	expect(await n8n.listExecutions(report)).toHaveLength(1);
});

test('one bad resource in a batch of 100 fails, and the others complete on their first attempt', async () => {
	const queue = await queueOf('Batch', 100);
	const failOn42 = node('set', 3.4, {
		assignments: {
			assignments: [
				{
					id: 'n',
					name: 'n',
					type: 'number',
					value: '={{ $json.value === 42 ? "no number" : 1 }}',
				},
			],
		},
	});
	await n8n.publish(chain([queueTrigger('Batch', { mode: 'batch', maxParallel: 3 }), failOn42]), [
		credential,
	]);
	expect(await settled('Batch')).toMatchObject({ completed: 99, failed: 1 });
	const { resources } = await queue.peek({ includeFinished: true });
	expect(
		resources.filter(({ status, attempt }) => status !== 'completed' || attempt > 1),
	).toMatchObject([{ value: 42, status: 'failed', attempt: 3 }]);
	const history = await launches.runHistory({ queue: 'Batch', limit: 200 });
	expect(history.at(-1)).toMatchObject({ taken: 100, outcome: 'failed', failed: 0 });
});

test('a run that ignores Should Stop is revoked, and its execution is cancelled', async () => {
	const queue = await queueOf('Stubborn', 1);
	await queue.update({ maxAttempts: 1 });
	const stopping = { runLimitMinutes: 1 / 60, graceMinutes: 0.5 / 60 };
	const nodes = [
		queueTrigger('Stubborn', { stopping }),
		witness.call('as=Stubborn'),
		queueAction('complete'),
	];
	const id = await n8n.publish(named('Stubborn', chain(nodes)), [credential]);
	const [execution] = await n8n.waitForExecutions(id, 1);
	expect(execution.status).toBe('canceled');
	expect(await lastRunOf('Stubborn')).toMatchObject({
		stop: 'hard',
		link: expect.stringContaining(`/workflow/${id}/executions/${execution.id}`),
	});
	expect(await queue.counts()).toMatchObject({ completed: 0, failed: 1 });
});

test('Should Stop in a sub-workflow answers for its caller, and progress shows meanwhile', async () => {
	const queue = await queueOf('Polite', 1);
	const entry = node('executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' });
	const check = runAction('shouldStop');
	const sub = build.connect(chain([entry, check]), check, noOp(), { output: 1 });
	const subId = await n8n.publish(sub, [credential]);
	const workflow = chain([
		queueTrigger('Polite'),
		runAction('reportProgress', { text: 'Halfway', percent: '50' }),
		runAction('shouldStop'),
		witness.call('as=Polite'),
		node('executeWorkflow', 1.2, { workflowId: { __rl: true, mode: 'id', value: subId } }),
	]);
	await n8n.publish(named('Polite', workflow), [credential]);
	const held = await witness.holding('Polite');
	expect((await queue.peek()).resources[0].progress).toEqual({ text: 'Halfway', percent: 50 });

	const ask = runAction('requestStop', { workflow: 'polite', options: { reason: 'Month end' } });
	const asker = await n8n.createWorkflow(chain([build.manualTrigger(), ask]), [credential]);
	expect(outputOf(await n8n.runManually(asker), 'requestStop')).toEqual([{ runsAsked: 1 }]);
	held.end('{}');
	const [execution] = await n8n.waitForExecutions(subId, 1);
	expect(outputOf(await n8n.getExecution(execution.id), 'shouldStop', 1)).toMatchObject([
		{ stopReason: expect.stringContaining('Month end') },
	]);
	expect(await waitFor(() => lastRunOf('Polite'))).toMatchObject({ stop: 'soft', completed: 1 });
});

test('a workflow manages flags, pools and blackouts, reads the history and stops itself', async () => {
	const step = (resource: string, operation: string, parameters = {}) =>
		queueAction(
			operation,
			{ resource, ...parameters },
			{ name: `${resource} ${operation}`, executeOnce: true },
		);
	const workflow = chain([
		build.manualTrigger(),
		step('flag', 'set', { name: 'ERP is up', expiresAfterMinutes: 5 }),
		step('flag', 'getMany'),
		step('flag', 'delete', { name: 'erp is up' }),
		step('blackout', 'set', { name: 'Holidays', dates: '2030-01-01, 2030-12-24 to 2030-12-26' }),
		step('blackout', 'getMany'),
		step('blackout', 'delete', { name: 'Holidays' }),
		step('pool', 'set', { name: 'Spare', slots: 3 }),
		step('pool', 'getMany'),
		step('pool', 'delete', { name: 'Spare' }),
		step('run', 'getHistory', { returnAll: true, options: { workflow: 'Orders 2: Process' } }),
		step('run', 'requestStop', { select: 'current' }),
		step('run', 'shouldStop'),
	]);
	const execution = await n8n.runManually(await n8n.createWorkflow(workflow, [credential]));
	const output = (name: string, branch = 0) => outputOf(execution, name, branch);
	expect(output('flag getMany')).toMatchObject([
		{ name: 'ERP is up', expiresAt: expect.any(String) },
	]);
	expect(output('blackout getMany')).toMatchObject([
		{ dates: ['2030-01-01', '2030-12-24..2030-12-26'], workflows: '*' },
	]);
	expect(output('pool getMany')).toContainEqual({ name: 'Spare', slots: 3, used: 0 });
	for (const subject of ['flag', 'blackout', 'pool'])
		expect(output(`${subject} delete`)).toMatchObject([{ deleted: true }]);
	expect(output('run getHistory')).toHaveLength(12);
	expect([output('run shouldStop').length, output('run shouldStop', 1).length]).toEqual([0, 1]);
});

test('an editor test shows a resource and gives it back', async () => {
	const queue = await queueOf('Tried', 2);
	const id = await n8n.createWorkflow(chain([queueTrigger('Tried'), noOp()]), [credential]);
	expect(outputOf(await n8n.runManually(id), 'noOp')).toMatchObject([{ value: 0, attempt: 1 }]);
	await waitFor(async () => (await queue.counts()).new === 2);
});

test('publishing a condition that cannot work is refused, with the fix', async () => {
	const message = await refusal;
	expect(message).toMatch(/"Trid" does not exist\. Did you mean "Tried"/);
	expect(message).toMatch(/must be a time zone, such as Europe\/Berlin, but it is "Mars"/);
	expect(message).toMatch(/09:00 to 09:00 is empty.*00:00 to 24:00/);
	expect(message).toMatch(/The pool "Nowhere" does not exist\. Create it first/);
	expect(message).toMatch(/wait for each other: "Faulty" after "Faulty"/);
});

test('a job from a plain BullMQ client starts a workflow, with its value and file intact', async () => {
	await client.createQueue('From outside');
	const id = await n8n.publish(chain([queueTrigger('From outside'), noOp()]), [credential]);
	const connection = { host: redis.host, port: redis.port };
	const intake = new BullQueue('intake', { connection, prefix: 'rq:{default}:bull' });
	try {
		const value = { empty: [], none: null, digits: '00123456789012345678901', emoji: '🧾' };
		const files = [{ fileName: 'a.txt', mimeType: 'text/plain', data: btoa('Hello') }];
		const bad = await intake.add('job', { queue: 'From outside', value, priority: 'high' });
		await intake.add('job', { queue: 'From outside', value, files });

		const [execution] = await n8n.waitForExecutions(id, 1);
		const { runData } = (await n8n.getExecution(execution.id)).data.resultData;
		const [item] = runData.noOp[0].data!.main[0]!;
		expect(item.json.value).toEqual(value);
		expect(item.binary?.data).toMatchObject({ fileName: 'a.txt', mimeType: 'text/plain' });
		expect(await bad.getState()).toBe('failed');
		expect((await intake.getJob(bad.id!))?.failedReason).toMatch(
			/"priority" must be a whole number/,
		);
		expect(await settled('From outside')).toMatchObject({ total: 1, completed: 1 });
	} finally {
		await intake.close();
	}
});

test('two instances keep to a cap, a pool and a rate limit while one is killed and restarted', async () => {
	await launches.setPool({ name: 'Shared', slots: 3 });
	const pool = { values: { name: 'Shared' } };
	const rateLimit = { values: { count: 4, periodSeconds: 1, name: 'API' } };
	const setUps = {
		Capped: { maxParallel: 2 },
		PoolA: { maxParallel: 3, coordination: { pool } },
		PoolB: { maxParallel: 3, coordination: { pool } },
		RateA: { maxParallel: 5, coordination: { rateLimit } },
		RateB: { maxParallel: 5, coordination: { rateLimit } },
	};
	const names = Object.keys(setUps);
	for (const name of names) await queueOf(name, 0);
	const [, othersIds] = await Promise.all(
		[[n8n, credential] as const, [other, othersCredential] as const].map(async ([host, login]) => {
			const ids: string[] = [];
			for (const [name, setUp] of Object.entries(setUps)) {
				const trigger = queueTrigger(name, { ...setUp, options: { leaseSeconds: 8 } });
				const work = witness.call(
					`as=${name.slice(0, 4)}&holdMs=${name === 'Capped' ? 700 : 1000}`,
				);
				ids.push(await host.publish(named(name, chain([trigger, work])), [login]));
			}
			return ids;
		}),
	);
	const addWork = () => Promise.all(names.map((name) => client.queue(name).create(values(8))));
	const orphans: string[] = [];
	const liveOnOther = async () =>
		(await client.listRuns()).filter(
			({ id, actor }) =>
				othersIds.includes(actor.workflowId!) && actor.executionId && !orphans.includes(id),
		);
	// Which instance gets a free slot is a race, so work is added until this one has some.
	const keepBusyUntilOtherWorks = () =>
		waitFor(async () => {
			if ((await client.queue('Capped').counts()).ready === 0) await addWork();
			return (await liveOnOther()).length > 0;
		}, patiently);

	await keepBusyUntilOtherWorks();
	await other.main.kill();
	orphans.push(...(await liveOnOther()).map(({ id }) => id));
	await other.main.restart();
	await keepBusyUntilOtherWorks();
	for (const name of names) expect(await settled(name)).toMatchObject({ failed: 0 });

	expect([witness.most.get('Capp'), witness.most.get('Pool')]).toEqual([2, 3]);
	const takenAt: number[] = [];
	for (const queue of [client.queue('RateA'), client.queue('RateB')]) {
		for (const { id } of (await queue.peek({ includeFinished: true })).resources) {
			const takes = (await queue.history(id)).filter(({ event }) => event === 'taken');
			takenAt.push(...takes.map(({ at }) => Date.parse(at)));
		}
	}
	expect(mostInOnePeriod(takenAt, 1000)).toBe(4);
	const outcomes = (await launches.runHistory({ limit: 500 })).map(({ outcome }) => outcome);
	expect(outcomes).toContain('died');
}, 240_000);
