import { parse } from '../model/parse';
import { acquireSchema, type Acquired, type AcquireInput, type Released } from '../model/slots';
import type { Caller } from '../store/core/caller';
import { acquireSlot, endBranch, releaseSlot } from '../store/slots/slots';
import type { Store } from '../store/store';

/**
 * A part of a run, such as a sub-workflow, as far as named slots go. Branches side by side need a slot
 * each. A slot that a branch around them holds is lent to one of them at a time.
 */
export class Branch {
	constructor(
		private readonly store: Store,
		private readonly caller: Caller,
		private readonly path: string[],
	) {}

	async acquire(name: string | number, options: AcquireInput = {}): Promise<Acquired> {
		const wanted = parse(acquireSchema, { ...options, name });
		return acquireSlot(this.store, this.caller, this.path, wanted);
	}

	/** With `orOuter` and no hold of its own, it gives up that of the nearest branch around it. */
	async release(
		name: string | number,
		{ orOuter = false } = {},
	): Promise<Released & { stillHeld: boolean }> {
		const checked = parse(acquireSchema, { name }).name;
		return releaseSlot(this.store, this.caller, this.path, { name: checked, orOuter });
	}

	/** Its slots pass to the branch around it. While Redis is away this throws, and is done later. */
	end(): Promise<void> {
		return this.store.connection.unlessAway(endBranch(this.store, this.caller, this.path));
	}
}
