// Outages, hard stops and executions that n8n keeps waiting. One outage of 100 s lasts through the file.
import { Launches } from '../../lib/launch';
import { startN8n } from '../support/n8n';
import { onOldestN8n } from '../support/n8n/oldest';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { chain, connect, queueAction } from '../support/workflow';
import { approval, Office, patiently, setTo, startLedger, type Ledger } from './support/office';
import { Site } from './support/site';

jest.setTimeout(240_000);

const MODES = ['regular', 'queue'] as const;
const OUTAGE_MS = 100_000;

let redis: TestRedis;
let ledger: Ledger;
const sites = {} as Record<(typeof MODES)[number] | 'limited', Site>;
const inOutage = {} as Record<(typeof MODES)[number], Office[]>;

async function startOutage(site: Site, isWired: boolean) {
	const office = await Office.open(site, ledger, [...Array(20).keys()].map(String), {});
	const endsAt = Date.now() + OUTAGE_MS;
	office.book.accepts = () => Date.now() > endsAt;
	const post = office.book.post(isWired ? { onError: 'continueErrorOutput' } : {});
	const workflow = chain([office.trigger(), post]);
	await office.publish(
		isWired
			? connect(workflow, post, queueAction('fail', { retry: true }), { output: 1 })
			: workflow,
	);
	return office;
}

beforeAll(async () => {
	[redis, ledger] = await Promise.all([startRedis(), startLedger()]);
	await Promise.all(
		MODES.map(async (mode) => {
			sites[mode] = await Site.on(await startN8n({ mode, workers: 1 }), redis, mode);
			inOutage[mode] = [
				await startOutage(sites[mode], true),
				await startOutage(sites[mode], false),
			];
		}),
	);
	sites.limited = await Site.on(
		await startN8n({ env: { N8N_CONCURRENCY_PRODUCTION_LIMIT: '1' } }),
		redis,
		'limited',
	);
}, 400_000);

afterAll(async () => {
	await Promise.all(
		Object.values(sites).flatMap(({ n8n, client }) => [n8n.stop(), client.close()]),
	);
	ledger.stop();
	await redis.stop();
});

const launchesOf = (site: Site) => new Launches(site.client.asPerson('Operator'));
const called = (office: Office, name: string) =>
	waitFor(() => office.book.calls.includes(name), patiently);
const pay = (office: Office) => [
	setTo('{ name: "payment" }', { name: 'Prepare' }),
	office.book.post({ name: 'Pay' }),
];
const ONE_ATTEMPT = { maxAttempts: 1 };
const oneInvoice = (site: Site) => Office.open(site, ledger, ['a'], ONE_ATTEMPT);
const runOf = async (office: Office) => (await office.all())[0].takenBy!;

async function hardStop(office: Office) {
	await launchesOf(office.site).stopRun(await runOf(office), { hard: true });
}

async function expectCancelled(office: Office, workflowId: string) {
	const [execution] = await office.site.n8n.waitForExecutions(workflowId, 1);
	expect(office.book.calls).not.toContain('payment');
	expect(execution).toMatchObject({ status: 'canceled' });
}

describe.each(MODES)('in %s mode', (mode) => {
	test.each([
		['is hard-stopped', hardStop],
		[
			'has its resource taken away',
			async (office: Office) => {
				await office.queue.pause();
				await office.site.client
					.asPerson('Operator')
					.queue(office.name)
					.release((await office.all())[0].id);
			},
		],
	])('an execution whose run %s does no more work', async (_, interrupt) => {
		const office = await oneInvoice(sites[mode]);
		const release = office.book.hold();
		const id = await office.publish([
			office.trigger(),
			office.book.post({ retryOnFail: true, onError: 'continueRegularOutput' }),
			...pay(office),
		]);
		await called(office, 'a');
		await interrupt(office);
		await sites[mode].n8n
			.waitForExecutions(id, 1, { timeoutMs: 15_000 })
			.finally(() => release('a'));
		await expectCancelled(office, id);
		expect(office.book.calls).toEqual(['a']);
	});

	test('a hard stop reaches a sub-workflow', async () => {
		const office = await oneInvoice(sites[mode]);
		const release = office.book.hold();
		const { call, workflowId } = await office.sub((start) => [
			start,
			office.book.post(),
			...pay(office),
		]);
		await office.publish([office.trigger(), call]);
		await called(office, 'a');
		await hardStop(office);
		await sites[mode].n8n
			.waitForExecutions(workflowId, 1, { timeoutMs: 15_000 })
			.finally(() => release('a'));
		await expectCancelled(office, workflowId);
	});

	test.each(['itself', 'in a sub-workflow'])(
		'one that waits for an approval %s ends on resuming',
		async (place) => {
			const site = sites[mode];
			const office = await oneInvoice(site);
			const nodes = [approval(), ...pay(office)];
			const sub = place === 'itself' ? undefined : await office.sub((start) => [start, ...nodes]);
			const own = await office.publish([office.trigger(), ...(sub ? [sub.call] : nodes)]);
			const id = sub?.workflowId ?? own;
			const [waiting] = await site.n8n.waitForExecutions(id, 1, { status: 'waiting' });
			await site.n8n.waitForExecutions(own, 1, { status: 'waiting' });
			await hardStop(office);
			await site.approve(waiting.id);
			await expectCancelled(office, id);
		},
	);

	test('a process that was frozen past its lease begins no further node', async () => {
		const site = sites[mode];
		const office = await oneInvoice(site);
		const release = office.book.hold();
		const id = await office.publish([
			office.trigger({ options: { leaseSeconds: 3 } }),
			office.book.post(),
			...pay(office),
		]);
		await called(office, 'a');
		const process = site.n8n.workers[0] ?? site.n8n.main;
		process.signal('SIGSTOP');
		release('a');
		await office.finished().finally(() => process.signal('SIGCONT'));
		office.book.accepts = () => true;
		await expectCancelled(office, id);
	});
});

test('the end of a window leaves an approval standing, and it pays once', async () => {
	const site = sites.regular;
	const office = await Office.open(site, ledger, ['a']);
	// Windows are in whole minutes.
	const closesAt = Math.ceil((Date.now() + 10_000) / 60_000) * 60_000;
	const clock = (time: number) => new Date(time).toISOString().slice(11, 16);
	const windows = {
		values: [
			{ from: clock(closesAt - 3_600_000), to: clock(closesAt), days: [1, 2, 3, 4, 5, 6, 7] },
		],
	};
	const trigger = office.trigger({
		schedule: { timeZone: 'UTC', windows },
		stopping: { graceMinutes: 0.1 },
	});
	const id = await office.publish([trigger, approval(), ...pay(office)]);
	const [waiting] = await site.n8n.waitForExecutions(id, 1, { status: 'waiting' });
	const run = site.client.joinRun(await runOf(office));
	const { at } = await waitFor(async () => (await run.info())?.stop, patiently);
	await waitFor(() => Date.now() > at + 8000);
	expect(await office.statuses()).toBe('inProgress');

	await site.approve(waiting.id);
	expect(await office.finished()).toMatchObject([{ status: 'completed', attempt: 1 }]);
	expect(office.book.posted).toEqual(['payment']);
});

describe("under n8n's concurrency limit", () => {
	async function queueUp(names: string[], options = {}) {
		const office = await Office.open(sites.limited, ledger, names);
		const release = office.book.hold();
		const id = await office.publish([
			office.trigger({ maxParallel: names.length, options }),
			office.book.post(),
		]);
		await waitFor(
			async () =>
				(await sites.limited.n8n.listExecutions(id)).length === names.length &&
				office.book.calls.length === 1,
			patiently,
		);
		return { office, release };
	}

	test('a queued execution gets an edited resource as it is now, and none that was released', async () => {
		const { office, release } = await queueUp(['a', 'b', 'c']);
		const person = sites.limited.client.asPerson('Operator').queue(office.name);
		const [first] = office.book.calls;
		const [edited, released] = (await office.all()).filter(({ value }) => value.name !== first);
		await person.edit(edited.id, { value: { name: 'edited' } });
		await person.edit(released.id, { value: { name: 'released' } });
		await person.release(released.id);
		office.book.accepts = () => true;
		release(first);
		await office.finished();
		expect(office.book.calls.toSorted()).toEqual([first, 'edited', 'released']);
	});

	// n8n 2.14 cannot start a queued execution after a restart: it resumes only those that wait.
	const it = onOldestN8n ? test.skip : test;
	it('a run that was queued across a restart is not taken for dead once it begins', async () => {
		const { client, n8n } = sites.limited;
		const { office, release } = await queueUp(['a', 'b', 'c'], { leaseSeconds: 600 });
		const restarted = n8n.main.restart();
		await waitFor(() => /Waiting for \d+ active executions/.test(n8n.main.logs()), patiently);
		release(office.book.calls[0]);
		await restarted;
		await waitFor(() => office.book.calls.length === 2, patiently);

		// Nothing has renewed the last one's lease since the restart. It is nearly over.
		const last = (await office.all()).find(({ value }) => !office.book.calls.includes(value.name))!;
		const endsAt = Date.now() + 5000;
		await client.store.connection.redis.zadd(
			`${client.store.keys.prefix}leases`,
			'XX',
			endsAt,
			last.takenBy!,
		);
		release(office.book.calls[1]);
		await called(office, last.value.name);
		await waitFor(() => Date.now() > endsAt);
		await client.keepHouse();
		expect((await office.queue.peekById(last.id))?.takenBy).toBe(last.takenBy);
		release(last.value.name);
		await office.finished();
		expect(office.book.calls).toHaveLength(3);
	});
});

test.each(MODES)(
	'an outage of 100 s fails none of 20 in %s mode, wired to Fail or not',
	async (mode) => {
		for (const office of inOutage[mode]) {
			const all = await office.finished({ ...patiently, timeoutMs: 200_000 });
			expect(all).toMatchObject(Array(20).fill({ status: 'completed' }));
			expect(office.book.posted).toHaveLength(20);
			expect(office.book.calls.length).toBeGreaterThan(25);
		}
	},
);

test('the main process of queue mode keeps no cancelled execution active', async () => {
	const { main } = sites.queue.n8n;
	await main.stop();
	expect(main.logs()).not.toMatch(/Waiting for \d+ active executions/);
});
