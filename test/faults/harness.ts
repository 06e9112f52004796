import { connect, type Client } from '../../lib';
import { activate } from '../../lib/launch/activate';
import { eventQueueOf } from '../../lib/model/events';
import { tempFolder } from '../../scripts/lib/temp';
import { sleep, waitFor } from '../support/wait';
import { buildActor, type Breakage } from './build';
import { check } from './checker';
import { isServerFault, PROCESS_FAULTS, SERVER_FAULTS, type Fault } from './faults';
import { LISTENER, LOGIN_COUNT, LOGINS, PROCESS_QUEUES, QUEUES } from './journal';
import { REJECTED, REPORTS, SHARED_QUEUES, WORKED } from './journal';
import type { Role } from './part';
import { seeded, type Random } from './random';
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
}

const ROLES: Role[] = ['producer', 'worker', 'stepper', 'launcher', 'sharer', 'splitter'];
/** Work that has stood still for this long is stuck. It is longer than any recovery takes. */
const STUCK_MS = 45_000;

/** Runs two processes of each role under the plan's faults, lets them finish, and checks. */
export async function runHarness(plan: Plan) {
	const { seed, roles = ROLES, retryDelayMs = 0, breakage } = plan;
	const startedAt = performance.now();
	const folder = tempFolder('faults');
	const [servers, bundle] = await Promise.all([
		startServers(plan.servers),
		buildActor(folder.path, breakage),
	]);
	const client = await connect(servers.options);
	const players: Player[] = [];
	try {
		await client.createQueue(REJECTED);
		for (const name of QUEUES)
			await client.createQueue(name, {
				maxAttempts: null,
				...(name === WORKED ? { retryDelayMs: 5, failedQueue: REJECTED } : { retryDelayMs }),
			});
		for (const [name, settings] of Object.entries(SHARED_QUEUES))
			await client.createQueue(name, { maxAttempts: null, retryDelayMs: 20, ...settings });
		await client.createQueue(LOGINS, { reusable: true });
		await client
			.queue(LOGINS)
			.create(Array.from({ length: LOGIN_COUNT }, (_, at) => ({ value: { key: `login ${at}` } })));
		const eventQueue = await prepareProcesses(client);
		const script = {
			seed,
			roles,
			bundle,
			folder: folder.path,
			perSecond: plan.perSecond / 2,
		};
		for (const role of roles)
			for (const copy of 'AB') players.push(await Player.enter(role, role + copy, script, servers));
		await waitFor(async () => (await count(client)).finished > 0, { timeoutMs: 60_000 });

		const faults = await doFaults(plan, seeded(seed), servers, players);
		await waitFor(async () => (await count(client)).total >= plan.resources, {
			timeoutMs: 300_000,
			intervalMs: 250,
		});
		await Promise.all(players.map((each) => each.role === 'producer' && each.kill()));
		await drain(client, breakage ? 1000 : STUCK_MS);
		await Promise.all(players.map((each) => each.kill()));

		const result = await check(client, folder.path, eventQueue, servers.losses);
		result.violations.push(...[servers, ...players].flatMap(({ complaints }) => complaints));
		return { ...result, faults, seconds: Math.round((performance.now() - startedAt) / 1000) };
	} finally {
		await Promise.all(players.map((each) => each.kill().then(() => each.proxy?.stop())));
		await client.close();
		await Promise.all([servers.stop(), folder.remove()]);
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
async function doFaults(plan: Plan, random: Random, servers: Servers, players: Player[]) {
	const shuffled = plan.faults
		.map((fault) => ({ fault, place: random(), gap: random() * 2, turn: random() }))
		.sort((a, b) => a.place - b.place);
	const done: Partial<Record<Fault, number>> = {};
	const underWay: Array<Promise<unknown>> = [];
	const turns = new Map<Fault, number>();

	for (const { fault, gap, turn } of shuffled) {
		await sleep(gap * plan.gapMs);
		const tally = () => (done[fault] = (done[fault] ?? 0) + 1);
		if (isServerFault(fault)) {
			await SERVER_FAULTS[fault](servers).then(tally);
			continue;
		}
		// Each kind of fault goes round the processes, so that every role meets it.
		const at = (turns.get(fault) ?? Math.floor(turn * players.length)) + 1;
		turns.set(fault, at);
		const inTurn = players.map((_, step) => players[(at * 7 + step) % players.length]);
		const player = await waitFor(() => inTurn.find(({ busy }) => !busy), { timeoutMs: 120_000 });
		player.busy = true;
		const doing = PROCESS_FAULTS[fault](player, random).then(tally);
		// A process that has nothing to write cannot lose a reply. That fault is then not counted.
		const limit = sleep(20_000, undefined, { ref: false });
		underWay.push(Promise.race([doing, limit]).then(() => (player.busy = false)));
	}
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
