import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import { QueueError, quote } from '../model/errors';
import type { LaunchState } from '../model/launch-status';
import { setRunNow } from '../store/launch/apply';
import { readRegistry } from '../store/launch/registry';
import { auditCondition } from './audit';
import { decide } from './decision/decide';
import { readAll, requireLaunchCondition } from './status';

/** Run Now is refused in these states, because it would wait for an unknown time. */
const CANNOT_RUN: LaunchState[] = [
	'offline',
	'queueMissing',
	'queueReusable',
	'poolMissing',
	'tooManyFilters',
	'queuePaused',
	'noWork',
];

export async function runNow(client: Client, id: string): Promise<boolean> {
	const { snapshot, now } = await readAll(storeOf(client));
	const facts = requireLaunchCondition(snapshot.conditions, id);
	if (facts.memory.runNow) return false;
	facts.memory.runNow = 1;
	const { state, sentence } = decide(snapshot, now).get(id)!;
	if (CANNOT_RUN.includes(state))
		throw new QueueError('conflict', `${quote(facts.workflow.name)} cannot run now`, sentence);
	const requested = await setRunNow(storeOf(client), { id, wanted: true });
	if (requested) await auditCondition(client, 'condition.runNow', facts);
	return requested;
}

export async function cancelRunNow(client: Client, id: string): Promise<boolean> {
	const condition = requireLaunchCondition((await readRegistry(storeOf(client))).conditions, id);
	const cancelled = await setRunNow(storeOf(client), { id, wanted: false });
	if (cancelled) await auditCondition(client, 'condition.cancelRunNow', condition);
	return cancelled;
}
