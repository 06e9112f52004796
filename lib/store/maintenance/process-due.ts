import { Script } from '../redis/scripts';
import { listOf, type Transport } from '../redis/transport';
import { finishEnding } from '../runs/runs';
import type { Store } from '../store';

/**
 * What is left to do. `urgent` must be done before a take can be trusted, while `chores` and `trash`
 * only free memory. `ending` are dead runs that hold more than one call could settle.
 */
type Left = { urgent: boolean; chores: boolean; trash: boolean; ending: string[]; graceMs: number };
const PROCESS_DUE = new Script<{ queueIds: string[] }, Left>('maintenance/process-due', {
	idempotent: true,
});
const EMPTY_TRASH = new Script<object, boolean>('maintenance/empty-trash', {
	idempotent: true,
	scans: true,
});

/** A bystander waits for this many pages of a dead run's end. The rest goes on behind its back. */
const AWAITED_PAGES = 10;
const QUEUES_PER_CALL = 250;

/** Ends leases and, in these queues, delays and dated locks, and expires. Returns any grace given. */
export async function processDue(
	transport: Transport,
	queueIds: string[],
	{ patient = false, chores = false } = {},
): Promise<number> {
	for (let graceMs = 0; ;) {
		const options = { patient, alone: true };
		const { result } = await transport.call(PROCESS_DUE, { queueIds }, options);
		graceMs = Math.max(graceMs, result.graceMs);
		const ending = listOf(result.ending);
		for (const runId of ending) {
			if (!(await finishEnding(transport, runId, patient, AWAITED_PAGES)))
				finishEnding(transport, runId, true).catch(() => undefined);
		}
		if (result.urgent || ending.length > 0 || (chores && result.chores)) continue;
		if (chores && result.trash) while ((await transport.call(EMPTY_TRASH, {}, options)).result);
		return graceMs;
	}
}

/** Does all that has come due, in every queue. */
export async function keepHouse({ connection, keys, transport }: Store): Promise<void> {
	const queueIds = await connection.send((redis) => redis.hkeys(`${keys.prefix}titles`));
	do await processDue(transport, queueIds.splice(0, QUEUES_PER_CALL), { chores: true });
	while (queueIds.length > 0);
}
