import type { Keys } from '../keys';
import type { Link } from '../link';
import { loadScript } from '../scripts';

export type Command = Array<string | number>;
export type Page = [cursor: string, items: string[]];

/** A namespace as it is stored, whatever state it is in. A `Store` is one. */
export interface Namespace {
	link: Link;
	keys: Keys;
}

/** Runs read commands in one step. lua/maintenance/inspect.lua adds a few to Redis's own. */
export async function inspect<Answers extends unknown[] = unknown[]>(
	{ link, keys }: Namespace,
	commands: Command[],
): Promise<Answers> {
	const { source } = loadScript('maintenance/inspect');
	const request = JSON.stringify(commands);
	return (await link.send((redis) => redis.eval(source, 1, keys.catalog, request))) as Answers;
}

/** Follows a cursor to its end. Like Redis's SCAN, it may give an item twice. */
export async function* pages(
	namespace: Namespace,
	commandAt: (cursor: string) => Command,
): AsyncGenerator<string[]> {
	let cursor = '0';
	do {
		const [[next, items]] = await inspect<[Page]>(namespace, [commandAt(cursor)]);
		if (items.length > 0) yield items;
		cursor = next;
	} while (cursor !== '0');
}

/** The names of the namespace's keys, without the prefix. */
export async function* keyNames(namespace: Namespace): AsyncGenerator<string[]> {
	const { prefix } = namespace.keys;
	const scan = (cursor: string): Command => ['SCAN', cursor, 'MATCH', `${prefix}*`, 'COUNT', 2000];
	for await (const keys of pages(namespace, scan))
		yield keys.map((key) => key.slice(prefix.length));
}
