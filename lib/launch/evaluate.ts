import { nameKey } from '../model/launch-snapshot';
import type { LaunchCondition } from '../model/launch-status';
import { predecessorsOf, readRegistry, type Registry } from '../store/launch/registry';
import { readSnapshot, type Reading } from '../store/launch/snapshot';
import type { Store } from '../store/store';
import { decide } from './decision/decide';
import type { Subscription } from './subscription';

const same = (first: string | undefined, second: string | undefined): boolean =>
	first !== undefined && second !== undefined && nameKey(first) === nameKey(second);

/** The conditions, and all others on which the verdict for them depends. */
function withRelated(conditions: LaunchCondition[], registry: Registry): LaunchCondition[] {
	const found = new Map(conditions.map((condition) => [condition.id, condition]));
	for (const condition of found.values()) {
		const { settings } = condition;
		const predecessors = predecessorsOf(condition, registry.identities);
		for (const other of registry.conditions) {
			const related =
				same(settings.pool, other.settings.pool) ||
				same(settings.exclusionGroup, other.settings.exclusionGroup) ||
				predecessors.includes(other.workflowKey);
			if (related && !found.has(other.id)) found.set(other.id, other);
		}
	}
	return [...found.values()];
}

/** Reads a snapshot, decides, and has each subscription apply its verdict. */
export class Evaluator {
	private registry: Registry | undefined;

	constructor(private readonly store: Store) {}

	async evaluate(subscriptions: Subscription[]): Promise<void> {
		for (const subscription of subscriptions) subscription.beginEvaluation();
		const { snapshot, now } = await this.read(subscriptions.map((each) => each.condition));
		const own = subscriptions.map((subscription, index) => {
			const facts = snapshot.conditions[index];
			// It is running here, even if its registration has lapsed.
			facts.hosts ||= 1;
			return { subscription, facts, since: facts.memory.waitingSince ?? now };
		});
		const verdicts = decide(snapshot, now);
		// The order settles who gets what is left of a shared rate limit.
		const applied = own
			.sort((a, b) => a.since - b.since)
			.map(({ subscription, facts }) => subscription.apply(facts, verdicts.get(facts.id)!, now));
		for (const outcome of await Promise.allSettled(applied))
			if (outcome.status === 'rejected') throw outcome.reason;
	}

	private async read(conditions: LaunchCondition[]): Promise<Reading> {
		for (;;) {
			const registry = (this.registry ??= await readRegistry(this.store));
			const all = withRelated(conditions, registry);
			const reading = await readSnapshot(this.store, all, registry);
			if (reading.revision === registry.revision) return reading;
			this.registry = undefined;
		}
	}
}
