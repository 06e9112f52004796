import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, QueueError } from '../model/errors';
import { GIVE_UP_MS, type Link } from './link';

const RETRY_MS = 250;

/** Outcomes that were reached while Redis was away. Dropping one would have the work done twice. */
export class Deliveries {
	private readonly outstanding = new Map<string | undefined, Promise<unknown>>();

	constructor(private readonly link: Link) {}

	/** Throws once Redis has been away for long, but goes on trying until the client is closed. */
	async deliver<Reply>(runId: string | undefined, send: () => Promise<Reply>): Promise<Reply> {
		const sending = this.persist(send);
		try {
			return await this.link.unlessAway(sending, GIVE_UP_MS);
		} catch (error) {
			if (!hasCode(error, 'redisUnreachable')) throw error;
			const all = Promise.allSettled([this.outstanding.get(runId), sending]).then(() => {
				if (this.outstanding.get(runId) === all) this.outstanding.delete(runId);
			});
			this.outstanding.set(runId, all);
			const { problem, fix } = error as QueueError;
			throw new QueueError(
				'redisUnreachable',
				problem,
				`${fix} The outcome is kept, and recorded when Redis is back.`,
			);
		}
	}

	/** A run's end waits for this, or it would spend an attempt on work that is done. */
	outstandingOf(runId: string): Promise<unknown> | undefined {
		return this.outstanding.get(runId);
	}

	/** The script itself is sent patiently. This is for the look-ups that come before it. */
	private async persist<Reply>(send: () => Promise<Reply>): Promise<Reply> {
		for (;;) {
			try {
				return await send();
			} catch (error) {
				if (!hasCode(error, 'redisUnreachable')) throw error;
			}
			await sleep(RETRY_MS);
		}
	}
}
