// What a sub-workflow learns from the execution that calls it, and what it gives back.
import type {
	ExecuteWorkflowOptions,
	IExecuteFunctions,
	IRun,
	IRunExecutionData,
} from 'n8n-workflow';
import type { EndRunInput } from '../../../lib';
import { clientOf } from '../clients';
import { borrowsWith, findClosers, graphOf } from './closers';
import { executionOf, type Execution } from './engine';
import { parentOf, savedExecutions } from './internals';
import { lineageOf } from './lineage';
import {
	isGuarded,
	memoryIn,
	memoryOf,
	openMemory,
	runsIn,
	workOf,
	type CallerRun,
	type RememberedRun,
} from './memory';
import { merge, NOWHERE, someOf, type Origin } from './origin';
import { errorOf, outcomeOfRun, subWorkflowErrors } from './outcome';
import { addNotes, notePairing, notesOf, returnedItems } from './pairing';

/** n8n says nothing when a sub-workflow that is not waited for fails to start. */
const START_PATIENCE_MS = 30_000;

/** A sub-execution that was not waited for and could close its caller's resources. */
export type Errand = { id: string; ending: EndRunInput | undefined };

interface Call {
	parent: Execution;
	node: string;
	waits: boolean;
	handed: Origin[];
	path?: string;
	child?: Execution;
	onStart?: (errand: Promise<Errand | undefined>) => void;
}

/** By the object that n8n passes on as the sub-execution's `parentExecution`. */
const calls = new WeakMap<object, Call>();
const parkedCalls = new WeakMap<Execution, Set<string>>();
const errands = new WeakMap<RememberedRun, Array<Promise<Errand | undefined>>>();

export const wasCalledByFollowed = ({ parentExecution }: IRunExecutionData): boolean =>
	parentExecution !== undefined && calls.has(parentExecution);

export const hasErrands = (run: RememberedRun): boolean => errands.has(run);

/** Resolves when each of the run's errands has ended or is parked, which leaves it with no `ending`. */
export async function errandsOf(run: RememberedRun): Promise<Errand[]> {
	const found: Array<Errand | undefined> = [];
	// The list grows if an errand sends out others.
	for (const errand of errands.get(run) ?? []) found.push(await errand);
	return found.filter((errand) => errand !== undefined);
}

function callersFrom(data: IRunExecutionData, via: string, waits: boolean): CallerRun[] {
	const own = runsIn(data).map((run) => ({
		run,
		via,
		tied: true,
		heldAny: workOf(run).length > 0,
	}));
	return [...own, ...(memoryIn(data)?.callers ?? [])].map((caller) => ({
		...caller,
		tied: caller.tied && waits,
		guards: caller.tied && waits && isGuarded(caller.run),
		path: undefined,
	}));
}

/** The runs of the executions that called this one, or whose failure it handles. Nearest first. */
export async function callersOf(context: IExecuteFunctions): Promise<CallerRun[]> {
	const parent = parentOf(context);
	if (!parent) return [];
	const memory = memoryOf(context);
	if (memory.callers) return memory.callers;
	const saved = await savedExecutions(context)(parent.executionId);
	return (memory.callers = saved ? callersFrom(saved, '', parent.shouldResume !== false) : []);
}

/** A tool's input comes from the model, so only Execute Workflow hands on its items' origins. */
function originsOf(
	{ data, workflow, step }: Execution,
	{ node, inputData = [] }: ExecuteWorkflowOptions,
): Origin[] {
	const source = step?.source?.main?.[0];
	if (!source || step.node.name !== node?.name || !node.type.endsWith('.executeWorkflow'))
		return [];
	const lineage = lineageOf(data, workflow);
	return inputData.map(({ pairedItem }) =>
		typeof pairedItem === 'object' && 'item' in pairedItem
			? lineage.originAt({ source, item: pairedItem.item })
			: NOWHERE,
	);
}

function noteReturned({ child, handed }: Call): void {
	const fromCaller = new Set(handed.flatMap(({ layers }) => layers.map(({ by }) => by)));
	const hasBorrowed = child && memoryIn(child.data)?.callers?.some(({ path }) => path);
	if (!child || (fromCaller.size === 0 && !hasBorrowed)) return;
	const { runData, lastNodeExecuted: previousNode = '' } = child.data.resultData;
	const lineage = lineageOf(child.data, child.workflow);
	runData[previousNode]?.forEach((task, previousNodeRun) => {
		task.data?.main?.forEach((items, previousNodeOutput) => {
			const source = { previousNode, previousNodeRun, previousNodeOutput };
			items?.forEach((returned, item) => {
				const origin = lineage.originAt({ source, item });
				returnedItems.set(returned, {
					...origin,
					layers: origin.layers.filter(
						({ by, resources }) => fromCaller.has(by) || resources[0].reusable,
					),
				});
			});
		});
	});
}

/** n8n resumes a caller when the first of several parked sub-executions ends. Its runs await them all. */
export function noteParkedCall(parent: Execution, childId: string): void {
	const ids = parkedCalls.get(parent) ?? new Set();
	parkedCalls.set(parent, ids.add(childId));
	for (const { run, tied } of ids.size > 1 ? callersFrom(parent.data, '', true) : [])
		if (tied) run.awaits = [...new Set([...(run.awaits ?? []), ...ids])];
}

function noteParked({ parent, child, handed }: Call): void {
	if (!child) return;
	noteParkedCall(parent, child.id);
	if (!parent.step || handed.length === 0) return;
	const earlier = notesOf(parent.step).parked;
	const origin = someOf(merge([...handed, ...(earlier ? [earlier.origin] : [])]));
	addNotes(parent.step, { parked: { origin } });
}

function pathOf(
	{ id, data, runIndex }: Execution,
	{ node, inputData }: ExecuteWorkflowOptions,
): string | undefined {
	if (!node?.type.endsWith('.executeWorkflow')) return undefined;
	return JSON.stringify([
		memoryIn(data)?.callPath ?? id,
		node.name,
		runIndex,
		inputData?.[0]?.pairedItem,
	]).replaceAll('"', '');
}

function sendErrand(call: Call): () => void {
	let timer: NodeJS.Timeout;
	const errand = new Promise<Errand | undefined>((resolve) => {
		call.onStart = resolve;
		timer = setTimeout(() => resolve(undefined), START_PATIENCE_MS).unref();
	}).finally(() => clearTimeout(timer));
	for (const { run, tied, heldAny } of callersFrom(call.parent.data, call.node, true)) {
		if (!tied || !heldAny) continue;
		if (!errands.has(run)) errands.set(run, []);
		errands.get(run)!.push(errand);
	}
	return () => call.onStart?.(Promise.resolve(undefined));
}

/** It can begin in the middle of a node, when a sub-workflow finds that it needs its caller. */
export function follow(execution: Execution): void {
	if (executionOf(execution.data)) return;
	execution.follow();
	execution.onOutput((outputs, step) => notePairing(execution.data, outputs, step));
	trackCalls(execution);
}

function trackCalls(parent: Execution): void {
	parent.aroundCalls(async (options, start) => {
		if (!options.parentExecution) return start();
		const node = parent.step?.node.name ?? '';
		const call: Call = {
			parent,
			node,
			waits: !options.doNotWaitToFinish,
			handed: originsOf(parent, options),
			path: pathOf(parent, options),
		};
		calls.set(options.parentExecution, call);
		const giveUp = call.waits ? undefined : sendErrand(call);
		const result = await start().catch((error: unknown) => {
			giveUp?.();
			const inner = call.child && errorOf(call.child.data);
			if (inner) subWorkflowErrors.set(parent.data, inner);
			return Promise.reject(error);
		});
		if ((result as { waitTill?: Date }).waitTill) noteParked(call);
		else if (call.waits) noteReturned(call);
		return result;
	});
}

/** If the sub-workflow could complete what its callers hold, their runs leave that to it and wait for it. */
async function takeOnWork(child: Execution, call: Call, callers: CallerRun[]): Promise<boolean> {
	const holding = callers.filter(({ heldAny }) => heldAny);
	const start = child.data.executionData?.nodeExecutionStack[0]?.node.name;
	// Behind a Get Next of the caller's, a plain Complete closes that resource and not the trigger's.
	const handedIds = new Set(
		call.handed.flatMap(
			({ layers }) =>
				layers
					.find(({ resources }) => resources[0].role === 'taken' && !resources[0].reusable)
					?.resources.map(({ id }) => id) ?? [],
		),
	);
	let closes = false;
	for (const caller of holding) {
		const held = workOf(caller.run);
		const queues = [...new Set(held.map(({ queue }) => queue))];
		const goal = { queues, borrows: borrowsWith(clientOf(caller.run)) };
		if (!start || (await findClosers(graphOf(child.workflow), start, goal)).length === 0) continue;
		closes = caller.tied = true;
		const { trigger } = caller.run;
		const isTriggers = held.some(
			(hold) => 'taken' in hold && hold.taken === 'trigger' && handedIds.has(hold.id),
		);
		if (trigger && isTriggers && !trigger.closers.includes(caller.via))
			trigger.closers.push(caller.via);
	}
	return closes;
}

/** Tells a sub-execution that has just started who called it. */
export function joinCaller(child: Execution): void {
	const call = child.data.parentExecution && calls.get(child.data.parentExecution);
	if (!call) return;
	const { parent, handed } = call;
	const callers = callersFrom(parent.data, call.node, call.waits);
	const memory = Object.assign(openMemory(child.data), {
		calledAs: child.id,
		callers,
		handed,
		callPath: call.path,
	});
	lineageOf(child.data, child.workflow);
	call.child = child;

	const left = new Promise<IRun>((resolve) => child.onLeaving(resolve));
	child.onLeaving(({ waitTill }) => {
		if (waitTill) return;
		// Saved with each of a batch's sub-executions, these would grow with the square of its size.
		memory.callers = callers.map(({ run, ...caller }) => {
			const got = <Entry extends { path?: string[] }>(
				all: Record<string, Entry> = {},
			): typeof all =>
				Object.fromEntries(Object.entries(all).filter(([, { path }]) => path?.includes(child.id)));
			return { ...caller, run: { ...run, held: got(run.held), slots: got(run.slots) } };
		});
		memory.handed = [];
	});
	const closing = takeOnWork(child, call, callers);
	call.onStart?.(
		closing.then(async (closes) => {
			const run = closes ? await left : undefined;
			return run && { id: child.id, ending: run.waitTill ? undefined : outcomeOfRun(run) };
		}),
	);
	child.beforeNodes(async () => {
		if ((await closing) || call.waits) parent.adopt(child);
	});
}
