// The namespace begins with no key, is given one, and then changes it.
import type { Client } from '../../lib';
import { Codec } from '../../lib/store/core/payload';
import { findDue } from '../../lib/store/archive/move';
import { sleep, waitFor } from '../support/wait';
import type { Player, Servers } from './stage';

const [FIRST, LAST] = ['the first key of the fault run', 'the last key of the fault run'];
export const KEY_CHANGES = [
	{ encryptionKey: FIRST },
	{ encryptionKey: LAST, previousEncryptionKey: FIRST },
];
export type Keys = (typeof KEY_CHANGES)[number];
export const LAST_KEY = { encryptionKey: LAST };

/** Longer than a frozen host keeps its lock, and than rewriting all of the longest run takes. */
export const PATIENCE = { timeoutMs: 180_000, intervalMs: 100 };

/** Restarts the players one by one. The others go on meanwhile with the key they have. */
export async function changeKey(
	{ store }: Client,
	servers: Servers,
	players: Player[],
	keys: Keys,
) {
	const { keyId } = await Codec.of(keys, store.archive.namespace);
	const state = async () => String(await servers.ask('HGET', store.keys.catalog, 'key'));
	const restart = async (player: Player) => {
		await waitFor(() => !player.busy && (player.busy = true), PATIENCE);
		await player.kill();
		player.keys = keys;
		player.start();
		player.busy = false;
	};
	const restartOthers = async () => {
		// They must live to be refused.
		await sleep(500);
		for (const player of players.slice(1)) await restart(player).then(() => sleep(150));
	};
	await restart(players[0]);
	await waitFor(async () => (await state()).startsWith(keyId!), { ...PATIENCE, intervalMs: 20 });
	return { restarting: restartOthers(), isDone: async () => (await state()) === keyId };
}

export async function untilMoved(client: Client, queues: string[]) {
	for (const name of queues) await client.queue(name).update({ archiveAfterMs: 0 });
	const isDone = async () => (await findDue(client.store)).queues.length === 0;
	await waitFor(isDone, { ...PATIENCE, description: 'all that is due to move' });
}
