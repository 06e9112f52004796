import type { MemoryChanges, QueueFacts } from '../../model/launch-snapshot';
import type { Forecast, LaunchState } from '../../model/launch-status';

/** Something that keeps a condition from starting. */
export interface Obstacle {
	state: LaunchState;
	sentence: string;
	/** When it may lift with nothing else happening. */
	until?: number;
}

/** One run to start: with up to `count` resources of `queue`, or with none. */
export interface Start {
	queue?: string;
	count: number;
}

export interface Stop {
	runId: string;
	hard: boolean;
	reason: string;
	/** For the end of a window: the next opening. */
	until?: number;
	/** The run has hung or passed its time limit. */
	overdue?: boolean;
}

/** What to do for one condition. */
export interface Verdict {
	state: LaunchState;
	sentence: string;
	starts: Start[];
	stops: Stop[];
	remember: MemoryChanges;
	/** Remembered only together with a start. */
	rememberOnStart: MemoryChanges;
	/** A waiting Run Now has lost its work, and does not wait for some that may come much later. */
	runNowLapses: boolean;
	/** When the verdict may change with nothing else happening. */
	recheckAt: number;
	forecast: Forecast | null;
}

export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

export const takeable = (queue: QueueFacts): number => (queue.paused ? 0 : queue.ready);
export const unfinished = (queue: QueueFacts): number => queue.ready + queue.held + queue.retrying;
export const isDrained = (queue: QueueFacts): boolean => unfinished(queue) + queue.throttled === 0;
