// Reasons also stand outside the records: in the queues' statistics and in the history of runs.
import type { Codec } from '../core/payload';
import { keyNames } from '../maintenance/inspector';
import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Store } from '../store';
import { reencryptText } from './reencrypt';

const REPLACE = new Script<{ name: string; count: number }, boolean>(
	'encryption/replace',
	IDEMPOTENT,
);
const PAIRS_PER_CALL = 100;

type Change = (codec: Codec, entry: string) => string;

const inFailure: Change = (codec, entry) => {
	const start = entry.indexOf(' ') + 1;
	return entry.slice(0, start) + reencryptText(codec, entry.slice(start));
};

const inTally: Change = (codec, entry) => {
	const tally = JSON.parse(entry) as { counts: Record<string, number> };
	const counts = new Map<string, number>();
	for (const [stored, count] of Object.entries(tally.counts)) {
		const reason = reencryptText(codec, stored);
		counts.set(reason, (counts.get(reason) ?? 0) + count);
	}
	return JSON.stringify({ ...tally, counts: Object.fromEntries(counts) });
};

const inRun: Change = (codec, entry) => {
	const run = JSON.parse(entry) as { reason?: string };
	return run.reason ? JSON.stringify({ ...run, reason: reencryptText(codec, run.reason) }) : entry;
};

/** False if an entry had changed or gone before it could be replaced. */
async function rewriteKey(store: Store, name: string, change: Change): Promise<boolean> {
	const key = store.keys.prefix + name;
	const entries = await store.connection.send((redis) =>
		change === inFailure ? redis.lrange(key, 0, -1) : redis.zrange(key, 0, '-1'),
	);
	const pairs = [...new Set(entries)]
		.map((entry) => [entry, change(store.codec, entry)])
		.filter(([before, after]) => before !== after);
	let isWhole = true;
	while (pairs.length > 0) {
		const page = pairs.splice(0, PAIRS_PER_CALL);
		const options = { blobs: page.flat(), asStored: true, alone: true, adds: 'data' } as const;
		if (!(await store.call(REPLACE, { name, count: page.length }, options)).result) isWhole = false;
	}
	return isWhole;
}

export async function rewriteReasons(store: Store): Promise<void> {
	const queueIds = await store.connection.send((redis) => redis.hkeys(store.keys.titles));
	for (const id of queueIds) {
		// In this order, since failures are folded into tallies.
		await rewriteKey(store, `${id}:failures`, inFailure);
		while (!(await rewriteKey(store, `${id}:reasons`, inTally)));
	}
	for await (const names of keyNames(store))
		for (const name of names)
			if (name.startsWith('launch:history:')) await rewriteKey(store, name, inRun);
}
