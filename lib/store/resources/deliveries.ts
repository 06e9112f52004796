import { hasCode, QueueError } from '../../model/errors';
import { GIVE_UP_MS, type Connection } from '../redis/connection';

/** Outcomes that were reached while Redis was away. Dropping one would have the work done twice. */
export class Deliveries {
	private readonly outstanding = new Map<string | undefined, Promise<unknown>>();

	constructor(private readonly connection: Connection) {}

	/** Throws once Redis has been away for long, while `sending` goes on until the client is closed. */
	async deliver<Reply>(runId: string | undefined, sending: Promise<Reply>): Promise<Reply> {
		try {
			return await this.connection.unlessAway(sending, GIVE_UP_MS);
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
}
