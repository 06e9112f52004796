import type { AuditEntry } from '../../model/resource';
import type { Caller } from '../core/caller';
import { decodeActor } from '../core/actors';
import { isoTime } from '../core/records';
import { Script } from '../redis/scripts';
import type { Store } from '../store';

const AUDIT = new Script<Record<'actor' | 'action' | 'queueName' | 'details', string>>(
	'access/audit',
);

/** For changes made outside the scripts, which write their own entries. */
export async function recordAudit(
	store: Store,
	caller: Caller,
	action: string,
	details: Record<string, unknown>,
	queueName = '',
): Promise<void> {
	await store.call(AUDIT, {
		actor: caller.actor,
		action,
		queueName,
		details: JSON.stringify(details),
	});
}

/** Newest first. */
export async function readAudit(
	store: Store,
	limit: number,
	before?: string,
): Promise<AuditEntry[]> {
	const start = before === undefined ? '+' : `(${before}`;
	const entries = await store.connection.send((redis) =>
		redis.xrevrange(store.keys.audit, start, '-', 'COUNT', limit),
	);
	return entries.map(([id, [, actor, , action, , queue, , details]]) => ({
		id,
		at: isoTime(Number.parseInt(id, 10)),
		actor: decodeActor(actor),
		action,
		queue: queue || null,
		details: JSON.parse(details) as Record<string, unknown>,
	}));
}
