import { quote } from '../../model/errors';
import { nameKey, type LaunchConditionFacts, type Snapshot } from '../../model/launch-snapshot';
import { counted } from '../../model/limits';
import type { Allowed } from './caps';

/** A rival that is given a slot may fail to use it, and then nothing announces that. */
const YIELD_MS = 1000;

/** A condition with the starts that it could make if it had everything to itself. */
export interface Claim extends Allowed {
	facts: LaunchConditionFacts;
	since: number;
}

const byWait = (a: Claim, b: Claim): number =>
	a.since - b.since ||
	b.facts.settings.priority - a.facts.settings.priority ||
	(a.facts.id < b.facts.id ? -1 : 1);

const onTimeAlone = ({ facts }: Claim): number => Number(facts.settings.mode === 'time');

const byPoolOrder = (a: Claim, b: Claim): number =>
	onTimeAlone(b) - onTimeAlone(a) ||
	b.facts.settings.priority - a.facts.settings.priority ||
	byWait(a, b);

function rivalsBy(claims: Claim[], setting: 'pool' | 'exclusionGroup'): Map<string, Claim[]> {
	const rivals = new Map<string, Claim[]>();
	for (const claim of claims) {
		const name = claim.facts.settings[setting];
		if (name === undefined || claim.starts.length === 0) continue;
		rivals.set(nameKey(name), [...(rivals.get(nameKey(name)) ?? []), claim]);
	}
	return rivals;
}

/** The longest waiter has the turn. The others start nothing, so their runs come to an end. */
function takeTurns(rivals: Claim[], running: string[], now: number): void {
	const next = rivals.toSorted(byWait)[0].facts;
	for (const claim of rivals) {
		const own = claim.facts.workflowKey;
		const overlaps = running.some((workflow) => workflow !== own);
		if (!overlaps && own === next.workflowKey) continue;
		const group = quote(claim.facts.settings.exclusionGroup!);
		claim.starts = [];
		claim.obstacle = {
			state: 'exclusion',
			sentence: overlaps
				? `Another workflow of the exclusion group ${group} is running.`
				: `It is the turn of ${quote(next.workflow.name)} in the exclusion group ${group}.`,
			until: overlaps ? undefined : now + YIELD_MS,
		};
	}
}

function shareSlots(rivals: Claim[], pool: { slots: number; used: number }, now: number): void {
	const queue = rivals.map((claim) => ({ ...claim, claim, granted: 0 }));
	const free = pool.slots - pool.used;
	for (let slot = 1; slot <= free; slot++) {
		const [next] = queue.filter((each) => each.granted < each.starts.length).sort(byPoolOrder);
		if (!next) break;
		next.granted++;
		// Being served ends its wait, so equals take turns.
		next.since = now + slot;
	}
	for (const { claim, granted } of queue) {
		claim.starts = claim.starts.slice(0, granted);
		if (granted > 0) continue;
		const name = quote(claim.facts.settings.pool!);
		claim.obstacle = {
			state: 'poolFull',
			sentence:
				free > 0
					? `Other workflows go first in the pool ${name}.`
					: `The pool ${name} has ${counted(pool.slots, 'slot')}, and none is free.`,
			until: free > 0 ? now + YIELD_MS : undefined,
		};
	}
}

/** Cuts each claim down to its share of its exclusion group and its pool. */
export function share(claims: Claim[], { groups, pools }: Snapshot, now: number): void {
	// A pool of no slots must not let its workflows keep a group's turn for ever.
	for (const [key, rivals] of rivalsBy(claims, 'pool'))
		if (pools.get(key)!.slots === 0) shareSlots(rivals, pools.get(key)!, now);
	for (const [key, rivals] of rivalsBy(claims, 'exclusionGroup'))
		takeTurns(rivals, groups.get(key) ?? [], now);
	for (const [key, rivals] of rivalsBy(claims, 'pool')) shareSlots(rivals, pools.get(key)!, now);
}
