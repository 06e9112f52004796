import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect as connectPlain, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { createServer } from 'node:tls';
import { connect } from '../../lib';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { describeConnectionErrors } from './connection-errors';
import { addBullJob, describeCoreBehaviour, hearSignal, startTrigger } from './core-behaviour';
import * as servers from './servers';
import { addressOf, ask, PASSWORD } from './servers';

let guarded: TestRedis;
let secure: TestRedis;
let certificates: Awaited<ReturnType<typeof servers.makeCertificates>>;
let cluster: servers.Deployment;
let sentinel: Awaited<ReturnType<typeof servers.startSentinel>>;

beforeAll(async () => {
	certificates = await servers.makeCertificates();
	[guarded, secure, cluster, sentinel] = await Promise.all([
		startRedis({ args: ['--requirepass', PASSWORD] }),
		servers.startTlsRedis(certificates),
		servers.startCluster(),
		servers.startSentinel(),
	]);
});
afterAll(() => servers.stopAll([guarded, secure, ...cluster.servers, ...sentinel.servers]));

describe('a password in a URL, and database 3', () => {
	const url = () => `redis://:${encodeURIComponent(PASSWORD)}@${guarded.host}:${guarded.port}/3`;
	describeCoreBehaviour(() => ({ url: url() }));

	it('writes to no other database', async () => {
		const keyspace = String(await ask(guarded, ['INFO', 'keyspace'], PASSWORD));
		expect(keyspace.match(/db\d+/g)).toEqual(['db3']);
	});
});

describe('a user with the least ACL', () => {
	beforeAll(async () => {
		const rules = ['on', '>other', ...(await servers.documentedAcl())];
		await ask(guarded, ['ACL', 'SETUSER', 'queue', ...rules], PASSWORD);
	});
	describeCoreBehaviour(() => ({
		...addressOf(guarded),
		username: 'queue',
		password: 'other',
		database: 1,
	}));

	it('is denied nothing', async () => {
		expect(await ask(guarded, ['ACL', 'LOG'], PASSWORD)).toEqual([]);
	});

	it('works when also kept to one namespace and denied functions', async () => {
		const rules = (await servers.documentedAcl())
			.filter((rule) => !/fcall|function/.test(rule))
			.map((rule) => rule.replace('rq:*', 'rq:{default}:*'));
		await ask(guarded, ['ACL', 'SETUSER', 'narrow', 'on', '>other', ...rules], PASSWORD);
		const options = { ...addressOf(guarded), username: 'narrow', password: 'other', database: 2 };
		const client = await connect(options);
		await client.createQueue('Work');
		const trigger = await startTrigger(client, 'Work');
		await client.queue('Work').create([{ value: 'created' }]);
		await addBullJob(client, { queue: 'Work', value: 'job' });
		await waitFor(() => trigger.handled.length === 2);
		await trigger.close();
		await client.close();
		await expect(connect({ ...options, namespace: 'other' })).rejects.toMatchObject({
			code: 'redisDenied',
		});
	});
});

describe('TLS with a private CA', () => {
	const tls = () => ({ ca: certificates.ca });
	describeCoreBehaviour(() => ({
		host: 'localhost',
		port: secure.port,
		password: PASSWORD,
		tls: tls(),
	}));

	it('sends the server name, by which hosted services route', async () => {
		const names = new Set<unknown>();
		const pair = { cert: readFileSync(certificates.cert), key: readFileSync(certificates.key) };
		const front = createServer(pair, (socket) => {
			names.add(socket.servername);
			const back = connectPlain(addressOf(guarded));
			socket
				.on('error', () => back.destroy())
				.pipe(back)
				.pipe(socket);
		});
		await once(front.listen(0, '127.0.0.1'), 'listening');
		const { port } = front.address() as AddressInfo;
		for (const address of [
			{ host: 'localhost', tls: tls() },
			{ host: '127.0.0.1', tls: { ...tls(), servername: 'localhost' } },
		])
			await (await connect({ ...address, port, password: PASSWORD })).close();
		await once(front.close(), 'close');
		expect([...names]).toEqual(['localhost']);
	});
});

const hasIpv6 = Object.values(networkInterfaces())
	.flat()
	.some((face) => face?.address === '::1');
(hasIpv6 ? describe : describe.skip)('IPv6', () => {
	let redis: TestRedis;
	beforeAll(async () => void (redis = await startRedis({ host: '::1' })));
	describeCoreBehaviour(() => ({ url: redis.url }));
});

describe('a Cluster of three masters', () => {
	describe.each(['east', 'south'])('namespace %s', (namespace) => {
		describeCoreBehaviour(() => ({ ...cluster.options, namespace }));
	});

	it('keeps each namespace whole on a shard of its own, and denies the least ACL nothing', async () => {
		const shardsOf = async (namespace: string) => {
			const lists = cluster.servers.map((node) => ask(node, ['KEYS', `*{${namespace}}*`]));
			return ((await Promise.all(lists)) as string[][]).flatMap((keys, at) => (keys[0] ? at : []));
		};
		const [east, south] = [await shardsOf('east'), await shardsOf('south')];
		expect([east.length, south.length]).toEqual([1, 1]);
		expect(east).not.toEqual(south);
		// ioredis passes no `disableClientInfo` to a cluster's subscriber, and ignores the refusal.
		const harmless = /client\|setinfo.* name=ioredis-cluster\(subscriber\)/;
		for (const node of cluster.servers) {
			const denied = (await ask(node, ['ACL', 'LOG'])) as unknown[][];
			expect(denied.filter((entry) => !harmless.test(entry.join(' ')))).toEqual([]);
		}
	});

	it('goes on after the connections to a shard are cut', async () => {
		const client = await connect({ ...cluster.options, namespace: 'east' });
		await hearSignal(client);
		for (const node of cluster.servers) await ask(node, ['CLIENT', 'KILL', 'USER', 'queue']);
		expect(await client.queue('Worked').create([{ value: 1 }])).toMatchObject([{ created: true }]);
		await hearSignal(client);
		await client.close();
	});
});

describe('Sentinel', () => {
	describeCoreBehaviour(() => sentinel.options);

	it('follows a failover with its runs, triggers, intake and wake-ups', async () => {
		const client = await connect({ ...sentinel.options, namespace: 'failover' });
		await Promise.all([client.createQueue('Held'), client.createQueue('Triggered')]);
		await client.queue('Held').create([{ value: 1 }]);
		const run = await client.startRun({ leaseMs: 3000 });
		const [held] = await run.getNext('Held');
		const trigger = await startTrigger(client, 'Triggered');

		await sentinel.failOver();
		await client.queue('Triggered').create([{ value: 'created' }]);
		await addBullJob(client, { queue: 'Triggered', value: 'job' });
		await waitFor(() => trigger.handled.length === 2, { timeoutMs: 60_000 });
		expect((await run.complete(held)).resource).toMatchObject({ status: 'completed', attempt: 1 });
		await hearSignal(client);
		await trigger.close();
		await client.close();
	});
});

describeConnectionErrors();
