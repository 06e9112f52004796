import type { Connection } from './connection';

const FIELDS_PER_CALL = 50;

/** All of a hash, in pages and outside scripts, which are slow to pass on megabytes. */
export async function readHash(connection: Connection, key: string): Promise<Map<string, string>> {
	// A cursor belongs to one server, so a broken connection starts over.
	return connection.send(async (redis) => {
		const found = new Map<string, string>();
		let cursor = '0';
		do {
			const [next, items] = await redis.hscan(key, cursor, 'COUNT', FIELDS_PER_CALL);
			for (let at = 0; at < items.length; at += 2) found.set(items[at], items[at + 1]);
			cursor = next;
		} while (cursor !== '0');
		return found;
	});
}
