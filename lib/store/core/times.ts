// When a resource was started and how long it was handled. Its history says, so it costs no memory,
// and resources from before there were such times have them too.
import type { HistoryEvent } from '../../model/history-events';
import { ENDS_HANDLING, STARTS_HANDLING, type Extra } from './layout';

export interface Times {
	startedAt?: number;
	handlingMs?: number;
}

/** A line is `<time>,"<event>",[<actor>]` and any details. Few need their actor, which is costly to find. */
const actorOf = (line: string): string => JSON.stringify((JSON.parse(`[${line}]`) as unknown[])[2]);

export function readTimes(history: string, { earlier, parkedMs = 0 }: Extra): Times {
	let { startedAt, handlingMs, takenAt: since } = earlier ?? {};
	let isTaken = since !== undefined;
	// The line of whoever is at work. Without a take, only a close by the same one shows how long that was.
	let worker = '';
	const isWorker = (line: string): boolean => worker !== '' && actorOf(line) === actorOf(worker);

	for (const line of history.split('\n')) {
		if (line === '') continue;
		const comma = line.indexOf(',');
		const at = Number(line.slice(0, comma));
		const event = line.slice(comma + 2, line.indexOf('"', comma + 2)) as HistoryEvent;
		if (event === 'split') startedAt ??= at;
		if (event === 'replaced') {
			[startedAt, handlingMs, since, isTaken] = [undefined, undefined, undefined, false];
		} else if (STARTS_HANDLING.includes(event)) {
			if (line.includes('"fields":["result"]')) continue;
			startedAt ??= at;
			if (event === 'taken' || (!isTaken && (since === undefined || !isWorker(line))))
				[since, isTaken, worker] = [at, event === 'taken', line];
		} else if (event === 'started') {
			worker = line;
		} else if (since !== undefined) {
			// These two may or may not have ended the take.
			const mayEnd = event === 'unlocked' || event === 'edited';
			if (!mayEnd && !ENDS_HANDLING.includes(event)) continue;
			const counts = isTaken || isWorker(line);
			if (counts) handlingMs = (handlingMs ?? 0) + Math.max(0, at - since);
			[since, isTaken] = [!mayEnd ? undefined : counts ? at : since, false];
		}
	}
	return { startedAt, handlingMs: handlingMs && Math.max(0, handlingMs - parkedMs) };
}
