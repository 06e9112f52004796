// Which resources an item comes from. It is plain data, so that n8n can save it with an execution.
import type { ResourceRef } from '../../../lib';

/**
 * What was last done with it on the item's way. `got` is read or changed; `closed` is also given back;
 * `told` is only that an event has told of it.
 */
export type Role = 'taken' | 'got' | 'created' | 'closed' | 'told';

export interface Sighting extends ResourceRef {
	role: Role;
	/** Its Redis and namespace, and the node that read it there. Unknown for a typed-in ID. */
	from?: { place: string; node: string };
}

/** The resources that an item has from one node, such as the trigger. */
export interface Layer {
	by: string;
	/** The layers that the item has passed since. */
	behind: string[];
	resources: Sighting[];
	/** The item comes from some of them, and nothing says which. Otherwise they were merged into it. */
	uncertain?: true;
	/** A node with Execute Once made the item for all resources, from the first one's. */
	isSample?: true;
}

export interface Origin {
	layers: Layer[];
	/** The node that made the item to say that it had nothing. */
	blankFrom?: string;
	/** A node on the way failed, and n8n passed the item on as if it had not. */
	failure?: { node: string; message: string };
	/** n8n has copied this ID from another item. */
	falseId?: unknown;
}

export const NOWHERE: Origin = { layers: [] };

const indexes = new WeakMap<Sighting[], Map<string, Sighting>>();

export function sightingIn({ resources }: Layer, id: string): Sighting | undefined {
	if (resources.length === 1) return resources[0].id === id ? resources[0] : undefined;
	if (!indexes.has(resources))
		indexes.set(resources, new Map(resources.map((each) => [each.id, each])));
	return indexes.get(resources)!.get(id);
}

/** The item is now about this one resource of the layer `by`. */
export function focus(origin: Origin, by: string, sighting: Sighting): Origin {
	const others = origin.layers
		.filter((layer) => layer.by !== by)
		.map((layer) =>
			layer.behind.includes(by) ? layer : { ...layer, behind: [...layer.behind, by] },
		);
	return { ...origin, layers: [{ by, behind: [], resources: [sighting] }, ...others] };
}

export function merge(all: Origin[]): Origin {
	const origins = [...new Set(all)];
	if (origins.length < 2) return origins[0] ?? NOWHERE;
	const byNode = new Map<string, Layer[]>();
	for (const layer of origins.flatMap(({ layers }) => layers)) {
		if (!byNode.has(layer.by)) byNode.set(layer.by, []);
		byNode.get(layer.by)!.push(layer);
	}
	const layers = [...byNode].map(([by, parts]): Layer => {
		const resources = new Map<string, Sighting>();
		for (const sighting of [...new Set(parts.map((part) => part.resources))].flat()) {
			if (resources.get(sighting.id)?.role !== 'closed') resources.set(sighting.id, sighting);
		}
		return {
			by,
			behind: [...new Set(parts.flatMap(({ behind }) => behind))],
			resources: [...resources.values()],
			uncertain: parts.find(({ uncertain }) => uncertain)?.uncertain,
			isSample: parts.every(({ isSample }) => isSample) || undefined,
		};
	});
	const first = <Field extends keyof Origin>(field: Field): Origin[Field] | undefined =>
		origins.find((origin) => origin[field] !== undefined)?.[field];
	return {
		layers,
		blankFrom: first('blankFrom'),
		failure: first('failure'),
		falseId: first('falseId'),
	};
}

/**
 * An item that combines rows from several inputs. One of them is usually looked up or a total, so
 * the item is about the resources on which they agree, and not about all.
 */
export function join(sides: Origin[]): Origin {
	const origin = merge(sides);
	if (sides.length < 2) return origin;
	const layers = origin.layers.map((layer): Layer => {
		const all = sides.flatMap((side) => side.layers.filter(({ by }) => by === layer.by));
		const parts = layer.isSample ? all : all.filter(({ isSample }) => !isSample);
		const shared = layer.resources.filter(({ id }) => parts.every((part) => sightingIn(part, id)));
		const uncertain = shared.length === 0 || parts.every((part) => part.uncertain) || undefined;
		return { ...layer, resources: shared.length > 0 ? shared : layer.resources, uncertain };
	});
	return { ...origin, layers };
}

/** The item comes from only a part of `origin`. With one resource in all, that leaves no doubt. */
export function someOf(origin: Origin): Origin {
	const isPlain = ({ by, behind, resources }: Layer): boolean =>
		resources.length === 1 &&
		origin.layers.every(
			(other) => other.by === by || behind.includes(other.by) || other.behind.includes(by),
		);
	const layers = origin.layers.map((layer): Layer =>
		isPlain(layer) ? layer : { ...layer, uncertain: true },
	);
	return { ...origin, layers };
}

/** The layers with a resource that passes the test, less those that lie behind another such layer. */
export function nearest({ layers }: Origin, test: (sighting: Sighting) => boolean): Layer[] {
	const passing = layers.filter(({ resources }) => resources.some(test));
	const front = passing.filter(({ behind }) => !passing.some(({ by }) => behind.includes(by)));
	return front.length > 0 ? front : passing;
}
