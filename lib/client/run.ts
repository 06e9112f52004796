import type { Actor } from '../model/actor';
import type { Store } from '../store/store';
import { Queue } from './queue';
import { RunBase } from './run-base';
import type { Worker } from './worker';

/** One execution's dealings with the queues. It owns its locks, and they go when it ends. */
export class Run extends RunBase {
	constructor(
		store: Store,
		id: string,
		actor: Actor,
		private readonly workers: Set<Worker>,
	) {
		super(store, id, actor);
	}

	/** The queue as this run sees it: the run's own locks do not hide or block anything. */
	queue(name: string): Queue {
		return new Queue(this.store, this.caller, name, this.workers);
	}
}
