import { randomBytes } from 'node:crypto';
import { startEngine, type Engine } from '../support/engine';
import { freePort } from '../support/redis';
import { waitFor } from '../support/wait';
import { queueAction, queueByName } from '../support/workflow';

let engine: Engine;
beforeAll(async () => {
	engine = await startEngine();
});
afterAll(() => engine.stop());

const goOn = { onError: 'continueRegularOutput' };

async function create(parameters: object, options = {}, settings = {}) {
	const queue = await engine.newQueue();
	const action = queueAction('create', { queue: queue.name, ...parameters }, settings);
	const result = await engine.run([action], options);
	return { ...result, queue, stored: (await queue.peek()).resources };
}

describe('Create', () => {
	it('stores each whole item, and pairs each answer with its item', async () => {
		const input = [{ a: [], b: {}, c: null, d: '12345678901234567890', e: '🧾' }, { n: 2 }];
		const { stored, items, queue } = await create({}, { input });
		expect(stored.map(({ value }) => value)).toEqual(input);
		expect(stored[0].author).toMatchObject({ type: 'workflow', workflowId: 'workflow' });
		expect(items()).toEqual(
			stored.map(({ id }, item) => ({
				json: { id, queue: queue.name, reference: null, created: true },
				pairedItem: { item },
			})),
		);
	});

	it('replaces a waiting resource, and says so for each item', async () => {
		const input = [
			{ sku: 'A', price: 1 },
			{ sku: 'A', price: 2 },
			{ sku: '', price: 3 },
		];
		const parameters = { referenceField: 'sku', options: { ifExists: 'replace' } };
		const { stored, items } = await create(parameters, { input }, goOn);
		expect(stored.map(({ value }) => value)).toEqual([input[1]]);
		expect(items().map(({ json }) => json)).toMatchObject([
			{ id: stored[0].id, created: true, replaced: false, followUp: false },
			{ id: stored[0].id, created: false, replaced: true, followUp: false },
			{ error: expect.stringContaining('has no reference') },
		]);
	});

	it('reads details from named fields, whatever their case, and allows empty cells', async () => {
		const options = {
			priorityField: 'Urgency',
			tagsField: 'to.region',
			tags: 'x',
			groupField: 'c',
		};
		const input = [
			{ 'invoice no ': 1042, Urgency: ' 7', to: { region: 'eu, north' }, c: 9 },
			{ 'invoice no ': ' 1042 ' },
			{ Urgency: '' },
		];
		const { stored, json } = await create({ referenceField: 'Invoice No', options }, { input });
		expect(json().map(({ created }) => created)).toEqual([true, false, true]);
		expect(json()[1].id).toBe(json()[0].id);
		expect(stored).toMatchObject([
			{ reference: '1042', priority: 7, tags: ['eu', 'north', 'x'], group: '9' },
			{ reference: null, priority: 0, tags: ['x'], group: null },
		]);
	});

	it('works out expressions for each item, the queue among them', async () => {
		const [a, b] = [await engine.newQueue(), await engine.newQueue()];
		const action = queueAction('create', {
			queue: queueByName('={{ $json.to }}'),
			valueFrom: 'json',
			value: '={{ { twice: $json.n * 2 } }}',
			options: { priority: '={{ $json.n }}' },
		});
		const input = [a, b, a].map(({ name }, n) => ({ to: name, n }));
		const { json } = await engine.run([action], { input });
		expect(json().map(({ queue }) => queue)).toEqual([a.name, b.name, a.name]);
		expect((await a.peek()).resources).toMatchObject([
			{ value: { twice: 4 }, priority: 2 },
			{ value: { twice: 0 }, priority: 0 },
		]);
	});

	it('stores nothing in any queue when an item for another queue is refused', async () => {
		const [a, b] = [await engine.newQueue(), await engine.newQueue()];
		const action = queueAction('create', { queue: queueByName('={{ $json.to }}') });
		const input = [{ to: a.name }, { to: b.name, text: 'x'.repeat(1_100_000) }];
		const { error } = await engine.run([action], { input });
		expect(error?.message).toMatch(/larger than the limit of 1 MiB.*item 1/);
		expect((await a.counts()).total).toBe(0);
	});

	it('reads parameters without expressions once, however many items there are', async () => {
		const { prototype } = jest.requireActual('n8n-core').ExecuteContext;
		const reads = jest.spyOn(prototype, '_getNodeParameter');
		const input = Array.from({ length: 3000 }, (_, n) => ({ n }));
		const { stored } = await create({ referenceField: 'n', options: { tags: 'a' } }, { input });
		expect(stored.map(({ value }) => value)).toEqual(input);
		expect(reads.mock.calls.length).toBeGreaterThan(0);
		expect(reads.mock.calls.length).toBeLessThan(20);
		reads.mockRestore();
	});

	it('reads dates with no zone in the zone of the workflow', async () => {
		const options = {
			notBefore: '2090-01-31T17:00:00',
			dueByField: 'due',
			expiresAt: '2090-07-01T00:00:00Z',
			lockUntil: '2090-02-01',
		};
		const input = [{ due: '2090/06/30 12:00' }];
		const { stored } = await create({ options }, { input, timezone: 'Asia/Tokyo' });
		const lock = { releaseAt: '2090-01-31T15:00:00.000Z' };
		expect(stored[0]).toMatchObject({
			status: 'new',
			notBefore: '2090-01-31T08:00:00.000Z',
			dueBy: '2090-06-30T03:00:00.000Z',
			expiresAt: '2090-07-01T00:00:00.000Z',
			locks: { read: lock, write: lock },
		});
	});

	it('lifts a lock with no date when the execution ends', async () => {
		const queue = await engine.newQueue();
		const { json } = await engine.run([
			queueAction('create', { queue: queue.name, options: { lock: 'write' } }),
			queueAction('getMany', { queue: queue.name }),
		]);
		expect(json()[0]).toMatchObject({ status: 'new', locks: { read: null, write: {} } });
		expect(await queue.counts()).toMatchObject({ new: 1, ready: 1 });
	});

	it('creates a missing queue only when asked to', async () => {
		await engine.client.createQueue('Invoices');
		const { error } = await engine.run([queueAction('create', { queue: 'Invoces' })]);
		expect(`${error?.message} ${error?.description}`).toMatch(/"Invoces".*"Invoices"/);
		await engine.run([queueAction('create', { queue: 'Invoces', options: { createQueue: true } })]);
		expect((await engine.client.queue('Invoces').counts()).new).toBe(1);
	});

	it.each([
		['a priority that is no integer', { options: { priorityField: 'x' } }, 1.5, /priority.*whole/],
		['a priority in words', { options: { priorityField: 'x' } }, 'high', /priority.*"high"/],
		['a priority with a separator', { options: { priorityField: 'x' } }, '1.000', /"1.000"/],
		['an oversized value', {}, 'x'.repeat(1_100_000), /1 MiB/],
		['an ambiguous date', { options: { dueByField: 'x' } }, '01/02/2030', /Due By.*01\/02/],
		["a spreadsheet's day count", { options: { expiresAtField: 'x' } }, 47_000, /Expires At/],
		['a reference that is an object', { referenceField: 'x' }, { a: 1 }, /reference.*text/],
	])('refuses %s, names the item and stores nothing', async (_, parameters, x, message) => {
		const { error, stored } = await create(parameters, { input: [{ x: '' }, { x }] });
		expect(error?.message).toMatch(message);
		expect(error?.message).toContain('[item 1]');
		expect(error?.description).toMatch(/\w+.*\./);
		expect(stored).toEqual([]);
	});

	it('refuses a reference field that no item has, and lists the fields', async () => {
		const { error, stored } = await create({ referenceField: 'numbr' }, { input: [{ number: 1 }] });
		expect(error).toEqual({
			message: expect.stringContaining('"numbr"'),
			description: expect.stringContaining('"number"'),
		});
		expect(stored).toEqual([]);
	});

	it('warns of a priority field that no item has', async () => {
		const { run, stored } = await create({ options: { priorityField: 'urgency' } });
		expect(run.data.resultData.runData.create[0].hints?.[0].message).toContain('"urgency"');
		expect(stored).toHaveLength(1);
	});

	it('sends only the bad items to the error output', async () => {
		const input = [{ p: 1 }, { p: -1 }, { p: 3, d: 'soon' }, { p: 4 }];
		const { stored, items } = await create(
			{ options: { priorityField: 'p', dueByField: 'd' } },
			{ input },
			{ onError: 'continueErrorOutput' },
		);
		expect(stored.map(({ priority }) => priority)).toEqual([4, 1]);
		expect(items('create', 1).map(({ json }) => json)).toEqual([
			{ p: -1, error: expect.stringMatching(/^"priority" must/) },
			{ p: 3, d: 'soon', error: expect.stringContaining('"soon"') },
		]);
	});

	it('says that Redis cannot be reached, for each item if it goes on', async () => {
		const credential = { host: '127.0.0.1', port: await freePort(), password: 'hunter2' };
		const [{ error, run }, { json }] = await Promise.all([
			create({}, { credential }),
			create({}, { credential, input: [{}, {}] }, goOn),
		]);
		expect(error?.message).toContain(String(credential.port));
		expect(JSON.stringify(run.data)).not.toContain('hunter2');
		expect(json()).toEqual(Array(2).fill({ error: expect.stringContaining('Redis') }));
	});
});

describe('files', () => {
	const bytes = randomBytes(50_000);
	const file = {
		data: bytes.toString('base64'),
		fileName: 'März.pdf',
		mimeType: 'application/pdf',
	};
	const items = [{ json: {}, binary: { scan: file } }];

	it('travel with a resource, but are not loaded for a list', async () => {
		const { queue } = await create({}, { items });
		const listed = await engine.run([queueAction('getMany', { queue: queue.name })]);
		expect(listed.items()[0].binary).toBeUndefined();
		expect(listed.json()[0].files).toMatchObject([{ key: 'scan', size: bytes.length }]);
		const taken = await engine.run([queueAction('getNext', { queue: queue.name })]);
		expect(taken.items()[0].binary).toMatchObject({ scan: file });
	});

	it('stay behind only when asked to', async () => {
		expect((await create({ options: { files: false } }, { items })).stored[0].files).toEqual([]);
	});

	it('are refused above the limit', async () => {
		const data = Buffer.alloc(16 * 1024 * 1024 + 1).toString('base64');
		const { error, stored } = await create({}, { items: [{ json: {}, binary: { a: { data } } }] });
		expect(error?.message).toContain('16 MiB');
		expect(stored).toEqual([]);
	});
});

describe('Create and wait', () => {
	it('outputs each resource with its result or its reason', async () => {
		const queue = await engine.newQueue({ maxAttempts: 1 });
		const worker = queue.work<{ n: number }>(({ value }) => {
			if (value.n < 0) throw new Error('Negative');
			return value.n * 2;
		});
		const action = queueAction('create', { queue: queue.name, options: { waitForResult: 60 } });
		const { json } = await engine.run([action], { input: [{ n: 21 }, { n: -1 }] });
		await worker.close();
		expect(json()).toMatchObject([
			{ status: 'completed', result: 42, created: true },
			{ status: 'failed', reason: 'Negative' },
		]);
	});

	it('leaves the resource in the queue when time runs out', async () => {
		const { error, stored } = await create({ options: { waitForResult: 0.05 } });
		expect(error?.message).toContain(`${stored[0].id} was not finished`);
	});

	it('stops waiting when the execution is stopped', async () => {
		const queue = await engine.newQueue();
		const options = { waitForResult: 3600 };
		const running = engine.start([queueAction('create', { queue: queue.name, options })]);
		await waitFor(async () => (await queue.counts()).new === 1);
		running.cancel();
		expect((await running.finished).run.status).toBe('canceled');
	});
});

describe('queue operations', () => {
	const onQueue = (operation: string, queue?: string, parameters = {}) =>
		queueAction(operation, { resource: 'queue', queue, ...parameters });

	it('creates a queue with settings, and keeps one that exists', async () => {
		await engine.client.createQueue('Rejects');
		const options = {
			description: 'Orders',
			maxAttempts: 0,
			retryDelay: 1.5,
			retentionDays: 2,
			failedQueue: queueByName('Rejects'),
			schema: '{"required":["total"]}',
		};
		const settings = {
			description: 'Orders',
			maxAttempts: null,
			retryDelayMs: 1500,
			retentionMs: 172_800_000,
			failedQueue: 'Rejects',
			schema: { required: ['total'] },
		};
		const first = await engine.run([onQueue('create', 'a:{b}/c', { options })]);
		expect(first.json()).toMatchObject([{ ...settings, created: true }]);
		const second = await engine.run([onQueue('create', 'A:{B}/C')]);
		expect(second.json()).toMatchObject([{ ...settings, created: false }]);
		const refused = await engine.run([queueAction('create', { queue: 'a:{b}/c' })]);
		expect(refused.error?.message).toContain('total');
	});

	it('updates only the settings that are given, and can empty them', async () => {
		const queue = await engine.newQueue({ description: 'Kept', schema: {}, retentionMs: 9000 });
		const options = { maxAttempts: 7, schema: '', retentionDays: 0 };
		await engine.run([onQueue('update', queue.name, { options })]);
		expect((await engine.run([onQueue('get', queue.name)])).json()).toMatchObject([
			{ description: 'Kept', maxAttempts: 7, schema: null, retentionMs: null, counts: { new: 0 } },
		]);
	});

	it('pauses and resumes', async () => {
		const { queue } = await create({});
		const getNext = queueAction('getNext', { queue: queue.name });
		const paused = await engine.run([onQueue('pause', queue.name), getNext]);
		expect(paused.json('getNext', 1)).toMatchObject([{ found: false, paused: true }]);
		const resumed = await engine.run([onQueue('resume', queue.name), getNext]);
		expect(resumed.json()).toMatchObject([{ found: true }]);
	});

	it('clears and deletes once, however many items arrive', async () => {
		const input = [{}, {}];
		const { queue } = await create({}, { input });
		const cleared = await engine.run([onQueue('clear', queue.name)], { input });
		expect(cleared.json()).toEqual(Array(2).fill({ queue: queue.name, deleted: 2, skipped: 0 }));
		const deleted = await engine.run([onQueue('delete', queue.name)], { input });
		expect(deleted.json()).toMatchObject([{ deleted: true }, { deleted: true }]);
		expect(await engine.client.listQueueNames()).not.toContain(queue.name);
	});

	it('lists queues, all or up to a limit', async () => {
		await Promise.all([engine.newQueue(), engine.newQueue()]);
		const all = await engine.run([onQueue('getMany', undefined, { returnAll: true })]);
		expect(all.json()).toHaveLength((await engine.client.listQueueNames()).length);
		expect((await engine.run([onQueue('getMany', undefined, { limit: 1 })])).json()).toHaveLength(
			1,
		);
	});

	it.each([
		[{ schema: '{oops' }, /Value Schema is not valid JSON/],
		[{ maxAttempts: 1001 }, /1 to 1,000/],
		[{ retryDelay: -1 }, /Retry Delay must be/],
		[{ retryDelay: 4000 }, /Retry Delay must be.*3,600/],
	])('refuses the setting %j', async (options, message) => {
		const { error } = await engine.run([onQueue('create', 'Never', { options })]);
		expect(error?.message).toMatch(message);
		expect(await engine.client.listQueueNames()).not.toContain('Never');
	});
});
