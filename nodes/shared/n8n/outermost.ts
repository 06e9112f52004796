// Slots and borrowed resources belong to the run of the outermost execution that waits for this one.
// That execution may have none of our nodes, and may be parked while a sub-workflow goes on.
import type { IExecuteFunctions, IRunExecutionData, WorkflowExecuteMode } from 'n8n-workflow';
import type { Client, Run } from '../../../lib';
import { DEFAULTS } from '../../../lib/model/limits';
import { keepRunWith } from '../clients';
import { serveAsBranch } from './branches';
import { follow } from './calls';
import { readWorkflows } from './database';
import { executionOf, type Execution } from './engine';
import { executionData, savedExecutions } from './internals';
import { memoryOf, rememberedRunOf, runsIn, type RememberedRun } from './memory';
import { hasEnded } from './outcome';
import { parkingNote, standInRunId, watchWhileAnyIsParked } from './parking';
import { actorOf, describeRun, runOf } from './run';
import { readExecutionRows } from './services';
import { executionUnderWay } from './under-way';

export interface Outermost {
	run: Run;
	remembered: RememberedRun;
	/** The IDs of the sub-executions from the outermost down to this one. Empty if it is that one. */
	path: string[];
}

interface Level {
	id: string;
	workflowId: string;
	mode: WorkflowExecuteMode;
	data: IRunExecutionData | undefined;
	/** Set if it runs in this process. */
	execution?: Execution;
}

function levelOf(execution: Execution): Level {
	const { id, workflow, engine, data } = execution;
	return { id, workflowId: workflow.id, mode: engine.mode, data, execution };
}

/** The execution that has called this one and still waits for it. */
async function callerOf(context: IExecuteFunctions, level: Level): Promise<Level | undefined> {
	const parent = level.data?.parentExecution;
	if (level.mode !== 'integrated' || !parent || parent.shouldResume === false) return undefined;
	const id = parent.executionId;
	const hasParked = !level.execution || level.execution.engine.additionalData.restartExecutionId;
	const here = executionUnderWay(id);
	if (here?.canBeFollowed && !hasParked) return levelOf(here);
	const row = (await readExecutionRows([id])).get(id);
	// n8n resumes a caller when the first of its parked sub-workflows ends, and leaves the others be.
	if (!row || (hasParked ? row.status !== 'waiting' : hasEnded(row.status))) return undefined;
	return { ...row, id, data: await savedExecutions(context)(id) };
}

/** Outermost first, and this execution last. */
async function findLevels(context: IExecuteFunctions, own: Execution): Promise<Level[]> {
	const levels: Level[] = [];
	for (let level: Level | undefined = levelOf(own); level; level = await callerOf(context, level))
		levels.unshift(level);
	return levels;
}

/** It is parked from the start, so that the end of its execution is watched for. */
async function startStandIn(
	context: IExecuteFunctions,
	client: Client,
	{ id, workflowId, mode, data }: Level,
): Promise<RememberedRun> {
	const name = (await readWorkflows([workflowId]))?.get(workflowId)?.name ?? 'Unsaved workflow';
	const note = parkingNote(context);
	const run = client
		.as({ ...actorOf(context), name, workflowId, executionId: id })
		.joinRun(standInRunId(note, { workflowId, executionId: id }, data));
	const test = mode === 'manual' || mode === 'evaluation';
	const errorHandler = mode === 'error' || undefined;
	await run.start({ leaseMs: DEFAULTS.leaseMs, test, errorHandler, inExecution: true }, false);
	await run.park({ note });
	watchWhileAnyIsParked(context, client);
	return { ...describeRun(context, client, run, false), executionId: id };
}

async function runOfOutermost(
	context: IExecuteFunctions,
	client: Client,
	outermost: Level,
): Promise<Omit<Outermost, 'path'>> {
	if (outermost.execution) {
		follow(outermost.execution);
		const itsContext = outermost.execution.contextFor(context.getNode());
		const run = await runOf(itsContext, client);
		return { run, remembered: rememberedRunOf(itsContext, client)! };
	}
	const known = [
		...(memoryOf(context).callers ?? []).map(({ run }) => run),
		...(outermost.data ? runsIn(outermost.data) : []),
	].find((run) => run.executionId === outermost.id && run.place === client.connection.place);
	const remembered = known ?? (await startStandIn(context, client, outermost));
	keepRunWith(remembered, client);
	const { actor = client.actor } = (await client.joinRun(remembered.runId).info()) ?? {};
	return { run: client.as(actor).joinRun(remembered.runId), remembered };
}

/** Starts that run if there is none, and has every execution on the way to it work for it. */
export async function outermostRunOf(
	context: IExecuteFunctions,
	client: Client,
): Promise<Outermost> {
	const own = executionOf(executionData(context));
	const [outermost, ...subs] = own ? await findLevels(context, own) : [];
	if (subs.length === 0) {
		const run = await runOf(context, client);
		return { run, remembered: rememberedRunOf(context, client)!, path: [] };
	}
	const { run, remembered } = await runOfOutermost(context, client, outermost);
	const path = subs.map(({ id }) => id);
	subs.forEach(({ execution }, depth) => {
		if (!execution) return;
		follow(execution);
		const itsContext = execution.contextFor(context.getNode());
		serveAsBranch(itsContext, client, remembered, path.slice(0, depth + 1));
	});
	return { run, remembered, path };
}
