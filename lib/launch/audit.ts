import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import type { LaunchCondition } from '../model/launch-status';
import { recordAudit } from '../store/access/audit';
import { callerOf } from '../store/core/caller';
import { namedQueues } from '../store/launch/registry';

/** The entry goes under the condition's first queue. If it has several, `queues` lists them all. */
export function auditCondition(
	client: Client,
	action: string,
	{ workflow, settings }: LaunchCondition,
	details: Record<string, unknown> = {},
): Promise<void> {
	const queues = namedQueues(settings);
	const all = { workflow: workflow.name, ...details, ...(queues.length > 1 && { queues }) };
	return recordAudit(storeOf(client), callerOf(client.actor), action, all, queues[0]);
}
