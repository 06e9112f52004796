import { Redis } from 'ioredis';
import { Launches } from '../../lib/launch';
import { waitFor } from '../support/wait';
import { unique, useApi } from './support/api';
import { startTrigger } from './support/trigger';

const api = useApi();

test('a key that cannot list the queues is not told their names', async () => {
	await api.admin.newQueue({}, 'Salaries');
	const worker = await api.admin.newKey('worker');
	const queue = await api.admin.newQueue();
	const [id] = await worker.add(queue, { value: 1 });
	const { runId } = await worker.call('work/take', { queue });
	const typo = { queue: 'Salarie', resources: [{ value: 1 }] };
	for (const { status, message } of [
		await (await api.admin.newKey('producer')).refusal('resources/add', typo),
		await worker.refusal('work/take', { queue: typo.queue }),
		await worker.refusal('work/complete', { runId, queue, id, handOff: [typo] }),
	]) {
		expect([status, message]).toEqual([404, expect.not.stringContaining('Salaries')]);
	}
	const viewer = await api.admin.newKey('viewer');
	expect((await viewer.refusal('queues/get', { queue: typo.queue })).message).toContain('Salaries');
});

test('a limited key sees the blackouts and flags of its own workflows, and no name of another', async () => {
	const queue = await api.admin.newQueue();
	const key = await api.admin.newKey('viewer', [queue]);
	const trigger = await startTrigger(api.client, { queues: [queue], flagsSet: ['Open'] });
	const [{ workflow }] = (await key.call('conditions/list')).conditions;
	const launches = new Launches(api.client.as({ type: 'workflow', name: 'Layoffs' }));
	await launches.setFlag({ name: 'Open' });
	for (const [name, workflows] of [
		['All', '*'],
		['Own', workflow.name],
		['Other', 'Layoffs'],
	])
		await launches.setBlackout({ name, workflows, dates: ['2001-01-01'] });

	const { blackouts } = await key.call('blackouts/list');
	expect(blackouts.map(({ name }) => name).sort()).toEqual(['All', 'Own']);
	expect((await key.call('flags/list')).flags).toMatchObject([
		{ name: 'Open', setBy: { name: '(hidden)' } },
	]);
	await trigger.close();
});

test("a limited key is not told whose turn it is in its workflow's exclusion group", async () => {
	const [theirs, mine] = [await api.admin.newQueue(), await api.admin.newQueue()];
	const [exclusionGroup, pool] = [unique('Group'), unique('Pool')];
	// The other workflow has the turn, and waits for a pool that a third has filled.
	await api.admin.call('pools/set', { name: pool, slots: 1 });
	await api.admin.add(theirs, { value: 1 }, { value: 2 });
	const filler = await startTrigger(api.client, { queues: [theirs], pool });
	await waitFor(() => filler.runs[0]);
	const rival = await startTrigger(api.client, {
		queues: [theirs],
		pool,
		exclusionGroup,
		priority: 1,
	});
	await api.admin.add(mine, { value: 1 });
	const own = await startTrigger(api.client, { queues: [mine], exclusionGroup });

	const sentenceFor = async (caller: typeof api.admin) =>
		(await caller.call('conditions/list', { queue: mine })).conditions[0].sentence;
	await waitFor(async () => (await sentenceFor(api.admin)).includes('the turn of "Workflow'));
	expect(await sentenceFor(await api.admin.newKey('viewer', [mine]))).toBe(
		`It waits for another workflow of the exclusion group "${exclusionGroup}".`,
	);
	await Promise.all([own.close(), rival.close(), filler.close()]);
});

test('a producer is told that Redis is full, but not where it is', async () => {
	const [queue, producer] = [await api.admin.newQueue(), await api.admin.newKey('producer')];
	const redis = new Redis(api.redis.url);
	await redis.config('SET', 'maxmemory', '1');
	try {
		const input = { queue, resources: [{ value: 1 }] };
		expect((await api.admin.refusal('resources/add', input)).message).toContain('127.0.0.1');
		expect((await producer.refusal('resources/add', input)).message).toContain('Redis is out of');
	} finally {
		await redis.config('SET', 'maxmemory', '0');
		redis.disconnect();
	}
});
