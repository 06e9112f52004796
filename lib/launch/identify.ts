// Works out which workflow and which launch condition a trigger is. Names only give the first IDs.
import { createHash } from 'node:crypto';
import { digest } from '../model/digest';
import type { LaunchSettings } from '../model/launch';
import { identityIdOf, type WorkflowIdentity } from '../model/launch-identity';
import { nameKey } from '../model/launch-snapshot';
import { onlineConditions, type Registry } from '../store/launch/registry';
import { encodeFilter } from '../store/resources/take';
import type { Trigger } from './trigger';

const MAX_NAMES = 20;

export interface Identified {
	identity: WorkflowIdentity;
	conditionId: string;
	/** Set when it has become the copy of another workflow: the condition that it had until now. */
	leaves?: string;
}

/** A condition, with the key of its workflow. */
type Found = { id: string; key: string };

function subjectOf({ label }: Trigger, { mode, queues, tags }: LaunchSettings): unknown {
	if (mode === 'event') return [nameKey(queues[0]), mode];
	return mode === 'time' || mode === 'drained' ? label : [nameKey(queues[0]), encodeFilter(tags)];
}

const firstIdOf = (name: string, subject: unknown): string =>
	createHash('sha256')
		.update(JSON.stringify([name, subject]))
		.digest('hex')
		.slice(0, 16);

const digestOf = (value: unknown): string => digest(JSON.stringify(value), 10);

function conditionsFor({ conditions, names, key }: WorkflowIdentity, subject: unknown): Found[] {
	const wanted = digestOf(subject);
	const fromFormat1 = names.flatMap((name) =>
		conditions.filter((each) => !each.subject && each.id.startsWith(firstIdOf(name, subject))),
	);
	return [...conditions.filter((each) => each.subject === wanted), ...fromFormat1].map(
		({ id }) => ({ id, key }),
	);
}

function unused(wanted: string, separator: string, used: string[]): string {
	let free = wanted;
	for (let count = 2; used.includes(free); count++) free = `${wanted}${separator}${count}`;
	return free;
}

/** The conditions of its copies: workflows of its name and subject that are not in its own n8n. */
async function findCopies(
	{ workflow, findNeighbours }: Trigger,
	subject: unknown,
	others: WorkflowIdentity[],
): Promise<Found[]> {
	const name = nameKey(workflow.name);
	const alike = others
		.filter(({ names }) => names[0] === name)
		.flatMap((other) => conditionsFor(other, subject));
	if (alike.length === 0) return [];

	// An identity that would have another ID in this n8n is from elsewhere.
	const sharers = others.filter(
		({ id, key, workflowId }) =>
			alike.some((each) => each.key === key) && id === identityIdOf({ ...workflow, workflowId }),
	);
	const here = await findNeighbours?.(sharers.flatMap(({ workflowId }) => workflowId ?? []));
	const neighbours = sharers.filter(({ workflowId = '', instanceUrl }) =>
		here ? here.includes(workflowId) : instanceUrl && instanceUrl === workflow.instanceUrl,
	);
	return alike.filter(({ key }) => !neighbours.some((neighbour) => neighbour.key === key));
}

/** A copy that has been given another name and other work is a workflow of its own. */
function hasParted(
	name: string,
	conditionId: string,
	sharers: WorkflowIdentity[],
	online: string[],
): boolean {
	const theirs = sharers.flatMap(({ conditions }) => conditions.map(({ id }) => id));
	const isAlike = theirs.includes(conditionId) || sharers.some(({ names }) => names[0] === name);
	return !isAlike && theirs.some((id) => online.includes(id));
}

/** `active` has the conditions of this process's other triggers, none of which can be this one's. */
export async function identify(
	trigger: Trigger,
	settings: LaunchSettings,
	registry: Registry,
	active: string[],
): Promise<Identified> {
	const { workflow } = trigger;
	const [id, name] = [identityIdOf(workflow), nameKey(workflow.name)];
	const [subject, label] = [subjectOf(trigger, settings), digestOf(trigger.label)];
	const stored = registry.identities.find((each) => each.id === id);
	const others = registry.identities.filter((each) => each !== stored);
	const isFree = (found: Found): boolean => !active.includes(found.id);
	const keys = others.map(({ key }) => key);
	const freshKey = unused(name, '#', keys);
	const known: WorkflowIdentity = {
		id,
		workflowId: workflow.workflowId,
		instanceUrl: workflow.instanceUrl,
		key: stored?.key ?? freshKey,
		names: [...new Set([name, ...(stored?.names ?? [])])].slice(0, MAX_NAMES),
		conditions: stored?.conditions ?? [],
	};

	const owned = conditionsFor(known, subject).filter(isFree);
	const labelled = known.conditions.filter((each) => each.label === label).map((each) => each.id);
	const own = owned.find((each) => labelled.includes(each.id)) ?? owned.at(0);
	const copies = (await findCopies(trigger, subject, others)).filter(isFree);
	const online = onlineConditions(registry).map((each) => each.id);
	const taken = others.flatMap(({ conditions }) => conditions.map((each) => each.id));
	// What is not running may have been deleted, so a trigger does not give up its own past for it.
	const chosen = copies.find((copy) => copy.id === own?.id) ??
		copies.find((copy) => online.includes(copy.id)) ??
		own ??
		copies.at(0) ?? {
			id: unused(firstIdOf(name, subject), '-', [...taken, ...active]),
			key: known.key,
		};

	const leaves = own && own.id !== chosen.id ? own.id : undefined;
	const conditions = known.conditions
		.filter((each) => each.id !== chosen.id)
		// What it leaves is only kept for its history.
		.map((each) => (each.id === leaves ? { id: each.id, subject: 'none' } : each))
		.concat({ id: chosen.id, subject: digestOf(subject), label });
	const sharers = others.filter((other) => other.key === chosen.key);
	const key = hasParted(name, chosen.id, sharers, online) ? freshKey : chosen.key;
	return { identity: { ...known, key, conditions }, conditionId: chosen.id, leaves };
}
