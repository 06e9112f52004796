import { Queue as BullQueue, Worker as BullWorker, type JobsOptions } from 'bullmq';
import { Redis } from 'ioredis';
import type { NewResource } from '../lib';
import { startRedis } from '../test/support/redis';
import { alternate, repeat } from './measure';
import { connect } from './product';
import { ratioRow, table, type Target } from './report';
import { bulk, NAME, oneByOne, ours, work, type Contender, type Trial } from './trials';
import { resources, type Shape } from './workloads';

const COLUMNS = ['Work', 'Ours', 'BullMQ', 'Ratio', 'Target'];

/** BullMQ at its quickest: bulk adds of 1,000, and finished jobs dropped, where we keep ours. */
function bullmq(queue: BullQueue, redis: Redis): Contender {
	const options = ({ priority, reference }: NewResource): JobsOptions => ({
		priority: priority ?? undefined,
		deduplication: reference ? { id: String(reference) } : undefined,
		removeOnComplete: true,
	});
	return {
		reset: async () => void (await redis.flushall()),
		createAll: (items) =>
			repeat(Math.ceil(items.length / 1000), (page) =>
				queue.addBulk(
					items
						.slice(page * 1000, (page + 1) * 1000)
						.map((item) => ({ name: 'job', data: item.value, opts: options(item) })),
				),
			),
		createOne: (item) => queue.add('job', item.value, options(item)),
		async drain(count, concurrency) {
			const { promise, resolve } = Promise.withResolvers<void>();
			let left = count;
			const worker = new BullWorker(NAME, async () => undefined, {
				connection: redis,
				concurrency,
			});
			worker.on('completed', () => --left === 0 && resolve());
			await promise;
			await worker.close();
		},
	};
}

export async function benchLibrary(): Promise<void> {
	const server = await startRedis();
	const redis = new Redis(server.url, { maxRetriesPerRequest: null });
	const client = await connect({ url: server.url });
	const bullQueue = new BullQueue(NAME, { connection: redis });
	const contenders = [ours(client, redis), bullmq(bullQueue, redis)];

	const compare = async (
		label: string,
		trial: Trial,
		count: number,
		shape: Shape,
		target?: Target,
	): Promise<void> => {
		const items = resources(count, shape);
		const [our, their] = await alternate(
			...contenders.map((contender) => async () => {
				await contender.reset();
				return trial(contender, items);
			}),
		);
		ratioRow(label, our, their, target);
	};
	const usedMemory = async (): Promise<number> =>
		Number(/used_memory:(\d+)/.exec(await redis.info('memory'))?.[1]);
	const memory: Trial = async (contender, items) => {
		const before = await usedMemory();
		await contender.createAll(items);
		return ((await usedMemory()) - before) / items.length;
	};

	try {
		const small = { bytes: 200 };
		table(
			'The library beside BullMQ: 200-byte values with priority and reference, per second',
			COLUMNS,
		);
		await compare('Bulk create', bulk, 30_000, small, { atLeast: 3 });
		await compare('Create one by one', oneByOne, 8000, small, { atLeast: 1.3 });
		await compare('Work, 1 in flight', work(1), 8000, small, { atLeast: 1.5 });
		await compare('Work, 10 in flight', work(10), 15_000, small, { atLeast: 2 });
		await compare('Work, 100 in flight', work(100), 25_000, small, { atLeast: 3 });
		await compare('Redis bytes per waiting resource', memory, 25_000, small, { atMost: 0.75 });

		table('Other inputs, per second. BullMQ has no tags or groups, so it runs without', COLUMNS);
		const shapes: Array<[string, number, Shape]> = [
			['no priority or reference', 10_000, { ...small, bare: true }],
			['two tags', 10_000, { ...small, tags: true }],
			['groups', 10_000, { ...small, groups: true }],
			['10 KiB', 2000, { bytes: 10 * 1024 }],
			['500 KiB', 60, { bytes: 500 * 1024 }],
		];
		for (const [name, count, shape] of shapes) {
			await compare(`Bulk create, ${name}`, bulk, count, shape);
			await compare(`Work, 10 in flight, ${name}`, work(10), count, shape);
		}
	} finally {
		await Promise.all([client.close(), bullQueue.close()]);
		redis.disconnect();
		await server.stop();
	}
}
