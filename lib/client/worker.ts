import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { FinalFailure, hasCode, messageOf } from '../model/errors';
import { reasonSchema } from '../model/fields';
import type { workSchema } from '../model/operations';
import type { Resource } from '../model/resource';
import { topics } from '../store/core/keys';
import { encodePayload } from '../store/core/payload';
import { decodeActor } from '../store/core/actors';
import type { Stored } from '../store/core/records';
import { dataIfLarge } from '../store/redis/admission';
import { RECHECK_MS, type Watch } from '../store/redis/signals';
import { readFromRedis } from '../store/resources/read';
import {
	closeAndTake,
	encodeFilter,
	type Outcome,
	type StoredFilter,
} from '../store/resources/take';
import { newRunId, readHeldIds } from '../store/runs/runs';
import type { Store } from '../store/store';
import { HandlerRun } from './handler-run';
import { NO_REASON, RunBase } from './run-base';

/** `run` lets a handler modify, postpone or close the resource itself. */
export type Handler<Value = unknown> = (resource: Resource<Value>, run: HandlerRun) => unknown;

const MAX_LANE_SLOTS = 250;
const RETRY_MS = 1000;
const STRAYS_MS = 30_000;
const STRAY = 'Redis lost the outcome of this attempt in a crash or a failover';

/** A share of the worker's slots, with one call to Redis in flight at a time. */
interface Lane {
	slots: number;
	running: number;
	outcomes: Outcome[];
	watch: Watch;
	call?: Promise<number>;
	/** Set while every slot is busy, when only a handler's end is of interest. */
	onOutcome?: () => void;
}

/** Takes resources and runs a handler on each. Every call closes what is done and takes as many. */
export class Worker {
	private readonly filter: StoredFilter | undefined;
	/** Resolves once the worker has closed. */
	readonly finished: Promise<void>;
	private readonly lanes: Lane[];
	/** By ID, the takes that have a handler or an outcome to deliver. */
	private readonly inHand = new Map<string, string>();
	private current: Promise<RunBase> | undefined;
	private closing = false;
	private onHeldUp: ((refusal: unknown) => void) | undefined;

	constructor(
		private readonly store: Store,
		private readonly queueName: string,
		private readonly handler: Handler,
		private readonly options: z.output<typeof workSchema>,
		private readonly actor: string,
	) {
		const { concurrency } = options;
		this.filter = encodeFilter(options.tags);
		// With two lanes, Redis works on one while this process works on the other.
		const laneCount = Math.max(concurrency < 4 ? 1 : 2, Math.ceil(concurrency / MAX_LANE_SLOTS));
		this.lanes = Array.from({ length: laneCount }, (_, index) => ({
			slots: Math.floor((concurrency + index) / laneCount),
			running: 0,
			outcomes: [],
			watch: store.signals.watch([topics.ready(queueName), topics.queues]),
		}));
		this.finished = this.work();
	}

	/**
	 * Takes nothing more, and resolves when the handlers under way are done and recorded. It throws
	 * while Redis is away or has no room for a result, and the outcomes are still delivered later.
	 */
	close(): Promise<void> {
		this.closing = true;
		for (const lane of this.lanes) lane.watch.wake();
		const heldUp = new Promise<never>((_, reject) => (this.onHeldUp = reject));
		const delivered = async (): Promise<void> =>
			this.store.deliveries.unlessHeldUp(
				(await this.current?.catch(() => undefined))?.id ?? '',
				this.finished,
			);
		return Promise.race([this.store.connection.unlessAway(delivered()), heldUp]);
	}

	private async work(): Promise<void> {
		const check = (): void => void this.giveBackStrays().catch(() => undefined);
		const checking = setInterval(check, Math.min(this.options.leaseMs, STRAYS_MS)).unref();
		await Promise.all(this.lanes.map((lane) => this.drive(lane)));
		clearInterval(checking);
		// Anything that it still holds never reached a handler.
		await this.current
			?.then((run) => run.end({ outcome: 'abandoned' }))
			.catch((error) => this.report(error));
	}

	private async drive(lane: Lane): Promise<void> {
		while (!this.store.connection.closed) {
			const count = this.closing ? 0 : lane.slots - lane.running;
			if (count > 0 || lane.outcomes.length > 0) {
				const idleMs = await (lane.call = this.closeAndTake(lane, count));
				if (idleMs > 0 && lane.outcomes.length === 0 && !this.closing)
					await lane.watch.next(idleMs);
			} else if (lane.running > 0) {
				await new Promise<void>((resolve) => (lane.onOutcome = resolve));
			} else {
				break;
			}
			// Handlers that end in the same tick share the next call.
			await new Promise((resolve) => process.nextTick(resolve));
		}
		lane.watch.close();
	}

	/** Returns how long there is no point in asking again, short of a wake-up. */
	private async closeAndTake(lane: Lane, count: number): Promise<number> {
		const outcomes = lane.outcomes.splice(0);
		const starting = (this.current ??= new RunBase(
			this.store,
			newRunId(),
			decodeActor(this.actor),
		).start({ leaseMs: this.options.leaseMs, test: false, untracked: true }));
		let active: RunBase | undefined;
		try {
			active = await starting;
			const caller = { actor: this.actor, run: active.id };
			const take = { count, filter: this.filter };
			const { closed, taken, idleMs } = await closeAndTake(
				this.store,
				caller,
				this.queueName,
				outcomes,
				take,
			);
			if (closed < outcomes.length) lane.outcomes.unshift(...outcomes.splice(closed));
			this.forget(outcomes);
			for (const stored of taken) void this.handle(lane, stored, active);
			return idleMs;
		} catch (error) {
			this.report(error);
			if ((!active || hasCode(error, 'runEnded')) && this.current === starting)
				this.current = undefined;
			if (hasCode(error, 'runEnded') || hasCode(error, 'queueNotFound')) {
				this.forget(outcomes);
				return hasCode(error, 'runEnded') ? 0 : RECHECK_MS;
			}
			if (hasCode(error, 'redisFull')) return this.setLargeAside(lane, outcomes, error);
			if (!this.closing || hasCode(error, 'redisUnreachable')) lane.outcomes.unshift(...outcomes);
			if (!this.store.connection.closed) await sleep(RETRY_MS);
			return 0;
		}
	}

	private async handle(lane: Lane, { resource, since }: Stored, run: RunBase): Promise<void> {
		const { id } = resource;
		let outcome: Outcome;
		let handled = false;
		lane.running++;
		this.inHand.set(id, since);
		try {
			const returned = await this.handler(resource, new HandlerRun(run, id, since));
			handled = true;
			const result = returned === undefined ? undefined : encodePayload(returned, 'result');
			outcome = { id, since, as: 'completed', result };
		} catch (error) {
			// Work whose result cannot be stored was still done, and must not be done again.
			const final = handled || error instanceof FinalFailure;
			const reason = reasonSchema.parse(messageOf(error)) || NO_REASON;
			outcome = { id, since, as: final ? 'failed' : 'retry', reason };
		}
		// A close of the handler's own that Redis could not take yet goes first.
		const kept = this.store.deliveries.outstandingOf(run.id, id);
		if (kept) await kept;
		lane.running--;
		this.deliver(lane, outcome);
	}

	/** Large results wait for room in their slots, so that the other slots can go on. */
	private setLargeAside(lane: Lane, outcomes: Outcome[], refusal: unknown): number {
		const large = outcomes.filter(({ result }) => dataIfLarge(result));
		lane.outcomes.unshift(...outcomes.filter(({ result }) => !dataIfLarge(result)));
		lane.running += large.length;
		setTimeout(() => {
			lane.running -= large.length;
			for (const outcome of large) this.deliver(lane, outcome);
		}, RETRY_MS);
		this.onHeldUp?.(refusal);
		return 0;
	}

	private forget(outcomes: Outcome[]): void {
		for (const { id, since } of outcomes) if (this.inHand.get(id) === since) this.inHand.delete(id);
	}

	/** If Redis loses a close that it has confirmed, the run has that resource for as long as it lives. */
	private async giveBackStrays(): Promise<void> {
		const runId = (await this.current)?.id;
		if (!runId) return;
		const ids = (await readHeldIds(this.store, runId)).filter((id) => !this.inHand.has(id));
		const { found: suspects } = await readFromRedis(this.store, this.queueName, ids, false);
		// The answer to a take may still be on its way.
		await Promise.all(this.lanes.flatMap(({ call }) => call ?? []));
		for (const { resource, since } of suspects) {
			if (resource.takenBy === runId && !this.inHand.has(resource.id))
				this.deliver(this.lanes[0], { id: resource.id, since, as: 'givenBack', reason: STRAY });
		}
	}

	private deliver(lane: Lane, outcome: Outcome): void {
		lane.outcomes.push(outcome);
		lane.watch.wake();
		lane.onOutcome?.();
		lane.onOutcome = undefined;
	}

	private report(error: unknown): void {
		if (hasCode(error, 'clientClosed')) return;
		if (this.options.onError) this.options.onError(error as Error);
		else process.emitWarning(messageOf(error), 'ResourceQueueWarning');
	}
}
