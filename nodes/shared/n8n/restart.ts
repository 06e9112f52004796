// An execution that goes on from saved data must first make sure of its resources.
import type { IExecuteFunctions, INode } from 'n8n-workflow';
import type { Client, Run } from '../../../lib';
import { hasCode, QueueError } from '../../../lib/model/errors';
import { acquireClientFor, keepRunWith } from '../clients';
import { REDIS_CREDENTIAL } from '../connection';
import { explain, toNodeError } from '../errors';
import { followCaller, serveAsBranch } from './branches';
import { follow } from './calls';
import type { Execution } from './engine';
import {
	heldBy,
	isGuarded,
	memoryIn,
	openMemory,
	rememberedRunOf,
	type CallerRun,
	type RememberedRun,
} from './memory';
import { hasEnded } from './outcome';
import { abandon, existingRunOf, runOf, warn } from './run';
import { readExecutionRows } from './services';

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

async function rejoin(execution: Execution, run: RememberedRun, caller?: CallerRun): Promise<void> {
	await withClient(execution, run, async (context, client) => {
		if (!caller) return existingRunOf(context, client);
		keepRunWith(run, client);
		if (caller.path) serveAsBranch(context, client, run, caller.path);
		else followCaller(context, client, run.runId);
		return (await client.joinRun(run.runId).info()) ?? execution.cancel();
	}).catch((error) => warn(execution.contextFor(nodeFor(execution, run)), error));
}

/** A parked execution may resume in any process, and go on to its end with none of our nodes. */
async function resume(execution: Execution): Promise<void> {
	const { runs, callers = [] } = openMemory(execution.data);
	for (const run of runs.filter(({ executionId }) => executionId === execution.id))
		await rejoin(execution, run);
	for (const caller of callers.filter(({ tied }) => tied))
		await rejoin(execution, caller.run, caller);
}

/** Goes on with a run that a sub-execution was a branch of. */
async function inherit(execution: Execution, from: CallerRun, siblings: string[]): Promise<void> {
	follow(execution);
	const memory = openMemory(execution.data);
	const isOwn = from.run.executionId === execution.id;
	const known = [...memory.runs, ...(memory.callers ?? []).map(({ run }) => run)];
	const run = known.find(({ runId }) => runId === from.run.runId) ?? from.run;
	run.held = { ...run.held, ...from.run.held };
	run.slots = { ...from.run.slots, ...run.slots };
	if (siblings.length > 1) run.awaits = [...new Set([...(run.awaits ?? []), ...siblings])];
	if (isOwn && !known.includes(run)) memory.runs.push(run);
	await rejoin(execution, run, isOwn ? undefined : { ...from, path: from.path!.slice(0, -1) });
}

/** What its sub-workflows have got while it was parked is known only from their records. */
export function inheritFromParkedCalls(execution: Execution): void {
	const { additionalData } = execution.engine;
	const metadata = execution.data.executionData?.nodeExecutionStack[0]?.metadata;
	const ids = (metadata as { waitingChildExecutionIds?: string[] })?.waitingChildExecutionIds;
	if (!ids || !additionalData.restartExecutionId) return;
	const inheritAll = async (): Promise<void> => {
		for (const [id, { status }] of await readExecutionRows(ids)) {
			const record = hasEnded(status) ? await additionalData.getRunExecutionData(id) : undefined;
			for (const caller of (record && memoryIn(record)?.callers) ?? [])
				if (caller.path) await inherit(execution, caller, ids);
		}
	};
	// No fault of ours may stop other people's workflows.
	execution.beforeNodes(() => inheritAll().catch((error: Error) => process.emitWarning(error)));
}

async function acquireAgain(
	context: IExecuteFunctions,
	run: Run,
	{ slots: all = {} }: RememberedRun,
): Promise<void> {
	const signal = context.getExecutionCancelSignal();
	for (const key of Object.keys(all).sort()) {
		const { name, slots, waitMs } = all[key];
		await run.acquire(name, { slots, waitMs, signal });
	}
}

/** n8n's Retry goes on from the node that failed, when the queue may long have had the work done. */
async function retake(execution: Execution): Promise<void> {
	const memory = openMemory(execution.data);
	const failedRuns = memory.runs;
	const started: Run[] = [];
	memory.runs = [];
	for (const failed of failedRuns.filter((run) => heldBy(run).length > 0 || isGuarded(run))) {
		await withClient(execution, failed, async (context, client) => {
			const run = await runOf(context, client);
			started.push(run);
			await acquireAgain(context, run, failed);
			await run.retake(failed.runId, heldBy(failed));
			Object.assign(rememberedRunOf(context, client)!, {
				held: { ...failed.held },
				slots: { ...failed.slots },
				trigger: failed.trigger,
			});
		}).catch(async (error: unknown) => {
			memory.runs = failedRuns;
			await Promise.allSettled(started.map(abandon));
			const problem = error instanceof QueueError ? error.problem : explain(error);
			const fix = hasCode(error, 'timeout') ? 'Retry it again later.' : RETRY_ADVICE;
			return refuse(execution, failed, problem, fix);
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
		const worksFor = callers.find(({ tied, heldAny, guards }) => (tied && heldAny) || guards);
		if (worksFor) {
			const problem =
				'This sub-workflow worked with resources or slots of the execution that called it';
			return refuse(
				execution,
				worksFor.run,
				problem,
				'Retry that execution, which takes them again first.',
			);
		}
		await retake(execution);
		Object.assign(openMemory(execution.data), { calledAs: undefined, callers: [], askedFor: {} });
	});
}
