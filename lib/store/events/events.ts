import { hasCode, invalidInput, isOfArchive } from '../../model/errors';
import { eventQueueOf, linkTo, type QueueEvent } from '../../model/events';
import type { TagFilter } from '../../model/filter';
import type { LaunchCondition } from '../../model/launch-status';
import { formatMiB } from '../../model/limits';
import { queueNameKey } from '../../model/queue';
import type { ResourceRef } from '../../model/resource';
import { Consoles } from '../access/consoles';
import { revealToPeek, type Caller } from '../core/caller';
import { encodeActor } from '../core/actors';
import { decodePart } from '../core/included';
import { decodeRecord, type Stored } from '../core/records';
import { encodeNewQueue, type Settings } from '../queues/queues';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { readResource, readResources } from '../resources/read';
import type { Store } from '../store';

interface Listener {
	events: Record<string, true>;
	tags?: TagFilter;
	backlogSize?: number;
	backlogAgeMs?: number;
}
const LISTEN = new Script<
	Settings & {
		id: string;
		actor: string;
		sources: string[];
		listener: Listener;
		definition: string;
	}
>('events/listen', IDEMPOTENT);
const NOTE_MEMORY = new Script<{ isFull: boolean; reason: string }>(
	'events/note-memory',
	IDEMPOTENT,
);

/** With the usual delays, an event that keeps failing is tried for about 40 minutes. */
const EVENT_QUEUE = { maxAttempts: 10, retentionMs: 3_600_000 };
/** Shares of what new work may use. The gap keeps memory at the edge from raising event after event. */
const [NEARLY_FULL, ROOM_AGAIN] = [0.9, 0.8];

export async function listen(
	store: Store,
	{ id, workflow, settings }: LaunchCondition,
): Promise<void> {
	const { events = [], queues, tags, backlogSize, backlogAgeMs } = settings;
	const listener: Listener = {
		events: Object.fromEntries(events.map((type) => [type, true])),
		tags,
		backlogSize: events.includes('backlogSize') ? backlogSize : undefined,
		backlogAgeMs: events.includes('backlogAge') ? backlogAgeMs : undefined,
	};
	const heard = { sources: queues.map(queueNameKey), listener };
	const description = `Events for the workflow "${workflow.name.slice(0, 200).toWellFormed()}"`;
	await store.call(LISTEN, {
		...encodeNewQueue(eventQueueOf(id), { ...EVENT_QUEUE, description }),
		...heard,
		id,
		actor: encodeActor(workflow),
		definition: JSON.stringify(heard),
	});
}

export async function checkMemory(store: Store): Promise<void> {
	const { used, limitForNewWork } = (await store.admission.read()).memory;
	const share = used / limitForNewWork;
	if (share > ROOM_AGAIN && share < NEARLY_FULL) return;
	const reason = `Redis holds ${formatMiB(used)}, and new work is refused from ${formatMiB(limitForNewWork)}`;
	await store.call(NOTE_MEMORY, { isFull: share >= NEARLY_FULL, reason });
}

async function findSubject(store: Store, { resource, event }: Stored): Promise<Stored | undefined> {
	const { parentId: id, value, createdAt } = resource;
	const { queue, record, result } = event!;
	if (!id || !queue) return undefined;
	if (record) {
		const then = decodeRecord(id, queue, record, Date.parse(createdAt), store.codec);
		then.resource.value = value;
		if (result) decodePart(store.codec, then.resource, 'result', result);
		return then;
	}
	const now = await readResources(store, queue, [id], true).catch((error: unknown) => {
		// An event is told even if its resource is out of reach by now.
		if (!hasCode(error, 'queueNotFound') && !isOfArchive(error)) throw error;
	});
	return now?.[0];
}

export async function readEvent(
	store: Store,
	caller: Caller,
	ref: ResourceRef,
): Promise<QueueEvent> {
	const stored = await readResource(store, ref, true);
	if (!stored.event) {
		throw invalidInput(
			`Resource ${ref.id} is no event`,
			"Ask for one in a trigger's queue of events.",
		);
	}
	const { type, queue = null, reason = null } = stored.event;
	const { id, createdAt: at, parentId: resourceId } = stored.resource;
	const [subject, address] = await Promise.all([
		findSubject(store, stored),
		new Consoles(store).address(),
	]);
	const resource = subject ? revealToPeek(caller, subject) : null;
	const link = linkTo(address, { type, queue, resourceId });
	return { id, type, at, queue, reason, resourceId, resource, link };
}
