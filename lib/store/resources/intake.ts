import type { Created, NewResource } from '../../model/resource';
import type { Caller } from '../core/caller';
import { Script } from '../redis/scripts';
import type { Blob } from '../redis/transport';
import type { Store } from '../store';
import { readAdded, type Added } from './create';
import { packPrepared, prepareResource, type Items } from './prepare';

type Request = Caller & { job: string; keepMs: number; items: Items };
const INTAKE = new Script<Request, Added>('resources/intake');

/** How long a job is known as done: until BullMQ has noted that too, and afterwards. */
const UNCONFIRMED_MS = 90 * 86_400_000;
const CONFIRMED_MS = 3_600_000;

/** Creates the resource for a job, or returns the one that an earlier delivery created. */
export async function createForJob(
	store: Store,
	caller: Caller,
	job: string,
	queueName: string,
	resource: NewResource,
): Promise<Created> {
	await store.catalog.resolveForValues(queueName);
	const { result } = await store.callQueue(INTAKE, queueName, async (queue) => {
		const blobs: Blob[] = [];
		const prepared = prepareResource(resource, caller, queue);
		await queue.checkValue?.one(prepared.value);
		const items = packPrepared([prepared], blobs);
		return {
			body: { ...caller, job, keepMs: UNCONFIRMED_MS, items },
			blobs,
			patient: true,
			adds: 'work',
		};
	});
	return readAdded(result)[0];
}

export function confirmJob(store: Store, job: string): Promise<void> {
	return store.transport.expire([`launch:intake:${job}`], CONFIRMED_MS);
}
