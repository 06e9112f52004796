import type { z } from 'zod';
import { quote } from './errors';
import type { actorSchema } from './resource';

/** Who did something. A `person` is not restricted by locks, and their changes are audited. */
export type Actor = z.output<typeof actorSchema>;

export function describeActor({ type, name, executionId }: Actor): string {
	if (type === 'system') return 'the queue itself';
	const who = `${type === 'apiKey' ? 'API key' : type} ${quote(name)}`;
	return executionId ? `${who} (execution ${executionId})` : who;
}

/** The address of the actor's execution in n8n or, when there is no execution, of its workflow. */
export function actorUrl({ instanceUrl, workflowId, executionId }: Actor): string | null {
	if (!instanceUrl || !workflowId || !/^https?:\/\//i.test(instanceUrl)) return null;
	const workflow = `${instanceUrl.replace(/\/$/, '')}/workflow/${encodeURIComponent(workflowId)}`;
	return executionId ? `${workflow}/executions/${encodeURIComponent(executionId)}` : workflow;
}
