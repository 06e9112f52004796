import type { QueueSettingsInput } from '../../lib';
import { refused, useQueues, WORK } from './setup';

const given = useQueues();

const WORDS = '^(\\w+\\s?)*$';
const TITLE = 'Quarterly report on the state of all our northern offices!';
const many = <Item>(length: number, make: (index: number) => Item) =>
	Array.from({ length }, (_, index) => make(index));
const use = (schema: QueueSettingsInput['schema']) => given.queue.update({ schema });

/** Each level tries the next twice. */
const doubling = (last: object) => ({
	...Object.fromEntries(
		many(40, (level) => [level, { anyOf: many(2, () => ({ $ref: `#/$defs/${level + 1}` })) }]),
	),
	40: last,
});

test.each([
	['pattern', { properties: { title: { pattern: WORDS } } }, { title: TITLE }, 'field "title"'],
	[
		'patternProperties',
		{ patternProperties: { [WORDS]: {}, x: { type: 'number' } }, additionalProperties: false },
		{ [TITLE]: 1 },
		WORDS,
	],
	['propertyNames', { propertyNames: { pattern: WORDS } }, { [TITLE]: 1 }, WORDS],
	['a format', { format: 'url' }, `http://${':'.repeat(1_000_000)}`, '0.5 s'],
	[
		'anyOf',
		{ properties: { a: { $ref: '#/$defs/0' } }, $defs: doubling({ type: 'string' }) },
		{ a: 1 },
		'0.5 s',
	],
])('a check that is endless through %s is refused in words', async (_, schema, value, words) => {
	await use(schema);
	await expect(given.add({ value })).rejects.toEqual(refused('limitExceeded', words));
});

test('a slow value costs its neighbours nothing, and other work goes on between such values', async () => {
	await use({ pattern: WORDS });
	const order: string[] = [];
	const slow = many(3, () => given.add({ value: TITLE }).catch(() => order.push('slow')));
	await Promise.race(slow);
	await given.queue.counts();
	order.push('other');
	await Promise.all(slow);
	expect(order.at(-1)).toBe('slow');

	const outcomes = await given.queue.createEach(
		['a', TITLE, 'b!', 'c'].map((value) => ({ value })),
	);
	expect(outcomes).toMatchObject([
		{ created: true },
		{ code: 'limitExceeded', index: 1 },
		{ code: 'invalidInput', index: 2 },
		{ created: true },
	]);
});

test('look-ahead and back-references work', async () => {
	await use({ pattern: '^(?!test)(\\w)\\w*\\1$' });
	await given.add({ value: 'anna' });
	for (const value of ['test', 'anne'])
		await expect(given.add({ value })).rejects.toThrow('must match pattern');
});

test('long lists are checked for duplicates and against long enums', async () => {
	const items = many(20_000, (id) => ({ id, a: 1 }));
	await use({ uniqueItems: true, items: { enum: items } });
	await given.add({ value: items });
	await expect(given.add({ value: [...items, { a: 1, id: 7 }] })).rejects.toThrow(
		'items 7 and 20000 are the same',
	);
	await expect(given.add({ value: [{ a: 1, id: '7' }] })).rejects.toThrow(/"0" must be one of/);
});

test('a schema may refer to itself for a field, and a loop that only some values reach is named', async () => {
	await use({
		properties: { child: { $ref: '#' }, loop: { $ref: '#/$defs/a' } },
		$defs: { a: { not: { $ref: '#/$defs/a' } } },
	});
	await given.add({ value: { child: { child: {} } } });
	await expect(given.add({ value: { loop: 1 } })).rejects.toEqual(
		refused('invalidInput', 'refers to itself without end'),
	);
});

test.each([
	['is a loop', { $ref: '#' }, 'refers to itself without end'],
	['decides nothing', { $ref: '#/$defs/0', $defs: doubling({ type: 'string' }) }, 'empty value'],
	['has a pattern that never compiles', { pattern: `${'(?:a?|b?)'.repeat(40)}c` }, 'its patterns'],
	[
		'is too large',
		{
			$defs: Object.fromEntries(
				many(200, (at) => [
					at,
					{ properties: Object.fromEntries(many(250, (name) => [name, { maximum: 1 }])) },
				]),
			),
			allOf: many(200, (at) => ({ $ref: `#/$defs/${at}` })),
		},
		'too long to prepare',
	],
])('a schema that %s is not saved', async (_, schema, words) => {
	await expect(use(schema)).rejects.toThrow(words);
	expect((await given.queue.info()).schema).toBeNull();
});

test('a stored schema that would now be refused hinders only new values', async () => {
	const schema = { $ref: '#' };
	const resource = await given.add();
	const { id } = await use({ title: 'stand-in' });
	const key = (await given.keys()).find((name) => name.endsWith(':about'))!;
	const about = JSON.parse((await given.redis.hget(key, id))!);
	await given.redis.hset(key, id, JSON.stringify({ ...about, schema }));

	const client = await given.connect();
	const queue = client.queue(WORK);
	await expect(queue.create([{ value: 1 }])).rejects.toEqual(refused('invalidInput', 'itself'));
	const run = await client.startRun();
	await run.complete((await run.getNext(WORK))[0]);
	expect((await queue.peekById(resource.id))?.status).toBe('completed');
	expect(await queue.update({ schema, maxAttempts: 9 })).toMatchObject({ schema, maxAttempts: 9 });
	await queue.update({ schema: null });
	await queue.create([{ value: 1 }]);
});
