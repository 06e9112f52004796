import type { Actor } from '../../model/actor';
import type { Resource } from '../../model/resource';
import { encodeActor } from './actors';
import type { Stored } from './records';

/** Who is asking. It goes into every request as it is. */
export interface Caller {
	/** An encoded `Actor`. */
	actor: string;
	run?: string;
	/** Whose locks are this caller's own: a run's ID or a person's name. */
	owner?: string;
	/** For a worker's handler: the take that it was given. */
	since?: string;
	/** Refused for any resource that its run has not taken. */
	takenOnly?: true;
	/** Not restricted by locks. */
	person?: true;
	/** Changes to resources go into the audit log. */
	audited?: true;
}

export type OnResource = Caller & { id: string };

/** `person` lets an API key act with a person's rights, under its own name. */
export function callerOf(actor: Actor, person = actor.type === 'person'): Caller {
	const caller = { actor: encodeActor(actor) };
	return person
		? { ...caller, owner: `${actor.type}:${actor.name}`, person, audited: true }
		: caller;
}

export function runCaller(runId: string, actor: Actor): Caller {
	return { actor: encodeActor(actor), run: runId, owner: runId };
}

export function isHiddenFrom(caller: Caller, { readLockOwner }: Stored): boolean {
	return readLockOwner !== undefined && readLockOwner !== caller.owner && !caller.person;
}

/** The resource as this caller may see it. */
export function reveal(caller: Caller, stored: Stored): Resource {
	return isHiddenFrom(caller, stored)
		? { ...stored.resource, value: null, files: [], valueHidden: true }
		: stored.resource;
}

/** Reports must be whole, so a peek sees the values of taken resources too. */
export function revealToPeek(caller: Caller, stored: Stored): Resource {
	return stored.isReadLockNamed ? reveal(caller, stored) : stored.resource;
}
