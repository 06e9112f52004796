// What groups that are at their limit cost a take from the others.
import type { Client, Queue, QueueSettingsInput } from '../lib';
import { LIMITS } from '../lib/model/limits';
import { startRedis } from '../test/support/redis';
import { alternate, median, milliseconds, repeat } from './measure';
import { connect } from './product';
import { figure, ratioRow, table } from './report';

const [MANY, FEW] = [100_000, 10];
const CALLS = 200;
const DAY_MS = 86_400_000;
const BY_RATE = { parallel: 2, rate: { count: 1, periodMs: DAY_MS } };
const BY_PARALLEL = { parallel: 1, rate: null };

/** In an order in which each keeps the groups at their limit. */
const SETTINGS: Record<string, QueueSettingsInput['groups']> = {
	'Their rate': BY_RATE,
	'Their rate, taking turns': { ...BY_RATE, fair: true },
	'Their number at once, taking turns': { ...BY_PARALLEL, fair: true },
	'Their number at once': { ...BY_PARALLEL, fair: false },
};

let newcomers = 0;
const addFree = (queue: Queue, count: number): Promise<unknown> =>
	queue.create(Array.from({ length: count }, () => ({ value: 0, group: `free ${newcomers++}` })));

/** Each group at its limit has one resource in hand and one waiting. */
async function fill(client: Client, groups: number, free: number): Promise<Queue> {
	const [name, limited] = [`${groups} groups`, groups - free];
	await client.createQueue(name, { groups: BY_RATE });
	const [queue, run] = [client.queue(name), await client.startRun({ leaseMs: DAY_MS })];
	for (let first = 0; first < limited; first += LIMITS.take) {
		const count = Math.min(LIMITS.take, limited - first);
		const page = Array.from({ length: count }, (_, at) => ({ value: 0, group: `${first + at}` }));
		await queue.create([...page, ...page]);
		await run.getNext(name, { count });
	}
	await addFree(queue, free);
	return queue;
}

/** The median, in microseconds. Between the takes, a new group replaces the one that was served. */
async function timeTakes(client: Client, queue: Queue): Promise<number> {
	const [run, times] = [await client.startRun(), [] as number[]];
	await repeat(CALLS, async () => {
		const taking = run.getNext(queue.name);
		times.push(await milliseconds(() => taking));
		const [taken] = await taking;
		if (!taken?.group?.startsWith('free')) throw new Error(`A limit failed in ${queue.name}`);
		await run.complete(taken);
		await addFree(queue, 1);
	});
	await run.end();
	return median(times) * 1000;
}

export async function benchGroups(): Promise<void> {
	const server = await startRedis();
	const client = await connect({ url: server.url });
	try {
		const queues = [await fill(client, MANY, MANY / 100), await fill(client, FEW, 1)];
		const columns = ['Most are held by', `${figure(MANY)} groups`, `${FEW}`, 'Ratio', 'Target'];
		table('Microseconds for one take, among groups at their limit', columns);
		for (const [limit, groups] of Object.entries(SETTINGS)) {
			for (const queue of queues) await queue.update({ groups });
			const [many, few] = await alternate(...queues.map((queue) => () => timeTakes(client, queue)));
			ratioRow(limit, many, few, { atMost: 1.5 });
		}
	} finally {
		await client.close();
		await server.stop();
	}
}
