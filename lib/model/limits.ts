const MIB = 1024 * 1024;

export const LIMITS = {
	shortestKey: 16,
	valueBytes: MIB,
	valueDepth: 64,
	fileBytes: 16 * MIB,
	files: 100,
	tags: 50,
	tagLength: 128,
	referenceLength: 512,
	groupLength: 512,
	queueNameLength: 128,
	descriptionLength: 2000,
	/** Longer reasons are shortened, not refused: a failure must always be recordable. */
	reasonLength: 2000,
	priority: 1_000_000,
	attempts: 1000,
	conditions: 100,
	/** How many matches a sorted list can pass over, each of which takes memory. */
	sortedOffset: 100_000,
	/** Of one group: how many may be in hand at once, and how many a rate may allow in its period. */
	groupParallel: 1000,
	groupRate: 10_000,
	/** The most that one Get Next or one trigger batch takes. */
	take: 1000,
	/** How many different filters of several tags the triggers of one queue can have. */
	triggerFilters: 64,
	/** Of named slots: how many one name can have, and how many names one run can hold or await. */
	slots: 1000,
	slotNames: 1000,
	/** How many parts of one run, such as sub-workflows, can hold or await one name side by side. */
	slotBranches: 100,
	slotNameLength: 512,
	handOffResources: 1000,
	handOffBytes: 32 * MIB,
	children: 100_000,
	childBytes: 128 * MIB,
	childQueues: 20,
	/** How often a child of a child can be split in turn. */
	splitDepth: 20,
	/** The events that can wait for one trigger. Later ones are dropped and counted. */
	eventBacklog: 100_000,
	importResources: 100_000,
	importBytes: 16 * MIB,
} as const;

export const DEFAULTS = {
	archiveAfterMs: 86_400_000,
	maxAttempts: 3,
	retryDelayMs: 5000,
	leaseMs: 30_000,
	lockWaitMs: 30_000,
	longestGroupWaitMs: 300_000,
	/** Long enough to outlast the lease of a holder that has died. */
	slotWaitMs: 60_000,
} as const;

export const formatCount = (count: number): string =>
	String(count).replace(/\B(?=(\d{3})+$)/g, ',');
export const formatMiB = (bytes: number): string => `${formatCount(Math.round(bytes / MIB))} MiB`;

/** System failures of this many different resources in a row are a suspected outage. */
export const FAILURES_FOR_OUTAGE = 5;

export const counted = (count: number, noun: string): string =>
	`${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const percentDone = ({ done, total }: { done: number; total: number }): number =>
	Math.floor((100 * done) / Math.max(total, 1));
