// n8n as people run it: with limits, members, MCP clients and its newer modes. The suites share two.
import { freePort, loopback } from '../../scripts/lib/ports';
import { startN8n } from '../support/n8n';
import { startPostgres, type TestPostgres } from '../support/postgres';
import { startRedis, type TestRedis } from '../support/redis';
import { describeCombinedFiles } from './hosting/combined-files';
import { describeEngine2, hasEngine2 } from './hosting/engine-2';
import { describeMcp } from './hosting/mcp';
import { describeParked } from './hosting/parked';
import { describeWaiting } from './hosting/waiting';
import { LIMIT, type World } from './hosting/world';
import { startLedger } from './support/office';
import { Site } from './support/site';

jest.setTimeout(240_000);

const world = {} as World;
let redis: TestRedis;
let engineDatabase: TestPostgres;

beforeAll(async () => {
	[redis, engineDatabase, world.ledger] = await Promise.all([
		startRedis(),
		startPostgres(),
		startLedger(),
	]);
	const limited = { N8N_CONCURRENCY_PRODUCTION_LIMIT: String(LIMIT) };
	const withEngine2 = {
		N8N_ENABLED_MODULES: 'engine-v2',
		N8N_ENGINE_DATABASE_URL: `postgres://postgres@${loopback}:${engineDatabase.port}/postgres`,
		N8N_ENGINE_HOST: loopback,
		N8N_ENGINE_PORT: String(await freePort()),
		N8N_ENGINE_CONTROL_PLANE_PORT: String(await freePort()),
	};
	const [regular, queue] = await Promise.all([
		startN8n({ env: { ...limited, ...(hasEngine2 && withEngine2) } }),
		startN8n({ mode: 'queue', workers: 1, env: limited }),
	]);
	world.redis = redis;
	world.regular = await Site.on(regular, redis, 'regular');
	world.queue = await Site.on(queue, redis, 'queue');
}, 400_000);

afterAll(async () => {
	await Promise.all(
		[world.regular, world.queue].flatMap((site) => [site?.n8n.stop(), site?.client.close()]),
	);
	world.ledger.stop();
	await Promise.all([redis.stop(), engineDatabase.stop()]);
});

describeCombinedFiles(world);
describeMcp(world);
describeEngine2(world);
describeParked(world);
describeWaiting(world);
