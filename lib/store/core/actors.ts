import type { Actor } from '../../model/actor';

export type StoredActor = [
	Actor['type'],
	name: string,
	workflowId?: string,
	executionId?: string,
	instanceUrl?: string,
];

export function encodeActor({ type, name, workflowId, executionId, instanceUrl }: Actor): string {
	const parts = [type, name.slice(0, 200), workflowId ?? '', executionId ?? '', instanceUrl ?? ''];
	while (parts.length > 2 && parts.at(-1) === '') parts.pop();
	return JSON.stringify(parts.map((part) => part.toWellFormed()));
}

export function decodeActor(stored: string | StoredActor): Actor {
	const [type, name, workflowId, executionId, instanceUrl] =
		typeof stored === 'string' ? (JSON.parse(stored) as StoredActor) : stored;
	const actor: Actor = { type, name };
	if (workflowId) actor.workflowId = workflowId;
	if (executionId) actor.executionId = executionId;
	if (instanceUrl) actor.instanceUrl = instanceUrl;
	return actor;
}
