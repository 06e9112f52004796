import { Script } from '../redis/scripts';
import type { Transport } from '../redis/transport';

const MIGRATE = new Script<{ restores?: boolean }, boolean>('core/migrate', {
	idempotent: true,
	scans: true,
});

/** Brings older data up to this version's format. Other hosts may be doing the same. */
export async function migrate(
	transport: Transport,
	patient: boolean,
	restores?: boolean,
): Promise<void> {
	while ((await transport.call(MIGRATE, { restores }, { patient, alone: true })).result);
}
