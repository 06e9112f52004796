import type { INodeExecutionData, IRunData, ISourceData } from 'n8n-workflow';
import type { ResourceRef } from '../../../../lib';

const RESOURCE_ID = /^Q\d+-\d+$/i;

/** An item in the output of an earlier node. */
interface Place {
	source: ISourceData;
	item: number;
}

/** A resource as an item shows it. */
export interface Sighting extends ResourceRef {
	takenBy?: unknown;
}

export interface Trace {
	/** The nearest resources that the item comes from. */
	found: Sighting[];
	/** It comes from all of them, since a node merged them. Otherwise it is one of them. */
	merged: boolean;
}

function refIn({ json: { id, queue, takenBy } }: INodeExecutionData): Sighting | undefined {
	const isResource = typeof id === 'string' && typeof queue === 'string' && RESOURCE_ID.test(id);
	return isResource ? { id, queue, takenBy } : undefined;
}

/** Follows n8n's paired items upstream, to the resources that an item was made from. */
export class Lineage {
	private readonly traces = new Map<string, Trace>();

	constructor(
		private readonly runData: IRunData,
		private readonly accepts: (ref: ResourceRef, item: INodeExecutionData) => boolean,
	) {}

	/** `item` came to this node from `source`. */
	trace(item: INodeExecutionData, source: ISourceData | null | undefined, index: number): Trace {
		const own = this.accepted(item);
		if (own || !source) return { found: own ? [own] : [], merged: false };

		// Many items often share a path, so each step of it remembers where it led.
		const passed: string[] = [];
		let [places, merged]: [Place[], boolean] = [[{ source, item: index }], true];
		let trace: Trace | undefined;
		while (!trace) {
			const refs = places.flatMap((place) => this.accepted(this.itemAt(place)) ?? []);
			if (refs.length > 0 || places.length === 0) {
				trace = { found: [...new Map(refs.map((ref) => [ref.id, ref])).values()], merged };
				break;
			}
			if (places.length === 1) {
				const key = this.keyOf(places[0]);
				trace = this.traces.get(key);
				if (trace) break;
				passed.push(key);
			}
			const upstream = new Map<string, Place>();
			for (const place of places) {
				const { parents, sure } = this.parentsOf(place);
				merged &&= sure;
				for (const parent of parents) upstream.set(nameOf(parent), parent);
			}
			places = [...upstream.values()];
		}
		for (const key of passed) this.traces.set(key, trace);
		return trace;
	}

	private accepted(item: INodeExecutionData | undefined): Sighting | undefined {
		const ref = item && refIn(item);
		return ref && this.accepts(ref, item) ? ref : undefined;
	}

	private outputOf(source: ISourceData): INodeExecutionData[] {
		const task = this.runData[source.previousNode]?.[source.previousNodeRun ?? 0];
		return task?.data?.main?.[source.previousNodeOutput ?? 0] ?? [];
	}

	private itemAt({ source, item }: Place): INodeExecutionData | undefined {
		return this.outputOf(source)[item];
	}

	/** Items that a node left unpaired all lead to the same places. */
	private keyOf(place: Place): string {
		return nameOf(this.itemAt(place)?.pairedItem === undefined ? { ...place, item: -1 } : place);
	}

	private parentsOf(place: Place): { parents: Place[]; sure: boolean } {
		const { previousNode, previousNodeRun = 0 } = place.source;
		const inputs = this.runData[previousNode]?.[previousNodeRun]?.source ?? [];
		const paired = this.itemAt(place)?.pairedItem;
		if (paired === undefined) {
			const parents = inputs.flatMap((source) =>
				source ? this.outputOf(source).map((_, item) => ({ source, item })) : [],
			);
			return { parents, sure: parents.length <= 1 };
		}
		const parents = [paired].flat().flatMap((pair) => {
			const { item, input = 0, sourceOverwrite } = typeof pair === 'number' ? { item: pair } : pair;
			const source = sourceOverwrite ?? inputs[input];
			return source ? [{ source, item }] : [];
		});
		// Some nodes pair each of their items with every input, which says nothing about any one.
		const pairsWithAll =
			parents.length > 1 &&
			this.outputOf(place.source).length > 1 &&
			parents.length >= this.outputOf(parents[0].source).length &&
			parents.every(({ source }) => source === parents[0].source);
		return { parents, sure: !pairsWithAll };
	}
}

function nameOf({ source, item }: Place): string {
	return `${source.previousNodeRun ?? 0} ${source.previousNodeOutput ?? 0} ${item} ${source.previousNode}`;
}
