// How much passes through a small Redis with an archive, and how fast it is moved and found.
import { randomBytes } from 'node:crypto';
import { Redis } from 'ioredis';
import pg from 'pg';
import type { Client, PeekInput, Queue } from '../lib';
import { startPostgres } from '../test/support/postgres';
import { startRedis } from '../test/support/redis';
import { sleep, waitFor } from '../test/support/wait';
import { alternate, median, milliseconds, perSecond, repeat } from './measure';
import { connect, loadBuilt } from './product';
import { figure, ratioRow, row, table } from './report';
import { resources } from './workloads';

const { moveDue } = loadBuilt<typeof import('../lib/store/archive/move')>('lib/store/archive/move');
const { storeOf } = loadBuilt<typeof import('../lib/client/store-of')>('lib/client/store-of');

const [MANY, FEW, MOVED] = [1_000_000, 10_000, 30_000];
const LIMIT = 256 * 2 ** 20;
const [PAGE, CALLS] = [1000, 100];
const FILES = [{ data: randomBytes(200_000) }];
const LONG = { timeoutMs: 3_600_000, intervalMs: 200 };

/** Adds, works on and archives, all at once. A page that finds Redis full is offered again. */
async function passThrough(
	client: Client,
	name: string,
	count: number,
): Promise<{ queue: Queue; refusals: number }> {
	await client.createQueue(name, { archiveAfterMs: 0 });
	const queue = client.queue(name);
	const worker = queue.work(() => ({ posted: true }), { concurrency: 100 });
	let refusals = 0;
	for (let first = 0; first < count;) {
		const page = resources(PAGE, { bytes: 200 }, first).map((each, at) => ({
			...each,
			priority: 0,
			files: at % 100 === 0 ? FILES : undefined,
		}));
		try {
			await queue.create(page);
			first += PAGE;
		} catch (error) {
			if ((error as { code?: string }).code !== 'redisFull') throw error;
			refusals++;
			await sleep(1000);
		}
	}
	await waitFor(async () => (await queue.counts()).archived >= count, LONG);
	await worker.close();
	const { total, completed } = await queue.counts();
	if (total !== count || completed !== count)
		throw new Error(`${completed} of ${total} are completed`);
	return { queue, refusals };
}

async function timeFinding(
	queue: Queue,
	count: number,
	searchOf: (at: string) => PeekInput,
): Promise<() => Promise<number>> {
	const byReference = (index: number): PeekInput => ({
		where: { conditions: [{ field: 'reference', value: `INV-${index}` }] },
		includeFinished: true,
	});
	const searches: PeekInput[] = [];
	await repeat(CALLS, async (call) => {
		const index = Math.floor(((call + 0.5) / (CALLS + 10)) * count);
		const [{ finishedAt }] = (await queue.peek(byReference(index))).resources;
		searches.push({ ...byReference(index), ...searchOf(finishedAt!) });
	});
	return async () => {
		const times: number[] = [];
		for (const search of searches) {
			const finding = queue.peek(search);
			times.push(await milliseconds(() => finding));
			if ((await finding).resources.length !== (search.limit ?? 1))
				throw new Error('Too few were found');
		}
		return median(times);
	};
}

const since = (value: string): PeekInput => ({
	where: { conditions: [{ field: 'finishedAt', operator: 'after', value }] },
	limit: 50,
});
const SEARCHES: Record<string, (at: string) => PeekInput> = {
	'One by reference': () => ({}),
	'A page of 50 from a date on': since,
	'The same, sorted by date': (at) => ({ ...since(at), sortBy: 'finishedAt' }),
};

/** The rows that a move has just written go into a table with the same indexes, 500 to a statement. */
async function insertPlainly(database: pg.Client): Promise<number> {
	const { rows, fields } = await database.query({
		text: 'SELECT * FROM resource_queue.resources',
		rowMode: 'array',
	});
	await database.query(
		'DROP TABLE IF EXISTS plain; CREATE TABLE plain (LIKE resource_queue.resources INCLUDING ALL)',
	);
	const tuples = Array.from(
		{ length: 500 },
		(_, at) => `(${fields.map((_, column) => `$${at * fields.length + column + 1}`).join()})`,
	);
	const text = `INSERT INTO plain VALUES ${tuples.join()}`;
	return perSecond(rows.length, () =>
		repeat(rows.length / 500, (page) =>
			database.query(text, rows.slice(page * 500, (page + 1) * 500).flat()),
		),
	);
}

async function compareMoving(url: string, archive: { url: string }): Promise<void> {
	const client = await connect({ url, archive, namespace: 'moving' }, false);
	const [store, database] = [storeOf(client), new pg.Client(archive.url)];
	await database.connect();
	const moveAll = (): Promise<void> => moveDue(store, () => true);
	const move = async (): Promise<number> => {
		await client.createQueue('Moved', { archiveAfterMs: 0 });
		await moveAll();
		const queue = client.queue('Moved');
		await queue.create(resources(MOVED, { bytes: 200 }));
		const worker = queue.work(() => ({ posted: true }), { concurrency: 100 });
		await waitFor(async () => (await queue.counts()).completed === MOVED, LONG);
		await worker.close();
		return perSecond(MOVED, moveAll);
	};
	const insert = async (): Promise<number> => {
		const rate = await insertPlainly(database);
		await client.queue('Moved').deleteQueue();
		await database.query('TRUNCATE resource_queue.resources');
		return rate;
	};
	table('Moving to the archive, per second', ['Work', 'Ours', 'Plain INSERTs', 'Ratio', 'Target']);
	const [moved, inserted] = await alternate(move, insert);
	ratioRow('200-byte values', moved, inserted, { atLeast: 0.34 });
	await Promise.all([client.close(), database.end()]);
}

async function compareFinding(url: string, archive: { url: string }): Promise<void> {
	const [client, redis] = [await connect({ url, archive }), new Redis(url)];
	const { queue: few } = await passThrough(client, 'Few', FEW);
	const passing = passThrough(client, 'Many', MANY);
	const seconds = (await milliseconds(() => passing)) / 1000;
	const { queue: many, refusals } = await passing;
	const used = Number(/used_memory:(\d+)/.exec(await redis.info('memory'))?.[1]);
	table(`${figure(MANY)} resources through a Redis of 256 MiB`, ['Measure', 'Figure']);
	row('Seconds to add, complete and archive them', figure(seconds));
	row(`Times that a page of ${figure(PAGE)} had to wait for room`, figure(refusals));
	row('MiB that Redis holds afterwards', figure(used / 2 ** 20));

	table('Milliseconds to find in the archive', [
		'Work',
		figure(MANY),
		figure(FEW),
		'Ratio',
		'Target',
	]);
	for (const [label, searchOf] of Object.entries(SEARCHES)) {
		const [large, small] = await alternate(
			await timeFinding(many, MANY, searchOf),
			await timeFinding(few, FEW, searchOf),
		);
		ratioRow(label, large, small, { atMost: 2 });
	}
	redis.disconnect();
	await client.close();
}

export async function benchArchive(): Promise<void> {
	const [server, postgres] = await Promise.all([
		startRedis({ args: ['--maxmemory', String(LIMIT)] }),
		startPostgres(),
	]);
	try {
		await compareMoving(server.url, { url: postgres.url });
		await compareFinding(server.url, { url: postgres.url });
	} finally {
		await Promise.all([server.stop(), postgres.stop()]);
	}
}
