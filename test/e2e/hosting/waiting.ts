import { randomUUID } from 'node:crypto';
import { waitFor } from '../../support/wait';
import { queueAction, webhook, type WorkflowNode } from '../../support/workflow';
import { approval, Office, patiently, setTo } from '../support/office';
import { LIMIT, MODES, type World } from './world';

const WAIT_SECONDS = 40;
const times = <T>(count: number, make: (index: number) => T) =>
	Array.from({ length: count }, (_, index) => make(index));

/** Publishes a webhook. Each call gives the first item of its last node. */
async function serve(office: Office, nodes: WorkflowNode[]) {
	const path = randomUUID();
	const id = await office.publish([webhook(path), ...nodes]);
	const call = async (json = {}) => {
		const answer = await (await office.site.n8n.callWebhook(path, { json })).json();
		return answer[0] ?? answer;
	};
	return Object.assign(call, { id });
}

const ask = (office: Office, waitForResult = WAIT_SECONDS) =>
	queueAction(
		'create',
		{ queue: office.name, valueFrom: 'field', valueField: 'body', options: { waitForResult } },
		{ onError: 'continueRegularOutput' },
	);

/** Shows that n8n has neither gained nor lost a slot. */
async function expectLimitIntact(office: Office) {
	const { book, site } = office;
	const release = book.hold();
	const work = await serve(office, [setTo('{ name: "probe" }'), book.post()]);
	const calls = times(LIMIT + 2, () => work());
	await waitFor(
		async () =>
			book.calls.length >= LIMIT && (await site.n8n.listExecutions(work.id)).length === LIMIT + 2,
		patiently,
	);
	const running = (await site.n8n.listExecutions(work.id)).filter(
		({ status }) => status === 'running',
	);
	book.accepts = () => true;
	release('probe');
	await Promise.all(calls);
	expect(running).toHaveLength(LIMIT);
}

export function describeWaiting(world: World) {
	describe.each(MODES)(`under a concurrency limit of ${LIMIT} in %s mode`, (mode) => {
		const open = (invoices: string[] = []) => Office.open(world[mode], world.ledger, invoices);

		test.each(['themselves', 'in a sub-workflow'])(
			'six callers that wait for a result %s are all answered',
			async (place) => {
				const office = await open();
				const inner = (start: WorkflowNode) => [start, ask(office)];
				const call = await serve(office, [
					place === 'themselves' ? ask(office) : (await office.sub(inner)).call,
				]);
				const answers = times(6, (n) => call({ n }));
				await waitFor(async () => (await office.all()).length >= LIMIT, patiently);
				const answer = queueAction('complete', { resultFrom: 'field', resultField: 'value.n' });
				await office.publish([office.trigger(), answer]);
				expect(await Promise.all(answers)).toMatchObject(times(6, (result) => ({ result })));
				await expectLimitIntact(office);
			},
		);

		test('those that wait for a named slot leave room for its holder to resume', async () => {
			const office = await open();
			const acquire = queueAction('acquire', { resource: 'slot', name: office.name });
			const { n8n, client } = office.site;
			const sub = await office.sub((start) => [start, acquire]);
			const path = randomUUID();
			const hook = webhook(path, { responseMode: 'onReceived' });
			const holder = await office.publish([hook, sub.call, approval()]);
			await n8n.callWebhook(path, { json: {} });
			const [{ id }] = await n8n.waitForExecutions(holder, 1, { status: 'waiting' });

			const call = await serve(office, [acquire, setTo('{ got: true }')]);
			const answers = times(LIMIT + 1, () => call());
			await waitFor(async () => (await client.listSlots())[0].waiterCount > LIMIT, patiently);
			await office.site.approve(id);
			expect(await Promise.all(answers)).toEqual(times(LIMIT + 1, () => ({ got: true })));
		});

		test('those that wait for work or for a lock leave room for who brings it', async () => {
			const [empty, locked] = [await open(), await open(['a'])];
			const [{ id }] = await locked.all();
			const holder = await world[mode].client.startRun();
			await holder.getById(locked.name, id);
			const take = await serve(empty, [
				queueAction('getNext', { queue: empty.name, options: { wait: WAIT_SECONDS } }),
				queueAction('complete'),
			]);
			const options = { lockWait: WAIT_SECONDS };
			const get = await serve(locked, [
				queueAction('getById', { queue: locked.name, resourceId: id, options }),
			]);
			const add = await serve(empty, [queueAction('create', { queue: empty.name })]);
			const [taken, got] = [times(LIMIT, () => take()), times(LIMIT, () => get())];
			await waitFor(async () => {
				const runs = await world[mode].client.listRuns();
				const waiting = runs.filter(({ actor }) => [take.id, get.id].includes(actor.workflowId!));
				return waiting.length >= LIMIT;
			}, patiently);
			await Promise.all(times(LIMIT, () => add()));
			await holder.end();
			expect(await Promise.all(taken)).toMatchObject(times(LIMIT, () => ({ status: 'completed' })));
			expect(await Promise.all(got)).toMatchObject(times(LIMIT, () => ({ id })));
		});

		test('no more than twice the limit go on at once when all are answered together', async () => {
			const office = await open();
			const release = office.book.hold();
			const call = await serve(office, [
				ask(office),
				setTo('{ name: "next" }'),
				office.book.post(),
			]);
			const answers = times(LIMIT * 4, () => call());
			await waitFor(async () => (await office.all()).length === LIMIT * 4, patiently);
			const worker = office.queue.work(async () => 'done', { concurrency: LIMIT * 4 });
			await office.finished();
			await worker.close();
			await waitFor(() => office.book.calls.length >= LIMIT * 2, patiently);
			// A round trip through n8n, in which any further one would have arrived.
			await world[mode].n8n.listExecutions(call.id);
			const atOnce = office.book.calls.length;
			office.book.accepts = () => true;
			release('next');
			expect(await Promise.all(answers)).toHaveLength(LIMIT * 4);
			expect(atOnce).toBe(LIMIT * 2);
			await expectLimitIntact(await open());
		});

		test('a caller that is stopped while it waits leaves the limit as it was', async () => {
			const office = await open();
			const { n8n } = world[mode];
			const path = randomUUID();
			const id = await office.publish([webhook(path, { responseMode: 'onReceived' }), ask(office)]);
			await n8n.callWebhook(path, { json: {} });
			await waitFor(async () => (await office.all()).length === 1, patiently);
			await n8n.stopExecution((await n8n.listExecutions(id))[0].id);
			await expectLimitIntact(office);
		});
	});

	// This leaves n8n with another limit.
	test('past 100 waiting callers for each slot, the next is refused before it adds anything', async () => {
		const { n8n } = world.regular;
		await n8n.main.kill();
		await n8n.main.restart({ N8N_CONCURRENCY_PRODUCTION_LIMIT: '1' });
		const office = await Office.open(world.regular, world.ledger, []);
		const call = await serve(office, [ask(office, 200)]);
		const answers = times(101, () => call());
		expect((await Promise.race(answers)).error).toMatch(/100 executions.*concurrency limit of 1/);
		expect(await office.all()).toHaveLength(100);
		const worker = office.queue.work(async () => 'done', { concurrency: 100 });
		const done = (await Promise.all(answers)).filter(({ result }) => result === 'done');
		await worker.close();
		expect(done).toHaveLength(100);
	});
}
