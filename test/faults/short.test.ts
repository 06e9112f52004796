import { expectCaught } from './broken';
import { runHarness, times } from './harness';

const seed = process.env.FAULT_SEED ?? 'short';

it('loses and doubles nothing while processes, connections and Redis fail', async () => {
	const faults = {
		killProcess: 8,
		wrongClock: 3,
		freeze: 3,
		lostReply: 8,
		cut: 2,
		halfOpen: 1,
		killRedis: 1,
		scriptFlush: 1,
		outOfMemory: 1,
		slowLink: 1,
	};
	const plan = { seed, faults: times(faults), gapMs: 200, resources: 2000, perSecond: 400 };
	const result = await runHarness({ ...plan, servers: 'single' });
	expect(result.violations.slice(0, 20)).toEqual([]);
	for (const count of Object.values({ ...result.sharing, ...result.processes }))
		expect(count).toBeGreaterThan(0);
	expect(result.children).toBeGreaterThan(0);
	expect(Object.keys(result.faults).sort()).toEqual(Object.keys(faults).sort());
}, 300_000);

it('gives no ID twice, and loses nothing else, when Redis loses its last second', async () => {
	const plan = {
		seed,
		faults: times({ lostWrites: 1 }),
		gapMs: 200,
		resources: 1000,
		perSecond: 400,
	};
	const result = await runHarness({ ...plan, servers: 'single' });
	expect(result.violations.slice(0, 20)).toEqual([]);
	expect(result.lost).toBeGreaterThan(0);
}, 300_000);

it('finds each resource once and whole while PostgreSQL, Redis and the mover fail and the key changes', async () => {
	const faults = { killMover: 2, freezeMover: 1, killRedis: 1 };
	const duringChange = ['killRewriter', 'killPostgres'] as const;
	const result = await runHarness({
		seed,
		servers: 'single',
		roles: ['producer', 'worker', 'stepper', 'launcher'],
		faults: times(faults),
		storage: { archiveAfterMs: 500, duringChange, besideJobs: true },
		gapMs: 200,
		resources: 500,
		perSecond: 60,
	});
	expect(result.violations.slice(0, 20)).toEqual([]);
	for (const count of Object.values(result.storage!)) expect(count).toBeGreaterThan(0);
	expect(Object.keys(result.faults).sort()).toEqual(
		[...Object.keys(faults), ...duringChange].sort(),
	);
}, 300_000);

it('catches a build in which a repeated call is run again', () =>
	expectCaught('a repeated call is run again', seed));
