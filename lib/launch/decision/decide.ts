import {
	type LaunchConditionFacts,
	type Memory,
	type MemoryChanges,
	type Snapshot,
} from '../../model/launch-snapshot';
import type { LaunchState } from '../../model/launch-status';
import { counted } from '../../model/limits';
import { withinCaps } from './caps';
import { demandOf, type Demand } from './demand';
import { paceOf, type Pace } from './forecast';
import * as gates from './gates';
import { share, type Claim } from './sharing';
import { stopsOf } from './stops';
import type { Verdict } from './verdict';

/** In these states a condition that has work will get to it unaided. */
const ONLY_DELAYED: LaunchState[] = ['chain', 'backingOff', 'atCapacity', 'rateLimit'];
const WORK_IS_COMING: Array<LaunchState | undefined> = ['fillingBatch', 'gathering', 'groupLimit'];
const WAITING: LaunchState[] = ['rateLimit', 'exclusion', 'poolFull'];

interface Assessment extends Claim {
	demand: Demand;
	pace: Pace;
	hasMoreToDo: boolean;
}

function assess(
	facts: LaunchConditionFacts,
	snapshot: Snapshot,
	now: number,
	workflowHasMoreToDo: (workflowKey: string) => boolean,
): Assessment {
	const pace = paceOf(facts, now);
	const base = { facts, pace, since: facts.memory.waitingSince ?? now, starts: [] };
	const broken = gates.setUpObstacle(facts, snapshot);
	if (broken) return { ...base, obstacle: broken, demand: { starts: [] }, hasMoreToDo: false };

	const closed = gates.calendarObstacle(facts, snapshot, now);
	const demand = demandOf(facts, snapshot, now, closed !== undefined);
	const forced = facts.memory.runNow !== undefined;
	const gate = forced
		? undefined
		: (gates.stopObstacle(facts) ??
			closed ??
			gates.flagObstacle(facts, snapshot, now) ??
			gates.startObstacle(facts) ??
			gates.chainObstacle(facts, snapshot, workflowHasMoreToDo) ??
			gates.cooldownObstacle(facts, now));
	if (demand.starts.length === 0) {
		const obstacle = gate ?? demand.obstacle;
		return { ...base, demand, obstacle, hasMoreToDo: WORK_IS_COMING.includes(obstacle?.state) };
	}

	const wanted = forced ? demand.starts.slice(0, 1) : demand.starts;
	const allowed = gate ? { obstacle: gate } : withinCaps(facts, wanted, pace.parallel, now);
	const hasMoreToDo = !allowed.obstacle || ONLY_DELAYED.includes(allowed.obstacle.state);
	return { ...base, ...allowed, demand, hasMoreToDo };
}

function onlyChanges(memory: Memory, changes: MemoryChanges): MemoryChanges {
	return Object.fromEntries(
		Object.entries(changes).filter(
			([field, value]) => (memory[field as keyof Memory] ?? null) !== value,
		),
	);
}

function conclude(assessment: Assessment, now: number): Verdict {
	const { facts, starts, obstacle, demand, pace, since } = assessment;
	const { stops, nextAt } = stopsOf(facts, now);
	const state = obstacle?.state ?? 'starting';
	const queues = [...facts.watched, ...facts.sources, ...facts.startQueues, ...facts.stopQueues];
	const times = [
		nextAt,
		obstacle?.until,
		demand.obstacle?.until,
		facts.leaseEndsAt,
		...queues.map(({ recheckAt }) => recheckAt),
	];
	return {
		state,
		sentence: obstacle?.sentence ?? `It is starting ${counted(starts.length, 'run')}.`,
		starts,
		stops,
		remember: onlyChanges(facts.memory, {
			...demand.remember,
			deadline: pace.deadline,
			...(starts.length === 0 && { waitingSince: WAITING.includes(state) ? since : null }),
		}),
		rememberOnStart: {
			...demand.rememberOnStart,
			...onlyChanges(facts.memory, { waitingSince: null, runNow: null, owed: null }),
		},
		runNowLapses: facts.memory.runNow !== undefined && state === 'noWork',
		recheckAt: Math.min(...times.map((time) => time ?? Infinity)),
		forecast: pace.forecast,
	};
}

/**
 * What each condition should start and stop at `now`, by its ID. It reads nothing but its
 * arguments, so every host comes to the same result and applies its own part.
 */
export function decide(snapshot: Snapshot, now: number): Map<string, Verdict> {
	const assessed = new Map<string, Assessment | undefined>();
	const assessOnce = (facts: LaunchConditionFacts): Assessment | undefined => {
		if (!assessed.has(facts.id)) {
			// Marked first, so that a cycle in the stored chains ends here.
			assessed.set(facts.id, undefined);
			assessed.set(facts.id, assess(facts, snapshot, now, hasMoreToDo));
		}
		return assessed.get(facts.id);
	};
	const hasMoreToDo = (workflowKey: string): boolean =>
		snapshot.conditions.some(
			(facts) => facts.workflowKey === workflowKey && assessOnce(facts)?.hasMoreToDo,
		);

	const claims = snapshot.conditions.map((facts) => assessOnce(facts)!);
	share(claims, snapshot, now);
	return new Map(claims.map((claim) => [claim.facts.id, conclude(claim, now)]));
}
