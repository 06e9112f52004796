import { randomBytes } from 'node:crypto';
import { hasCode, QueueError } from '../model/errors';
import { encodeJson } from '../model/json';
import { DEFAULTS } from '../model/limits';
import { queueNameKey, type QueueCounts, type QueueInfo, type QueueSettings } from '../model/queue';
import { compileValueSchema } from '../model/value-schema';
import type { Caller } from './caller';
import type { About } from './catalog';
import { isoTime, optionalTime } from './codec';
import type { Store } from './store';
import { listOf } from './transport';

/** From lua/includes/describe.lua. */
interface Description {
	id: string;
	about: string;
	maxAttempts?: number;
	retryDelayMs: number;
	retentionMs?: number;
	paused?: boolean;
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
	failedQueue: null,
	schema: null,
	paused: false,
};

function readDescription(stored: Description): QueueInfo {
	return {
		id: stored.id,
		...(JSON.parse(stored.about) as About),
		maxAttempts: stored.maxAttempts ?? null,
		retryDelayMs: stored.retryDelayMs,
		retentionMs: stored.retentionMs ?? null,
		paused: stored.paused ?? false,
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
	{ schema, failedQueue }: Partial<QueueSettings>,
): Promise<void> {
	if (schema) {
		encodeJson(schema, 'schema');
		await compileValueSchema(schema, name);
	}
	if (!failedQueue) return;
	if (queueNameKey(failedQueue) === queueNameKey(name)) {
		throw new QueueError(
			'invalidInput',
			'A queue cannot receive its own failed resources',
			'Choose another queue, or allow more attempts.',
		);
	}
	await describeQueue(store, failedQueue);
}

function withChanges(base: QueueSettings, changes: Partial<QueueSettings>): QueueSettings {
	return {
		...base,
		...Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)),
	};
}

/** The request that lua/includes/settings.lua reads. */
function encodeSettings(name: string, settings: QueueSettings, before: QueueSettings): object {
	const { description, schema, failedQueue, maxAttempts, retryDelayMs, retentionMs, paused } =
		settings;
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
			failedQueue: failedQueue ? queueNameKey(failedQueue) : undefined,
			paused: paused || undefined,
		},
	};
}

export async function createQueue(
	store: Store,
	caller: Caller,
	name: string,
	given: Partial<QueueSettings>,
): Promise<QueueInfo & { created: boolean }> {
	await checkSettings(store, name, given);
	const request = {
		...caller,
		...encodeSettings(name, withChanges(DEFAULT_SETTINGS, given), DEFAULT_SETTINGS),
	};
	const { result } = await store.call<{ created: boolean; queue: Description }>(
		'create-queue',
		request,
		{ weight: 20 },
	);
	return { ...readDescription(result.queue), created: result.created };
}

export async function updateQueue(
	store: Store,
	caller: Caller,
	name: string,
	changes: Partial<QueueSettings>,
): Promise<QueueInfo> {
	await checkSettings(store, name, changes);
	// The revision in the request makes sure that these are still the settings being changed.
	const { queue } = await store.callQueue('update-queue', name, async () => {
		const before = await describeQueue(store, name);
		return {
			body: { ...caller, ...encodeSettings(before.name, withChanges(before, changes), before) },
		};
	});
	store.catalog.forget();
	await store.transport.tidy([queue.id], { chores: changes.retentionMs !== undefined });
	return describeQueue(store, name);
}

export async function describeQueue(store: Store, name: string): Promise<QueueInfo> {
	const { result } = await store.callQueue<Description>('describe-queue', name, () => ({
		body: {},
		weight: 25,
	}));
	return readDescription(result);
}

export async function listQueueNames(store: Store): Promise<string[]> {
	const { result } = await store.call<{ names: string[] }>('find-queue', {});
	return listOf(result.names).sort(new Intl.Collator('en', { numeric: true }).compare);
}

export async function listQueues(store: Store): Promise<QueueInfo[]> {
	const described = (await listQueueNames(store)).map((name) =>
		describeQueue(store, name).catch((error: unknown) => {
			if (hasCode(error, 'queueNotFound')) return [];
			throw error;
		}),
	);
	return (await Promise.all(described)).flat();
}

export async function deleteQueue(store: Store, caller: Caller, name: string): Promise<QueueInfo> {
	const { result } = await store.callQueue<Description>('delete-queue', name, () => ({
		body: caller,
		weight: 25,
	}));
	store.catalog.forget();
	await store.transport.tidy([], { chores: true });
	return readDescription(result);
}

/** Does everything that has come due in every queue, retention included. */
export async function keepHouse(store: Store): Promise<void> {
	const { result } = await store.call<string[]>('due-queues', {});
	await store.transport.tidy(listOf(result), { chores: true });
}
