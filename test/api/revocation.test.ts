import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { Redis } from 'ioredis';
import { waitFor } from '../support/wait';
import { Caller, refused, useApi } from './support/api';

const api = useApi();
let queue: string;
let redis: Redis;

beforeAll(() => void (redis = new Redis(api.redis.url)));
afterAll(() => redis.disconnect());
beforeEach(async () => void (queue = await api.admin.newQueue()));

/** A key, and the means to revoke it. */
async function issue(role: 'viewer' | 'producer' | 'worker' | 'manager') {
	const caller = await api.admin.newKey(role);
	const { name } = await caller.call('session/get');
	const key = async () => (await api.client.access.listKeys()).find((each) => each.name === name)!;
	const { id } = await key();
	return {
		caller,
		key,
		revoke: () => api.admin.call('keys/revoke', { id }),
		runs: async () => (await api.client.listRuns()).filter(({ actor }) => actor.name === name),
	};
}

const open = (route: string, { token }: Caller) =>
	request(`${api.base}/${route}`, {
		method: 'POST',
		headers: { authorization: `Bearer ${token}` },
	});
const UNTOUCHED = { status: 'new', attempt: 1, takenBy: null };

test('a waiting take ends when its key is revoked, and leaves no run', async () => {
	const { caller, revoke, runs } = await issue('worker');
	const waiting = caller.refusal('work/take', { queue, waitMs: 20_000 });
	await waitFor(async () => (await runs()).length === 1);
	await revoke();
	expect(await waiting).toMatchObject({ status: 401, message: expect.stringContaining('revoked') });
	expect(await runs()).toEqual([]);
});

test('what a take gets before it hears that its session is over goes back, and the run keeps the rest', async () => {
	const { caller, runs } = await issue('worker');
	const others = await redis.keys('*:session:*');
	const session = await Caller.signIn(api.base, caller.token);
	const [own] = (await redis.keys('*:session:*')).filter((key) => !others.includes(key));
	await api.admin.add(queue, { value: 'earlier' });
	const { runId } = await session.call('work/take', { queue });
	const [{ activeAt }] = await runs();
	await waitFor(() => Date.now() > activeAt);
	const waiting = refused(session.request('work/take', { queue, runId, waitMs: 20_000 }));
	await waitFor(async () => (await runs())[0].activeAt > activeAt);

	// As when its 12 hours are up, which nothing announces.
	await redis.del(own);
	await api.admin.add(queue, { value: 'later' });
	expect((await waiting).status).toBe(401);
	expect(await api.admin.list(queue)).toMatchObject([{ takenBy: runId }, UNTOUCHED]);
});

test('a wait for a result tells nothing after signing out', async () => {
	const session = await Caller.signIn(api.base);
	const [id] = await api.admin.add(queue, { value: 1 });
	const waiting = session.refusal('resources/wait', { queue, id });
	const records = `*:${(await api.admin.call('queues/get', { queue })).id}:records`;
	const [key] = await redis.keys(records);
	await waitFor(async () => (await redis.hget(key, id))?.includes('"watched"'));
	await session.call('session/end');
	await api.admin.call('resources/edit', { queue, id, status: 'completed' });
	expect((await waiting).status).toBe(401);
});

test.each([
	['resources/add', (name: string) => JSON.stringify({ queue: name, resources: [{ value: 1 }] })],
	['import/add', () => 'name\nAnn\n'],
])('%s adds nothing if the key is revoked while the body arrives', async (route, bodyFor) => {
	const { caller, key, revoke } = await issue('producer');
	const { lastUsedAt } = await key();
	await waitFor(() => Date.now() > Date.parse(lastUsedAt!));
	const query = route === 'import/add' ? `?format=csv&queue=${encodeURIComponent(queue)}` : '';
	const sending = open(route + query, caller);
	sending.write(bodyFor(queue).slice(0, 3));
	await waitFor(async () => (await key()).lastUsedAt !== lastUsedAt);
	await revoke();
	const [response] = await once(sending.end(bodyFor(queue).slice(3)), 'response');
	expect(response.resume().statusCode).toBe(401);
	expect(await api.admin.list(queue)).toEqual([]);
});

test.each(['resources/export', 'resources/file'])(
	'%s breaks off visibly when the key is revoked',
	async (route) => {
		const { caller, revoke } = await issue('viewer');
		// More than the sockets hold, so that the download waits for its reader.
		const [{ id }] = await api.client
			.queue(queue)
			.create(
				route === 'resources/file'
					? [{ value: 1, files: [{ data: Buffer.alloc(16 * 1024 * 1024) }] }]
					: Array.from({ length: 400 }, () => ({ value: 'x'.repeat(50_000) })),
			);
		const input = route === 'resources/file' ? { queue, id } : { queue, format: 'json' };
		const [response] = (await once(open(route, caller).end(JSON.stringify(input)), 'response')) as [
			IncomingMessage,
		];
		await revoke();
		await expect(response.toArray()).rejects.toThrow('aborted');
	},
);

test('a bulk change stops when its key is revoked', async () => {
	const { caller, revoke } = await issue('manager');
	const total = async () => (await api.client.queue(queue).counts()).total;
	await api.client.queue(queue).create(Array.from({ length: 40_000 }, () => ({ value: 1 })));
	const input = { queue, action: 'delete', where: {}, maxScanned: 1_000_000 };
	const deleting = refused(caller.request('resources/bulk', input));
	while ((await total()) === 40_000);
	await revoke();
	expect((await deleting).status).toBe(401);
	expect(await total()).toBeGreaterThan(0);
});
