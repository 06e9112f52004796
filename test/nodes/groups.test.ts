import { queueAction } from '../support/workflow';
import { engine, queueWith } from './setup';

test('Update changes only the group settings that are added, and 0 lifts the rate', async () => {
	const { name } = await queueWith([]);
	const update = (options: object) =>
		engine.run([queueAction('update', { resource: 'queue', queue: name, options })]);
	const groupRate = { values: { count: 10, periodSeconds: 60 } };
	await update({ groupParallel: '2', groupsTakeTurns: true });
	expect((await update({ groupRate })).json()[0].groups).toEqual({
		parallel: 2,
		fair: true,
		rate: { count: 10, periodMs: 60_000 },
	});
	const lifted = await update({ groupRate: { values: { count: 0, periodSeconds: 60 } } });
	expect(lifted.json()[0].groups).toEqual({ parallel: 2, fair: true, rate: null });
	expect((await update({ groupParallel: 0 })).error?.message).toContain(
		'Max at Once per Group must be a whole number from 1',
	);
});

test('Simplify shows the group of a resource that has one', async () => {
	const { getNext } = await queueWith([{ group: 'a' }, {}]);
	const { json } = await engine.run([getNext({ count: 2, simplify: true })]);
	expect(json().map((each) => ('group' in each ? each.group : 'absent'))).toEqual(['a', 'absent']);
});

describe('Postpone', () => {
	const tenants = () =>
		queueWith([{ group: 'a' }, { group: 'a' }, { group: 'b' }], { groups: { parallel: 2 } });
	// Headers are text.
	const postpone = (holdBack: string) =>
		queueAction('postpone', { postpone: 'seconds', seconds: '600', holdBack });

	test.each([
		['nothing', ['a', 'b']],
		['group', ['b']],
		['queue', []],
	])('for some seconds holds back %s', async (holdBack, left) => {
		const { getNext } = await tenants();
		const [{ notBefore, updatedAt }] = (await engine.run([getNext(), postpone(holdBack)])).json();
		expect(Date.parse(notBefore as string) - Date.parse(updatedAt as string)).toBe(600_000);
		const { json } = await engine.run([getNext({ count: 3 })]);
		expect(json('getNext').map(({ group }) => group)).toEqual(left);
	});

	test('Not Found says what is held back', async () => {
		const { getNext } = await tenants();
		await engine.run([getNext(), postpone('group')]);
		const [{ notBefore }] = (await engine.run([getNext(), postpone('queue')])).json();
		expect((await engine.run([getNext()])).json('getNext', 1)).toMatchObject([
			{ found: false, pausedUntil: notBefore, waitingGroups: 1 },
		]);
	});

	test('in an editor test holds nothing else back, and says so', async () => {
		const { getNext, queue } = await tenants();
		const { run } = await engine.run([getNext(), postpone('queue')], { mode: 'manual' });
		expect(run.data.resultData.runData.postpone[0].hints).toMatchObject([
			{ message: 'This is a test run, so the rest of the queue is not held back.' },
		]);
		expect((await queue.info()).pausedUntil).toBeNull();
	});

	test('cannot hold back the group of a resource that has none', async () => {
		const { getNext } = await queueWith([{}]);
		const { error } = await engine.run([getNext(), postpone('group')]);
		expect(error?.message).toMatch(/no group/);
	});
});

test('Get Children says which were superseded, and so have no result', async () => {
	const [{ name, ids, byId }, lines] = [await queueWith([{}]), await engine.newQueue()];
	const run = await engine.client.startRun();
	const resources = [1, 2].map((value) => ({ value, group: 'a' }));
	await run.split({ id: ids[0], queue: name }, { children: [{ queue: lines.name, resources }] });
	const [latest] = await run.getNext(lines.name, { wholeGroup: { latestOnly: true } });
	await run.complete(latest, { result: 'done' });
	await run.end();
	expect((await engine.run([byId('getChildren')])).json()).toMatchObject([
		{ status: 'completed', result: null, supersededBy: latest.id },
		{ result: 'done' },
	]);
});
