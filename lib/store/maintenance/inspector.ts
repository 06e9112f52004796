import type { Keys } from '../core/keys';
import type { Connection } from '../redis/connection';
import { Script } from '../redis/scripts';
import { sizeOf } from '../redis/transport';
import { PageSize } from './page-size';

const INSPECT = new Script('maintenance/inspect', { raw: true, flag: 'no-writes' });

export type Command = Array<string | number>;
/** `bytes` is given where the script has read more than it returns. */
type Page = [cursor: string, items: string[], bytes?: number];

/** A namespace as it is stored, whatever state it is in. A `Store` is one. */
export interface Namespace {
	connection: Connection;
	keys: Keys;
}

/** Runs read commands in one step. inspect.lua adds a few to Redis's own. */
export async function inspect<Answers extends unknown[] = unknown[]>(
	{ connection, keys }: Namespace,
	commands: Command[],
): Promise<Answers> {
	const { source } = INSPECT.code;
	const request = JSON.stringify(commands);
	return (await connection.send((redis) =>
		redis.eval(source, 1, keys.catalog, request),
	)) as Answers;
}

/** Follows a cursor to its end. Like Redis's SCAN, it may give an item twice. */
export async function* pages(
	namespace: Namespace,
	commandAt: (cursor: string, count: number) => Command,
	most: number,
): AsyncGenerator<string[]> {
	const size = new PageSize(most);
	let cursor = '0';
	do {
		const [[next, items, bytes]] = await inspect<[Page]>(namespace, [
			commandAt(cursor, size.count),
		]);
		size.note(bytes ?? sizeOf(items));
		if (items.length > 0) yield items;
		cursor = next;
	} while (cursor !== '0');
}

/** The names of the namespace's keys, without the prefix. */
export async function* keyNames(namespace: Namespace): AsyncGenerator<string[]> {
	const { prefix } = namespace.keys;
	const scan = (cursor: string, count: number): Command => [
		'SCAN',
		cursor,
		'MATCH',
		`${prefix}*`,
		'COUNT',
		count,
	];
	for await (const keys of pages(namespace, scan, 2000))
		yield keys.map((key) => key.slice(prefix.length));
}
