import { setTimeout as sleep } from 'node:timers/promises';
import { createContext, Script, type Context } from 'node:vm';

const TRIES = 3;
const SLOW_MS = 50;
const call = new Script('work()');
let context: Context | undefined;

const restsUntil = new Map<string, number>();

/**
 * Runs synchronous work, and breaks it off after `limitMs`, even inside a regular expression. False
 * if it was broken off. The work may be started again. A call costs about 0.1 ms.
 *
 * After slow work its `owner` rests for as long, so that many callers cannot add up to a freeze.
 */
export async function finishesWithin(
	limitMs: number,
	owner: string,
	work: () => void,
): Promise<boolean> {
	const restMs = (): number => (restsUntil.get(owner) ?? 0) - performance.now();
	while (restMs() > 0) await sleep(restMs());
	restsUntil.delete(owner);
	const startedAt = performance.now();
	try {
		return runLimited(limitMs, work);
	} finally {
		const tookMs = performance.now() - startedAt;
		if (tookMs > SLOW_MS) restsUntil.set(owner, performance.now() + tookMs);
	}
}

function runLimited(limitMs: number, work: () => void): boolean {
	context ??= createContext();
	for (let tried = 0; tried < TRIES; tried++) {
		const before = process.cpuUsage();
		context.work = work;
		try {
			call.runInContext(context, { timeout: limitMs });
			return true;
		} catch (error) {
			if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
		} finally {
			context.work = undefined;
		}
		// If the process was mostly kept waiting, the work is not to blame.
		const { user, system } = process.cpuUsage(before);
		if ((user + system) / 1000 > limitMs / 2) break;
	}
	return false;
}
