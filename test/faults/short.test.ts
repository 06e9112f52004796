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

it('catches a build in which a repeated call is run again', () =>
	expectCaught('a repeated call is run again', seed));
