import { startTrigger } from '../api/support/trigger';
import { queueAction } from '../support/workflow';
import { engine, queueWith, where } from './setup';

/** The first completes, the second is a business failure, the third a system failure, and the last waits. */
async function workedQueue() {
	const made = await queueWith(
		[
			{ dueBy: '2040-01-02T00:00:00Z' },
			{ group: 'b', dueBy: '2040-01-03T00:00:00Z' },
			{},
			{ dueBy: '2040-01-01T00:00:00Z' },
		],
		{ maxAttempts: 1 },
	);
	const run = await engine.client.startRun();
	const [done, refused, broken] = await run.getNext(made.name, { count: 3 });
	await run.complete(done);
	await run.fail(refused);
	await run.fail(broken, { retry: true });
	await run.end();
	const list = async (parameters: object) =>
		(await engine.run([queueAction('getMany', { queue: made.name, ...parameters })])).json();
	return { ...made, list };
}

test('the conditions editor takes times, kinds and groups', async () => {
	const { list, ids } = await workedQueue();
	for (const [row, positions] of [
		[{ field: 'failureKind' }, [2]],
		[{ field: 'failureKind', failureKindOperator: 'isNot' }, [1]],
		[{ field: 'finishedAt', finishedAtOperator: 'after', date: '2020-01-01' }, [0, 1, 2]],
		[{ field: 'dueBy', date: '2040-01-02T12:00' }, [0, 3]],
		[{ field: 'handlingMs', handlingMsOperator: 'lt', seconds: 3600 }, [0, 1, 2]],
		[{ field: 'group', value: 'b' }, [1]],
		[{ field: 'parentId', value: ids[0] }, []],
		[{ field: 'review' }, []],
		[{ field: 'assignee', value: 'Ann' }, []],
	] as const) {
		const found = await list({ ...where(row), options: { includeFinished: true } });
		expect([row, found.map(({ id }) => ids.indexOf(id as string))]).toEqual([row, positions]);
	}
});

test('Get Many sorts, and shows the times of finished resources even when simplified', async () => {
	const { list, ids, stored } = await workedQueue();
	const options = { sortBy: 'dueBy', reverse: true, includeFinished: true, simplify: true };
	const found = await list({ options });
	expect(found.map(({ id }) => ids.indexOf(id as string))).toEqual([1, 0, 3, 2]);
	const { startedAt, finishedAt, handlingMs } = (await stored())[1]!;
	expect(found[0]).toMatchObject({ startedAt, finishedAt, handlingMs, failureKind: 'business' });
	expect(found[2]).not.toHaveProperty('finishedAt');
});

test("the Queue node's Get Many leaves out queues of events", async () => {
	const { name } = await queueWith([]);
	const trigger = await startTrigger(engine.client, {
		mode: 'event',
		events: ['failed'],
		queues: [name],
	});
	const { json } = await engine.run([queueAction('getMany', { resource: 'queue' })]);
	await trigger.close();
	expect(json().map((queue) => queue.name)).toEqual(await engine.client.listQueueNames());
	expect(await engine.client.listQueues()).toHaveLength(json().length + 1);
});
