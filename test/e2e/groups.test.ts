import type { Queue } from '../../lib';
import { outputOf, startN8n } from '../support/n8n';
import { waitFor } from '../support/wait';
import {
	chain,
	connect,
	example,
	noOp,
	queueAction,
	queueByName,
	type Workflow,
} from '../support/workflow';
import { aggregate, approval, filter, patiently, setTo, type Book } from './support/office';
import { ledger, redis, site } from './support/regular-site';
import { Site } from './support/site';
import { complete, errorOf, firstExecution, open, stoppedAt } from './support/wiring';

const GROUP = { mode: 'group', quietSeconds: 0 };
const numbers = (count: number) => Array.from({ length: count }, (_, n) => n);

/** An office whose queue has these invoices, each in the group of its first letter. */
async function openWith(names: string[], settings?: object) {
	const office = await open([], settings);
	await office.queue.create(names.map((name) => ({ value: { name }, group: name[0] })));
	return office;
}

describe('One Run per Group', () => {
	const together = setTo('{ name: $json.data.map((each) => each.value.name).join() }');

	test('waits for the quiet time after the last arrival, and Complete after Aggregate closes all', async () => {
		const office = await open([]);
		await office.queue.pause();
		const trigger = office.trigger({ ...GROUP, quietSeconds: 3, options: { simplify: true } });
		const id = await office.publish([trigger, aggregate(), together, office.book.post(), complete]);
		for (const name of ['a1', 'a2', 'a3']) {
			const files = [{ key: 'scan', data: Buffer.from(name) }];
			await office.queue.create([{ value: { name }, group: 'a', files }]);
		}
		await office.queue.resume();

		const all = await office.finished();
		expect(await office.statuses()).toBe('completed completed completed');
		expect(office.book.posted).toEqual(['a1,a2,a3']);
		const taken = (await office.queue.history(all[0].id)).find(({ event }) => event === 'taken')!;
		expect(Date.parse(taken.at) - Date.parse(all[2].createdAt)).toBeGreaterThanOrEqual(3000);
		const items = (await firstExecution(id)).data.resultData.runData[trigger.name][0].data!.main[0];
		expect(items).toMatchObject(Array(3).fill({ json: { group: 'a' }, binary: { scan: {} } }));
		expect(items![0].json).not.toHaveProperty('locks');
	});

	test('an item that never reaches Complete fails alone', async () => {
		const office = await openWith(['a1', 'a2']);
		const some = filter('$json.value.name === "a1"');
		await office.publish([office.trigger(GROUP), some, aggregate(), complete]);
		expect(await office.finished()).toMatchObject([{ status: 'completed' }, stoppedAt('filter')]);
	});

	test.each([
		['failed', { maxAttempts: 1 }, false, ['a1,a2,a3']],
		['awaits a retry', { retryDelayMs: 3_600_000 }, false, ['a1,a2,a3']],
		['failed with its latest', { maxAttempts: 1 }, true, ['a3']],
		['awaits a retry of its latest', { retryDelayMs: 3_600_000 }, true, ['a3']],
	])("n8n's Retry takes again a group that %s", async (_, settings, latestOnly, posted) => {
		const office = await openWith(['a1', 'a2', 'a3'], settings);
		office.book.accepts = () => office.book.calls.length > 1;
		const trigger = office.trigger({ ...GROUP, latestOnly });
		const id = await office.publish([trigger, aggregate(), together, office.book.post()]);
		const failed = await firstExecution(id);
		await waitFor(async () => (await office.queue.counts()).held === 0);

		expect(errorOf(await site.n8n.retryExecution(failed.id))).toBeUndefined();
		await office.finished();
		expect(office.book.posted).toEqual(posted);
		expect(await office.statuses()).toBe('completed completed completed');
	});

	test('a parked run keeps its group, and what arrives meanwhile goes to the next', async () => {
		const office = await openWith(['a1', 'a2']);
		const trigger = office.trigger({ ...GROUP, maxParallel: 2 });
		const id = await office.publish([
			trigger,
			aggregate(),
			together,
			office.book.post(),
			approval(),
		]);
		const [first] = await site.n8n.waitForExecutions(id, 1, { status: 'waiting' });
		await office.queue.create(['a3', 'a4'].map((name) => ({ value: { name }, group: 'a' })));
		expect((await office.queue.groups()).groups).toMatchObject([{ open: 4, waitsFor: 'parallel' }]);

		await site.approve(first.id);
		await waitFor(() => office.book.posted.length === 2, patiently);
		expect(office.book.posted).toEqual(['a1,a2', 'a3,a4']);
		expect(await office.statuses()).toBe('completed completed inProgress inProgress');
	});

	test.each([
		[false, ['a1', 'a2']],
		[true, ['a2']],
	])(
		'an editor test borrows a group that is not quiet (latest only: %s)',
		async (latestOnly, names) => {
			const office = await openWith(['a1', 'b1', 'a2']);
			const trigger = office.trigger({ ...GROUP, quietSeconds: 300, latestOnly });
			const workflow = chain([trigger, noOp()]);
			const run = await site.n8n.runManually(
				await site.n8n.createWorkflow(workflow, [site.credential]),
			);
			expect(outputOf(run, 'noOp')).toMatchObject(names.map((name) => ({ value: { name } })));
			await waitFor(async () => (await office.statuses()) === 'new new new');
			expect((await office.all()).filter(({ supersededBy }) => supersededBy)).toEqual([]);
		},
	);

	test('Create and Wait says that its resource was superseded', async () => {
		const office = await open([]);
		const options = { group: 'a', waitForResult: 90 };
		const call = await office.onCall((start) => [
			start,
			queueAction('create', { queue: office.name, options }),
		]);
		const waiting = call();
		await waitFor(async () => (await office.queue.counts()).new === 1, patiently);
		const [latest] = await office.queue.create([{ value: 2, group: 'a' }]);
		await office.publish([office.trigger({ ...GROUP, latestOnly: true }), noOp()]);
		expect(outputOf(await waiting, 'create')).toMatchObject([
			{ status: 'completed', supersededBy: latest.id },
		]);
	});

	test('the latest is reviewed and split with a login and a slot, and the older ones end with it', async () => {
		const [office, lines] = [await openWith(['a1', 'a2']), await open([])];
		const logins = await open(['robot'], { reusable: true });
		await office.publish([
			office.trigger({ ...GROUP, latestOnly: true }),
			queueAction('acquire', { resource: 'slot', name: office.name }),
			queueAction('getNext', { queue: logins.name, options: { wait: 30 } }),
			queueAction('requestReview'),
			queueAction('split', { childQueue: queueByName(lines.name) }),
		]);
		const waitsFor = (why: string) =>
			waitFor(async () => (await office.queue.groups()).groups[0].waitsFor === why, patiently);
		await waitsFor('review');
		const [, latest] = await office.all();
		await site.client
			.asPerson('Ann')
			.queue(office.name)
			.review(latest.id, { decision: 'approved' });
		await waitsFor('children');
		await lines.publish([lines.trigger(), noOp()]);
		expect(await office.finished()).toMatchObject([
			{ status: 'completed', supersededBy: latest.id },
			{ status: 'completed', attempt: 1, children: { completed: 1 } },
		]);
		await waitFor(async () => (await logins.statuses()) === 'new', patiently);
	});

	test('of a group that is sent for review, the approved go on in order and the rejected fail', async () => {
		const office = await openWith(['a1', 'a2', 'a3']);
		const review = queueAction('requestReview');
		await office.publish([
			office.trigger(GROUP),
			review,
			aggregate(),
			together,
			office.book.post(),
			complete,
		]);
		await waitFor(async () => (await office.queue.counts()).inReview === 3, patiently);
		const [first, second, third] = await office.all();
		const reviewer = site.client.asPerson('Ann').queue(office.name);
		await reviewer.review(third.id, { decision: 'approved' });
		await reviewer.review(second.id, { decision: 'rejected' });
		await reviewer.review(first.id, { decision: 'approved' });
		await office.finished();
		expect([office.book.posted, await office.statuses()]).toEqual([
			['a1,a3'],
			'completed failed completed',
		]);
	});

	test('a group that is postponed comes again whole', async () => {
		const office = await openWith(numbers(300).map((n) => `a${n}`));
		const postpone = queueAction('postpone', { postpone: 'seconds', seconds: 1 });
		const id = await office.publish([office.trigger(GROUP), aggregate(), postpone]);
		const runs = await site.n8n.waitForExecutions(id, 2);
		await site.n8n.deactivate(id);
		for (const run of runs)
			expect(outputOf(await site.n8n.getExecution(run.id), 'postpone')).toHaveLength(300);
	});
});

describe('the examples', () => {
	/** The example as it is, with a call to the ledger after its stand-in. */
	function reporting(file: string, book: Book, name: string): Workflow {
		const workflow = example(file);
		expect(JSON.stringify(workflow)).not.toMatch(/"=|base\.code/);
		const standIn = workflow.nodes.find((each) => each.name.startsWith('Stand in'))!;
		const naming = setTo(`{ name: encodeURIComponent(${name}) }`);
		return connect(connect(workflow, standIn, naming), naming, book.post());
	}

	async function setUp(workflow: Workflow, trigger: string) {
		const id = await site.n8n.createWorkflow(workflow, [site.credential]);
		expect(errorOf(await site.n8n.runManually(id, { trigger }))).toBeUndefined();
		await site.n8n.activate(id);
		return id;
	}

	const completes = (queue: Queue, count: number) =>
		waitFor(async () => (await queue.counts()).completed >= count, {
			...patiently,
			timeoutMs: 240_000,
		});

	test('each tenant gets 2 calls at once and 10 a minute from two n8n instances, the small one in the first round', async () => {
		const other = await Site.on(await startN8n(), redis, 'shared');
		try {
			const book = ledger.open();
			const answer = book.hold();
			const workflow = reporting('limits-per-tenant', book, '$json.group + $json.value.call');
			await setUp(workflow, 'Add sample calls');
			await waitFor(() => book.calls.length >= 3, patiently);
			expect(book.calls.toSorted()).toEqual(['Alder1', 'Birch1', 'Cedar1']);

			// Under another name it has three slots of its own, of which the tenants' limit leaves one idle.
			await other.n8n.publish({ ...workflow, name: 'Second' }, [other.credential]);
			await waitFor(() => book.calls.length >= 5, patiently);
			const queue = site.client.queue('Tenant calls');
			expect(book.calls.slice(3).toSorted()).toEqual(['Alder2', 'Birch2']);
			expect(await queue.counts()).toMatchObject({ held: 5, ready: 0 });

			book.accepts = () => true;
			for (const name of book.calls) answer(name);
			await completes(queue, 31);
			expect(new Set(book.posted).size).toBe(31);
			expect(book.calls).toHaveLength(31);
			const { resources } = await queue.peek({ includeFinished: true });
			for (const tenant of ['Alder', 'Birch']) {
				const histories = await Promise.all(
					resources.filter(({ group }) => group === tenant).map(({ id }) => queue.history(id)),
				);
				const [starts, ends] = ['taken', 'completed'].map((wanted) =>
					histories
						.flat()
						.flatMap(({ event, at }) => (event === wanted ? Date.parse(at) : []))
						.sort((a, b) => a - b),
				);
				expect(starts).toHaveLength(15);
				expect(starts.slice(2).filter((at, n) => at < ends[n])).toEqual([]);
				expect(starts.slice(10).filter((at, n) => at - starts[n] < 60_000)).toEqual([]);
			}
		} finally {
			await Promise.all([other.n8n.stop(), other.client.close()]);
		}
	}, 400_000);

	test('1,000 chat messages in 100 bursts get 100 replies, in order, across kill -9', async () => {
		const book = ledger.open();
		const workflow = reporting(
			'chat-bursts',
			book,
			'$json.group + ": " + $json.concatenated_value_text',
		);
		const id = await setUp(workflow, 'Once: create the queue');
		const queue = site.client.queue('Chat messages');
		// However slowly the messages arrive, no burst is answered in parts.
		await queue.pause();
		const customers = numbers(100).map((n) => `C-${n}`);
		const write = async (customer: string) => {
			for (const n of numbers(10)) {
				const json = { id: `${customer}/${n}`, customer, text: `Message ${n}` };
				expect((await site.n8n.callWebhook('chat-message', { json })).status).toBe(200);
			}
		};
		for (let at = 0; at < 100; at += 10) await Promise.all(customers.slice(at, at + 10).map(write));

		// n8n dies with 40 replies sent, 4 under way and 56 still to come.
		book.accepts = () => book.calls.length <= 40 || new Promise(() => {});
		await queue.resume();
		await waitFor(() => book.calls.length === 44, patiently);
		const replies = async () =>
			(await site.n8n.listExecutions(id)).filter(
				({ mode, status }) => mode === 'trigger' && status === 'success',
			);
		await waitFor(async () => (await replies()).length === 40, patiently);
		await site.n8n.main.kill();
		book.accepts = () => true;
		await site.n8n.main.restart();

		await completes(queue, 1000);
		const burst = numbers(10)
			.map((n) => `Message ${n}`)
			.join('\n');
		expect(book.posted.toSorted()).toEqual(customers.map((each) => `${each}: ${burst}`).toSorted());
		expect(book.calls).toHaveLength(104);
		await waitFor(async () => (await replies()).length === 100, patiently);
		expect(await queue.counts()).toMatchObject({ completed: 1000, total: 1000 });
	}, 600_000);
});
