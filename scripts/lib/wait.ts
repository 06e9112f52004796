import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
	timeoutMs?: number;
	intervalMs?: number;
	/** Completes "Timed out waiting for ...". The default is the condition's source text. */
	description?: string;
}

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/**
 * Polls until `condition` returns something truthy, and returns that. A condition that throws
 * counts as not met yet, and its last error is reported if time runs out.
 */
export async function waitFor<T>(
	condition: () => T | Promise<T>,
	{ timeoutMs = 20_000, intervalMs = 25, description = String(condition) }: WaitOptions = {},
): Promise<Truthy<T>> {
	const deadline = performance.now() + timeoutMs;
	for (;;) {
		let lastError = '';
		try {
			const result = await condition();
			if (result) return result as Truthy<T>;
		} catch (error) {
			lastError = `\nLast error: ${String(error)}`;
		}
		if (performance.now() >= deadline) {
			throw new Error(`Timed out after ${timeoutMs} ms waiting for ${description}${lastError}`);
		}
		await sleep(intervalMs);
	}
}
