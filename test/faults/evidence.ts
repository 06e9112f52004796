// The journals of all processes, sorted for the checks.
import type { Client, Resource } from '../../lib';
import { readJournals, type Entry, type Take, type Value } from './journal';

export type Took = Extract<Entry, { type: 'took' }>;
export type Report = (violation: string) => void;
export type Evidence = ReturnType<typeof readEvidence>;

export const nameOf = ({ id, run, version }: Take) => `${id} ${run} ${version}`;
export const arrivalOf = ({ id }: { id: string }) => Number(id.split('-')[1]);
export const finishedAt = ({ status, updatedAt }: Resource) =>
	status === 'completed' || status === 'failed' ? Date.parse(updatedAt) : Infinity;

export async function readQueue(client: Client, name: string) {
	const page = await client.asPerson('Checker').queue(name).peek({ includeFinished: true });
	return page.resources as Array<Resource<Value>>;
}

/** Without the damaged, which have no value to go by. */
export async function readAll(client: Client, queues: string[]) {
	const lists = await Promise.all(queues.map((name) => readQueue(client, name)));
	return lists.flat().filter(({ damaged }) => !damaged);
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string) {
	const groups = new Map<string, Item[]>();
	for (const item of items) {
		const key = keyOf(item);
		if (!groups.get(key)?.push(item)) groups.set(key, [item]);
	}
	return groups;
}

export function readEvidence(folder: string) {
	const byType = groupBy(readJournals(folder), ({ type }) => type);
	const all = <Type extends Entry['type']>(type: Type) =>
		(byType.get(type) ?? []) as Array<Extract<Entry, { type: Type }>>;
	const takes = groupBy(all('took'), ({ id }) => id);
	for (const list of takes.values()) list.sort((a, b) => a.version - b.version);

	const releasedAt = new Map(
		all('releasing')
			.toReversed()
			.map((each) => [nameOf(each), each.at]),
	);
	const aliveAt = new Map<string, number>();
	for (const { run, at } of all('alive')) aliveAt.set(run, Math.max(at, aliveAt.get(run) ?? 0));
	/** A run holds a resource for as long as Redis accepts its calls and it has not let go. */
	const heldUntil = (take: Take) =>
		Math.min(releasedAt.get(nameOf(take)) ?? Infinity, aliveAt.get(take.run) ?? 0);
	return { all, takes, heldUntil };
}
