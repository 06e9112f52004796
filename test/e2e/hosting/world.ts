import type { TestRedis } from '../../support/redis';
import type { Ledger } from '../support/office';
import type { Site } from '../support/site';

export const MODES = ['regular', 'queue'] as const;
/** How many executions each of the two installations runs at once. */
export const LIMIT = 3;

/** Filled in before the first test. */
export interface World {
	regular: Site;
	queue: Site;
	redis: TestRedis;
	ledger: Ledger;
}
