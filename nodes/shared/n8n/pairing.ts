// Notes, kept with each node's saved output, on where n8n's own pairing of items is not the truth.
import { isDeepStrictEqual } from 'node:util';
import type {
	IExecuteData,
	INodeExecutionData,
	IRunExecutionData,
	ISourceData,
	ITaskData,
	ITaskMetadata,
} from 'n8n-workflow';
import type { Outputs } from './engine';
import type { Origin, Role } from './origin';

/** The item comes from any of the node's input items, from the first, or has a known origin. */
export type Mark = 'any' | 'first' | Origin;

export interface TaskNotes {
	/** On our own nodes: what the resources in the output are, and their Redis and namespace. */
	role?: Role;
	place?: string;
	/** By output and item. null where n8n's pairing holds. */
	marks?: Array<Array<Mark | null>>;
}

type Metadata = ITaskMetadata & { resourceQueue?: TaskNotes };

export const notesOf = (task: { metadata?: ITaskMetadata } | undefined): TaskNotes =>
	(task?.metadata as Metadata | undefined)?.resourceQueue ?? {};

export function addNotes(step: IExecuteData, notes: TaskNotes): void {
	step.metadata = { ...step.metadata, resourceQueue: { ...notesOf(step), ...notes } } as Metadata;
}

/** The origins of the items that a sub-workflow has returned. n8n loses them at its first branch. */
export const returnedItems = new WeakMap<INodeExecutionData, Origin>();

export function taskAt(data: IRunExecutionData, source: ISourceData): ITaskData | undefined {
	return data.resultData.runData[source.previousNode]?.[source.previousNodeRun ?? 0];
}

export function itemsAt(data: IRunExecutionData, source: ISourceData): INodeExecutionData[] {
	return taskAt(data, source)?.data?.main?.[source.previousNodeOutput ?? 0] ?? [];
}

export function notePairing(data: IRunExecutionData, outputs: Outputs, step: IExecuteData): void {
	const { node } = step;
	const source = step.source?.main?.[0];
	const inputCount = (step.data.main ?? []).reduce((sum, items) => sum + (items?.length ?? 0), 0);
	// A node that has waited is resumed disabled, with the answer in place of its input.
	const beforeWait = node.disabled && source ? itemsAt(data, source) : undefined;
	const isReplaced = (items: INodeExecutionData[]): boolean =>
		beforeWait !== undefined &&
		(items.length !== beforeWait.length ||
			items.some(({ json }, index) => !isDeepStrictEqual(json, beforeWait[index].json)));

	const unpaired = node.executeOnce ? 'first' : 'any';
	const marks = (outputs ?? []).map((output) => {
		const items = output ?? [];
		const replaced = isReplaced(items);
		return items.map(
			(item): Mark | null =>
				returnedItems.get(item) ??
				(replaced || (item.pairedItem === undefined && inputCount > 1) ? unpaired : null),
		);
	});
	if (node.alwaysOutputData && !outputs?.[0]?.[0])
		marks[0] = [{ layers: [], blankFrom: node.name }];
	if (marks.some((output) => output.some(Boolean))) addNotes(step, { marks });
}
