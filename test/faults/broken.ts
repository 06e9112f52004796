import { BREAKAGES, type Breakage } from './build';
import { runHarness, times } from './harness';

/** Runs the harness on a build with a bug, and expects the checker to name that bug's effect. */
export async function expectCaught(breakage: Breakage, seed: string) {
	const { faults, timing, roles, reported } = BREAKAGES[breakage];
	const { violations } = await runHarness({
		seed,
		breakage,
		servers: 'single',
		roles: [...roles],
		faults: times(faults),
		gapMs: 50,
		resources: 2000,
		perSecond: 1500,
		...timing,
	});
	expect(violations.filter((violation) => reported.test(violation))).not.toEqual([]);
}
