import { QueueError } from '../model/errors';
import type { Created, NewResource } from '../model/resource';
import type { Caller } from './caller';
import type { QueueDefinition } from './catalog';
import { draftResource, packDraft, type Draft } from './drafts';
import type { Store } from './store';
import { BYTES_PER_WEIGHT, listOf, MAX_WEIGHT, type Blob } from './transport';

/** From lua/includes/add.lua: each resource's ID, and the positions (from 1) of the duplicates. */
export interface Added {
	ids: string[];
	duplicates: number[];
}

export function readAdded({ ids, duplicates }: Added): Created[] {
	const created = listOf(ids).map((id) => ({ id, created: true }));
	for (const position of listOf(duplicates)) created[position - 1].created = false;
	return created;
}

/**
 * Checks every entry before it stores any. With `skipInvalid`, a bad entry's error takes its place
 * in the result; without, the first one is thrown.
 */
export async function createResources(
	store: Store,
	caller: Caller,
	queueName: string,
	inputs: NewResource[],
	skipInvalid: boolean,
): Promise<Array<Created | QueueError>> {
	if (!Array.isArray(inputs)) {
		throw new QueueError(
			'invalidInput',
			'The resources are not a list',
			'Pass a list, such as [{ value }].',
		);
	}
	await store.assertKeepsKeys();
	await store.catalog.resolveForValues(queueName);
	const check = (queue: QueueDefinition): Array<Draft | QueueError> =>
		Array.from(inputs, (input, index) => {
			try {
				const draft = draftResource(input, caller);
				queue.checkValue?.(draft.value);
				return draft;
			} catch (error) {
				if (!(error instanceof QueueError)) throw error;
				if (!skipInvalid) throw error.at(index);
				return error.at(index);
			}
		});

	let checked: { queue: QueueDefinition; entries: Array<Draft | QueueError> } | undefined;
	const outcomes: Array<Created | QueueError> = [];
	// One page at a time, so that arrival order is the order given.
	do {
		let page: Array<Draft | QueueError> = [];
		const { result } = await store.callQueue<Added>('create', queueName, (queue) => {
			if (checked?.queue.revision !== queue.revision) checked = { queue, entries: check(queue) };
			const blobs: Blob[] = [];
			const { entries, weight } = nextPage(checked.entries, outcomes.length);
			page = entries;
			const items = page.flatMap((entry) =>
				entry instanceof QueueError ? [] : packDraft(entry, blobs),
			);
			return { body: { ...caller, items }, blobs, weight };
		});
		const created = readAdded(result).values();
		for (const entry of page)
			outcomes.push(entry instanceof QueueError ? entry : created.next().value!);
	} while (outcomes.length < inputs.length);
	return outcomes;
}

function nextPage(
	all: Array<Draft | QueueError>,
	start: number,
): { entries: Array<Draft | QueueError>; weight: number } {
	let [end, weight, bytes] = [start, 0, 0];
	while (end < all.length && weight + bytes / BYTES_PER_WEIGHT < MAX_WEIGHT) {
		const entry = all[end++];
		if (entry instanceof QueueError) continue;
		weight += 1 + (entry.extra?.tags?.length ?? 0) / 2 + (entry.extra?.group ? 2 : 0);
		bytes += entry.value.length + (entry.files?.length ?? 0);
	}
	return { entries: all.slice(start, end), weight };
}
