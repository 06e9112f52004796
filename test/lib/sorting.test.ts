import { SORT_FIELDS, SORT_KEYS } from '../../lib/model/sorting';
import { refused, timeAt, useQueues, values, WORK } from './setup';

const given = useQueues();

/** Each is named for what becomes of it. */
async function workADay() {
	await given.at(0);
	await given.queue.update({ maxAttempts: 1 });
	const work = async (resource: object, from: number, to: number, act) => {
		await given.add(resource);
		await given.at(from);
		const run = await given.longRun();
		const [taken] = await run.getNext(WORK);
		await given.at(to);
		await act(run, taken);
		return taken.id;
	};
	const handOff = [{ queue: WORK, resources: [{ value: 'child', notBefore: timeAt(9999) }] }];
	const parentId = await work({ value: 'done', group: 'g10' }, 10, 40, (run, taken) =>
		run.complete(taken, { handOff }),
	);
	await work({ value: 'crashed', group: 'g9' }, 50, 55, (run) => run.end({ outcome: 'died' }));
	await work({ value: 'rejected', dueBy: timeAt(500) }, 60, 70, async (run, taken) => {
		await run.requestReview(taken, { assignee: 'Zoe' });
		await given.person().review(taken.id, { decision: 'rejected' });
	});
	await work({ value: 'asking', dueBy: timeAt(400) }, 80, 81, (run, taken) =>
		run.requestReview(taken, { assignee: 'ann' }),
	);
	return parentId;
}

const found = async (options: object) =>
	values((await given.queue.peek(options)).resources).join(' ');

test('conditions take times, kinds, groups and parents, and none is met by not having one', async () => {
	const parentId = await workADay();
	for (const [field, operator, value, expected] of [
		['failureKind', 'is', 'system', 'crashed'],
		['failureKind', 'isNot', 'system', 'rejected'],
		['handlingMs', 'gt', 5000, 'done rejected'],
		['handlingMs', 'neq', 5000, 'done rejected asking'],
		['startedAt', 'before', timeAt(60), 'done crashed'],
		['finishedAt', 'after', timeAt(40), 'crashed rejected'],
		['dueBy', 'before', timeAt(450), 'asking'],
		['group', 'is', 'g9', 'crashed'],
		['group', 'startsWith', 'g', 'done crashed'],
		['parentId', 'is', parentId.toLowerCase(), 'child'],
	] as const) {
		const where = { conditions: [{ field, operator, value }] } as never;
		expect([field, await found({ where, includeFinished: true })]).toEqual([field, expected]);
		expect(await given.queue.count(where)).toBe(expected.split(' ').length);
	}
	const either = [
		{ field: 'failureKind', value: 'system' },
		{ field: 'assignee', value: 'ANN' },
	];
	expect(await found({ where: { match: 'any', conditions: either } })).toBe('crashed asking');
	expect(await found({ where: { conditions: [{ field: 'review', value: 'rejected' }] } })).toBe(
		'rejected',
	);
});

test('each order puts those that have nothing to sort by last, either way', async () => {
	await workADay();
	for (const [sortBy, up, down] of [
		['handlingMs', 'asking crashed rejected done child', 'done rejected crashed asking child'],
		['finishedAt', 'done crashed rejected child asking', 'rejected crashed done child asking'],
		['startedAt', 'done crashed rejected asking child', 'asking rejected crashed done child'],
		['failureKind', 'rejected crashed done child asking', 'crashed rejected done child asking'],
		['dueBy', 'asking rejected done child crashed', 'rejected asking done child crashed'],
		['group', 'crashed done child rejected asking', 'done crashed child rejected asking'],
		['assignee', 'asking rejected done child crashed', 'rejected asking done child crashed'],
		['parentId', 'child done crashed rejected asking', 'child done crashed rejected asking'],
	]) {
		const orders = [false, true].map((reverse) =>
			found({ sortBy, reverse, includeFinished: true }),
		);
		expect([sortBy, ...(await Promise.all(orders))]).toEqual([sortBy, up, down]);
	}
	expect(await found({ sortBy: 'finishedAt', reverse: true, limit: 1 })).toBe('rejected');
	expect(await found({ sortBy: 'dueBy' })).toBe('asking child');
});

test('cursors go through any order one by one, and miss or repeat nothing', async () => {
	await workADay();
	for (const sortBy of SORT_FIELDS) {
		const order = { sortBy, reverse: true, includeFinished: true };
		const paged = [];
		let after;
		do {
			const page = await given.queue.peek({ ...order, after, limit: 1 });
			paged.push(...page.resources);
			after = page.cursor ?? undefined;
		} while (after);
		expect(paged).toEqual((await given.queue.peek(order)).resources);
	}
});

test('a page of a long list is the right one', async () => {
	const due = Array.from({ length: 3000 }, (_, n) => 1e12 + ((n * 7919) % 1500));
	await given.queue.create(due.map((dueBy) => ({ value: dueBy, dueBy })));
	const page = await given.queue.peek({ sortBy: 'dueBy', offset: 5, limit: 4 });
	expect(page.resources.map(SORT_KEYS.dueBy)).toEqual(due.sort().slice(5, 9));
	expect(values(page.resources)).toEqual(due.slice(5, 9));
});

test('a cursor of another order, and too long a jump, are refused', async () => {
	await given.queue.create([{ value: 1 }, { value: 2 }]);
	const { cursor: after } = await given.queue.peek({ sortBy: 'group', limit: 1 });
	for (const options of [
		{ after },
		{ after, sortBy: 'dueBy' },
		{ after, sortBy: 'group', reverse: true },
		{ after: '1', sortBy: 'group' },
	])
		await expect(given.queue.peek(options as never)).rejects.toEqual(
			refused('invalidInput', 'another order'),
		);
	await expect(given.queue.deleteWhere({}, { after: after! })).rejects.toThrow('cursor');
	await expect(given.queue.peek({ sortBy: 'group', offset: 100_001 })).rejects.toEqual(
		refused('limitExceeded', '100,000'),
	);
});

test.each(['2040-01-02T00:00Z', '2040-01-02T02:00+02:00'])(
	'a date needs no seconds: %s',
	async (date) => {
		await given.queue.create([
			{ value: 'earlier', dueBy: '2040-01-01T23:59:59Z' },
			{ value: 'then', dueBy: date },
			{ value: 'later', dueBy: '2040-01-02T00:00:01Z' },
		]);
		const due = (operator: string) =>
			found({ where: { conditions: [{ field: 'dueBy', operator, value: date }] } });
		expect([await due('before'), await due('after')]).toEqual(['earlier', 'later']);
	},
);
