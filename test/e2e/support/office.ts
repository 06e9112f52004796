import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Queue, Resource } from '../../../lib';
import { waitFor } from '../../support/wait';
import {
	chain,
	node,
	queueTrigger,
	webhook,
	type Workflow,
	type WorkflowNode,
} from '../../support/workflow';
import type { Site } from './site';

export const patiently = { timeoutMs: 90_000, intervalMs: 100 };
type Settings = Partial<WorkflowNode>;

/** The system that workflows post invoices to. It keeps its own record of what it has accepted. */
export async function startLedger() {
	const books = new Map<string, Book>();
	const server = createServer(async (request, response) => {
		const [, book, name] = request.url!.split('/');
		const status = await books.get(book)!.receive(decodeURIComponent(name));
		response.writeHead(status, { 'content-type': 'application/json' });
		response.end(JSON.stringify(status === 200 ? { name } : { message: `Refused ${name}` }));
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const { port } = server.address() as AddressInfo;
	return {
		open() {
			const id = randomUUID();
			return books.set(id, new Book(`http://127.0.0.1:${port}/${id}/`)).get(id)!;
		},
		stop() {
			server.closeAllConnections();
			server.close();
		},
	};
}
export type Ledger = Awaited<ReturnType<typeof startLedger>>;

export class Book {
	readonly calls: string[] = [];
	readonly posted: string[] = [];
	/** Decides each call, and may take its time. */
	accepts: (name: string) => boolean | Promise<boolean> = (name) => !name.startsWith('bad');

	constructor(private readonly url: string) {}

	async receive(name: string) {
		this.calls.push(name);
		if (!(await this.accepts(name))) return 503;
		this.posted.push(name);
		return 200;
	}

	/** An HTTP Request node that posts the item's invoice. Its output is `{ name }`. */
	post(settings: Settings = {}) {
		const url = `=${this.url}{{ $json.name ?? $json.value?.name }}`;
		return node('httpRequest', 4.2, { url }, { name: 'Post', ...settings });
	}

	/** Keeps each call waiting until the returned function is called with its name. */
	hold() {
		const waiting = new Map<string, Array<(accepted: boolean) => void>>();
		this.accepts = (name) =>
			new Promise((resolve) => waiting.set(name, [...(waiting.get(name) ?? []), resolve]));
		return (name: string) => waiting.get(name)?.forEach((resolve) => resolve(true));
	}
}

/** A queue of invoices, each a `{ name }`, with the means to run workflows on it. */
export class Office {
	private constructor(
		readonly site: Site,
		readonly queue: Queue,
		readonly book: Book,
	) {}

	static async open(
		site: Site,
		ledger: Ledger,
		invoices: Array<string | object>,
		settings: object = { retryDelayMs: 0 },
	) {
		const { name } = await site.client.createQueue(randomUUID(), settings);
		const office = new Office(site, site.client.queue(name), ledger.open());
		await office.queue.create(
			invoices.map((each) => ({ value: typeof each === 'string' ? { name: each } : each })),
		);
		return office;
	}

	get name() {
		return this.queue.name;
	}

	trigger(parameters?: Record<string, unknown>, settings?: Settings) {
		return queueTrigger(this.name, parameters, settings);
	}

	publish(workflow: Workflow | WorkflowNode[]) {
		return this.site.n8n.publish(Array.isArray(workflow) ? chain(workflow) : workflow, [
			this.site.credential,
		]);
	}

	/** Publishes a workflow that begins with `start`, a webhook. Each call gives its ended execution. */
	async onCall(build: (start: WorkflowNode) => Workflow | WorkflowNode[]) {
		const [path, { n8n }] = [randomUUID(), this.site];
		const workflowId = await this.publish(build(webhook(path, { responseMode: 'onReceived' })));
		let calls = 0;
		return async () => {
			await n8n.callWebhook(path, { json: {} });
			return n8n.getExecution((await n8n.waitForExecutions(workflowId, ++calls)).at(-1)!.id);
		};
	}

	/** Publishes a sub-workflow, and gives the node that calls it. */
	async sub(
		build: (start: WorkflowNode) => Workflow | WorkflowNode[],
		parameters = {},
		settings: Settings = {},
	) {
		const value = await this.publish(
			build(node('executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' })),
		);
		const call = node(
			'executeWorkflow',
			1.3,
			{ workflowId: { __rl: true, mode: 'id', value }, ...parameters },
			settings,
		);
		return { call, workflowId: value };
	}

	async all() {
		const { resources } = await this.site.client
			.asPerson('Auditor')
			.queue(this.name)
			.peek({ includeFinished: true });
		return resources as Array<Resource<{ name: string }>>;
	}

	async statuses() {
		return (await this.all()).map(({ status }) => status).join(' ');
	}

	/** Waits until every invoice is Completed or Failed. */
	async finished(wait = patiently) {
		await waitFor(async () => {
			const counts = await this.queue.counts();
			if (counts.new + counts.inProgress > 0) throw new Error(JSON.stringify(counts));
			return true;
		}, wait);
		return this.all();
	}
}

const test = (expression: string) => ({
	conditions: {
		options: { typeValidation: 'loose', version: 2 },
		combinator: 'and',
		conditions: [
			{
				leftValue: `={{ ${expression} }}`,
				operator: { type: 'boolean', operation: 'true', singleValue: true },
			},
		],
	},
});

export const ifNode = (expression: string, settings?: Settings) =>
	node('if', 2.2, test(expression), settings);
export const filter = (expression: string, settings?: Settings) =>
	node('filter', 2.2, test(expression), settings);
export const switchNode = (expressions: string[], settings?: Settings) =>
	node('switch', 3.2, { rules: { values: expressions.map(test) } }, settings);
export const loop = (batchSize = 1, settings?: Settings) =>
	node('splitInBatches', 3, { batchSize }, settings);
export const splitOut = (fieldToSplitOut: string, settings?: Settings) =>
	node('splitOut', 1, { fieldToSplitOut }, settings);
export const aggregate = (settings?: Settings) =>
	node('aggregate', 1, { aggregate: 'aggregateAllItemData' }, settings);
export const setTo = (json: string, settings?: Settings) =>
	node('set', 3.4, { mode: 'raw', jsonOutput: `={{ ${json} }}` }, settings);
export const approval = () =>
	node('wait', 1.1, { resume: 'webhook' }, { name: 'approval', webhookId: randomUUID() });
