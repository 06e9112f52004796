import { z } from 'zod';
import type { Actor } from './actor';
import { reasonSchema, wholeNumber } from './fields';
import { DEFAULTS } from './limits';

/**
 * - `rejected`: a business decision, such as n8n's Stop and Error node.
 * - `died`: its lease ran out.
 * - `revoked`: a hard stop.
 * - `unknown`: it was parked, and there is no record of how it ended.
 * - `abandoned`: it never began its work, so everything goes back at no cost.
 */
export const RUN_OUTCOMES = [
	'succeeded',
	'failed',
	'rejected',
	'stopped',
	'timedOut',
	'died',
	'revoked',
	'unknown',
	'abandoned',
] as const;
export type RunOutcome = (typeof RUN_OUTCOMES)[number];

export const startRunSchema = z.strictObject({
	leaseMs: wholeNumber(100, 86_400_000).default(DEFAULTS.leaseMs),
	/** An editor test: when it ends, everything goes back untouched. */
	test: z.boolean().default(false),
	/** Runs an n8n execution, which ends when a person takes all its resources away. */
	inExecution: z.boolean().optional(),
	/** An error workflow: its own failure costs nothing for what it has only got or modified. */
	errorHandler: z.boolean().optional(),
	/** Kept with the run. The API notes here whose it is. */
	alias: z.string().optional(),
	/** The reason that its resources get if its lease runs out. */
	lapseReason: reasonSchema.optional(),
	/** False leaves it to the caller to call `renew()` in time. */
	renew: z.boolean().default(true),
});
export type StartRunInput = z.input<typeof startRunSchema>;

const unclosedSchema = z.strictObject({ reason: reasonSchema, retry: z.boolean().optional() });

export const endRunSchema = z.strictObject({
	outcome: z.enum(RUN_OUTCOMES, `must be one of ${RUN_OUTCOMES.join(', ')}`).default('succeeded'),
	reason: reasonSchema.optional(),
	/** After a success: fail what a trigger took and the run left open, in place of completing it. */
	unclosed: unclosedSchema
		.extend({ byId: z.record(z.string(), unclosedSchema).default({}) })
		.optional(),
	/** After a failure: the taken resources whose fault it is not known to be. */
	spared: z.record(z.string(), z.literal(true)).optional(),
	/** A hard stop because the run took too long, which may be an outage's doing. */
	overdue: z.boolean().optional(),
});
export type EndRunInput = z.input<typeof endRunSchema>;

export interface Parking {
	/** When the execution is due to go on, in milliseconds. */
	until?: number;
	/** Let another run use its slot meanwhile. */
	freeSlot?: boolean;
	/** Whatever the one who parks it needs later, to find out how it ended. */
	note?: string;
	/** Its own execution has succeeded, and it ends when these have, which it has not waited for. */
	awaits?: string[];
}

/** How a run has a resource in hand, and the version that it last saw. */
export type Hold = { version?: number } & (
	{ taken: 'trigger' | 'getNext' } | { locks: { read?: true; write?: true } }
);

export interface RunInfo {
	id: string;
	actor: Actor;
	alias?: string;
	leaseMs: number;
	test: boolean;
	startedAt: number;
	/** Its last queue operation. Renewing the lease does not count. */
	activeAt: number;
	parked?: Parking;
	/** Set once it has been asked to stop. `liftsAt` marks a window's end, and is the next opening. */
	stop?: { reason: string; at: number; liftsAt?: number };
	taken: number;
	completed: number;
	failed: number;
}
