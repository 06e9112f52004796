import { takeTurn } from '../../lib/store/archive/turn';
import { refused, WORK } from '../lib/setup';
import { waitFor } from '../support/wait';
import {
	finishAll,
	KEY,
	NEW_KEY,
	NO_ARCHIVE,
	NO_KEY,
	untilArchived,
	untilRewritten,
	useArchive,
} from './setup';

const { given } = useArchive({ encryptionKey: KEY });
const BOTH = { encryptionKey: NEW_KEY, previousEncryptionKey: KEY };

describe('a client that can ask for new keys', () => {
	test('adds under the new key, and its run is still to blame for a failure', async () => {
		given.client.connection.takeKeysFrom(async () => [BOTH]);
		const run = await given.run();
		await untilRewritten(await given.connect('New', BOTH, true));
		const [{ id }] = await run.queue(WORK).create([{ value: 'secret' }]);
		await run.getNext(WORK);
		await run.end({ outcome: 'failed', reason: 'No stock' });
		const reader = await given.connect('Later', { encryptionKey: NEW_KEY });
		expect(await reader.queue(WORK).peekById(id)).toMatchObject({ value: 'secret', attempt: 2 });
	});

	test.each(['before its first page', 'after its last page'])(
		'stores all of a large Split under a key that comes %s',
		async (when) => {
			const { store, connection } = given.client;
			connection.takeKeysFrom(async () => [BOTH]);
			const [run, send] = [await given.run(), store.transport.call.bind(store.transport)];
			await connection.background.close();
			let isChanged = false;
			store.transport.call = async (script, request, options) => {
				const isNow = when.startsWith('before') ? request.page : request.handOff?.staged;
				if (isNow && !isChanged) {
					isChanged = true;
					await untilRewritten(await given.connect('New', BOTH));
				}
				return send(script, request, options);
			};
			const files = [{ fileName: 'scan.pdf', data: Buffer.from('secret') }];
			const resources = Array.from({ length: 600 }, (_, value) => ({ value, files }));
			const parent = { queue: WORK, value: 'whole' };
			await run.split(null, { parent, children: [{ queue: WORK, resources }] });

			const reader = await given.connect('Later', { encryptionKey: NEW_KEY });
			const found = (await reader.queue(WORK).peek()).resources;
			expect([isChanged, found.length]).toEqual([true, 601]);
			expect(found.filter(({ damaged }) => damaged).length).toBe(0);
		},
	);

	test('does the rewriting, even if it began with no key', async () => {
		const plain = { namespace: 'plain', ...NO_KEY, ...NO_ARCHIVE };
		const client = await given.connect('Old', plain);
		client.connection.takeKeysFrom(async () => [{ encryptionKey: KEY }]);
		await client.createQueue(WORK);
		await client.queue(WORK).create([{ value: 'secret' }]);
		await (await given.connect('Brief', { ...plain, encryptionKey: KEY }, false)).listQueues();
		await untilRewritten(client);
		expect(await given.redis.hvals('rq:{plain}:Q1:values')).toEqual([expect.stringMatching(/^!/)]);
	});

	test('keeps its own, and finishes its work, if those that it is offered do not fit', async () => {
		const wrong = { encryptionKey: 'a key with a typing error', previousEncryptionKey: KEY };
		given.client.connection.takeKeysFrom(async () => [wrong, { encryptionKey: NEW_KEY }]);
		await given.queue.update({ archiveAfterMs: 3_600_000 });
		await given.add();
		const run = await given.run();
		const [taken] = await run.getNext(WORK);
		const host = await given.connect('New', BOTH);
		await expect(given.add()).rejects.toEqual(refused('encryptionKey'));
		expect((await run.complete(taken)).resource.status).toBe('completed');
		given.client = host;
	});

	test('does not end under the new key a move that it began under the old', async () => {
		const { store, connection } = await given.connect('Mover', {}, false);
		connection.takeKeysFrom(async () => [BOTH]);
		const changeKey = async () => {
			// One that takes part could begin a turn of its own before this one ends.
			given.client = await given.connect('New', BOTH, false);
			await given.client.listQueues();
			await store.ping();
			expect(connection.takenKeys).toEqual(BOTH);
			return { ids: [], digests: [], more: false };
		};
		await given.add();
		await finishAll(given.client);
		await untilArchived(given.queue, 1);
		await expect(
			takeTurn(store, await store.catalog.resolve(WORK), changeKey, { moves: true }),
		).rejects.toEqual(refused('encryptionKey'));
	});
});

test('a host that has lost the key leaves the moving to those that have it', async () => {
	await given.add();
	await finishAll(given.client);
	await untilArchived(given.queue, 1);
	const host = await given.connect('New', BOTH, false);
	await host.queue(WORK).create([{ value: 'second' }]);
	await waitFor(() => given.client.connection.background.jobs.size === 0);
	await finishAll(host);
	await given.connect('Mover', BOTH);
	await untilArchived(host.queue(WORK), 2);
	await untilRewritten(host);
});
