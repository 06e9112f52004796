/** What can stand in a resource's history, with the console's words for it. */
export const HISTORY_EVENTS = {
	created: 'Created',
	taken: 'Taken',
	started: 'Started',
	read: 'Read',
	modified: 'Changed',
	unlocked: 'Unlocked',
	givenBack: 'Given back',
	postponed: 'Postponed',
	attemptFailed: 'Attempt failed',
	completed: 'Completed',
	failed: 'Failed',
	retried: 'Put back in the queue',
	edited: 'Edited',
	replaced: 'Replaced by newer data',
	superseded: 'Superseded by a newer one',
	split: 'Split into children',
	reviewRequested: 'Review requested',
	approved: 'Approved',
	rejected: 'Rejected',
};
export type HistoryEvent = keyof typeof HISTORY_EVENTS;
