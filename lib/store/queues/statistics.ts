import type { QueueStatistics, StatisticsInput, StatisticsStep } from '../../model/queue';
import { isoTime } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import type { Store } from '../store';

const STATISTICS = new Script<Required<StatisticsInput>, Samples>('queues/statistics', IDEMPOTENT);

/** A queue's running totals at one moment; see modules/queues.lua. */
type Totals = [
	minute: number,
	created: number,
	completed: number,
	failed: number,
	handled: number,
	handlingMs: number,
	backlog: number,
];

interface Samples {
	firstMinute: number;
	/** One more than there are steps: the totals at each boundary. */
	totals: Totals[];
}

export async function readStatistics(
	store: Store,
	queueName: string,
	period: { stepMinutes: number; steps: number },
): Promise<QueueStatistics> {
	const { result, queue } = await store.callQueue(STATISTICS, queueName, period, { weight: 250 });
	const steps = result.totals.slice(1).map((after, index): StatisticsStep => {
		const [, created, completed, failed, handled, handlingMs] = after.map(
			(total, column) => total - result.totals[index][column],
		);
		return {
			at: isoTime((result.firstMinute + index * period.stepMinutes) * 60_000),
			created,
			completed,
			failed,
			backlog: after[6],
			handled,
			meanHandlingMs: handled > 0 ? handlingMs / handled : null,
		};
	});

	const counts = new Map<string, number>();
	// They can be megabytes, which a script would be slow to pass on.
	const key = store.keys.ofQueue(queue.id, 'failures');
	for (const failure of await store.connection.send((redis) => redis.lrange(key, 0, -1))) {
		const reason = failure.slice(failure.indexOf(' ') + 1);
		if (Number.parseInt(failure, 10) >= result.firstMinute * 60_000)
			counts.set(reason, (counts.get(reason) ?? 0) + 1);
	}
	const failureReasons = [...counts]
		.map(([reason, count]) => ({ reason, count }))
		.sort((a, b) => b.count - a.count);
	return { steps, failureReasons };
}
