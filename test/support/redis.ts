import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Child } from '../../scripts/lib/child';
import { freePort, loopback } from '../../scripts/lib/ports';
import { launchRedis } from '../../scripts/lib/redis-server';
import { tempFolder } from '../../scripts/lib/temp';

export { freePort };

export interface RedisOptions {
	/** Arguments for redis-server, which win over the defaults: `['--appendonly', 'no']`. */
	args?: string[];
	/** The text of a configuration file. A Sentinel needs one, and `--sentinel` in `args`. */
	config?: string;
	/** The address to listen on: 127.0.0.1, or `::1`. */
	host?: string;
	port?: number;
	/** Where the data goes. The default is a temporary folder that `stop` removes. */
	dir?: string;
}

export interface TestRedis {
	url: string;
	host: string;
	port: number;
	dir: string;
	/** Ends the server for good. */
	stop(): Promise<void>;
	/** `kill -9`. The folder stays, for `restart`. */
	kill(): Promise<void>;
	/** Shuts it down in order if it runs, then starts it on the same port and folder. */
	restart(): Promise<void>;
	/** For example SIGSTOP and SIGCONT, to freeze and thaw it. */
	signal(signal: NodeJS.Signals): void;
	logs(): string;
}

/** A real Redis on a free loopback port. It keeps an append-only file, and never syncs it. */
export async function startRedis(options: RedisOptions = {}): Promise<TestRedis> {
	const { args = [], config, host = loopback, port = await freePort() } = options;
	const temp = tempFolder('redis');
	const dir = options.dir ?? temp.path;

	const allArgs = ['--bind', host, '--port', String(port), '--dir', dir, '--save', ''];
	allArgs.push('--appendonly', 'yes', '--appendfsync', 'no', ...args);
	if (config !== undefined) {
		const file = join(dir, 'redis.conf');
		await writeFile(file, config);
		allArgs.unshift(file);
	}

	let server: Child = await launchRedis(allArgs);
	return {
		url: `redis://${host.includes(':') ? `[${host}]` : host}:${port}`,
		host,
		port,
		dir,
		async stop() {
			await server.kill();
			await temp.remove();
		},
		kill: () => server.kill(),
		async restart() {
			await server.stop();
			server = await launchRedis(allArgs);
		},
		signal: (signal) => server.signal(signal),
		logs: () => server.output,
	};
}
