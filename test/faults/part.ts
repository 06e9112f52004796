// What each process of the fault harness is told, and how it notes what it does.
import { setTimeout as sleep } from 'node:timers/promises';
import {
	QueueError,
	type Client,
	type ConnectOptions,
	type NewResource,
	type Resource,
	type Run,
} from '../../lib';
import { machineTime, openJournal, type Take, type Value } from './journal';
import { seeded } from './random';

export type Role = 'producer' | 'worker' | 'stepper' | 'launcher' | 'sharer' | 'splitter';

export interface Part {
	role: Role;
	/** Unique to this life of this process. */
	name: string;
	seed: string;
	connection: ConnectOptions;
	folder: string;
	leaseMs: number;
	perSecond: number;
	clockOffMs: number;
	/** Producers feed the queues of the sharers and of the splitters only if there are any. */
	roles: Role[];
	/** Workers move and rewrite too, without waiting for the job. */
	besideJobs?: boolean;
}

export const part = JSON.parse(process.argv[2]) as Part;
export const { leaseMs } = part;
export const random = seeded(`${part.seed} ${part.name}`);
export const note = openJournal(part.folder);

export function noteError(error: unknown) {
	const code = error instanceof QueueError ? error.code : 'crash';
	note({ type: 'error', code, message: String(error instanceof Error ? error.stack : error) });
}

export async function forever(step: () => Promise<unknown>) {
	for (;;) await step().catch((error) => (noteError(error), sleep(100)));
}

export const takeOf = ({ id, takenBy, version }: Resource): Take => ({
	id,
	run: takenBy!,
	version,
});

export function noteAll(type: 'took' | 'releasing' | 'completed', resources: Resource[]) {
	const at = machineTime();
	const entries = resources.map((each) => {
		const { key, savedBy } = each.value as Value;
		const redisAt = Date.parse(each.updatedAt);
		return { type, ...takeOf(each), key, attempt: each.attempt, savedBy, at, redisAt };
	});
	note(...entries);
}

/** A write in the middle of the work, which only a run with a lease may make. */
export async function checkpoint(run: Pick<Run, 'id' | 'modify'>, resource: Resource) {
	const at = machineTime();
	await run.modify(resource, { merge: true, value: { savedBy: resource.version }, waitMs: 0 });
	note({ type: 'alive', run: run.id, at });
}

export async function create(
	client: Client,
	queue: string,
	resources: Array<NewResource & { value: Value }>,
) {
	const from = machineTime();
	const created = await client.queue(queue).create(resources);
	const items = created.map(({ id }, at): [string, string] => [resources[at].value.key, id]);
	note({ type: 'created', items, from, to: machineTime() });
}

export const outcome = () => (random() < 0.15 ? 'failed' : 'succeeded');

/** Has a run take some, and `handle` each. What that leaves open is left to the run's end. */
export async function inRun(
	client: Client,
	take: (run: Run) => Promise<Resource[]>,
	handle: (run: Run, resource: Resource<Value>) => Promise<unknown>,
) {
	const run = await client.startRun({ leaseMs });
	let taken: Resource[] = [];
	try {
		noteAll('took', (taken = await take(run)));
		await Promise.all(taken.map((each) => handle(run, each as Resource<Value>).catch(noteError)));
	} finally {
		noteAll('releasing', taken);
		await run.end({ outcome: outcome() });
	}
}
