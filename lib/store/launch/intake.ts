import type { Created, NewResource } from '../../model/resource';
import type { Caller } from '../caller';
import { readAdded, type Added } from '../create';
import { draftResource, packDrafts } from '../drafts';
import type { Store } from '../store';
import type { Blob } from '../transport';

/** How long a job is known as done: until BullMQ has noted that too, and afterwards. */
const UNCONFIRMED_SECONDS = 90 * 86_400;
const CONFIRMED_SECONDS = 3600;

/** Creates the resource for a job, or returns the one that an earlier delivery created. */
export async function createForJob(
	store: Store,
	caller: Caller,
	job: string,
	queueName: string,
	resource: NewResource,
): Promise<Created> {
	const draft = draftResource(resource, caller);
	await store.assertKeepsKeys();
	await store.catalog.resolveForValues(queueName);
	const { result } = await store.callQueue<Added>('launch/intake', queueName, (queue) => {
		queue.checkValue?.(draft.value);
		const blobs: Blob[] = [];
		const items = packDrafts([draft], blobs);
		return {
			body: { ...caller, job, keepSeconds: UNCONFIRMED_SECONDS, items },
			blobs,
			patient: true,
		};
	});
	return readAdded(result)[0];
}

export async function confirmJob(store: Store, job: string): Promise<void> {
	await store.link.send((redis) => redis.expire(store.keys.intakeJob(job), CONFIRMED_SECONDS));
}
