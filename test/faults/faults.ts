import { readdir, readFile, rm, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { sleep, waitFor } from '../support/wait';
import { machineTime, PARTS, REPORTS, signOf, type Job } from './journal';
import type { Random } from './random';
import { LEASE_MS, type Player, type Servers } from './stage';

const HOUR_MS = 3_600_000;
/** Requests that write: creating, taking, closing and ending a run. */
const WRITES = {
	producer: /"items"/,
	worker: /"closes"/,
	stepper: /"handOff"|"take"/,
	launcher: /"outcome"|"position"/,
	sharer: /"take"|"slots"|"outcome"/,
	splitter: /"handOff"|"closes"|"step"|"decision"/,
};

async function killProcess(player: Player) {
	await player.kill();
	player.start();
}

async function freezeFor(ms: number, { process }: Player) {
	process.signal('SIGSTOP');
	await sleep(ms);
	process.signal('SIGCONT');
}
const freeze = (player: Player) => freezeFor(LEASE_MS * 2, player);

/** Done to one process. Several can be under way, each to another. */
export const PROCESS_FAULTS = {
	killProcess,
	async wrongClock(player: Player, random: Random) {
		await player.kill();
		player.start(random.pick([HOUR_MS, -HOUR_MS]));
	},
	freeze,
	async lostReply(player: Player) {
		await Promise.all([1, 2, 3].map(() => player.proxy!.cutBeforeReply(WRITES[player.role])));
		// Otherwise the next such fault would only hit the same call again.
		await sleep(250);
	},
	async cut(player: Player) {
		player.proxy!.cut();
	},
	async slowLink(player: Player) {
		player.proxy!.throttle(20_000);
		await sleep(LEASE_MS * 3);
		player.proxy!.throttle(Infinity);
	},
	async halfOpen(player: Player, random: Random) {
		player.proxy!.goSilent();
		await sleep(random.between(100, 1000));
		await player.proxy!.heal();
		// So that the process lives to find out.
		await sleep(5500);
	},
};

/** Done to the process that is at a job, in the middle of it. */
export const JOB_FAULTS = {
	killMover: ['mover', killProcess],
	freezeMover: ['mover', freeze],
	/** Longer than PostgreSQL and BullMQ let it keep their locks. */
	longFreezeMover: ['mover', (player) => freezeFor(22_000, player)],
	killRewriter: ['rewriter', killProcess],
	freezeRewriter: ['rewriter', freeze],
} satisfies Record<string, [Job, (player: Player) => Promise<void>]>;

/** The next process to be at the job. Undefined if none is for a long time. */
export async function findAtJob(job: Job, folder: string, players: Player[]) {
	const sign = signOf(folder, job);
	await rm(sign, { force: true });
	const find = async () => {
		const [name] = (await readFile(sign, 'utf8')).split('.');
		await rm(sign);
		return players.find((player) => player.name === name && !player.busy);
	};
	return waitFor(find, { timeoutMs: job === 'mover' ? 30_000 : 5000, intervalMs: 2 }).catch(
		() => undefined,
	);
}

async function killRedis({ single }: Servers, awayMs: number) {
	await single!.kill();
	await sleep(awayMs);
	await single!.restart();
}

/**
 * Nothing may be added meanwhile: no Create, no hand-off and no copy. Only events, small follow-ups
 * and children that were staged before do not wait.
 */
async function fill(servers: Servers, fullMs: number) {
	const count = `local sum = 0
		local catalog = redis.call('KEYS', 'rq:*:catalog')[1]
		local titles = redis.call('HGETALL', (string.gsub(catalog, 'catalog$', 'titles')))
		for at = 1, #titles, 2 do
			local state, name = cmsgpack.unpack(redis.call('HGET', catalog, titles[at])), titles[at + 1]
			if not state.eventsFor and name ~= '${REPORTS}' and name ~= '${PARTS}' then sum = sum + state.arrivals end
		end
		return sum`;
	await servers.ask('CONFIG', 'SET', 'maxmemory', 1);
	const before = await servers.ask('EVAL', count, 0);
	await sleep(fullMs);
	const added = Number(await servers.ask('EVAL', count, 0)) - Number(before);
	if (added > 0) servers.complaints.push(`${added} resources were added to a full Redis`);
	await servers.ask('CONFIG', 'SET', 'maxmemory', 0);
}

/** Done to Redis or PostgreSQL, one at a time. */
export const SERVER_FAULTS = {
	killRedis: (servers: Servers) => killRedis(servers, 0),
	/** Longer than a lease, and than any call waits. */
	redisAway: (servers: Servers) => killRedis(servers, 8500),
	/** Also longer than a launcher counts as alive, and than BullMQ's locks last. */
	redisLongAway: (servers: Servers) => killRedis(servers, 35_000),
	async scriptFlush(servers: Servers) {
		await servers.ask('SCRIPT', 'FLUSH');
		await servers.ask('FUNCTION', 'FLUSH');
	},
	outOfMemory: (servers: Servers) => fill(servers, 1200),
	/** Longer than a hand-off waits before it is kept for later. */
	longOutOfMemory: (servers: Servers) => fill(servers, 12_000),
	/** A power cut: the last second never reached the disk. */
	async lostWrites(servers: Servers) {
		const folder = join(servers.single!.dir, 'appendonlydir');
		await servers.ask('CONFIG', 'SET', 'auto-aof-rewrite-percentage', 0);
		const file = join(
			folder,
			(await readdir(folder)).find((name) => name.includes('.incr.'))!,
		);
		const from = machineTime();
		const { size } = await stat(file);
		await sleep(1000);
		await servers.single!.kill();
		await truncate(file, size);
		(servers.losses ??= []).push({ from, to: machineTime() });
		await servers.single!.restart();
	},
	async cutOffMaster(servers: Servers) {
		servers.losses ??= [];
		await servers.failOver!();
	},
	async killPostgres({ postgres }: Servers) {
		await postgres!.kill();
		await postgres!.restart();
	},
	freezePostgres: ({ postgres }: Servers) => postgres!.freeze(LEASE_MS * 2),
	failover: (servers: Servers) => servers.failOver!(),
};

export type Fault = keyof (typeof PROCESS_FAULTS & typeof JOB_FAULTS & typeof SERVER_FAULTS);

export const isJobFault = (fault: Fault): fault is keyof typeof JOB_FAULTS => fault in JOB_FAULTS;

export const isServerFault = (fault: Fault): fault is keyof typeof SERVER_FAULTS =>
	fault in SERVER_FAULTS;
