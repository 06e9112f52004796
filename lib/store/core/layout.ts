// How a resource is stored, said once. redis/lua-bundle.ts hands it to Lua as core/modules/layout.
// The namespace's own keys are listed in modules/keys.lua.

import type { EventType } from '../../model/events';
import type { HistoryEvent } from '../../model/history-events';
import { DEFAULTS, FAILURES_FOR_OUTAGE, LIMITS } from '../../model/limits';
import {
	OPEN_STATUSES,
	type Children,
	type FailureKind,
	type Resource,
	type Status,
} from '../../model/resource';

/** Older data is brought up to it by migrate.lua, and newer data is refused. */
export const FORMAT = 2;

/** A rank is `arrival - priority * RANKS_PER_PRIORITY`, so the lowest rank goes first. */
export const RANKS_PER_PRIORITY = 9e9;

/** Below it are the priorities from 100 up, which are too many to look through for the oldest. */
const HIGH_PRIORITY_RANK = -99 * RANKS_PER_PRIORITY;

/** A record is these texts, each ended by \0. */
export const RECORD_FIELDS = [
	'status',
	'rank',
	'version',
	'attempt',
	// Attempts left, or '' if unlimited. It counts only while `epoch` is the queue's, which is how a
	// change of max attempts reaches a million resources at once.
	'left',
	'epoch',
	// The run that has taken it, and when it was taken or finished.
	'taker',
	'since',
	'reference',
	// As JSON: the time and the author; an `Extra`, or ''; one event a line.
	'origin',
	'extra',
	'history',
] as const;

/**
 * The optional fields that pass from Create to the output through `extra`. `json` is any plain value,
 * text too, and `key` is text that goes into an index. A `lasting` one stays on a finished resource.
 */
export const OPTIONAL_FIELDS = {
	group: { type: 'key', lasting: true },
	notBefore: { type: 'time', lasting: false },
	dueBy: { type: 'time', lasting: true },
	expiresAt: { type: 'time', lasting: true },
} as const satisfies Record<string, { type: 'json' | 'key' | 'time'; lasting: boolean }>;
export type OptionalField = keyof typeof OPTIONAL_FIELDS;
export const OPTIONAL_NAMES = Object.keys(OPTIONAL_FIELDS) as OptionalField[];

/**
 * The rest of what few resources have. Only scripts read these:
 *   auto        'single' or 'batch': taken by a trigger
 *   solo        it was one of several in a run that failed, so it is taken alone
 *   touched     run ID -> the status before that run read or modified it
 *   revoked     run ID -> { by, at }: a person took it from that run
 *   rewritten   the version at which a person or a Create last gave it a new value
 *   leftBy      the run that last gave it back; unseenBy: that run, once the value is rewritten
 *   follows     it was to replace or follow any older one with its reference, also one that is put back later
 *   awaits      an older resource with its reference may be open; see turns.lua
 *   retriedBy   the run that last failed it with a retry
 *   tried       the editor test that has given it back; it is not ready until that test ends
 *   copyTo      { queue, actor }: its failed queue has yet to get its copy
 *   handOffs    { run, made }: who has handed off from it, and what
 *   followUpTo  the queue that has yet to get its follow-up
 *   burst       the first of the resources with which it was last taken as a whole group
 *   wasLatest   it was handed out as its group's latest; overtakenBy: a newer one has been since it failed
 *   endedWith   it got its status from the one in `supersededBy`
 *   arrivedAt   when newer data last came for its group by replacing
 *   ticket      its place in a queue that rotates; leads: it stands there for its group; see rotation.lua
 *   failedAt (its first system failure), retrying (`notBefore` is a retry delay), blocked (it is not
 *   its group's turn), size (of a large value), watched (someone waits for a change)
 */
export interface Extra extends Partial<Record<OptionalField, unknown>> {
	/** Locks other than the taker's own, and the one of those that it has given up. */
	read?: StoredLock;
	write?: StoredLock;
	freed?: 'read' | 'write';
	tags?: string[];
	parent?: string;
	/** It is a child that counts for its parent's split with this token. */
	member?: number;
	/** JSON: a `FileInfo` for each. */
	files?: string;
	progress?: Resource['progress'];
	reason?: string;
	/** It is or was one of several with its reference. As text, it names the import that they came by. */
	shares?: true | string;
	/** The newer resource of its group with which it ends, or has ended. */
	supersededBy?: string;
	failure?: FailureKind;
	/** What the lines that have left its history said, and how long its runs were parked. See times.ts. */
	earlier?: { startedAt?: number; takenAt?: number; handlingMs?: number; finishedAt?: number };
	parkedMs?: number;
	/** What it waits for with no run. */
	aside?: 'children' | 'review';
	/** Its own children, and on a follow-up those of its parent. A split has more; see family/split.lua. */
	split?: StoredChildren;
	joined?: StoredChildren;
	review?: StoredReview;
	/** By step, the approvals that still count. */
	approved?: Record<string, StoredReview>;
	event?: StoredEvent;
}

/** `token` tells this Split from the parent's earlier ones. */
export type StoredChildren = Omit<Children, 'open' | 'parentId'> & { token: number };

/** `by` and `requestedBy` are actors. */
export interface StoredReview extends Partial<
	Record<'note' | 'assignee' | 'comment' | 'by', string>
> {
	step: string;
	requestedBy: string;
	requestedAt: number;
	decision?: 'approved' | 'rejected';
	decidedAt?: number;
}

/** `record` and `result` are as they were then. Without a record, the event's value is not the resource's. */
export interface StoredEvent extends Partial<
	Record<'queue' | 'reason' | 'record' | 'result', string>
> {
	type: EventType;
}

/** Indexed like tags. No user's tag begins with a space. A child's is followed by its parent's ID and token. */
export const CHILD_TAG = ' child ';
export const REVIEW_TAG = ' review';
/** Only for failed ones: followed by the ID of the latest with which it failed, and by the latest's group. */
const FAILED_WITH_TAG = ' with ';
const LATEST_TAG = ' latest ';

/** The history's events that begin and end the handling of a resource. */
export const STARTS_HANDLING: HistoryEvent[] = ['taken', 'read', 'modified'];
export const ENDS_HANDLING: HistoryEvent[] = [
	'completed',
	'failed',
	'attemptFailed',
	'givenBack',
	'postponed',
	'split',
	'reviewRequested',
];

export const EXPIRED = 'It expired before it was processed';

export interface StoredLock {
	owner: string;
	actor: string;
	run?: boolean;
	releaseAt?: number;
}

/** Each resource is in one sorted set by rank, its place: the first if it is ready, else the second. */
export const PLACES: Record<Status, string[]> = {
	new: ['ready', 'waiting'],
	inProgress: ['resumed', 'active'],
	completed: ['completed'],
	failed: ['failed'],
};

/** Sorted sets, by the time at which a delay or a dated lock ends, or the resource expires. */
const TIMERS = ['retrying', 'deferred', 'expiring'];

/** Sorted sets of groups, by time; see groups/modules/limits.lua. */
const GROUP_TIMERS = ['pauses', 'throttled', 'rateEnds'];

/**
 * Where an open resource stands in its group. `held` is in a run's hands in its turn, `waiting` is locked
 * or delayed, and `queued` only lacks its turn. The stages that can be long come last.
 */
export const GROUP_STAGES = { held: 1, ready: 2, waiting: 3, superseded: 4, queued: 5 };

/** A queue's keys, after `<queue ID>:`.
 * It also has `tag:<place>:<tag>` and `view:<filter>`, by rank, and `parents`; see family.lua. */
const QUEUE_KEYS = [
	...Object.values(PLACES).flat(),
	...TIMERS,
	...GROUP_TIMERS,
	...['records', 'values', 'results', 'files'], // hashes by resource ID
	'references', // hash: reference -> the resource that blocks it
	'byReference', // zset: `reference \0 ID` of all, in text order
	'shared', // zset: `reference \0 done or open \0 arrival mark` of those that share one and have not failed
	'groups', // zset: `group \0 stage \0 arrival mark` of the open, in text order
	'starts', // zset: `group \0 time \0 ID and version` within the period of the groups' rate
	'prioritized', // zset: the ready below HIGH_PRIORITY_RANK, by arrival
	'due', // zset: by `dueBy`
	'finished', // zset: by time, while the queue has a retention period or an archive
	'shadowed', // zset: those whose row in the archive does not count; see archive/modules/turn.lua
	'totals', // zset: the running totals after each busy minute
	'failures', // list: the latest failure reasons
	'reasons', // zset: tallies of older ones; see REASON_TIERS
	'inbox', // list: what is decided but not yet done: pages of large hand-offs, and resources to fail or bring back
];

/** Each tier has a tally for every span of `minutes`, scored `firstScore` plus the span's first minute. */
export const REASON_TIERS = [
	{ minutes: 1, keptMinutes: 2 * 60, firstScore: 1e9 },
	{ minutes: 15, keptMinutes: 25 * 60, firstScore: 2e9 },
	{ minutes: 60, keptMinutes: 31 * 24 * 60, firstScore: 3e9 },
];

const setOf = (names: readonly string[]): object =>
	Object.fromEntries(names.map((name) => [name, true]));

/** lua-bundle.ts adds `pack` and `unpack` for records. */
export const LUA_LAYOUT = {
	format: FORMAT,
	/** The actor behind what the queue does by itself. */
	system: '["system","Queue"]',
	ranksPerPriority: RANKS_PER_PRIORITY,
	highPriorityRank: HIGH_PRIORITY_RANK,
	maxPriority: LIMITS.priority,
	triggerFilters: LIMITS.triggerFilters,
	slotBranches: LIMITS.slotBranches,
	slotNames: LIMITS.slotNames,
	failuresForOutage: FAILURES_FOR_OUTAGE,
	archiveAfterMs: DEFAULTS.archiveAfterMs,
	eventBacklog: LIMITS.eventBacklog,
	childTag: CHILD_TAG,
	reviewTag: REVIEW_TAG,
	failedWithTag: FAILED_WITH_TAG,
	latestTag: LATEST_TAG,
	expired: EXPIRED,
	startsHandling: setOf(STARTS_HANDLING),
	endsHandling: setOf(ENDS_HANDLING),
	isOpen: setOf(OPEN_STATUSES),
	places: PLACES,
	allPlaces: Object.values(PLACES).flat(),
	openPlaces: OPEN_STATUSES.flatMap((status) => PLACES[status]),
	timers: TIMERS,
	groupTimers: GROUP_TIMERS,
	groupStages: GROUP_STAGES,
	queueKeys: QUEUE_KEYS,
	reasonTiers: REASON_TIERS,
	/** What stays in `extra` once a resource is finished. */
	lasting: setOf([
		'tags',
		'parent',
		'files',
		'size',
		'revoked',
		'rewritten',
		'shares',
		'follows',
		...['burst', 'supersededBy', 'wasLatest', 'overtakenBy'],
		...['earlier', 'parkedMs', 'member', 'split', 'joined', 'review', 'approved', 'event'],
		...OPTIONAL_NAMES.filter((name) => OPTIONAL_FIELDS[name].lasting),
	]),
};
