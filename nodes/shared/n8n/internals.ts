// What this package takes from a node's context beyond n8n's published interfaces.
import { createRequire } from 'node:module';
import type {
	IExecuteFunctions,
	IExecuteWorkflowInfo,
	ExecuteWorkflowOptions,
	IRun,
	IRunExecutionData,
	ITriggerFunctions,
	IWorkflowBase,
	RelatedExecution,
	Workflow,
	WorkflowExecuteMode,
} from 'n8n-workflow';

export type AnyContext = IExecuteFunctions | ITriggerFunctions;

export interface AdditionalData {
	executionId?: string;
	/** Set when a parked execution has resumed. */
	restartExecutionId?: string;
	executionTimeoutTimestamp?: number;
	httpRequest?: Record<'query' | 'headers', Record<string, string | undefined>> & {
		res?: { destroyed: boolean; writableEnded: boolean };
	};
	rootExecutionMode?: WorkflowExecuteMode;
	getRunExecutionData(executionId: string): Promise<IRunExecutionData | undefined>;
	executeWorkflow(
		workflow: IExecuteWorkflowInfo,
		caller: AdditionalData,
		options: ExecuteWorkflowOptions,
	): Promise<unknown>;
	hooks: {
		handlers: {
			workflowExecuteBefore: Array<() => Promise<void>>;
			workflowExecuteResume?: Array<() => Promise<void>>;
			workflowExecuteAfter: Array<(run: IRun) => Promise<void>>;
		};
	};
}

/** What n8n-core's context classes and its engine both have. */
export interface Internals {
	additionalData: AdditionalData;
	runExecutionData: IRunExecutionData;
	mode: WorkflowExecuteMode;
}

type ContextInternals = Internals & { workflow: Workflow; runIndex: number };

export const internals = (context: AnyContext): ContextInternals =>
	context as unknown as ContextInternals;

/** Loads a module as the running n8n would. Throws outside n8n. */
export const requireFromN8n = (name: string): unknown =>
	createRequire(require.main?.filename ?? __filename)(name);

/** The same object for all nodes of an execution, until it ends or is parked. */
export const executionData = (context: IExecuteFunctions): IRunExecutionData =>
	internals(context).runExecutionData;

export const workflowOf = (context: AnyContext): Workflow => internals(context).workflow;

/** Counts a node's passes in a loop. Retry On Fail does not move it. */
export const runIndexOf = (context: IExecuteFunctions): number => internals(context).runIndex;

function wasStartedAs(context: IExecuteFunctions, ...modes: WorkflowExecuteMode[]): boolean {
	const { mode, additionalData } = internals(context);
	return modes.some((each) => each === mode || each === additionalData.rootExecutionMode);
}

/** Started from the editor, or by a workflow that was. */
export const isEditorTest = (context: IExecuteFunctions): boolean =>
	wasStartedAs(context, 'manual', 'evaluation');

/** Started by another execution's failure, or by a workflow that was. */
export const isErrorWorkflow = (context: IExecuteFunctions): boolean =>
	wasStartedAs(context, 'error');

/** The execution that called this one, or whose failure it handles. */
export function parentOf(context: IExecuteFunctions): RelatedExecution | undefined {
	const { mode, runExecutionData: data } = internals(context);
	if (data.parentExecution || mode !== 'error') return data.parentExecution;
	// n8n 2.14 names the failed execution only in the task of the Error Trigger.
	const failed = Object.values(data.resultData.runData).find(
		([task]) => task?.metadata?.parentExecution,
	);
	return failed && { ...failed[0].metadata!.parentExecution!, shouldResume: false };
}

export function timeoutAt(context: IExecuteFunctions): number {
	return internals(context).additionalData.executionTimeoutTimestamp ?? Infinity;
}

/**
 * `ended` goes before n8n's own handlers, so that no failure of theirs can skip it. `parked` goes
 * after them, when n8n has saved the execution and is sure to resume it.
 */
export function onLeaving(
	context: IExecuteFunctions,
	on: { ended: (run: IRun) => Promise<void>; parked: (until: Date) => Promise<void> },
): void {
	const handlers = internals(context).additionalData.hooks.handlers.workflowExecuteAfter;
	handlers.unshift(async (run) => (run.waitTill ? undefined : on.ended(run)));
	handlers.push(async (run) => (run.waitTill ? on.parked(new Date(run.waitTill)) : undefined));
}

export type ReadExecution = (executionId: string) => Promise<IRunExecutionData | undefined>;

/** Outside an execution, n8n gives a placeholder where its ID would be. */
export const isExecutionId = (id: string | undefined): boolean => /^\d+$/.test(id ?? '');

/** Reads from n8n's database. It keeps working after the context's own execution has ended. */
export function savedExecutions(context: AnyContext): ReadExecution {
	const { getRunExecutionData } = internals(context).additionalData;
	return async (id) => (isExecutionId(id) ? getRunExecutionData(id) : undefined);
}

/** The workflow that Execute Workflow would run for this ID. Undefined if it would fail. */
export async function publishedWorkflow(id: string): Promise<IWorkflowBase | undefined> {
	try {
		const n8n = requireFromN8n('../dist/workflow-execute-additional-data') as {
			getPublishedWorkflowData(workflow: IExecuteWorkflowInfo): Promise<IWorkflowBase>;
		};
		return await n8n.getPublishedWorkflowData({ id });
	} catch {
		return undefined;
	}
}
