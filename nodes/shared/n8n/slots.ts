// An execution that waits for another lends its slot under n8n's concurrency limit meanwhile.
// Otherwise those that wait could fill every slot, and what they wait for would never run.
import type { IExecuteFunctions } from 'n8n-workflow';
import { limitExceeded, messageOf } from '../../../lib/model/errors';
import { findCapacity, type Capacity } from './capacity';
import { internals, type Internals } from './internals';
import { executionUnderWay } from './under-way';

/** Those that wait are in memory, which the limit is there to protect. */
const WAITERS_PER_SLOT = 100;

/** The ID of the execution in whose slot this one runs. Undefined if it runs in none. */
function holderOf(execution: Internals, modes: Capacity['modes']): string | undefined {
	const { additionalData, runExecutionData, mode } = execution;
	const parent = runExecutionData.parentExecution;
	if (mode === 'integrated' && parent && !additionalData.restartExecutionId) {
		if (parent.shouldResume === false) return undefined;
		const caller = executionUnderWay(parent.executionId)?.engine;
		if (caller) return holderOf(caller, modes);
	}
	return !modes || modes.includes(mode) ? additionalData.executionId : undefined;
}

class Lender {
	/** By holder: how many of its operations wait. */
	private readonly waits = new Map<string, number>();
	/** How many more executions run than the limit allows. */
	private excess = 0;
	private readonly heldBack: Array<() => void> = [];

	constructor(readonly capacity: Capacity) {}

	assertRoomFor(holder: string): void {
		const { limit, setting } = this.capacity;
		if (this.waits.has(holder) || this.waits.size < limit * WAITERS_PER_SLOT) return;
		throw limitExceeded(
			`${this.waits.size} executions are waiting already, and n8n's concurrency limit of ${limit} allows no more to wait for a result`,
			`Try again later, or raise ${setting}.`,
		);
	}

	lend(holder: string): (() => Promise<void>) | undefined {
		const earlier = this.waits.get(holder) ?? 0;
		// The margin is for those that found room, and have begun to wait only since.
		if (earlier === 0 && this.waits.size >= this.capacity.limit * (WAITERS_PER_SLOT + 2))
			return undefined;
		this.waits.set(holder, earlier + 1);
		if (earlier === 0) this.capacity.raise();
		return async () => {
			const left = this.waits.get(holder)! - 1;
			if (left > 0) return void this.waits.set(holder, left);
			this.waits.delete(holder);
			await this.takeBack();
		};
	}

	/**
	 * The borrower may run for hours, and an answer must not wait for that. So the lender goes on at
	 * once and the next slot to come free is withdrawn, unless twice the limit would then be running.
	 */
	private async takeBack(): Promise<void> {
		void this.capacity.lower().then(() => {
			this.excess--;
			this.heldBack.shift()?.();
		});
		if (++this.excess > this.capacity.limit)
			await new Promise<void>((resolve) => this.heldBack.push(resolve));
	}
}

/** null if this process has no limit. */
let lender: Lender | null | undefined;

function findLender({ logger }: IExecuteFunctions): Lender | null {
	try {
		const capacity = findCapacity();
		return capacity ? new Lender(capacity) : null;
	} catch (error) {
		logger.warn(
			`Resource Queue cannot read n8n's concurrency limit, so executions keep their slots while they wait: ${messageOf(error)}`,
		);
		return null;
	}
}

function slotHolderOf(context: IExecuteFunctions): string | undefined {
	if (lender === undefined) lender = findLender(context);
	if (!lender) return undefined;
	const { modes } = lender.capacity;
	// A worker's job goes on after its execution for an MCP call. Elsewhere such a call has no slot.
	const execution =
		executionUnderWay(context.getExecutionId())?.engine ?? (!modes && internals(context));
	return execution ? holderOf(execution, modes) : undefined;
}

/** Throws if this execution would have to wait in its slot, because too many wait already. */
export function assertCanWait(context: IExecuteFunctions): void {
	const holder = slotHolderOf(context);
	if (holder) lender!.assertRoomFor(holder);
}

/** Lends the execution's slot, if it has one. Await the returned function before going on. */
export function lendSlot(context: IExecuteFunctions): (() => Promise<void>) | undefined {
	const holder = slotHolderOf(context);
	return holder ? lender!.lend(holder) : undefined;
}
