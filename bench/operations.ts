import type { Client, Resource } from '../lib';
import { startRedis } from '../test/support/redis';
import { milliseconds, repeat } from './measure';
import { connect } from './product';
import { bySize } from './sizes';
import { resources } from './workloads';

const NAME = 'Bench';

/** Microseconds for one call of each operation, over the life of `count` resources. */
async function lifeOfResources(
	client: Client,
	count: number,
	bytes: number,
): Promise<Record<string, number>> {
	await client.createQueue(NAME);
	const [queue, run] = [client.queue(NAME), await client.startRun()];
	const items = resources(count, { bytes, tags: true });
	const taken: Resource[] = [];
	const byReference = (index: number) => ({
		where: { conditions: [{ field: 'reference', value: `INV-${index}` } as const] },
	});
	const steps: Record<string, (index: number) => Promise<unknown>> = {
		Create: (index) => queue.create([items[index]]),
		'Get Next': async () => taken.push(...(await run.getNext(NAME))),
		'Modify, replacing the value': (index) =>
			run.modify(taken[index], { value: items[index].value }),
		'Modify, merging a field': (index) =>
			run.modify(taken[index], { value: { step: 2 }, merge: true }),
		'Report Progress': (index) => run.reportProgress(taken[index], { percent: 50 }),
		Unlock: (index) => run.unlock(taken[index]),
		'Get by ID': (index) => run.getById(NAME, taken[index].id),
		Postpone: (index) => run.postpone(taken[index], { until: Date.now() + 3_600_000 }),
		'Get by reference': (index) => run.getByCondition(NAME, byReference(index)),
		'Peek at one': (index) => queue.peekById(taken[index].id),
		Count: () => queue.counts(),
		Fail: (index) => run.fail(taken[index], { reason: 'Declined' }),
		Retry: (index) => queue.retry(taken[index].id),
		Complete: (index) => run.complete(taken[index], { result: { ok: true } }),
		Delete: (index) => queue.delete(taken[index].id),
	};
	const times: Record<string, number> = {};
	for (const [work, step] of Object.entries(steps)) {
		times[work] = ((await milliseconds(() => repeat(count, step))) * 1000) / count;
	}
	await run.end();
	await queue.deleteQueue();
	return times;
}

export async function benchOperations(): Promise<void> {
	const redis = await startRedis();
	const client = await connect({ url: redis.url });
	try {
		await bySize('The library: microseconds for one call', [500, 100, 6], (count, bytes) =>
			lifeOfResources(client, count, bytes),
		);
	} finally {
		await client.close();
		await redis.stop();
	}
}
