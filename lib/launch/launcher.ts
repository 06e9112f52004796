import type { Client } from '../client/client';
import { storeOf } from '../client/store-of';
import { Intake } from '../jobs/intake';
import { hasCode } from '../model/errors';
import type { WorkflowIdentity } from '../model/launch-identity';
import type { LaunchCondition } from '../model/launch-status';
import { checkMemory } from '../store/events/events';
import { pruneRegistry, register, unregister } from '../store/launch/registry';
import { explainRedisError } from '../store/redis/errors';
import type { Store } from '../store/store';
import { Evaluator } from './evaluate';
import { Subscription } from './subscription';
import type { Trigger } from './trigger';

/** This often a launcher says that it is alive, keeps house, and evaluates with no wake-up. */
export const BEAT_MS = 10_000;
const ALIVE_MS = 3 * BEAT_MS;
const RETRY_MS = 1000;

/** Runs all the triggers that one process has on one namespace, over a fixed set of connections. */
export class Launcher {
	readonly subscriptions = new Set<Subscription>();
	private readonly store: Store;
	private readonly intake: Intake;
	private readonly evaluator: Evaluator;
	private readonly beatTimer: NodeJS.Timeout;
	private readonly beatOnReconnect = (): void => this.beat();
	/** The chores that are under way. One that hangs must not hold up the others. */
	private readonly busy = new Set<string>();
	private timer: NodeJS.Timeout | undefined;
	private evaluating: Promise<void> | undefined;

	constructor(private readonly client: Client) {
		this.store = storeOf(client);
		this.evaluator = new Evaluator(this.store);
		this.intake = new Intake(this.store);
		this.beatTimer = setInterval(() => this.beat(), BEAT_MS).unref();
		this.store.connection.redis.on('ready', this.beatOnReconnect);
		this.doChores();
	}

	subscribe(
		launchCondition: LaunchCondition,
		identity: WorkflowIdentity,
		trigger: Trigger,
	): Subscription {
		const subscription = new Subscription(
			this.client,
			launchCondition,
			identity,
			trigger,
			this.wake,
		);
		this.subscriptions.add(subscription);
		return subscription;
	}

	/** Resolves after its first evaluation, which notes how the queues and the clock stand. */
	async start(subscription: Subscription): Promise<void> {
		await this.register([subscription]);
		this.wake(subscription, 0);
		await subscription.firstEvaluation;
	}

	async unsubscribe(subscription: Subscription): Promise<void> {
		subscription.close();
		if (!this.subscriptions.delete(subscription)) return;
		// A successor keeps the registration, so that a chain never sees the workflow gone.
		if ([...this.subscriptions].some((each) => each.condition.id === subscription.condition.id))
			return;
		// If Redis is away, the registration lapses by itself.
		await this.whileConnected(() => unregister(this.store, subscription));
	}

	async close(): Promise<void> {
		clearInterval(this.beatTimer);
		this.store.connection.redis.off('ready', this.beatOnReconnect);
		await this.whileConnected(() => Promise.all([this.evaluating, this.intake.close(false)]));
		clearTimeout(this.timer);
		this.intake.disconnect();
	}

	/** For what must not hold up a close while Redis is away. */
	async whileConnected(work: () => Promise<unknown>): Promise<void> {
		const { connection } = this.store;
		if (connection.redis.status === 'ready')
			await connection.unlessAway(work()).catch(() => undefined);
	}

	private readonly wake = (subscription: Subscription, delayMs: number): void => {
		// What is further off than the next beat is found again by that beat's evaluation.
		if (delayMs > BEAT_MS * 1.5) return;
		subscription.dueAt = Math.min(subscription.dueAt, performance.now() + delayMs);
		this.evaluateWhenDue();
	};

	/** One evaluation at a time. What comes due meanwhile is seen to as soon as it ends. */
	private evaluateWhenDue(): void {
		if (this.evaluating) return;
		clearTimeout(this.timer);
		const waitMs =
			Math.min(...[...this.subscriptions].map(({ dueAt }) => dueAt)) - performance.now();
		if (waitMs === Infinity) return;
		if (waitMs > 0)
			this.timer = setTimeout(() => this.evaluateWhenDue(), Math.ceil(waitMs)).unref();
		else this.evaluating = this.evaluate();
	}

	private async evaluate(): Promise<void> {
		// The wake-ups that one message from Redis sets off share an evaluation.
		await new Promise(setImmediate);
		const due = [...this.subscriptions].filter(({ dueAt }) => dueAt <= performance.now());
		try {
			if (due.length > 0) await this.evaluator.evaluate(due);
		} catch (error) {
			this.report(error);
			const retryAt = this.store.connection.closed ? Infinity : performance.now() + RETRY_MS;
			for (const subscription of due) subscription.dueAt = retryAt;
		}
		for (const subscription of due) subscription.endEvaluation();
		this.evaluating = undefined;
		this.evaluateWhenDue();
	}

	private async register(subscriptions: Subscription[]): Promise<void> {
		const { anyParked } = await register(this.store, ALIVE_MS, subscriptions);
		if (anyParked) subscriptions[0]?.trigger.onParkedRuns?.();
	}

	/** Makes up for lost wake-ups, and for a Redis that has lost its data. */
	private beat(): void {
		this.chore('register', async () => {
			await this.register([...this.subscriptions]).catch((error) => this.report(error));
			for (const subscription of this.subscriptions) this.wake(subscription, 0);
		});
		this.doChores();
	}

	/** Housekeeping is on a timer and not a job, because it must also run on a full Redis. */
	private doChores(): void {
		this.chore('housekeeping', () => pruneRegistry(this.store).then(() => this.client.keepHouse()));
		if (
			[...this.subscriptions].some(({ condition }) =>
				condition.settings.events?.includes('redisFull'),
			)
		)
			this.chore('memory', () => checkMemory(this.store));
		this.chore('intake', () =>
			this.intake
				.start()
				.catch((error) => Promise.reject(explainRedisError(error, this.store.connection.where))),
		);
	}

	private chore(name: string, work: () => Promise<void>): void {
		if (this.busy.has(name)) return;
		this.busy.add(name);
		void work()
			.catch((error) => this.report(error))
			.finally(() => this.busy.delete(name));
	}

	private report(error: unknown): void {
		if (hasCode(error, 'clientClosed')) return;
		const [first] = this.subscriptions;
		first?.trigger.onError(error);
	}
}
