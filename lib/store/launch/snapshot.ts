import {
	nameKey,
	type LaunchConditionFacts,
	type LaunchedRun,
	type Memory,
	type QueueFacts,
	type Rate,
	type Snapshot,
} from '../../model/launch-snapshot';
import type { LaunchCondition } from '../../model/launch-status';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
import type { StoredFilter } from '../resources/take';
import { decodeRun } from '../runs/runs';
import type { Store } from '../store';
import { predecessorsOf, queuesOf, takeFilterOf, testedQueues, type Registry } from './registry';

type QueueRead = { key: string; filter?: StoredFilter; watch?: string; pace?: boolean };
interface Request extends Record<'pools' | 'flags' | 'workflows' | 'groups', string[]> {
	conditions: Array<{ id: string; rate?: Rate; allRuns: boolean }>;
	reads: QueueRead[];
}
const SNAPSHOT = new Script<Request, Stored>('launch/snapshot', IDEMPOTENT);

export interface Reading {
	snapshot: Snapshot;
	/** Redis's clock. */
	now: number;
	/** Of the registry. If it is not the one that the conditions came from, read again. */
	revision: string;
}

interface Stored {
	revision: string;
	leaseEndsAt?: number;
	conditions: Array<
		Pick<LaunchConditionFacts, 'hosts' | 'slotsUsed' | 'rate'> & {
			memory: string[];
			runs?: Array<string | false>;
		}
	>;
	reads: Array<Omit<QueueFacts, 'name'> & { building?: boolean }>;
	pools: Array<{ slots: number; used: number } | false>;
	flags: Array<string | false>;
	workflows: Array<[live: string | false, succeeded: string | false]>;
	groups: string[][];
}

const TEXT_FIELDS = ['drainMark', 'lastSeen', 'failedIds'];

export function encodeRate({ id, settings: { rateLimit } }: LaunchCondition): Rate | undefined {
	if (!rateLimit) return undefined;
	const { count, periodMs, name } = rateLimit;
	return { count, periodMs, key: name ? `name:${nameKey(name)}` : id };
}

function queueReads(condition: LaunchCondition, forDisplay: boolean): QueueRead[] {
	const [{ settings }, { watched, sources }] = [condition, queuesOf(condition)];
	const { mode, finishBy, events } = settings;
	const watch = (flag: string): string | undefined => (forDisplay ? undefined : flag);
	return [
		...watched.map((name) => ({
			key: nameKey(name),
			filter: takeFilterOf(settings),
			watch: watch(mode === 'drained' ? 'watchChanges' : 'watchReady'),
			pace: forDisplay || finishBy !== undefined,
		})),
		// Reading a source fires its timers, and a new Due By may bring those forward.
		...sources.map((name) => ({
			key: nameKey(name),
			watch: events?.includes('overdue') ? watch('watchReady') : undefined,
		})),
		...testedQueues(settings).map((name) => ({ key: nameKey(name), watch: watch('watchChanges') })),
	];
}

function readMemory(entries: string[]): Memory & { activeSince?: number } {
	const memory: Record<string, string | number> = {};
	for (let position = 0; position < entries.length; position += 2) {
		const [field, value] = [entries[position], entries[position + 1]];
		memory[field] = TEXT_FIELDS.includes(field) ? value : Number(value);
	}
	return memory;
}

function mapOf<Given, Value>(
	keys: string[],
	stored: Array<Given | false>,
	read: (given: Given) => Value,
): Map<string, Value> {
	return new Map(
		listOf(stored).flatMap((given, index) => (given ? [[keys[index], read(given)] as const] : [])),
	);
}

/** A reading `forDisplay` has every run and the handling times, and asks for no wake-up. */
export async function readSnapshot(
	store: Store,
	conditions: LaunchCondition[],
	{ blackouts, identities }: Registry,
	forDisplay = false,
): Promise<Reading> {
	const keysOf = (
		pick: (settings: LaunchCondition['settings']) => string[] | string | undefined,
	): string[] => [
		...new Set(conditions.flatMap(({ settings }) => pick(settings) ?? []).map(nameKey)),
	];
	const predecessors = conditions.map((each) => predecessorsOf(each, identities));
	const request = {
		conditions: conditions.map((each) => ({
			id: each.id,
			rate: encodeRate(each),
			allRuns: forDisplay,
		})),
		reads: conditions.flatMap((each) => queueReads(each, forDisplay)),
		pools: keysOf(({ pool }) => pool),
		flags: keysOf(({ flagsSet, flagsClear }) => [...flagsSet, ...flagsClear]),
		workflows: [...new Set(predecessors.flat())],
		groups: keysOf(({ exclusionGroup }) => exclusionGroup),
	};
	let reply;
	// The index for a filter of several tags is built in pages, and until then its count is short.
	do reply = await store.call(SNAPSHOT, request, { alone: true });
	while (listOf(reply.result.reads).some(({ building }) => building));

	const { result, now } = reply;
	const reads = listOf(result.reads).values();
	const next = (names: string[] = []): QueueFacts[] =>
		names.map((name) => ({ ...reads.next().value!, name }));
	const stored = listOf(result.conditions);
	const facts = conditions.map((condition, index): LaunchConditionFacts => {
		const { hosts, slotsUsed, rate, runs = [] } = stored[index];
		const { activeSince = now, ...memory } = readMemory(listOf(stored[index].memory));
		return {
			...condition,
			predecessors: predecessors[index],
			hosts,
			activeSince,
			memory,
			watched: next(queuesOf(condition).watched),
			sources: next(queuesOf(condition).sources),
			startQueues: next(condition.settings.startWhen?.queues),
			stopQueues: next(condition.settings.stopWhen?.queues),
			slotsUsed,
			runs: runs.flatMap((run) => (run ? (decodeRun(run) as LaunchedRun) : [])),
			leaseEndsAt: stored.some((each) => each.runs) ? result.leaseEndsAt : undefined,
			rate,
		};
	});
	return {
		now,
		revision: result.revision,
		snapshot: {
			conditions: facts,
			blackouts,
			pools: mapOf(request.pools, result.pools, (pool) => pool),
			flags: mapOf(request.flags, result.flags, (flag) => JSON.parse(flag) as object),
			workflows: mapOf(request.workflows, result.workflows, ([live, succeeded]) => ({
				live: Number(live),
				succeeded: succeeded ? succeeded === '1' : undefined,
			})),
			groups: mapOf(request.groups, result.groups, listOf),
		},
	};
}
