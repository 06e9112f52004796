import { sizeOf } from '../redis/transport';
import { writeBackupFile, type Header, type KeyPage } from './backup-file';
import { archivedIn, type QueueState } from './expectations';
import { Freeze, FREEZE_FIELDS, isData } from './freeze';
import { PageSize } from './page-size';
import { inspect, type Namespace } from './inspector';

const KEYS_AT_ONCE = 32;
const MAX_PAGE_ITEMS = 1000;

export interface Contents {
	queues: number;
	/** Those in Redis. */
	resources: number;
	archived: number;
	isEncrypted: boolean;
}

type StreamEntry = [id: Buffer, fields: Buffer[]];
type RawPage = [type: Buffer, expiresAt: number, cursor: Buffer, items: Buffer[] | StreamEntry[]];

/**
 * Writes the namespace to a file as it stands at one instant. Every operation on it waits
 * meanwhile; if this process dies, for ten seconds at most.
 */
export async function backUp(namespace: Namespace, path: string): Promise<Contents> {
	const freeze = new Freeze(namespace, 'backup');
	const [format] = await freeze.call<[Buffer]>('begin');
	try {
		const contents = await countContents(namespace);
		const header = {
			format: Number(String(format)),
			takenAt: new Date().toISOString(),
			...(await readTies(namespace)),
		};
		await writeBackupFile(path, header, readNamespace(freeze));
		return contents;
	} finally {
		await freeze.call('release').catch(() => undefined);
	}
}

async function readTies(namespace: Namespace): Promise<Pick<Header, 'boundTo' | 'archiveId'>> {
	const { catalog, namespace: name } = namespace.keys;
	const [[key, archive]] = await inspect<[Array<string | null>]>(namespace, [
		['HMGET', catalog, 'key', 'archive'],
	]);
	return { boundTo: (key ?? archive) ? name : undefined, archiveId: archive?.split(' ')[0] };
}

export async function countContents(namespace: Namespace): Promise<Contents> {
	const { prefix } = namespace.keys;
	const [ids, hasKey] = await inspect<[string[], number]>(namespace, [
		['HKEYS', `${prefix}titles`],
		['HEXISTS', namespace.keys.catalog, 'key'],
	]);
	const lengths = ids.map((id) => ['HLEN', `${prefix}${id}:records`]);
	const sizes = await inspect<number[]>(namespace, lengths);
	const states = await inspect<string[]>(
		namespace,
		ids.map((id) => ['STATE', id]),
	);
	const archived = states.map((state) => archivedIn(JSON.parse(state) as QueueState | null));
	const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
	return {
		queues: ids.length,
		resources: sum(sizes),
		archived: sum(archived),
		isEncrypted: hasKey === 1,
	};
}

async function* readNamespace(freeze: Freeze): AsyncGenerator<KeyPage> {
	for await (const names of freeze.names()) {
		while (names.length > 0) {
			// Most keys are small, and their first page is all of them.
			const keys = names.splice(0, KEYS_AT_ONCE).filter(isData);
			const firsts = await Promise.all(
				keys.map((key) => freeze.call<RawPage>('read', [key, 0, 1])),
			);
			for (const [at, key] of keys.entries()) yield* readKey(freeze, key, firsts[at]);
		}
	}
}

async function* readKey(freeze: Freeze, key: string, first: RawPage): AsyncGenerator<KeyPage> {
	// The next items can be far larger than the last: 16 MiB of files, or 1 MiB of JSON.
	const most = key.endsWith(':files') ? 4 : /:(values|results)$/.test(key) ? 250 : MAX_PAGE_ITEMS;
	const size = new PageSize(most);
	let page = first;
	for (;;) {
		const [typeName, expiry, cursor, items] = page;
		const type = String(typeName) as KeyPage['type'];
		const groups =
			type === 'stream'
				? (items as StreamEntry[]).map((entry) => entry.flat())
				: [items as Buffer[]];

		size.note(sizeOf(groups.flat()));
		// Redis reads the next page while this one is encoded.
		const next =
			String(cursor) === '0' ? null : freeze.call<RawPage>('read', [key, cursor, size.count]);
		next?.catch(() => undefined);

		for (const group of groups) {
			const kept = key === 'catalog' ? withoutFreeze(group) : group;
			if (kept.length === 0) continue;
			const expiresAt = expiry > 0 ? expiry : undefined;
			yield { key, type, expiresAt, items: kept.map((item) => item.toString('base64')) };
		}
		if (!next) return;
		page = await next;
	}
}

function withoutFreeze(pairs: Buffer[]): Buffer[] {
	return pairs.filter((_, at) => !FREEZE_FIELDS.includes(String(pairs[at - (at % 2)])));
}
