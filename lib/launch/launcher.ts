import { randomBytes } from 'node:crypto';
import type { Client } from '../client/client';
import { hasCode } from '../model/errors';
import type { LaunchCondition } from '../model/launch-status';
import { forgetHost, pruneRegistry, register, unregister } from '../store/launch/registry';
import { explainRedisError } from '../store/redis-errors';
import { Intake } from './intake';
import { ignore, LaunchJobs, openBull, type BullOptions } from './jobs';
import { Looker } from './look';
import { Subscription } from './subscription';
import type { Trigger } from './trigger';

/** This often a launcher says that it is alive, and looks even if nothing has woken it. */
const BEAT_MS = 10_000;
const ALIVE_MS = 3 * BEAT_MS;
const RETRY_MS = 1000;
/** A job waits this long for the next wake-up, so that a busy queue needs no job for each run. */
const LINGER_MS = 250;

/** Runs all the triggers that one process has on one namespace, over a fixed set of connections. */
export class Launcher {
	readonly subscriptions = new Set<Subscription>();
	private readonly host = randomBytes(9).toString('hex');
	private readonly bull: BullOptions;
	private readonly jobs: LaunchJobs;
	private readonly intake: Intake;
	private readonly looker: Looker;
	private readonly beatTimer: NodeJS.Timeout;
	private readonly beatOnReconnect = (): void => void this.beat();
	private looking: Promise<void> | undefined;
	private stopLingering: (() => void) | undefined;
	private beating = false;
	private jobsAreSetUp = false;
	/** When the earliest delayed job comes due, by `performance.now()`. */
	private delayedAt = Infinity;

	constructor(private readonly client: Client) {
		this.bull = openBull(client.store);
		this.looker = new Looker(client.store);
		this.intake = new Intake(client.store, this.bull);
		this.jobs = new LaunchJobs(this.bull, this.host, {
			look: () => this.look(),
			keepHouse: () => this.keepHouse().catch((error) => this.report(error)),
		});
		this.beatTimer = setInterval(() => void this.beat(), BEAT_MS).unref();
		client.store.link.redis.on('ready', this.beatOnReconnect);
	}

	subscribe(condition: LaunchCondition, trigger: Trigger): Subscription {
		const subscription = new Subscription(this.client, condition, trigger, this.wake);
		this.subscriptions.add(subscription);
		return subscription;
	}

	/** Resolves after its first look, which notes how the queues and the clock stand. */
	async start(subscription: Subscription): Promise<void> {
		await this.register([subscription]);
		this.wake(subscription, 0);
		void this.look();
		await subscription.firstLook;
	}

	async unsubscribe(subscription: Subscription): Promise<void> {
		subscription.close();
		if (!this.subscriptions.delete(subscription)) return;
		// If Redis is away, the registration lapses by itself.
		await this.whileConnected(() => unregister(this.client.store, subscription));
	}

	async close(): Promise<void> {
		const { store } = this.client;
		clearInterval(this.beatTimer);
		store.link.redis.off('ready', this.beatOnReconnect);
		this.stopLingering?.();
		await this.whileConnected(async () => {
			await Promise.all([this.looking, this.jobs.close(false), this.intake.close(false)]);
			await this.jobs.removeQueueOf(this.host);
			await forgetHost(store, this.host);
		});
		Promise.all([this.jobs.close(true), this.intake.close(true)]).catch(ignore);
		this.bull.connection.disconnect();
	}

	private async whileConnected(work: () => Promise<void>): Promise<void> {
		const { link } = this.client.store;
		if (link.redis.status === 'ready') await link.unlessAway(work()).catch(ignore);
	}

	private readonly wake = (subscription: Subscription, delayMs: number): void => {
		// What is further off than the next beat is found again by that beat's look.
		if (delayMs > BEAT_MS * 1.5) return;
		subscription.dueAt = Math.min(subscription.dueAt, performance.now() + delayMs);
		if (!this.looking) this.schedule();
		else if (delayMs < LINGER_MS) this.stopLingering?.();
	};

	private schedule(): void {
		const now = performance.now();
		const dueAt = this.nextDueAt();
		if (dueAt <= now) return this.jobs.add();
		if (this.delayedAt <= now) this.delayedAt = Infinity;
		if (dueAt >= this.delayedAt) return;
		this.delayedAt = dueAt;
		// Whole milliseconds on two clocks: two more make sure that the job is not early.
		this.jobs.addDelayed(Math.ceil(dueAt - now) + 2);
	}

	/** One look at a time. What comes due meanwhile is seen to before it ends. */
	private look(): Promise<void> {
		return (this.looking ??= this.lookWhileDue().finally(() => {
			this.looking = undefined;
			this.schedule();
		}));
	}

	private async lookWhileDue(): Promise<void> {
		let lingerUntil = 0;
		while (!this.client.store.link.closed && this.subscriptions.size > 0) {
			const now = performance.now();
			const due = [...this.subscriptions].filter(({ dueAt }) => dueAt <= now);
			if (due.length > 0) {
				if (await this.lookAt(due)) lingerUntil = performance.now() + LINGER_MS;
			} else if (now < lingerUntil) {
				await this.linger(Math.min(lingerUntil, this.nextDueAt()) - now);
			} else {
				return;
			}
		}
		for (const subscription of this.subscriptions) {
			subscription.dueAt = Infinity;
			subscription.endLook();
		}
	}

	/** Returns whether any run was started. */
	private async lookAt(due: Subscription[]): Promise<boolean> {
		try {
			return await this.looker.look(due);
		} catch (error) {
			this.report(error);
			for (const subscription of due) subscription.dueAt = performance.now() + RETRY_MS;
			return false;
		} finally {
			for (const subscription of due) subscription.endLook();
		}
	}

	private async linger(maxMs: number): Promise<void> {
		const timer = setTimeout(() => this.stopLingering?.(), Math.ceil(maxMs));
		await new Promise<void>((resolve) => (this.stopLingering = resolve));
		clearTimeout(timer);
	}

	private nextDueAt(): number {
		return Math.min(...[...this.subscriptions].map(({ dueAt }) => dueAt));
	}

	private async register(subscriptions: Subscription[]): Promise<void> {
		const { store } = this.client;
		const { unknownHost, anyParked } = await register(store, this.host, ALIVE_MS, subscriptions);
		if (anyParked) subscriptions[0]?.trigger.onParkedRuns?.();
		// Redis has lost its data, or others have taken this launcher for dead.
		if (!unknownHost && this.jobsAreSetUp) return;
		this.jobsAreSetUp = true;
		Promise.all([this.jobs.scheduleHousekeeping(), this.intake.start()]).catch((error) => {
			this.jobsAreSetUp = false;
			this.report(explainRedisError(error, store.link.where));
		});
	}

	/** On a plain timer, because it is what makes up for lost jobs and lost wake-ups. */
	private async beat(): Promise<void> {
		if (this.beating) return;
		this.beating = true;
		await this.register([...this.subscriptions]).catch((error) => this.report(error));
		for (const subscription of this.subscriptions) subscription.dueAt = 0;
		this.beating = false;
		this.stopLingering?.();
		await this.look();
	}

	private async keepHouse(): Promise<void> {
		const { store } = this.client;
		for (const host of await pruneRegistry(store)) {
			await this.jobs.removeQueueOf(host).catch((error: unknown) => {
				throw explainRedisError(error, store.link.where);
			});
			await forgetHost(store, host);
		}
		await this.client.keepHouse();
	}

	private report(error: unknown): void {
		if (hasCode(error, 'clientClosed')) return;
		const [first] = this.subscriptions;
		first?.trigger.onError(error);
	}
}
