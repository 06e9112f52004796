import { join } from 'node:path';
import {
	backUpNamespace,
	checkHealth,
	reconcileNamespace,
	restoreNamespace,
} from '../../lib/client/maintenance';
import { moveDue } from '../../lib/store/archive/move';
import { refused, WORK } from '../lib/setup';
import {
	finishAll,
	KEY,
	NEW_KEY,
	NO_ARCHIVE,
	problemsOfArchive,
	untilArchived,
	untilRewritten,
	useArchive,
} from './setup';

const { given, archive } = useArchive();
const backup = () => join(given.server.dir, `${given.namespace}.gz`);
const add = async (value: string) => (await given.add({ value, reference: value })).id;
const statuses = async (queue = given.queue) =>
	(await queue.peek({ includeFinished: true })).resources.map(
		({ value, status }) => `${value} ${status}`,
	);
const blocks = async (reference: string) =>
	!(await given.queue.create([{ value: 'again', reference }]))[0].created;

/** `save` is called when the namespace has one of each kind, all of which change afterwards. */
async function liveOn(save: () => Promise<unknown>) {
	const [putBack, deleted] = [await add('putBack'), await add('deleted')];
	await finishAll(given.client, (value) => value === 'putBack');
	await untilArchived(given.queue, 2);
	await given.queue.update({ archiveAfterMs: 1e9 });
	await add('finished');
	await finishAll(given.client);
	await add('open');
	await save();

	await add('later');
	await given.queue.update({ archiveAfterMs: 0 });
	await finishAll(given.client);
	await untilArchived(given.queue, 5);
	await given.queue.retry(putBack);
	await given.queue.delete(deleted);
}

async function expectEachOnce() {
	expect(await statuses()).toEqual([
		'putBack failed',
		'finished completed',
		'open completed',
		'later completed',
	]);
	expect(await given.queue.counts()).toMatchObject({ total: 4, completed: 3, failed: 1 });
	expect(await problemsOfArchive(given.client)).toEqual([]);
	expect([await blocks('open'), await blocks('later'), await blocks('deleted')]).toEqual([
		true,
		true,
		false,
	]);
	expect((await statuses()).at(-1)).toBe('again new');
}

test('a restore neither doubles nor hides what has been archived since the backup', async () => {
	await liveOn(async () =>
		expect(await backUpNamespace(given.client, backup())).toMatchObject({
			resources: 2,
			archived: 2,
		}),
	);
	const later = await given.makeQueue('Made Later', { archiveAfterMs: 0 });
	await later.create([{ value: 'there' }]);
	await finishAll(given.client, undefined, 'Made Later');
	await untilArchived(later, 1);

	await restoreNamespace(given.client, backup(), { replace: true });
	await expectEachOnce();
	expect(await statuses(later)).toEqual(['there completed']);
});

test.each([
	['Parents Children Next', 'Parents Children Next'],
	['Children Parents Next', 'Parents Children Next'],
	['Children Parents Next', 'Children Next'],
	['Parents Children Next', 'Parents Children'],
	['Children Parents Next', 'Parents Children'],
])(
	'after a restore a parent has one follow-up, with the queues %s and an archive of %s',
	async (names, moved) => {
		for (const name of names.split(' '))
			await given.makeQueue(name, { archiveAfterMs: moved.includes(name) ? 0 : 1e9 });
		const run = await given.run();
		await run.split(null, {
			parent: { queue: 'Parents', value: 'whole' },
			children: [{ queue: 'Children', resources: [{ value: 1 }, { value: 2 }] }],
			next: 'Next',
		});
		await run.end();
		await backUpNamespace(given.client, backup());
		for (const name of ['Children', 'Next']) await finishAll(given.client, undefined, name);
		for (const name of moved.split(' '))
			await untilArchived(given.client.queue(name), name === 'Children' ? 2 : 1);

		await restoreNamespace(given.client, backup(), { replace: true });
		expect(await statuses(given.client.queue('Parents'))).toEqual(['whole completed']);
		const { resources } = await given.client.queue('Next').peek({ includeFinished: true });
		expect(resources).toMatchObject([
			{
				value: 'whole',
				status: moved.includes('Next') ? 'completed' : 'new',
				children: { total: 2, completed: 2 },
			},
		]);
	},
);

test('after a restore, what was superseded has still ended as its latest did', async () => {
	await given.queue.create(Array.from({ length: 10 }, (_, value) => ({ value, group: 'a' })));
	const run = await given.run();
	const [latest] = await run.getNext(WORK, { wholeGroup: { quietMs: 0, latestOnly: true } });
	await backUpNamespace(given.client, backup());
	await run.complete(latest);
	await untilArchived(given.queue, 10);
	await restoreNamespace(given.client, backup(), { replace: true });
	expect(await given.queue.counts()).toMatchObject({ total: 10, completed: 10 });
});

describe('where Redis and the archive are from the times of different keys', () => {
	async function useKeys(encryptionKey: string, previousEncryptionKey?: string) {
		await given.client.close();
		given.client = await given.connect('Host', { encryptionKey, previousEncryptionKey });
		given.queue = given.client.queue(WORK);
		await untilRewritten(given.client);
	}
	async function archiveFailed() {
		const id = await add('secret');
		await finishAll(given.client, () => true);
		await untilArchived(given.queue, 1);
		return id;
	}

	test('a resource under another key is not taken for damaged, and outlasts a change of key', async () => {
		await useKeys(KEY);
		const id = await archiveFailed();
		await backUpNamespace(given.client, backup());
		await useKeys(NEW_KEY, KEY);
		await given.client.close();
		const restorer = await given.connect('Restore', { encryptionKey: KEY }, false);
		await restoreNamespace(restorer, backup(), { replace: true });
		await useKeys(KEY);
		const lacking = refused('encryptionKey', /archive.*"Previous Encryption Key"/);
		await expect(given.queue.peekById(id)).rejects.toEqual(lacking);
		await expect(given.queue.retry(id)).rejects.toEqual(lacking);

		await useKeys(`${KEY} 3`, KEY);
		expect(await problemsOfArchive(given.client)).toEqual([expect.stringContaining('key')]);
		await useKeys(`${KEY} 3`, NEW_KEY);
		await reconcileNamespace(given.client, {});
		await useKeys(`${KEY} 3`);
		expect(await given.queue.retry(id)).toMatchObject({ value: 'secret', status: 'new' });
	});

	test('check finds the plain text of an earlier dump, and reconcile encrypts it', async () => {
		await archiveFailed();
		await archive.sql('CREATE TABLE dumped AS SELECT * FROM resource_queue.resources');
		await useKeys(KEY);
		await archive.sql(
			'TRUNCATE resource_queue.resources; INSERT INTO resource_queue.resources TABLE dumped',
		);
		expect(await problemsOfArchive(given.client)).toEqual([expect.stringContaining('key')]);
		await reconcileNamespace(given.client, {});
		expect(await archive.outcomes()).toMatchObject([{ value: null, reason: null }]);
		expect(await statuses()).toEqual(['secret failed']);
	});
});

/** Returns a function that takes Redis back to now, and leaves a client that moves nothing. */
async function rememberRedis() {
	const keys = (await given.keys()).filter((key) => !/:(bull|receipt):/.test(key));
	const saved = await Promise.all(keys.map((key) => given.redis.dumpBuffer(key)));
	return async () => {
		await given.client.close();
		await given.redis.flushall();
		for (const [at, key] of keys.entries()) await given.redis.restore(key, 0, saved[at]!);
		given.client = await given.connect('Looks', {}, false);
		given.queue = given.client.queue(WORK);
	};
}

test('a Redis that has gone back in time by other means is made to agree at the next move', async () => {
	let goBack!: () => Promise<void>;
	await liveOn(async () => (goBack = await rememberRedis()));
	await goBack();
	expect(await problemsOfArchive(given.client)).toEqual([
		expect.stringContaining('is older in Redis'),
	]);
	await (await given.connect()).queue(WORK).update({ archiveAfterMs: 0 });
	await untilArchived(given.queue, 4);
	await expectEachOnce();
});

describe('after Redis has lost writes, and before the next move', () => {
	beforeEach(async () => {
		await add('first');
		await finishAll(given.client);
		await untilArchived(given.queue, 1);
	});

	test('what is deleted does not come again from the archive', async () => {
		const id = await add('deleted');
		const goBack = await rememberRedis();
		await finishAll(given.client);
		await untilArchived(given.queue, 2);
		await goBack();
		expect(await given.queue.delete(id)).toBe(true);
		await moveDue(given.client.store, () => true);
		expect(await statuses()).toEqual(['first completed']);
		expect([(await archive.outcomes()).length, await blocks('deleted')]).toEqual([1, false]);
	});

	test('what is added hides none of the archived ones whose places it takes', async () => {
		const addMany = async () => {
			await given.queue.create(Array.from({ length: 600 }, (_, value) => ({ value })));
			await finishAll(given.client);
		};
		const goBack = await rememberRedis();
		await addMany();
		await untilArchived(given.queue, 601);
		await goBack();
		await addMany();
		await moveDue(given.client.store, () => true);
		const { resources } = await given.queue.peek({ includeFinished: true });
		expect([resources.length, new Set(resources.map(({ id }) => id)).size]).toEqual([1201, 1201]);
	});
});

test('a backup from before there was an archive finds it again on an empty Redis', async () => {
	const address = { namespace: `${given.namespace} before` };
	const plain = await given.connect('Plain', { ...address, ...NO_ARCHIVE });
	await plain.createQueue(WORK, { archiveAfterMs: 0 });
	await plain.queue(WORK).create([{ value: 'first' }]);
	await backUpNamespace(plain, backup());
	const host = await given.connect('Host', address);
	await plain.queue(WORK).create([{ value: 'second' }]);
	await finishAll(plain);
	await untilArchived(host.queue(WORK), 2);
	await Promise.all([host.close(), plain.close()]);
	await given.redis.del(await given.redis.keys('*before*'));

	const restorer = await given.connect('Restore', address, false);
	expect(await restoreNamespace(restorer, backup(), {})).toMatchObject({
		resources: 0,
		archived: 2,
	});
	expect(await statuses(restorer.queue(WORK))).toEqual(['first completed', 'second completed']);
});

test('a restore that could not reach the archived resources is refused before it changes anything', async () => {
	await liveOn(() => backUpNamespace(given.client, backup()));
	const before = await statuses();
	const restoreWith = async (settings: object) =>
		restoreNamespace(await given.connect('Restore', settings, false), backup(), { replace: true });
	await expect(restoreWith(NO_ARCHIVE)).rejects.toEqual(
		refused('archiveNotSet', 'RESOURCE_QUEUE_ARCHIVE_URL'),
	);
	await expect(restoreWith({ namespace: 'other' })).rejects.toEqual(
		refused('invalidInput', 'under that name'),
	);
	await expect(restoreWith({ archive: { url: await archive.newDatabase() } })).rejects.toEqual(
		refused('archiveError'),
	);
	expect(await statuses()).toEqual(before);
});

test('check says what it has covered, and finds rows that are gone; reconcile mends that', async () => {
	const [id] = [await add('a'), await add('b')];
	await finishAll(given.client);
	await untilArchived(given.queue, 2);
	const findings = async (client = given.client) => {
		const lines = [];
		for await (const finding of checkHealth(client)) lines.push(finding.join(' '));
		return lines.join('\n');
	};
	expect(await findings()).toMatch(/ok Archive: 2 resources at .*, and Redis agrees/);
	expect(await findings(await given.connect('Plain', NO_ARCHIVE))).toMatch(
		/Not checked: the archive/,
	);

	await archive.sql('DELETE FROM resource_queue.resources WHERE id = $1', [id]);
	expect(await findings()).toMatch(
		/PROBLEM Q1 counts 2 completed.*has 1 and 0[^]*blocks 1 references/,
	);
	expect(await reconcileNamespace(given.client, {})).toMatchObject({ archived: 1 });
	expect([await blocks('a'), await blocks('b')]).toEqual([false, true]);
});

test('an archive that is lost for good can be replaced', async () => {
	await add('lost');
	await finishAll(given.client);
	await untilArchived(given.queue, 1);
	await given.client.close();
	given.client = await given.connect('New', { archive: { url: await archive.newDatabase() } });
	given.queue = given.client.queue(WORK);
	await expect(reconcileNamespace(given.client, {})).rejects.toEqual(
		refused('archiveError', '--replace'),
	);
	await reconcileNamespace(given.client, { replace: true });
	expect(await blocks('lost')).toBe(false);
	await finishAll(given.client);
	await untilArchived(given.queue, 1);
});
