import type { Actor } from '../model/actor';
import { encodeJson } from '../model/json';
import {
	completeSchema,
	failSchema,
	getByIdSchema,
	getManySchema,
	getNextSchema,
	modifySchema,
	postponeSchema,
	progressSchema,
	unlockSchema,
	type CompleteInput,
	type FailInput,
	type GetByIdInput,
	type GetManyInput,
	type GetNextInput,
	type ModifyInput,
	type PostponeInput,
	type ProgressInput,
	type UnlockInput,
} from '../model/operations';
import { parse } from '../model/parse';
import type { Resource, ResourceRef } from '../model/resource';
import {
	endRunSchema,
	type EndRunInput,
	type Hold,
	type Parking,
	type RunInfo,
} from '../model/run';
import { runCaller, type Caller } from '../store/caller';
import { changeResource, modifyResource } from '../store/change';
import { closeResource, type Closed } from '../store/close';
import { decodeActor } from '../store/codec';
import { getById, getMany, type Found } from '../store/get';
import { readResources } from '../store/read';
import { explainRefusal } from '../store/refusals';
import { endRun, findRun, retake, updateRun } from '../store/runs';
import type { Store } from '../store/store';
import { takeResources, type Taken } from '../store/take';
import type { Queue } from './queue';
import { refOf } from './refs';

export const NO_REASON = 'No reason was given';

/** One execution's dealings with the queues. It owns its locks, and they go when it ends. */
export class Run {
	private caller: Caller;
	private readonly lost = new AbortController();

	constructor(
		private readonly store: Store,
		readonly id: string,
		actor: Actor,
		private readonly openQueue: (caller: Caller, name: string) => Queue,
	) {
		this.caller = runCaller(id, actor);
	}

	/** Aborts when a renewal finds that the run has lost its lease or was ended by someone else. */
	get signal(): AbortSignal {
		return this.lost.signal;
	}

	/** The queue as this run sees it: the run's own locks do not hide or block anything. */
	queue(name: string): Queue {
		return this.openQueue(this.caller, name);
	}

	/** The same run for a worker's handler, whose changes count only until the resource's next take. */
	forTake(since: string): Run {
		const run = new Run(this.store, this.id, decodeActor(this.caller.actor), this.openQueue);
		run.caller.since = since;
		return run;
	}

	/** Takes ready resources. Empty when there are none. */
	async getNext(queueName: string, options: GetNextInput = {}): Promise<Resource[]> {
		return (await this.take(queueName, options)).resources;
	}

	/** Like `getNext`, and also says why nothing was ready. */
	async take(queueName: string, options: GetNextInput = {}): Promise<Taken> {
		return takeResources(this.store, this.caller, queueName, parse(getNextSchema, options));
	}

	/** null when the resource is missing or finished. */
	async getById(
		queueName: string,
		id: string,
		options: GetByIdInput = {},
	): Promise<Resource | null> {
		return getById(
			this.store,
			this.caller,
			refOf({ id, queue: queueName }),
			parse(getByIdSchema, options),
		);
	}

	async getByCondition(
		queueName: string,
		options: Omit<GetManyInput, 'limit'> = {},
	): Promise<Resource | null> {
		return (await this.getMany(queueName, { ...options, limit: 1 }))[0] ?? null;
	}

	/** Gets and locks matches. To look without changing anything, use `queue(name).peek()`. */
	async getMany(queueName: string, options: GetManyInput = {}): Promise<Resource[]> {
		return (await this.search(queueName, options)).resources;
	}

	/** Like `getMany`, and also says how many resources the conditions could not judge. */
	async search(queueName: string, options: GetManyInput = {}): Promise<Found> {
		return getMany(this.store, this.caller, queueName, parse(getManySchema, options));
	}

	/** Takes over what an ended run had in hand, also if it has failed since. All, or it throws. */
	retake(previousRunId: string, holds: Array<ResourceRef & Hold>): Promise<void> {
		return retake(this.store, this.caller, previousRunId, holds);
	}

	async modify(resource: ResourceRef, changes: ModifyInput): Promise<Resource> {
		return modifyResource(this.store, this.caller, refOf(resource), parse(modifySchema, changes));
	}

	async unlock(resource: ResourceRef, options: UnlockInput = {}): Promise<Resource> {
		return changeResource(
			this.store,
			this.caller,
			'unlock',
			refOf(resource),
			parse(unlockSchema, options),
		);
	}

	async complete(resource: ResourceRef, options: CompleteInput = {}): Promise<Closed> {
		const { result, replaceResult, handOff, handOffScope, ...wait } = parse(
			completeSchema,
			options,
		);
		const encoded = result === undefined ? undefined : encodeJson(result, 'result');
		return closeResource(
			this.store,
			this.caller,
			refOf(resource),
			{ as: 'completed', result: encoded, replaceResult, handOff, handOffScope },
			wait,
		);
	}

	async fail(resource: ResourceRef, options: FailInput = {}): Promise<Closed> {
		const { reason, retry, handOff, handOffScope, ...wait } = parse(failSchema, options);
		const closing = {
			as: retry ? 'retry' : 'failed',
			reason: reason || NO_REASON,
			handOff,
			handOffScope,
		} as const;
		return closeResource(this.store, this.caller, refOf(resource), closing, wait);
	}

	async postpone(resource: ResourceRef, options: PostponeInput): Promise<Resource> {
		const { until, ...wait } = parse(postponeSchema, options);
		const closed = await closeResource(
			this.store,
			this.caller,
			refOf(resource),
			{ as: 'postponed', notBefore: until },
			wait,
		);
		return closed.resource;
	}

	async reportProgress(resource: ResourceRef, progress: ProgressInput): Promise<Resource> {
		return changeResource(this.store, this.caller, 'report-progress', refOf(resource), {
			progress: parse(progressSchema, progress),
		});
	}

	/** null once the run has ended. */
	info(): Promise<RunInfo | null> {
		return findRun(this.store, { id: this.id });
	}

	/** Names the execution behind a run that was started before that execution existed. */
	async bind(actor: Actor, alias?: string): Promise<RunInfo> {
		return (await this.begin(actor, [], alias)).info;
	}

	/** `bind`, and those of the resources taken for the run that it still has, as they are now. */
	async begin(
		actor: Actor,
		taken: Resource[],
		alias?: string,
	): Promise<{ info: RunInfo; resources: Resource[] }> {
		const { info, versions } = await updateRun(this.store, this.id, { actor, alias });
		this.caller = runCaller(this.id, actor);
		if (taken.every(({ id, version }) => versions[id] === version))
			return { info, resources: taken };
		const ids = taken.map(({ id }) => id);
		const stored = await readResources(this.store, taken[0].queue, ids, true);
		const resources = stored.map(({ resource }) => resource);
		return { info, resources: resources.filter(({ takenBy }) => takenBy === this.id) };
	}

	/** Makes `signal` abort as soon as the run ends, until the returned function is called. */
	watch(): () => void {
		const abortIfEnded = (info: RunInfo | null): unknown => info ?? this.lost.abort();
		return this.store.signals.listen(
			[this.id],
			() => void this.info().then(abortIfEnded, () => undefined),
		);
	}

	/** If this process has missed its renewals, finds out whether the lease has held. */
	async confirmLease(): Promise<void> {
		const { leases, link } = this.store;
		if (!leases.isInDoubt(this.id) || link.redis.status !== 'ready') return;
		await leases.renew([this.id]).catch(() => undefined);
	}

	/** Renews the lease from this process until the run ends or is parked. */
	keepAlive(leaseMs: number): void {
		this.store.leases.keep(this.id, leaseMs, () => this.lost.abort());
	}

	/** Leaves the renewing to another process. */
	stopRenewing(): void {
		this.store.leases.drop(this.id);
	}

	/** Renews the lease once. Throws if the run has ended. */
	async renew(): Promise<void> {
		if ((await this.store.leases.renew([this.id])).length > 0)
			throw explainRefusal({ code: 'runEnded' });
	}

	/** Keeps everything with no lease, until someone resumes or ends the run. */
	async park(parking: Parking = {}): Promise<void> {
		const parked = updateRun(this.store, this.id, { parked: parking }, true);
		await this.store.link.unlessAway(parked.finally(() => this.stopRenewing()));
	}

	/** Ends any parking, and renews the lease from this process from now on. */
	async resume(): Promise<RunInfo> {
		const { info } = await updateRun(this.store, this.id, { parked: null });
		this.keepAlive(info.leaseMs);
		return info;
	}

	/** From now on Get Next hands this run nothing, unless it resumes from parking after `until`. */
	async requestStop(reason: string, until?: number): Promise<RunInfo> {
		const stopReason = reason.slice(0, 500).toWellFormed();
		return (await updateRun(this.store, this.id, { stopReason, stopUntil: until })).info;
	}

	/**
	 * Settles whatever the run still has open. False if it had ended before. While Redis is away this
	 * throws, but the outcome is still delivered when Redis returns, unless the client is closed.
	 */
	async end(options: EndRunInput = {}): Promise<boolean> {
		const ended = endRun(this.store, this.id, parse(endRunSchema, options));
		return this.store.link.unlessAway(ended.finally(() => this.stopRenewing()));
	}
}
