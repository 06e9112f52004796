import { connect } from '../../lib';
import { waitFor } from '../support/wait';
import { Caller, password, refused, serve, unique, useApi } from './support/api';
import { startTrigger } from './support/trigger';

const api = useApi();

const from = (address: string, base = api.base) =>
	new Caller(base, '', { 'x-forwarded-for': address });
const statusOf = async (caller: Caller, given: string) =>
	(await caller.request('session/start', { password: given })).status;

describe('sessions', () => {
	test('one holds on another host, and ends everywhere on signing out', async () => {
		const other = await serve(api.client);
		const here = await Caller.signIn(api.base);
		const there = new Caller(other.base, here.token);
		expect(await there.call('session/get')).toMatchObject({ role: 'admin', queues: null });
		await there.call('session/end');
		expect((await here.refusal('session/get')).status).toBe(401);
		other.stop();
	});

	test('a new password ends them, and leaves keys alone', async () => {
		const key = await api.admin.newKey('viewer');
		const changed = await serve(api.client, 'another password');
		expect((await new Caller(changed.base, api.admin.token).refusal('session/get')).status).toBe(
			401,
		);
		expect((await new Caller(changed.base, key.token).call('session/get')).role).toBe('viewer');
		changed.stop();
	});

	test('with an empty password nothing is served', async () => {
		const open = await serve(api.client, '');
		expect(await statusOf(new Caller(open.base), '')).toBe(401);
		open.stop();
	});

	test('a refused sign-in does not repeat what was sent, and a large one is not read', async () => {
		const stranger = new Caller(api.base);
		for (const body of ['{"password":12345}', '{"password":s12345}', '"12345"']) {
			const { status, message } = await refused(stranger.send('session/start', body));
			expect([status, message.includes('12345')]).toEqual([400, false]);
		}
		expect(await statusOf(stranger, 'x'.repeat(5000))).toBe(413);
	});
});

describe('wrong passwords', () => {
	test('are slowed across hosts, even when sent at once, and the wait passes', async () => {
		const other = await serve(api.client);
		const senders = [from('192.0.2.1'), from('192.0.2.1', other.base)];
		const statuses = await Promise.all(
			Array.from({ length: 30 }, (_, guess) => statusOf(senders[guess % 2], `guess ${guess}`)),
		);
		// A slow machine may outlast the first waits.
		const judged = statuses.filter((status) => status === 401).length;
		expect(judged).toBeGreaterThanOrEqual(5);
		expect(judged).toBeLessThan(10);
		expect(statuses.filter((status) => status === 429)).toHaveLength(30 - judged);

		expect(await statusOf(from('192.0.2.2'), password)).toBe(200);
		await waitFor(async () => (await statusOf(senders[0], password)) === 200);
		other.stop();
	});

	test('from many addresses slow strangers, but not keys or where the admin has been', async () => {
		const client = await connect({ url: api.redis.url, namespace: 'guessed at' });
		const { base, stop } = await serve(client);
		const home = from('192.0.2.200', base);
		const admin = new Caller(base, (await home.call('session/start', { password })).token);
		const key = await admin.newKey('viewer');
		await Promise.all(
			Array.from({ length: 100 }, (_, host) => statusOf(from(`198.51.100.${host}`, base), 'guess')),
		);

		const slowed = await from('192.0.2.201', base).request('session/start', { password });
		expect(slowed.status).toBe(429);
		expect(Number(slowed.headers.get('retry-after'))).toBeGreaterThan(0);
		expect(await statusOf(home, password)).toBe(200);
		expect(await statusOf(from('192.0.2.201', base), key.token)).toBe(200);
		stop();
		await client.close();
	});
});

describe('keys', () => {
	test('revoking one ends its sessions, and only the admin reads of it in the audit log', async () => {
		const name = unique('Robot');
		const { key, secret } = await api.admin.call('keys/create', { name, role: 'manager' });
		const session = await Caller.signIn(api.base, secret);
		const { keys } = await api.admin.call('keys/list');
		expect(keys.find(({ id }) => id === key.id)).toEqual({
			...key,
			lastUsedAt: expect.any(String),
		});
		expect(JSON.stringify(await session.call('audit/list'))).not.toContain(name);

		expect(await api.admin.call('keys/revoke', { id: key.id })).toEqual({ revoked: true });
		for (const caller of [session, new Caller(api.base, secret)]) {
			expect((await caller.refusal('session/get')).status).toBe(401);
		}
		expect((await api.admin.call('audit/list', { limit: 2 })).entries).toMatchObject([
			{ action: 'key.revoke', actor: { name: 'Admin' }, details: { name } },
			{ action: 'key.create', details: { name, role: 'manager' } },
		]);
	});

	test('names are unique in any case', async () => {
		await api.admin.call('keys/create', { name: 'Shop', role: 'viewer' });
		expect((await api.admin.refusal('keys/create', { name: 'SHOP', role: 'worker' })).status).toBe(
			409,
		);
	});

	test('Redis holds no key, token or password', async () => {
		const key = await api.admin.newKey('viewer');
		const session = await Caller.signIn(api.base, key.token);
		const { redis } = api.client.store.connection;
		const stored: unknown[] = [];
		for (const name of await redis.keys('*')) {
			const read = { string: ['GET'], hash: ['HGETALL'], stream: ['XRANGE', '-', '+'] };
			const [command, ...args] = read[(await redis.type(name)) as 'hash'] ?? ['EXISTS'];
			stored.push(name, await redis.call(command, name, ...args));
		}
		const everything = JSON.stringify(stored);
		expect(everything).toContain((await key.call('session/get')).name);
		for (const secret of [key.token, session.token, password]) {
			expect(everything).not.toContain(secret.slice(4));
		}
	});
});

describe('a key that is limited to some queues', () => {
	let mine: string;
	let secret: string;
	let key: Caller;
	beforeEach(async () => {
		secret = await api.admin.newQueue({}, unique('Salaries'));
		mine = await api.admin.newQueue();
		key = await api.admin.newKey('manager', [mine.toUpperCase(), 'Salarie']);
	});

	test('sees its own in lists, counts, metrics and the audit log', async () => {
		for (const name of ['queues/list', 'counts', 'metrics', 'audit/list']) {
			const text = await (await key.request(name)).text();
			expect([name, text.includes(mine), text.includes('Salaries')]).toEqual([name, true, false]);
		}
	});

	test('is never told which other queues exist', async () => {
		expect((await api.admin.refusal('queues/get', { queue: 'Salarie' })).message).toContain(
			'Did you',
		);
		const missing = await key.refusal('queues/get', { queue: 'Salarie' });
		expect([missing.status, missing.message.includes('Salaries')]).toEqual([404, false]);
		for (const queue of [secret, 'No such queue']) {
			expect((await key.refusal('queues/get', { queue })).status).toBe(403);
		}
	});

	test('cannot hand off, or send failures, to another queue', async () => {
		const [id] = await key.add(mine, { value: 1 });
		const { runId } = await key.call('work/take', { queue: mine });
		const handOff = [{ queue: secret, resources: [{ value: 2 }] }];
		for (const [name, input] of [
			['work/complete', { runId, queue: mine, id, handOff }],
			['work/fail', { runId, queue: mine, id, handOff }],
			['queues/update', { queue: mine, failedQueue: secret }],
			['queues/create', { queue: 'Salarie', failedQueue: secret }],
		] as const) {
			expect([name, (await key.refusal(name, input)).status]).toEqual([name, 403]);
		}
		expect(await api.admin.list(secret)).toEqual([]);
	});

	test('neither sees nor clears a queue for failures that the admin has set', async () => {
		await api.admin.call('queues/update', { queue: mine, failedQueue: secret });
		const answers = [
			await key.call('queues/get', { queue: mine }),
			await key.call('queues/update', { queue: mine, failedQueue: null, description: 'Saved' }),
			await key.call('audit/list'),
		];
		expect(JSON.stringify(answers)).not.toContain('Salaries');
		expect(await api.admin.call('queues/get', { queue: mine })).toMatchObject({
			failedQueue: secret,
			description: 'Saved',
		});
	});

	test('sees the launch conditions, runs and flags of its own queues alone', async () => {
		await api.admin.call('flags/set', { name: 'Open' });
		await api.admin.call('flags/set', { name: 'Payday' });
		const own = await startTrigger(api.client, { queues: [mine], flagsSet: ['open'] });
		const shared = await startTrigger(api.client, { queues: [secret, mine], flagsSet: ['Payday'] });
		await api.admin.add(secret, { value: 1 });
		const othersRun = await waitFor(() => shared.runs[0]);
		await api.admin.add(mine, { value: 1 });
		await (await waitFor(() => own.runs[0])).end();
		const stop = { id: own.conditionId, runId: othersRun.id, hard: true };
		expect(await key.call('conditions/stop', stop)).toEqual({ stopped: 0 });
		await othersRun.end();

		expect((await key.call('conditions/list')).conditions).toMatchObject([{ id: own.conditionId }]);
		expect((await key.call('conditions/history')).runs).toMatchObject([{ runId: own.runs[0].id }]);
		expect((await key.call('flags/list')).flags).toMatchObject([{ name: 'Open' }]);
		expect((await key.call('queues/get', { queue: mine })).launchConditions).toEqual([
			own.conditionId,
		]);
		await Promise.all([own.close(), shared.close()]);
	});
});
