import { QueueError } from '../../lib';
import { refused, useQueues, WORK } from './setup';

const given = useQueues();
const MIB = 1024 * 1024;
const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
const tags = (count, length = 3) =>
	Array.from({ length: count }, (_, index) => String(index).padEnd(length, 'x'));
const file = (bytes) => ({ data: Buffer.alloc(bytes) });

test.each([
	[
		'the size of a value',
		{ value: 'x'.repeat(MIB - 2) },
		{ value: 'x'.repeat(MIB - 1) },
		{ value: 'x'.repeat(200 * MIB) },
		'1 MiB',
	],
	[
		'the bytes of a value',
		{ value: 'é'.repeat(MIB / 2 - 1) },
		{ value: 'é'.repeat(MIB / 2) },
		{ value: new Array(1e9) },
		'1 MiB',
	],
	['depth', { value: nested(64) }, { value: nested(65) }, { value: nested(100_000) }, '64 levels'],
	[
		'files',
		{ files: [file(8 * MIB), file(8 * MIB)] },
		{ files: [file(8 * MIB), file(8 * MIB + 1)] },
		{ files: [file(200 * MIB)] },
		'16 MiB',
	],
	[
		'the number of tags',
		{ tags: tags(50) },
		{ tags: tags(51) },
		{ tags: tags(200_000) },
		'50 tags',
	],
	[
		'the length of a tag',
		{ tags: tags(1, 128) },
		{ tags: tags(1, 129) },
		{ tags: tags(1, 20 * MIB) },
		'128 characters',
	],
	[
		'a reference',
		{ reference: '🙂'.repeat(512) },
		{ reference: 'x'.repeat(513) },
		{ reference: 'x'.repeat(20 * MIB) },
		'512 characters',
	],
])(
	'the limit on %s holds exactly, and nothing is half written',
	async (_name, atLimit, justOver, farOver, limit) => {
		for (const over of [justOver, farOver]) {
			const error = await given.queue
				.create([{ value: 1 }, { value: 1, ...over }])
				.catch((thrown) => thrown);
			expect(error).toEqual(refused('limitExceeded', new RegExp(`^Item 2: .*${limit}`)));
			expect(error.message.length).toBeLessThan(300);
		}
		expect((await given.queue.counts()).total).toBe(0);
		await given.add(atLimit);
		expect((await given.queue.counts()).total).toBe(1);
	},
);

test('an oversized result or change leaves the resource as it was', async () => {
	const resource = await given.add({ value: { a: 'x'.repeat(0.6 * MIB) }, tags: tags(50) });
	const run = await given.run();
	const [before] = await run.getNext(WORK);
	await expect(run.complete(resource, { result: 'x'.repeat(MIB) })).rejects.toEqual(
		refused('limitExceeded', 'result'),
	);
	await expect(
		run.modify(resource, { value: { b: 'x'.repeat(0.6 * MIB) }, merge: true }),
	).rejects.toEqual(refused('limitExceeded'));
	await expect(run.modify(resource, { addTags: ['one more'] })).rejects.toEqual(
		refused('limitExceeded'),
	);
	expect((await given.look(resource)).version).toBe(before.version);
});

test('a long reason is shortened, not refused', async () => {
	const { resource } = await (
		await given.run()
	).fail(await given.add(), { reason: '🙂'.repeat(100_000) });
	expect(resource.reason).toHaveLength(2000);
});

const circular = { self: {} };
circular.self = circular;

test.each([
	[{ priority: 1.5 }, /"priority" must be a whole number from 0 to 1,000,000, but it is 1.5/],
	[{ priority: 'high' }, /"priority" must be a whole number.*"high"/],
	[{ priority: -1 }, /"priority"/],
	[{ reference: 2 ** 60 }, /"reference" must be text/],
	[{ reference: {} }, /"reference" must be text/],
	[{ tags: 'eu' }, /"tags" must be a list/],
	[{ notBefore: '2030-01-01 10:00' }, /"notBefore" must be a date with a time zone/],
	[{ dueBy: new Date(NaN) }, /"dueBy" must be a date/],
	[{ prority: 1 }, /Unknown field "prority"/],
	[{ value: undefined }, /value is missing/],
	[{ value: { a: NaN } }, /NaN/],
	[{ value: new Map() }, /Map/],
	[{ value: circular }, /contain itself/],
])('bad input %# names its cause', async (input, message) => {
	await expect(given.add(input)).rejects.toThrow(message);
});

test('createEach adds the good entries and returns the errors in place', async () => {
	const outcomes = await given.queue.createEach([
		{ value: 1 },
		{ value: 2, priority: 0.5 },
		null,
		{ value: 3 },
	]);
	expect(
		outcomes.map((outcome) => (outcome instanceof QueueError ? outcome.index : outcome.id)),
	).toEqual([expect.stringMatching(/^Q1-1-/), 1, 2, expect.stringMatching(/^Q1-2-/)]);
	expect(await given.queue.create([])).toEqual([]);
});
