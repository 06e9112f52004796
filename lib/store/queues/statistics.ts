import type { QueueStatistics, StatisticsInput, StatisticsStep } from '../../model/queue';
import { isoTime, optionalTime } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Store } from '../store';
import { readReasons } from './reasons';

const STATISTICS = new Script<object, { totals: Totals; lastDueAt?: number }>(
	'queues/statistics',
	IDEMPOTENT,
);
const MINUTE_MS = 60_000;
/** A month can have 43,200 busy minutes, which are read in pages so that Redis serves others too. */
const PAGE_MINUTES = 3000;

type Period = Required<StatisticsInput>;

/** A queue's running totals at the end of a minute; see modules/queues.lua. */
type Totals = [
	minute: number,
	created: number,
	completed: number,
	failed: number,
	handled: number,
	handlingMs: number,
	backlog: number,
	/** Within the minute. Format 1 did not store it. */
	peak?: number,
];

/** The minute at which each step begins, in step with the zone's midnight. */
async function stepStarts(
	{ stepMinutes, steps, timeZone }: Period,
	now: number,
): Promise<number[]> {
	const { DateTime } = await import('luxon');
	const { offset } = DateTime.fromMillis(now, { zone: timeZone });
	const last = Math.floor((now / MINUTE_MS + offset) / stepMinutes);
	return Array.from({ length: steps }, (_, index) => {
		const onClock = (last - steps + 1 + index) * stepMinutes;
		// When the clocks change, there are more or fewer short steps, and a long one changes its length.
		if (stepMinutes <= 60) return onClock - offset;
		const readings = DateTime.fromMillis(onClock * MINUTE_MS, { zone: 'utc' })
			.setZone(timeZone, { keepLocalTime: true })
			.getPossibleOffsets();
		return Math.min(...readings.map((reading) => reading.toMillis())) / MINUTE_MS;
	});
}

/** Oldest first: the last before `firstMinute`, and all from then on. */
async function readTotals(
	{ keys, connection }: Store,
	queueId: string,
	firstMinute: number,
	current: Totals,
): Promise<Totals[]> {
	const [key, end] = [keys.ofQueue(queueId, 'totals'), current[0]];
	const stored = await connection.send((redis) =>
		redis.zrevrangebyscore(key, Math.min(firstMinute, end) - 1, '-inf', 'LIMIT', 0, 1),
	);
	for (let from = firstMinute; from < end; from += PAGE_MINUTES) {
		const to = Math.min(from + PAGE_MINUTES, end) - 1;
		stored.push(...(await connection.send((redis) => redis.zrangebyscore(key, from, to))));
	}
	return [...stored.map((text) => JSON.parse(text) as Totals), current];
}

function toSteps(starts: number[], totals: Totals[]): StatisticsStep[] {
	let latest: Totals = [0, 0, 0, 0, 0, 0, 0];
	let position = 0;
	/** Moves on to the start of a minute, and returns the highest backlog on the way. */
	const advanceTo = (minute: number): number => {
		let peak = latest[6];
		while (position < totals.length && totals[position][0] < minute) {
			latest = totals[position++];
			peak = Math.max(peak, latest[7] ?? latest[6]);
		}
		return peak;
	};
	advanceTo(starts[0]);
	return starts.map((start, index) => {
		const before = latest;
		const peakBacklog = advanceTo(starts[index + 1] ?? Infinity);
		const gain = (column: 1 | 2 | 3 | 4 | 5): number => latest[column] - before[column];
		return {
			at: isoTime(start * MINUTE_MS),
			created: gain(1),
			completed: gain(2),
			failed: gain(3),
			backlog: latest[6],
			peakBacklog,
			handled: gain(4),
			meanHandlingMs: gain(4) > 0 ? gain(5) / gain(4) : null,
		};
	});
}

export async function readStatistics(
	store: Store,
	queueName: string,
	period: Period,
): Promise<QueueStatistics> {
	const { result, queue, now } = await store.callQueue(STATISTICS, queueName, {});
	const starts = await stepStarts(period, now);
	return {
		steps: toSteps(starts, await readTotals(store, queue.id, starts[0], result.totals)),
		lastDueAt: optionalTime(result.lastDueAt),
		...(await readReasons(store, queue.id, starts[0], Math.floor(now / MINUTE_MS))),
	};
}
