import type { LaunchSettings } from '../../model/launch';
import type { Blackout } from '../../model/launch-controls';
import { nameKey } from '../../model/launch-snapshot';
import type { LaunchCondition } from '../../model/launch-status';
import type { Store } from '../store';
import { listOf } from '../transport';

/** The active conditions and the blackouts. They change rarely, so a launcher keeps a copy. */
export interface Registry {
	revision: string;
	conditions: LaunchCondition[];
	/** The IDs of those whose processes had all died when this was read. */
	offline: string[];
	blackouts: Blackout[];
}

export interface Registration {
	condition: LaunchCondition;
	/** Names the trigger node, and stays the same across restarts. */
	holder: string;
}

/** What the run history is searched by. */
export interface About {
	workflow: string;
	queues: string[];
}

/** Messages on the signals channel, beside those in keys.ts. */
export const launchTopics = {
	/** A condition or a blackout came, changed or went. */
	registry: 'launch',
	/** One of its runs ended or changed, or it was set. */
	of: (kind: 'condition' | 'workflow' | 'pool' | 'group' | 'flag', key: string): string =>
		`launch:${kind}:${key}`,
};

export const testedQueues = ({ startWhen, stopWhen }: LaunchSettings): string[] => [
	...(startWhen?.queues ?? []),
	...(stopWhen?.queues ?? []),
];

export async function readRegistry(store: Store): Promise<Registry> {
	type Stored = { revision: string } & Record<'conditions' | 'offline' | 'blackouts', string[]>;
	const { result } = await store.call<Stored>('launch/registry', {}, { weight: 100 });
	return {
		revision: result.revision,
		conditions: listOf(result.conditions).map((text) => JSON.parse(text) as LaunchCondition),
		offline: listOf(result.offline),
		blackouts: listOf(result.blackouts).map((text) => JSON.parse(text) as Blackout),
	};
}

/** It counts for `aliveMs`, so a launcher repeats it. That also repairs a Redis that lost its data. */
export async function register(
	store: Store,
	host: string,
	aliveMs: number,
	registrations: Registration[],
): Promise<{ unknownHost: boolean; anyParked: boolean }> {
	const conditions = registrations.map(({ condition, holder }) => ({
		id: condition.id,
		holder,
		definition: JSON.stringify(condition),
		about: JSON.stringify({
			workflow: nameKey(condition.workflow.name),
			queues: condition.settings.queues.map(nameKey),
		} satisfies About),
	}));
	const request = { host, aliveMs, conditions };
	return (
		await store.call<{ unknownHost: boolean; anyParked: boolean }>('launch/register', request)
	).result;
}

export async function unregister(store: Store, { condition, holder }: Registration): Promise<void> {
	await store.call('launch/unregister', { id: condition.id, holder });
}

export async function forgetHost(store: Store, host: string): Promise<void> {
	await store.call('launch/unregister', { host });
}

/** Returns the launchers that have died. */
export async function pruneRegistry(store: Store): Promise<string[]> {
	return listOf((await store.call<string[]>('launch/prune', {})).result);
}
