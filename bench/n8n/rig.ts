import { EventEmitter, once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { Redis } from 'ioredis';
import type { Client } from '../../lib';
import { tempFolder } from '../../scripts/lib/temp';
import type { Credential } from '../../scripts/lib/workflow';
import { startN8n, type TestN8n } from '../../test/support/n8n';
import { startRedis, type TestRedis } from '../../test/support/redis';
import { chain, node, type WorkflowNode } from '../../test/support/workflow';
import { connect } from '../product';
import type { Command } from './Ceiling.node';

/** Real n8n with our package, the Ceiling trigger and the Probe node. */
export interface Rig {
	n8n: TestN8n;
	server: TestRedis;
	redis: Redis;
	client: Client;
	publish(nodes: WorkflowNode[], credential?: Credential): Promise<string>;
	command(command: Command): void;
	/** Resolves when that many more items have reached a Probe. */
	items(count: number): Promise<void>;
	heapBytes(): Promise<number>;
}

export const probe = (): WorkflowNode => node('CUSTOM.probe', 1);

export async function withRig(use: (rig: Rig) => Promise<void>): Promise<void> {
	const folder = tempFolder('bench-nodes');
	const entryPoints = ['Ceiling.node.ts', 'Probe.node.ts', 'line.ts'].map((name) =>
		join(__dirname, name),
	);
	await build({ entryPoints, outdir: folder.path, platform: 'node', format: 'cjs' });
	const listener = createServer({ noDelay: true }).listen(0, '127.0.0.1');
	await once(listener, 'listening');
	const connected = once(listener, 'connection') as Promise<[Socket]>;
	const env = {
		N8N_CUSTOM_EXTENSIONS: folder.path,
		BENCH_PORT: String((listener.address() as AddressInfo).port),
	};

	const [server, n8n] = await Promise.all([startRedis(), startN8n({ env })]);
	const [redis, client] = [new Redis(server.url), await connect({ url: server.url })];
	try {
		const plain = await n8n.createRedisCredential(server);
		await n8n.publish(chain([node('CUSTOM.ceiling', 1), probe()]));
		const [socket] = await connected;
		const reports = new EventEmitter();
		createInterface(socket.on('error', () => undefined)).on('line', (text) =>
			reports.emit(text.split(' ')[0], Number(text.split(' ')[1])),
		);
		const command = (order: Command): void => void socket.write(`${JSON.stringify(order)}\n`);

		await use({
			n8n,
			server,
			redis,
			client,
			command,
			publish: (nodes, credential = plain) => n8n.publish(chain(nodes), [credential]),
			items: (count) =>
				new Promise((resolve) => {
					reports.on('items', function tally(arrived: number) {
						if ((count -= arrived) > 0) return;
						reports.off('items', tally);
						resolve();
					});
				}),
			async heapBytes() {
				command({ heap: true });
				return (await once(reports, 'heap'))[0] as number;
			},
		});
	} finally {
		await n8n.stop();
		await client.close();
		redis.disconnect();
		listener.close();
		await Promise.all([server.stop(), folder.remove()]);
	}
}
