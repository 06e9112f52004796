import type { Actor } from './actor';

/** A launch condition that a workflow has or once had. */
export interface OwnedCondition {
	id: string;
	/** Digests of what its trigger takes and of the trigger's label. Format 1 did not store them. */
	subject?: string;
	label?: string;
}

/** What Redis keeps about a workflow of one n8n, so that its name may change or be another's too. */
export interface WorkflowIdentity {
	/** See `identityIdOf`. */
	id: string;
	workflowId?: string;
	instanceUrl?: string;
	/** What exclusion groups and chains count its runs under. Copies on other instances share it. */
	key: string;
	/** Name keys: the current one, then former ones. */
	names: string[];
	conditions: OwnedCondition[];
}

/** Workflows from before n8n 1.0 are numbered, so their IDs mean something on one instance only. */
export function identityIdOf({ workflowId, instanceUrl = '', name }: Actor): string {
	if (!workflowId) return `name:${name}`;
	return /^\d+$/.test(workflowId) ? `${workflowId} ${instanceUrl}` : workflowId;
}

/**
 * The keys of the workflows that "After Workflow" means: all others of that name or, if there are
 * none, those that had it before they were renamed.
 */
export function workflowsNamed(
	wanted: string,
	ownKey: string,
	identities: WorkflowIdentity[],
): string[] {
	const known = identities.filter(({ key, names }) => key !== ownKey && names.includes(wanted));
	const current = known.filter(({ names }) => names[0] === wanted);
	const keys = new Set((current.length > 0 ? current : known).map(({ key }) => key));
	// How a workflow's last runs ended is kept for longer than its identity.
	return keys.size > 0 || wanted === ownKey ? [...keys] : [wanted];
}
