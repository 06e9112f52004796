// Plants a word in all that S5 covers, and searches everything that is stored for it.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Client } from '../../lib';
import { backUpNamespace } from '../../lib/client/maintenance';
import { Launches } from '../../lib/launch';
import { World } from '../launch/support';
import { startPostgres, type TestPostgres } from '../support/postgres';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { KEY, NEW_KEY, untilArchived, untilRewritten } from './setup';

const PLACES = [
	'value',
	'result',
	'file',
	'filename',
	'reason',
	'retry',
	'progress',
	'note',
	'comment',
	'edit',
	'handoff',
	'child',
	'ending',
	'correction',
];
const planted = (place: string) => `planted${place}x`;

let [redis, postgres]: [TestRedis, TestPostgres] = [] as never;
let world: World;
beforeEach(async () => {
	[redis, postgres] = await Promise.all([
		startRedis({ args: ['--rdbcompression', 'no'] }),
		startPostgres(),
	]);
});
afterEach(async () => {
	await world.close();
	await Promise.all([redis.stop(), postgres.stop()]);
});

/** `Kept` stays in Redis, and `Moved` goes to the archive. */
async function plant() {
	const { client } = world;
	await world.queue('Failed');
	for (const [name, archiveAfterMs] of [
		['Kept', 1e9],
		['Moved', 0],
	] as const) {
		const queue = await world.queue(name, 0, { archiveAfterMs, failedQueue: 'Failed' });
		const alerts = await world.trigger(`Alerts ${name}`, {
			queues: [name],
			mode: 'event',
			events: ['completed', 'failed', 'review'],
		});
		const files = [{ fileName: planted('filename'), data: Buffer.from(planted('file')) }];
		await queue.create(Array.from({ length: 6 }, () => ({ value: planted('value'), files })));
		const [run, person] = [await client.startRun(), client.asPerson('P').queue(name)];
		const [done, failed, reviewed, edited, split, running] = await run.getNext(name, { count: 6 });
		await run.reportProgress(running, { text: planted('progress') });
		await run.complete(done, {
			result: planted('result'),
			handOff: [{ queue: 'Failed', resources: [{ value: planted('handoff') }] }],
		});
		await run.fail(failed, { reason: planted('retry'), retry: true });
		await run.fail((await run.getNext(name))[0], { reason: planted('reason') });
		await run.requestReview(reviewed, { note: planted('note') });
		await person.review(reviewed.id, {
			decision: 'rejected',
			comment: planted('comment'),
			value: planted('correction'),
		});
		await person.edit(edited.id, { status: 'failed', reason: planted('edit') });
		await run.split(split, {
			children: [
				{
					queue: 'Failed',
					resources: Array.from({ length: 1200 }, () => ({ value: planted('child'), files })),
				},
			],
		});
		await run.park({});
		const { run: alert } = await alerts.nth(1);
		await alert.end({ outcome: 'failed', reason: planted('ending') });
		await alerts.close();
	}
	await untilArchived(client.queue('Moved'), 4);
}

async function search(client: Client) {
	const backup = join(redis.dir, 'backup.gz');
	await backUpNamespace(client, backup);
	const lines = gunzipSync(await readFile(backup))
		.toString()
		.trim()
		.split('\n');
	const items = lines
		.flatMap((line) => JSON.parse(line).items ?? [])
		.map((item) => Buffer.from(item, 'base64'));
	const { redis: connection } = client.store.connection;
	await waitFor(async () =>
		/aof_rewrite_in_progress:0[^]*aof_rewrite_scheduled:0/.test(
			await connection.info('persistence'),
		),
	);
	await connection.save();
	const names = (await readdir(redis.dir, { recursive: true })).filter((name) =>
		/\.(aof|rdb)$/.test(name),
	);
	// An earlier append-only file is removed in the background.
	const files = await Promise.all(
		names.map((name) => readFile(join(redis.dir, name)).catch(() => Buffer.alloc(0))),
	);
	const dump = (await postgres.dump()).replace(/\\\\x([0-9a-f]+)/g, (_, hex) =>
		Buffer.from(hex, 'hex').toString('latin1'),
	);
	const found = (content: Buffer | string) => [
		...PLACES.filter((place) => content.includes(planted(place))),
		...[KEY, NEW_KEY].filter((key) => content.includes(key)),
	];
	return {
		redis: found(Buffer.concat(files)),
		backup: found(Buffer.concat(items)),
		postgres: found(dump),
	};
}

const NOTHING = { redis: [], backup: [], postgres: [] };
const open = async (encryptionKey?: string) =>
	(world = await World.open({ url: redis.url, archive: { url: postgres.url }, encryptionKey }));

async function readAll(client: Client) {
	const all = [];
	for (const { name } of await client.listQueues()) {
		const queue = client.asPerson('P').queue(name);
		const { resources } = await queue.peek({ includeFinished: true, limit: 10 });
		for (const resource of resources)
			all.push([
				// A retry delay may end between two readings.
				{ ...resource, notBefore: null },
				await queue.history(resource.id),
				await queue.files(resource.id),
				name.startsWith('events:') && (await queue.event(resource.id)),
			]);
		all.push(
			(await queue.statistics()).failureReasons.toSorted((a, b) =>
				a.reason.localeCompare(b.reason),
			),
		);
	}
	return [all, await new Launches(client).runHistory()];
}

test("with a key, none of it is in Redis's files, a backup or a dump of PostgreSQL", async () => {
	await open(KEY);
	await plant();
	expect(await search(world.client)).toEqual(NOTHING);
	const shown = JSON.stringify(await readAll(world.client), (_, part) =>
		part?.type === 'Buffer' ? Buffer.from(part.data).toString() : part,
	);
	expect(PLACES.filter((place) => !shown.includes(planted(place)))).toEqual([]);
});

test('without a key all of it is; giving one and changing it take it away, and it reads the same', async () => {
	await open();
	await plant();
	const inArchive = PLACES.filter(
		(place) => !['progress', 'handoff', 'child', 'ending'].includes(place),
	);
	expect(await search(world.client)).toEqual({
		redis: PLACES,
		backup: PLACES,
		postgres: inArchive,
	});
	const before = await readAll(world.client);

	await untilRewritten(await world.host({ encryptionKey: KEY }));
	await waitFor(async () => (await search(world.client)).redis.length === 0);
	expect(await search(world.client)).toEqual(NOTHING);
	await untilRewritten(await world.host({ encryptionKey: NEW_KEY, previousEncryptionKey: KEY }));
	expect(await readAll(await world.host({ encryptionKey: NEW_KEY }))).toEqual(before);
});
