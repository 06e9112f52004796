import { z } from 'zod';
import { describeActor, type Actor } from './actor';
import { QueueError, quote } from './errors';
import { durationSchema, label, time, wholeNumber } from './fields';
import { counted, DEFAULTS, formatCount, LIMITS } from './limits';
import { actorSchema } from './resource';

const HOLDERS_IN_MESSAGE = 3;

export const slotNameSchema = label(LIMITS.slotNameLength).refine(
	(name) => name !== '',
	'must not be empty',
);

export const acquireSchema = z.strictObject({
	name: slotNameSchema,
	slots: wholeNumber(1, LIMITS.slots)
		.default(1)
		.describe('How many may hold the name at once. Where callers differ, the smallest counts.'),
	waitMs: durationSchema.default(DEFAULTS.slotWaitMs),
	signal: z.custom<AbortSignal>().optional(),
});
export type AcquireInput = Omit<z.input<typeof acquireSchema>, 'name'>;

export const acquiredSchema = z.object({
	repeated: z.boolean().describe('The run held it already, and has no second slot.'),
});
export type Acquired = z.output<typeof acquiredSchema>;

export const releasedSchema = z.object({
	released: z.boolean().describe('false if it held no slot of that name.'),
});
export type Released = z.output<typeof releasedSchema>;

const claimSchema = z.object({ runId: z.string(), actor: actorSchema, since: time });

export const slotInfoSchema = z.object({
	name: z.string(),
	slots: z.int().describe('The fewest that a holder or the first in line allows.'),
	holders: z.array(claimSchema.extend({ parked: z.boolean() })),
	waiters: z.array(claimSchema).describe('The first in line, in order.'),
	waiterCount: z.int(),
});
export type SlotInfo = z.output<typeof slotInfoSchema>;

function describeHolders(holders: Actor[], count: number): string {
	if (count === 0) return 'Others were ahead in line';
	const named = holders.slice(0, HOLDERS_IN_MESSAGE).map(describeActor).join(', ');
	const more = count - HOLDERS_IN_MESSAGE;
	return `It is held by ${named}${more > 0 ? ` and ${formatCount(more)} more` : ''}`;
}

/** No slot came free in time. The caller has none, and has left the line. */
export class SlotTimeout extends QueueError {
	/** `holders` are the first ten of `holderCount`. */
	constructor(
		name: string,
		waitMs: number,
		readonly holders: Actor[],
		holderCount: number,
	) {
		const within = waitMs > 0 ? ` within ${counted(Math.ceil(waitMs / 1000), 'second')}` : '';
		super(
			'timeout',
			`No slot of ${quote(name)} was free${within}. ${describeHolders(holders, holderCount)}`,
			'Try again later, allow a longer wait, or free a slot in the console.',
		);
	}
}
