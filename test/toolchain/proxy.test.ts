import { Redis } from 'ioredis';
import { startProxy, type FaultProxy } from '../support/proxy';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';

let redis: TestRedis;
let proxy: FaultProxy;
let direct: Redis;
const clients: Redis[] = [];

async function connectThroughProxy(): Promise<Redis> {
	const client = new Redis(proxy.url, { lazyConnect: true, retryStrategy: () => null });
	clients.push(client.on('error', () => {}));
	await client.connect();
	return client;
}

beforeAll(async () => {
	redis = await startRedis();
	proxy = await startProxy(redis);
	direct = new Redis(redis.url);
});

afterAll(async () => {
	for (const client of [direct, ...clients]) if (client.status !== 'end') client.disconnect();
	await proxy.stop();
	await redis.stop();
});

test('a write whose reply is cut has reached the server', async () => {
	const client = await connectThroughProxy();
	const wasCut = proxy.cutBeforeReply(/incr/i);

	expect(await client.ping()).toBe('PONG');
	await expect(client.incr('cut')).rejects.toThrow('Connection is closed');

	await wasCut;
	expect(await direct.get('cut')).toBe('1');
});

test('a silent connection stays open and carries nothing, while new ones work after healing', async () => {
	const client = await connectThroughProxy();
	proxy.goSilent();
	const unanswered = client.incr('silent');
	await proxy.heal();

	expect(await (await connectThroughProxy()).get('silent')).toBeNull();
	expect(client.status).toBe('ready');

	proxy.cut();
	await expect(unanswered).rejects.toThrow('Connection is closed');
});

test('a refusing proxy drops its connections and takes none until it is healed', async () => {
	const client = await connectThroughProxy();
	await proxy.refuse();

	await waitFor(() => client.status === 'end');
	await expect(connectThroughProxy()).rejects.toThrow();

	await proxy.heal();
	expect(await (await connectThroughProxy()).ping()).toBe('PONG');
});
