import { isDeepStrictEqual } from 'node:util';
import type { Listener, QueueState } from './expectations';
import { inspect, type Command, type Namespace } from './inspector';
import type { Findings } from './verify-records';

const QUEUES_AT_ONCE = 100;

interface Listening {
	condition: string;
	queue: string;
	/** Lua writes an empty list as `{}`. */
	sources: Record<number, string>;
	listener: Listener;
}

function readListening(condition: string, text: string): Listening | undefined {
	try {
		const entry = JSON.parse(text) as Listening;
		return entry.sources && entry.listener ? { ...entry, condition } : undefined;
	} catch {
		return undefined;
	}
}

/** Reads the hash `listeners` in one step with other commands. */
async function readWith(
	namespace: Namespace,
	commands: Command[],
): Promise<{ entries: Map<string, Listening | undefined>; answers: unknown[] }> {
	const [flat, ...answers] = await inspect<[string[], ...unknown[]]>(namespace, [
		['HGETALL', `${namespace.keys.prefix}listeners`],
		...commands,
	]);
	const entries = new Map<string, Listening | undefined>();
	for (let at = 0; at < flat.length; at += 2)
		entries.set(flat[at], readListening(flat[at], flat[at + 1]));
	return { entries, answers };
}

function faultsOf(id: string, state: QueueState, all: Listening[]): string[] {
	const { key, eventsFor, listeners = {}, overdueAfter } = state;
	const wanted = eventsFor ? [] : all.filter(({ sources }) => Object.values(sources).includes(key));
	const tells = ({ queue, listener }: Listening): boolean =>
		isDeepStrictEqual({ ...listeners[queue], above: 0 }, { ...listener, above: 0 });
	const faults = [
		all.find(({ queue }) => queue === id)?.condition !== eventsFor &&
			'is not the queue of events that listeners says',
		!wanted.every(tells) && 'does not raise the events that a trigger listens for',
		Object.keys(listeners).some((target) => !wanted.some(({ queue }) => queue === target)) &&
			'raises events for a trigger that does not listen to it',
		Object.values(listeners).some(({ events }) => events.overdue) &&
			overdueAfter === undefined &&
			'does not watch for overdue resources',
	];
	return faults.filter((fault) => fault !== false);
}

/** Compares the hash `listeners` with what each queue has noted of it, in both directions. */
export async function verifyListeners(
	namespace: Namespace,
	queueIds: string[],
	findings: Findings,
): Promise<void> {
	const listed = await readWith(namespace, [['HKEYS', namespace.keys.catalog]]);
	const existing = new Set(listed.answers[0] as string[]);
	for (const [condition, entry] of listed.entries)
		if (!entry || !existing.has(entry.queue))
			findings.problem(`listeners lists ${condition}, which has no queue for its events`);

	for (let first = 0; first < queueIds.length; first += QUEUES_AT_ONCE) {
		const ids = queueIds.slice(first, first + QUEUES_AT_ONCE);
		const reads = ids.map((id) => ['STATE', id]);
		const { entries, answers } = await readWith(namespace, reads);
		const all = [...entries.values()].filter((entry) => entry !== undefined);
		ids.forEach((id, at) => {
			const state = JSON.parse(String(answers[at])) as QueueState | null;
			for (const fault of state ? faultsOf(id, state, all) : []) findings.problem(`${id} ${fault}`);
		});
	}
}
