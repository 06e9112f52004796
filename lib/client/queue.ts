import { z } from 'zod';
import { invalidInput, type QueueError } from '../model/errors';
import type { QueueEvent } from '../model/events';
import { filterSchema, type WhereInput } from '../model/filter';
import {
	groupNameSchema,
	listGroupsSchema,
	type GroupPage,
	type ListGroupsInput,
} from '../model/groups';
import {
	deleteSchema,
	editSchema,
	lockWaitSchema,
	peekSchema,
	queueOrderCursorSchema,
	requeueSchema,
	seenSchema,
	waitForResultSchema,
	workSchema,
	type BulkProgress,
	type DeleteInput,
	type EditInput,
	type PeekInput,
	type PeekPage,
	type RequeueInput,
	type SeenInput,
	type Tally,
	type WaitForResultInput,
	type WorkInput,
} from '../model/operations';
import { parse } from '../model/parse';
import {
	childrenSchema,
	reviewSchema,
	type ChildPage,
	type ChildrenInput,
	type ReviewInput,
} from '../model/process';
import {
	queueSettingsSchema,
	statisticsSchema,
	type QueueCounts,
	type QueueInfo,
	type QueueSettingsInput,
	type QueueStatistics,
	type StatisticsInput,
} from '../model/queue';
import {
	STATUSES,
	type Created,
	type HistoryEntry,
	type NewResource,
	type Resource,
	type ResourceFile,
	type ResourceRef,
} from '../model/resource';
import { revealToPeek, type Caller } from '../store/core/caller';
import { assertWhole } from '../store/core/included';
import { readEvent } from '../store/events/events';
import { listChildren } from '../store/family/children';
import { endPause, listGroups } from '../store/groups/groups';
import { deleteQueue, describeQueue, updateQueue } from '../store/queues/queues';
import { readStatistics } from '../store/queues/statistics';
import { applyToMatches, deleteResource, type BulkAction } from '../store/resources/bulk';
import { changeResource, editResource, RETRY, type Edit } from '../store/resources/change';
import { checkResources, createResources, type Repeatable } from '../store/resources/create';
import {
	readFiles,
	readFromRedis,
	readHistory,
	readResources,
	waitForResult,
} from '../store/resources/read';
import { decideReview } from '../store/review/review';
import { peek } from '../store/search/find';
import { countMatches } from '../store/search/scan';
import type { Store } from '../store/store';
import { refOf } from './refs';
import { Worker, type Handler } from './worker';

const bulkSchema = z.strictObject({
	...lockWaitSchema.shape,
	after: queueOrderCursorSchema.optional(),
	maxScanned: peekSchema.shape.maxScanned,
});
export type BulkInput = z.input<typeof bulkSchema>;
const bulkRequeueSchema = bulkSchema.extend(requeueSchema.pick({ clearNotBefore: true }).shape);

/** One queue, by name. It need not exist yet: each call looks for it. */
export class Queue {
	constructor(
		private readonly store: Store,
		private readonly caller: Caller,
		readonly name: string,
		private readonly workers: Set<Worker>,
	) {}

	info(): Promise<QueueInfo> {
		return describeQueue(this.store, this.name);
	}

	/** Cheaper than `info`, and false for a queue that does not exist. */
	isReusable(): Promise<boolean> {
		return this.store.catalog.isReusable(this.name);
	}

	async counts(): Promise<QueueCounts> {
		return (await this.info()).counts;
	}

	async statistics(period: StatisticsInput = {}): Promise<QueueStatistics> {
		return readStatistics(this.store, this.name, parse(statisticsSchema, period));
	}

	/** Changes only the settings given. */
	async update(settings: QueueSettingsInput): Promise<QueueInfo> {
		return updateQueue(this.store, this.caller, this.name, parse(queueSettingsSchema, settings));
	}

	pause(): Promise<QueueInfo> {
		return this.update({ paused: true });
	}

	/** Also ends a pause that a Postpone has put on the whole queue. */
	async resume(): Promise<QueueInfo> {
		await endPause(this.store, this.caller, this.name);
		return this.update({ paused: false });
	}

	/** Each group's backlog, and why it waits. */
	async groups(options: ListGroupsInput = {}): Promise<GroupPage> {
		return listGroups(this.store, this.name, parse(listGroupsSchema, options));
	}

	/** Ends the pause that a Postpone has put on a group. False if there is none. */
	async resumeGroup(group: string | number): Promise<boolean> {
		return endPause(this.store, this.caller, this.name, parse(groupNameSchema, { group }).group);
	}

	/** Deletes the queue with all its resources, and returns it as it last was. */
	deleteQueue(): Promise<QueueInfo> {
		return deleteQueue(this.store, this.caller, this.name);
	}

	/** Deletes every resource, or every match, that is not in a live run's hands. */
	clear(where: WhereInput = {}): Promise<BulkProgress> {
		return this.bulk('clear', where, { waitMs: 0 });
	}

	/** If any entry is invalid, it throws an error with that entry's `index`, and adds nothing. */
	create(resources: NewResource[], repeatable?: Repeatable): Promise<Created[]> {
		const made = createResources(this.store, this.caller, this.name, resources, false, repeatable);
		return made as Promise<Created[]>;
	}

	/** Adds the valid entries. An invalid one's error takes its place in the result. */
	createEach(
		resources: NewResource[],
		repeatable?: Repeatable,
	): Promise<Array<Created | QueueError>> {
		return createResources(this.store, this.caller, this.name, resources, true, repeatable);
	}

	/** Throws if `create` would refuse an entry, and adds nothing. */
	check(resources: NewResource[]): Promise<void> {
		return checkResources(this.store, this.caller, this.name, resources);
	}

	/** Resolves once the resource is completed or failed. */
	async waitForResult(id: string, options: WaitForResultInput = {}): Promise<Resource> {
		return waitForResult(this.store, this.ref(id), parse(waitForResultSchema, options));
	}

	/** Runs `handler` on each resource. Returning completes it; throwing spends an attempt. */
	work<Value = unknown>(handler: Handler<Value>, options: WorkInput = {}): Worker {
		if (typeof handler !== 'function') {
			throw invalidInput(
				'The handler is not a function',
				'Call it as queue.work(async (resource) => result, options).',
			);
		}
		const worker = new Worker(
			this.store,
			this.name,
			handler as Handler,
			parse(workSchema, options),
			this.caller.actor,
		);
		this.workers.add(worker);
		void worker.finished.then(() => this.workers.delete(worker));
		return worker;
	}

	/** Counts matches of any status. */
	async count(where: WhereInput = {}): Promise<number> {
		return (await this.tally(where)).count;
	}

	/** Like `count`, and also says how many resources the conditions could not judge. */
	async tally(where: WhereInput = {}): Promise<Tally> {
		return countMatches(this.store, this.caller, {
			queue: this.name,
			where: parse(filterSchema, where),
			statuses: STATUSES,
		});
	}

	/** Lists matches, in queue order unless sorted, and changes nothing. */
	async peek(options: PeekInput = {}): Promise<PeekPage> {
		return peek(this.store, this.caller, this.name, parse(peekSchema, options));
	}

	/** Reads a resource of any status, and changes nothing. */
	async peekById(id: string): Promise<Resource | null> {
		const [stored] = await readResources(this.store, this.name, [this.ref(id).id], true);
		if (!stored) return null;
		// A person must see a damaged one, to repair or delete it.
		return this.caller.person ? stored.resource : assertWhole(revealToPeek(this.caller, stored));
	}

	/** Who has a resource or its locks. It needs neither the archive nor a readable value. */
	async holdersOf(id: string): Promise<Pick<Resource, 'takenBy' | 'locks'>> {
		const { found } = await readFromRedis(this.store, this.name, [this.ref(id).id], false);
		const { takenBy = null, locks = { read: null, write: null } } = found[0]?.resource ?? {};
		return { takenBy, locks };
	}

	/** The children of a resource that was split, or of a follow-up's parent, in whichever queues. */
	async children(id: string, options: ChildrenInput = {}): Promise<ChildPage> {
		return listChildren(this.store, this.caller, this.ref(id), parse(childrenSchema, options));
	}

	/** What a resource of a trigger's queue of events tells of. */
	async event(id: string): Promise<QueueEvent> {
		return readEvent(this.store, this.caller, this.ref(id));
	}

	async history(id: string): Promise<HistoryEntry[]> {
		return readHistory(this.store, this.ref(id));
	}

	async files(id: string): Promise<ResourceFile[]> {
		return readFiles(this.store, this.caller, this.ref(id));
	}

	/** Makes a failed resource new again, with all its attempts. */
	async retry(id: string): Promise<Resource> {
		return changeResource(this.store, this.caller, RETRY, this.ref(id), {});
	}

	/** False if there is no such resource. */
	async delete(id: string, options: DeleteInput = {}): Promise<boolean> {
		const { expectedVersion, ...wait } = parse(deleteSchema, options);
		return deleteResource(this.store, this.caller, this.ref(id), wait, expectedVersion);
	}

	deleteWhere(where: WhereInput, options: BulkInput = {}): Promise<BulkProgress> {
		return this.bulk('delete', where, options);
	}

	/** For a person: changes anything, whoever holds the resource. */
	async edit(id: string, changes: EditInput): Promise<Resource> {
		return this.asPerson(id, parse(editSchema, changes));
	}

	/** For a person: decides on a resource that waits for a review. Of two who decide at once, one is refused. */
	async review(id: string, decision: ReviewInput): Promise<Resource> {
		this.assertPerson();
		return decideReview(this.store, this.caller, this.ref(id), parse(reviewSchema, decision));
	}

	/** For a person: makes the resource new and lifts its locks. A finished one gets all its attempts. */
	async requeue(id: string, options: RequeueInput = {}): Promise<Resource> {
		return this.asPerson(id, { ...parse(requeueSchema, options), requeue: true });
	}

	/** For a person: lifts both locks, taking the resource from any run that has it. */
	async release(id: string, options: SeenInput = {}): Promise<Resource> {
		return this.asPerson(id, { ...parse(seenSchema, options), release: true });
	}

	async requeueWhere(
		where: WhereInput,
		options: z.input<typeof bulkRequeueSchema> = {},
	): Promise<BulkProgress> {
		this.assertPerson();
		return this.bulk('requeue', where, options);
	}

	async releaseWhere(where: WhereInput, options: BulkInput = {}): Promise<BulkProgress> {
		this.assertPerson();
		return this.bulk('release', where, options);
	}

	private async asPerson(id: string, edit: Edit): Promise<Resource> {
		this.assertPerson();
		return editResource(this.store, this.caller, this.ref(id), edit);
	}

	private assertPerson(): void {
		if (this.caller.person) return;
		throw invalidInput(
			'Only a person can override locks or decide a review',
			'Call it through client.asPerson(name).',
		);
	}

	private async bulk(
		action: BulkAction,
		where: WhereInput,
		options: BulkInput,
	): Promise<BulkProgress> {
		return applyToMatches(this.store, this.caller, this.name, action, {
			where: parse(filterSchema, where),
			...parse(action === 'requeue' ? bulkRequeueSchema : bulkSchema, options),
		});
	}

	private ref(id: string): ResourceRef {
		return refOf({ id, queue: this.name });
	}
}
