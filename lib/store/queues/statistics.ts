import type { QueueStatistics, StatisticsInput, StatisticsStep } from '../../model/queue';
import { isoTime } from '../core/records';
import { IDEMPOTENT, Script } from '../redis/scripts';
import { listOf } from '../redis/transport';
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
	reasons: string[];
}

export async function readStatistics(
	store: Store,
	queueName: string,
	period: { stepMinutes: number; steps: number },
): Promise<QueueStatistics> {
	const { result } = await store.callQueue(STATISTICS, queueName, period, { weight: 250 });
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
	for (const reason of listOf(result.reasons)) counts.set(reason, (counts.get(reason) ?? 0) + 1);
	const failureReasons = [...counts]
		.map(([reason, count]) => ({ reason, count }))
		.sort((a, b) => b.count - a.count);
	return { steps, failureReasons };
}
