import { LIMITS } from '../../lib/model/limits';
import { refused } from '../lib/setup';
import { waitFor } from '../support/wait';
import { useWorld, world } from './support';

useWorld();

const succeed = { work: ({ run }) => run.end() };

test('many tag filters on one large queue all work, and one past the limit is told why not', async () => {
	const queue = await world.queue('Work');
	await queue.create(Array(1200).fill({ value: 0, tags: ['eu', 'us'] }));
	const filter = (n: number) => ({
		queues: ['Work'],
		tags: { all: ['eu', 'us'], none: [`not ${n}`] },
	});
	const idle = { flagsSet: ['Never'] };
	for (let n = 1; n < LIMITS.triggerFilters; n++)
		await world.trigger(`Idle ${n}`, { ...filter(n), ...idle });
	await world.trigger('Last', { ...filter(0), mode: 'batch', batchSize: 1000 }, succeed);
	await waitFor(async () => (await queue.counts()).completed === 1200);

	await expect(world.trigger('Surplus', filter(-1), { strict: true })).rejects.toEqual(
		refused('limitExceeded', `limit of ${LIMITS.triggerFilters} filters`),
	);
	await world.trigger('Surplus', filter(-1));
	const conditions = await world.launches.listConditions();
	expect(conditions.filter(({ state }) => state === 'tooManyFilters')).toMatchObject([
		{ workflow: { name: 'Surplus' } },
	]);
	await queue.create([{ value: 1, tags: ['eu', 'us'] }]);
	await waitFor(async () => (await queue.counts()).completed === 1201);
});

test('a batch that is too much for one script still comes whole, within its rate limit', async () => {
	const queue = await world.queue('Work');
	const tags = Array.from({ length: 10 }, (_, n) => `tag ${n}`);
	await queue.create(Array.from({ length: 1900 }, (_, value) => ({ value, tags })));
	const rateLimit = { count: 1700, periodMs: 3_600_000 };
	await world.trigger(
		'Batch',
		{ queues: ['Work'], mode: 'batch', batchSize: 1000, rateLimit },
		succeed,
	);
	await waitFor(async () => (await queue.counts()).completed === 1700);
	const history = await waitFor(async () => {
		const runs = await world.launches.runHistory();
		return runs.length === 2 && runs;
	});
	expect(history.map(({ taken }) => taken)).toEqual([700, 1000]);
});
