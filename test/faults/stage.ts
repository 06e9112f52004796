import type { ConnectOptions } from '../../lib';
import { Child } from '../../scripts/lib/child';
import { ask, DURABLE, PASSWORD, startSentinel, stopAll } from '../reliability/servers';
import type { TestPostgres } from '../support/postgres';
import { startProxy, type FaultProxy } from '../support/proxy';
import { startRedis, type TestRedis } from '../support/redis';
import { sleep, waitFor } from '../support/wait';
import type { Keys } from './keys';
import type { Part, Role } from './part';
import type { Losses } from './checker';

export const LEASE_MS = 1500;

/** One durable server, or a master and its replica: under Sentinel, or behind one address. */
export type ServerKind = 'single' | 'sentinel' | 'oneAddress';

/** The Redis under test, and the archive if there is one. */
export interface Servers {
	options: ConnectOptions;
	/** Where a process's proxy leads, if it can have one. */
	address?: TestRedis | FaultProxy;
	single?: TestRedis;
	postgres?: TestPostgres;
	failOver?: () => Promise<void>;
	losses?: Losses;
	complaints: string[];
	ask(...words: Array<string | number>): Promise<unknown>;
	stop(): Promise<unknown>;
}

export async function startServers(kind: ServerKind): Promise<Servers> {
	if (kind === 'oneAddress') return startBehindOneAddress();
	if (kind === 'sentinel') {
		const { options, failOver, master, servers } = await startSentinel();
		const stop = () => stopAll(servers);
		return {
			options,
			failOver,
			complaints: [],
			ask: (...words) => ask(master(), words, PASSWORD),
			stop,
		};
	}
	const single = await startRedis({ args: DURABLE });
	return {
		options: { url: single.url },
		address: single,
		single,
		complaints: [],
		ask: (...words) => ask(single, words),
		stop: () => single.stop(),
	};
}

/** Before each failover, the master goes on for five seconds with no word to or from its replica. */
async function startBehindOneAddress(): Promise<Servers> {
	const args = ['--appendonly', 'no', '--repl-diskless-sync-delay', '0'];
	const follow = async (server: TestRedis) => {
		const link = await startProxy(server);
		const replica = await startRedis({ args: [...args, '--replicaof', link.host, `${link.port}`] });
		await waitFor(async () => (await ask(server, ['WAIT', 1, 100])) === 1);
		return { link, replica };
	};
	let master = await startRedis({ args });
	let { link, replica } = await follow(master);
	const address = await startProxy(master);
	return {
		options: { url: address.url },
		address,
		complaints: [],
		async failOver() {
			link.goSilent();
			await sleep(5000);
			await ask(replica, ['REPLICAOF', 'NO', 'ONE']);
			address.retarget(replica);
			await Promise.all([master.stop(), link.stop()]);
			({ link, replica } = await follow((master = replica)));
		},
		ask: (...words) => ask(master, words),
		stop: () => Promise.all([address, link, master, replica].map((each) => each.stop())),
	};
}

export type Script = Pick<Part, 'seed' | 'folder' | 'perSecond' | 'roles' | 'besideJobs'> & {
	bundle: string;
};

/** One of the processes, with a proxy of its own unless Redis is under Sentinel. */
export class Player {
	/** A fault is being done to it. */
	busy = false;
	process!: Child;
	/** What it is next started with. */
	keys?: Keys;
	/** What its processes printed or died of. They should print nothing. */
	readonly complaints: string[] = [];
	private lives = 0;
	private killed = false;

	private constructor(
		readonly role: Role,
		readonly name: string,
		private readonly script: Script,
		private readonly connection: ConnectOptions,
		readonly proxy: FaultProxy | undefined,
	) {}

	static async enter(role: Role, name: string, script: Script, servers: Servers) {
		const proxy = servers.address && (await startProxy(servers.address));
		const archive = servers.postgres && { url: servers.postgres.url };
		const connection = { ...(proxy ? { url: proxy.url } : servers.options), archive };
		const player = new Player(role, name, script, connection, proxy);
		player.start();
		return player;
	}

	start(clockOffMs = 0) {
		const [{ role }, connection] = [this, { ...this.connection, ...this.keys }];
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
