import type { z } from 'zod';
import { hasCode, invalidInput } from '../../model/errors';
import type { ChildPage, childrenSchema } from '../../model/process';
import { queueNameKey } from '../../model/queue';
import type { Resource, ResourceRef } from '../../model/resource';
import type { Caller } from '../core/caller';
import { readResource } from '../resources/read';
import { peek } from '../search/find';
import type { Store } from '../store';

/** Of a parent, or of the parent of a follow-up. Queue by queue, each in its order. */
export async function listChildren(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
	{ after = '0:', limit = Infinity, where, queues, signal }: z.output<typeof childrenSchema>,
): Promise<ChildPage> {
	const { resource, splitToken } = await readResource(store, ref, false);
	const { children } = resource;
	if (!children) {
		throw invalidInput(
			`Resource ${ref.id} has no children`,
			'Ask for those of a resource that was split, or of its follow-up.',
		);
	}
	const [first, rank] = after.split(':');
	const wanted = queues?.map(queueNameKey);
	const resources: Resource[] = [];
	for (let at = Number(first); at < children.queues.length; at++) {
		if (wanted && !wanted.includes(queueNameKey(children.queues[at]))) continue;
		if (resources.length === limit) return { resources, cursor: `${at}:` };
		const page = await peek(store, caller, children.queues[at], {
			where,
			childOf: `${children.parentId} ${splitToken}`,
			after: (at === Number(first) && rank) || undefined,
			limit: limit - resources.length,
			includeFinished: true,
			offset: 0,
			reverse: false,
			signal,
		}).catch((error: unknown) => {
			if (!hasCode(error, 'queueNotFound')) throw error;
		});
		for (const child of page?.resources ?? []) resources.push(child);
		if (page?.cursor) return { resources, cursor: `${at}:${page.cursor}` };
	}
	return { resources, cursor: null };
}
