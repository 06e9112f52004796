import type { Created, NewResource } from '../../model/resource';
import type { Caller } from '../core/caller';
import { Script } from '../redis/scripts';
import type { Blob } from '../redis/transport';
import type { Store } from '../store';
import { readAdded, type Added } from './create';
import { packPrepared, prepareResource, type Items } from './prepare';

type Request = Caller & { job: string; keepSeconds: number; items: Items };
const INTAKE = new Script<Request, Added>('resources/intake', { flag: null });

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
	await store.assertKeepsKeys();
	await store.catalog.resolveForValues(queueName);
	const { result } = await store.callQueue(INTAKE, queueName, (queue) => {
		const blobs: Blob[] = [];
		const items = packPrepared([prepareResource(resource, caller, queue.checkValue)], blobs);
		return {
			body: { ...caller, job, keepSeconds: UNCONFIRMED_SECONDS, items },
			blobs,
			patient: true,
		};
	});
	return readAdded(result)[0];
}

export async function confirmJob(store: Store, job: string): Promise<void> {
	await store.connection.send((redis) =>
		redis.expire(store.keys.intakeJob(job), CONFIRMED_SECONDS),
	);
}
