import { eventQueueOf } from '../../model/events';
import type { LaunchSettings } from '../../model/launch';
import type { Blackout } from '../../model/launch-controls';
import { workflowsNamed, type WorkflowIdentity } from '../../model/launch-identity';
import { nameKey } from '../../model/launch-snapshot';
import type { LaunchCondition } from '../../model/launch-status';
import { listen } from '../events/events';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import { encodeFilter, type StoredFilter } from '../resources/take';
import type { Store } from '../store';
import { listBlackouts } from './controls';

const REGISTRY = new Script<
	object,
	{ revision: string } & Record<'conditions' | 'offline' | 'identities', string[]>
>('launch/registry', IDEMPOTENT);
const REGISTER = new Script<
	{
		aliveMs: number;
		conditions: Array<
			Record<'id' | 'holder' | 'definition' | 'about' | 'identityId' | 'identity', string>
		>;
	},
	{ anyParked: boolean }
>('launch/register', { idempotent: true, urgent: true });
const UNREGISTER = new Script<{ id: string; holder: string }>('launch/unregister');
const SET_PUBLISHED = new Script<{ id: string; published: boolean; mayReturn?: true }, boolean>(
	'launch/set-published',
);
const PRUNE = new Script<object>('launch/prune', IDEMPOTENT);

/** What changes rarely, so that a launcher keeps a copy. */
export interface Registry {
	revision: string;
	conditions: LaunchCondition[];
	/** The IDs of those whose processes had all died when this was read. */
	offline: string[];
	identities: WorkflowIdentity[];
	blackouts: Blackout[];
}

export interface Registration {
	condition: LaunchCondition;
	identity: WorkflowIdentity;
	/** Names the trigger node, and stays the same across restarts. */
	holder: string;
}

/** What the run history is searched by. */
export interface About {
	workflow: string;
	queues: string[];
	/** With those that it only tests. Format 1 did not store it. */
	namedQueues?: string[];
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

/** The queues that a condition takes from or waits on, and those of which it only hears. */
export function queuesOf({
	id,
	settings,
}: LaunchCondition): Record<'watched' | 'sources', string[]> {
	return settings.mode === 'event'
		? { watched: [eventQueueOf(id)], sources: settings.queues }
		: { watched: settings.queues, sources: [] };
}

/** An event trigger's tags choose what it hears of, and not which events it takes. */
export const takeFilterOf = ({
	mode,
	tags,
	wholeGroup,
}: LaunchSettings): StoredFilter | undefined =>
	mode === 'event' ? undefined : encodeFilter(tags, wholeGroup);

/** Every queue that a condition watches or tests, once. */
export function namedQueues(settings: LaunchSettings): string[] {
	const queues = [...settings.queues, ...testedQueues(settings)];
	return [...new Map(queues.map((name) => [nameKey(name), name])).values()];
}

export const onlineConditions = ({ conditions, offline }: Registry): LaunchCondition[] =>
	conditions.filter(({ id }) => !offline.includes(id));

/** The keys of the workflows whose runs the condition comes after. */
export const predecessorsOf = (
	{ settings: { after }, workflowKey }: LaunchCondition,
	identities: WorkflowIdentity[],
): string[] => (after ? workflowsNamed(nameKey(after.workflow), workflowKey, identities) : []);

function decodeCondition(text: string): LaunchCondition {
	const condition = JSON.parse(text) as LaunchCondition;
	// Format 1 stored no key.
	condition.workflowKey ??= nameKey(condition.workflow.name);
	return condition;
}

export async function readRegistry(store: Store): Promise<Registry> {
	const { result } = await store.call(REGISTRY, {}, { weight: 100 });
	return {
		revision: result.revision,
		conditions: listOf(result.conditions).map(decodeCondition),
		offline: listOf(result.offline),
		identities: listOf(result.identities).map((text) => JSON.parse(text) as WorkflowIdentity),
		// Read after the revision, so that a change in between makes the launcher read again.
		blackouts: await listBlackouts(store),
	};
}

/** It counts for `aliveMs`, so a launcher repeats it. That also repairs a Redis that lost its data. */
export async function register(
	store: Store,
	aliveMs: number,
	registrations: Registration[],
): Promise<{ anyParked: boolean }> {
	const conditions = registrations.map(({ condition, identity, holder }) => ({
		id: condition.id,
		holder,
		definition: JSON.stringify(condition),
		identityId: identity.id,
		identity: JSON.stringify(identity),
		about: JSON.stringify({
			workflow: nameKey(condition.workflow.name),
			queues: condition.settings.queues.map(nameKey),
			namedQueues: namedQueues(condition.settings),
		} satisfies About),
	}));
	const { result } = await store.call(REGISTER, { aliveMs, conditions });
	const listening = registrations.filter(({ condition }) => condition.settings.mode === 'event');
	await Promise.all(listening.map(({ condition }) => listen(store, condition)));
	return result;
}

export async function unregister(store: Store, { condition, holder }: Registration): Promise<void> {
	await store.call(UNREGISTER, { id: condition.id, holder });
}

/** False if it was so before, or another host still has it published. */
export async function setPublished(
	store: Store,
	id: string,
	published: boolean,
	mayReturn = false,
): Promise<boolean> {
	return (await store.call(SET_PUBLISHED, { id, published, mayReturn: mayReturn || undefined }))
		.result;
}

/** Forgets the launch conditions of processes that died long ago. */
export async function pruneRegistry(store: Store): Promise<void> {
	await store.call(PRUNE, {});
}
