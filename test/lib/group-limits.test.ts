import { grouped, inAYear, refused, timeAt, useQueues, values, WORK } from './setup';

const given = useQueues();
const many = (group: string, count: number, more = {}) =>
	Array.from({ length: count }, (_, index) => ({ value: `${group}${index + 1}`, group, ...more }));
const takeAll = async (run, options = {}) => run.getNext(WORK, { count: 1000, ...options });
const whyOf = async () =>
	(await given.queue.groups()).groups.map(({ name, waitsFor, waitsUntil }) =>
		[name, waitsFor, waitsUntil].filter(Boolean).join(' '),
	);

/** Completes one at a time, and gives the values in the order in which they came. */
async function serve(run, most = Infinity, options = {}) {
	const served = [];
	for (let next; served.length < most && ([next] = await run.getNext(WORK, options)) && next;) {
		served.push(next.value);
		await run.complete(next);
	}
	return served;
}

describe('several of a group at once', () => {
	test('are as many as the queue says, oldest first', async () => {
		await given.queue.update({ groups: { parallel: 2 } });
		await given.queue.create(grouped('a1 a2 a3 a4 b1'));
		expect((await given.queue.counts()).ready).toBe(3);
		const run = await given.run();
		const [, second] = await takeAll(run);
		expect(await takeAll(run)).toEqual([]);
		expect(await whyOf()).toEqual(['a parallel', 'b']);
		await run.complete(second);
		expect(values(await takeAll(run))).toEqual(['a3']);
	});

	test('leave out one that is delayed or locked until a date', async () => {
		await given.queue.update({ groups: { parallel: 2 } });
		await given.add({ group: 'a', notBefore: inAYear() });
		await given.add({ group: 'a', locks: { write: inAYear() } });
		await given.queue.create(grouped('a3 a4 a5'));
		const run = await given.run();
		const taken = await takeAll(run);
		expect(values(taken)).toEqual(['a3', 'a4']);
		await run.postpone(taken[0], { delayMs: 60_000 });
		expect(values(await takeAll(run))).toEqual(['a5']);
	});

	test('count those that a search has locked, and limit what it can lock', async () => {
		await given.queue.update({ groups: { parallel: 2 } });
		await given.queue.create(grouped('a1 a2 a3 a4'));
		const where = { conditions: [{ field: 'value', operator: 'eq', value: 'a4' }] };
		const run = await given.run();
		expect(await run.getByCondition(WORK, { where })).toMatchObject({ value: 'a4' });
		expect(values(await (await given.run()).getMany(WORK))).toEqual(['a1']);
		expect(await takeAll(run)).toEqual([]);
	});

	test('follow a change of the setting at once, in a queue of many groups', async () => {
		await given.queue.create(
			Array.from({ length: 700 }, (_, group) => many(`${group}-`, 4)).flat(),
		);
		await given.queue.create(many('big', 1500));
		const ready = async (parallel) =>
			(await given.queue.update({ groups: { parallel } })).counts.ready;
		expect([await ready(3), await ready(1000), await ready(1)]).toEqual([2103, 3800, 701]);
	});

	test('keep the other group settings when one is changed, and refuse what cannot work', async () => {
		const rate = { count: 5, periodMs: 1000 };
		await given.queue.update({ groups: { rate, parallel: 4 } });
		const { groups } = await given.queue.update({ groups: { fair: true } });
		expect(groups).toEqual({ parallel: 4, fair: true, rate });
		await expect(given.queue.update({ groups: { parallel: 0 } })).rejects.toEqual(
			refused('invalidInput', 'from 1 to 1,000'),
		);
	});
});

describe('a rate for each group', () => {
	beforeEach(async () => {
		await given.at(0);
		await given.queue.update({ groups: { parallel: 10, rate: { count: 3, periodMs: 60_000 } } });
	});

	test('holds in every period, and holds no other group back', async () => {
		await given.queue.create([...many('a', 7), { value: 'free' }]);
		const run = await given.longRun();
		expect(await serve(run, 1)).toEqual(['a1']);
		await given.at(30);
		await given.queue.create(grouped('b1'));
		expect(await serve(run)).toEqual(['a2', 'a3', 'free', 'b1']);
		expect((await run.take(WORK)).nothing).toMatchObject({
			waitingGroups: 1,
			nextDueAt: timeAt(60),
		});
		expect(await whyOf()).toEqual([`a rate ${timeAt(60)}`]);
		await given.at(59.999);
		expect(await serve(run)).toEqual([]);
		await given.at(60);
		expect(await serve(run)).toEqual(['a4']);
		await given.at(90);
		expect(await serve(run)).toEqual(['a5', 'a6']);
	});

	test('counts retries, and resources that a search locks', async () => {
		await given.queue.update({ maxAttempts: null });
		await given.queue.create(grouped('a1'));
		const run = await given.longRun();
		await run.unlock(await run.getByCondition(WORK));
		await run.fail((await takeAll(run))[0], { retry: true });
		await run.fail((await takeAll(run))[0], { retry: true });
		expect([await takeAll(run), await run.getByCondition(WORK)]).toEqual([[], null]);
	});

	test('outlasts an emptied group for one period, after which nothing of the group is left', async () => {
		await given.queue.create(many('a', 3));
		const run = await given.longRun();
		await serve(run);
		await given.at(59);
		const late = await given.add({ group: 'a' });
		expect(await serve(run)).toEqual([]);
		await given.queue.delete(late.id);
		await given.at(60);
		await given.client.keepHouse();
		expect(await given.groupKeys()).toEqual([]);
	});

	test('counts earlier starts under a longer period, and says when a lower count has room', async () => {
		await given.queue.create(many('a', 5));
		const run = await given.longRun();
		for (const seconds of [0, 10, 20]) await given.at(seconds).then(() => serve(run, 1));
		await given.queue.update({ groups: { rate: { count: 2, periodMs: 100_000 } } });
		expect(await whyOf()).toEqual([`a rate ${timeAt(110)}`]);
		await given.at(109);
		expect(await serve(run)).toEqual([]);
		await given.at(120);
		expect(await serve(run)).toEqual(['a4', 'a5']);
		await given.at(220);
		await given.client.keepHouse();
		expect(await given.groupKeys()).toEqual([]);
	});

	test('below the number at once makes only as many ready, and check agrees', async () => {
		await given.queue.create(many('a', 5));
		expect((await given.queue.counts()).ready).toBe(3);
	});

	test('frees its groups when it is removed', async () => {
		await given.queue.create(many('a', 5));
		const run = await given.longRun();
		await serve(run);
		await given.queue.update({ groups: { rate: null } });
		expect(await serve(run)).toEqual(['a4', 'a5']);
		expect(await given.groupKeys()).toEqual([]);
	});
});

test('a waiting Get Next wakes when the rate has room', async () => {
	await given.queue.update({ groups: { rate: { count: 1, periodMs: 200 } } });
	await given.queue.create(grouped('a1 a2'));
	const run = await given.run();
	await serve(run, 1);
	expect(values(await run.getNext(WORK, { waitMs: 4000 }))).toEqual(['a2']);
});

describe.each([1, 2, 1000])('groups that take turns, %i at once', (parallel) => {
	const groupsOf = (names) => names.map((name) => name[0]).join('');
	const fill = () => given.queue.create([...many('a', 15), ...many('b', 15), ...many('c', 2)]);
	const takeTurns = () => given.queue.update({ groups: { fair: true, parallel } });

	test.each(['before', 'after'])('are served in rotation when set %s they came', async (when) => {
		for (const step of when === 'before' ? [takeTurns, fill] : [fill, takeTurns]) await step();
		const served = await serve(await given.run());
		expect(groupsOf(served)).toBe(`abcabc${'ab'.repeat(13)}`);
		expect(served.filter((name) => name[0] === 'a')).toEqual(values(many('a', 15)));
		expect(await given.groupKeys()).toEqual([]);
	});

	test('serve a latecomer within one rotation, but after a higher priority', async () => {
		await takeTurns();
		await given.queue.create([...many('a', 50), ...many('b', 50)]);
		const run = await given.run();
		await serve(run, 7);
		await given.queue.create([
			...grouped('c1'),
			{ value: 'none' },
			...many('u', 2, { priority: 1 }),
		]);
		expect(groupsOf(await serve(run, 8))).toBe('uubancba');
	});

	test('share a take of several', async () => {
		await takeTurns();
		await fill();
		const taken = await (await given.run()).getNext(WORK, { count: 8 });
		expect(groupsOf(values(taken))).toBe('abcabcab'.slice(0, 3 * parallel));
	});

	test.each([[['x']], [{ all: ['x'], none: ['y'] }]])('also under the tags %j', async (tags) => {
		await takeTurns();
		await given.queue.create([...many('a', 4, { tags: ['x'] }), ...many('b', 4)]);
		await given.queue.create(many('c', 2, { tags: ['x'] }));
		expect(groupsOf(await serve(await given.run(), 9, { tags }))).toBe('acacaa');
	});

	test('give one that keeps failing no more than its turn', async () => {
		await given.queue.update({ maxAttempts: null, groups: { fair: true, parallel } });
		await given.queue.create(grouped('a1 a2 b1'));
		const run = await given.run();
		await run.fail((await run.getNext(WORK))[0], { retry: true });
		expect(await serve(run)).toEqual(['b1', 'a1', 'a2']);
	});

	test.each(['replaced', 'deleted', 'expired'])(
		'keep their place when their first resource is %s',
		async (how) => {
			await given.at(0);
			await takeTurns();
			const item = { group: 'a', reference: 'r', ifExists: 'replace' };
			const { id } = await given.add({ ...item, expiresAt: timeAt(1) });
			await given.queue.create(grouped('a2 b1 b2'));
			if (how === 'replaced') await given.add({ ...item, value: 'a1' });
			else await (how === 'deleted' ? given.queue.delete(id) : given.at(1));
			expect(groupsOf(await serve(await given.run(), 2))).toBe('ab');
		},
	);

	test('keep their one place when older resources come back', async () => {
		await takeTurns();
		const older = await given.queue.create(grouped('a1 a2'));
		const run = await given.run();
		for (const { id } of older) await run.fail({ id, queue: WORK });
		await given.queue.create(grouped('a3 b1 b2 b3'));
		await given.person().requeueWhere({ conditions: [{ field: 'status', value: 'failed' }] });
		expect(await serve(run)).toEqual(['a1', 'b1', 'a2', 'b2', 'a3', 'b3']);
	});

	test('are listed by priority and arrival all the same, and go back to that order', async () => {
		await takeTurns();
		await fill();
		const run = await given.run();
		await serve(run, 3);
		expect(values((await given.queue.peek({ limit: 2 })).resources)).toEqual(['a2', 'a3']);
		await given.queue.update({ groups: { fair: false } });
		expect(await serve(run, 2)).toEqual(['a2', 'a3']);
	});
});

test('a group that one take serves at two priorities gets no extra turn', async () => {
	await given.queue.update({ groups: { fair: true, parallel: 5 } });
	await given.queue.create([
		...grouped('b1 b2 a1 a2'),
		...many('a', 1, { value: 'urgent', priority: 1 }),
	]);
	const run = await given.run();
	expect(values(await run.getNext(WORK, { count: 3 }))).toEqual(['urgent', 'b1', 'a1']);
	expect(await serve(run)).toEqual(['b2', 'a2']);
});

describe('a Postpone that holds back', () => {
	let run, first;
	beforeEach(async () => {
		await given.at(0);
		await given.queue.update({ groups: { parallel: 2 } });
		await given.queue.create(grouped('a1 a2 a3 b1'));
		run = await given.longRun();
		[first] = await run.getNext(WORK);
	});

	test('its group stops that group, newcomers and searches too, for as long', async () => {
		const postponed = await run.postpone(first, { delayMs: 7000, holdBack: 'group' });
		expect(postponed).toMatchObject({ notBefore: timeAt(7), attempt: 1 });
		await given.queue.create(grouped('a4'));
		expect(await serve(run)).toEqual(['b1']);
		expect(await run.getByCondition(WORK)).toBeNull();
		expect(await whyOf()).toEqual([`a pause ${timeAt(7)}`]);
		await given.at(7);
		expect(await serve(run)).toEqual(['a1', 'a2', 'a3', 'a4']);
		expect(await given.groupKeys()).toEqual([]);
	});

	test('its queue stops all for as long, and leaves the Paused setting alone', async () => {
		await run.postpone(first, { until: timeAt(7), holdBack: 'queue' });
		expect((await run.take(WORK)).nothing).toMatchObject({ paused: true, pausedUntil: timeAt(7) });
		expect(await run.getByCondition(WORK)).toBeNull();
		expect(await given.queue.info()).toMatchObject({ paused: false, pausedUntil: timeAt(7) });
		await given.at(7);
		expect(await serve(run)).toEqual(['a1', 'a2', 'a3', 'b1']);
		expect((await given.queue.info()).pausedUntil).toBeNull();
	});

	test.each(['group', 'queue'])('its %s is not cut short by another', async (holdBack) => {
		const [second] = await run.getNext(WORK);
		await run.postpone(first, { delayMs: 9000, holdBack });
		await run.postpone(second, { delayMs: 1000, holdBack });
		await given.at(8);
		expect((await serve(run)).filter((name) => name !== 'b1')).toEqual([]);
	});

	test('can be ended by a person, which is audited', async () => {
		const [second] = await run.getNext(WORK);
		await run.postpone(first, { until: timeAt(1e6), holdBack: 'group' });
		await run.postpone(second, { until: timeAt(1e6), holdBack: 'queue' });
		await given.person().resume();
		expect(await serve(run)).toEqual(['b1']);
		expect([await given.person().resumeGroup('a'), await given.person().resumeGroup('a')]).toEqual([
			true,
			false,
		]);
		expect(await serve(run)).toEqual(['a3']);
		expect(await given.client.readAudit({ limit: 2 })).toMatchObject([
			{ action: 'queue.endPause', details: { group: 'a' } },
			{ action: 'queue.endPause', actor: { name: 'Operator' } },
		]);
	});

	test('holds nothing else back in an editor test', async () => {
		const test = await given.longRun({ test: true });
		await test.postpone((await test.getNext(WORK))[0], { delayMs: 9000, holdBack: 'queue' });
		expect(await serve(run)).toEqual(['a3', 'b1']);
	});

	test('is refused with no group, or with no single time, and changes nothing', async () => {
		const plain = await given.add();
		await expect(run.postpone(plain, { delayMs: 1, holdBack: 'group' })).rejects.toEqual(
			refused('invalidInput', 'has no group'),
		);
		for (const times of [{}, { delayMs: 1, until: timeAt(1) }])
			await expect(run.postpone(plain, times)).rejects.toEqual(refused('invalidInput', 'one time'));
		expect((await given.look(plain)).version).toBe(0);
	});
});

test('groups are listed in pages with their backlog, whatever their names', async () => {
	const names = ['"q"\\', 'a', 'a b', 'a\u0001', 'ab', 'é:{x}'];
	await given.queue.create(names.flatMap((group) => many(group, 2)));
	await given.add({ group: 'z', notBefore: timeAt(0) });
	await (await given.run()).getNext(WORK);
	const listed = [];
	for (let after; after !== null;) {
		const page = await given.queue.groups({ limit: 2, after });
		listed.push(...page.groups);
		after = page.cursor;
	}
	expect(listed.map(({ name }) => name).sort()).toEqual([...names, 'z'].sort());
	const byName = Object.fromEntries(listed.map((group) => [group.name, group]));
	expect(byName).toMatchObject({
		'"q"\\': { open: 2, held: 1, ready: 0, waitsFor: 'parallel' },
		ab: { open: 2, held: 0, ready: 1, waitsFor: 'run' },
		z: { open: 1, waitsFor: 'delay', waitsUntil: timeAt(0) },
	});
	expect((await given.queue.groups({ startsWith: 'a' })).groups).toHaveLength(4);
});

test('a group says that it waits for a review, for children or for an older reference', async () => {
	await given.queue.create([
		...grouped('a1 a2 b1 b2'),
		{ value: 'c1', group: 'c', reference: 'r' },
	]);
	const run = await given.longRun();
	const [a, b] = await run.getNext(WORK, { count: 3 });
	await run.requestReview(a);
	await run.split(b, { children: [{ queue: WORK, resources: [{ value: 0 }] }] });
	await given.add({ group: 'd', reference: 'r', ifExists: 'replace' });
	const { groups } = await given.queue.groups();
	expect(groups.map(({ waitsFor }) => waitsFor)).toEqual(['review', 'children', null, 'reference']);
});
