import type { z } from 'zod';
import type { requestReviewSchema, ReviewOutcome, reviewSchema } from '../../model/process';
import type { Resource, ResourceRef } from '../../model/resource';
import { reveal, type Caller, type OnResource } from '../core/caller';
import { Script } from '../redis/scripts';
import { withValue } from '../resources/change';
import { readChanged } from '../resources/read';
import type { Store } from '../store';

const REQUEST = new Script<
	OnResource & { step: string; note?: string; assignee?: string },
	{ approved?: true; repeated?: true }
>('review/request');
const DECIDE = new Script<
	OnResource & { decision: string; comment?: string; version?: number; value?: number }
>('review/decide');

export function requestReview(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	{ step, note, assignee, waitMs, signal }: z.output<typeof requestReviewSchema>,
): Promise<ReviewOutcome> {
	const body = {
		...caller,
		id: ref.id,
		step,
		note: note || undefined,
		assignee: assignee || undefined,
	};
	return store.deliveries.deliver({ runId: caller.run!, resourceId: ref.id }, async (isKept) => {
		const lock = { id: ref.id, waitMs, signal: isKept ? undefined : signal };
		const reply = await store.callQueue(REQUEST, ref.queue, body, {
			lock,
			patient: true,
			weight: 5,
		});
		const { approved = false, repeated = false } = reply.result;
		return { resource: reveal(caller, await readChanged(store, reply)), approved, repeated };
	});
}

export async function decideReview(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	{ decision, comment, value, expectedVersion }: z.output<typeof reviewSchema>,
): Promise<Resource> {
	const body = {
		...caller,
		id: ref.id,
		decision,
		comment: comment || undefined,
		version: expectedVersion,
	};
	const reply = await store.callQueue(DECIDE, ref.queue, () => withValue(store, ref, body, value));
	return (await readChanged(store, reply)).resource;
}
