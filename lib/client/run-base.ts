import type { Actor } from '../model/actor';
import { invalidInput, runEnded } from '../model/errors';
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
	type Closed,
	type CompleteInput,
	type FailInput,
	type Found,
	type GetByIdInput,
	type GetManyInput,
	type GetNextInput,
	type ModifyInput,
	type PostponeInput,
	type ProgressInput,
	type Taken,
	type UnlockInput,
} from '../model/operations';
import { parse } from '../model/parse';
import {
	requestReviewSchema,
	splitSchema,
	type RequestReviewInput,
	type ReviewOutcome,
	type SplitInput,
	type SplitOutcome,
} from '../model/process';
import type { Resource, ResourceFile, ResourceRef } from '../model/resource';
import {
	endRunSchema,
	type EndRunInput,
	type Hold,
	type Parking,
	type RunInfo,
} from '../model/run';
import type { Acquired, AcquireInput, Released } from '../model/slots';
import { runCaller, type Caller } from '../store/core/caller';
import { decodeActor } from '../store/core/actors';
import { splitResource } from '../store/family/split';
import { changeResource, modifyResource, REPORT_PROGRESS, UNLOCK } from '../store/resources/change';
import { type CloseRequest, closeResource } from '../store/resources/close';
import { getById, readFiles, readFromRedis } from '../store/resources/read';
import { takeResources } from '../store/resources/take';
import { requestReview } from '../store/review/review';
import {
	endRun,
	findRun,
	listHeld,
	retake,
	startRun,
	updateRun,
	type NewRun,
} from '../store/runs/runs';
import { getMany } from '../store/search/find';
import { hasSlot } from '../store/slots/slots';
import type { Store } from '../store/store';
import { Branch } from './branch';
import { refOf } from './refs';

export const NO_REASON = 'No reason was given';

/** All of `Run` but `queue()`. A queue starts workers, which need this much of a run. */
export class RunBase {
	protected caller: Caller;
	private readonly lost = new AbortController();

	constructor(
		protected readonly store: Store,
		readonly id: string,
		actor: Actor,
	) {
		this.caller = runCaller(id, actor);
	}

	/** Aborts when a renewal finds that the run has lost its lease or was ended by someone else. */
	get signal(): AbortSignal {
		return this.lost.signal;
	}

	/** The same run for a worker's handler, whose changes count only until the resource's next take. */
	forTake(since: string): RunBase {
		const run = new RunBase(this.store, this.id, decodeActor(this.caller.actor));
		run.caller.since = since;
		return run;
	}

	/** The same run, which can change only what it has taken and still holds. */
	takenOnly(): RunBase {
		const run = new RunBase(this.store, this.id, decodeActor(this.caller.actor));
		run.caller.takenOnly = true;
		return run;
	}

	/** Registers the run in Redis. */
	async start(settings: Omit<NewRun, 'id' | 'actor'>, renew = true): Promise<this> {
		await startRun(this.store, { ...settings, id: this.id, actor: decodeActor(this.caller.actor) });
		if (renew) this.keepAlive(settings.leaseMs);
		return this;
	}

	async files(resource: ResourceRef): Promise<ResourceFile[]> {
		return readFiles(this.store, this.caller, refOf(resource));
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
		const ref = refOf({ id, queue: queueName });
		return getById(this.store, this.caller, ref, parse(getByIdSchema, options));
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
		const details = parse(unlockSchema, options);
		return changeResource(this.store, this.caller, UNLOCK, refOf(resource), details);
	}

	async complete(resource: ResourceRef, options: CompleteInput = {}): Promise<Closed> {
		return this.close(resource, { as: 'completed', ...parse(completeSchema, options) });
	}

	async fail(resource: ResourceRef, options: FailInput = {}): Promise<Closed> {
		const { reason, retry, ...rest } = parse(failSchema, options);
		const as = retry ? 'retry' : 'failed';
		return this.close(resource, { as, reason: reason || NO_REASON, ...rest });
	}

	async postpone(resource: ResourceRef, options: PostponeInput): Promise<Resource> {
		const { until, ...rest } = parse(postponeSchema, options);
		if ((until === undefined) === (rest.delayMs === undefined))
			throw invalidInput('Postpone needs one time', 'Give either "until" or "delayMs".');
		return (await this.close(resource, { as: 'postponed', notBefore: until, ...rest })).resource;
	}

	/** Makes children, and sets the resource aside until they are finished. With null, it makes the parent too. */
	async split(resource: ResourceRef | null, options: SplitInput): Promise<SplitOutcome> {
		const ref = resource ? refOf(resource) : null;
		return splitResource(this.store, this.caller, ref, parse(splitSchema, options));
	}

	/** Sets the resource aside for a person. Once that one has approved it, this leaves it with the run. */
	async requestReview(
		resource: ResourceRef,
		options: RequestReviewInput = {},
	): Promise<ReviewOutcome> {
		const request = parse(requestReviewSchema, options);
		return requestReview(this.store, this.caller, refOf(resource), request);
	}

	private close(resource: ResourceRef, request: CloseRequest): Promise<Closed> {
		return closeResource(this.store, this.caller, refOf(resource), request);
	}

	async reportProgress(resource: ResourceRef, progress: ProgressInput): Promise<Resource> {
		const details = { progress: parse(progressSchema, progress) };
		return changeResource(this.store, this.caller, REPORT_PROGRESS, refOf(resource), details);
	}

	/** Waits in line for a slot of the name, and keeps it until the run ends. Throws `SlotTimeout`. */
	acquire(name: string | number, options?: AcquireInput): Promise<Acquired> {
		return this.branch([]).acquire(name, options);
	}

	async release(name: string | number): Promise<Released> {
		return { released: (await this.branch([]).release(name)).released };
	}

	/** `path` names the branch and those around it, outermost first. */
	branch(path: string[]): Branch {
		return new Branch(this.store, this.caller, path);
	}

	/** Whether it holds or awaits a slot of this name or, with none given, of any. */
	hasSlot(name?: string): Promise<boolean> {
		return hasSlot(this.store, this.id, name);
	}

	/** null once the run has ended. */
	info(): Promise<RunInfo | null> {
		return findRun(this.store, this.id);
	}

	/** What it has taken or locked until its end. Of more than 250, only some. */
	held(): Promise<ResourceRef[]> {
		return listHeld(this.store, this.id);
	}

	/** Names the execution behind a run that was started before that execution existed. */
	async bind(actor: Actor): Promise<RunInfo> {
		return (await this.begin(actor, [])).info;
	}

	/** `bind`, and those of the resources taken for the run that it still has, as they are now. */
	async begin(actor: Actor, taken: Resource[]): Promise<{ info: RunInfo; resources: Resource[] }> {
		const { info, versions } = await updateRun(this.store, this.id, { actor });
		this.caller = runCaller(this.id, actor);
		if (taken.every(({ id, version }) => versions[id] === version))
			return { info, resources: taken };
		const ids = taken.map(({ id }) => id);
		const { found } = await readFromRedis(this.store, taken[0].queue, ids, true);
		const resources = found.map(({ resource }) => resource);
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
		const { leases, connection } = this.store;
		if (!leases.isInDoubt(this.id) || connection.redis.status !== 'ready') return;
		await leases.renew([this.id]).catch(() => undefined);
	}

	/** Renews the lease from this process until the run ends or is parked. */
	keepAlive(leaseMs: number): void {
		this.store.leases.keep(this.id, leaseMs, () => this.lost.abort());
	}

	/** Renews the lease until `work` is done. Unlike `keepAlive`, such spells may overlap. */
	renewDuring<Result>(leaseMs: number, work: Promise<Result>): Promise<Result> {
		return this.store.leases.renewDuring(this.id, leaseMs, work);
	}

	/** Leaves the renewing to another process. */
	stopRenewing(): void {
		this.store.leases.drop(this.id);
	}

	/** Renews the lease once. Throws if the run has ended. */
	async renew(): Promise<void> {
		if ((await this.store.leases.renew([this.id])).length > 0) throw runEnded();
	}

	/** Keeps everything with no lease, until someone resumes or ends the run. */
	async park(parking: Parking = {}): Promise<void> {
		const parked = updateRun(this.store, this.id, { parked: parking }, true);
		await this.store.connection.unlessAway(parked.finally(() => this.stopRenewing()));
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
	 * Settles whatever the run still has open. False if it had ended before. While Redis is away or has
	 * no room for a close, this throws. The outcome is still delivered later, unless the client is closed.
	 */
	async end(options: EndRunInput = {}): Promise<boolean> {
		const ended = endRun(this.store, this.id, parse(endRunSchema, options));
		return this.store.deliveries.unlessHeldUp(
			this.id,
			ended.finally(() => this.stopRenewing()),
		);
	}
}
