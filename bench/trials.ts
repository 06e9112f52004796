import type { Redis } from 'ioredis';
import type { Client, NewResource } from '../lib';
import { perSecond, repeat } from './measure';

export const NAME = 'Bench';

/** The same four abilities, from us and from BullMQ. */
export interface Contender {
	reset(): Promise<void>;
	createAll(items: NewResource[]): Promise<unknown>;
	createOne(item: NewResource): Promise<unknown>;
	/** Resolves when `count` have been handled and recorded. */
	drain(count: number, concurrency: number): Promise<void>;
}

export function ours(client: Client, redis: Redis): Contender {
	const queue = client.queue(NAME);
	return {
		async reset() {
			await redis.flushall();
			await client.createQueue(NAME);
		},
		createAll: (items) => queue.create(items),
		createOne: (item) => queue.create([item]),
		async drain(count, concurrency) {
			const { promise, resolve } = Promise.withResolvers<void>();
			let left = count;
			const worker = queue.work(async () => void (--left === 0 && resolve()), { concurrency });
			await promise;
			await worker.close();
		},
	};
}

export type Trial = (contender: Contender, items: NewResource[]) => Promise<number>;

export const bulk: Trial = (contender, items) =>
	perSecond(items.length, () => contender.createAll(items));
export const oneByOne: Trial = (contender, items) =>
	perSecond(items.length, () => repeat(items.length, (index) => contender.createOne(items[index])));
export const work =
	(concurrency: number): Trial =>
	async (contender, items) => {
		await contender.createAll(items);
		return perSecond(items.length, () => contender.drain(items.length, concurrency));
	};
