// The items in an execution's saved outputs, and which items each was made from.
import type {
	INodeExecutionData,
	IRunExecutionData,
	ISourceData,
	ITaskData,
	Workflow,
} from 'n8n-workflow';
import { itemsAt, notesOf, taskAt, type Mark, type Spot } from './pairing';

const SPLIT_OUT = 'n8n-nodes-base.splitOut';

export const keyOf = ({ source, item }: Spot): string =>
	`${source.previousNodeRun ?? 0} ${source.previousNodeOutput ?? 0} ${item} ${source.previousNode}`;

export class Spots {
	private readonly childCounts = new WeakMap<ITaskData, Map<string, number>>();

	constructor(
		private readonly data: IRunExecutionData,
		private readonly workflow: Workflow,
	) {}

	itemAt({ source, item }: Spot): INodeExecutionData | undefined {
		return itemsAt(this.data, source)[item];
	}

	markAt({ source, item }: Spot): Mark | undefined {
		return (
			notesOf(taskAt(this.data, source)).marks?.[source.previousNodeOutput ?? 0]?.[item] ??
			undefined
		);
	}

	/** Whether nothing says which of the node's input items it comes from. */
	isFromAnyInput(spot: Spot): boolean {
		const [mark, paired] = [this.markAt(spot), this.itemAt(spot)?.pairedItem];
		if (mark || paired === undefined) return mark === 'any' || mark === undefined;
		// Some nodes pair each of their items with every input. So does a query that picks out one row.
		const isQuery =
			this.workflow.nodes[spot.source.previousNode]?.parameters.mode === 'combineBySql';
		if (
			!Array.isArray(paired) ||
			paired.length < 2 ||
			(itemsAt(this.data, spot.source).length < 2 && !isQuery)
		)
			return false;
		return (
			paired.length >=
			this.inputsOf(spot).reduce(
				(sum, source) => sum + (source ? itemsAt(this.data, source).length : 0),
				0,
			)
		);
	}

	/** In one list for each of the node's inputs that it draws on. */
	parentsOf(spot: Spot): Spot[][] {
		const [mark, inputs] = [this.markAt(spot), this.inputsOf(spot)];
		if (typeof mark === 'object') return 'source' in mark ? [[mark]] : [];
		const given = inputs.filter((source) => source !== null);
		if (mark === 'first') return given.map((source) => [{ source, item: 0 }]);
		if (this.isFromAnyInput(spot))
			return given.map((source) => itemsAt(this.data, source).map((_, item) => ({ source, item })));
		const parents: Spot[][] = [];
		for (const pair of [this.itemAt(spot)!.pairedItem!].flat()) {
			const {
				item,
				input = 0,
				sourceOverwrite,
			} = typeof pair === 'number' ? { item: pair } : (pair ?? {});
			const source = sourceOverwrite ?? inputs[input];
			if (source) (parents[input] ??= []).push({ source, item });
		}
		return parents.filter(Boolean);
	}

	/** Whether the node has cut the item's parent into pieces. */
	isPart(spot: Spot): boolean {
		const { source } = spot;
		const [task, parents] = [taskAt(this.data, source)!, this.parentsOf(spot).flat()];
		if (parents.length !== 1 || notesOf(task).role) return false;
		if (this.workflow.nodes[source.previousNode]?.type === SPLIT_OUT) return true;
		if (!this.childCounts.has(task)) {
			const counts = new Map<string, number>();
			for (const parent of itemsAt(this.data, source).flatMap((_, item) =>
				this.parentsOf({ source, item }).flat(),
			))
				counts.set(keyOf(parent), (counts.get(keyOf(parent)) ?? 0) + 1);
			this.childCounts.set(task, counts);
		}
		return this.childCounts.get(task)!.get(keyOf(parents[0]))! > 1;
	}

	private inputsOf({ source }: Spot): Array<ISourceData | null> {
		return taskAt(this.data, source)?.source ?? [];
	}
}
