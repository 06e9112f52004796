import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import type { ConnectOptions } from '../../lib';
import { run } from '../../scripts/lib/child';
import { tempFolder } from '../../scripts/lib/temp';
import { freePort, startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';

export const PASSWORD = 'p@ss:w/rd-SECRET';

export const DURABLE = ['--appendonly', 'yes', '--appendfsync', 'always'];

export interface Deployment {
	options: ConnectOptions;
	servers: TestRedis[];
}

export const addressOf = ({ host, port }: TestRedis) => ({ host, port });
export const stopAll = (servers: TestRedis[]) => Promise.all(servers.map((each) => each.stop()));

/** One command, on a connection of its own. */
export async function ask(server: TestRedis, words: Array<string | number>, password?: string) {
	const redis = new Redis({ ...addressOf(server), password, protocol: 2, retryStrategy: null });
	redis.on('error', () => {});
	try {
		return await redis.call(String(words[0]), words.slice(1));
	} finally {
		redis.disconnect();
	}
}

/** The rules of the least ACL, as the manual gives them. */
export async function documentedAcl() {
	const manual = await readFile(join(__dirname, '../../docs/redis.md'), 'utf8');
	return /^ACL SETUSER queue on >\S+ (.*)$/m.exec(manual)![1].split(' ');
}

/** A private CA, and a certificate from it for the name `localhost` alone. */
export async function makeCertificates() {
	const { path: cwd } = tempFolder('tls');
	const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';
	const leaf = '-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE';
	for (const line of [
		`req -x509 ${key} -keyout ca.key -out ca.crt -subj /CN=Test-CA`,
		`req -x509 ${key} -keyout redis.key -out redis.crt -subj /CN=localhost ${leaf} -CA ca.crt -CAkey ca.key`,
	])
		await run('openssl', line.split(' '), { cwd });
	const file = (name: string) => join(cwd, name);
	return {
		ca: await readFile(file('ca.crt'), 'utf8'),
		cert: file('redis.crt'),
		key: file('redis.key'),
	};
}

export async function startTlsRedis({ cert, key }: { cert: string; key: string }) {
	const port = await freePort();
	const args = ['--port', '0', '--tls-port', String(port), '--tls-auth-clients', 'no'];
	args.push('--tls-cert-file', cert, '--tls-key-file', key, '--requirepass', PASSWORD);
	return startRedis({ port, args });
}

export async function startCluster(): Promise<Deployment> {
	const start = async () => {
		const bus = await freePort();
		const args = ['--cluster-enabled', 'yes', '--cluster-port', String(bus), ...DURABLE];
		return { bus, server: await startRedis({ args }) };
	};
	const nodes = await Promise.all([start(), start(), start()]);
	const servers = nodes.map(({ server }) => server);
	for (const [at, server] of servers.entries()) {
		const last = Math.min(at * 5462 + 5461, 16_383);
		await ask(server, ['CLUSTER', 'ADDSLOTSRANGE', at * 5462, last]);
		await ask(server, ['CLUSTER', 'SET-CONFIG-EPOCH', at + 1]);
		await ask(server, [
			'ACL',
			'SETUSER',
			'queue',
			'on',
			`>${PASSWORD}`,
			...(await documentedAcl()),
		]);
	}
	for (const server of servers) {
		for (const other of nodes.filter((node) => node.server !== server))
			await ask(server, ['CLUSTER', 'MEET', other.server.host, other.server.port, other.bus]);
	}
	for (const server of servers)
		await waitFor(async () => String(await ask(server, ['CLUSTER', 'INFO'])).includes('state:ok'));
	const cluster = { hosts: [addressOf(servers[0])] };
	return { options: { cluster, username: 'queue', password: PASSWORD }, servers };
}

/** A master, its replica and a Sentinel, all with passwords. */
export async function startSentinel() {
	const args = ['--requirepass', PASSWORD, '--masterauth', PASSWORD];
	args.push('--repl-diskless-sync-delay', '0');
	const startReplica = async (of: TestRedis, port?: number) => {
		const replicaOf = ['--replicaof', of.host, String(of.port)];
		const server = await startRedis({ port, args: [...args, ...replicaOf] });
		await waitFor(async () => (await offsetOf(server, 'slave_repl_offset')) >= 0);
		return server;
	};
	const offsetOf = async (server: TestRedis, field: string) => {
		const info = String(await ask(server, ['INFO', 'replication'], PASSWORD));
		return info.includes('link_status:down')
			? -1
			: Number(RegExp(`${field}:(\\d+)`).exec(info)![1]);
	};

	let master = await startRedis({ args });
	let replica = await startReplica(master);
	const sentinel = await startRedis({
		args: ['--sentinel'],
		config: [
			`requirepass "${PASSWORD}-sentinel"`,
			`sentinel monitor queues ${master.host} ${master.port} 1`,
			`sentinel auth-pass queues "${PASSWORD}"`,
			'sentinel down-after-milliseconds queues 2000',
			'sentinel failover-timeout queues 3000',
			'',
		].join('\n'),
	});
	const servers = [master, replica, sentinel];
	const askSentinel = (...words: string[]) =>
		ask(sentinel, ['SENTINEL', ...words, 'queues'], `${PASSWORD}-sentinel`);

	return {
		servers,
		options: {
			password: PASSWORD,
			sentinel: { name: 'queues', hosts: [addressOf(sentinel)], password: `${PASSWORD}-sentinel` },
		},
		master: () => master,
		/**
		 * Kills the master, and brings it back as a replica once Sentinel has promoted the other. The
		 * replica catches up first: what it has not received is lost by Redis's own design.
		 */
		async failOver() {
			await waitFor(async () => String(await askSentinel('REPLICAS')).includes('link-status,ok'));
			await ask(master, ['CLIENT', 'PAUSE', 60_000, 'WRITE'], PASSWORD);
			const written = await offsetOf(master, 'master_repl_offset');
			await waitFor(async () => (await offsetOf(replica, 'slave_repl_offset')) >= written);
			await master.stop();
			await waitFor(
				async () =>
					String(await askSentinel('GET-MASTER-ADDR-BY-NAME')).endsWith(`,${replica.port}`),
				{ timeoutMs: 60_000 },
			);
			[master, replica] = [replica, await startReplica(replica, master.port)];
			servers.push(replica);
		},
	};
}
