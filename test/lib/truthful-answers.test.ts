// Searches, repeated calls and Unlock report what is so.
import { inAYear, refused, useQueues, values, WORK } from './setup';

const given = useQueues();
const addAll = (...list: unknown[]) => given.queue.create(list.map((value) => ({ value })));
const where = (path: string, operator: string, value?: unknown, more = {}) =>
	({ conditions: [{ field: 'value', path, operator, value }], ...more }) as never;

test('a peek sees what is taken, and counts what a named read lock withholds', async () => {
	const [, locked] = await addAll({ amount: 25_000 }, { amount: 30_000 }, { amount: 5 });
	const run = await given.run();
	await run.getNext(WORK);
	await run.getById(WORK, locked.id);
	const large = where('amount', 'gt', 10_000);
	expect(await given.queue.tally(large)).toEqual({ count: 1, withheld: 1 });
	const page = await given.queue.peek();
	expect([values(page.resources), page.withheld]).toEqual([
		[{ amount: 25_000 }, null, { amount: 5 }],
		1,
	]);
	expect(await (await given.run()).getMany(WORK, { where: large })).toEqual([]);
});

test.each([
	'country',
	' Country ',
	'value.country',
	'value["country"]',
	"value['Ship to'].LAND",
	'["Ship to"].land',
	'No. 1',
])('the field %s is found', async (path) => {
	await addAll(
		...['DE', 'FR'].map((land) => ({ country: land, 'Ship to': { land }, 'no. 1': land })),
	);
	expect((await given.queue.deleteWhere(where(path, 'neq', 'DE'))).done).toBe(1);
	expect((await given.queue.peek()).resources).toMatchObject([{ value: { country: 'DE' } }]);
});

test('a field that is itself called "value" wins over the dragged spelling', async () => {
	await addAll({ value: { n: 1 }, n: 2 }, { n: 3 });
	expect(await given.queue.count(where('value.n', 'eq', 1))).toBe(1);
	expect(await given.queue.count(where('value', 'isEmpty'))).toBe(1);
});

test.each([
	['neq', 'DE'],
	['isEmpty', undefined],
	['eq', null],
])('no bulk change is made by "%s" on a field that no resource has', async (operator, value) => {
	const misspelt = where('contry', operator, value);
	expect((await given.queue.deleteWhere(misspelt)).done).toBe(0);
	await addAll({ country: 'DE' }, { country: 'FR' });
	const person = given.person();
	for (const action of ['deleteWhere', 'clear', 'requeueWhere', 'releaseWhere'] as const)
		await expect(person[action](misspelt)).rejects.toEqual(
			refused('invalidInput', /"contry".*has "country"/),
		);
	expect((await given.queue.counts()).total).toBe(2);
});

test('greater and less compare numbers and dates, and report all else', async () => {
	await addAll(...[9, '10', 200, '12,000.50', 'n/a', null, '2030-01-01'].map((n) => ({ n })), {});
	expect(await given.queue.tally(where('n', 'gt', '9'))).toEqual({ count: 3, notCompared: 4 });
	expect(await given.queue.tally(where('n', 'gt', '2029-12-31'))).toEqual({
		count: 1,
		notCompared: 7,
	});
	for (const text of ['abc', '1,00,0', '31.02.2030', ''])
		await expect(given.queue.count(where('n', 'gt', text))).rejects.toThrow(
			/must be a number.*or a date/,
		);
});

test('a date with no zone is read in the zone of the search', async () => {
	await addAll(
		'2030-01-31 09:00',
		'2030/01/31 10:30:00',
		'2030-01-31T09:30:00Z',
		'2030-01-31T10:30+02:00',
	);
	const after = (date: string) => where('', 'gt', date, { timeZone: 'Europe/Berlin' });
	for (const date of ['2030-01-31 10:00', '2030-01-31T09:00:00Z'])
		expect(values((await given.queue.peek({ where: after(date) })).resources)).toEqual([
			'2030/01/31 10:30:00',
			'2030-01-31T09:30:00Z',
		]);
});

test("Unlock refuses an earlier run's dated lock, and names its holder", async () => {
	const resource = await given.add();
	const earlier = await given.run('Month end');
	await earlier.getById(WORK, resource.id, { locks: { write: inAYear() } });
	await earlier.end();
	const run = await given.run();
	await expect(run.unlock(resource)).rejects.toEqual(
		refused('locked', /"Month end" until.*console/),
	);
	expect((await run.unlock(resource, { lock: 'read' })).locks.write).not.toBeNull();
});

test('a repeated close makes each different hand-off once, and stores a result that was missing', async () => {
	const [next, parent, run] = [await given.makeQueue('Next'), await given.add(), await given.run()];
	const line = (value: string) => ({ handOff: [{ queue: 'Next', resources: [{ value }] }] });
	for (const value of ['a', 'b', 'a']) await run.complete(parent, line(value));
	await next.update({ maxAttempts: 7 });
	await run.complete(parent, line('b'));
	await run.complete(parent, { ...line('b'), handOffScope: 'next pass' });
	expect(values((await next.peek()).resources)).toEqual(['a', 'b', 'b']);

	for (const result of ['late', 'later']) await run.complete(parent, { result });
	expect((await given.look(parent)).result).toBe('late');
});

test('only one run hands off from a resource, and a time worked out anew makes no second hand-off', async () => {
	const [next, parent] = [await given.makeQueue('Next'), await given.add()];
	const [run, other] = [await given.run(), await given.run()];
	const line = (value: string, dueBy: number) => ({
		handOff: [{ queue: 'Next', resources: [{ value, dueBy }] }],
	});
	await run.complete(parent, line('a', 4e12));
	await run.complete(parent, line('a', 5e12));
	expect((await other.complete(parent, line('a', 4e12))).handedOff).toEqual([]);
	await expect(other.complete(parent, line('b', 4e12))).rejects.toEqual(
		refused('contradiction', 'another run'),
	);
	expect((await next.counts()).total).toBe(1);
});

test('a field that a resource has in two spellings is not taken for missing', async () => {
	await addAll({ Country: 'DE', 'country ': 'DE' }, { country: 'FR' });
	expect(await given.queue.deleteWhere(where('country', 'neq', 'DE'))).toMatchObject({
		done: 1,
		notCompared: 1,
	});
});

test('a repeatable Create adds each position once', async () => {
	const items = Array.from({ length: 600 }, (_, value) => ({ value }));
	const positions = items.map(({ value }) => value);
	const first = await given.queue.create(items.slice(100), {
		key: 'k',
		positions: positions.slice(100),
	});
	const second = await given.queue.create(items, { key: 'k', positions });
	expect(second.slice(100)).toEqual(first);
	expect((await given.queue.counts()).total).toBe(600);
	await given.client.forgetRepeatable('k');
	expect((await given.keys()).filter((key) => key.endsWith('receipt:k'))).toEqual([]);
});
