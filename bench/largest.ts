// How long Redis is kept from everyone else by the largest inputs that the limits allow.
import { Redis } from 'ioredis';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import type { Client, NewResource, Queue } from '../lib';
import { LIMITS } from '../lib/model/limits';
import { startRedis } from '../test/support/redis';
import { waitFor } from '../test/support/wait';
import { GROUP_CASES } from './largest-groups';
import { PROCESS_CASES } from './largest-processes';
import { repeat } from './measure';
import { activate, connect, loadBuilt } from './product';
import { figure, row, table, verdict } from './report';

const maintenance = loadBuilt<typeof import('../lib/client/maintenance')>('lib/client/maintenance');
const { Launches } = loadBuilt<typeof import('../lib/launch')>('lib/launch');

const WORK = 'Work';
const text = (length: number): string => randomBytes(length / 2).toString('hex');
const many = (count: number, make: () => Partial<NewResource>): NewResource[] =>
	Array.from({ length: count }, (_, value) => ({ value, ...make() }));
const longTags = (): string[] => Array.from({ length: LIMITS.tags }, () => text(LIMITS.tagLength));
const labelled = (): Partial<NewResource> => ({
	tags: longTags(),
	reference: text(LIMITS.referenceLength),
	group: text(LIMITS.groupLength),
});
const LARGEST_VALUE = text(LIMITS.valueBytes - 2);
const filed = (bytes: number): Partial<NewResource> => ({
	files: [{ fileName: 'scan', data: randomBytes(bytes) }],
});

interface Scene {
	client: Client;
	queue: Queue;
	folder: string;
}

async function handOff({ client, queue }: Scene, resources: NewResource[]): Promise<void> {
	await queue.create([{ value: 1 }]);
	const run = await client.startRun();
	await run.complete((await run.getNext(WORK))[0], { handOff: [{ queue: WORK, resources }] });
}

/** Every way in which many resources are read or changed at once. */
async function lifeOf({ client, queue, folder }: Scene, count: number): Promise<void> {
	const person = client.asPerson('Operator').queue(WORK);
	await queue.peek();
	await queue.count({ conditions: [{ field: 'value', operator: 'gte', value: 5 }] });
	const run = await client.startRun();
	const taken = await run.getNext(WORK, { count });
	await run.bind({ type: 'workflow', name: 'Flow', executionId: '1' });
	await Promise.all(taken.slice(0, count / 2).map((each) => run.complete(each)));
	await run.end({ outcome: 'abandoned' });
	await person.requeueWhere({});
	const worker = queue.work(({ value }) => value, { concurrency: count });
	await waitFor(async () => (await queue.counts()).completed === count, { timeoutMs: 300_000 });
	await worker.close();
	for await (const [level, finding] of maintenance.checkHealth(client))
		if (level === 'PROBLEM') throw new Error(finding);
	await maintenance.backUpNamespace(client, join(folder, 'backup.gz'));
	await maintenance.restoreNamespace(client, join(folder, 'backup.gz'), { replace: true });
	await queue.update({ retentionMs: 1 });
}

export type Case = (scene: Scene) => Promise<unknown>;

const CASES: Record<string, Case> = {
	async 'One largest resource, added and fetched'({ queue }) {
		const [{ id }] = await queue.create([{ value: LARGEST_VALUE, ...filed(LIMITS.fileBytes) }]);
		await queue.files(id);
	},
	'A hand-off of 1,000 with 50 tags': (scene) => handOff(scene, many(1000, labelled)),
	'A hand-off of 32 MiB': (scene) =>
		handOff(
			scene,
			many(31, () => ({ value: LARGEST_VALUE })),
		),
	async 'Failure copies of 50 files of 8 MiB'({ client, queue }) {
		await client.createQueue('Failed');
		await queue.update({ failedQueue: 'Failed', maxAttempts: 1 });
		await queue.create(Array(50).fill({ value: 1, ...filed(8 * 2 ** 20) }));
		const run = await client.startRun();
		await run.getNext(WORK, { count: 50 });
		await run.end();
	},
	async 'The end of a run with 100,000 locks'({ client, queue }) {
		await queue.create(many(100_000, () => ({})));
		const run = await client.startRun();
		await run.getMany(WORK, { limit: 100_000, locks: { read: true, write: true } });
		await run.end({ outcome: 'failed' });
	},
	async 'The life of 1,000 with 50 tags'(scene) {
		await scene.queue.create(many(1000, labelled));
		await lifeOf(scene, 1000);
	},
	async 'The life of 200 values and results of 1 MiB'(scene) {
		await scene.queue.create(many(200, () => ({ value: LARGEST_VALUE })));
		await lifeOf(scene, 200);
	},
	async 'The life of 300 with full histories'(scene) {
		await scene.queue.update({ maxAttempts: null });
		const rows = Array.from({ length: 300 }, (_, value) => ({ value, reference: value }));
		await scene.queue.create(rows);
		const run = await scene.client.startRun();
		await repeat(25, async () => {
			const failure = { retry: true, reason: '請'.repeat(LIMITS.reasonLength) };
			const taken = await run.getNext(WORK, { count: 300 });
			await Promise.all(taken.map((each) => run.fail(each, failure)));
		});
		await scene.queue.statistics();
		await scene.queue.create(rows.map((row) => ({ ...row, ifExists: 'replace' })));
		await lifeOf(scene, 300);
	},
	async '10,000 added under 96 tag filters'({ client, queue }) {
		const none = (at: number): { none: string[] } => ({ none: [`tag ${at}`] });
		const triggers = [];
		for (let at = 0; at < LIMITS.triggerFilters; at++) {
			const workflow = { type: 'workflow', name: `Flow ${at}` } as const;
			const settings = { queues: [WORK], tags: none(at), flagsSet: ['Never'] };
			const idle = { start: async (): Promise<void> => undefined, onError: console.error };
			triggers.push(await activate(client, { workflow, label: '', site: '', settings, ...idle }));
		}
		const run = await client.startRun();
		await repeat(32, (at) => run.getNext(WORK, { tags: none(-1 - at) }));
		await queue.create(many(10_000, () => ({})));
		await run.getNext(WORK, { count: LIMITS.take });
		await run.end();
		await Promise.all(triggers.map((trigger) => trigger.close()));
	},
	async '10,000 runs, renewed and then dead'({ client, queue }) {
		await queue.create(many(10_000, () => ({})));
		const runs = await Promise.all(
			Array.from({ length: 10_000 }, () => client.startRun({ leaseMs: 5000 })),
		);
		await Promise.all(runs.map((run) => run.getNext(WORK)));
		await Promise.all(runs.map((run) => run.renew()));
		for (const run of runs) run.stopRenewing();
		await waitFor(async () => (await queue.counts()).held === 0, { timeoutMs: 60_000 });
	},
	async '1,000 keys for 1,000 queues each, and 1,000 blackouts of 1,000 dates'({ client }) {
		const launches = new Launches(client);
		const queues = Array.from({ length: 1000 }, () => text(16));
		const dates = Array(1000).fill('2030-12-24..2030-12-26');
		await repeat(1000, (at) => launches.setBlackout({ name: `Blackout ${at}`, dates }));
		await repeat(1000, (at) =>
			client.access.addKey({ name: `Key ${at}`, role: 'viewer', queues }, text(32)),
		);
		await Promise.all([launches.listBlackouts(), launches.listConditions()]);
	},
	async 'Timers due in 2,000 queues'({ client }) {
		const notBefore = Date.now() + 5000;
		await repeat(2000, async (at) => {
			await client.createQueue(`Queue ${at}`);
			await client.queue(`Queue ${at}`).create(many(5, () => ({ notBefore })));
		});
		await waitFor(() => Date.now() > notBefore);
		await Promise.all([client.keepHouse(), client.listQueues()]);
	},
	...GROUP_CASES,
	...PROCESS_CASES,
};

/** With `BENCH_CASE`, only the cases whose names hold that text. */
export async function benchLargest(): Promise<void> {
	table('The longest that Redis is busy with one call', ['Work', 'Milliseconds', 'Target']);
	for (const [work, play] of Object.entries(CASES)) {
		if (!work.includes(process.env.BENCH_CASE ?? '')) continue;
		const server = await startRedis({
			args: ['--slowlog-log-slower-than', '1000', '--slowlog-max-len', '1000000'],
		});
		const [redis, client] = [new Redis(server.url), await connect({ url: server.url })];
		try {
			await client.createQueue(WORK, { retryDelayMs: 0 });
			await play({ client, queue: client.queue(WORK), folder: server.dir });
			const log = (await redis.slowlog('GET', -1)) as Array<[number, number, number, string[]]>;
			const longest = log.reduce((most, [, , micros]) => Math.max(most, micros), 0) / 1000;
			row(work, figure(longest), verdict(work, longest, { atMost: 50 }, ' ms'));
		} finally {
			await client.close();
			redis.disconnect();
			await server.stop();
		}
	}
}
