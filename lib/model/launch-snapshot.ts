import type { LaunchMode } from './launch';
import type { Blackout } from './launch-controls';
import type { LaunchCondition } from './launch-status';
import type { RunInfo } from './run';

export { queueNameKey as nameKey } from './queue';

export interface QueueFacts {
	name: string;
	/** Left out when there is no such queue. */
	id?: string;
	reusable?: true;
	paused?: boolean;
	/** Given when only a Postpone has paused it. */
	pausedUntil?: number;
	/** With a tag filter, only the matches. In group mode, the groups that are due. */
	ready: number;
	/** Other triggers have all the tag filters that the queue allows. */
	tooManyFilters?: true;
	held: number;
	retrying: number;
	/** Groups that wait for their rate or a Postpone. */
	throttled: number;
	/** In group mode: the groups that are not due yet, and when the first will be. */
	gathering: number;
	gatheredAt?: number;
	droppedEvents?: number;
	/** Rises whenever a resource is closed or an attempt ends. */
	progress: number;
	/** The mean time for one resource in the last minutes. */
	handlingMs?: number;
	/** When something in it comes due. */
	recheckAt?: number;
}

/** What Redis keeps for a condition from one evaluation to the next. Times are milliseconds. */
export interface Memory {
	/** Counts starts. A decision is applied only if it has not moved. */
	starts?: number;
	startedAt?: number;
	/** Since when it has wanted something that it shares with others. */
	waitingSince?: number;
	fillingSince?: number;
	/** Set times up to here have been dealt with. */
	timeMark?: number;
	/** JSON: each watched queue's progress at the last drain. */
	drainMark?: string;
	/** The finish-by time of the work in hand. */
	deadline?: number;
	/** Set while a Run Now waits for its start. */
	runNow?: number;
	/** When it was last asked for. */
	runNowAt?: number;
	/** Set from publishing to unpublishing. */
	published?: number;
	/** The run for a drain or a set time was lost with its process, so one is owed. */
	owed?: number;
	/** System failures in a row, how many of them were trial runs, and the last one's time. */
	failures?: number;
	failedTrials?: number;
	failedAt?: number;
	/** Up to the fifth, only failures of different resources count. These are their IDs. */
	failedIds?: string;
	outageSince?: number;
	/** Of the work that has succeeded, when the latest began. */
	provenAt?: number;
	/** The end of the last successful or stopped run. */
	restingSince?: number;
	/** Signal mode: the queues at the last start, and how many starts in a row changed nothing. */
	lastSeen?: string;
	fruitless?: number;
}

/** null forgets a field. */
export type MemoryChanges = { [Field in keyof Memory]?: Memory[Field] | null };

export type Rate = { key: string; count: number; periodMs: number };

/** What a run that a trigger started carries in its record. */
export interface RunLaunch {
	condition: string;
	/** The condition's `workflowKey`. */
	workflow: string;
	/** Those that the condition named at the start. */
	queues?: string[];
	/** Name keys. */
	pool?: string;
	group?: string;
	mode?: LaunchMode;
	outageMs?: number;
	/** Started during a suspected outage. */
	trial?: boolean;
	/** Started by Run Now. */
	forced?: boolean;
	/** Started for a drain or a set time. */
	event?: boolean;
	/** A clock runs on it, so launchers must hear when it begins or resumes. */
	timed?: boolean;
	/** In signal mode, the rate limit that its Get Next keeps to. */
	rate?: Rate;
	/** When its execution adopted it. */
	begunAt?: number;
}
export type LaunchedRun = RunInfo & { launch: RunLaunch };

export interface LaunchConditionFacts extends LaunchCondition {
	/** The keys of the workflows that "After Workflow" means. */
	predecessors: string[];
	hosts: number;
	activeSince: number;
	memory: Memory;
	/** In event mode this is its queue of events, and the queues that it listens to are `sources`. */
	watched: QueueFacts[];
	sources: QueueFacts[];
	startQueues: QueueFacts[];
	stopQueues: QueueFacts[];
	slotsUsed: number;
	/** Without those that are parked and have given up their slot. */
	runs: LaunchedRun[];
	/** When the first of their leases runs out. */
	leaseEndsAt?: number;
	/** The resources in the rate limit's period, and when the next of them leaves it. */
	rate?: { used: number; freeAt?: number };
}

export interface WorkflowFacts {
	live: number;
	/** Of its last streak of runs. Left out until one has ended. */
	succeeded?: boolean;
}

/** All that a decision rests on, read in one step. The maps go by name or workflow key. */
export interface Snapshot {
	conditions: LaunchConditionFacts[];
	pools: Map<string, { slots: number; used: number }>;
	flags: Map<string, { expiresAt?: number }>;
	blackouts: Blackout[];
	workflows: Map<string, WorkflowFacts>;
	/** For each exclusion group, the workflows that have live runs. */
	groups: Map<string, string[]>;
}
