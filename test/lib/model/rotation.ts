// The order in which groups take turns is free, except that none is served twice while another with
// the same priority stays ready. A resource with no group is a group of its own.
const nameOf = (r) => r.group ?? r.id;

export class Rotation {
	/** For each group that is ready, those that have been served ahead of it since. */
	private passedBy = new Map<string, Set<string>>();

	/** Of `ready`, which is in queue order, those that may go next. `heads` are each group's oldest. */
	allowed(ready, heads) {
		const top = ready.filter(({ priority }) => priority === ready[0].priority);
		const rivals = top.filter((r) => heads.includes(r));
		const mustYield = (r, rival) =>
			nameOf(rival) === nameOf(r) ? rival !== r : this.passedBy.get(nameOf(rival))?.has(nameOf(r));
		return top.filter((r) => !rivals.some((rival) => mustYield(r, rival)));
	}

	/** `rivals` are the heads that the take could have had as well. */
	noteServed(r, rivals = []) {
		for (const rival of rivals.filter(({ priority }) => priority === r.priority))
			this.passedBy.get(nameOf(rival))?.add(nameOf(r));
		this.passedBy.set(nameOf(r), new Set());
	}

	keepOnly(heads) {
		this.passedBy = new Map(
			heads.map(nameOf).map((name) => [name, this.passedBy.get(name) ?? new Set()]),
		);
	}
}
