import { Script } from '../redis/scripts';
import { listOf, type Transport } from '../redis/transport';

const RENEW = new Script<{ runIds: string[] }, string[]>('runs/renew', {
	idempotent: true,
	urgent: true,
});

/** Well within the grace that a lease gets when Redis was away or its clock has jumped. */
const LONGEST_INTERVAL_MS = 2500;
const RUNS_PER_CALL = 500;

/** Two renewals in a row may fail before the lease is lost. */
const intervalFor = (leaseMs: number): number => Math.min(leaseMs / 3, LONGEST_INTERVAL_MS);

interface Lease {
	leaseMs: number;
	onLost: () => void;
	/** When the last renewal that Redis confirmed was sent, by `performance.now()`. */
	renewedAt: number;
}

/** Keeps all the runs of one client alive, with one call. */
export class Leases {
	private readonly leases = new Map<string, Lease>();
	private timer: NodeJS.Timeout | undefined;
	private intervalMs = Infinity;
	private renewing = false;

	constructor(private readonly transport: Transport) {}

	get size(): number {
		return this.leases.size;
	}

	keep(runId: string, leaseMs: number, onLost: () => void): void {
		this.leases.set(runId, { leaseMs, onLost, renewedAt: performance.now() });
		const intervalMs = intervalFor(leaseMs);
		if (intervalMs >= this.intervalMs) return;
		// Restarting the timer must not put off a renewal that was nearly due.
		if (this.timer) void this.renewAll();
		clearInterval(this.timer);
		this.intervalMs = intervalMs;
		this.timer = setInterval(() => void this.renewAll(), intervalMs).unref();
	}

	/** Renews a run that is another's to keep, while `work` keeps that other from doing so. */
	async renewDuring<Result>(
		runId: string,
		leaseMs: number,
		work: Promise<Result>,
	): Promise<Result> {
		const timer = setInterval(
			() => void this.renew([runId]).catch(() => undefined),
			intervalFor(leaseMs),
		);
		return work.finally(() => clearInterval(timer));
	}

	/** Whether a renewal is overdue, as after this process was frozen. */
	isInDoubt(runId: string): boolean {
		const lease = this.leases.get(runId);
		return lease !== undefined && performance.now() - lease.renewedAt > lease.leaseMs * 0.9;
	}

	drop(runId: string): void {
		this.leases.delete(runId);
		if (this.leases.size === 0) this.close();
	}

	close(): void {
		this.leases.clear();
		clearInterval(this.timer);
		this.timer = undefined;
		this.intervalMs = Infinity;
	}

	/** Returns the runs that have ended or lost their lease. */
	async renew(runIds: string[], patient = false): Promise<string[]> {
		const sentAt = performance.now();
		const { result } = await this.transport.call(
			RENEW,
			{ runIds },
			{ patient, weight: runIds.length },
		);
		const lost = listOf(result);
		for (const runId of lost) {
			const lease = this.leases.get(runId);
			this.drop(runId);
			lease?.onLost();
		}
		for (const runId of runIds) {
			const lease = this.leases.get(runId);
			if (lease) lease.renewedAt = sentAt;
		}
		return lost;
	}

	private async renewAll(): Promise<void> {
		if (this.renewing) return;
		this.renewing = true;
		// Patient, so that the renewal is the first thing that Redis hears when it comes back.
		for (const runIds = [...this.leases.keys()]; runIds.length > 0;)
			await this.renew(runIds.splice(0, RUNS_PER_CALL), true).catch(() => []);
		this.renewing = false;
	}
}
