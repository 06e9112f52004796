import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Transport } from '../redis/transport';

/** `urgent` is left to do before a take can be trusted, and `chores` only frees memory. */
type Left = { urgent: boolean; chores: boolean; graceMs: number };
const PROCESS_DUE = new Script<{ queueIds?: string[] }, Left>(
	'maintenance/process-due',
	IDEMPOTENT,
);

/** Ends leases, delays and dated locks, and expires, in these queues or all. Returns any grace given. */
export async function processDue(
	transport: Transport,
	queueIds: string[] | undefined,
	{ patient = false, chores = false } = {},
): Promise<number> {
	for (let graceMs = 0; ;) {
		const { result } = await transport.call(PROCESS_DUE, { queueIds }, { patient, alone: true });
		graceMs = Math.max(graceMs, result.graceMs);
		if (!result.urgent && !(chores && result.chores)) return graceMs;
	}
}
