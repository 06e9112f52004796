import type { Client } from '../client/client';
import { ApiError } from './errors';

/** Nothing announces that a session has run out, and an announcement can be lost. */
const RECHECK_MS = 5000;

/** A key or a session, watched until `close`. It may end at any moment of a call. */
export class Pass {
	/** Aborts when it ends, or when the sender hangs up. */
	readonly signal: AbortSignal;
	/** Set once it is known to have ended. */
	refusal: ApiError | undefined;
	private readonly ended = new AbortController();
	private readonly timer: NodeJS.Timeout;
	private readonly stopListening: () => void;

	constructor(
		client: Client,
		private readonly authenticate: () => Promise<unknown>,
		hungUp: AbortSignal,
	) {
		const recheck = (): void => void this.confirm().catch(() => undefined);
		this.signal = AbortSignal.any([this.ended.signal, hungUp]);
		this.timer = setInterval(recheck, RECHECK_MS);
		this.stopListening = client.access.onWithdrawal(recheck);
	}

	/** Asks Redis, and throws if it has ended. It still works after `close`. */
	readonly confirm = async (): Promise<void> => {
		try {
			await this.authenticate();
		} catch (error) {
			if (error instanceof ApiError) {
				this.refusal = error;
				this.ended.abort();
			}
			throw error;
		}
	};

	close(): void {
		clearInterval(this.timer);
		this.stopListening();
	}
}
