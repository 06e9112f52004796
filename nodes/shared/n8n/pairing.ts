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

/** An item in the output of a node. */
export interface Spot {
	source: ISourceData;
	item: number;
}

/** The item comes from any of the node's input items, from the first, is an earlier one, or has a known origin. */
export type Mark = 'any' | 'first' | Spot | Origin;

export interface TaskNotes {
	/** On our own nodes: what the resources in the output are, and their Redis and namespace. */
	role?: Role;
	place?: string;
	/** By output and item. null where n8n's pairing holds. */
	marks?: Array<Array<Mark | null>>;
	/** On Execute Workflow: what the answer of the sub-executions that are parked will be about. */
	parked?: { origin: Origin };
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

const fingerprint = ({ json, pairedItem }: INodeExecutionData): string =>
	JSON.stringify([json, pairedItem]);

/** A Code node may return the items of an earlier node, whose pairing is about that node's input. */
function borrowedItems(
	data: IRunExecutionData,
	step: IExecuteData,
): ((item: INodeExecutionData) => Mark | null) | undefined {
	const { jsCode: code, mode } = step.node.parameters;
	if (typeof code !== 'string' || mode === 'runOnceForEachItem') return undefined;
	const named = [...code.matchAll(/\$(?:items)?\(\s*(['"`])(.+?)\1/g)].map(([, , name]) => name);
	if (named.length === 0) return undefined;
	const earlier = new Map<string, Mark>();
	for (const previousNode of new Set(named)) {
		const tasks = data.resultData.runData[previousNode] ?? [];
		tasks.at(-1)?.data?.main?.forEach((items, previousNodeOutput) => {
			const source = { previousNode, previousNodeOutput, previousNodeRun: tasks.length - 1 };
			items?.forEach((each, item) =>
				earlier.set(fingerprint(each), earlier.has(fingerprint(each)) ? 'any' : { source, item }),
			);
		});
	}
	const inputs = new Set(step.data.main[0]?.map(fingerprint));
	const canPair =
		/pairedItem|\$input|(?<![$.\w])items\b(?!\s*=)/.test(code) &&
		!/\bitems\s*=\s*\$(items)?\(/.test(code);
	return (item) =>
		inputs.has(fingerprint(item))
			? null
			: (earlier.get(fingerprint(item)) ?? (canPair ? null : 'any'));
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
	const borrowed =
		inputCount > 0 && outputs?.[0]?.[0]?.pairedItem !== undefined
			? borrowedItems(data, step)
			: undefined;
	const marks = (outputs ?? []).map((output) => {
		const items = output ?? [];
		if (isReplaced(items)) return items.map((): Mark => notesOf(step).parked?.origin ?? unpaired);
		return items.map(
			(item): Mark | null =>
				returnedItems.get(item) ??
				(item.pairedItem === undefined
					? inputCount > 1
						? unpaired
						: null
					: (borrowed?.(item) ?? null)),
		);
	});
	if (node.alwaysOutputData && !outputs?.[0]?.[0])
		marks[0] = [{ layers: [], blankFrom: node.name }];
	if (marks.some((output) => output.some(Boolean))) addNotes(step, { marks });
}
