// Whole processes: orders that are split, claims that people review, and a trigger that hears of both.
import { setTimeout as sleep } from 'node:timers/promises';
import { QueueError, type Client, type Resource, type Run } from '../../lib';
import { activate } from '../../lib/launch/activate';
import { groupBy } from './evidence';
import { childrenOf, failsFast, SHAPE_NAMES } from './families';
import { CLAIMS, LINES, LISTENER, machineTime, ORDERS, PARTS, REPORTS } from './journal';
import type { Value } from './journal';
import { create, forever, inRun, leaseMs, note, noteAll, noteError, part, random } from './part';

const GAP_MS = 500;
/** The follow-up of a parent this large is made in a later step. */
const PADDING = 'x'.repeat(5000);

function splitOf(value: Value) {
	const children = [...groupBy(childrenOf(value), ({ queue }) => queue)].map(([queue, all]) => ({
		queue,
		resources: all.map(({ value, reference }) => ({ value, reference })),
	}));
	return { children, next: REPORTS, failFast: failsFast(value), waitMs: 0 };
}

/** A producer's part. Some orders are made by their own Split. */
export async function feedProcesses(client: Client) {
	let count = random.between(1, SHAPE_NAMES.length);
	const order = async () => {
		const value = {
			key: `${part.name}:${ORDERS}:${++count}`,
			shape: SHAPE_NAMES[count % SHAPE_NAMES.length],
			padding: random() < 0.3 ? PADDING : undefined,
		};
		if (random() < 0.7) return create(client, ORDERS, [{ value }]);
		const [run, from] = [await client.startRun({ leaseMs }), machineTime()];
		try {
			const { resource } = await run.split(null, {
				...splitOf(value),
				parent: { queue: ORDERS, value },
			});
			note({ type: 'created', items: [[value.key, resource.id]], from, to: machineTime() });
		} finally {
			await run.end();
		}
	};
	let claims = 0;
	const claim = () => ({ value: { key: `${part.name}:${CLAIMS}:${claims++}` } });
	await Promise.all([
		forever(() => order().then(() => sleep(GAP_MS))),
		forever(() => create(client, CLAIMS, [claim(), claim()]).then(() => sleep(GAP_MS))),
	]);
}

async function splitOrClose(run: Run, resource: Resource<Value>) {
	const { shape, poison, doomed } = resource.value;
	if (random() < 0.03) await run.fail(resource, { retry: true, waitMs: 0 });
	else if (shape) await run.split(resource, splitOf(resource.value));
	else if (poison) await run.fail(resource, { reason: 'Poison', waitMs: 0 });
	else if (doomed) await run.queue(resource.queue).delete(resource.id, { waitMs: 0 });
	else await run.complete(resource, { waitMs: 0 });
}

async function payIfApproved(run: Run, resource: Resource) {
	if (!(await run.requestReview(resource, { waitMs: 0 })).approved) return;
	if (random() < 0.3) await run.fail(resource, { retry: true, waitMs: 0 });
	else await run.complete(resource, { waitMs: 0 });
}

/** Two people decide each review at once, and so do two in the other process. */
async function decide(client: Client) {
	const where = { conditions: [{ field: 'review' as const, value: 'pending' as const }] };
	const { resources } = await client.queue(CLAIMS).peek({ where, limit: 20 });
	const decideAs = async (by: string, { id, value }: Resource) => {
		const decision = random() < 0.7 ? 'approved' : 'rejected';
		const corrected = { ...(value as Value), correctedBy: by };
		try {
			await client.asPerson(by).queue(CLAIMS).review(id, { decision, value: corrected });
			note({ type: 'decided', id, by, decision });
		} catch (error) {
			if (error instanceof QueueError && error.code === 'conflict') note({ type: 'tooLate', id });
			else noteError(error);
		}
	};
	const people = ['Ann', 'Bo'].map((name) => `${name} of ${part.name}`);
	await Promise.all(resources.flatMap((claim) => people.map((by) => decideAs(by, claim))));
	await sleep(200);
}

async function hearEvents(client: Client) {
	const execute = async (run: Run, [delivery]: Resource[]) => {
		let hasHeard = false;
		try {
			run.keepAlive(leaseMs);
			if (random() < 0.05) return;
			const { id, type, resourceId, resource } = await client
				.queue(delivery.queue)
				.event(delivery.id);
			note({ type: 'heard', id, event: type, resourceId, status: resource?.status });
			hasHeard = true;
		} finally {
			await run.end({ outcome: hasHeard ? 'succeeded' : 'failed' });
		}
	};
	await activate(client, {
		...LISTENER,
		settings: { ...LISTENER.settings, leaseMs },
		site: part.name,
		start: ({ runId, resources }) => execute(client.joinRun(runId), resources).catch(noteError),
		onError: noteError,
	});
}

export async function runProcesses(client: Client) {
	await hearEvents(client);
	const taking = (queue: string, count: number, close: typeof splitOrClose) => () =>
		inRun(
			client,
			(run) => run.getNext(queue, { count, waitMs: 1000 }),
			async (run, resource) => {
				await sleep(random.between(0, 30));
				noteAll('releasing', [resource]);
				await close(run, resource);
			},
		);
	const loops = [
		taking(ORDERS, 3, splitOrClose),
		taking(LINES, 5, splitOrClose),
		taking(PARTS, 50, splitOrClose),
		taking(CLAIMS, 10, payIfApproved),
		() => decide(client),
	];
	await Promise.all(loops.map(forever));
}
