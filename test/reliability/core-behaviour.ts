import { Queue as BullQueue } from 'bullmq';
import { join } from 'node:path';
import { connect, type Client, type ConnectOptions } from '../../lib';
import { activate } from '../../lib/launch/activate';
import { backUp } from '../../lib/store/maintenance/backup';
import { restore } from '../../lib/store/maintenance/restore';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { tempFolder } from '../../scripts/lib/temp';
import { waitFor } from '../support/wait';
import { PDF, populate } from './populate';

/** A trigger that completes whatever it is handed, and lists the values. */
export async function startTrigger(client: Client, queue: string) {
	const handled: unknown[] = [];
	const errors: unknown[] = [];
	const workflow = { type: 'workflow', name: `Works ${queue}`, workflowId: queue } as const;
	const { close } = await activate(client, {
		workflow,
		label: 'Trigger',
		site: 'test',
		settings: { queues: [queue], maxParallel: 2 },
		onError: (error) => errors.push(error),
		async start({ runId, resources }) {
			const run = client.joinRun(runId);
			await run.bind({ ...workflow, executionId: runId });
			await run.end();
			handled.push(...resources.map(({ value }) => value));
		},
	});
	return { handled, errors, close };
}

export async function addBullJob(client: Client, data: object) {
	const connection = client.store.connection.open({});
	const intake = new BullQueue('intake', { connection, prefix: client.store.keys.bullPrefix });
	await intake.add('job', data);
	await intake.close();
	connection.disconnect();
}

/** Resolves once a message has come by pub/sub, which the slow recheck would otherwise hide. */
export async function hearSignal({ store }: Client) {
	let heard = false;
	const stop = store.signals.listen(['probe'], () => (heard = true));
	await waitFor(async () => {
		heard = false;
		await store.connection.send((redis) => redis.publish(store.keys.signals, 'probe'));
		return waitFor(() => heard, { timeoutMs: 200, intervalMs: 5 });
	});
	stop();
}

/** What every deployment must do. */
export function describeCoreBehaviour(getOptions: () => ConnectOptions) {
	let client: Client;
	beforeAll(async () => void (client = await connect(getOptions())));
	afterAll(() => client.close());

	it('keeps resources in every state, with their order, references and files', async () => {
		await populate(client);
		const invoices = client.queue('Invoices');
		const [again] = await invoices.create([{ value: 0, reference: 'file' }]);
		expect(again.created).toBe(false);
		expect((await invoices.files(again.id))[0].data.equals(PDF)).toBe(true);
		const run = await client.startRun();
		const taken = await run.getNext('Invoices', { count: 2 });
		expect(taken.map(({ reference }) => reference)).toEqual(['urgent', 'plain']);
		await run.end({ outcome: 'abandoned' });
		expect(await invoices.counts()).toMatchObject({ completed: 1, failed: 1, total: 16 });
		expect((await invoices.statistics()).failureReasons).toHaveLength(2);
		expect(await client.readAudit()).not.toEqual([]);
	});

	it('hears wake-ups, and passes on what a dead run held', async () => {
		await hearSignal(client);
		await client.createQueue('Leased', { retryDelayMs: 0 });
		await client.queue('Leased').create([{ value: 1 }]);
		const dead = await client.startRun({ renew: false, leaseMs: 100 });
		const [held] = await dead.getNext('Leased');
		const run = await client.startRun();
		expect(await run.getNext('Leased', { waitMs: 20_000 })).toMatchObject([{ attempt: 2 }]);
		await expect(dead.complete(held)).rejects.toMatchObject({ code: 'runEnded' });
		await run.end();
		await client.queue('Leased').deleteQueue();
	});

	it('works a queue off, each resource once', async () => {
		await client.createQueue('Worked');
		const queue = client.queue('Worked');
		const values = Array.from({ length: 300 }, (_, value) => value);
		const seen: number[] = [];
		const worker = queue.work<number>(({ value }) => seen.push(value), { concurrency: 8 });
		await queue.create(values.map((value) => ({ value })));
		await waitFor(async () => (await queue.counts()).completed === 300);
		await worker.close();
		expect(seen.sort((a, b) => a - b)).toEqual(values);
	});

	it('starts runs from a trigger, also for a job from a BullMQ client', async () => {
		await client.createQueue('Triggered');
		const trigger = await startTrigger(client, 'Triggered');
		await client.queue('Triggered').create([{ value: 'created' }]);
		await addBullJob(client, { queue: 'Triggered', value: 'job' });
		await waitFor(() => trigger.handled.length === 2);
		await trigger.close();
		expect([trigger.handled.sort(), trigger.errors]).toEqual([['created', 'job'], []]);
	});

	it('backs up and restores, and every index agrees', async () => {
		const folder = tempFolder('deployment');
		const file = join(folder.path, 'backup.gz');
		const { queues, resources } = await backUp(client.store, file);
		const copy = await connect({ ...getOptions(), namespace: `${getOptions().namespace} copy` });
		await restore(copy.store, file);
		for (const { store } of [client, copy])
			expect(await verifyNamespace(store)).toMatchObject({ queues, resources, problems: [] });
		await Promise.all([copy.close(), folder.remove()]);
	});
}
