import { createHash } from 'node:crypto';
import { queueNameKey } from '../model/queue';
import type { Created, Resource, ResourceRef } from '../model/resource';
import { reveal, type Caller } from './caller';
import { decodeOnly } from './read';
import { readAdded, type Added } from './create';
import { packHandOff, type HandOff } from './drafts';
import type { QueueReply, Store, Wait } from './store';
import { listOf, type Blob } from './transport';

/** How a resource is closed, as lua/includes/close.lua reads it. */
export interface Closing {
	as: 'completed' | 'failed' | 'retry' | 'postponed';
	reason?: string;
	notBefore?: number;
}

export interface Closed {
	resource: Resource;
	/** It had been closed this way before, so its status did not change. */
	repeated: boolean;
	/** The resources handed off, in the order given. */
	handedOff: Created[];
}

function digestOf(parts: Blob[]): string {
	const hash = createHash('sha256');
	for (const part of parts) hash.update(part).update('\0');
	return hash.digest('base64url').slice(0, 10);
}

export async function closeResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	closing: Closing & {
		result?: string;
		replaceResult?: boolean;
		handOff?: HandOff;
		handOffScope?: string;
	},
	wait: Wait,
): Promise<Closed> {
	const { result, handOff = [], handOffScope, ...how } = closing;
	const close = (): Promise<QueueReply<{ repeated?: boolean; added?: Added[] }>> =>
		store.callWhenUnlocked('close', ref, wait, async () => {
			const blobs: Blob[] = [];
			const targets = await packHandOff(store, caller, handOff, blobs);
			// Times are left out, since a caller that repeats itself may work them out anew.
			const names = handOff.map(({ queue, resources }) => [
				queueNameKey(queue),
				resources.map(({ reference }) => reference),
			]);
			const handOffKey = targets && [
				digestOf([JSON.stringify(names), ...blobs]),
				...(handOffScope ? [digestOf([handOffScope])] : []),
			];
			const body = {
				...caller,
				...how,
				id: ref.id,
				result: result === undefined ? undefined : blobs.push(result),
				handOff: targets,
				handOffKey,
			};
			return { body, blobs, weight: 2 + blobs.length, patient: true };
		});
	const reply = await store.deliveries.deliver(caller.run, close);
	return {
		resource: reveal(caller, decodeOnly(reply, ref)),
		repeated: reply.result.repeated ?? false,
		handedOff: listOf(reply.result.added).flatMap(readAdded),
	};
}
