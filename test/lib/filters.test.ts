import fc from 'fast-check';
import { QueueError } from '../../lib';
import { readDate } from '../../lib/model/dates';
import { filterSchema } from '../../lib/model/filter';
import { matcherOf } from '../../lib/model/matching';
import { parse } from '../../lib/model/parse';
import { inAYear, useQueues, values, WORK } from './setup';

const given = useQueues();
const find = async (conditions, match = 'all') =>
	(await given.queue.peek({ where: { match, conditions }, includeFinished: true })).resources
		.map(({ reference }) => reference)
		.join(' ');

test('each kind of condition finds what it says', async () => {
	await given.queue.create([
		{
			reference: 'A-1',
			priority: 9,
			tags: ['eu', 'vip'],
			value: {
				total: 10,
				who: { name: 'Acme Ltd' },
				zip: '00123',
				paid: true,
				lines: [{ code: 'x' }],
			},
		},
		{
			reference: 'A-10',
			priority: 5,
			tags: ['eu'],
			value: {
				total: '9.5',
				who: { name: '' },
				zip: '123',
				'a.b': 1,
				at: '2030-01-01T01:00:00+02:00',
			},
		},
	]);
	const [{ id }] = await given.client
		.as({ type: 'workflow', name: 'Loader', workflowId: 'w1' })
		.queue(WORK)
		.create([{ reference: 'B', value: null }]);
	await (await given.run()).complete({ id, queue: WORK });

	const cases = [
		[{ field: 'status', value: 'completed' }, 'B'],
		[{ field: 'status', operator: 'isNot', value: 'completed' }, 'A-1 A-10'],
		[{ field: 'tags', value: ['eu', 'vip'] }, 'A-1'],
		[{ field: 'tags', operator: 'hasAny', value: ['eu', 'vip'] }, 'A-1 A-10'],
		[{ field: 'tags', operator: 'hasNone', value: ['vip'] }, 'A-10 B'],
		[{ field: 'priority', operator: 'gte', value: 5 }, 'A-1 A-10'],
		[{ field: 'priority', operator: 'lt', value: 5 }, 'B'],
		[{ field: 'priority', operator: 'neq', value: 5 }, 'A-1 B'],
		[{ field: 'reference', value: ' A-1 ' }, 'A-1'],
		[{ field: 'reference', operator: 'startsWith', value: 'A-1' }, 'A-1 A-10'],
		[{ field: 'reference', operator: 'contains', value: 'b' }, 'B'],
		[{ field: 'author', value: 'loader' }, 'B'],
		[{ field: 'author', value: 'w1' }, 'B'],
		[{ field: 'createdAt', operator: 'before', value: inAYear() }, 'A-1 A-10 B'],
		[{ field: 'updatedAt', operator: 'after', value: inAYear() }, ''],
		[{ field: 'value', path: 'total', value: '10' }, 'A-1'],
		[{ field: 'value', path: 'total', operator: 'lt', value: '10' }, 'A-10'],
		[{ field: 'value', path: 'zip', value: '123' }, 'A-10'],
		[{ field: 'value', path: 'paid', value: 'TRUE' }, 'A-1'],
		[{ field: 'value', path: 'who.name', operator: 'contains', value: 'acme' }, 'A-1'],
		[{ field: 'value', path: 'who.name', operator: 'isEmpty' }, 'A-10 B'],
		[{ field: 'value', path: 'lines[0].code', value: 'x' }, 'A-1'],
		[{ field: 'value', path: 'a.b', value: 1 }, 'A-10'],
		[{ field: 'value', path: 'at', operator: 'lt', value: '2030-01-01T00:00:00Z' }, 'A-10'],
		[{ field: 'value', path: 'constructor', operator: 'isNotEmpty' }, ''],
		[{ field: 'value', operator: 'contains', value: 'LTD' }, 'A-1'],
	];
	for (const [condition, expected] of cases)
		expect([condition, await find([condition])]).toEqual([condition, expected]);
	const two = [
		{ field: 'tags', value: ['vip'] },
		{ field: 'status', value: 'completed' },
	];
	expect([await find(two), await find(two, 'any')]).toEqual(['', 'A-1 B']);
});

test('the indexes, paging and counts agree with a plain filter', async () => {
	const tags = ['a', 'b', 'c'];
	const resources = fc.sample(
		fc.record({
			priority: fc.constantFrom(0, 1, 7, 1_000_000),
			tags: fc.subarray(tags),
			value: fc.nat(9),
		}),
		{ seed: 1, numRuns: 1200 },
	);
	await given.queue.create(
		resources.map((resource, index) => ({ ...resource, reference: `r${index}` })),
	);
	const run = await given.run();
	const taken = await run.getNext(WORK, { count: 700 });
	await Promise.all(
		taken.map((one, index) =>
			[() => run.complete(one), () => run.fail(one), () => run.unlock(one), () => null][
				index % 4
			](),
		),
	);
	const person = given.person();
	const everything = (await person.peek({ includeFinished: true })).resources;
	expect(everything).toHaveLength(1200);

	const condition = fc.oneof(
		fc.record({
			field: fc.constant('status'),
			operator: fc.constantFrom('is', 'isNot'),
			value: fc.constantFrom('new', 'inProgress', 'completed', 'failed'),
		}),
		fc.record({
			field: fc.constant('tags'),
			operator: fc.constantFrom('hasAll', 'hasAny', 'hasNone'),
			value: fc.subarray(tags, { minLength: 1 }),
		}),
		fc.record({
			field: fc.constant('priority'),
			operator: fc.constantFrom('eq', 'neq', 'gt', 'gte', 'lt', 'lte'),
			value: fc.constantFrom(0, 1, 7, 1_000_000),
		}),
		fc.record({
			field: fc.constant('reference'),
			operator: fc.constantFrom('is', 'startsWith'),
			value: fc.constantFrom('r', 'r1', 'r11', 'r5'),
		}),
		fc.record({ field: fc.constant('value'), operator: fc.constant('gt'), value: fc.nat(9) }),
	);
	const query = fc.record({
		match: fc.constantFrom('all', 'any'),
		conditions: fc.array(condition, { maxLength: 3 }),
	});
	await fc.assert(
		fc.asyncProperty(query, fc.nat(600), fc.boolean(), async (where, offset, reverse) => {
			const matching = everything.filter(
				(resource) => matcherOf(parse(filterSchema, where))(resource) === true,
			);
			const expected = (reverse ? matching.toReversed() : matching).slice(
				offset % (matching.length + 2),
			);
			expect(await person.count(where)).toBe(matching.length);

			const page = { where, reverse, includeFinished: true, limit: 20 };
			const first = await person.peek({ ...page, offset: offset % (matching.length + 2) });
			const second = first.cursor
				? (await person.peek({ ...page, after: first.cursor })).resources
				: [];
			expect([...first.resources, ...second]).toEqual(expected.slice(0, 40));
		}),
		{ seed: 2, numRuns: 120 },
	);
});

test('status, tags, priority and reference look at no other resources', async () => {
	await given.queue.create(
		Array.from({ length: 2000 }, (_, value) => ({
			value,
			reference: `r${value}`,
			tags: ['common'],
			priority: 1,
		})),
	);
	await (
		await given.run()
	).fail(await given.add({ reference: 'wanted', tags: ['common', 'rare'] }));
	for (const condition of [
		{ field: 'status', value: 'failed' },
		{ field: 'tags', value: ['common', 'rare'] },
		{ field: 'priority', value: 0 },
		{ field: 'reference', value: 'wanted' },
		{ field: 'reference', operator: 'startsWith', value: 'wa' },
	]) {
		const page = await given.queue.peek({
			where: { conditions: [condition] },
			includeFinished: true,
		});
		expect([page.scanned, page.resources.length]).toEqual([1, 1]);
	}
});

test('a prefix with many matches is still served from the index, in queue order', async () => {
	const item = (value) => ({
		value,
		reference: `${value < 6300 ? 'other' : 'wanted'}-${value}`,
		priority: value % 2,
	});
	await given.queue.create(Array.from({ length: 6900 }, (_, value) => item(value)));
	const where = { conditions: [{ field: 'reference', operator: 'startsWith', value: 'wanted' }] };
	const { resources, scanned } = await given.queue.peek({ where });
	expect([scanned, resources[0].value, resources[599].value]).toEqual([600, 6301, 6898]);
});

test('empty text to look for is refused, so that it cannot delete everything', async () => {
	await given.add();
	const conditions = [{ field: 'value', operator: 'contains', value: '' }];
	await expect(given.queue.deleteWhere({ conditions })).rejects.toThrow(/must not be empty/);
});

test('the last moment of 9999 stays in that year', async () => {
	const { notBefore } = await given.look(
		await given.add({ notBefore: '9999-12-31T23:59:59.999Z' }),
	);
	expect(notBefore).toMatch(/^9999-12-31T23:59:59/);
});

test('a long search can be taken in steps', async () => {
	await given.queue.create(Array.from({ length: 2000 }, (_, value) => ({ value })));
	const search = { where: { conditions: [{ field: 'value', value: 1999 }] }, maxScanned: 1000 };
	const first = await given.queue.peek(search);
	expect(first).toMatchObject({ resources: [], scanned: 1000 });
	expect(values((await given.queue.peek({ ...search, after: first.cursor })).resources)).toEqual([
		1999,
	]);
});

test('a match that changes before it is locked is judged again', async () => {
	const [changed, next] = [
		await given.add({ value: 'wanted' }),
		await given.add({ value: 'wanted' }),
	];
	const run = await given.run();
	const person = (await given.connect()).asPerson('Operator').queue(WORK);
	const { transport } = given.client.store;
	const call = transport.call.bind(transport);
	let interfered = false;
	jest.spyOn(transport, 'call').mockImplementation(async (script, ...rest) => {
		if (script.path === 'search/get-matches' && !interfered)
			interfered = Boolean(await person.edit(changed.id, { value: 'other' }));
		return call(script, ...rest);
	});
	const found = await run.getByCondition(WORK, {
		where: { conditions: [{ field: 'value', value: 'wanted' }] },
	});
	expect([interfered, found?.id]).toEqual([true, next.id]);
	expect((await given.look(changed)).status).toBe('new');
});

test('any input either reads as conditions or gets a clear error', async () => {
	const resource = await given.look(await given.add({ value: { a: [1, { b: null }] } }));
	const word = fc.constantFrom(
		'status',
		'tags',
		'priority',
		'reference',
		'author',
		'createdAt',
		'value',
		'is',
		'eq',
		'gt',
		'contains',
		'isEmpty',
		'hasAny',
		'after',
	);
	const condition = fc.record(
		{ field: word, operator: word, path: fc.string(), value: fc.anything() },
		{ requiredKeys: ['field'] },
	);
	fc.assert(
		fc.property(
			fc.oneof(fc.anything(), fc.record({ conditions: fc.array(condition, { maxLength: 2 }) })),
			(input) => {
				let outcome;
				try {
					outcome = matcherOf(parse(filterSchema, input))(resource) === true;
				} catch (error) {
					outcome = error;
				}
				expect(typeof outcome === 'boolean' || outcome instanceof QueueError).toBe(true);
			},
		),
		{ seed: 3, numRuns: 3000 },
	);
});

describe('a date', () => {
	test.each([
		['2030-07-01', '2030-06-30T22:00:00.000Z'],
		['2030-01-31 17:00', '2030-01-31T16:00:00.000Z'],
		['2030/01/31 17:00:05', '2030-01-31T16:00:05.000Z'],
		['2030-01-31T17:00:00-05:00', '2030-01-31T22:00:00.000Z'],
		[new Date(5), '1970-01-01T00:00:00.005Z'],
	])('written as %s is read in the given zone unless it has its own', async (input, expected) => {
		expect((await readDate(input, 'Europe/Berlin')).toISOString()).toBe(expected);
	});

	test.each(['01/02/2030', '17:00', '2030-02-30', '2030', 'soon', ''])(
		'written as "%s" is refused',
		async (input) => {
			await expect(readDate(input, 'UTC')).rejects.toThrow(/year first/);
		},
	);
});
