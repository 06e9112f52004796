import { parse } from 'flatted';
import type { ExecutionStatus } from 'n8n-workflow';
import { N8nClient } from '../../../scripts/lib/n8n-client';
import { redisCredentialType, type Credential, type Workflow } from '../../../scripts/lib/workflow';
import { waitFor } from '../wait';
import { endStatuses, type Execution, type ExecutionSummary } from './execution';

export interface ManualRun {
	/** The trigger to start from. The default is the workflow's first node. */
	trigger?: string;
	/** Run up to and including this node, as the editor's "Execute step" does. */
	upTo?: string;
}

export interface ExecutionWait {
	/** The default is any of success, error, canceled and crashed. */
	status?: ExecutionStatus | ExecutionStatus[];
	timeoutMs?: number;
}

export interface WebhookCall extends RequestInit {
	/** Sent as the JSON body of a POST. */
	json?: unknown;
}

const polling = { timeoutMs: 60_000, intervalMs: 150 };
const pageSize = 100;

/** What tests do in n8n, beyond what `npm start` does. */
export class N8nTestClient extends N8nClient {
	/** Our credential for a test's Redis, with any further fields such as `namespace`. */
	createRedisCredential(
		{ host, port }: { host: string; port: number },
		fields: object = {},
	): Promise<Credential> {
		return this.createCredential(redisCredentialType, { host, port, ...fields });
	}

	/** Creates and activates a workflow, and returns its ID. */
	async publish(workflow: Workflow, credentials: Credential[] = []): Promise<string> {
		const id = await this.createWorkflow(workflow, credentials);
		await this.activate(id);
		return id;
	}

	webhookUrl(path: string): string {
		return `${this.url}/webhook/${path}`;
	}

	/** Calls a published webhook, waiting out the 404 that n8n gives until it is registered. */
	async callWebhook(path: string, { json, ...init }: WebhookCall = {}): Promise<Response> {
		const headers = new Headers(init.headers);
		headers.set('connection', 'close');
		if (json !== undefined) {
			headers.set('content-type', 'application/json');
			init = { method: 'POST', body: JSON.stringify(json), ...init };
		}
		const outcome = await waitFor(
			async () => {
				// A call that fails may have arrived, so it is reported and not sent again.
				const reply = await fetch(this.webhookUrl(path), { ...init, headers }).catch(
					(error: unknown) => ({ error }),
				);
				if ('error' in reply || reply.status !== 404) return reply;
				return !(await reply.clone().text()).includes('is not registered') && reply;
			},
			{ intervalMs: 100, description: `the webhook "${path}" to be registered` },
		);
		if ('error' in outcome) throw outcome.error;
		return outcome;
	}

	/** Starts a test run as the editor does, and returns the execution's ID. */
	async startManually(workflowId: string, { trigger, upTo }: ManualRun = {}): Promise<string> {
		const name = trigger ?? (await this.getWorkflow(workflowId)).nodes[0].name;
		const { executionId } = await this.rest<{ executionId?: string }>(
			'POST',
			`/workflows/${workflowId}/run`,
			{
				triggerToStartFrom: { name },
				destinationNode: upTo && { nodeName: upTo, mode: 'inclusive' },
			},
		);
		if (!executionId) throw new Error(`"${name}" waits for a test webhook. Pin its data.`);
		return executionId;
	}

	/** A test run as in the editor, to its end. */
	async runManually(workflowId: string, options?: ManualRun): Promise<Execution> {
		return this.waitForExecution(await this.startManually(workflowId, options));
	}

	/** All saved and live executions of a workflow, oldest first. */
	async listExecutions(workflowId: string): Promise<ExecutionSummary[]> {
		const query = new URLSearchParams({
			filter: JSON.stringify({ workflowId }),
			limit: String(pageSize),
		});
		const byId = new Map<string, ExecutionSummary>();
		for (;;) {
			const { results, nextCursor } = await this.rest<{
				results: ExecutionSummary[];
				nextCursor?: string | null;
			}>('GET', `/executions?${query.toString()}`);
			for (const execution of results) byId.set(execution.id, execution);
			// An older n8n gives no cursor, and pages by the last ID.
			const lastId = nextCursor === undefined && results.length >= pageSize && results.at(-1)!.id;
			if (nextCursor) query.set('cursor', nextCursor);
			else if (lastId && lastId !== query.get('lastId')) query.set('lastId', lastId);
			else return [...byId.values()].sort((a, b) => Number(a.id) - Number(b.id));
		}
	}

	async getExecution(id: string): Promise<Execution> {
		const found = await this.rest<(ExecutionSummary & { data: string }) | undefined>(
			'GET',
			`/executions/${id}`,
		);
		if (!found) throw new Error(`n8n has no execution ${id}.`);
		return { ...found, data: parse(found.data) as Execution['data'] };
	}

	waitForExecution(
		id: string,
		{ status = endStatuses, ...wait }: ExecutionWait = {},
	): Promise<Execution> {
		const wanted = [status].flat();
		return waitFor(
			async () => {
				const execution = await this.getExecution(id);
				if (wanted.includes(execution.status)) return execution;
				throw new Error(`Its status is ${execution.status}.`);
			},
			{ ...polling, ...wait, description: `execution ${id} to be ${wanted.join(' or ')}` },
		);
	}

	/** Waits until at least `count` executions have the status, and returns those that have it. */
	waitForExecutions(
		workflowId: string,
		count: number,
		{ status = endStatuses, ...wait }: ExecutionWait = {},
	): Promise<ExecutionSummary[]> {
		const wanted = [status].flat();
		return waitFor(
			async () => {
				const all = await this.listExecutions(workflowId);
				const matching = all.filter((execution) => wanted.includes(execution.status));
				if (matching.length >= count) return matching;
				throw new Error(`The statuses are [${all.map((each) => each.status).join(', ')}].`);
			},
			{ ...polling, ...wait, description: `${count} executions to be ${wanted.join(' or ')}` },
		);
	}

	async stopExecution(id: string): Promise<void> {
		await this.rest('POST', `/executions/${id}/stop`);
	}

	/** n8n's own "Retry". It answers when the new execution has ended, and this returns that one. */
	async retryExecution(id: string, { loadWorkflow = false } = {}): Promise<Execution> {
		const retry = await this.rest<{ id: string }>('POST', `/executions/${id}/retry`, {
			loadWorkflow,
		});
		return this.getExecution(retry.id);
	}
}
