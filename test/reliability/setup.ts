import { connect, type Client, type ConnectOptions } from '../../lib';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { startProxy, type FaultProxy } from '../support/proxy';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { ask } from './servers';

export const MIB = 2 ** 20;
export const fileOf = (mib: number) => [{ fileName: 'scan.pdf', data: Buffer.alloc(mib * MIB) }];

export async function infoOf(server: TestRedis, field: string) {
	return RegExp(`^${field}:(.*)\r`, 'm').exec(String(await ask(server, ['INFO', 'all'])))?.[1];
}

/** Servers, proxies and clients of a test's own, which end with it. */
export function useServers() {
	let ends: Array<() => Promise<unknown>> = [];
	afterEach(async () => {
		for (const end of ends.reverse()) await end();
		ends = [];
	});
	const own = {
		async redis(...args: string[]) {
			const server = await startRedis({ args: ['--repl-diskless-sync-delay', '0', ...args] });
			ends.push(() => server.stop());
			return server;
		},
		/** `link` is the master, or a proxy in front of it. */
		async replica(link: TestRedis | FaultProxy, master: TestRedis, ...args: string[]) {
			const server = await own.redis('--replicaof', link.host, String(link.port), ...args);
			await waitFor(async () => (await infoOf(master, 'slave0'))?.includes('state=online'));
			await waitFor(async () => (await infoOf(server, 'master_link_status')) === 'up');
			return server;
		},
		async proxy(server: TestRedis) {
			const proxy = await startProxy(server);
			ends.push(() => proxy.stop());
			return proxy;
		},
		async client({ url }: { url: string }, options: ConnectOptions = {}) {
			const client = await connect({ url, ...options });
			ends.push(() => client.close());
			return client;
		},
		atEnd: (end: () => Promise<unknown>) => void ends.push(end),
	};
	return own;
}

export async function makeQueue(client: Client, name: string, settings = {}) {
	await client.createQueue(name, { retryDelayMs: 0, ...settings });
	return client.queue(name);
}

export async function expectSound(client: Client) {
	expect((await verifyNamespace(client.store)).problems).toEqual([]);
}
