import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import type { LaunchCondition } from '../model/launch-status';
import { recordAudit } from '../store/access/audit';
import { callerOf } from '../store/core/caller';
import { namedQueues } from '../store/launch/registry';

/** The entry goes under the first queue. If there are several, `queues` lists them all. */
export function auditQueues(
	client: Client,
	action: string,
	queues: string[],
	details: Record<string, unknown>,
): Promise<void> {
	const all = { ...details, ...(queues.length > 1 && { queues }) };
	return recordAudit(storeOf(client), callerOf(client.actor), action, all, queues[0]);
}

export const auditCondition = (
	client: Client,
	action: string,
	{ workflow, settings }: LaunchCondition,
): Promise<void> => auditQueues(client, action, namedQueues(settings), { workflow: workflow.name });
