// The runs of robots that work over HTTP.
import { randomUUID } from 'node:crypto';
import type { Run } from '../client/run';
import { QueueError, runEnded } from '../model/errors';
import { wholeNumber } from '../model/fields';
import { DEFAULTS } from '../model/limits';
import type { RunInfo } from '../model/run';
import { ApiError } from './errors';
import type { Call } from './route';
import { idSchema } from './schemas';

/** For a route that starts a run unless it is given one. */
export const newOrGivenRun = {
	runId: idSchema.nullish(),
	leaseMs: wholeNumber(1000, 86_400_000)
		.default(DEFAULTS.leaseMs)
		.describe('For a new run: how long it lives without a call.'),
};

const aliasPrefix = ({ rights }: Call): string => `api:${rights.id}:`;

/** null once the run has ended. Run IDs are no secret, so the run must be the sender's own. */
export async function findOwn(
	runId: string,
	call: Call,
): Promise<{ run: Run; info: RunInfo } | null> {
	const run = call.client.joinRun(runId);
	const info = await run.info();
	if (!info) return null;
	if (info.alias?.startsWith(aliasPrefix(call))) return { run, info };
	throw new ApiError(
		'forbidden',
		'This run was started by someone else',
		'Use the runId that work/take or slots/acquire gave to this key.',
	);
}

/** Every call on a run also renews its lease. */
export async function renewOwn(runId: string, call: Call): Promise<{ run: Run; leaseMs: number }> {
	const own = await findOwn(runId, call);
	if (!own) throw runEnded();
	await own.run.renew();
	return { run: own.run, leaseMs: own.info.leaseMs };
}

export async function startOwn(
	leaseMs: number,
	call: Call,
): Promise<{ run: Run; leaseMs: number }> {
	const alias = aliasPrefix(call) + randomUUID();
	return { run: await call.client.startRun({ leaseMs, alias, renew: false }), leaseMs };
}

/** After a wait: throws unless the sender is still there to hear what its run has got. */
export async function confirmHeard(run: Run, call: Call): Promise<void> {
	await Promise.all([call.confirmAccess(), run.renew()]);
	if (call.signal.aborted)
		throw new QueueError('cancelled', 'The call was cut off', 'Send it again.');
}
