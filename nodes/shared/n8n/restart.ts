// An execution that goes on from saved data must first make sure of its resources.
import type { IExecuteFunctions, INode } from 'n8n-workflow';
import type { Client, Run } from '../../../lib';
import { QueueError } from '../../../lib/model/errors';
import { acquireClientFor, retainClient } from '../clients';
import { REDIS_CREDENTIAL } from '../connection';
import { explain, toNodeError } from '../errors';
import type { Execution } from './engine';
import { heldBy, openMemory, rememberedRunOf, type RememberedRun } from './memory';
import { abandon, cancelWhenOver, existingRunOf, runOf, warn } from './run';

const RETRY_ADVICE =
	'Look at the resource in the console. To do its work again, put it back in the queue there.';

/** The run's own node may be in a calling workflow, or renamed since. */
function nodeFor(
	{ workflow }: Execution,
	{ nodeName, nodeType, credentialId }: RememberedRun,
): INode {
	const type = nodeType ?? workflow.nodes[nodeName].type;
	const credentials = { [REDIS_CREDENTIAL]: { id: credentialId, name: '' } };
	return {
		id: '',
		name: nodeName,
		type,
		typeVersion: 1,
		position: [0, 0],
		parameters: {},
		credentials,
	};
}

async function withClient(
	execution: Execution,
	run: RememberedRun,
	work: (context: IExecuteFunctions, client: Client) => Promise<unknown>,
): Promise<void> {
	const context = execution.contextFor(nodeFor(execution, run));
	const { client, release } = await acquireClientFor(context);
	await work(context, client).finally(release);
}

async function followCaller(
	execution: Execution,
	context: IExecuteFunctions,
	client: Client,
	id: string,
): Promise<void> {
	const run = client.joinRun(id);
	const [unwatch, release] = [cancelWhenOver(context, run), retainClient(client)];
	execution.onLeaving(() => [unwatch(), release()]);
	if (!(await run.info())) execution.cancel();
}

/** A parked execution may resume in any process, and go on to its end with none of our nodes. */
async function resume(execution: Execution): Promise<void> {
	const { runs, callers = [] } = openMemory(execution.data);
	const tied = callers.filter((caller) => caller.tied).map(({ run }) => run);
	for (const run of [...runs.filter(({ executionId }) => executionId === execution.id), ...tied]) {
		await withClient(execution, run, async (context, client) =>
			tied.includes(run)
				? followCaller(execution, context, client, run.runId)
				: existingRunOf(context, client),
		).catch((error) => warn(execution.contextFor(nodeFor(execution, run)), error));
	}
}

/** n8n's Retry goes on from the node that failed, when the queue may long have had the work done. */
async function retake(execution: Execution): Promise<void> {
	const memory = openMemory(execution.data);
	const failedRuns = memory.runs;
	const started: Run[] = [];
	memory.runs = [];
	for (const failed of failedRuns.filter((run) => heldBy(run).length > 0)) {
		await withClient(execution, failed, async (context, client) => {
			const run = await runOf(context, client);
			started.push(run);
			await run.retake(failed.runId, heldBy(failed));
			Object.assign(rememberedRunOf(context, client)!, {
				held: { ...failed.held },
				trigger: failed.trigger,
			});
		}).catch(async (error: unknown) => {
			memory.runs = failedRuns;
			await Promise.allSettled(started.map(abandon));
			const problem = error instanceof QueueError ? error.problem : explain(error);
			return refuse(execution, failed, problem, RETRY_ADVICE);
		});
	}
}

function refuse(
	execution: Execution,
	run: RememberedRun,
	problem: string,
	fix: string,
): Promise<never> {
	const error = new QueueError(
		'conflict',
		`The retry was stopped before any node ran. ${problem}`,
		fix,
	);
	return Promise.reject(toNodeError(nodeFor(execution, run), error));
}

export function guardRestart(execution: Execution): void {
	const { runs, calledAs, callers = [] } = openMemory(execution.data);
	const madeIn = calledAs ?? runs.at(-1)?.executionId ?? execution.id;
	if (madeIn === execution.id) return execution.beforeNodes(() => resume(execution));

	execution.beforeNodes(async () => {
		const worksFor = callers.find(({ tied, heldAny }) => tied && heldAny);
		if (worksFor) {
			const problem = 'This sub-workflow worked on resources of the execution that called it';
			return refuse(
				execution,
				worksFor.run,
				problem,
				'Retry that execution, which takes them again first.',
			);
		}
		await retake(execution);
		Object.assign(openMemory(execution.data), { calledAs: undefined, callers: [] });
	});
}
