// Long work that one host does for all: moving to the archive, and rewriting under a new key.
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '../model/errors';
import { findDue, moveDue } from '../store/archive/move';
import { rewriteStored } from '../store/encryption/rewrite';
import { noteJobEnd, type JobName } from '../store/maintenance/storage';
import type { Store } from '../store/store';
import { ignore } from './bull';
import type { SingleJob } from './single-job';

const TICK_MS = 1000;
const SLICE_MS = 30_000;
const CLOSING_MS = 3000;

interface Work {
	name: JobName;
	isDue(store: Store): Promise<boolean>;
	run(store: Store, goesOn: () => boolean): Promise<unknown>;
}

const ARCHIVE: Work = {
	name: 'archive',
	async isDue(store) {
		const { archiveId, queues } = await findDue(store);
		return archiveId === undefined || queues.length > 0;
	},
	run: moveDue,
};

const REWRITE: Work = {
	name: 'rewrite',
	async isDue(store) {
		if (!store.isRewriteDue) return false;
		store.isRewriteDue = false;
		await store.ping();
		return store.isRewriteDue;
	},
	run: rewriteStored,
};

/** BullMQ is loaded, and connects, only once there is something to do. */
export class Background {
	private readonly jobs = new Map<Work, SingleJob>();
	private readonly stop = new AbortController();

	constructor(private readonly store: Store) {}

	start(): void {
		if (this.store.archive.isSet) void this.watch(ARCHIVE);
		// A client with no key may yet get one.
		void this.watch(REWRITE);
	}

	/** A page that is under way gets a moment to end. */
	async close(): Promise<void> {
		this.stop.abort();
		const jobs = [...this.jobs.values()];
		const closed = Promise.allSettled(jobs.map((job) => job.close(false)));
		await Promise.race([closed, sleep(CLOSING_MS, undefined, { ref: false })]);
		for (const job of jobs) job.disconnect();
	}

	private async watch(work: Work): Promise<void> {
		const { signal } = this.stop;
		while (!signal.aborted) {
			await this.request(work).catch(ignore);
			await sleep(TICK_MS, undefined, { ref: false, signal }).catch(ignore);
		}
	}

	private async request(work: Work): Promise<void> {
		const isDue = await work.isDue(this.store);
		if (this.store.transport.lacksKey) return this.withdraw(work);
		if (!isDue) return;
		const { SingleJob } = await import('./single-job');
		if (this.stop.signal.aborted) return;
		const job = this.jobs.get(work) ?? new SingleJob(this.store, work.name, () => this.run(work));
		this.jobs.set(work, job);
		// A full Redis takes no job, and is when moving is needed most. Two hosts at it do no harm.
		await job
			.request()
			.catch((error: unknown) => (/\bOOM\b/.test(messageOf(error)) ? this.run(work) : undefined));
	}

	/** Without the key, this host would only take the job from those that can do it. */
	private async withdraw(work: Work): Promise<void> {
		const job = this.jobs.get(work);
		await job?.close(false).catch(ignore);
		job?.disconnect();
		this.jobs.delete(work);
	}

	private async run(work: Work): Promise<void> {
		const { store, stop } = this;
		// It hands over now and then, and so clears the fault of an earlier try.
		const until = performance.now() + SLICE_MS;
		const goesOn = (): boolean => !stop.signal.aborted && performance.now() < until;
		try {
			await work.run(store, goesOn);
			await noteJobEnd(store, work.name, null);
		} catch (error) {
			if (!hasCode(error, 'clientClosed') && !hasCode(error, 'encryptionKey'))
				await noteJobEnd(store, work.name, messageOf(error));
			throw error;
		}
	}
}
