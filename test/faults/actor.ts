// One process of the fault harness. It notes in a journal all that it is told and is about to do.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, FinalFailure } from '../../lib';
import type { Client, NewResource, Resource, Run } from '../../lib';
import { activate } from '../../lib/launch/activate';
import { machineTime, STAGES, TRIGGERED, WORKED, type Value } from './journal';
import { feedCases, showBackgroundWork, workBesideJobs, workOnCases } from './keeper';
import {
	checkpoint,
	forever,
	leaseMs,
	note,
	noteAll,
	noteError,
	part,
	random,
	takeOf,
} from './part';
import { feed, share } from './sharer';
import { feedProcesses, runProcesses } from './splitter';

const RealDate = Date;
const wrongNow = () => RealDate.now() + part.clockOffMs;
globalThis.Date = new Proxy(RealDate, {
	construct: (_, args) => Reflect.construct(RealDate, args.length > 0 ? args : [wrongNow()]),
	get: (_, name) => (name === 'now' ? wrongNow : Reflect.get(RealDate, name)),
});

/** With references a failed call is repeated. Without, it is left in doubt. */
async function produce(client: Client) {
	let count = 0;
	if (part.roles.includes('sharer')) void feed(client);
	if (part.roles.includes('splitter')) void feedProcesses(client);
	if (part.connection.archive) void feedCases(client);
	await forever(async () => {
		const share = random();
		const queue = share < 0.68 ? WORKED : share < 0.92 ? TRIGGERED : STAGES[0];
		const referenced = random() < 0.5;
		const batch = Array.from({ length: random.between(1, 40) }, (): NewResource => {
			const key = `${part.name}:${count++}`;
			return {
				value: { key, poison: (queue !== TRIGGERED && random() < 0.02) || undefined },
				reference: referenced ? key : undefined,
				priority: random.pick([0, 0, 0, 5, 900]),
				tags: random.pick([[], [], ['a'], ['a', 'b']]),
				group: random() < 0.05 ? `group ${random.between(1, 200)}` : undefined,
			};
		});
		const pace = sleep((batch.length / part.perSecond) * 1000);
		for (const from = machineTime(); ;) {
			const created = await client.queue(queue).create(batch).catch(noteError);
			const keyAt = (at: number) => (batch[at].value as Value).key;
			const items = created?.map(({ id }, at): [string, string] => [keyAt(at), id]);
			if (items) note({ type: 'created', items, from, to: machineTime() });
			if (created || !referenced) return pace;
			await sleep(100);
		}
	});
}

function work(client: Client) {
	const handle = async (resource: Resource<Value>, run: Pick<Run, 'id' | 'modify'>) => {
		noteAll('took', [resource]);
		try {
			await sleep(random() < 0.01 ? 500 : random.between(0, 20));
			if (random() < 0.05) await checkpoint(run, resource).catch(noteError);
			if (resource.value.poison) throw new FinalFailure('Poison');
			if (random() < 0.05) throw new Error('Bad luck');
			return takeOf(resource);
		} finally {
			noteAll('releasing', [resource]);
		}
	};
	client.queue(WORKED).work(handle, { concurrency: 60, leaseMs, onError: noteError });
	if (part.connection.archive) workOnCases(client);
	if (part.besideJobs) workBesideJobs(client);
}

/** Runs that take, change and close step by step, as a workflow does. */
async function step(client: Client) {
	const close = async (run: Run, resource: Resource, next: string | undefined) => {
		const { key, poison } = resource.value as Value;
		const handOff = next ? [{ queue: next, resources: [{ value: { key } }] }] : [];
		await sleep(random.between(0, 150));
		await checkpoint(run, resource);
		noteAll('releasing', [resource]);
		const luck = random();
		if (poison) await run.fail(resource, { reason: 'Poison', waitMs: 0 });
		else if (luck < 0.05) await run.fail(resource, { retry: true, handOff, waitMs: 0 });
		else if (luck < 0.08) await run.unlock(resource);
		else {
			await run.complete(resource, { result: takeOf(resource), handOff, waitMs: 0 });
			noteAll('completed', [resource]);
		}
	};
	const stage = async (queue: string, at: number) => {
		const run = await client.startRun({ leaseMs });
		let taken: Resource[] = [];
		try {
			taken = await run.getNext(queue, { count: 40, waitMs: 1000 });
			noteAll('took', taken);
			await Promise.all(taken.map((each) => close(run, each, STAGES[at + 1]).catch(noteError)));
		} finally {
			noteAll('releasing', taken);
			await run.end({ outcome: 'failed' });
		}
	};
	await Promise.all(STAGES.map((queue, at) => forever(() => stage(queue, at))));
}

async function launch(client: Client) {
	const workflow = { type: 'workflow', name: 'Triggered', workflowId: part.name } as const;
	const execute = async (run: Run, resources: Resource[]) => {
		noteAll('took', resources);
		let succeeded = false;
		try {
			await run.bind({ ...workflow, executionId: run.id });
			run.keepAlive(leaseMs);
			await sleep(random.between(0, 30));
			await checkpoint(run, resources[0]);
			succeeded = random() > 0.01;
		} finally {
			noteAll('releasing', resources);
			const wasLive = await run.end({ outcome: succeeded ? 'succeeded' : 'failed' });
			if (wasLive && succeeded) noteAll('completed', resources);
		}
	};
	await activate(client, {
		workflow,
		label: 'Trigger',
		site: part.name,
		settings: { mode: 'batch', batchSize: 25, queues: [TRIGGERED], maxParallel: 12, leaseMs },
		start: ({ runId, resources }) => execute(client.joinRun(runId), resources).catch(noteError),
		onError: noteError,
	});
}

async function main() {
	const play = {
		producer: produce,
		worker: work,
		stepper: step,
		launcher: launch,
		sharer: share,
		splitter: runProcesses,
	}[part.role];
	for (;;) {
		try {
			const client = await connect({ ...part.connection, name: part.name });
			showBackgroundWork(client);
			return await play(client);
		} catch (error) {
			noteError(error);
			await sleep(200);
		}
	}
}

// Stays alive while only the library's unreferenced timers are left.
setInterval(() => {}, 60_000);
void main();
