import { z } from 'zod';
import type { QueueInfo, QueueStatistics } from '../model/queue';

const MINUTE_MS = 60_000;
const SHORTEST_SAMPLE_MS = 5000;

export const forecastSchema = z.object({
	remaining: z.int().describe('Open resources.'),
	perMinute: z.number().describe('Resources finished per minute, lately.'),
	paused: z.boolean(),
	heldBack: z.boolean().describe("A Postpone or a group's rate holds work back."),
	delayed: z
		.boolean()
		.describe('A resource that waits for its time decides the finish, and not the pace.'),
	finishAt: z.iso
		.datetime()
		.nullable()
		.describe(
			'null when nothing is open, nothing has finished lately, or work is paused or held back.',
		),
});
export type Forecast = z.output<typeof forecastSchema>;

/** When the open resources will be done, at the pace since work began within these steps. */
export function forecastFinish(
	{ paused, pausedUntil, counts }: QueueInfo,
	{ steps, lastDueAt }: Pick<QueueStatistics, 'steps' | 'lastDueAt'>,
	now: number,
): Forecast {
	const remaining = steps.at(-1)?.backlog ?? 0;
	const heldBack = pausedUntil !== null || counts.throttledGroups > 0;
	const busy = steps.filter(({ completed, failed }) => completed + failed > 0);
	if (busy.length === 0)
		return { remaining, perMinute: 0, paused, heldBack, delayed: false, finishAt: null };

	const finished = busy.reduce((sum, { completed, failed }) => sum + completed + failed, 0);
	const perMs = finished / Math.max(now - Date.parse(busy[0].at), SHORTEST_SAMPLE_MS);
	const [atPace, lastDue] = [now + remaining / perMs, lastDueAt ? Date.parse(lastDueAt) : 0];
	return {
		remaining,
		perMinute: perMs * MINUTE_MS,
		paused,
		heldBack,
		delayed: lastDue > atPace,
		finishAt:
			remaining > 0 && !paused && !heldBack
				? new Date(Math.max(atPace, lastDue)).toISOString()
				: null,
	};
}
