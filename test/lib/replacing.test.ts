// What Create does if the reference exists.
import type { NewResource } from '../../lib';
import { inAYear, refused, useQueues, values, WORK } from './setup';

const given = useQueues();
const put = async (
	ifExists: NewResource['ifExists'],
	value: unknown,
	more: Partial<NewResource> = {},
) => (await given.queue.create([{ value, reference: 'A', ifExists, ...more }]))[0];
const everything = async () => (await given.person().peek({ includeFinished: true })).resources;
const states = async () => (await everything()).map(({ value, status }) => `${value} ${status}`);

async function takeOne() {
	const run = await given.run();
	const [resource] = await run.getNext(WORK);
	return { run, resource };
}
async function workOne(close: 'complete' | 'fail' = 'complete') {
	const { run, resource } = await takeOne();
	await run[close](resource);
	return resource;
}

describe('add again', () => {
	test('adds all of a second night, but nothing that is still open', async () => {
		const rows = Array.from({ length: 500 }, (_, value) => ({
			value,
			reference: value,
			ifExists: 'addAgain' as const,
		}));
		const added = async () =>
			(await given.queue.create(rows)).filter(({ created }) => created).length;
		expect([await added(), await added()]).toEqual([500, 0]);
		const run = await given.run();
		await Promise.all((await run.getNext(WORK, { count: 400 })).map((each) => run.complete(each)));
		expect(await added()).toBe(400);
		expect(await given.queue.counts()).toMatchObject({ ready: 500, completed: 400 });
	});

	test('leaves the reference in use while any resource with it has not failed', async () => {
		const first = await put('addAgain', 1);
		await workOne();
		await put('addAgain', 2);
		await workOne('fail');
		expect(await put('skip', 3)).toEqual({ id: first.id, created: false });
		await given.queue.delete(first.id);
		expect((await put('skip', 3)).created).toBe(true);
	});

	test('does not add what it skipped when a Create is repeated after the work is done', async () => {
		const repeat = () =>
			given.queue.create(
				[1, 2].map((value) => ({ value, reference: 'A', ifExists: 'addAgain' })),
				{ key: 'k', positions: [0, 1] },
			);
		const first = await repeat();
		await workOne();
		expect(await repeat()).toEqual(first);
		expect(await states()).toEqual(['1 completed']);
	});

	test('lets the newest go back to the queue, and no older one', async () => {
		const first = await put('addAgain', 1);
		await workOne();
		const second = await put('addAgain', 2);
		await workOne('fail');
		await given.queue.retry(second.id);
		await expect(given.person().requeue(first.id)).rejects.toEqual(
			refused('referenceReused', second.id),
		);
		expect(await states()).toEqual(['1 completed', '2 new']);
	});
});

describe('replace', () => {
	test('gives a waiting resource all the new data, and keeps its ID and its place', async () => {
		const files = [{ fileName: 'old.txt', data: Buffer.from('old') }];
		const { id } = await put('replace', 1, {
			tags: ['old'],
			group: 'g',
			notBefore: inAYear(),
			files,
		});
		await given.add({ value: 'later' });
		expect(await put('replace', 2, { tags: ['new'] })).toEqual({
			id,
			created: false,
			replaced: true,
		});
		expect(await given.look({ id })).toMatchObject({
			tags: ['new'],
			group: null,
			notBefore: null,
			files: [],
		});
		expect((await given.queue.history(id)).map(({ event }) => event)).toEqual([
			'created',
			'replaced',
		]);
		expect(values(await (await given.run()).getNext(WORK, { count: 5 }))).toEqual([2, 'later']);
	});

	test('gives one that awaits a retry all its attempts, at once', async () => {
		await given.queue.update({ retryDelayMs: 3_600_000 });
		await put('replace', 'bad');
		const { run, resource } = await takeOne();
		await run.end({ outcome: 'failed' });
		await put('replace', 'good');
		const { id, version } = resource;
		const retake = (await given.run()).retake(run.id, [
			{ id, version, queue: WORK, taken: 'getNext' },
		]);
		await expect(retake).rejects.toEqual(refused('conflict', 'a new value'));
		expect((await takeOne()).resource).toMatchObject({
			id,
			value: 'good',
			attempt: 1,
			attemptsLeft: 3,
			reason: null,
		});
	});

	test('lets the last of a list win, with its files or its lack of them', async () => {
		const withFile = (text: string) => ({ files: [{ data: Buffer.from(text) }] });
		const list = (reference: string, ...all: object[]) =>
			all.map((more, value) => ({ value, reference, ifExists: 'replace' as const, ...more }));
		const outcomes = await given.queue.create([
			...list('A', withFile('a'), {}),
			...list('B', withFile('b'), {}, withFile('c')),
		]);
		expect(values(await everything())).toEqual([1, 2]);
		expect(await given.queue.files(outcomes[0].id)).toEqual([]);
		expect(String((await given.queue.files(outcomes[2].id))[0].data)).toBe('c');
	});

	test('leaves one follow-up with the newest data, which waits through retries', async () => {
		await put('replace', 1);
		const { run, resource } = await takeOne();
		const followUp = await put('replace', 2, { priority: 9 });
		expect(followUp).toMatchObject({ created: true, followUp: true });
		expect(await put('replace', 3, { priority: 9 })).toEqual({
			id: followUp.id,
			created: false,
			replaced: true,
		});
		expect((await takeOne()).resource).toBeUndefined();
		await run.fail(resource, { retry: true });
		expect((await workOne()).value).toBe(1);
		expect((await workOne()).value).toBe(3);
	});

	test.each(['fail', 'delete'] as const)(
		'lets the follow-up go when the first ends by %s',
		async (how) => {
			await put('replace', 1);
			const { run, resource } = await takeOne();
			await put('replace', 2);
			await (how === 'fail' ? run.fail(resource) : run.queue(WORK).delete(resource.id));
			expect((await takeOne()).resource.value).toBe(2);
		},
	);

	test('changes nothing that a run has read or a person has locked', async () => {
		const read = await put('replace', 1);
		await (await given.run()).getById(WORK, read.id, { locks: { read: false, write: false } });
		const locked = await put('replace', 2);
		await given.person().edit(locked.id, { locks: { write: inAYear() } });
		expect(await put('replace', 3)).toMatchObject({ followUp: true });
		expect(values(await everything())).toEqual([1, 2, 3]);
	});

	test.each(['unlock', 'postpone'] as const)(
		'lets no run close data that came after its %s, until it gets it again',
		async (how) => {
			await put('replace', 1);
			const { run, resource } = await takeOne();
			await (how === 'unlock'
				? run.unlock(resource)
				: run.postpone(resource, { until: inAYear() }));
			await put('replace', 2);
			await put('replace', 3);
			await expect(run.complete(resource)).rejects.toEqual(refused('conflict', 'a new value'));
			await run.getNext(WORK);
			await run.unlock(resource);
			await run.complete(resource);
			expect(await states()).toEqual(['3 completed']);
		},
	);

	test('is done once when a Create is repeated, and answers the same', async () => {
		await put('replace', 1);
		await takeOne();
		const repeat = () =>
			given.queue.create(
				[2, 3].map((value) => ({ value, reference: 'A', ifExists: 'replace' })),
				{ key: 'k', positions: [0, 1] },
			);
		const first = await repeat();
		await put('replace', 4);
		expect(await repeat()).toEqual(first);
		expect(first).toMatchObject([{ followUp: true }, { replaced: true }]);
		expect(values(await everything())).toEqual([1, 4]);
	});

	test('has one entry in the audit log for a whole list', async () => {
		const rows = Array.from({ length: 100 }, (_, value) => ({
			value,
			reference: value,
			ifExists: 'replace' as const,
		}));
		await given.queue.create(rows.slice(30));
		await given.person().create(rows);
		const entries = (await given.client.readAudit()).filter(({ action }) =>
			action.startsWith('resources.'),
		);
		expect(entries.map(({ action, details }) => [action, details.count]).sort()).toEqual([
			['resources.create', 30],
			['resources.replace', 70],
		]);
	});

	test('needs a reference', async () => {
		await expect(put('replace', 1, { reference: ' ' })).rejects.toEqual(
			refused('invalidInput', 'has no reference'),
		);
	});
});

test.each(['replace', 'addAgain'] as const)(
	'with %s, the newest data goes last when several failed nights are put back',
	async (ifExists) => {
		const run = await given.run();
		for (const value of [1, 2, 3]) {
			await given.add({ value, reference: 'row', ifExists });
			await run.fail((await run.getNext(WORK))[0]);
		}
		await given.person().requeueWhere({ conditions: [{ field: 'status', value: 'failed' }] });
		const worked = [];
		for (let next; (next = (await run.getNext(WORK))[0]); await run.complete(next))
			worked.push(next.value);
		expect(worked).toEqual([1, 2, 3]);
	},
);
