import { openSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

/** The queues of a run. The three stages hand off to one another. */
export const WORKED = 'Worked';
export const TRIGGERED = 'Triggered';
export const STAGES = ['Stage 1', 'Stage 2', 'Stage 3'];
export const QUEUES = [WORKED, TRIGGERED, ...STAGES];
/** The failed queue of WORKED. Nobody works on it. */
export const REJECTED = 'Rejected';

export interface Value {
	/** Unique in its queue. A child has its parent's. */
	key: string;
	/** Whoever works on it fails it for good. */
	poison?: boolean;
	/** The version of the take that last saved a checkpoint. */
	savedBy?: number;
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
	/** Written before any work on it. */
	| (Take & { type: 'took'; key: string; attempt: number; savedBy?: number; at: number })
	/** Written before the run does anything that could let go of it. */
	| (Take & { type: 'releasing'; at: number })
	/** Redis accepted a call that this run began at this time. */
	| { type: 'alive'; run: string; at: number }
	| (Take & { type: 'completed' })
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
