import { createHash } from 'node:crypto';
import type { Closed } from '../../model/operations';
import { queueNameKey } from '../../model/queue';
import type { ResourceRef } from '../../model/resource';
import { reveal, type Caller, type OnResource } from '../core/caller';
import { encodePayload } from '../core/payload';
import { Script } from '../redis/scripts';
import type { Wait } from '../redis/signals';
import { listOf, type Blob, type CallOptions } from '../redis/transport';
import type { Store } from '../store';
import { readAdded, type Added } from './create';
import { packHandOff, type HandOff, type HandOffTarget } from './prepare';
import { decodeOnly } from './read';

/** How a resource is closed, as modules/closing.lua reads it. */
export interface Closing {
	as: 'completed' | 'failed' | 'retry' | 'postponed';
	reason?: string;
	notBefore?: number;
}

export interface CloseRequest extends Closing, Wait {
	result?: unknown;
	replaceResult?: boolean;
	handOff?: HandOff;
	handOffScope?: string;
}
type Request = OnResource &
	Closing & { result?: number; handOff?: HandOffTarget[]; handOffKey?: string[] };
const CLOSE = new Script<Request, { repeated?: boolean; added?: Added[] }>('resources/close', {
	asFunction: true,
});

function digestOf(parts: Blob[]): string {
	const hash = createHash('sha256');
	for (const part of parts) hash.update(part).update('\0');
	return hash.digest('base64url').slice(0, 10);
}

export async function closeResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	{ result, handOff = [], handOffScope, waitMs, signal, ...how }: CloseRequest,
): Promise<Closed> {
	const encoded = result === undefined ? undefined : encodePayload(result, 'result');
	const prepare = async (): Promise<{ body: Request } & CallOptions> => {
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
			result: encoded ? blobs.push(encoded) : undefined,
			handOff: targets,
			handOffKey,
		};
		return { body, blobs, weight: 2 + blobs.length, patient: true };
	};
	const lock = { id: ref.id, waitMs, signal };
	const sending = store.callQueue(CLOSE, ref.queue, prepare, { lock, patient: true });
	const reply = await store.deliveries.deliver(caller.run, sending);
	return {
		resource: reveal(caller, decodeOnly(reply, ref)),
		repeated: reply.result.repeated ?? false,
		handedOff: listOf(reply.result.added).flatMap(readAdded),
	};
}
