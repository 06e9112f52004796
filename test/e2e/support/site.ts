import { randomUUID } from 'node:crypto';
import { connect, type Client, type Queue, type Resource } from '../../../lib';
import { startN8n, type Credential, type TestN8n } from '../../support/n8n';
import type { TestRedis } from '../../support/redis';
import { waitFor } from '../../support/wait';
import {
	chain,
	queueAction,
	queueTrigger,
	webhook,
	type WorkflowNode,
} from '../../support/workflow';

export type Taker = 'the trigger' | 'Get Next' | 'Get by ID';

export interface Job {
	queue: Queue;
	workflowId: string;
	resource(): Promise<Resource>;
	/** Waits until the resource is in a run's hands, and returns the ID of that run's execution. */
	held(): Promise<string>;
	/** Waits until its run is parked, and returns the ID of the execution. */
	parked(): Promise<string>;
	/** Waits until it has been in a run's hands and no longer is. */
	settled(): Promise<Resource>;
}

export interface JobOptions {
	taker?: Taker;
	/** Settings of the workflow. */
	settings?: Record<string, unknown>;
	/** Parameters of the trigger. */
	trigger?: Record<string, unknown>;
	/** How many resources the queue gets. The job follows the first. */
	resources?: number;
}

const patience = { timeoutMs: 110_000, intervalMs: 100 };

/** One n8n installation, with its credential for one namespace of the queues' Redis. */
export class Site {
	constructor(
		readonly n8n: TestN8n,
		readonly client: Client,
		readonly credential: Credential,
	) {}

	static async start(mode: 'regular' | 'queue', redis: TestRedis): Promise<Site> {
		return Site.on(await startN8n({ mode }), redis, 'shared');
	}

	static async on(n8n: TestN8n, redis: TestRedis, namespace: string): Promise<Site> {
		const credential = await n8n.createRedisCredential(redis, { namespace });
		return new Site(n8n, await connect({ url: redis.url, namespace }), credential);
	}

	publish(nodes: WorkflowNode[], settings?: JobOptions['settings']): Promise<string> {
		return this.n8n.publish(chain(nodes, settings), [this.credential]);
	}

	/** Has a new workflow get a resource from a new queue, and go on with `nodes`. */
	async startJob(nodes: WorkflowNode[], options: JobOptions = {}): Promise<Job> {
		const { taker = 'the trigger', resources = 1 } = options;
		const name = randomUUID();
		// No retry begins while a test looks on.
		await this.client.createQueue(name, { retryDelayMs: 3_600_000 });
		const queue = this.client.queue(name);
		const [{ id }] = await queue.create(Array(resources).fill({ value: { n: 1 } }));

		const hook = webhook(name, { responseMode: 'onReceived' });
		const start = {
			'the trigger': [queueTrigger(name, options.trigger)],
			'Get Next': [hook, queueAction('getNext', { queue: name })],
			'Get by ID': [hook, queueAction('getById', { queue: name, resourceId: id })],
		}[taker];
		const workflowId = await this.publish([...start, ...nodes], options.settings);
		if (taker !== 'the trigger') await this.n8n.callWebhook(name, { json: {} });

		const resource = async () => (await queue.peekById(id))!;
		const holder = async () => {
			const runId = (await resource()).locks.write?.runId;
			return runId ? this.client.joinRun(runId).info() : null;
		};
		return {
			queue,
			workflowId,
			resource,
			held: () => waitFor(async () => (await holder())?.actor.executionId, patience),
			parked: () =>
				waitFor(async () => {
					const run = await holder();
					return run?.parked && run.actor.executionId;
				}, patience),
			settled: () =>
				waitFor(async () => {
					const wasGot = (await queue.history(id)).length > 1;
					const now = await resource();
					return wasGot && !now.locks.write && now;
				}, patience),
		};
	}

	/** `kill -9` of every process, then a start. */
	async crash(): Promise<void> {
		const processes = [this.n8n.main, ...this.n8n.workers];
		await Promise.all(processes.map((each) => each.kill()));
		await Promise.all(processes.map((each) => each.restart()));
	}

	/** Answers an execution that waits for a call, as an approval does. */
	async approve(executionId: string): Promise<void> {
		const { data } = await this.n8n.waitForExecution(executionId, { status: 'waiting' });
		const url = `${this.n8n.url}/webhook-waiting/${executionId}?signature=${data.resumeToken}`;
		const reply = await fetch(url, { headers: { connection: 'close' } });
		if (!reply.ok) throw new Error(`n8n refused the approval: ${await reply.text()}`);
	}
}
