import { Redis } from 'ioredis';
import type { Client, ConditionInput, NewResource, Queue } from '../lib';
import { startRedis } from '../test/support/redis';
import { benchHttpAtScale } from './http';
import { alternate, milliseconds, repeat } from './measure';
import { connect } from './product';
import { figure, ratioRow, row, table, verdict } from './report';
import { resources } from './workloads';

const SMALL = 10_000;
const LARGE = 1_000_000;
const AHEAD = 100_000;
const FLAT = { atMost: 1.5 };
const CALLS = 300;

async function fill(
	client: Client,
	name: string,
	count: number,
	extra: (index: number) => Partial<NewResource>,
): Promise<Queue> {
	await client.createQueue(name, { retryDelayMs: 0 });
	const queue = client.queue(name);
	await repeat(count / SMALL, (page) =>
		queue.create(
			resources(SMALL, { bytes: 200 }, page * SMALL).map((item, offset) => ({
				...item,
				...extra(page * SMALL + offset),
			})),
		),
	);
	return queue;
}

const microsecondsEach = async (work: (index: number) => Promise<unknown>): Promise<number> =>
	((await milliseconds(() => repeat(CALLS, work))) * 1000) / CALLS;

async function takeAndGiveBack(client: Client, queue: Queue, tags?: string[]): Promise<number> {
	const run = await client.startRun();
	const time = await microsecondsEach(async () => {
		if ((await run.getNext(queue.name, { tags })).length === 0)
			throw new Error(`Nothing was ready in ${queue.name}`);
	});
	await run.end({ outcome: 'abandoned' });
	return time;
}

async function compareSizes(client: Client, large: Queue, small: Queue): Promise<void> {
	const sizeOf = (queue: Queue): number => (queue === large ? LARGE : SMALL);
	const spread = (queue: Queue, index: number): number =>
		Math.floor(Math.random() * (sizeOf(queue) - CALLS)) + index;
	const getting = (condition: (at: number) => ConditionInput) => async (queue: Queue) => {
		const run = await client.startRun();
		const time = await microsecondsEach((index) =>
			run.getByCondition(queue.name, { where: { conditions: [condition(spread(queue, index))] } }),
		);
		await run.end({ outcome: 'abandoned' });
		return time;
	};
	const trials: Record<string, (queue: Queue) => Promise<number>> = {
		Take: (queue) => takeAndGiveBack(client, queue),
		'Get by ID': async (queue) => {
			const run = await client.startRun();
			const ids: string[] = [];
			await repeat(CALLS, async (index) => {
				const page = await queue.peek({ limit: 1, offset: spread(queue, index) });
				ids.push(page.resources[0].id);
			});
			const time = await microsecondsEach((index) => run.getById(queue.name, ids[index]));
			await run.end({ outcome: 'abandoned' });
			return time;
		},
		'Get by tag': getting((at) => ({ field: 'tags', value: [`batch-${at % 100}`] })),
		'Get by reference': getting((at) => ({ field: 'reference', value: `INV-${at}` })),
		Count: (queue) => microsecondsEach(() => queue.counts()),
		'Count by tag': (queue) =>
			microsecondsEach(() => queue.count({ conditions: [{ field: 'tags', value: ['batch-7'] }] })),
		'A page of 50, anywhere': (queue) =>
			microsecondsEach((index) => queue.peek({ limit: 50, offset: spread(queue, index) })),
	};

	table('Microseconds for one call', [
		'Work',
		`${figure(LARGE)} resources`,
		figure(SMALL),
		'Ratio',
		'Target',
	]);
	for (const [work, trial] of Object.entries(trials)) {
		const [atLarge, atSmall] = await alternate(
			() => trial(large),
			() => trial(small),
		);
		ratioRow(work, atLarge, atSmall, FLAT);
	}
}

async function compareObstacles(client: Client): Promise<void> {
	const nextYear = new Date(Date.now() + 365 * 86_400_000);
	const wanted = ['eu', 'vip'];
	const cases: Array<[string, (index: number) => Partial<NewResource>, string[]?]> = [
		['locked', () => ({ locks: { write: nextYear } })],
		['delayed', () => ({ notBefore: nextYear })],
		['with another tag', () => ({ tags: ['us'] }), ['eu']],
		['with one of two wanted tags', (index) => ({ tags: [wanted[index % 2]] }), wanted],
		[
			'in one blocked group',
			(index) => ({ group: 'stuck', notBefore: index === 0 ? nextYear : null }),
		],
	];
	const clear = await fill(client, 'Clear', SMALL, () => ({ tags: wanted }));

	table('Microseconds for one take', ['Ahead of it', figure(AHEAD), 'None', 'Ratio', 'Target']);
	for (const [name, obstacle, tags] of cases) {
		const crowded = await fill(client, name, AHEAD + SMALL, (index) =>
			index < AHEAD ? { ...obstacle(index), priority: 100 } : { tags: wanted },
		);
		const [behind, alone] = await alternate(
			() => takeAndGiveBack(client, crowded, tags),
			() => takeAndGiveBack(client, clear, tags),
		);
		ratioRow(`Resources ${name}`, behind, alone, FLAT);
		await crowded.deleteQueue();
	}
}

/** Heavy work on the large queue, for the slow log to judge. */
async function strain(queue: Queue): Promise<void> {
	table(`Seconds for work on all ${figure(LARGE)}`, ['Work', 'Seconds']);
	const jobs: Record<string, () => Promise<unknown>> = {
		'Change max attempts': () => queue.update({ maxAttempts: 5 }),
		'Count by a field of the value': () =>
			queue.count({ conditions: [{ field: 'value', path: 'customer', value: 'C1' }] }),
		'Delete a tenth by condition': () =>
			queue.deleteWhere({ conditions: [{ field: 'priority', value: 1 }] }),
		'Delete the queue': () => queue.deleteQueue(),
	};
	for (const [work, job] of Object.entries(jobs))
		row(work, figure((await milliseconds(job)) / 1000));
}

export async function benchScale(): Promise<void> {
	const server = await startRedis({
		args: ['--slowlog-log-slower-than', '3000', '--slowlog-max-len', '100000'],
	});
	const redis = new Redis(server.url);
	const client = await connect({ url: server.url });
	try {
		const tagged = (index: number): Partial<NewResource> => ({ tags: [`batch-${index % 100}`] });
		const [large, small] = [
			await fill(client, 'Large', LARGE, tagged),
			await fill(client, 'Small', SMALL, tagged),
		];
		await compareSizes(client, large, small);
		await compareObstacles(client);
		await benchHttpAtScale(server.url, large.name, LARGE);
		await strain(large);

		const log = (await redis.slowlog('GET', -1)) as Array<[number, number, number, string[]]>;
		const longest =
			log.reduce((most, [, , microseconds]) => Math.max(most, microseconds), 0) / 1000;
		table("Redis's slow log, over all of the above", ['Work', 'Milliseconds', 'Target']);
		row(
			'Longest script',
			figure(longest),
			verdict('Longest script', longest, { atMost: 20 }, ' ms'),
		);
	} finally {
		await client.close();
		redis.disconnect();
		await server.stop();
	}
}
