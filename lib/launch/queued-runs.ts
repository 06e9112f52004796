import { messageOf } from '../model/errors';
import { reasonSchema } from '../model/fields';
import { keepQueued } from '../store/launch/apply';
import type { Store } from '../store/store';

const FIRST_PATIENCE_MS = 10 * 60_000;
const LONGEST_PATIENCE_MS = 24 * 3_600_000;
const CHECK_MS = 1000;
const NEVER_BEGAN = 'n8n ended the execution before it reached the trigger node';

interface Queued {
	since: number;
	giveUp?: string;
}

/**
 * Keeps a trigger's runs alive until their executions adopt them, which in n8n's queue mode can
 * take long, and gives them up at no cost if that never happens.
 */
export class QueuedRuns {
	private readonly runs = new Map<string, Queued>();
	private timer: NodeJS.Timeout | undefined;
	private patienceMs = FIRST_PATIENCE_MS;
	private onEmpty: (() => void) | undefined;

	constructor(
		private readonly store: Store,
		private readonly leaseMs: number,
	) {}

	/** `execution` may never settle, so it is only a hint. */
	add(runId: string, execution: Promise<unknown>): void {
		const queued: Queued = { since: performance.now() };
		this.runs.set(runId, queued);
		execution.then(
			() => (queued.giveUp = NEVER_BEGAN),
			(error) => (queued.giveUp = reasonSchema.parse(`${NEVER_BEGAN}: ${messageOf(error)}`)),
		);
		if (!this.timer) this.checkSoon();
	}

	whenEmpty(): Promise<void> {
		return this.runs.size === 0
			? Promise.resolve()
			: new Promise((resolve) => (this.onEmpty = resolve));
	}

	private checkSoon(): void {
		this.timer = setTimeout(() => void this.check(), Math.min(CHECK_MS, this.leaseMs / 3)).unref();
	}

	private async check(): Promise<void> {
		const overdue = [...this.runs.values()].filter(
			({ since, giveUp }) => !giveUp && performance.now() - since > this.patienceMs,
		);
		for (const queued of overdue)
			queued.giveUp = `No n8n worker began the execution within ${this.patienceMs / 60_000} minutes`;
		// If workers are only slow, ever more patience lets a later run get its turn.
		if (overdue.length > 0) this.patienceMs = Math.min(this.patienceMs * 2, LONGEST_PATIENCE_MS);

		const runs = [...this.runs].map(([id, { giveUp }]) => ({ id, giveUp }));
		for (const id of await keepQueued(this.store, runs).catch(() => [])) this.runs.delete(id);
		if (this.runs.size > 0 && !this.store.connection.closed) return this.checkSoon();
		this.timer = undefined;
		this.onEmpty?.();
	}
}
