import { connect, type Client } from '../../lib';
import { activate } from '../../lib/launch/activate';
import { eventQueueOf } from '../../lib/model/events';
import { tempFolder } from '../../scripts/lib/temp';
import { startPostgres } from '../support/postgres';
import { sleep, waitFor } from '../support/wait';
import { buildActor, type Breakage } from './build';
import { check } from './checker';
import { findAtJob, isJobFault, isServerFault, type Fault } from './faults';
import { JOB_FAULTS, PROCESS_FAULTS, SERVER_FAULTS } from './faults';
import { CASES, LISTENER, LOGIN_COUNT, LOGINS, PROCESS_QUEUES, QUEUES } from './journal';
import { REJECTED, REPORTS, SHARED_QUEUES, TRIGGERED, WORKED } from './journal';
import { changeKey, KEY_CHANGES, LAST_KEY, PATIENCE, untilMoved } from './keys';
import type { Role } from './part';
import { seeded } from './random';
import { Player, startServers, type ServerKind, type Servers } from './stage';

export interface Plan {
	/** It settles the order of the faults and the work. The timing is the machine's. */
	seed: string;
	servers: ServerKind;
	/** Each is done once, in a shuffled order. */
	faults: Fault[];
	/** The mean time from one fault to the next. */
	gapMs: number;
	/** The run goes on until there are this many. */
	resources: number;
	perSecond: number;
	retryDelayMs?: number;
	roles?: Role[];
	breakage?: Breakage;
	/** With it there is an archive, and a key is given and then changed. */
	storage?: {
		/**
		 * For the queues whose steps also write to others. It must be longer than what Redis is made to
		 * lose, or the archive keeps one half of a step. The others archive at once.
		 */
		archiveAfterMs: number;
		/** Done in this order as each change begins, before the other faults go on. */
		duringChange: readonly Fault[];
		/** Spares a short run the seconds for which a killed host keeps its job. */
		besideJobs?: boolean;
	};
}

const ROLES: Role[] = ['producer', 'worker', 'stepper', 'launcher', 'sharer', 'splitter'];
/** The others stay in Redis, so that both places are read with the last key. */
const ARCHIVING = [...QUEUES, ...Object.keys(SHARED_QUEUES), ...PROCESS_QUEUES, CASES];
/** Work that has stood still for this long is stuck. It is longer than any recovery takes. */
const STUCK_MS = 45_000;

/** Runs two processes of each role under the plan's faults, lets them finish, and checks. */
export async function runHarness(plan: Plan) {
	const { seed, roles = ROLES, retryDelayMs = 0, breakage, storage } = plan;
	const startedAt = performance.now();
	const folder = tempFolder('faults');
	const [servers, bundle, postgres] = await Promise.all([
		startServers(plan.servers),
		buildActor(folder.path, breakage),
		storage && startPostgres(),
	]);
	servers.postgres = postgres;
	const client = await connect(servers.options);
	const players: Player[] = [];
	let checker = client;
	try {
		await client.createQueue(REJECTED);
		for (const name of QUEUES)
			await client.createQueue(name, {
				maxAttempts: null,
				...(name === WORKED ? { retryDelayMs: 5, failedQueue: REJECTED } : { retryDelayMs }),
			});
		for (const [name, settings] of Object.entries(SHARED_QUEUES))
			await client.createQueue(name, {
				maxAttempts: null,
				retryDelayMs: plan.retryDelayMs ?? 20,
				...settings,
			});
		await client.createQueue(LOGINS, { reusable: true });
		await client
			.queue(LOGINS)
			.create(Array.from({ length: LOGIN_COUNT }, (_, at) => ({ value: { key: `login ${at}` } })));
		const eventQueue = await prepareProcesses(client);
		if (storage) {
			await client.createQueue(CASES, { maxAttempts: null, retryDelayMs: 20 });
			for (const name of ARCHIVING) {
				const archiveAfterMs = [CASES, TRIGGERED].includes(name) ? 0 : storage.archiveAfterMs;
				await client.queue(name).update({ archiveAfterMs });
			}
		}
		const script = {
			seed,
			roles,
			bundle,
			folder: folder.path,
			perSecond: plan.perSecond / 2,
			besideJobs: storage?.besideJobs,
		};
		for (const role of roles)
			for (const copy of 'AB') players.push(await Player.enter(role, role + copy, script, servers));
		await waitFor(async () => (await count(client)).finished > 0, { timeoutMs: 60_000 });

		const faults = await doFaults(plan, client, servers, players, folder.path);
		await waitFor(async () => (await count(client)).total >= plan.resources, {
			timeoutMs: 300_000,
			intervalMs: 250,
		});
		await Promise.all(players.map((each) => each.role === 'producer' && each.kill()));
		await drain(client, breakage ? 1000 : STUCK_MS);
		if (postgres) {
			const archive = { url: postgres.url };
			checker = await connect({ ...servers.options, ...LAST_KEY, archive }, false);
			await untilMoved(checker, ARCHIVING);
		}
		await Promise.all(players.map((each) => each.kill()));

		const result = await check(checker, folder.path, eventQueue, servers.losses);
		result.violations.push(...[servers, ...players].flatMap(({ complaints }) => complaints));
		return { ...result, faults, seconds: Math.round((performance.now() - startedAt) / 1000) };
	} finally {
		await Promise.all(players.map((each) => each.kill().then(() => each.proxy?.stop())));
		for (const each of new Set([client, checker])) await each.close();
		await Promise.all([servers.stop(), postgres?.stop(), folder.remove()]);
	}
}

/** The trigger is published before any work, as if its n8n were down. Returns its queue of events. */
async function prepareProcesses(client: Client) {
	const settings = { maxAttempts: null, retryDelayMs: 20 };
	for (const name of [...PROCESS_QUEUES, REPORTS]) await client.createQueue(name, settings);
	const idle = { site: 'harness', start: async () => undefined, onError: console.error };
	const trigger = await activate(client, { ...LISTENER, ...idle });
	await trigger.close();
	return (await client.queue(eventQueueOf(trigger.conditionId)).update(settings)).name;
}

/** Returns how often each fault was done. */
async function doFaults(
	plan: Plan,
	client: Client,
	servers: Servers,
	players: Player[],
	folder: string,
) {
	const random = seeded(plan.seed);
	const faults = plan.faults
		.map((fault) => ({ fault, place: random(), gap: random() * 2, turn: random() }))
		.sort((a, b) => a.place - b.place);
	const done: Partial<Record<Fault, number>> = {};
	const underWay: Array<Promise<unknown>> = [];
	const turns = new Map<Fault, number>();

	/** Each kind of fault goes round the processes, so that every role meets it. */
	const nextInTurn = (fault: Fault, turn: number) => {
		const at = (turns.get(fault) ?? Math.floor(turn * players.length)) + 1;
		turns.set(fault, at);
		const inTurn = players.map((_, step) => players[(at * 7 + step) % players.length]);
		return waitFor(() => inTurn.find(({ busy }) => !busy), { timeoutMs: 120_000 });
	};
	const strike = async (fault: Fault, turn: number) => {
		const tally = () => (done[fault] = (done[fault] ?? 0) + 1);
		if (isServerFault(fault)) return SERVER_FAULTS[fault](servers).then(tally);
		const [job, act] = isJobFault(fault) ? JOB_FAULTS[fault] : [undefined, PROCESS_FAULTS[fault]];
		const player = await (job ? findAtJob(job, folder, players) : nextInTurn(fault, turn));
		if (!player) return;
		player.busy = true;
		if (job) await sleep(turn * 20);
		const doing = act(player, random).then(tally);
		// A process that has nothing to write cannot lose a reply. That fault is then not counted.
		const limit = sleep(job ? 60_000 : 20_000, undefined, { ref: false });
		underWay.push(Promise.race([doing, limit]).then(() => (player.busy = false)));
	};
	const strikeNext = async () => {
		const { fault, gap, turn } = faults.shift()!;
		await sleep(gap * plan.gapMs);
		await strike(fault, turn);
	};

	// The changes come first, since rewriting costs as much as there is. Each gets up to half the faults.
	for (const keys of plan.storage ? KEY_CHANGES : []) {
		const kept = faults.length / 2;
		await sleep(1000 + plan.storage!.archiveAfterMs);
		const { restarting, isDone } = await changeKey(client, servers, players, keys);
		for (const fault of plan.storage!.duringChange) await strike(fault, random());
		// Asked between two faults, so that Redis cannot lose the end of a change once it has been seen.
		while (faults.length > kept && !(await isDone())) await strikeNext();
		await Promise.all([restarting, waitFor(isDone, PATIENCE)]);
	}
	while (faults.length > 0) await strikeNext();
	await Promise.all(underWay);
	return { ...done };
}

async function count(client: Client) {
	const counts = (await client.listQueues()).flatMap(({ name, counts }) =>
		[REJECTED, REPORTS, LOGINS].includes(name) ? [] : counts,
	);
	const total = counts.reduce((sum, each) => sum + each.total, 0);
	return { total, finished: counts.reduce((sum, each) => sum + each.completed + each.failed, 0) };
}

/** Whatever is still open afterwards is for the checker to report. */
export async function drain(client: Client, stuckMs: number) {
	let [before, movedAt] = ['', performance.now()];
	while (performance.now() - movedAt < stuckMs) {
		const { total, finished } = await count(client);
		const now = `${finished} of ${total}`;
		// The queues are counted one by one, so a hand-off can slip between two counts.
		if (finished === total && now === before) return;
		if (now !== before) [before, movedAt] = [now, performance.now()];
		await sleep(200);
	}
}

export const times = (counts: Partial<Record<Fault, number>>) =>
	Object.entries(counts).flatMap(([fault, count]) => Array<Fault>(count).fill(fault as Fault));
