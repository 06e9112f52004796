// The two ways in which n8n limits how many executions one process runs at once.
import { setTimeout as sleep } from 'node:timers/promises';
import { concurrencyControl, workerQueue, type Job, type JobQueue } from './services';

/** Bull's own wait for a job cannot be called off, and would take one after the slot is gone. */
const POLL_MS = 100;

export interface Capacity {
	limit: number;
	/** Where a person sets the limit. */
	setting: string;
	/** The modes of the executions that count toward it. All, if not given. */
	modes?: string[];
	/** Lets one more execution run. */
	raise(): void;
	/** Undoes a `raise`. Resolves once the execution that is now too many has ended. */
	lower(): Promise<void>;
}

function regularCapacity(): Capacity | undefined {
	const control = concurrencyControl();
	const line = control.queues?.get('production')?.queue;
	if (!control.isEnabled || !line) return undefined;
	return {
		limit: control.limits.get('production')!,
		setting: 'N8N_CONCURRENCY_PRODUCTION_LIMIT',
		modes: ['webhook', 'trigger', 'chat'],
		raise: () => control.release({ mode: 'webhook' }),
		lower() {
			const waiting = line.length;
			// Under the execution's own ID, n8n would take it for one that has not begun, and not stop it.
			const lowered = control.throttle({ mode: 'webhook', executionId: 'resourceQueue' });
			if (line.length > waiting) line.unshift(line.pop());
			return lowered;
		},
	};
}

/** Bull has a fixed number of loops, so the further jobs are taken one by one beside them. */
class WorkerCapacity implements Capacity {
	readonly setting = "the worker's --concurrency";
	private allowed = 0;
	private running = 0;
	private isTaking = false;
	private readonly lowering: Array<() => void> = [];

	constructor(private readonly queue: JobQueue) {}

	get limit(): number {
		return Object.keys(this.queue.processing).length;
	}

	raise(): void {
		this.allowed++;
		this.adjust();
	}

	lower(): Promise<void> {
		this.allowed--;
		return new Promise((resolve) => {
			this.lowering.push(resolve);
			this.adjust();
		});
	}

	private adjust(): void {
		while (this.lowering.length > Math.max(0, this.running - this.allowed))
			this.lowering.shift()!();
		if (!this.isTaking) void this.take();
	}

	private async take(): Promise<void> {
		const { queue } = this;
		this.isTaking = true;
		while (this.running < this.allowed && !queue.paused && !queue.closing) {
			const job = await queue.moveToActive().catch(() => null);
			if (job) void this.run(job);
			else await sleep(POLL_MS, undefined, { ref: false });
		}
		this.isTaking = false;
	}

	private async run(job: Job): Promise<void> {
		this.running++;
		// Bull and n8n report a job's failure themselves.
		await this.queue.processJob(job, true).catch(() => undefined);
		this.running--;
		this.adjust();
	}
}

/** Undefined if this process has no limit. Throws outside n8n. */
export function findCapacity(): Capacity | undefined {
	const queue = workerQueue();
	return queue ? new WorkerCapacity(queue) : regularCapacity();
}
