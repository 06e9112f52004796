// Works out each item's origin from the saved outputs of an execution's nodes.
import type {
	IDataObject,
	INodeExecutionData,
	IRunExecutionData,
	ITaskData,
	Workflow,
} from 'n8n-workflow';
import { memoryIn, runsIn } from './memory';
import {
	focus,
	join,
	merge,
	NOWHERE,
	sightingIn,
	someOf,
	type Layer,
	type Origin,
	type Sighting,
} from './origin';
import { notesOf, taskAt, type Spot } from './pairing';
import { keyOf, Spots } from './spots';

const RESOURCE_ID = /^Q\d+-\d+(-[\dA-F]{8})?$/i;

interface Known {
	by: string;
	sighting: Sighting;
}

const idOf = (field: unknown): string | undefined =>
	typeof field === 'string' && RESOURCE_ID.test(field) ? field.toUpperCase() : undefined;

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
	private readonly spots: Spots;
	/** Every resource that our nodes have shown, and how many tasks of each node that covers. */
	private readonly shown = new Map<string, Known>();
	private readonly tasksRead = new Map<string, number>();

	constructor(
		private readonly data: IRunExecutionData,
		private readonly workflow: Workflow,
	) {
		this.handed = memoryIn(data)?.handed ?? [];
		this.spots = new Spots(data, workflow);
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
				for (const parent of this.parentsOf(top).flat())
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
		const runs = runsIn(this.data);
		const isTaken = runs.some(({ runId }) => runId === json.takenBy);
		const reusable = json.reusable === true || runs.find(({ held }) => held?.[id]?.reusable);
		const role = isTaken ? 'taken' : 'created' in json ? 'created' : 'got';
		return focus(origin, json.queue, {
			id,
			queue: json.queue,
			role,
			reusable: reusable ? true : undefined,
		});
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
		const { role, place } = notesOf(task);
		const id = idOf(role === 'told' ? json.resourceId : json.id);
		if (!role || !place || !id || json.error !== undefined) return undefined;
		// After lifting one of its two locks, a run still has the resource.
		const kept = role === 'closed' && json.takenBy ? 'got' : role;
		const reusable = json.reusable === true || undefined;
		return { id, queue: String(json.queue), role: kept, reusable, from: { place, node } };
	}

	private workOut(spot: Spot): Origin {
		const node = spot.source.previousNode;
		const [task, item] = [taskAt(this.data, spot.source), this.spots.itemAt(spot)];
		if (!task || !item) return NOWHERE;
		let origin = this.inherit(spot, task, item);
		if (task.error && this.workflow.nodes[node]?.onError === 'continueErrorOutput')
			origin = { ...origin, failure: { node, message: task.error.message } };

		const own = this.sightingOf(node, task, item.json);
		// To borrow something is no fresh start: the item is still about what it was.
		if (own?.role === 'taken')
			return focus(own.reusable ? origin : { layers: origin.layers }, this.layerName(node), own);
		if (own) return this.withShown(origin, own, node);
		if (!notesOf(task).role || item.json.found !== false) return this.withOwnId(origin, item.json);

		// Not Found is about no resource, but the work in hand goes on past a lookup.
		const layers = origin.layers.filter(
			({ by, resources }) =>
				by !== this.layerName(node) && resources.some(({ role }) => role === 'taken'),
		);
		return { ...origin, layers, blankFrom: node };
	}

	/** One of our nodes has got, changed or closed this resource for the item. */
	private withShown(origin: Origin, own: Sighting, node: string): Origin {
		const known = this.lookUp(origin, own.id, own.from?.place);
		const layer = origin.layers.find(({ by }) => by === known?.by);
		const isOnWay = layer && sightingIn(layer, own.id);
		if (own.role === 'closed' || known?.sighting.role !== 'taken')
			return focus(origin, isOnWay ? layer.by : this.layerName(node), own);
		if (isOnWay || !layer) return focus(origin, known.by, known.sighting);
		// A search has found another resource of the same batch, and either could be the one to close.
		const doubt: Layer = {
			...layer,
			resources: [...layer.resources, known.sighting],
			uncertain: true,
		};
		const layers = origin.layers.map((each) => (each === layer ? doubt : each));
		return focus({ ...origin, layers }, this.layerName(node), own);
	}

	/** The items that one is made from. All of a task's that may come from any share one origin. */
	private parentsOf(spot: Spot): Spot[][] {
		const task = taskAt(this.data, spot.source);
		const isKnown = !task || (this.ofAnyInput.has(task) && this.spots.isFromAnyInput(spot));
		return isKnown ? [] : this.spots.parentsOf(spot);
	}

	/** The origin that the item has from the node's input. */
	private inherit(spot: Spot, task: ITaskData, item: INodeExecutionData): Origin {
		if (!task.source?.some(Boolean)) return this.handed[spot.item] ?? NOWHERE;
		const mark = this.spots.markAt(spot);
		if (typeof mark === 'object' && 'layers' in mark) return mark;
		const parents = this.parentsOf(spot);
		const sides = parents.map((side) =>
			merge(side.map((parent) => this.origins.get(keyOf(parent)) ?? NOWHERE)),
		);
		if (this.spots.isFromAnyInput(spot))
			return cached(this.ofAnyInput, task, () => someOf(merge(sides)));
		const origin = join(sides);
		if (this.workflow.nodes[spot.source.previousNode]?.executeOnce)
			return { ...origin, layers: origin.layers.map((layer) => ({ ...layer, isSample: true })) };
		const several = origin.layers.filter(({ resources }) => resources.length > 1);
		// One error for many items does not say whose it is. n8n adds the first one's data to it.
		if (several.length > 0 && parents.flat().length > 1 && item.json.error !== undefined)
			return { ...someOf(origin), falseId: item.json.id };
		return several.some(({ uncertain }) => !uncertain) && this.spots.isPart(spot)
			? someOf(origin)
			: origin;
	}
}
