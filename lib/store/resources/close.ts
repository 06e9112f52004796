import type { Closed } from '../../model/operations';
import type { ResourceRef } from '../../model/resource';
import { reveal, type Caller, type OnResource } from '../core/caller';
import { encodePayload } from '../core/payload';
import { dataIfLarge } from '../redis/admission';
import { Script } from '../redis/scripts';
import type { Wait } from '../redis/signals';
import type { Blob, CallOptions } from '../redis/transport';
import type { Store } from '../store';
import type { Added } from './create';
import { HandOff, type HandOffInput, type HandOffRequest } from './hand-off';
import { readChanged } from './read';

/** How a resource is closed, as modules/closing.lua reads it. */
export interface Closing {
	as: 'completed' | 'failed' | 'retry' | 'postponed' | 'givenBack';
	reason?: string;
	/** Of a failure for good. The default is a business failure. */
	kind?: 'system';
	notBefore?: number;
	delayMs?: number;
	holdBack?: 'group' | 'queue';
}

export interface CloseRequest extends Closing, Wait {
	result?: unknown;
	replaceResult?: boolean;
	handOff?: HandOffInput;
	handOffScope?: string;
}
type Request = OnResource & Closing & { result?: number; handOff?: HandOffRequest };
const CLOSE = new Script<Request, { repeated?: boolean; added?: Added[] | true }>(
	'resources/close',
	{ asFunction: true },
);

export function closeResource(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	{ result, handOff: targets = [], handOffScope, waitMs, signal, ...how }: CloseRequest,
): Promise<Closed> {
	const encoded = result === undefined ? undefined : encodePayload(result, 'result');
	const handOff =
		targets.length > 0 ? new HandOff(store, caller, targets, handOffScope) : undefined;
	const prepare = async (): Promise<{ body: Request } & CallOptions> => {
		const blobs: Blob[] = [];
		const { request, weight = 0 } = (await handOff?.pack(blobs)) ?? {};
		const position = encoded ? blobs.push(encoded) : undefined;
		const body = { ...caller, ...how, id: ref.id, result: position, handOff: request };
		const adds = request && !request.staged ? 'handOff' : dataIfLarge(encoded);
		return { body, blobs, weight: 2 + weight, patient: true, adds };
	};
	return store.deliveries.deliver({ runId: caller.run!, resourceId: ref.id }, async (isKept) => {
		const lock = { id: ref.id, waitMs, signal: isKept ? undefined : signal };
		try {
			const reply = await store.callQueue(CLOSE, ref.queue, prepare, { lock, patient: true });
			return {
				resource: reveal(caller, await readChanged(store, reply)),
				repeated: reply.result.repeated ?? false,
				handedOff: (await handOff?.outcomes(reply.result.added)) ?? [],
			};
		} finally {
			await handOff?.discard().catch(() => undefined);
		}
	});
}
