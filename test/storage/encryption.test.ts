import { connect } from '../../lib';
import { rewriteStored } from '../../lib/store/encryption/rewrite';
import { refused, useQueues, values, WORK } from '../lib/setup';
import { waitFor } from '../support/wait';
import { finishAll, KEY, NEW_KEY, NO_KEY, untilRewritten } from './setup';

const given = useQueues(() => ({ encryptionKey: KEY }));
const BOTH = { encryptionKey: NEW_KEY, previousEncryptionKey: KEY };
const file = { fileName: 'scan.pdf', data: Buffer.from([0, 255, 1, 2]) };
const keyOf = (name: string) => `${given.client.store.keys.prefix}Q1:${name}`;

async function alter(name: string, id: string, at = 30) {
	const stored = (await given.redis.hgetBuffer(keyOf(name), id))!;
	stored[at] = stored[at] === 65 ? 66 : 65;
	await given.redis.hset(keyOf(name), id, stored);
}

test('values, results, files and texts come back as given, and equal values are not stored alike', async () => {
	const value = { list: [], none: null, text: '😀 ⟦x⟧ \0' };
	const made = await given.queue.create([{ value, files: [file] }, { value }]);
	expect(new Set(await given.redis.hvals(keyOf('values'))).size).toBe(2);
	const run = await given.run();
	const [first, second] = await run.getNext(WORK, { count: 2 });
	expect((await run.reportProgress(first, { text: 'Page "1"' })).progress).toEqual({
		text: 'Page "1"',
	});
	await run.complete(first, { result: [null] });
	await run.fail(second, { reason: 'No\nstock' });
	expect(await given.look(made[0])).toMatchObject({
		value,
		result: [null],
		files: [{ fileName: 'scan.pdf' }],
	});
	expect((await given.queue.files(made[0].id))[0].data).toEqual(file.data);
	expect((await given.queue.history(second.id)).at(-1)!.reason).toBe('No\nstock');
	expect(
		await given.queue.count({
			conditions: [{ field: 'value', path: 'text', operator: 'contains', value: '😀' }],
		}),
	).toBe(2);
});

test('equal reasons are counted together', async () => {
	await given.queue.create(Array.from({ length: 1100 }, (_, value) => ({ value })));
	await finishAll(given.client, () => true);
	expect((await given.queue.statistics()).failureReasons).toEqual([
		{ reason: 'No stock', count: 1100 },
	]);
});

test('a value that is saved as it was is no correction, and takes the resource from nobody', async () => {
	const ref = await given.add({ value: { amount: 5 } });
	const run = await given.run();
	await run.getNext(WORK);
	expect((await given.person().edit(ref.id, { value: { amount: 5 } })).takenBy).toBe(run.id);
	await run.requestReview(ref, { note: 'Too much?' });
	const decided = await given
		.person()
		.review(ref.id, { decision: 'rejected', value: { amount: 5 }, comment: 'Yes' });
	expect(decided).toMatchObject({
		reason: 'Rejected by Operator: Yes',
		review: { note: 'Too much?', comment: 'Yes' },
	});
	expect((await given.queue.history(ref.id)).filter(({ event }) => event === 'rejected')).toEqual([
		expect.not.objectContaining({ fields: ['value'] }),
	]);
});

test.each([
	['no key', NO_KEY, 'has no encryption key'],
	['a wrong key', { encryptionKey: NEW_KEY }, 'another key'],
])(
	'a host with %s can neither add nor take work, and costs no attempt',
	async (_, settings, words) => {
		const ref = await given.add();
		const before = await given.look(ref);
		const host = await given.connect('Other', settings);
		const [queue, run] = [host.queue(WORK), await host.startRun()];
		const calls = [
			() => host.connection.check(),
			() => queue.create([{ value: 'plain' }]),
			() => run.getNext(WORK),
			() => run.getById(WORK, ref.id),
			() => run.getMany(WORK),
			() => run.modify(ref, { value: 'plain' }),
			() => run.fail(ref, { reason: 'plain' }),
			() => host.asPerson('P').queue(WORK).edit(ref.id, { value: 'plain' }),
			() => queue.peek(),
			() => queue.peekById(ref.id),
		];
		for (const call of calls) await expect(call()).rejects.toEqual(refused('encryptionKey', words));
		await run.end({ outcome: 'failed', reason: 'plain' });
		const errors: unknown[] = [];
		const worker = queue.work(() => 'plain', { onError: (error) => errors.push(error) });
		await waitFor(() => errors.length > 0);
		await worker.close();
		expect(await given.look(ref)).toEqual(before);
		expect((await queue.counts()).total).toBe(1);
	},
);

test('a parked run that goes on with no key costs no attempt', async () => {
	const ref = await given.add();
	const { id } = await given.longRun();
	await given.client.joinRun(id).getNext(WORK);
	const run = (await given.connect('Other', NO_KEY)).joinRun(id);
	await expect(run.complete(ref, { result: 'plain' })).rejects.toEqual(refused('encryptionKey'));
	await run.end({ outcome: 'failed', reason: 'plain' });
	expect(await given.look(ref)).toMatchObject({ status: 'new', attempt: 1, reason: null });
});

test('a key that is too short, or only a previous one, is refused without repeating it', async () => {
	for (const settings of [
		{ encryptionKey: 'hunter2' },
		{ previousEncryptionKey: 'hunter2'.repeat(3) },
	]) {
		const { message } = await connect({ url: given.server.url, ...settings }).catch(
			(error) => error,
		);
		expect(message).toMatch(/encryptionKey must/);
		expect(message).not.toContain('hunter2');
	}
});

describe('altered ciphertext', () => {
	test.each([0, 3, 30])(
		'at byte %i fails that resource by name, and the others are worked on',
		async (at) => {
			const [bad] = await given.queue.create([{ value: 1 }, { value: 2 }, { value: 3 }]);
			await alter('values', bad.id, at);
			await expect(given.queue.peekById(bad.id)).rejects.toEqual(refused('damaged', bad.id));
			expect((await given.queue.peek()).resources.map(({ damaged }) => damaged)).toEqual([
				expect.stringContaining(bad.id),
				undefined,
				undefined,
			]);
			expect(
				await given.queue.tally({ conditions: [{ field: 'value', operator: 'isEmpty' }] }),
			).toEqual({ count: 0, notCompared: 1 });

			const run = await given.run();
			expect(values(await run.getNext(WORK))).toEqual([2]);
			expect(await given.look(bad)).toMatchObject({
				status: 'failed',
				failureKind: 'system',
				reason: expect.stringContaining(bad.id),
			});
			await given.person().edit(bad.id, { value: 'mended', status: 'new' });
			expect(values(await run.getNext(WORK))).toEqual(['mended']);
		},
	);

	test("never reaches a worker's handler", async () => {
		const [bad] = await given.queue.create([{ value: 1 }, { value: 2 }]);
		await alter('values', bad.id);
		const seen: unknown[] = [];
		given.queue.work(({ value }) => void seen.push(value));
		await waitFor(async () => (await given.queue.counts()).completed === 1);
		expect([seen, (await given.look(bad)).status]).toEqual([[2], 'failed']);
	});

	test('in a file is an error that names the resource', async () => {
		const { id } = await given.add({ files: [file] });
		await alter('files', id);
		await expect(given.queue.files(id)).rejects.toEqual(refused('damaged', id));
	});

	test('includes what another namespace has encrypted with the same key', async () => {
		const other = await given.connect('Other', { namespace: 'other' });
		await other.createQueue(WORK);
		await other.queue(WORK).create([{ value: 'theirs' }]);
		const { id } = await given.add();
		const [theirs] = await given.redis.hvals('rq:{other}:Q1:values');
		await given.redis.hset(keyOf('values'), id, theirs);
		await expect(given.queue.peekById(id)).rejects.toEqual(refused('damaged', id));
	});

	test('does not hold up a change of key', async () => {
		const [bad] = await given.queue.create([{ value: 1 }, { value: 2 }]);
		await alter('values', bad.id);
		const host = await given.connect('New', BOTH);
		await untilRewritten(host);
		expect(values((await host.queue(WORK).peek()).resources)).toEqual([null, 2]);
	});
});

describe('a change of key', () => {
	const newOnly = async () =>
		(await given.connect('Later', { encryptionKey: NEW_KEY })).queue(WORK);

	test('lets a run under the previous key finish what it has, and then shuts that key out', async () => {
		const next = await given.makeQueue('Next');
		await given.queue.create([{ value: 1 }, { value: 2 }]);
		const run = await given.run();
		const [held] = await run.getNext(WORK);
		const host = await given.connect('New', BOTH);
		await waitFor(async () => (await host.storage()).encryption.rewriting!.done === 1);
		expect(await rewriteStored(host.store, () => true)).toBe(false);
		await expect((await newOnly()).peek({ reverse: true, limit: 2 })).rejects.toEqual(
			refused('encryptionKey', 'lacks the one'),
		);
		await expect(given.queue.create([{ value: 3 }])).rejects.toEqual(refused('encryptionKey'));
		await expect(run.getNext(WORK)).rejects.toEqual(refused('encryptionKey'));
		const third = await given.connect('Third', {
			encryptionKey: `${KEY} 3`,
			previousEncryptionKey: NEW_KEY,
		});
		await expect(third.connection.check()).rejects.toEqual(
			refused('encryptionKey', 'cannot be changed again'),
		);

		await run.modify(held, { value: 'changed' });
		await run.complete(held, {
			result: 'late',
			handOff: [{ queue: next.name, resources: [{ value: 'on' }] }],
		});
		await untilRewritten(host);
		const later = await given.connect('Later', { encryptionKey: NEW_KEY });
		expect(await later.queue(WORK).peekById(held.id)).toMatchObject({
			value: 'changed',
			result: 'late',
		});
		expect(values((await later.queue('Next').peek()).resources)).toEqual(['on']);
	});

	test('misses nothing that is copied, reordered or added while it goes on', async () => {
		await given.makeQueue('Failed');
		await given.queue.update({ failedQueue: 'Failed' });
		const made = await given.queue.create(Array.from({ length: 1000 }, (_, value) => ({ value })));
		const host = await given.connect('New', BOTH, false);
		const [person, run] = [host.asPerson('P').queue(WORK), await host.startRun()];
		for (let at = 999; !(await rewriteStored(host.store, () => false)); at -= 2) {
			if (at < 985) continue;
			await person.edit(made[at].id, { priority: 5 });
			await run.fail({ id: made[at - 1].id, queue: WORK }, { reason: 'No' });
			await person.delete(made[at - 1].id);
		}
		const later = await given.connect('Later', { encryptionKey: NEW_KEY });
		const pages = await Promise.all(
			[WORK, 'Failed'].map((name) => later.queue(name).peek({ limit: 1000 })),
		);
		expect(pages[1].resources.length).toBeGreaterThan(3);
		expect(values(pages.flatMap(({ resources }) => resources)).sort()).toEqual(
			made.map((_, at) => at).sort(),
		);
	});

	test('changes nothing else about a resource', async () => {
		const ref = await given.add({
			files: [file],
			tags: ['a'],
			group: 'g/1',
			dueBy: new Date(4e12),
		});
		const run = await given.run();
		await run.fail((await run.getNext(WORK))[0], { reason: 'Once', retry: true });
		await run.end();
		const read = (queue = given.queue) =>
			Promise.all([
				queue.peekById(ref.id),
				queue.history(ref.id),
				queue.files(ref.id),
				queue.statistics().then(({ failureReasons }) => failureReasons),
			]);
		const before = await read();
		await untilRewritten(await given.connect('New', BOTH));
		expect(await read(await newOnly())).toEqual(before);
	});

	test('is not begun by a client that only checks its settings', async () => {
		await given.add();
		await (await given.connect('Check', BOTH, false)).connection.check();
		await given.add();
	});
});
