// A sub-execution that uses a caller's run is cancelled with it, and passes its slots up when it ends.
import type { IExecuteFunctions } from 'n8n-workflow';
import type { Client } from '../../../lib';
import { retainClient } from '../clients';
import { noteParkedCall } from './calls';
import { executionOf, type Execution } from './engine';
import { executionData, onLeaving } from './internals';
import { memoryOf, type RememberedRun } from './memory';
import { cancelWhenOver, warn } from './run';
import { executionUnderWay } from './under-way';

/** The IDs of the runs that an execution is a branch of, in this stay. */
const served = new WeakMap<Execution, Set<string>>();

/** Cancels the execution when a run that is not its own ends. */
export function followCaller(context: IExecuteFunctions, client: Client, runId: string): void {
	const [unwatch, release] = [cancelWhenOver(context, client.joinRun(runId)), retainClient(client)];
	executionOf(executionData(context))!.onLeaving(() => [unwatch(), release()]);
}

/** A retry calls a failed sub-workflow again, which then gets its own. */
function forgetGotIn(executionId: string, { slots = {}, held = {} }: RememberedRun): void {
	for (const got of [slots, held])
		for (const [key, { path }] of Object.entries(got))
			if (path?.includes(executionId)) delete got[key];
}

export function serveAsBranch(
	context: IExecuteFunctions,
	client: Client,
	run: RememberedRun,
	path: string[],
): void {
	const execution = executionOf(executionData(context))!;
	const runIds = served.get(execution) ?? new Set();
	if (runIds.has(run.runId)) return;
	served.set(execution, runIds.add(run.runId));

	const memory = memoryOf(context);
	const callers = (memory.callers ??= []);
	let caller = callers.find((each) => each.run.runId === run.runId);
	if (!caller) callers.push((caller = { run, via: '', tied: true, heldAny: false }));
	Object.assign(caller, { path, guards: true });
	memory.calledAs ??= execution.id;
	followCaller(context, client, run.runId);

	const release = retainClient(client);
	// Its caller may not have been followed yet when it made the call.
	const parent = executionUnderWay(execution.data.parentExecution?.executionId);
	onLeaving(context, {
		async ended({ status }) {
			if (status !== 'success') forgetGotIn(execution.id, run);
			const ending = client.joinRun(run.runId).branch(path).end();
			await ending.catch((error) => warn(context, error)).finally(release);
		},
		async parked() {
			if (parent) noteParkedCall(parent, execution.id);
			release();
		},
	});
}
