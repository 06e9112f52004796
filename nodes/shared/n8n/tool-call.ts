// The MCP Server Trigger calls a tool outside any execution, so no end of one settles what the tool
// takes. Each such call has a run of its own, which lasts while it holds anything, on a long lease.
import type { IExecuteFunctions } from 'n8n-workflow';
import type { Client, ResourceRef, Run } from '../../../lib';
import { digest } from '../../../lib/model/digest';
import { QueueError } from '../../../lib/model/errors';
import { executionOf } from './engine';
import { executionData, internals, isEditorTest } from './internals';
import { warn } from './run';
import { workerQueue } from './services';

const ALIAS_PREFIX = 'tool:';
const LAPSE_REASON = 'A tool call got it, and no later call closed it in time';

export function isOutsideExecution(context: IExecuteFunctions): boolean {
	const execution = executionOf(executionData(context));
	// In regular mode a tool runs before the execution, with no hooks. On a worker it runs after it.
	const isOutside = !internals(context).additionalData.hooks || !execution || execution.hasLeft;
	return isOutside && !context.getExecutionCancelSignal()?.aborted;
}

/** The ID of the MCP client's session. Undefined for other callers, such as n8n's Agents. */
async function sessionOf(context: IExecuteFunctions): Promise<string | undefined> {
	const { httpRequest, executionId } = internals(context).additionalData;
	if (httpRequest) return httpRequest.query.sessionId ?? httpRequest.headers['mcp-session-id'];
	const jobs = executionId ? await workerQueue()?.getActive() : undefined;
	return jobs?.find((job) => job?.data.executionId === executionId)?.data.mcpSessionId;
}

/** The client has closed the connection on which it awaited the answer. A worker cannot tell. */
function hasHungUp(context: IExecuteFunctions): boolean {
	const response = internals(context).additionalData.httpRequest?.res;
	// The older transport ends this response at once, and answers on a stream of its own.
	return response !== undefined && response.destroyed && !response.writableEnded;
}

export class ToolCall {
	private own: Promise<Run> | undefined;
	/** The runs of earlier calls that this one has acted as, by ID. */
	private readonly joined = new Map<string, Run>();

	/** `alias` marks the runs of this call's session. */
	private constructor(
		private readonly context: IExecuteFunctions,
		private readonly client: Client,
		private readonly alias: string | undefined,
	) {}

	static async begin(context: IExecuteFunctions, client: Client): Promise<ToolCall> {
		const session = await sessionOf(context);
		return new ToolCall(context, client, session && ALIAS_PREFIX + digest(String(session)));
	}

	/** This call's run, started on first need. */
	run(leaseMs: number): Promise<Run> {
		const { context } = this;
		// A worker gives the tool another mode than its execution has.
		const mode = executionOf(executionData(context))?.engine.mode;
		return (this.own ??= this.client.startRun({
			leaseMs,
			alias: this.alias ?? ALIAS_PREFIX,
			lapseReason: LAPSE_REASON,
			test: isEditorTest(context) || mode === 'manual',
		}));
	}

	async sessionRunIds(): Promise<string[]> {
		const runs = this.alias ? await this.client.listRuns() : [];
		return runs.filter(({ alias }) => alias === this.alias).map(({ id }) => id);
	}

	/** What the session's earlier calls still hold. */
	async held(): Promise<ResourceRef[]> {
		const ids = await this.sessionRunIds();
		return (await Promise.all(ids.map((id) => this.client.joinRun(id).held()))).flat();
	}

	/**
	 * The run of an earlier call that holds the resource, if that call was this session's or the caller
	 * names its run. To `change` what another session has taken is refused.
	 */
	async holderOf(
		{ queue, id }: ResourceRef,
		{ named, change }: { named?: string; change: boolean },
	): Promise<Run | undefined> {
		const { takenBy, locks } = await this.client.queue(queue).holdersOf(id);
		for (const runId of new Set([takenBy, locks.write?.runId, locks.read?.runId])) {
			const run = runId ? this.client.joinRun(runId) : undefined;
			const alias = (await run?.info())?.alias;
			if (!run || !alias?.startsWith(ALIAS_PREFIX)) continue;
			if (alias === this.alias || runId === named) {
				await run.renew();
				this.joined.set(run.id, run);
				return run;
			}
			if (change && runId === takenBy) {
				throw new QueueError(
					'locked',
					`Resource ${id} was taken in another session`,
					'Only the client that took it can change it. If that client opens a session for each call, have it pass the resource\'s "takenBy" to the field Taken By.',
				);
			}
		}
		return undefined;
	}

	/** The run of the session's earlier call that has a slot of this name. */
	async holderOfSlot(name: string): Promise<Run | undefined> {
		for (const id of await this.sessionRunIds()) {
			const run = this.client.joinRun(id);
			if (await run.hasSlot(name)) return this.joined.set(id, run).get(id);
		}
		return undefined;
	}

	/** What a call has got goes back at no cost if its caller never hears of it. */
	async end({ failed }: { failed: boolean }): Promise<void> {
		const own = await this.own?.catch(() => undefined);
		own?.stopRenewing();
		const isUnheard = failed || hasHungUp(this.context);
		for (const run of [...this.joined.values(), ...(own ? [own] : [])]) {
			try {
				if (run === own && isUnheard) await run.end({ outcome: 'abandoned' });
				else if ((await run.held()).length > 0 || (await run.hasSlot())) await run.renew();
				else await run.end();
			} catch (error) {
				warn(this.context, error);
			}
		}
	}
}
