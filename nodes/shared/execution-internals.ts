// All that this package takes from n8n beyond its published interfaces.
import { createRequire } from 'node:module';
import type {
	ExecutionError,
	IExecuteFunctions,
	INode,
	IRun,
	IRunExecutionData,
	ITriggerFunctions,
	Workflow,
	WorkflowExecuteMode,
} from 'n8n-workflow';

export type AnyContext = IExecuteFunctions | ITriggerFunctions;

interface AdditionalData {
	executionId?: string;
	executionTimeoutTimestamp?: number;
	rootExecutionMode?: WorkflowExecuteMode;
	getRunExecutionData(executionId: string): Promise<IRunExecutionData | undefined>;
	hooks: {
		handlers: {
			workflowExecuteBefore: Array<() => Promise<void>>;
			workflowExecuteResume?: Array<() => Promise<void>>;
			workflowExecuteAfter: Array<(run: IRun) => Promise<void>>;
		};
	};
}

/** What n8n-core's context classes and its engine both have. */
interface Internals {
	additionalData: AdditionalData;
	runExecutionData: IRunExecutionData;
	mode: WorkflowExecuteMode;
}

const internals = (context: AnyContext): Internals => context as unknown as Internals;

/** The same object for all nodes of an execution, until it ends or is parked. */
export const executionData = (context: IExecuteFunctions): IRunExecutionData =>
	internals(context).runExecutionData;

/** Started from the editor, or by a workflow that was. */
export function isEditorTest(context: IExecuteFunctions): boolean {
	const { mode, additionalData } = internals(context);
	return [mode, additionalData.rootExecutionMode].some(
		(each) => each === 'manual' || each === 'evaluation',
	);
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

/** Reads from n8n's database. It keeps working after the context's own execution has ended. */
export function savedExecutions(context: AnyContext): ReadExecution {
	return internals(context).additionalData.getRunExecutionData;
}

const running = new Map<string, IRunExecutionData>();

const subWorkflowErrors = new WeakMap<IRunExecutionData, ExecutionError>();

/** What ended an execution. n8n passes on a sub-workflow's error without its node. */
export function errorOf(data: IRunExecutionData): ExecutionError | undefined {
	const { error } = data.resultData;
	const inner = subWorkflowErrors.get(data);
	return inner && [error?.message, error?.description].includes(inner.message) ? inner : error;
}

function noteEnd(id: string, data: IRunExecutionData): void {
	if (running.get(id) === data) running.delete(id);
	const [caller, error] = [running.get(data.parentExecution?.executionId ?? ''), errorOf(data)];
	if (caller && error) subWorkflowErrors.set(caller, error);
}

/** The executions that called this one as a sub-workflow, nearest first. */
export async function callingExecutions(context: IExecuteFunctions): Promise<IRunExecutionData[]> {
	const callers: IRunExecutionData[] = [];
	for (let parent = executionData(context).parentExecution; parent;) {
		const { executionId } = parent;
		const data = running.get(executionId) ?? (await savedExecutions(context)(executionId));
		if (!data) break;
		callers.push(data);
		parent = data.parentExecution;
	}
	return callers;
}

export interface StartingExecution {
	id: string;
	data: IRunExecutionData;
	/** Runs `task` before any node does, with a context like the one that this node is given. */
	beforeNodes(nodeName: string, task: (context: IExecuteFunctions) => Promise<void>): void;
}

type Listener = (execution: StartingExecution) => void;
const LISTENER = Symbol.for('n8n-nodes-resource-queue.executionListener');

interface Engine extends Internals {
	[LISTENER]?: (workflow: Workflow, finished: Promise<unknown>) => void;
	abortController: AbortController;
	processRunExecutionData(workflow: Workflow): Promise<unknown>;
}

interface Core {
	WorkflowExecute: { prototype: Engine };
	ExecuteContext: new (workflow: Workflow, node: INode, ...rest: unknown[]) => IExecuteFunctions;
}

/**
 * Tells `listener` of each execution that starts or resumes in this process. n8n forgets a node's
 * handlers when it parks an execution and offers nodes no event for the resume, so this wraps the
 * engine's entry point. The wrapper changes neither its arguments nor its result.
 */
export function onExecutionStart(listener: Listener): void {
	let core: Core;
	try {
		core = createRequire(require.main?.filename ?? __filename)('n8n-core') as Core;
	} catch {
		// Loaded outside n8n, where there are no executions.
		return;
	}
	const engine = core.WorkflowExecute.prototype;
	// After an update of the package, the new listener replaces the old one in the same wrapper.
	if (!engine[LISTENER]) wrap(engine);
	engine[LISTENER] = function (this: Engine, workflow, finished) {
		const { additionalData, runExecutionData: data, mode, abortController } = this;
		const id = additionalData.executionId ?? '';
		const ended = (): void => noteEnd(id, data);
		running.set(id, data);
		finished.then(ended, ended);

		const beforeNodes: StartingExecution['beforeNodes'] = (nodeName, task) => {
			const node = workflow.nodes[nodeName];
			const input = { main: [[]] };
			const source = { node, data: input, source: null };
			const place = [additionalData, mode, data, 0, [], input, source, [], abortController.signal];
			const run = (): Promise<void> => task(new core.ExecuteContext(workflow, node, ...place));
			// n8n calls one or the other, depending on where the execution resumes.
			additionalData.hooks.handlers.workflowExecuteBefore.push(run);
			additionalData.hooks.handlers.workflowExecuteResume?.push(run);
		};
		listener({ id, data, beforeNodes });
	};
}

function wrap(engine: Engine): void {
	const start = engine.processRunExecutionData;
	engine.processRunExecutionData = function (this: Engine, workflow) {
		// The engine awaits before it calls a handler, so the listener is in time to add some.
		const finished = start.call(this, workflow);
		try {
			this[LISTENER]?.(workflow, finished);
		} catch (error) {
			// No fault of ours may stop other people's workflows.
			process.emitWarning(error as Error);
		}
		return finished;
	};
}
