import { randomUUID } from 'node:crypto';
import { waitFor } from '../support/wait';
import { queueAction, queueByName } from '../support/workflow';
import { engine, queueWith, replaceWith } from './setup';

const slot = (operation: string, name: string, parameters = {}) =>
	queueAction(operation, { resource: 'slot', name, ...parameters });

afterEach(async () => {
	for (const { id } of await engine.client.listRuns()) await engine.client.joinRun(id).end();
});

test('many items take one slot and pass unchanged, with their files and pairing', async () => {
	const binary = { data: { data: 'aGk=', mimeType: 'text/plain' } };
	const items = [{ json: { n: 0 }, binary }, { json: { n: 1 } }];
	const nodes = [slot('acquire', 'erp', { wait: 0 }), slot('release', 'ERP')];
	const finished = await engine.run(nodes, { items });
	const passed = items.map((item, index) => ({ ...item, pairedItem: { item: index } }));
	expect([finished.items('acquire'), finished.items('release')]).toEqual([passed, passed]);
	expect(finished.run.data.resultData.runData.release[0].hints).toEqual([]);
});

test('the current resource is still found behind Acquire and Release', async () => {
	const { getNext, stored } = await queueWith([{}, {}]);
	const guard = [slot('acquire', 'erp'), slot('release', 'erp')];
	const complete = queueAction('complete', { resultFrom: 'field', resultField: 'n' });
	await engine.run([
		getNext({ count: 2 }),
		replaceWith('{ n: $json.value.n }'),
		...guard,
		complete,
	]);
	expect(await stored()).toMatchObject([{ result: 0 }, { result: 1 }]);
});

test('with a name for each item, only those whose name is held time out', async () => {
	await (await engine.client.as({ type: 'program', name: 'Rival' }).startRun()).acquire('b');
	const input = [{ who: 'c' }, { who: 'b' }, { who: '__proto__' }];
	const finished = await engine.run([slot('acquire', '={{ $json.who }}', { wait: 0.05 })], {
		input,
	});
	expect(finished.json('acquire', 0)).toEqual([input[0], input[2]]);
	expect(finished.json('acquire', 1)).toEqual([
		{ who: 'b', acquired: false, timeoutReason: expect.stringContaining('program "Rival"') },
	]);
	expect(await engine.client.listSlots()).toMatchObject([{ name: 'b' }]);
});

test('a waiting execution that is stopped leaves the line', async () => {
	const name = randomUUID();
	await (await engine.client.startRun()).acquire(name);
	const inLine = (count: number) =>
		waitFor(async () => (await engine.client.listSlots())[0].waiterCount === count);
	const { cancel, finished } = engine.start([slot('acquire', name)]);
	await inLine(1);
	cancel();
	await Promise.all([inLine(0), finished.catch(() => undefined)]);
});

test('0 slots is refused, and a Release of nothing says so', async () => {
	const { error } = await engine.run([slot('acquire', 'erp', { slots: 0 })]);
	expect(error?.message).toContain('Slots must be a whole number from 1 to 1,000, but it is 0');
	const { run } = await engine.run([slot('release', 'erp')]);
	expect(run.data.resultData.runData.release[0].hints).toMatchObject([
		{ message: expect.stringContaining('nothing was released') },
	]);
});

describe('with an invoice and a borrowed login', () => {
	async function both() {
		const [invoices, logins] = [await queueWith([{}]), await queueWith([{}], { reusable: true })];
		const getBoth = [invoices.getNext(), logins.getNext({ simplify: true }, { name: 'borrow' })];
		return { invoices, logins, getBoth };
	}

	test.each([
		['complete', 'completed'],
		['fail', 'failed'],
	])('%s closes the invoice', async (operation, status) => {
		const { invoices, logins, getBoth } = await both();
		await engine.run([...getBoth, queueAction(operation)]);
		expect([await invoices.stored(), await logins.stored()]).toMatchObject([
			[{ status }],
			[{ status: 'new' }],
		]);
	});

	test('Split splits the invoice, and Get Children lists its children', async () => {
		const { invoices, logins, getBoth } = await both();
		const childQueue = queueByName((await engine.newQueue()).name);
		const borrowAgain = logins.getNext({}, { name: 'again' });
		await logins.queue.create([{ value: 'second' }]);
		const { json } = await engine.run([
			...getBoth,
			queueAction('split', { childQueue }),
			borrowAgain,
			queueAction('getChildren'),
		]);
		expect(json('getChildren')).toMatchObject([{ parentId: invoices.ids[0] }]);
	});

	test('Request Review sets the invoice aside', async () => {
		const { invoices, getBoth } = await both();
		await engine.run([...getBoth, queueAction('requestReview')]);
		expect(await invoices.stored()).toMatchObject([{ review: { decision: null } }]);
	});

	test.each([
		['in hand', []],
		['given back', [queueAction('unlock')]],
	])('with only the login, %s, Split makes the parent', async (_, between) => {
		const [{ getBoth }, files] = [await both(), await engine.newQueue()];
		const childQueue = queueByName((await engine.newQueue()).name);
		const split = queueAction('split', { queue: files.name, childQueue });
		const { json } = await engine.run([getBoth[1], ...between, split]);
		expect(json('split')).toMatchObject([{ queue: files.name, created: true }]);
	});

	test.each([
		['unlock', {}],
		['modify', { changes: { addTags: 'used' } }],
		['postpone', {}],
	])('%s reaches the login, and Complete the invoice after it', async (operation, parameters) => {
		const { invoices, logins, getBoth } = await both();
		const nodes = [queueAction(operation, parameters), queueAction('complete')];
		const finished = await engine.run([...getBoth, ...nodes]);
		expect(finished.json(operation)).toMatchObject([{ id: logins.ids[0] }]);
		expect(await invoices.stored()).toMatchObject([{ status: 'completed' }]);
	});

	test.each(['split', 'requestReview'])('%s sets the invoice aside', async (operation) => {
		const { invoices, logins, getBoth } = await both();
		const parameters =
			operation === 'split' ? { childQueue: queueByName((await engine.newQueue()).name) } : {};
		const { error } = await engine.run([...getBoth, queueAction(operation, parameters)]);
		expect(error).toBeUndefined();
		expect([await invoices.stored(), await logins.stored()]).toMatchObject([
			[{ status: 'inProgress', takenBy: null }],
			[{ status: 'new' }],
		]);
	});

	test('Report Progress means the invoice', async () => {
		const { invoices, getBoth } = await both();
		const report = queueAction('reportProgress', { resource: 'run', text: 'Signed in' });
		const peek = queueAction('getMany', { queue: invoices.name });
		const finished = await engine.run([...getBoth, report, peek]);
		expect(finished.json('getMany')).toMatchObject([{ progress: { text: 'Signed in' } }]);
	});

	test('Retry means the invoice', async () => {
		const {
			invoices,
			getBoth: [take, borrow],
		} = await both();
		await engine.run([take, queueAction('fail'), borrow, queueAction('retry')]);
		expect(await invoices.stored()).toMatchObject([{ status: 'new' }]);
	});

	test('Split with only the login says how to make a parent', async () => {
		const { invoices, logins } = await both();
		const split = queueAction('split', { childQueue: queueByName(invoices.name) });
		const { error } = await engine.run([logins.getNext(), split]);
		expect(error?.description).toContain("Pick the Parent's Queue");
	});

	test('Complete with only the login says how to give it back', async () => {
		const { logins } = await both();
		for (const parameters of [{}, { queue: logins.name }]) {
			const { error } = await engine.run([logins.getNext(), queueAction('complete', parameters)]);
			expect(error?.description).toContain('Give it back with Unlock');
		}
	});
});
