import type { QueueStatistics } from '../../model/queue';
import { REASON_TIERS } from '../core/layout';
import type { Store } from '../store';

/** From modules/reasons.lua. `total` includes the failures whose reasons were too rare to keep. */
interface Tally {
	total: number;
	counts: Record<string, number>;
}

/** A tally that began before the period is left out, so no count is ever too high. */
export async function readReasons(
	{ keys, connection, codec }: Store,
	queueId: string,
	firstMinute: number,
	lastMinute: number,
): Promise<Pick<QueueStatistics, 'failureReasons' | 'otherFailures'>> {
	const { firstScore } =
		REASON_TIERS.find(({ keptMinutes }) => lastMinute - firstMinute < keptMinutes) ??
		REASON_TIERS.at(-1)!;
	const [from, to] = [firstScore + firstMinute, firstScore + lastMinute];
	// They can be megabytes, which a script would be slow to pass on. In this order, a fold
	// between the two reads counts nothing twice.
	const [tallies, listed] = await connection.send((redis) =>
		Promise.all([
			redis.zrangebyscore(keys.ofQueue(queueId, 'reasons'), from, to),
			redis.lrange(keys.ofQueue(queueId, 'failures'), 0, -1),
		]),
	);

	const sums = new Map<string, number>();
	const add = (stored: string, count: number): void => {
		const reason = codec.showText(stored);
		sums.set(reason, (sums.get(reason) ?? 0) + count);
	};
	let otherFailures = 0;
	for (const { total, counts } of tallies.map((text) => JSON.parse(text) as Tally)) {
		otherFailures += Object.values(counts).reduce((left, count) => left - count, total);
		for (const [reason, count] of Object.entries(counts)) add(reason, count);
	}
	for (const failure of listed) {
		if (Number.parseInt(failure, 10) >= firstMinute * 60_000)
			add(failure.slice(failure.indexOf(' ') + 1), 1);
	}
	const failureReasons = [...sums]
		.map(([reason, count]) => ({ reason, count }))
		.sort((a, b) => b.count - a.count);
	return { failureReasons, otherFailures };
}
