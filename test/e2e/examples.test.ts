import { DateTime } from 'luxon';
import { connect, type Client, type Queue } from '../../lib';
import { Launches } from '../../lib/launch';
import { outputOf, startN8n, type Credential, type TestN8n } from '../support/n8n';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { example } from '../support/workflow';

const timeZone = 'Europe/Berlin';
const patiently = { timeoutMs: 90_000, intervalMs: 100 };

let redis: TestRedis;
let n8n: TestN8n;
let client: Client;
let credential: Credential;

beforeAll(async () => {
	[redis, n8n] = await Promise.all([
		startRedis(),
		startN8n({ env: { GENERIC_TIMEZONE: timeZone } }),
	]);
	client = await connect({ url: redis.url });
	credential = await n8n.createRedisCredential(redis);
}, 240_000);
afterAll(() => Promise.all([n8n?.stop(), client?.close().then(() => redis.stop())]));

/** Does what the example's note says: runs its first step by hand, then publishes it. */
async function follow(name: string) {
	const workflow = example(name);
	const id = await n8n.createWorkflow(workflow, [credential]);
	const trigger = workflow.nodes.find(({ type }) => type.endsWith('.manualTrigger'))!.name;
	const setUp = await n8n.runManually(id, { trigger });
	expect(setUp.data.resultData.error?.message).toBeUndefined();
	await n8n.activate(id);
	return { id, setUp, runAgain: () => n8n.runManually(id, { trigger }) };
}

const everythingIn = async (queue: Queue) =>
	(await queue.peek({ includeFinished: true })).resources;

const completes = (queue: Queue, count: number) =>
	waitFor(async () => (await queue.counts()).completed >= count, patiently);

test('webhook events are handled in order for each customer, and customers side by side', async () => {
	const { id } = await follow('one-at-a-time-per-customer');
	const queue = client.queue('Customer events');
	await queue.pause();
	for (const event of [1, 2, 3]) {
		for (const customer of ['Ash', 'Birch']) {
			const reply = await n8n.callWebhook('customer-event', { json: { customer, event } });
			expect(await reply.json()).toMatchObject({ created: true });
		}
	}
	await queue.resume();
	await completes(queue, 6);

	const spans = await Promise.all(
		(await everythingIn(queue)).map(async ({ id, value }) => {
			const times = (await queue.history(id)).map(({ at }) => at).sort();
			return { ...(value as { customer: string; event: number }), from: times[1], to: times[2] };
		}),
	);
	const [ash, birch] = ['Ash', 'Birch'].map((name) =>
		spans.filter(({ customer }) => customer === name).sort((a, b) => a.event - b.event),
	);
	for (const turns of [ash, birch]) {
		const times = turns.flatMap(({ from, to }) => [from, to]);
		expect(times).toEqual(Array(6).fill(expect.any(String)));
		expect(times).toEqual(times.toSorted());
	}
	expect(birch[0].from < ash[0].to).toBe(true);
	await n8n.deactivate(id);
});

test('a changed row replaces its waiting version, and the next night sends every row again', async () => {
	const sync = async (workflow) => {
		const id = await n8n.createWorkflow(workflow, [credential]);
		const execution = await n8n.runManually(id, { trigger: 'Sync the prices' });
		return { id, outcomes: outputOf(execution, 'Queue the prices') };
	};
	await sync(example('nightly-sync'));
	const changed = JSON.parse(JSON.stringify(example('nightly-sync')).replace(':20}', ':25}'));
	const { id, outcomes } = await sync(changed);
	expect(outcomes).toMatchObject(Array(3).fill({ created: false, replaced: true }));

	const queue = client.queue('Prices');
	await n8n.activate(id);
	await completes(queue, 3);
	await n8n.runManually(id, { trigger: 'Sync the prices' });
	await completes(queue, 6);
	expect((await everythingIn(queue)).map(({ value }) => value.price)).toEqual([
		10, 25, 30, 10, 25, 30,
	]);
	await n8n.deactivate(id);
});

test('ten calls go out, and the other five wait for the rate limit', async () => {
	const { id } = await follow('rate-limited-api');
	const queue = client.queue('Contacts');
	await completes(queue, 10);
	await waitFor(async () =>
		(await new Launches(client).listConditions()).some(({ state }) => state === 'rateLimit'),
	);

	expect(await queue.counts()).toMatchObject({ completed: 10, inProgress: 0, new: 5 });
	await n8n.deactivate(id);
});

test('expenses wait for a reviewer with no execution, and only the approved one is paid', async () => {
	const { id } = await follow('approval');
	const queue = client.asPerson('Ann').queue('Expenses');
	await n8n.waitForExecutions(id, 3, { status: 'success' });
	expect(await queue.counts()).toMatchObject({ inReview: 2, held: 0 });

	const [ticket, desk] = await everythingIn(queue);
	await queue.review(desk.id, { decision: 'rejected' });
	await queue.review(ticket.id, { decision: 'approved', value: { what: 'Train', amount: 48 } });
	await completes(queue, 1);
	expect(await everythingIn(queue)).toMatchObject([
		{ status: 'completed', attempt: 1, result: { paid: 48, approvedBy: 'Ann' } },
		{ status: 'failed', reason: 'Rejected by Ann' },
	]);
});

test("rates can be read but not changed until the month's end, and are archived once free", async () => {
	const { setUp, runAgain } = await follow('locked-until-month-end');
	const queue = client.queue('Monthly rates');
	const monthEnd = DateTime.fromISO(setUp.startedAt!, { zone: timeZone }).endOf('month');
	const locks = { write: { releaseAt: monthEnd.toUTC().toISO() } };
	expect(outputOf(setUp, 'Read the rates')).toMatchObject([
		{ value: { currency: 'USD', rate: 1.08 }, locks },
		{ value: { currency: 'GBP', rate: 0.85 }, locks },
	]);
	expect(outputOf(await runAgain(), 'Store and lock')).toMatchObject([
		{ created: false },
		{ created: false },
	]);

	const [dollar] = await everythingIn(queue);
	const run = await client.startRun();
	await expect(run.modify(dollar, { value: 0, waitMs: 0 })).rejects.toMatchObject({
		code: 'locked',
	});
	await run.end();

	await client.asPerson('Accounts').queue(queue.name).release(dollar.id);
	await completes(queue, 1);
	expect(await queue.counts()).toMatchObject({ completed: 1, total: 2 });
});
