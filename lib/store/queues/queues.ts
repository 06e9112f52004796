import { randomBytes } from 'node:crypto';
import { hasCode, invalidInput } from '../../model/errors';
import { isEventQueue } from '../../model/events';
import { encodeJson } from '../../model/json';
import { DEFAULTS } from '../../model/limits';
import {
	queueNameKey,
	type GroupSettings,
	type QueueCounts,
	type QueueInfo,
	type QueueSettings,
	type QueueSettingsInput,
} from '../../model/queue';
import { isOpen } from '../../model/resource';
import { assertUsableSchema } from '../../model/value-schema';
import type { Caller } from '../core/caller';
import { isoTime, optionalTime } from '../core/records';
import { onlyForEvents } from '../core/refusals';
import { processDue } from '../maintenance/process-due';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { deleteResource } from '../resources/bulk';
import { readFromRedis } from '../resources/read';
import type { Store } from '../store';
import type { About } from './catalog';
import { explainNotReusable } from './reusable';

const CREATE_QUEUE = new Script<Caller & Settings, { created: boolean; queue: Description }>(
	'queues/create-queue',
);
const UPDATE_QUEUE = new Script<Caller & Settings>('queues/update-queue');
const DESCRIBE_QUEUE = new Script<object, Description>('queues/describe-queue', IDEMPOTENT);
const DELETE_QUEUE = new Script<Caller, Description>('queues/delete-queue');

/** From modules/describe.lua. */
interface Description {
	id: string;
	about: string;
	maxAttempts?: number;
	retryDelayMs: number;
	retentionMs?: number;
	archiveAfterMs?: number;
	paused?: boolean;
	pausedUntil?: number;
	groups?: Partial<GroupSettings>;
	reusable?: boolean;
	droppedEvents?: number;
	createdAt: number;
	changedAt: number;
	counts: QueueCounts;
	nextDueAt?: number;
	oldestReadyAt?: number;
}

const DEFAULT_SETTINGS: QueueSettings = {
	description: '',
	maxAttempts: DEFAULTS.maxAttempts,
	retryDelayMs: DEFAULTS.retryDelayMs,
	retentionMs: null,
	archiveAfterMs: DEFAULTS.archiveAfterMs,
	failedQueue: null,
	schema: null,
	paused: false,
	groups: { parallel: 1, fair: false, rate: null },
	reusable: false,
};

/** What can be changed of a queue of events. */
const EVENT_QUEUE_SETTINGS = ['paused', 'maxAttempts', 'retryDelayMs', 'retentionMs'];

function readDescription(stored: Description): QueueInfo {
	return {
		id: stored.id,
		...(JSON.parse(stored.about) as About),
		maxAttempts: stored.maxAttempts ?? null,
		retryDelayMs: stored.retryDelayMs,
		retentionMs: stored.retentionMs ?? null,
		archiveAfterMs: stored.archiveAfterMs ?? DEFAULTS.archiveAfterMs,
		paused: stored.paused ?? false,
		groups: { ...DEFAULT_SETTINGS.groups, ...stored.groups },
		reusable: stored.reusable ?? false,
		pausedUntil: optionalTime(stored.pausedUntil),
		droppedEvents: stored.droppedEvents ?? null,
		createdAt: isoTime(stored.createdAt),
		changedAt: isoTime(stored.changedAt),
		counts: stored.counts,
		nextDueAt: optionalTime(stored.nextDueAt),
		oldestReadyAt: optionalTime(stored.oldestReadyAt),
	};
}

async function checkSettings(
	store: Store,
	name: string,
	{ schema, failedQueue, reusable }: QueueSettingsInput,
): Promise<void> {
	const sender = (reusable ? await listQueues(store) : []).find(
		(other) => queueNameKey(other.failedQueue ?? '') === queueNameKey(name),
	);
	if (sender) throw explainNotReusable({ why: 'receivesFailed', name, other: sender.name });
	if (schema) {
		encodeJson(schema, 'schema');
		await assertUsableSchema(schema, name);
	}
	if (!failedQueue) return;
	if (isEventQueue(failedQueue)) throw onlyForEvents('it cannot receive failed resources');
	if (queueNameKey(failedQueue) === queueNameKey(name)) {
		throw invalidInput(
			'A queue cannot receive its own failed resources',
			'Choose another queue, or allow more attempts.',
		);
	}
	await describeQueue(store, failedQueue);
}

const definedIn = (fields: object = {}): object =>
	Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

function withChanges(base: QueueSettings, changes: QueueSettingsInput): QueueSettings {
	const isReusable = changes.reusable ?? base.reusable;
	return {
		...base,
		...(base.reusable && { maxAttempts: DEFAULTS.maxAttempts }),
		...definedIn(changes),
		...(isReusable && { maxAttempts: null }),
		groups: { ...base.groups, ...definedIn(changes.groups) },
	};
}

/** What modules/settings.lua reads. `about` and `changes` are JSON, which it only stores. */
export type Settings = Record<'name' | 'key' | 'about' | 'changes' | 'nextRevision', string> & {
	settings: QueueSettingsInput;
};

function encodeSettings(name: string, settings: QueueSettings, before: QueueSettings): Settings {
	const { description, schema, failedQueue, maxAttempts, retryDelayMs, retentionMs, paused } =
		settings;
	const { archiveAfterMs } = settings;
	const { parallel, fair, rate } = settings.groups;
	const changed = (Object.keys(DEFAULT_SETTINGS) as Array<keyof QueueSettings>)
		.filter((key) => JSON.stringify(settings[key]) !== JSON.stringify(before[key]))
		.map((key) => [key, key === 'schema' && schema ? 'changed' : settings[key]]);
	return {
		name,
		key: queueNameKey(name),
		about: JSON.stringify({ name, description, schema, failedQueue } satisfies About),
		changes: JSON.stringify(Object.fromEntries(changed)),
		nextRevision: randomBytes(6).toString('base64url'),
		settings: {
			maxAttempts: maxAttempts ?? undefined,
			retryDelayMs,
			retentionMs: retentionMs ?? undefined,
			archiveAfterMs: archiveAfterMs === DEFAULTS.archiveAfterMs ? undefined : archiveAfterMs,
			failedQueue: failedQueue ? queueNameKey(failedQueue) : undefined,
			paused: paused || undefined,
			// Every call reads a queue's state, so the usual is left out of it.
			groups:
				parallel > 1 || fair || rate
					? { parallel, fair: fair || undefined, rate: rate ?? undefined }
					: undefined,
			reusable: settings.reusable || undefined,
		},
	};
}

export const encodeNewQueue = (name: string, given: QueueSettingsInput): Settings =>
	encodeSettings(name, withChanges(DEFAULT_SETTINGS, given), DEFAULT_SETTINGS);

export async function createQueue(
	store: Store,
	caller: Caller,
	name: string,
	given: QueueSettingsInput,
): Promise<QueueInfo & { created: boolean }> {
	if (isEventQueue(name)) throw onlyForEvents('it cannot be created by hand');
	await checkSettings(store, name, given);
	const request = {
		...caller,
		...encodeNewQueue(name, given),
	};
	const { result } = await store.call(CREATE_QUEUE, request, { weight: 20 });
	return { ...readDescription(result.queue), created: result.created };
}

export async function updateQueue(
	store: Store,
	caller: Caller,
	name: string,
	changes: QueueSettingsInput,
): Promise<QueueInfo> {
	const fixed = Object.keys(definedIn(changes)).find((key) => !EVENT_QUEUE_SETTINGS.includes(key));
	if (fixed && isEventQueue(queueNameKey(name)))
		throw onlyForEvents(`"${fixed}" cannot be changed`);
	// A stored schema that would now be refused must not stand in the way when it is sent back.
	const stored = changes.schema && (await describeQueue(store, name)).schema;
	const isSame = stored && encodeJson(changes.schema, 'schema') === JSON.stringify(stored);
	await checkSettings(store, name, isSame ? { ...changes, schema: undefined } : changes);
	// The revision in the request makes sure that these are still the settings being changed.
	const { queue } = await store.callQueue(UPDATE_QUEUE, name, async () => {
		const before = await describeQueue(store, name);
		return {
			body: { ...caller, ...encodeSettings(before.name, withChanges(before, changes), before) },
		};
	});
	store.catalog.forget();
	await processDue(store.transport, [queue.id], { chores: changes.retentionMs !== undefined });
	return describeQueue(store, name);
}

export async function describeQueue(store: Store, name: string): Promise<QueueInfo> {
	const { result } = await store.callQueue(DESCRIBE_QUEUE, name, {}, { weight: 25 });
	return readDescription(result);
}

export async function listQueues(store: Store): Promise<QueueInfo[]> {
	const described = (await store.catalog.names()).map((name) =>
		describeQueue(store, name).catch((error: unknown) => {
			if (hasCode(error, 'queueNotFound')) return [];
			throw error;
		}),
	);
	return (await Promise.all(described)).flat();
}

/** Deleting a finished resource makes the copy that it owes, also on a full Redis. */
async function handOverOwedCopies(store: Store, { actor }: Caller, queue: string): Promise<void> {
	const owed = await store.connection.send((redis) => redis.lrange(store.keys.copies, 0, -1));
	if (owed.length === 0) return;
	const own = `${(await describeQueue(store, queue)).id}-`;
	const ids = owed.filter((id) => id.startsWith(own));
	const finished = (await readFromRedis(store, queue, ids, false)).found.filter(
		({ resource }) => !isOpen(resource.status),
	);
	await Promise.all(
		finished.map(({ resource }) => deleteResource(store, { actor }, resource, { waitMs: 0 })),
	);
}

export async function deleteQueue(store: Store, caller: Caller, name: string): Promise<QueueInfo> {
	await handOverOwedCopies(store, caller, name);
	const { result } = await store.callQueue(DELETE_QUEUE, name, caller, { weight: 25 });
	store.catalog.forget();
	await processDue(store.transport, [], { chores: true });
	return readDescription(result);
}
