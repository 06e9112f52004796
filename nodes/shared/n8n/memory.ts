import type { IExecuteFunctions, IRunExecutionData } from 'n8n-workflow';
import type { Client, Hold, Resource, ResourceRef } from '../../../lib';
import type { Home } from '../clients';
import { executionData } from './internals';
import type { Origin } from './origin';

const KEY = 'resourceQueue';

export type Completion = 'auto' | 'always' | 'never';

/** Of a slot or a borrowed resource: the sub-executions down to the one that got it. */
type GotIn = { path?: string[] };

export interface RememberedRun {
	runId: string;
	/** n8n's "retry execution" copies the memory into a new execution, which is a new run. */
	executionId: string;
	/** A node that has the credential for the run's Redis. */
	nodeName: string;
	nodeType?: string;
	credentialId: string;
	/** Its Redis and namespace. */
	place?: string;
	home?: Home;
	freeSlotWhenParked: boolean;
	/** What it has taken or locked, by ID. */
	held?: Record<string, Omit<ResourceRef, 'id'> & Hold & GotIn>;
	/** Its named slots, for a retry to get again. */
	slots?: Record<string, { name: string; slots: number; waitMs: number } & GotIn>;
	/** Sub-executions that were parked side by side. n8n resumes their caller when the first ends. */
	awaits?: string[];
	/** If the trigger handed it resources: the trigger's option, and the nodes that could complete them. */
	trigger?: { completion: Completion; closers: string[] };
}

/** The run of an execution that called this one, directly or through others. */
export interface CallerRun {
	run: RememberedRun;
	/** The node of that execution that made the call. */
	via: string;
	/** This execution works for that run, and ends with it. */
	tied: boolean;
	/** It held work, and not only something borrowed. */
	heldAny: boolean;
	/** This execution ran under a slot of that run, or with something that it had borrowed. */
	guards?: boolean;
	/** Set if this execution is a branch of that run; see outermost.ts. */
	path?: string[];
}

/** What n8n saves for us with an execution, so that it is still known after a Wait. */
export interface Memory {
	runs: RememberedRun[];
	/** In a sub-workflow: its own execution's ID, its callers (nearest first) and its items' origins. */
	calledAs?: string;
	callers?: CallerRun[];
	handed?: Origin[];
	/** Names the call that made this sub-execution, and stays the same when Retry On Fail repeats it. */
	callPath?: string;
	/** In a sub-workflow: the names that its own Acquire nodes have asked for. */
	askedFor?: Record<string, true>;
	/** By node: the key of a Create that n8n may run again. */
	repeatKeys?: Record<string, { runIndex: number; key: string }>;
	/** By Complete node and resource: the results that it has given so far. */
	results?: Record<string, unknown[]>;
}

export const memoryIn = (data: IRunExecutionData): Memory | undefined =>
	data.executionData?.contextData.flow?.[KEY] as Memory | undefined;

export function openMemory(data: IRunExecutionData): Memory {
	// A tool that is called outside an execution has nowhere to keep it.
	const contexts = data.executionData?.contextData ?? {};
	return ((contexts.flow ??= {})[KEY] ??= { runs: [] }) as Memory;
}

export const memoryOf = (context: IExecuteFunctions): Memory => openMemory(executionData(context));

export const runsIn = (data: IRunExecutionData): RememberedRun[] => memoryIn(data)?.runs ?? [];

export const heldBy = ({ held = {} }: RememberedRun): Array<ResourceRef & Hold> =>
	Object.entries(held).map(([id, hold]) => ({ id, ...hold }));

export const workOf = (run: RememberedRun): Array<ResourceRef & Hold> =>
	heldBy(run).filter(({ reusable }) => !reusable);

export const isGuarded = ({ slots = {}, held = {} }: RememberedRun): boolean =>
	Object.keys(slots).length > 0 || Object.values(held).some(({ reusable }) => reusable);

/** The one of these runs that has taken or locked the resource. */
export function holderAmong(
	runs: RememberedRun[],
	{ takenBy, locks }: Pick<Resource, 'takenBy' | 'locks'>,
): string | undefined {
	const holders = [takenBy, locks.write?.runId, locks.read?.runId];
	return runs.find(({ runId }) => holders.includes(runId))?.runId;
}

export function rememberedRunOf(
	context: IExecuteFunctions,
	client: Client,
): RememberedRun | undefined {
	const place = client.connection.place;
	return runsIn(executionData(context)).find((run) => run.place === place);
}

function noteOne(
	run: RememberedRun,
	{ id, queue, takenBy, locks, version, reusable }: Resource,
	taken: 'trigger' | 'getNext',
	path?: string[],
): void {
	const held = (run.held ??= {});
	const [read, write] = [locks.read, locks.write].map(
		(lock) => (lock?.runId === run.runId && !lock.releaseAt) || undefined,
	);
	const common = { queue, version, reusable, path: id in held ? held[id].path : path };
	if (takenBy !== run.runId && !read && !write) delete held[id];
	else if (takenBy !== run.runId) held[id] = { ...common, locks: { read, write } };
	else if (!held[id] || 'locks' in held[id]) held[id] = { ...common, taken };
	else held[id].version = version;
}

/** Brings the list of held resources up to date with how these stand now. */
export function noteHeld(
	context: IExecuteFunctions,
	client: Client,
	resources: Resource[],
	taker: 'trigger' | 'getNext' = 'getNext',
): void {
	const own = rememberedRunOf(context, client);
	const callers = memoryIn(executionData(context))?.callers ?? [];
	for (const resource of resources) {
		if (own) noteOne(own, resource, taker);
		for (const { run, path } of resource.reusable ? callers : [])
			if (run.place === client.connection.place) noteOne(run, resource, taker, path);
	}
}
