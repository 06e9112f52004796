// n8n tells nodes nothing when an execution resumes or is retried, and lets none cancel it. So this
// file wraps the engine's entry point. An execution that nobody subscribes to runs unchanged.
import type {
	ExecuteWorkflowOptions,
	IExecuteData,
	IExecuteFunctions,
	INode,
	INodeExecutionData,
	IRun,
	IRunExecutionData,
	Workflow,
} from 'n8n-workflow';
import { requireFromN8n, type Internals } from './internals';

export type Outputs = Array<INodeExecutionData[] | null> | null | undefined;
type Finishing = Promise<IRun> & { cancel(): void };

const LISTENER = Symbol.for('n8n-nodes-resource-queue.executionListener');

interface Engine extends Internals {
	[LISTENER]?: (workflow: Workflow, finishing: Finishing) => void;
	abortController: AbortController;
	processRunExecutionData(workflow: Workflow): Finishing;
	runNode(
		workflow: Workflow,
		step: IExecuteData,
		data: IRunExecutionData,
		runIndex: number,
		...rest: unknown[]
	): Promise<unknown>;
	assignPairedItems(outputs: Outputs, step: IExecuteData): Outputs;
}

interface Core {
	WorkflowExecute: { prototype: Engine };
	ExecuteContext: new (workflow: Workflow, node: INode, ...rest: unknown[]) => IExecuteFunctions;
}

const FOLLOWED = Symbol.for('n8n-nodes-resource-queue.followed');
type Followed = WeakMap<IRunExecutionData, Execution>;

/** Global, so that after an update of the package its new nodes find the executions under way. */
const followed = ((globalThis as { [FOLLOWED]?: Followed })[FOLLOWED] ??=
	new WeakMap()) as Followed;

/** Undefined for an execution that is not followed. */
export const executionOf = (data: IRunExecutionData): Execution | undefined => followed.get(data);

/** One stay of an execution in this process, from its start or resume to its end or parking. */
export class Execution {
	readonly id: string;
	readonly data: IRunExecutionData;
	/** Each is awaited before every node, and may cancel the execution. */
	readonly checks: Array<() => Promise<void>> = [];
	private readonly dependants = new Set<Execution>();
	/** The node under way, with its input. */
	step: IExecuteData | undefined;
	runIndex = 0;
	hasLeft = false;
	private isCancelled = false;

	constructor(
		private readonly core: Core,
		readonly engine: Engine,
		readonly workflow: Workflow,
		readonly finishing: Finishing,
	) {
		this.id = engine.additionalData.executionId ?? '';
		this.data = engine.runExecutionData;
	}

	/** Whether this n8n has every part that following relies on. */
	get canBeFollowed(): boolean {
		const { runNode, assignPairedItems, abortController, additionalData } = this.engine;
		const handlers = additionalData.hooks?.handlers;
		return (
			[runNode, assignPairedItems, this.finishing.cancel, this.core.ExecuteContext].every(
				(part) => typeof part === 'function',
			) &&
			[handlers?.workflowExecuteBefore, handlers?.workflowExecuteAfter].every(Array.isArray) &&
			abortController !== undefined
		);
	}

	/** Call it before any other method. */
	follow(): void {
		followed.set(this.data, this);
		this.onLeaving(() => (this.hasLeft = true));
		// n8n has saved it as canceled by now. A worker that reported the same to a main which had not
		// asked for it would leave the execution active there for good.
		const reportEnd = (run: IRun): unknown =>
			this.isCancelled && run.status === 'canceled' && (run.status = 'error');
		this.finishing.then(reportEnd, () => undefined);
		const runNode = this.engine.runNode.bind(this.engine);
		this.engine.runNode = async (workflow, step, data, runIndex, ...rest) => {
			for (const check of this.checks) await check();
			// The engine would still begin this node, and go on with its Retry On Fail.
			if (this.isCancelled) throw new Error('The execution was canceled, because its run is over');
			[this.step, this.runIndex] = [step, runIndex];
			return runNode(workflow, step, data, runIndex, ...rest);
		};
	}

	/** Stops it as n8n's own Stop does. */
	cancel(): void {
		this.isCancelled = true;
		if (!this.hasLeft) this.finishing.cancel();
		for (const dependant of this.dependants) dependant.cancel();
	}

	/** Has a sub-execution cancelled with this one, also after this one has ended. */
	adopt(child: Execution): void {
		if (this.isCancelled) return child.cancel();
		child.checks.push(...this.checks);
		this.dependants.add(child);
		child.onLeaving(() => child.dependants.size > 0 || this.dependants.delete(child));
	}

	/** Runs `task` before any node. If it throws, that error ends the execution. */
	beforeNodes(task: () => Promise<void>): void {
		const run = (): Promise<void> =>
			task().catch((error: unknown) => {
				// The engine now drops what the nodes have done, which a later retry would need.
				const { resultData } = this.data;
				this.onLeaving(() => {
					this.data.resultData = { ...resultData, error: this.data.resultData.error };
				});
				return Promise.reject(error);
			});
		// n8n calls one or the other, depending on where the execution resumes.
		const { handlers } = this.engine.additionalData.hooks;
		handlers.workflowExecuteBefore.push(run);
		handlers.workflowExecuteResume?.push(run);
	}

	/** Hears of the end or the parking, before n8n saves the execution. */
	onLeaving(listener: (run: IRun) => unknown): void {
		const { handlers } = this.engine.additionalData.hooks;
		handlers.workflowExecuteAfter.unshift(async (run) => void listener(run));
	}

	/** Shows each node's items before n8n pairs those that the node left unpaired. */
	onOutput(listener: (outputs: Outputs, step: IExecuteData) => void): void {
		const assign = this.engine.assignPairedItems.bind(this.engine);
		this.engine.assignPairedItems = (outputs, step) => {
			listener(outputs, step);
			return assign(outputs, step);
		};
	}

	/** Goes around each call of a sub-workflow. */
	aroundCalls(
		wrapper: (options: ExecuteWorkflowOptions, call: () => Promise<unknown>) => Promise<unknown>,
	): void {
		const own = this.engine.additionalData;
		const { executeWorkflow } = own;
		// n8n hands this function down, so the sub-workflows' own calls come through it too.
		own.executeWorkflow = (workflow, caller, options) => {
			const call = (): Promise<unknown> => executeWorkflow(workflow, caller, options);
			return caller.executionId === this.id ? wrapper(options, call) : call();
		};
	}

	/** A context like the one that this node would be given. */
	contextFor(node: INode): IExecuteFunctions {
		const { additionalData, mode, abortController } = this.engine;
		const input = { main: [[]] };
		const step = { node, data: input, source: null };
		const place = [additionalData, mode, this.data, 0, [], input, step, [], abortController.signal];
		return new this.core.ExecuteContext(this.workflow, node, ...place);
	}
}

/** Tells `listener` of each execution that starts or resumes in this process. */
export function onExecutionStart(listener: (execution: Execution) => void): void {
	let core: Core;
	try {
		core = requireFromN8n('n8n-core') as Core;
	} catch {
		// Loaded outside n8n, where there are no executions.
		return;
	}
	const engine = core.WorkflowExecute?.prototype;
	// Nothing is followed then, and whatever needs a run says so.
	if (typeof engine?.processRunExecutionData !== 'function') return;
	// After an update of the package, the new listener replaces the old one in the same wrapper.
	if (!engine[LISTENER]) wrap(engine);
	engine[LISTENER] = function (this: Engine, workflow, finishing) {
		listener(new Execution(core, this, workflow, finishing));
	};
}

function wrap(engine: Engine): void {
	const start = engine.processRunExecutionData;
	engine.processRunExecutionData = function (this: Engine, workflow) {
		// The engine awaits before it calls a handler, so the listener is in time to add some.
		const finishing = start.call(this, workflow);
		try {
			this[LISTENER]?.(workflow, finishing);
		} catch (error) {
			// No fault of ours may stop other people's workflows.
			process.emitWarning(error as Error);
		}
		return finishing;
	};
}
