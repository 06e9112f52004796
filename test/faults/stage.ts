import type { ConnectOptions } from '../../lib';
import { Child } from '../../scripts/lib/child';
import { ask, DURABLE, PASSWORD, startSentinel, stopAll } from '../reliability/servers';
import { startProxy, type FaultProxy } from '../support/proxy';
import { startRedis, type TestRedis } from '../support/redis';
import type { Part, Role } from './actor';

export const LEASE_MS = 1500;

/** The Redis under test: one durable server, or a master and its replica under Sentinel. */
export interface Servers {
	options: ConnectOptions;
	single?: TestRedis;
	failOver?: () => Promise<void>;
	ask(...words: Array<string | number>): Promise<unknown>;
	stop(): Promise<unknown>;
}

export async function startServers(kind: 'single' | 'sentinel'): Promise<Servers> {
	if (kind === 'sentinel') {
		const { options, failOver, master, servers } = await startSentinel();
		const stop = () => stopAll(servers);
		return { options, failOver, ask: (...words) => ask(master(), words, PASSWORD), stop };
	}
	const single = await startRedis({ args: DURABLE });
	const options = { url: single.url };
	return { options, single, ask: (...words) => ask(single, words), stop: () => single.stop() };
}

export type Script = Pick<Part, 'seed' | 'folder' | 'perSecond'> & { bundle: string };

/** One of the processes, with a proxy of its own in front of a single Redis. */
export class Player {
	/** A fault is being done to it. */
	busy = false;
	process!: Child;
	/** What its processes printed or died of. They should print nothing. */
	readonly complaints: string[] = [];
	private lives = 0;
	private killed = false;

	private constructor(
		readonly role: Role,
		private readonly name: string,
		private readonly script: Script,
		private readonly connection: ConnectOptions,
		readonly proxy: FaultProxy | undefined,
	) {}

	static async enter(role: Role, name: string, script: Script, servers: Servers) {
		const proxy = servers.single && (await startProxy(servers.single));
		const player = new Player(
			role,
			name,
			script,
			proxy ? { url: proxy.url } : servers.options,
			proxy,
		);
		player.start();
		return player;
	}

	start(clockOffMs = 0) {
		const { role, connection } = this;
		const { bundle, ...script } = this.script;
		const name = `${this.name}.${++this.lives}`;
		const part: Part = { ...script, role, name, connection, leaseMs: LEASE_MS, clockOffMs };
		this.killed = false;
		const child = new Child(process.execPath, [bundle, JSON.stringify(part)]);
		void child.exited.then(() => {
			if (child.output || !this.killed)
				this.complaints.push(`${name} printed or died: ${child.output}`);
		});
		this.process = child;
	}

	async kill() {
		this.killed = true;
		await this.process.kill();
	}
}
