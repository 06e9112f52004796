import { QueueError } from '../../model/errors';
import { announceWait } from '../../model/waiting';
import type { Connection } from './connection';
import type { RedisConnection } from './options';

/** Pub/sub can lose a message, so no wait goes unchecked for longer than this. */
export const RECHECK_MS = 5000;

export interface Wait {
	waitMs: number;
	signal?: AbortSignal;
}

/** Try again at the next wake-up, and after this long at the latest. */
export class Again {
	constructor(readonly withinMs = 0) {}

	/** For a time on Redis's clock at which the answer may change with no wake-up. */
	static by(recheckAt: number | undefined, now: number, leftMs: number): Again {
		return new Again(Math.max(1, Math.min(leftMs, (recheckAt ?? Infinity) - now)));
	}
}

/** Wake-ups from the scripts. The connection opens when someone first has to wait. */
export class Signals {
	private readonly listeners = new Map<string, Set<() => void>>();
	private subscriber: RedisConnection | undefined;

	constructor(
		private readonly connection: Connection,
		private readonly channel: string,
	) {
		// A subscriber sends nothing, so it cannot tell by itself that its connection is dead.
		// It is replaced, because ioredis gives up for good if told to reconnect while it asks Sentinel.
		connection.redis.on('ready', () => {
			if (!this.subscriber) return;
			this.subscriber.disconnect();
			this.subscriber = undefined;
			this.subscribe();
		});
	}

	/** Calls `listener` on each of the topics, and whenever a message may have been missed. */
	listen(topics: string[], listener: () => void): () => void {
		this.subscribe();
		return this.register(topics, listener);
	}

	/** Begin the watch before asking Redis, so that nothing is missed between the answer and the wait. */
	watch(topics: string[]): Watch {
		const watch: Watch = new Watch(
			() => this.subscribe(),
			this.register(topics, () => watch.wake()),
		);
		return watch;
	}

	/**
	 * Repeats `attempt` until it gives something other than an `Again`, which it may do only while
	 * `leftMs()` is above 0. In between it waits for a wake-up on one of the topics.
	 */
	async until<Value>(
		topics: string[],
		{ waitMs, signal }: Wait,
		attempt: (leftMs: () => number) => Promise<Value | Again>,
	): Promise<Value> {
		const deadline = performance.now() + waitMs;
		const watch = this.watch(topics);
		try {
			for (;;) {
				assertNotCancelled(signal);
				const outcome = await attempt(() => deadline - performance.now());
				if (!(outcome instanceof Again)) return outcome;
				if (outcome.withinMs > 0) await watch.next(outcome.withinMs, signal);
			}
		} finally {
			watch.close();
		}
	}

	close(): void {
		this.subscriber?.disconnect();
		this.wakeAll();
	}

	private register(topics: string[], listener: () => void): () => void {
		for (const topic of topics) {
			this.listeners.set(topic, (this.listeners.get(topic) ?? new Set<() => void>()).add(listener));
		}
		return () => {
			for (const topic of topics) {
				const others = this.listeners.get(topic);
				if (others?.delete(listener) && others.size === 0) this.listeners.delete(topic);
			}
		};
	}

	private subscribe(): void {
		if (this.subscriber || this.connection.closed) return;
		const subscriber = this.connection.open({ autoResubscribe: false, maxRetriesPerRequest: 0 });
		subscriber.on('ready', () => {
			subscriber.subscribe(this.channel).then(
				() => this.wakeAll(),
				() => undefined,
			);
		});
		subscriber.on('message', (_channel: string, topic: string) => {
			for (const listener of this.listeners.get(topic) ?? []) listener();
		});
		this.subscriber = subscriber;
	}

	private wakeAll(): void {
		for (const listeners of this.listeners.values()) for (const listener of listeners) listener();
	}
}

export class Watch {
	private woken = false;
	private interrupt: (() => void) | undefined;

	constructor(
		private readonly subscribe: () => void,
		readonly close: () => void,
	) {}

	wake(): void {
		this.woken = true;
		this.interrupt?.();
	}

	/** Resolves on a wake-up since the last call, or after `maxMs` at the latest. */
	async next(maxMs: number, signal?: AbortSignal): Promise<void> {
		assertNotCancelled(signal);
		if (!this.woken) {
			this.subscribe();
			announceWait(signal);
			const wake = (): void => this.wake();
			const timer = setTimeout(wake, Math.max(1, Math.ceil(Math.min(maxMs, RECHECK_MS))));
			signal?.addEventListener('abort', wake);
			await new Promise<void>((resolve) => (this.interrupt = resolve));
			clearTimeout(timer);
			signal?.removeEventListener('abort', wake);
		}
		this.woken = false;
		assertNotCancelled(signal);
	}
}

export function assertNotCancelled(signal: AbortSignal | undefined): void {
	if (signal?.aborted) {
		throw new QueueError(
			'cancelled',
			'The operation was cancelled',
			'Run it again if it is still needed.',
		);
	}
}
