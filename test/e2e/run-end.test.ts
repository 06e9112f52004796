// Regular and queue mode run side by side, and share one long wait and one crash. The short cases
// fill the time while the long ones are parked.
import { randomBytes, randomUUID } from 'node:crypto';
import { startProxy } from '../support/proxy';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import {
	chain,
	node,
	noOp,
	queueAction,
	stopAndError,
	waitSeconds,
	webhook,
	type WorkflowNode,
} from '../support/workflow';
import { Site, type Job, type Taker } from './support/site';

jest.setTimeout(240_000);

const MODES = ['regular', 'queue'] as const;
const TAKERS: Taker[] = ['the trigger', 'Get Next', 'Get by ID'];
const unsaved = { saveDataSuccessExecution: 'none', saveDataErrorExecution: 'none' };

const setTo = (json: string, name = 'replace') =>
	node('set', 3.4, { mode: 'raw', jsonOutput: json }, { name });
const broken = () => setTo('={{ "not JSON" }}', 'Broken');
const approval = () =>
	node('wait', 1.1, { resume: 'webhook' }, { name: 'approval', webhookId: randomUUID() });
const spentAttempt = (reason: RegExp) => ({
	status: 'new',
	attemptsLeft: 2,
	reason: expect.stringMatching(reason),
});

let redis: TestRedis;
const sites = {} as Record<(typeof MODES)[number], Site>;
const jobs = {} as Record<(typeof MODES)[number], Awaited<ReturnType<typeof parkAndCrash>>>;
const opened: Site[] = [];

async function parkAndCrash(site: Site) {
	// No trigger watches this namespace, so after the crash nothing of ours knows its credential.
	const apart = await Site.on(site.n8n, redis, randomUUID());
	opened.push(apart);
	const parked = {
		completes: await site.startJob([waitSeconds(70), noOp()], { resources: 2 }),
		rejects: await site.startJob([waitSeconds(70), stopAndError('Declined')]),
		unsaved: await site.startJob([waitSeconds(70), noOp()], { settings: unsaved }),
		approved: await site.startJob([approval(), setTo('{}'), queueAction('complete')], {
			resources: 2,
		}),
		triggerless: await apart.startJob([approval(), stopAndError('Declined')], {
			taker: 'Get Next',
			settings: unsaved,
		}),
		diesAfterWait: await site.startJob([approval(), waitSeconds(64)]),
	};
	await Promise.all(Object.values(parked).map((job) => job.parked()));
	await site.approve(await parked.diesAfterWait.parked());
	await waitFor(async () => {
		const { takenBy } = await parked.diesAfterWait.resource();
		return !(await site.client.joinRun(takenBy!).info())?.parked;
	});
	const dying: Job[] = [];
	for (const taker of TAKERS) dying.push(await site.startJob([waitSeconds(64)], { taker }));
	await Promise.all(dying.map((job) => job.held()));
	await site.crash();
	return { ...parked, dying };
}

beforeAll(async () => {
	redis = await startRedis();
	await Promise.all(
		MODES.map(async (mode) => {
			opened.push((sites[mode] = await Site.start(mode, redis)));
			jobs[mode] = await parkAndCrash(sites[mode]);
		}),
	);
}, 400_000);

afterAll(async () => {
	await Promise.all([...new Set(opened.map(({ n8n }) => n8n))].map((n8n) => n8n.stop()));
	await Promise.all(opened.map(({ client }) => client.close()));
	await redis.stop();
});

/** Declares a test for each mode. The two run at the same time. */
function inBothModes(
	name: string,
	test: (site: Site, mode: (typeof MODES)[number]) => Promise<void>,
) {
	describe(name, () => {
		for (const mode of MODES) it.concurrent(`in ${mode} mode`, () => test(sites[mode], mode));
	});
}

const endWith = (site: Site, nodes: WorkflowNode[], settings = {}) =>
	Promise.all(
		TAKERS.map(async (taker) => (await site.startJob(nodes, { taker, settings })).settled()),
	);

inBothModes('success completes only what the trigger took', async (site) => {
	expect(await endWith(site, [noOp()])).toMatchObject([
		{ status: 'completed' },
		spentAttempt(/without closing it/),
		{ status: 'inProgress', attemptsLeft: 3 },
	]);
});

inBothModes('an error spends an attempt', async (site) => {
	expect(await endWith(site, [broken()])).toMatchObject(Array(3).fill(spentAttempt(/"Broken"/)));
});

inBothModes('Stop and Error fails for good', async (site) => {
	const failed = { status: 'failed', attempt: 1, reason: 'No customer' };
	expect(await endWith(site, [stopAndError('No customer')])).toMatchObject(Array(3).fill(failed));
});

inBothModes('a timeout spends an attempt', async (site) => {
	// An older n8n's worker looks at the clock only between nodes.
	const settled = await endWith(site, [waitSeconds(15), noOp()], { executionTimeout: 4 });
	expect(settled).toMatchObject(Array(3).fill(spentAttempt(/timed out/)));
});

inBothModes('a stop spends an attempt', async (site) => {
	for (const taker of TAKERS) {
		const job = await site.startJob([waitSeconds(60)], { taker });
		await site.n8n.stopExecution(await job.held());
		expect(await job.settled()).toMatchObject(spentAttempt(/was stopped/));
	}
});

inBothModes('what the workflow has closed is left alone by a later error', async (site) => {
	const job = await site.startJob([queueAction('complete'), broken()]);
	await site.n8n.waitForExecutions(job.workflowId, 1, { status: 'error' });
	expect(await job.resource()).toMatchObject({ status: 'completed', attempt: 1 });
});

inBothModes('a failed batch comes again one by one, at no cost', async (site) => {
	const alone = setTo('={{ $input.all().length === 1 ? {} : "not JSON" }}');
	const trigger = { mode: 'batch', batchSize: 3 };
	const { queue } = await site.startJob([alone], { trigger, resources: 3 });
	await waitFor(async () => (await queue.counts()).completed === 3, { timeoutMs: 60_000 });
	const { resources } = await queue.peek({ includeFinished: true });
	expect(resources.map(({ attempt }) => attempt)).toEqual([1, 1, 1]);
});

inBothModes(
	'a sub-workflow decides on the resource of its caller, also after a wait',
	async (site) => {
		const call = async (nodes: WorkflowNode[]) => {
			const start = node('executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' });
			const value = await site.publish([start, ...nodes]);
			return [
				value,
				node('executeWorkflow', 1.2, { workflowId: { __rl: true, mode: 'id', value } }),
			] as const;
		};
		const complete = queueAction('complete', { resultFrom: 'item', options: { lockWait: 0 } });
		const [, inner] = await call([complete]);
		const [, outer] = await call([inner]);
		const nested = await site.startJob([setTo('{"only":"data"}'), outer]);
		expect(await nested.settled()).toMatchObject({ status: 'completed', result: { only: 'data' } });

		const [, rejecting] = await call([stopAndError('No customer')]);
		const rejected = await site.startJob([(await call([rejecting]))[1]]);
		expect(await rejected.settled()).toMatchObject({ status: 'failed', reason: 'No customer' });

		const [waiter, waiting] = await call([approval(), setTo('{"approved":true}'), complete]);
		const job = await site.startJob([waiting], { taker: 'Get Next' });
		await job.parked();
		await site.approve((await site.n8n.listExecutions(waiter))[0].id);
		expect(await job.settled()).toMatchObject({ status: 'completed', result: { approved: true } });
	},
);

inBothModes("n8n's own retry is a new run, which can close the resource", async (site) => {
	const faulty = broken();
	const nodes = [faulty, queueAction('complete')];
	const job = await site.startJob(nodes, { taker: 'Get Next' });
	expect(await job.settled()).toMatchObject({ status: 'new', attemptsLeft: 2 });
	const [failed] = await site.n8n.waitForExecutions(job.workflowId, 1, { status: 'error' });

	const repaired = await site.n8n.getWorkflow(job.workflowId);
	repaired.nodes.find(({ name }) => name === faulty.name)!.parameters.jsonOutput = '{}';
	await site.n8n.updateWorkflow(job.workflowId, repaired);
	const retry = await site.n8n.retryExecution(failed.id, { loadWorkflow: true });
	expect(await job.resource()).toMatchObject({
		status: 'completed',
		editor: { executionId: retry.id },
	});
});

inBothModes('runs in flight outlast editing and unpublishing their workflow', async (site) => {
	const gate = (await site.client.createQueue(randomUUID())).name;
	const pause = queueAction('getNext', { queue: gate, options: { wait: 200 } });
	const job = await site.startJob([pause], { resources: 2 });
	const executionId = await job.held();
	const { name, nodes } = await site.n8n.getWorkflow(job.workflowId);
	// Under another name it would be another launch condition, with a slot of its own.
	const edited = { ...chain([nodes[0], stopAndError('Edited')]), name };
	await site.n8n.updateWorkflow(job.workflowId, edited, [site.credential]);
	await site.n8n.activate(job.workflowId);
	await site.n8n.deactivate(job.workflowId);
	expect(await job.held()).toBe(executionId);

	await site.client.queue(gate).create([{ value: 'go' }]);
	expect(await job.settled()).toMatchObject({ status: 'completed', attempt: 1 });
	expect(await job.queue.counts()).toMatchObject({ new: 1, failed: 0 });
});

inBothModes('stopping a parked execution spends an attempt', async (site) => {
	const job = await site.startJob([approval()], { taker: 'Get Next' });
	await site.n8n.stopExecution(await job.parked());
	expect(await job.settled()).toMatchObject(spentAttempt(/was stopped/));
});

inBothModes('a parked execution that leaves no record fails as unknown', async (site) => {
	const job = await site.startJob([approval()]);
	await site.n8n.rest('POST', '/executions/delete', { ids: [await job.parked()] });
	expect(await job.settled()).toMatchObject({
		status: 'failed',
		reason: expect.stringMatching(/outcome is unknown.*To avoid this/),
	});
});

inBothModes('an end that comes while Redis is away is recorded later', async (site) => {
	const proxy = await startProxy(redis);
	const credential = await site.n8n.createRedisCredential(proxy, { namespace: 'shared' });
	const behindProxy = new Site(site.n8n, site.client, credential);
	const job = await behindProxy.startJob([approval(), stopAndError('Declined')], {
		taker: 'Get Next',
	});
	const executionId = await job.parked();
	await proxy.refuse();
	await site.approve(executionId);
	await site.n8n.waitForExecution(executionId, { status: 'error' });
	await proxy.heal();
	expect(await job.settled()).toMatchObject({ status: 'failed', reason: 'Declined' });
	await proxy.stop();
});

inBothModes('a parked run can free its slot', async (site) => {
	const trigger = { options: { freeSlotWhenParked: true } };
	const { workflowId, queue } = await site.startJob([approval()], { trigger, resources: 2 });
	await site.n8n.waitForExecutions(workflowId, 2, { status: 'waiting' });
	expect((await queue.counts()).inProgress).toBe(2);
});

inBothModes('an approval keeps its resource and its slot across a crash', async (site, mode) => {
	const job = jobs[mode].approved;
	expect(await job.queue.counts()).toMatchObject({ inProgress: 1, new: 1 });
	await site.approve(await job.parked());
	expect(await job.settled()).toMatchObject({ status: 'completed', attempt: 1 });
	await waitFor(async () => (await job.queue.counts()).new === 0);
});

inBothModes(
	'the end after a wait is seen with no trigger and nothing saved',
	async (site, mode) => {
		const job = jobs[mode].triggerless;
		await site.approve(await job.parked());
		expect(await job.settled()).toMatchObject({ status: 'failed', reason: 'Declined' });
	},
);

it('a 10 MiB PDF reaches another installation byte for byte', async () => {
	const { regular: sender, queue: receiver } = sites;
	const pdf = Buffer.concat([Buffer.from('%PDF-1.7\n'), randomBytes(10 * 1024 * 1024)]);
	const create = queueAction('create', { queue: 'Scans', options: { createQueue: true } });
	await sender.publish([webhook('send'), create]);
	const download = webhook('fetch', {
		responseData: 'firstEntryBinary',
		responseBinaryPropertyName: 'scan',
	});
	const reader = await receiver.publish([download, queueAction('getNext', { queue: 'Scans' })]);

	const body = new FormData();
	body.set('scan', new Blob([pdf], { type: 'application/pdf' }), 'Rechnung März.pdf');
	expect((await sender.n8n.callWebhook('send', { method: 'POST', body })).status).toBe(200);
	const reply = await receiver.n8n.callWebhook('fetch', { json: {} });
	expect(Buffer.from(await reply.arrayBuffer()).equals(pdf)).toBe(true);
	const [{ id }] = await receiver.n8n.waitForExecutions(reader, 1);
	const [task] = (await receiver.n8n.getExecution(id)).data.resultData.runData.getNext;
	expect(task.data?.main[0]?.[0].binary).toMatchObject({
		scan: { fileName: 'Rechnung März.pdf', mimeType: 'application/pdf' },
	});
});

inBothModes('a dead process spends an attempt, also after a wait', async (_, mode) => {
	const { dying, diesAfterWait } = jobs[mode];
	const settled = await Promise.all([...dying, diesAfterWait].map((job) => job.settled()));
	expect(settled).toMatchObject(Array(4).fill(spentAttempt(/died/)));
});

inBothModes('a wait of 70 s ends as the execution does, across a crash', async (site, mode) => {
	const { completes, rejects, unsaved } = jobs[mode];
	expect(
		await Promise.all([completes, rejects, unsaved].map((job) => job.settled())),
	).toMatchObject([
		{ status: 'completed', attempt: 1 },
		{ status: 'failed', attempt: 1, reason: 'Declined' },
		{ status: 'completed', attempt: 1 },
	]);
	// Its slot was kept: the second resource was taken only after the first was completed.
	const [, second] = (await completes.queue.peek({ includeFinished: true })).resources;
	const taken = await waitFor(async () =>
		(await completes.queue.history(second.id)).find(({ event }) => event === 'taken'),
	);
	expect(taken.at >= (await completes.resource()).updatedAt).toBe(true);
	await site.n8n.waitForExecutions(completes.workflowId, 1, { status: 'success' });
});
