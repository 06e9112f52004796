import { quote } from './errors';

/** Who did something. A `person` is not restricted by locks, and their changes are audited. */
export interface Actor {
	type: 'workflow' | 'person' | 'apiKey' | 'program' | 'system';
	name: string;
	workflowId?: string;
	executionId?: string;
	/** The address of the n8n instance, for links to the workflow and the execution. */
	instanceUrl?: string;
}

export function describeActor({ type, name, executionId }: Actor): string {
	if (type === 'system') return 'the queue itself';
	const who = `${type === 'apiKey' ? 'API key' : type} ${quote(name)}`;
	return executionId ? `${who} (execution ${executionId})` : who;
}

/** A link to the actor's execution in n8n or, when there is no execution, to its workflow. */
export function actorLink({ instanceUrl, workflowId, executionId }: Actor): string | null {
	if (!instanceUrl || !workflowId || !/^https?:\/\//i.test(instanceUrl)) return null;
	const workflow = `${instanceUrl.replace(/\/$/, '')}/workflow/${encodeURIComponent(workflowId)}`;
	return executionId ? `${workflow}/executions/${encodeURIComponent(executionId)}` : workflow;
}
