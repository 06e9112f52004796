// The work that is shared out by group, by reference, by a named slot and by lending.
import { setTimeout as sleep } from 'node:timers/promises';
import { SlotTimeout, type Client, type Resource, type Run } from '../../lib';
import { activate } from '../../lib/launch/activate';
import {
	CALLS,
	CHATS,
	DRAFTS,
	GATHERING,
	LOGINS,
	machineTime,
	ROWS,
	SLOT,
	SLOTS,
	type Value,
} from './journal';
import {
	checkpoint,
	create,
	forever,
	inRun,
	leaseMs,
	note,
	noteAll,
	noteError,
	outcome,
	part,
	random,
	takeOf,
} from './part';

const work = () => sleep(random.between(0, 60));

/** A producer's part. */
export async function feed(client: Client) {
	let count = 0;
	const add = async (queue: string, group: string, most: number) => {
		const resources = Array.from({ length: random.between(1, most) }, () => ({
			value: {
				key: `${part.name}:${queue}:${count++}`,
				poison: queue === DRAFTS && random() < 0.2,
			},
			group,
		}));
		await create(client, queue, resources);
	};
	// After a failed call its rows are left alone, since it could still arrive after a later one.
	const revise = async () => {
		const keys = [1, 2, 3].map(() => `${part.name}:${ROWS}:${count++}`);
		for (let revision = 1; revision <= 20; revision++) {
			const rows = keys.map((key) => ({ key, revision }));
			await client
				.queue(ROWS)
				.create(rows.map((value) => ({ value, reference: value.key, ifExists: 'replace' })));
			note({ type: 'revised', rows });
			await sleep(random.between(0, 400));
		}
	};
	// Customers come and go, so that groups empty.
	const customer = () => `customer ${Math.floor(count / 300) + random.between(1, 4)}`;
	await Promise.all([
		forever(() => add(CALLS, `tenant ${random.between(1, 8)}`, 10).then(() => sleep(700))),
		forever(() => add(CHATS, customer(), 4).then(() => sleep(random.between(0, 400)))),
		forever(() => add(DRAFTS, customer(), 4).then(() => sleep(random.between(0, 400)))),
		forever(revise),
	]);
}

async function finish(run: Run, resource: Resource<Value>) {
	const { poison, revision = null } = resource.value;
	if (random() < 0.1) return;
	if (poison) await run.fail(resource, { reason: 'Poison', waitMs: 0 });
	else await run.complete(resource, { result: revision, waitMs: 0 });
}

async function callOrHoldBack(run: Run, resource: Resource<Value>) {
	const luck = random();
	if (luck > 0.12) return finish(run, resource);
	const [holdBack, group] =
		luck < 0.01 ? (['queue', null] as const) : (['group', resource.group] as const);
	const { version, updatedAt, notBefore } = await run.postpone(resource, {
		delayMs: 300,
		holdBack,
		waitMs: 0,
	});
	// A reply that was sent again shows the resource as it is by then.
	if (notBefore && version === resource.version + 2)
		note({ type: 'heldBack', group, from: Date.parse(updatedAt), to: Date.parse(notBefore) });
}

async function useSlot(client: Client) {
	const run = await client.startRun({ leaseMs });
	try {
		await run.acquire(SLOT, { slots: SLOTS, waitMs: random.pick([0, 1000, 1000]) });
		const from = machineTime();
		await sleep(random.between(0, 200));
		const to = machineTime();
		const { repeated } = await run.acquire(SLOT, { slots: SLOTS, waitMs: 0 }).catch((error) => {
			if (error instanceof SlotTimeout) return { repeated: false };
			throw error;
		});
		if (!repeated) throw new Error('A live run lost its slot');
		note({ type: 'slot', from, to });
		if (random() < 0.5) await run.release(SLOT);
	} catch (error) {
		if (!(error instanceof SlotTimeout)) throw error;
	} finally {
		await run.end({ outcome: outcome() });
	}
	await work();
}

async function answerBursts(client: Client) {
	const workflow = { type: 'workflow', name: 'Chat bot', workflowId: part.name } as const;
	const execute = async (run: Run, resources: Resource[]) => {
		noteAll('took', resources);
		note({ type: 'burst', takes: resources.map(takeOf) });
		let hasAnswered = false;
		try {
			run.keepAlive(leaseMs);
			await work();
			await checkpoint(run, resources[0]);
			hasAnswered = true;
		} finally {
			noteAll('releasing', resources);
			await run.end({ outcome: hasAnswered ? outcome() : 'failed' });
		}
	};
	await activate(client, {
		workflow,
		label: 'Trigger',
		site: part.name,
		settings: { mode: 'group', wholeGroup: GATHERING, queues: [CHATS], maxParallel: 6, leaseMs },
		start: ({ runId, resources }) => execute(client.joinRun(runId), resources).catch(noteError),
		onError: noteError,
	});
}

export async function share(client: Client) {
	await answerBursts(client);
	const taking = (queue: string, options: object, close: Parameters<typeof inRun>[2]) => () =>
		inRun(
			client,
			(run) => run.getNext(queue, { waitMs: 1000, ...options }),
			async (run, resource) => {
				await work();
				await checkpoint(run, resource);
				noteAll('releasing', [resource]);
				await close(run, resource);
			},
		);
	const loops = [
		taking(CALLS, { count: 3 }, callOrHoldBack),
		taking(DRAFTS, { wholeGroup: { ...GATHERING, latestOnly: true } }, finish),
		taking(ROWS, { count: 2 }, finish),
		taking(LOGINS, {}, (run, login) => (random() < 0.3 ? run.unlock(login) : sleep(100))),
		() => useSlot(client),
	];
	await Promise.all([...loops, ...loops].map(forever));
}
