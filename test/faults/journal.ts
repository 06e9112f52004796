import { openSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Trigger } from '../../lib/launch/trigger';

/** The queues of a run. The three stages hand off to one another. */
export const WORKED = 'Worked';
export const TRIGGERED = 'Triggered';
export const STAGES = ['Stage 1', 'Stage 2', 'Stage 3'];
export const QUEUES = [WORKED, TRIGGERED, ...STAGES];
/** The failed queue of WORKED. Nobody works on it. */
export const REJECTED = 'Rejected';

/** The sharers' queues: limits for each tenant, bursts, only the latest, and replacing. */
export const [CALLS, CHATS, DRAFTS, ROWS] = ['Calls', 'Chats', 'Drafts', 'Rows'];
export const TENANTS = { parallel: 2, fair: true, rate: { count: 4, periodMs: 500 } };
export const SHARED_QUEUES = {
	[CALLS]: { groups: TENANTS },
	// Long enough for its jitter to spread out a failed burst.
	[CHATS]: { retryDelayMs: 300 },
	[DRAFTS]: {},
	[ROWS]: {},
};
export const GATHERING = { quietMs: 150, longestWaitMs: 600 };
/** A reusable queue, and a name with its number of slots. */
export const [LOGINS, LOGIN_COUNT] = ['Logins', 3];
export const [SLOT, SLOTS] = ['erp', 2];

/** The splitters' queues: parents, their children, the children of large ones, and reviews. */
export const [ORDERS, LINES, PARTS, CLAIMS] = ['Orders', 'Lines', 'Parts', 'Claims'];
export const PROCESS_QUEUES = [ORDERS, LINES, PARTS, CLAIMS];
/** It gets the parents' follow-ups. Nobody works on it. */
export const REPORTS = 'Reports';
/** The one trigger that both splitters serve. */
export const LISTENER = {
	workflow: { type: 'workflow', name: 'Alerts', workflowId: 'alerts' },
	label: 'Trigger',
	settings: {
		mode: 'event',
		events: ['completed', 'failed', 'review'],
		queues: [ORDERS, LINES, CLAIMS],
		maxParallel: 20,
	},
} satisfies Partial<Trigger>;

/** With an archive: it has files, results and reasons, and people put them back and delete them. */
export const CASES = 'Cases';
export type Job = 'mover' | 'rewriter';
/** The file with the name of the process that was last at a job. */
export const signOf = (folder: string, job: Job) => join(folder, job);

export interface Value {
	/** Unique in its queue. A child has its parent's. */
	key: string;
	/** Whoever works on it fails it for good. */
	poison?: boolean;
	/** The version of the take that last saved a checkpoint. */
	savedBy?: number;
	/** Of a row, which keeps its key when it is replaced. */
	revision?: number;
	/** Whoever works on it splits it; see families.ts. */
	shape?: string;
	/** Whoever works on it deletes it or, if it is a case, a person who finds it finished. */
	doomed?: boolean;
	/** The person who decided its review. */
	correctedBy?: string;
}

/** One take of one resource. */
export interface Take {
	id: string;
	run: string;
	version: number;
}

export type Entry =
	/** Redis acknowledged these (key and ID), which were first sent at `from`. */
	| { type: 'created'; items: Array<[string, string]>; from: number; to: number }
	/** Written before any work on it. `redisAt` is when it was taken, by Redis's clock. */
	| (Take & {
			type: 'took';
			key: string;
			attempt: number;
			savedBy?: number;
			at: number;
			redisAt: number;
	  })
	/** Written before the run does anything that could let go of it. */
	| (Take & { type: 'releasing'; at: number })
	/** Redis accepted a call that this run began at this time. */
	| { type: 'alive'; run: string; at: number }
	| (Take & { type: 'completed' })
	/** Redis acknowledged these revisions of rows. */
	| { type: 'revised'; rows: Value[] }
	/** A run got these together, in this order. */
	| { type: 'burst'; takes: Take[] }
	/** A Postpone held back a tenant or, with none, all of them. The times are Redis's. */
	| ({ type: 'heldBack'; group: string | null } & Span)
	/** A run had a slot all this time. */
	| ({ type: 'slot' } & Span)
	/** Redis confirmed a person's decision, or refused it because another had come first. */
	| { type: 'decided'; id: string; by: string; decision: string }
	| { type: 'tooLate'; id: string }
	/** A run has read an event, whose resource had this status. */
	| { type: 'heard'; id: string; event: string; resourceId: string | null; status?: string }
	/** A person is about to put a case back or delete it, and Redis has confirmed that. */
	| { type: 'tidying'; action: 'putBack' | 'delete'; id: string }
	| ({ type: 'tidied'; action: 'putBack' | 'delete'; id: string; archived?: boolean } & Span)
	/** A run that had a case in hand was refused for its key. */
	| { type: 'refused'; run: string }
	| { type: 'error'; code: string; message: string };

/** A stretch of `machineTime`. */
export type Span = { from: number; to: number };

/** One clock for all processes of the machine, which no wrong date disturbs. */
export const machineTime = () => Number(process.hrtime.bigint() / 1000n);

/** Unbuffered, so that `kill -9` loses no entry. */
export function openJournal(folder: string) {
	const file = openSync(join(folder, `${process.pid}.journal`), 'a');
	return (...entries: Entry[]) =>
		void writeSync(file, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
}

export function* readJournals(folder: string): Generator<Entry> {
	for (const name of readdirSync(folder).filter((each) => each.endsWith('.journal'))) {
		// A kill can cut the last line short.
		for (const line of readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1))
			yield JSON.parse(line) as Entry;
	}
}
