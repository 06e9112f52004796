// What siblings cost the end of a child, and what a listener costs the end of a resource.
import { Redis } from 'ioredis';
import type { Client, NewResource } from '../lib';
import { LIMITS } from '../lib/model/limits';
import { startRedis } from '../test/support/redis';
import { alternate, median, milliseconds, repeat } from './measure';
import { connect, listenIdly } from './product';
import { figure, ratioRow, table, type Target } from './report';

const [MANY, FEW] = [LIMITS.children, 10];
const CALLS = 450;
/** Each contender is run for two rows, each with a warm-up. */
const NEEDED = CALLS * 12;
const DAY_MS = 86_400_000;

const plain = (count: number): NewResource[] => Array.from({ length: count }, () => ({ value: 0 }));

/** The last child of each parent is delayed, so that no parent ends among the calls that are timed. */
async function addFamilies(client: Client, size: number): Promise<string> {
	const { name } = await client.createQueue(`Among ${size}`);
	const run = await client.startRun();
	const resources = [...plain(size - 1), { value: 0, notBefore: Date.now() + DAY_MS }];
	await repeat(Math.ceil(NEEDED / (size - 1)), () =>
		run.split(null, {
			parent: { queue: 'Parents', value: 0 },
			children: [{ queue: name, resources }],
		}),
	);
	await run.end();
	return name;
}

async function addPlain(client: Client, name: string): Promise<string> {
	await client.createQueue(name);
	await client.queue(name).create(plain(NEEDED));
	return name;
}

/** Of Redis's own process, so other work on the machine counts little. */
async function cpuMicroseconds(redis: Redis): Promise<number> {
	const seconds = (await redis.info('cpu')).matchAll(/^used_cpu_(?:sys|user):(.*)$/gm);
	return [...seconds].reduce((sum, [, each]) => sum + Number(each) * 1e6, 0);
}

/** Microseconds for one Complete: the median that a caller waits, and the mean of Redis's CPU time. */
async function timeCompletes(client: Client, redis: Redis, queue: string) {
	const [run, times] = [await client.startRun(), [] as number[]];
	const taken = await run.getNext(queue, { count: CALLS });
	if (taken.length < CALLS) throw new Error(`${queue} has run out`);
	const before = await cpuMicroseconds(redis);
	for (const resource of taken) times.push(await milliseconds(() => run.complete(resource)));
	const inRedis = ((await cpuMicroseconds(redis)) - before) / CALLS;
	await run.end();
	return { 'The whole call': median(times) * 1000, "Redis's CPU time": inRedis };
}

export async function benchProcesses(): Promise<void> {
	const server = await startRedis();
	const [redis, client] = [new Redis(server.url), await connect({ url: server.url })];
	const compare = async (queues: string[], target?: Target): Promise<void> => {
		for (const measure of ['The whole call', "Redis's CPU time"] as const) {
			const [first, second] = await alternate(
				...queues.map((queue) => async () => (await timeCompletes(client, redis, queue))[measure]),
			);
			ratioRow(measure, first, second, target);
		}
	};
	try {
		await client.createQueue('Parents');
		const families = [await addFamilies(client, MANY), await addFamilies(client, FEW)];
		const columns = ['Measure', `${figure(MANY)} siblings`, `${FEW}`, 'Ratio', 'Target'];
		table('Microseconds to complete a child', columns);
		await compare(families, { atMost: 1.5 });

		const queues = [await addPlain(client, 'Heard'), await addPlain(client, 'Unheard')];
		await listenIdly(client, 'Heard');
		const heard = ['Measure', 'One listener', 'None', 'Ratio', 'Target'];
		table('Microseconds to complete a resource', heard);
		await compare(queues);
	} finally {
		await client.close();
		redis.disconnect();
		await server.stop();
	}
}
