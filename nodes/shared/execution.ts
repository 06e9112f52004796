// Ties a run of the library to an n8n execution, from its first need to its real end.
import type { IExecuteFunctions, IRunExecutionData } from 'n8n-workflow';
import type { Actor, Client, Run } from '../../lib';
import { hasCode, messageOf, QueueError } from '../../lib/model/errors';
import { acquireClientFor, retainClient } from './clients';
import { REDIS_CREDENTIAL } from './connection';
import {
	executionData,
	isEditorTest,
	onExecutionStart,
	onLeaving,
	timeoutAt,
} from './execution-internals';
import { memoryOf, runsIn, type RememberedRun } from './execution-memory';
import { outcomeOfRun } from './execution-outcome';
import { parkingNote, watchWhileAnyIsParked } from './execution-parking';

/** An execution has one run for each Redis and namespace that it uses. */
const bound = new WeakMap<IRunExecutionData, Map<Client['store'], Promise<Run>>>();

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
		bind(context, client, false, () =>
			client.as(actorOf(context)).startRun({ test: isEditorTest(context) }),
		)
	);
}

/** Like `runOf`, but starts none. */
export function existingRunOf(
	context: IExecuteFunctions,
	client: Client,
): Promise<Run> | undefined {
	const current = bound.get(executionData(context))?.get(client.store);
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
 * Makes a run that was started elsewhere this execution's, and renews its lease from here. Throws
 * `runEnded` if the run did not last until now.
 */
export function adoptRun(
	context: IExecuteFunctions,
	client: Client,
	runId: string,
	{ freeSlotWhenParked = false } = {},
): Promise<Run> {
	return bind(context, client, freeSlotWhenParked, async () => {
		const run = client.joinRun(runId);
		run.keepAlive((await run.bind(actorOf(context))).leaseMs);
		return run;
	});
}

/** Says in the editor what a test run does with the resources that it gets. */
export function hintAtTestRun(context: IExecuteFunctions): void {
	if (!isEditorTest(context)) return;
	context.addExecutionHints({
		message:
			'This is a test run. When it ends, resources go back to the queue with all their attempts, ' +
			'unless a Complete or Fail node has closed them.',
		location: 'outputPane',
	});
}

function rejoin(context: IExecuteFunctions, client: Client, parked: RememberedRun): Promise<Run> {
	return bind(context, client, parked.freeSlotWhenParked, async () => {
		const run = client.as(actorOf(context)).joinRun(parked.runId);
		// An ended run refuses each change by itself. One that stays parked can still be ended.
		await run.resume().catch((error) => warn(context, error));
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
	const runs = bound.get(data) ?? new Map<Client['store'], Promise<Run>>();
	const release = retainClient(client);
	const opening = open().then((run) => remember(context, run, freeSlotWhenParked));
	bound.set(data, runs.set(client.store, opening));
	opening.catch(() => {
		runs.delete(client.store);
		release();
	});

	const leave = async (settle: (run: Run) => Promise<unknown>): Promise<void> => {
		const run = await opening.catch(() => undefined);
		if (run) await settle(run).catch((error) => warn(context, error));
		release();
	};
	onLeaving(context, {
		ended(result) {
			// Judged at once: after a stop, the node that was cut short adds an error of its own.
			const outcome = outcomeOfRun(result, timeoutAt(context));
			return leave((run) => run.end(outcome));
		},
		parked: (until) =>
			leave(async (run) => {
				const note = parkingNote(context);
				await run
					.park({ until: until.getTime(), freeSlot: freeSlotWhenParked, note })
					.finally(() => watchWhileAnyIsParked(context, client));
			}),
	});
	return opening;
}

function remember(context: IExecuteFunctions, run: Run, freeSlotWhenParked: boolean): Run {
	const { runs } = memoryOf(context);
	if (runs.some(({ runId }) => runId === run.id)) return run;
	runs.push({
		runId: run.id,
		executionId: context.getExecutionId(),
		nodeName: context.getNode().name,
		credentialId: credentialIdOf(context),
		freeSlotWhenParked,
	});
	return run;
}

function credentialIdOf(context: IExecuteFunctions): string {
	return context.getNode().credentials?.[REDIS_CREDENTIAL]?.id ?? '';
}

function warn(context: IExecuteFunctions, error: unknown): void {
	if (hasCode(error, 'runEnded')) return;
	context.logger.warn(
		`Resource Queue could not update the run of execution ${context.getExecutionId()}: ${messageOf(error)}`,
	);
}

// A parked execution may resume in any process, and go on to its end with none of our nodes.
onExecutionStart(({ id, data, beforeNodes }) => {
	for (const parked of runsIn(data)) {
		if (parked.executionId !== id) continue;
		beforeNodes(parked.nodeName, async (context) => {
			try {
				const { client, release } = await acquireClientFor(context);
				await existingRunOf(context, client)?.finally(release);
			} catch (error) {
				warn(context, error);
			}
		});
	}
});
