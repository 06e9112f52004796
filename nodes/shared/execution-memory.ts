import type { IExecuteFunctions, IRunExecutionData } from 'n8n-workflow';
import type { Resource, ResourceRef } from '../../lib';

const KEY = 'resourceQueue';

export interface RememberedRun {
	runId: string;
	/** n8n's "retry execution" copies the memory into a new execution, which is a new run. */
	executionId: string;
	/** A node that has the credential for the run's Redis. */
	nodeName: string;
	credentialId: string;
	freeSlotWhenParked: boolean;
}

/** What n8n saves for us with an execution, so that it is still known after a Wait. */
interface Memory {
	runs: RememberedRun[];
	/** The queue of each resource that the execution has taken or locked, by ID. */
	held: Record<string, string>;
}

export function memoryOf(context: IExecuteFunctions): Memory {
	return (context.getContext('flow')[KEY] ??= { runs: [], held: {} }) as Memory;
}

const memoryIn = (data: IRunExecutionData): Memory | undefined =>
	data.executionData?.contextData.flow?.[KEY] as Memory | undefined;

export const runsIn = (data: IRunExecutionData): RememberedRun[] => memoryIn(data)?.runs ?? [];

export const heldIn = (data: IRunExecutionData): ResourceRef[] =>
	Object.entries(memoryIn(data)?.held ?? {}).map(([id, queue]) => ({ id, queue }));

export const holdsIn = (data: IRunExecutionData, id: string): boolean =>
	memoryIn(data)?.held[id] !== undefined;

/** The one of these runs that has taken or locked the resource. */
export function holderAmong(
	runs: RememberedRun[],
	{ takenBy, locks }: Resource,
): string | undefined {
	const holders = [takenBy, locks.write?.runId, locks.read?.runId];
	return runs.find(({ runId }) => holders.includes(runId))?.runId;
}

/** Brings the list of held resources up to date with how these stand now. */
export function noteHeld(context: IExecuteFunctions, resources: Resource[]): void {
	const { runs, held } = memoryOf(context);
	for (const resource of resources) {
		if (holderAmong(runs, resource)) held[resource.id] = resource.queue;
		else delete held[resource.id];
	}
}
