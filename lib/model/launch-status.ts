import type { Actor } from './actor';
import type { LaunchSettings } from './launch';
import type { RunOutcome } from './run';

/** One trigger. Copies of a workflow on several hosts are one condition. */
export interface LaunchCondition {
	id: string;
	workflow: Actor;
	settings: LaunchSettings;
}

/** What keeps a condition from starting a run. `starting` means that nothing does. */
export type LaunchState =
	| 'starting'
	| 'offline'
	| 'queueMissing'
	| 'poolMissing'
	| 'queuePaused'
	| 'stopCondition'
	| 'blackout'
	| 'outsideWindow'
	| 'flag'
	| 'startCondition'
	| 'chain'
	| 'cooldown'
	| 'noWork'
	| 'fillingBatch'
	| 'notDue'
	| 'backingOff'
	| 'atCapacity'
	| 'rateLimit'
	| 'exclusion'
	| 'poolFull';

export interface LiveRun {
	id: string;
	/** Names the execution, once that has begun. */
	actor: Actor;
	/** To the execution, or to the workflow while there is none. */
	link: string | null;
	/** `queued`: n8n has not begun the execution yet. */
	state: 'queued' | 'running' | 'parked';
	startedAt: string;
	activeAt: string;
	/** `hardStopAt` is null while a run waits out the end of its window, parked. */
	stop: { reason: string; at: string; hardStopAt: string | null } | null;
	taken: number;
	completed: number;
	failed: number;
}

export interface Forecast {
	/** Ready, held and awaiting a retry. */
	remaining: number;
	/** The recent mean for one resource. null until one has been handled. */
	handlingMs: number | null;
	/** How many runs work side by side in this forecast. */
	parallel: number;
	finishAt: string | null;
	/** The finish-by time that is being worked to, if the condition has one. */
	finishBy: string | null;
	late: boolean;
}

export interface ConditionStatus extends LaunchCondition {
	/** To the workflow in n8n. */
	link: string | null;
	/** Every queue that it watches or tests. */
	queues: string[];
	/** How many processes have it active. 0 when they have died without deactivating it. */
	hosts: number;
	state: LaunchState;
	/** Why it is not starting a run now, in one sentence. */
	sentence: string;
	/** Oldest first, and 1,000 at most. */
	runs: LiveRun[];
	/** null when there is nothing to finish. */
	forecast: Forecast | null;
}

export interface RunRecord {
	/** Pass it as `before` to read older entries. */
	cursor: string;
	runId: string;
	conditionId: string;
	/** The workflow, and the execution if one began. */
	actor: Actor;
	link: string | null;
	startedAt: string;
	endedAt: string;
	durationMs: number;
	outcome: RunOutcome;
	reason: string | null;
	/** `soft`: it was asked to stop and ended by itself. `hard`: it was revoked. */
	stop: 'soft' | 'hard' | null;
	/** How it ended, in one sentence. */
	summary: string;
	taken: number;
	completed: number;
	failed: number;
	/** Resources completed or failed per minute. */
	perMinute: number;
}
