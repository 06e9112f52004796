// Ties a run of the library to an n8n execution, from its first need to its real end.
import type { IExecuteFunctions, IRun, IRunExecutionData } from 'n8n-workflow';
import type { Actor, Client, EndRunInput, Resource, Run } from '../../../lib';
import { hasCode, invalidInput, messageOf, QueueError } from '../../../lib/model/errors';
import { keepRunWith, retainClient } from '../clients';
import { credentialIdOf } from './begun-run';
import { errandsOf, hasErrands } from './calls';
import { executionOf } from './engine';
import {
	executionData,
	internals,
	isEditorTest,
	isErrorWorkflow,
	onLeaving,
	timeoutAt,
	workflowOf,
	type AnyContext,
} from './internals';
import { memoryOf, runsIn, type RememberedRun } from './memory';
import { endingOf, outcomeOfRun } from './outcome';
import { parkingNote, standInRunId, watchWhileAnyIsParked } from './parking';

/** An execution has one run for each Redis and namespace that it uses. */
const bound = new WeakMap<IRunExecutionData, Map<Client['connection'], Promise<Run>>>();
const watches = new WeakMap<Run, () => void>();

const cannotFollow = (): QueueError =>
	invalidInput(
		'Resources cannot be taken, locked or changed here, because n8n would not say when the execution ends. That is so on Engine 2.0',
		'Turn Engine 2.0 off for this workflow. If it is off, update Resource Queue to a version for this n8n.',
	);

/** For the trigger, which starts runs before there is an execution to check. */
export function assertEngineIsFollowed(context: AnyContext): void {
	const { engineType } = workflowOf(context).settings as { engineType?: string };
	if (engineType === 'v2') throw cannotFollow();
}

export function actorOf(context: IExecuteFunctions): Actor {
	const { id, name } = context.getWorkflow();
	return {
		type: 'workflow',
		name: name || 'Unsaved workflow',
		workflowId: id,
		executionId: context.getExecutionId(),
		instanceUrl: context.getInstanceBaseUrl(),
	};
}

/** This execution's run, started on first need. It ends or parks when the execution does. */
export function runOf(context: IExecuteFunctions, client: Client): Promise<Run> {
	return (
		existingRunOf(context, client) ??
		bind(context, client, false, () => begin(context, client.as(actorOf(context))))
	);
}

/** A sub-workflow may have started a run for this execution while it was parked. */
async function begin(context: IExecuteFunctions, client: Client): Promise<Run> {
	if (internals(context).additionalData.restartExecutionId) {
		const id = standInRunId(parkingNote(context), client.actor, executionData(context));
		const run = client.joinRun(id);
		if (await run.info()) return run.resume().then(() => run);
	}
	return client.startRun({
		test: isEditorTest(context),
		errorHandler: isErrorWorkflow(context) || undefined,
		inExecution: true,
	});
}

/** Like `runOf`, but starts none. */
export function existingRunOf(
	context: IExecuteFunctions,
	client: Client,
): Promise<Run> | undefined {
	const current = bound.get(executionData(context))?.get(client.connection);
	if (current) return current;
	const remembered = runsIn(executionData(context));
	if (remembered.length === 0) return undefined;
	const [executionId, credentialId] = [context.getExecutionId(), credentialIdOf(context)];
	const parked = remembered.find(
		(run) => run.executionId === executionId && run.credentialId === credentialId,
	);
	return parked && rejoin(context, client, parked);
}

/**
 * Makes a run that was started elsewhere this execution's, and renews its lease from here. Gives
 * those of its resources that it still has. Throws `runEnded` if the run did not last until now.
 */
export async function adoptRun(
	context: IExecuteFunctions,
	client: Client,
	launch: { runId: string; resources: Resource[] },
	{ freeSlotWhenParked = false } = {},
): Promise<{ run: Run; resources: Resource[] }> {
	let resources: Resource[] = [];
	const run = await bind(context, client, freeSlotWhenParked, async () => {
		const joined = client.joinRun(launch.runId);
		const begun = await joined.begin(actorOf(context), launch.resources);
		joined.keepAlive(begun.info.leaseMs);
		resources = begun.resources;
		return joined;
	});
	return { run, resources };
}

/** Says in the editor what a test run does with the resources that it gets. */
export function hintAtTestRun(context: IExecuteFunctions): void {
	if (!isEditorTest(context)) return;
	context.addExecutionHints({
		message:
			'This is a test run. It gets each resource once. When it ends, their locks and statuses are ' +
			'as before, unless a node such as Complete, Fail or Split has closed them.',
		location: 'outputPane',
	});
}

/** An execution whose run is over would do work that has gone to another. */
export function cancelExecution(context: IExecuteFunctions): void {
	context.logger.warn(
		`Resource Queue cancels execution ${context.getExecutionId()}, because its run was stopped, lost its lease or had its resources or a slot taken away`,
	);
	executionOf(executionData(context))?.cancel();
}

/** Cancels the execution when the run ends, until the returned function is called. */
export function cancelWhenOver(context: IExecuteFunctions, run: Run): () => void {
	const cancel = (): void => cancelExecution(context);
	const unwatch = run.watch();
	run.signal.addEventListener('abort', cancel);
	executionOf(executionData(context))?.checks.push(() => run.confirmLease());
	return () => {
		run.signal.removeEventListener('abort', cancel);
		unwatch();
	};
}

function end(run: Run, ending: EndRunInput): Promise<boolean> {
	watches.get(run)?.();
	return run.end(ending);
}

/** Ends a run before its execution, at no cost to its resources. */
export const abandon = (run: Run): Promise<boolean> => end(run, { outcome: 'abandoned' });

function rejoin(context: IExecuteFunctions, client: Client, parked: RememberedRun): Promise<Run> {
	return bind(context, client, parked.freeSlotWhenParked, async () => {
		const run = client.as(actorOf(context)).joinRun(parked.runId);
		// One that stays parked because Redis is away can still be ended.
		await run
			.resume()
			.catch((error) =>
				hasCode(error, 'runEnded') ? cancelExecution(context) : warn(context, error),
			);
		return run;
	});
}

function bind(
	context: IExecuteFunctions,
	client: Client,
	freeSlotWhenParked: boolean,
	open: () => Promise<Run>,
): Promise<Run> {
	// n8n has already announced the end of a cancelled execution, so nothing would end this run.
	if (context.getExecutionCancelSignal()?.aborted) {
		return Promise.reject(
			new QueueError('cancelled', 'The execution was stopped', 'Run the workflow again.'),
		);
	}
	const data = executionData(context);
	if (!executionOf(data)) return Promise.reject(cannotFollow());
	const runs = bound.get(data) ?? new Map<Client['connection'], Promise<Run>>();
	const release = retainClient(client);
	let remembered: RememberedRun;
	const opening = open().then((run) => {
		remembered = remember(context, client, run, freeSlotWhenParked);
		watches.set(run, cancelWhenOver(context, run));
		return run;
	});
	bound.set(data, runs.set(client.connection, opening));
	opening.catch(() => {
		runs.delete(client.connection);
		release();
	});

	const leave = async (settle: (run: Run) => Promise<unknown>): Promise<void> => {
		const run = await opening.catch(() => undefined);
		if (run) await settle(run).catch((error) => warn(context, error));
		release();
	};
	const park = async (run: Run, parking: { until?: number; awaits?: string[] }): Promise<void> => {
		watches.get(run)?.();
		await run
			.park({ ...parking, freeSlot: freeSlotWhenParked, note: parkingNote(context) })
			.finally(() => watchWhileAnyIsParked(context, client));
	};
	const finish = async (run: Run, own: EndRunInput): Promise<unknown> => {
		const errands = await errandsOf(remembered);
		const outcomes = [own, ...errands.map(({ ending }) => ending)];
		const failure = outcomes.find((each) => each && each.outcome !== 'succeeded');
		const awaits = [
			...(remembered.awaits ?? []),
			...errands.filter(({ ending }) => !ending).map(({ id }) => id),
		];
		if (!failure && awaits.length > 0) return park(run, { awaits });
		return end(run, endingOf(failure ?? own, data, workflowOf(context), remembered));
	};
	onLeaving(context, {
		async ended(result: IRun) {
			// Judged at once: after a stop, the node that was cut short adds an error of its own.
			const outcome = outcomeOfRun(result, timeoutAt(context));
			const leaving = leave((run) => finish(run, outcome));
			// The run waits for the sub-workflows that the execution did not wait for.
			if (!hasErrands(remembered)) await leaving;
		},
		parked: (until) => leave((run) => park(run, { until: until.getTime() })),
	});
	return opening;
}

export function describeRun(
	context: IExecuteFunctions,
	client: Client,
	run: Run,
	freeSlotWhenParked: boolean,
): RememberedRun {
	return {
		runId: run.id,
		executionId: context.getExecutionId(),
		nodeName: context.getNode().name,
		nodeType: context.getNode().type,
		credentialId: credentialIdOf(context),
		place: client.connection.place,
		freeSlotWhenParked,
	};
}

function remember(
	context: IExecuteFunctions,
	client: Client,
	run: Run,
	freeSlotWhenParked: boolean,
): RememberedRun {
	const { runs } = memoryOf(context);
	const earlier = runs.find(({ runId }) => runId === run.id);
	const described = describeRun(context, client, run, freeSlotWhenParked);
	const remembered = Object.assign(earlier ?? {}, described);
	keepRunWith(remembered, client);
	if (!earlier) runs.push(remembered);
	return remembered;
}

export function warn(context: IExecuteFunctions, error: unknown): void {
	if (hasCode(error, 'runEnded')) return;
	const id = context.getExecutionId();
	context.logger.warn(
		`Resource Queue could not update the run of ${id ? `execution ${id}` : 'a tool call'}: ${messageOf(error)}`,
	);
}
