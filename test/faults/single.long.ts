import { runHarness, times } from './harness';

const seed = process.env.FAULT_SEED ?? 'long';

it('keeps 200,000 resources through 200 faults on one durable Redis', async () => {
	const faults = times({
		killProcess: 55,
		wrongClock: 16,
		freeze: 32,
		lostReply: 40,
		cut: 16,
		halfOpen: 16,
		killRedis: 12,
		redisAway: 2,
		redisLongAway: 1,
		scriptFlush: 12,
		outOfMemory: 8,
		longOutOfMemory: 2,
		slowLink: 16,
		killMover: 4,
		freezeMover: 4,
		longFreezeMover: 1,
		killPostgres: 4,
		freezePostgres: 2,
	});
	const duringChange = ['freezeRewriter', 'killPostgres', 'killRewriter', 'killRedis'] as const;
	const storage = { archiveAfterMs: 1000, duringChange };
	const plan = { seed, faults, gapMs: 900, resources: 200_000, perSecond: 1400 };
	const { violations, ...figures } = await runHarness({ ...plan, servers: 'single', storage });
	process.stdout.write(`One Redis, seed "${seed}": ${JSON.stringify(figures)}\n`);
	expect(violations.slice(0, 50)).toEqual([]);
	expect(times(figures.faults).length).toBeGreaterThanOrEqual(200);
}, 1_800_000);
