import { invalidInput } from '../model/errors';
import type {
	Closed,
	CompleteInput,
	FailInput,
	ModifyInput,
	PostponeInput,
	ProgressInput,
} from '../model/operations';
import type { RequestReviewInput, ReviewOutcome, SplitInput, SplitOutcome } from '../model/process';
import type { Resource, ResourceFile } from '../model/resource';
import type { RunBase } from './run-base';

/**
 * What a worker's handler may do with the resource that it was given. All handlers of a worker share
 * one long run, so locks that they took on other resources would neither keep them apart nor lift.
 */
export class HandlerRun {
	constructor(
		private readonly run: RunBase,
		private readonly resourceId: string,
		private readonly since: string,
	) {}

	get id(): string {
		return this.run.id;
	}

	/** Aborts when the worker is found to have lost its lease. */
	get signal(): AbortSignal {
		return this.run.signal;
	}

	async files(resource: Resource): Promise<ResourceFile[]> {
		return this.runFor(resource).files(resource);
	}

	async modify(resource: Resource, changes: Omit<ModifyInput, 'locks'>): Promise<Resource> {
		return this.runFor(resource).modify(resource, changes);
	}

	async reportProgress(resource: Resource, progress: ProgressInput): Promise<Resource> {
		return this.runFor(resource).reportProgress(resource, progress);
	}

	async complete(resource: Resource, options?: CompleteInput): Promise<Closed> {
		return this.runFor(resource).complete(resource, options);
	}

	async fail(resource: Resource, options?: FailInput): Promise<Closed> {
		return this.runFor(resource).fail(resource, options);
	}

	async postpone(resource: Resource, options: PostponeInput): Promise<Resource> {
		return this.runFor(resource).postpone(resource, options);
	}

	async split(resource: Resource, options: Omit<SplitInput, 'parent'>): Promise<SplitOutcome> {
		return this.runFor(resource).split(resource, options);
	}

	async requestReview(resource: Resource, options?: RequestReviewInput): Promise<ReviewOutcome> {
		return this.runFor(resource).requestReview(resource, options);
	}

	private runFor(resource: Resource): RunBase {
		if (resource?.id === this.resourceId) return this.run.forTake(this.since);
		throw invalidInput(
			'A handler can only act on the resource that it was given',
			'For other resources, start a run with client.startRun().',
		);
	}
}
