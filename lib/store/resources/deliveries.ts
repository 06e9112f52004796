import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, QueueError, runEnded } from '../../model/errors';
import { GIVE_UP_MS, type Connection } from '../redis/connection';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

interface Outstanding {
	settled: Promise<unknown>;
	error: QueueError;
}

/** Redis is there, but takes nothing new for now. */
const isHeldUp = (error: unknown): boolean =>
	hasCode(error, 'redisFull') || hasCode(error, 'redisUnsafe');

/** Outcomes that Redis cannot take yet. Dropping one would have the work done twice. */
export class Deliveries {
	private readonly outstanding = new Map<string, Outstanding>();

	constructor(
		private readonly connection: Connection,
		private readonly isLive: (runId: string) => Promise<boolean>,
	) {}

	/**
	 * Throws once Redis has been away or full for long. The outcome is then kept: it is sent until it
	 * is taken, its run is over or the client is closed.
	 */
	async deliver<Reply>(runId: string, send: (isKept: boolean) => Promise<Reply>): Promise<Reply> {
		let sending: Promise<Reply>;
		const held = new Promise<Reply>((resolve, reject) => {
			sending = this.sendUntilTaken(runId, send, reject);
			sending.then(resolve, reject);
		});
		try {
			return await this.connection.unlessAway(held, GIVE_UP_MS);
		} catch (error) {
			if (!hasCode(error, 'redisUnreachable') && !isHeldUp(error)) throw error;
			throw this.keep(runId, sending!, error as QueueError);
		}
	}

	/** A run's end waits for this, or it would spend an attempt on work that is done. */
	outstandingOf(runId: string): Promise<unknown> | undefined {
		return this.outstanding.get(runId)?.settled;
	}

	/** Stops waiting for a run's end while Redis is away or its outcomes are kept. The end goes on. */
	async unlessHeldUp<Result>(runId: string, ending: Promise<Result>): Promise<Result> {
		ending.catch(() => undefined);
		const kept = this.outstanding.get(runId);
		if (kept && (await Promise.race([kept.settled, sleep(GIVE_UP_MS / 2, 'late')])) === 'late')
			throw kept.error;
		return this.connection.unlessAway(ending);
	}

	private async sendUntilTaken<Reply>(
		runId: string,
		send: (isKept: boolean) => Promise<Reply>,
		giveUp: (error: unknown) => void,
	): Promise<Reply> {
		const giveUpAt = performance.now() + GIVE_UP_MS;
		let isKept = false;
		for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
			try {
				return await send(isKept);
			} catch (error) {
				if (!isHeldUp(error)) throw error;
				if (!(await this.isLive(runId))) throw runEnded();
				isKept = performance.now() > giveUpAt;
				if (isKept) giveUp(error);
			}
			await sleep(pauseMs, undefined, { ref: !isKept });
		}
	}

	private keep(runId: string, sending: Promise<unknown>, cause: QueueError): QueueError {
		const when = cause.code === 'redisUnreachable' ? 'Redis is back' : 'Redis takes it';
		const fix = `${cause.fix} The outcome is kept, and recorded when ${when}.`;
		const error = new QueueError(cause.code, cause.problem, fix);
		const settled = Promise.allSettled([this.outstandingOf(runId), sending]).then(() => {
			if (this.outstandingOf(runId) === settled) this.outstanding.delete(runId);
		});
		this.outstanding.set(runId, { settled, error });
		return error;
	}
}
