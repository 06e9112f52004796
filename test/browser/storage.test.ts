import { join } from 'node:path';
import { Child } from '../../scripts/lib/child';
import { installPackage } from '../../scripts/lib/install-package';
import { freePort } from '../../scripts/lib/ports';
import { tempFolder } from '../../scripts/lib/temp';
import { WORK } from '../lib/setup';
import { finishAll, KEY, NEW_KEY, untilArchived, useArchive } from '../storage/setup';
import { launchBrowser } from '../support/browser';
import { inspect } from './inspect';
import {
	closed,
	dialog,
	downloaded,
	eventually,
	field,
	listsReferences,
	open,
	PASSWORD,
	press,
	queueView,
	row,
	sees,
	tab,
	visit,
	world,
} from './world';

const { given, archive } = useArchive({ encryptionKey: KEY });
const cleanUps: Array<() => unknown> = [];
const folder = tempFolder('command');
const packageFolder = join(folder.path, 'package');
beforeAll(async () => {
	[world.browser] = await Promise.all([launchBrowser(), installPackage(packageFolder)]);
});
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));
afterAll(() => Promise.all([world.browser.close(), folder.remove()]));

/** Each call starts a console of its own, as the command. */
async function openQueue(variables = {}, params = {}) {
	const port = await freePort();
	const env = {
		RESOURCE_QUEUE_PASSWORD: PASSWORD,
		RESOURCE_QUEUE_REDIS_URL: given.server.url,
		RESOURCE_QUEUE_NAMESPACE: given.namespace,
		RESOURCE_QUEUE_ARCHIVE_URL: archive.postgres.url,
		RESOURCE_QUEUE_ENCRYPTION_KEY: KEY,
		...variables,
	};
	const main = join(packageFolder, 'dist/lib/cli/main.js');
	const server = new Child(process.execPath, [main, 'console', '--port', String(port)], { env });
	cleanUps.push(() => server.stop('SIGKILL'));
	await server.printed(/console: http/);
	world.url = `http://127.0.0.1:${port}/`;
	const page = await open(queueView(WORK, params));
	cleanUps.push(() => page.close());
	return page;
}

async function archiveSome(count: number) {
	await given.queue.create(
		Array.from({ length: count }, (_, n) => ({ value: n, reference: `r${n}` })),
	);
	await finishAll(given.client, (value) => value === 0);
	await untilArchived(given.queue, count);
	await given.add({ reference: 'open' });
}

test('archived resources are marked, paged from the nearer end and exported', async () => {
	await archiveSome(31);
	const page = await openQueue({}, { size: '10' });
	await sees(row(page, 'r0'), 'Archived');
	expect(await inspect(page, 'archived')).toEqual([]);
	const readFromEnd = page.waitForResponse(async (reply) =>
		/^.{0,200}"reference":"open"/.test(await reply.text().catch(() => '')),
	);
	await press(page, 'Last page');
	await readFromEnd;
	await listsReferences(page, ['r30', 'open']);
	await press(page, 'Previous page');
	await listsReferences(
		page,
		Array.from({ length: 10 }, (_, n) => `r${20 + n}`),
	);
	await press(page, 'Export');
	expect(JSON.parse((await downloaded(page, () => press(page, 'JSON'))).text)).toHaveLength(32);

	await press(page, 'Settings');
	await field(page, 'Hours before archiving').fill('1.5');
	expect(await inspect(page, 'archive-setting')).toEqual([]);
	await press(dialog(page), 'Save');
	await closed(page);
	await visit(page, 'audit');
	await sees(page, 'Archive after: 1');
	await sees(page, 'Began to use an archive');
	expect((await given.queue.info()).archiveAfterMs).toBe(5_400_000);
});

test('without the archive, the list has what is in Redis and says what it leaves out', async () => {
	await archiveSome(2);
	const bare = await openQueue({ RESOURCE_QUEUE_ARCHIVE_URL: '' });
	await sees(bare, 'has no settings for');
	await listsReferences(bare, ['open']);

	const page = await openQueue();
	await listsReferences(page, ['r0', 'r1', 'open']);
	await archive.postgres.kill();
	try {
		await sees(page, 'This console cannot use the archive');
		await sees(page, 'leave out 2 archived resources');
		await listsReferences(page, ['open']);
		await eventually(async () => expect(await tab(page, 'Failed').innerText()).toMatch(/0$/));
		expect(await inspect(page, 'archive-away')).toEqual([]);
	} finally {
		await archive.postgres.restart();
	}
	await listsReferences(page, ['r0', 'r1', 'open']);
});

test('a change of key shows its progress, and a console with the old key says so', async () => {
	await given.add({ reference: 'held' });
	await given.add({ reference: 'waiting' });
	const run = await given.longRun();
	await run.getNext(WORK);
	const page = await openQueue({
		RESOURCE_QUEUE_ENCRYPTION_KEY: NEW_KEY,
		RESOURCE_QUEUE_PREVIOUS_ENCRYPTION_KEY: KEY,
	});
	await sees(page, 'About 50%');
	expect(await inspect(page, 'key-change')).toEqual([]);
	await run.end();
	await page.getByLabel('Encrypting').waitFor({ state: 'detached' });

	const old = await openQueue();
	await sees(old, 'encrypted with another key');
	await sees(old, 'cannot be read without the right key');
	expect(await inspect(old, 'key-missing')).toEqual([]);
	given.client = await given.connect('New', { encryptionKey: NEW_KEY });
});

test('a damaged resource is marked, and can be mended or deleted', async () => {
	const [mended, deleted] = [
		await given.add({ reference: 'a' }),
		await given.add({ reference: 'b' }),
	];
	for (const { id } of [mended, deleted])
		await given.redis.hset(`${given.client.store.keys.prefix}Q1:values`, id, '!altered');
	const page = await openQueue();
	await sees(row(page, mended.id), 'Damaged');
	await press(page, `Open resource ${mended.id}`);
	await sees(dialog(page), 'This resource is damaged');
	expect(await inspect(page, 'damaged')).toEqual([]);
	await field(dialog(page), 'Value').fill('{"n": 1}');
	await press(dialog(page), 'Save');
	await closed(page);
	await press(page, `Open resource ${deleted.id}`);
	await press(dialog(page), 'Delete');
	await press(dialog(page), 'Delete');
	await listsReferences(page, ['a']);
	expect((await given.queue.peekById(mended.id))!.value).toEqual({ n: 1 });
});
