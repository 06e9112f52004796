import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Transport } from '../redis/transport';

const COPY_FAILED = new Script<object, boolean>('maintenance/copy-failed', IDEMPOTENT);

const PAUSE_MS = 1000;

/** Copies failed resources to their failed queues. What finds no room stays owed, for any later call. */
export class FailedCopies {
	private nextTryAt = 0;

	constructor(private readonly transport: Transport) {}

	/** Whoever failed a resource waits for its copy. Nobody waits for what was owed before. */
	make(areNew: boolean): Promise<void> | undefined {
		if (!areNew && performance.now() < this.nextTryAt) return undefined;
		const making = this.makeAll();
		return areNew ? making : undefined;
	}

	private async makeAll(): Promise<void> {
		this.nextTryAt = Infinity;
		const options = { alone: true, adds: 'data' } as const;
		try {
			while ((await this.transport.call(COPY_FAILED, {}, options)).result);
		} catch {
			// They stay owed, and the caller's own change is made.
		}
		this.nextTryAt = performance.now() + PAUSE_MS;
	}
}
