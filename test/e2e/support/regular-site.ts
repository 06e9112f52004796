// Each file that imports this gets a Redis, an n8n in regular mode and a ledger of its own.
import { startRedis, type TestRedis } from '../../support/redis';
import { startLedger, type Ledger } from './office';
import { Site } from './site';

export let redis: TestRedis;
export let site: Site;
export let ledger: Ledger;
beforeAll(async () => {
	[redis, ledger] = await Promise.all([startRedis(), startLedger()]);
	site = await Site.start('regular', redis);
}, 300_000);
afterAll(async () => {
	await Promise.all([site?.n8n.stop(), site?.client.close()]);
	ledger.stop();
	await redis.stop();
});
