// Works out each item's origin from the saved outputs of an execution's nodes.
import type {
	IDataObject,
	INodeExecutionData,
	IRunExecutionData,
	ISourceData,
	ITaskData,
	Workflow,
} from 'n8n-workflow';
import { memoryIn, runsIn } from './memory';
import { focus, merge, NOWHERE, sightingIn, someOf, type Origin, type Sighting } from './origin';
import { itemsAt, notesOf, taskAt } from './pairing';

const RESOURCE_ID = /^Q\d+-\d+$/i;
const SPLIT_OUT = 'n8n-nodes-base.splitOut';

/** An item in the output of a node. */
export interface Spot {
	source: ISourceData;
	item: number;
}

interface Known {
	by: string;
	sighting: Sighting;
}

const idOf = (field: unknown): string | undefined =>
	typeof field === 'string' && RESOURCE_ID.test(field) ? field.toUpperCase() : undefined;

const keyOf = ({ source, item }: Spot): string =>
	`${source.previousNodeRun ?? 0} ${source.previousNodeOutput ?? 0} ${item} ${source.previousNode}`;

function cached<Key extends object, Value>(
	cache: WeakMap<Key, Value>,
	key: Key,
	make: () => Value,
): Value {
	if (!cache.has(key)) cache.set(key, make());
	return cache.get(key)!;
}

const lineages = new WeakMap<IRunExecutionData, Lineage>();

export const lineageOf = (data: IRunExecutionData, workflow: Workflow): Lineage =>
	cached(lineages, data, () => new Lineage(data, workflow));

export class Lineage {
	private readonly handed: Origin[];
	private readonly origins = new Map<string, Origin>();
	private readonly ofAnyInput = new WeakMap<ITaskData, Origin>();
	private readonly parentCounts = new WeakMap<ITaskData, Map<string, number>>();
	/** Every resource that our nodes have shown, and how many tasks of each node that covers. */
	private readonly shown = new Map<string, Known>();
	private readonly tasksRead = new Map<string, number>();

	constructor(
		private readonly data: IRunExecutionData,
		private readonly workflow: Workflow,
	) {
		this.handed = memoryIn(data)?.handed ?? [];
	}

	/** A loop can make the way back too long for recursion, so this keeps a stack of its own. */
	originAt(spot: Spot): Origin {
		const entered = new Set<string>();
		for (const stack = [spot]; stack.length > 0;) {
			const top = stack.at(-1)!;
			const key = keyOf(top);
			if (this.origins.has(key)) {
				stack.pop();
			} else if (entered.has(key)) {
				this.origins.set(key, this.workOut(top));
			} else {
				entered.add(key);
				for (const parent of this.parentsOf(top))
					if (!entered.has(keyOf(parent))) stack.push(parent);
			}
		}
		return this.origins.get(keyOf(spot))!;
	}

	/** What the item itself says. An ID in it wins over n8n's pairing. */
	withOwnId(origin: Origin, json: IDataObject): Origin {
		const id = idOf(json.id) ?? this.idInOtherField(origin, json);
		if (!id || id === origin.falseId) return origin;
		const [front] = origin.layers;
		if (
			front?.behind.length === 0 &&
			front.resources.length === 1 &&
			front.resources[0].id === id &&
			!front.uncertain
		)
			return origin;
		const known = this.lookUp(origin, id);
		if (known) return focus(origin, known.by, known.sighting);
		if (typeof json.queue !== 'string') return origin;
		const isTaken = runsIn(this.data).some(({ runId }) => runId === json.takenBy);
		const role = isTaken ? 'taken' : 'created' in json ? 'created' : 'got';
		return focus(origin, json.queue, { id, queue: json.queue, role });
	}

	/** Under another name, an ID only chooses among the resources that the item may come from. */
	private idInOtherField({ layers }: Origin, json: IDataObject): string | undefined {
		const open = layers.filter(({ uncertain }) => uncertain);
		if (open.length === 0) return undefined;
		const ids = new Set(Object.values(json).map(idOf));
		const [id, second] = [...ids].filter(
			(each) => each && open.some((layer) => sightingIn(layer, each)),
		);
		return second ? undefined : id;
	}

	private lookUp({ layers }: Origin, id: string, place?: string): Known | undefined {
		const fits = (sighting: Sighting | undefined): sighting is Sighting =>
			sighting !== undefined && (!place || !sighting.from || sighting.from.place === place);
		for (const layer of layers) {
			const sighting = sightingIn(layer, id);
			if (fits(sighting)) return { by: layer.by, sighting };
		}
		this.readShown();
		const known = this.shown.get(id);
		return fits(known?.sighting) ? known : undefined;
	}

	private readShown(): void {
		const { runData } = this.data.resultData;
		for (const node in runData) {
			for (const task of runData[node].slice(this.tasksRead.get(node))) {
				if (!notesOf(task).role) continue;
				for (const { json } of task.data?.main?.[0] ?? []) {
					const sighting = this.sightingOf(node, task, json);
					if (sighting && (sighting.role === 'taken' || !this.shown.has(sighting.id)))
						this.shown.set(sighting.id, { by: this.layerName(node), sighting });
				}
			}
			this.tasksRead.set(node, runData[node].length);
		}
	}

	private layerName(node: string): string {
		return `${this.workflow.id} ${node}`;
	}

	/** The resource that one of our nodes shows in this item. */
	private sightingOf(node: string, task: ITaskData, json: IDataObject): Sighting | undefined {
		const [{ role, place }, id] = [notesOf(task), idOf(json.id)];
		if (!role || !place || !id || json.error !== undefined) return undefined;
		// After lifting one of its two locks, a run still has the resource.
		const kept = role === 'closed' && json.takenBy ? 'got' : role;
		return { id, queue: String(json.queue), role: kept, from: { place, node } };
	}

	private workOut(spot: Spot): Origin {
		const node = spot.source.previousNode;
		const [task, item] = [taskAt(this.data, spot.source), this.itemAt(spot)];
		if (!task || !item) return NOWHERE;
		let origin = this.inherit(spot, task, item);
		if (task.error && this.workflow.nodes[node]?.onError === 'continueErrorOutput')
			origin = { ...origin, failure: { node, message: task.error.message } };

		const own = this.sightingOf(node, task, item.json);
		if (own?.role === 'taken') return focus({ layers: origin.layers }, this.layerName(node), own);
		if (own) {
			const known = this.lookUp(origin, own.id, own.from?.place);
			const isKept = own.role !== 'closed' && known?.sighting.role === 'taken';
			return isKept
				? focus(origin, known.by, known.sighting)
				: focus(origin, this.layerOf(origin, own, known, node), own);
		}
		if (!notesOf(task).role || item.json.found !== false) return this.withOwnId(origin, item.json);

		// Not Found is about no resource, but the work in hand goes on past a lookup.
		const layers = origin.layers.filter(
			({ by, resources }) =>
				by !== this.layerName(node) && resources.some(({ role }) => role === 'taken'),
		);
		return { ...origin, layers, blankFrom: node };
	}

	/** A resource stays in the layer that it has on this item's way. */
	private layerOf(
		{ layers }: Origin,
		own: Sighting,
		known: Known | undefined,
		node: string,
	): string {
		const isOnWay = layers.some((layer) => layer.by === known?.by && sightingIn(layer, own.id));
		return isOnWay ? known!.by : this.layerName(node);
	}

	/** The origin that the item has from the node's input. */
	private inherit(spot: Spot, task: ITaskData, item: INodeExecutionData): Origin {
		if (!task.source?.some(Boolean)) return this.handed[spot.item] ?? NOWHERE;
		const mark = this.markAt(spot);
		if (typeof mark === 'object') return mark;
		const parents = this.parentsOf(spot);
		const merged = (): Origin =>
			merge(parents.map((parent) => this.origins.get(keyOf(parent)) ?? NOWHERE));
		if (this.isFromAnyInput(spot)) return cached(this.ofAnyInput, task, () => someOf(merged()));
		const origin = merged();
		// One error for many items does not say whose it is. n8n adds the first one's data to it.
		if (
			parents.length > 1 &&
			item.json.error !== undefined &&
			origin.layers.some(({ resources }) => resources.length > 1)
		)
			return { ...someOf(origin), falseId: item.json.id };
		const isMerged = origin.layers.some(
			({ resources, uncertain }) => resources.length > 1 && !uncertain,
		);
		return isMerged && this.isPart(spot, task, parents) ? someOf(origin) : origin;
	}

	/** Whether the node has cut the item's parent into pieces. */
	private isPart({ source }: Spot, task: ITaskData, parents: Spot[]): boolean {
		if (parents.length !== 1 || notesOf(task).role) return false;
		if (this.workflow.nodes[source.previousNode]?.type === SPLIT_OUT) return true;
		const counts = cached(this.parentCounts, task, () => {
			const found = new Map<string, number>();
			for (const key of itemsAt(this.data, source).flatMap((_, item) =>
				this.parentsOf({ source, item }).map(keyOf),
			))
				found.set(key, (found.get(key) ?? 0) + 1);
			return found;
		});
		return counts.get(keyOf(parents[0]))! > 1;
	}

	private itemAt({ source, item }: Spot): INodeExecutionData | undefined {
		return itemsAt(this.data, source)[item];
	}

	private markAt({ source, item }: Spot): 'any' | 'first' | Origin | undefined {
		return (
			notesOf(taskAt(this.data, source)).marks?.[source.previousNodeOutput ?? 0]?.[item] ??
			undefined
		);
	}

	private inputsOf({ source }: Spot): Array<ISourceData | null> {
		return taskAt(this.data, source)?.source ?? [];
	}

	private isFromAnyInput(spot: Spot): boolean {
		const [mark, paired] = [this.markAt(spot), this.itemAt(spot)?.pairedItem];
		if (mark || paired === undefined) return mark === 'any' || mark === undefined;
		// Some nodes pair each of their items with every input, which says nothing about any one.
		if (!Array.isArray(paired) || paired.length < 2 || itemsAt(this.data, spot.source).length < 2)
			return false;
		const sizes = this.inputsOf(spot).map((source) =>
			source ? itemsAt(this.data, source).length : 0,
		);
		return paired.length >= sizes.reduce((sum, size) => sum + size, 0);
	}

	private parentsOf(spot: Spot): Spot[] {
		const [task, mark, inputs] = [
			taskAt(this.data, spot.source),
			this.markAt(spot),
			this.inputsOf(spot),
		];
		if (!task || typeof mark === 'object') return [];
		if (mark === 'first') return inputs.flatMap((source) => (source ? [{ source, item: 0 }] : []));
		if (this.isFromAnyInput(spot)) {
			// All such items of one task share an origin, which is worked out for the first.
			if (this.ofAnyInput.has(task)) return [];
			return inputs.flatMap((source) =>
				source ? itemsAt(this.data, source).map((_, item) => ({ source, item })) : [],
			);
		}
		return [this.itemAt(spot)!.pairedItem!].flat().flatMap((pair) => {
			const {
				item,
				input = 0,
				sourceOverwrite,
			} = typeof pair === 'number' ? { item: pair } : (pair ?? {});
			const source = sourceOverwrite ?? inputs[input];
			return source ? [{ source, item }] : [];
		});
	}
}
