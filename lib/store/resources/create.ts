import { randomUUID } from 'node:crypto';
import { invalidInput, PartlyAdded, QueueError } from '../../model/errors';
import { formatCount } from '../../model/limits';
import type { Created, NewResource } from '../../model/resource';
import type { Caller } from '../core/caller';
import type { QueueDefinition } from '../queues/catalog';
import { Script } from '../redis/scripts';
import type { Blob } from '../redis/transport';
import type { Store } from '../store';
import { paginate } from './pages';
import { packPrepared, prepareResource, type Items, type Prepared } from './prepare';

type ListPage = { id: string; page: number; last: boolean; unconfirmed: boolean };
/** The result is false for a page that has overtaken the one before it. */
const CREATE = new Script<
	Caller & { items: Items; repeatKey?: string; list?: ListPage },
	Added | false
>('resources/create', { asFunction: true });

const OUTCOMES = {
	added: { created: true },
	skipped: { created: false },
	replaced: { created: false, replaced: true },
	followUp: { created: true, followUp: true },
} as const;

/** From modules/items.lua. */
export type Added = [
	queueId: string,
	firstArrival: number,
	count: number,
	others?: Array<[position: number, id: string, outcome?: keyof typeof OUTCOMES]> | false,
	mark?: string,
];

export function readAdded([queueId, firstArrival, count, listed, mark = '']: Added): Created[] {
	const others = listed || [];
	const outcomes: Created[] = [];
	let [arrival, seen] = [firstArrival, 0];
	while (arrival < firstArrival + count || seen < others.length) {
		const newId = `${queueId}-${arrival}${mark}`;
		const other = others[seen]?.[0] === outcomes.length + 1 && others[seen++];
		if (!other || other[1] === newId) arrival++;
		outcomes.push(
			other ? { id: other[1], ...OUTCOMES[other[2] ?? 'skipped'] } : { id: newId, created: true },
		);
	}
	return outcomes;
}

type Entry = Prepared | QueueError;
type Outcome = Created | QueueError;

/** Makes a Create safe to repeat, for a week: under one key, each position is added once. */
export interface Repeatable {
	key: string;
	/** In step with the resources. */
	positions: number[];
}

/**
 * Checks every entry before it stores any. With `skipInvalid`, an entry's error takes its place
 * in the result; without, the first one is thrown.
 */
export async function createResources(
	store: Store,
	caller: Caller,
	queueName: string,
	inputs: NewResource[],
	skipInvalid: boolean,
	repeatable?: Repeatable,
): Promise<Outcome[]> {
	if (!Array.isArray(inputs)) {
		throw invalidInput('The resources are not a list', 'Pass a list, such as [{ value }].');
	}
	let checkedFor = await store.catalog.resolveForValues(queueName);
	let entries = await checkAll(inputs, caller, checkedFor, skipInvalid);
	const pages = paginate(entries);
	const listId = pages.length > 1 ? randomUUID() : undefined;

	const send = async (page: number, ahead?: Promise<unknown>): Promise<Outcome[]> => {
		const { start, end, weight } = pages[page];
		const list = listId
			? {
					id: listId,
					page,
					last: page === pages.length - 1,
					unconfirmed: ahead !== undefined,
				}
			: undefined;
		let sent: Entry[] = [];
		const reply = await store.callQueue(CREATE, queueName, async (queue) => {
			if (queue.revision !== checkedFor.revision) {
				if (queue.checkValue || queue.reusable)
					entries = await checkAll(inputs, caller, queue, skipInvalid);
				checkedFor = queue;
			}
			sent = entries.slice(start, end);
			if (repeatable) {
				sent.forEach((entry, offset) => {
					if (isPrepared(entry))
						entry.repeatField = `${queue.id} ${repeatable.positions[start + offset]}`;
				});
			}
			const blobs: Blob[] = [];
			const items = packPrepared(sent.filter(isPrepared), blobs);
			return {
				body: { ...caller, items, list, repeatKey: repeatable?.key },
				blobs,
				weight,
				alone: listId !== undefined,
				adds: 'work',
			};
		});
		if (!reply.result) return ahead!.then(() => send(page));
		const created = readAdded(reply.result).values();
		return sent.map((entry) => (isPrepared(entry) ? created.next().value! : entry));
	};
	if (pages.length === 1) return send(0);

	// Two pages are under way at a time, so that Redis need not wait for this process.
	const outcomes: Outcome[] = [];
	let current = send(0);
	for (let page = 0; page < pages.length; page++) {
		const next = page + 1 < pages.length ? send(page + 1, current) : current;
		next.catch(() => undefined);
		try {
			outcomes.push(...(await current));
		} catch (error) {
			if (!(error instanceof QueueError) || page === 0) throw error;
			if (!skipInvalid) throw interrupted(error, outcomes.length);
			return outcomes.concat(
				entries.slice(outcomes.length).map((_, offset) => error.at(outcomes.length + offset)),
			);
		}
		current = next;
	}
	return outcomes;
}

/** Throws what `createResources` would throw for these entries, and stores nothing. */
export async function checkResources(
	store: Store,
	caller: Caller,
	queueName: string,
	inputs: NewResource[],
): Promise<void> {
	await checkAll(inputs, caller, await store.catalog.resolveForValues(queueName), false);
}

const isPrepared = (entry: Entry): entry is Prepared => !(entry instanceof QueueError);

async function checkAll(
	inputs: NewResource[],
	caller: Caller,
	queue: QueueDefinition,
	skipInvalid: boolean,
): Promise<Entry[]> {
	const entries: Entry[] = [];
	for (const input of inputs) {
		try {
			entries.push(prepareResource(input, caller, queue));
		} catch (error) {
			if (!(error instanceof QueueError)) throw error;
			if (!skipInvalid) throw error.at(entries.length);
			entries.push(error.at(entries.length));
		}
	}
	if (!queue.checkValue) return entries;
	const values = entries.map((entry) => (isPrepared(entry) ? entry.value : undefined));
	for await (const { index, error } of queue.checkValue.refusals(values)) {
		if (!skipInvalid) throw error.at(index);
		entries[index] = error.at(index);
	}
	return entries;
}

function interrupted({ code, problem, fix, index }: QueueError, stored: number): QueueError {
	return new PartlyAdded(
		code,
		`${problem}, after the first ${formatCount(stored)} items had been added`,
		fix,
		index ?? stored,
	);
}
