import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, QueueError } from '../../model/errors';
import { GIVE_UP_MS, type Connection } from '../redis/connection';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

interface Close {
	runId: string;
	resourceId: string;
}

interface Kept extends Close {
	settled: Promise<unknown>;
	cause: QueueError;
}

/** Redis is there, but takes nothing new for now. */
export const isHeldUp = (error: unknown): boolean =>
	hasCode(error, 'redisFull') || hasCode(error, 'redisUnsafe');

function asKept({ code, problem, fix }: QueueError): QueueError {
	const when = code === 'redisUnreachable' ? 'Redis is back' : 'Redis takes it';
	return new QueueError(code, problem, `${fix} The outcome is kept, and recorded when ${when}.`);
}

/** Outcomes that Redis cannot take yet. Dropping one would have the work done twice. */
export class Deliveries {
	private readonly kept = new Set<Kept>();

	/** `outlast` keeps a run alive during `work`, and throws if the run is over. */
	constructor(
		private readonly connection: Connection,
		private readonly outlast: (runId: string, work: Promise<unknown>) => Promise<unknown>,
	) {}

	/**
	 * Throws once Redis has been away or full for long. The outcome is then kept: it is sent until it
	 * is taken, its run is over or the client is closed.
	 */
	async deliver<Reply>(close: Close, send: (isKept: boolean) => Promise<Reply>): Promise<Reply> {
		let sending: Promise<Reply>;
		const held = new Promise<Reply>((resolve, reject) => {
			sending = this.sendUntilTaken(close, send, reject);
			sending.then(resolve, reject);
		});
		try {
			return await this.connection.unlessAway(held, GIVE_UP_MS);
		} catch (error) {
			if (!hasCode(error, 'redisUnreachable') && !isHeldUp(error)) throw error;
			const settled = sending!.catch(() => undefined).then(() => this.kept.delete(kept));
			const kept: Kept = { ...close, settled, cause: error as QueueError };
			this.kept.add(kept);
			throw asKept(kept.cause);
		}
	}

	/** Whatever else would settle the resources waits for this, or it would undo work that is done. */
	outstandingOf(runId: string, resourceId?: string): Promise<unknown> | undefined {
		const own = this.keptOf(runId, resourceId);
		return own.length > 0 ? Promise.all(own.map(({ settled }) => settled)) : undefined;
	}

	/** Stops waiting for a run's end while Redis is away or its outcomes are kept. The end goes on. */
	async unlessHeldUp<Result>(runId: string, ending: Promise<Result>): Promise<Result> {
		ending.catch(() => undefined);
		const cause = await this.stillKept(runId);
		if (cause) throw asKept(cause);
		return this.connection.unlessAway(ending);
	}

	private keptOf(runId: string, resourceId?: string): Kept[] {
		if (this.kept.size === 0) return [];
		return [...this.kept].filter(
			(each) => each.runId === runId && each.resourceId === (resourceId ?? each.resourceId),
		);
	}

	/** Why they are kept, if they still are after a short wait. */
	private async stillKept(runId: string, resourceId?: string): Promise<QueueError | undefined> {
		const outstanding = this.outstandingOf(runId, resourceId);
		if (outstanding) await Promise.race([outstanding, sleep(GIVE_UP_MS / 2)]);
		return this.keptOf(runId, resourceId)[0]?.cause;
	}

	private async sendUntilTaken<Reply>(
		{ runId, resourceId }: Close,
		send: (isKept: boolean) => Promise<Reply>,
		giveUp: (error: unknown) => void,
	): Promise<Reply> {
		const giveUpAt = performance.now() + GIVE_UP_MS;
		const earlier = this.outstandingOf(runId, resourceId);
		const cause = earlier && (await this.stillKept(runId, resourceId));
		let isKept = cause !== undefined;
		if (cause) giveUp(cause);
		if (earlier) await earlier;
		for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
			try {
				return await send(isKept);
			} catch (error) {
				if (!isHeldUp(error)) throw error;
				isKept ||= performance.now() > giveUpAt;
				if (isKept) giveUp(error);
			}
			await this.outlast(runId, sleep(pauseMs, undefined, { ref: !isKept }));
		}
	}
}
