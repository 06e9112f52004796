import Papa from 'papaparse';
import { LIMITS, type Resource } from '../../lib';
import type { Output } from '../../lib/api/contract';
import { storeOf } from '../../lib/client/store-of';
import { verifyNamespace } from '../../lib/store/maintenance/verify';
import { accepted, refused, useApi, type Caller } from './support/api';

const api = useApi();
let queue: string;
let copy: string;

beforeEach(async () => {
	[queue, copy] = [await api.admin.newQueue(), await api.admin.newQueue()];
});

const exported = async (input: object = { format: 'json' }, name = queue) =>
	(await api.admin.request('resources/export', { queue: name, ...input })).text();
const send = (json: string, caller: Caller = api.admin) =>
	caller.upload('import/add', { queue: copy, format: 'json' }, json);

/** All but what belongs to the place where it is kept. */
const lasting = (json: string) =>
	(JSON.parse(json) as Resource[]).map((resource) => ({
		...resource,
		...{ id: 0, queue: 0, version: 0, author: 0, createdAt: 0, editor: 0, updatedAt: 0 },
	}));

describe('a JSON export', () => {
	const later = '2047-01-31T12:00:00.000Z';

	test('imports as it was', async () => {
		const run = await api.client.startRun();
		const take = async (resource: object) => {
			await api.admin.add(queue, { value: 1, ...resource });
			return (await run.getNext(queue))[0];
		};
		await run.complete(
			await take({ reference: 'done', group: 'g', dueBy: later, expiresAt: later }),
			{ result: { paid: [] } },
		);
		await run.fail(await take({ reference: 'corrected', priority: 9 }), { reason: 'Wrong sum' });
		await run.fail(await take({ reference: 'again' }), { reason: 'Timed out', retry: true });
		await run.end();
		await api.admin.add(
			queue,
			{ value: { sum: 2 }, reference: 'corrected', tags: ['eu'] },
			{ value: '05/02/2047', notBefore: later, dueBy: later, expiresAt: later },
			{ value: null, reference: '#N/A', group: '#OPS!', locks: { read: later, write: later } },
			{ value: 'first of its group', group: 'g' },
			{ value: 'second of its group', group: 'g', priority: 5 },
		);

		await api.admin.call('queues/update', { queue: copy, retentionMs: 86_400_000 });
		const json = await exported();
		expect(await accepted(send(json))).toMatchObject({ added: 8, duplicates: 0 });
		expect(lasting(await exported(undefined, copy))).toEqual(lasting(json));
		expect(await api.client.queue(copy).counts()).toEqual(await api.client.queue(queue).counts());
		expect((await verifyNamespace(storeOf(api.client))).problems).toEqual([]);

		const worker = await api.client.startRun();
		const ready = await worker.getNext(copy, { count: 10 });
		expect(ready.map(({ value }) => value)).toEqual([1, { sum: 2 }, 'first of its group']);
		await worker.end();
	});

	test('keeps parents, reviews, times and kinds, which CSV has too', async () => {
		await api.admin.add(queue, { value: 1 }, { value: 2 }, { value: 3 });
		const run = await api.client.startRun();
		const [parent, ...asking] = await run.getNext(queue, { count: 3 });
		await run.complete(parent, { handOff: [{ queue, resources: [{ value: 4 }] }] });
		for (const each of asking) await run.requestReview(each, { note: 'Look', assignee: 'Ann' });
		await run.end();
		const decide = (name: string, id: string) =>
			api.client.asPerson('Bo').queue(name).review(id, { decision: 'rejected', comment: 'No' });
		const { startedAt, finishedAt, handlingMs } = await decide(queue, asking[0].id);

		const json = await exported();
		await accepted(send(json));
		expect(lasting(await exported(undefined, copy))).toEqual(lasting(json));
		expect(await api.client.queue(copy).counts()).toMatchObject({ inReview: 1, ready: 1 });
		expect((await verifyNamespace(storeOf(api.client))).problems).toEqual([]);
		expect(await decide(copy, (await api.admin.list(copy))[2].id)).toMatchObject({
			status: 'failed',
		});

		const rows = Papa.parse(await exported({ format: 'csv' }), { header: true }).data;
		expect(rows[1]).toMatchObject({
			startedAt,
			finishedAt,
			handlingMs: String(handlingMs),
			failureKind: 'business',
			review: 'rejected',
			assignee: 'Ann',
			reviewedBy: 'Bo',
		});
		expect(rows[3]).toMatchObject({ parentId: parent.id, handlingMs: '' });

		const approved = { ...JSON.parse(json)[1], status: 'new' };
		approved.review.decision = 'approved';
		const producer = await api.admin.newKey('producer');
		expect((await refused(send(JSON.stringify(approved), producer))).status).toBe(403);
	});

	test('keeps all that share a reference, in their order, and adds them once', async () => {
		const run = await api.client.startRun();
		const put = (value: number) =>
			api.admin.add(queue, { value, reference: 'A', ifExists: 'replace', priority: value });
		await put(1);
		await run.complete((await run.getNext(queue))[0]);
		await put(2);
		await run.getNext(queue);
		await put(3);
		const json = await exported();
		await run.end();
		expect(await accepted(send(json))).toMatchObject({ added: 3, duplicates: 0 });
		expect(await accepted(send(json))).toMatchObject({ added: 0, duplicates: 3 });
		expect((await verifyNamespace(storeOf(api.client))).problems).toEqual([]);
		const worker = await api.client.startRun();
		expect(await worker.getNext(copy, { count: 9 })).toMatchObject([{ value: 2 }]);
		await worker.end();
	});

	test('gives what a run was working on as New, and says so', async () => {
		await api.admin.add(queue, { value: 1 });
		const run = await api.client.startRun();
		await run.getNext(queue);
		const { notes } = await accepted<Output<'import/add'>>(send(await exported()));
		await run.end();
		expect(notes).toEqual([expect.stringContaining('comes as New')]);
		expect(await api.admin.list(copy)).toMatchObject([
			{ status: 'new', takenBy: null, locks: { read: null, write: null } },
		]);
	});

	test('gives a waiting parent locked, so that it is neither split nor added again, and says so', async () => {
		const lines = await api.admin.newQueue();
		const children = [{ queue: lines, resources: [{ value: 1 }] }];
		const parent = { value: 1, reference: 'order' };
		await api.admin.call('resources/add-parent', { queue, parent, children });
		const json = await exported();
		const { notes } = await accepted<Output<'import/add'>>(send(json));
		expect(notes).toContainEqual(expect.stringContaining('comes locked'));
		expect(await accepted(send(json))).toMatchObject({ added: 0, duplicates: 1 });
		expect(await api.client.queue(copy).counts()).toMatchObject({ inProgress: 1, ready: 0 });
		expect((await verifyNamespace(storeOf(api.client))).problems).toEqual([]);

		const [{ id, progress }] = await api.admin.list(copy);
		expect(progress?.text).toContain('without its children');
		expect(
			await api.admin.call('resources/edit', { queue: copy, id, status: 'completed' }),
		).toMatchObject({ status: 'completed', progress: null, locks: { write: null } });
	});

	test('lets no producer say that work was done', async () => {
		const [id] = await api.admin.add(queue, { value: 1 });
		await api.admin.call('resources/edit', { queue, id, status: 'completed' });
		const refusal = await refused(send(await exported(), await api.admin.newKey('producer')));
		expect(refusal).toMatchObject({ status: 403, message: expect.stringContaining('finished') });
		expect(await api.admin.list(copy)).toEqual([]);
	});

	test.each(['read', 'write'])('lets no producer bring a %s lock that never ends', async (kind) => {
		const json = JSON.stringify({ value: 1, locks: { [kind]: true } });
		expect((await refused(send(json, await api.admin.newKey('producer')))).status).toBe(403);
		expect(await accepted(send(json))).toMatchObject({ added: 1 });
	});

	test('is added whole or not at all when it is larger than any other import may be', async () => {
		const values = Array.from({ length: 4000 }, (_, n) => ({ n, text: 'é'.repeat(2000) }));
		await api.client.queue(queue).create(values.map((value) => ({ value, priority: value.n % 3 })));
		const json = await exported();
		expect(Buffer.byteLength(json)).toBeGreaterThan(LIMITS.importBytes);

		expect((await refused(send(json.slice(0, -3)))).message).toContain('cut off');
		const spoilt = json.replace(/("n":3999,.*?"priority":)0/, '$1-1');
		expect((await refused(send(spoilt))).message).toMatch(/^Entry 4000: .*Nothing was added/);
		expect((await refused(send(json, await api.admin.newKey('producer')))).status).toBe(403);
		expect(await api.admin.list(copy)).toEqual([]);

		expect(await accepted(send(`${json}\n`))).toMatchObject({ added: 4000 });
		expect(lasting(await exported(undefined, copy))).toEqual(lasting(json));
	});
});

describe.each([',', ';'])('a CSV export with %j', (separator) => {
	test('has no formula, whichever separator it is opened with', async () => {
		const texts = ['a;=1+1;b', 'a,=1+1,b', 'a\t@SUM(1)', 'a\n+1+1', 'a;"=1+1";b', 'a, -1+1', '=1'];
		await api.admin.add(queue, ...texts.map((text) => ({ value: { text, [text]: [text] } })));
		const csv = await exported({ format: 'csv', separator });
		const cells = [
			...Papa.parse<string[]>(csv, { delimiter: separator }).data.flat(),
			// With the wrong separator, quotes protect nothing.
			...csv.split(separator === ',' ? /[;\t\r\n]/ : /[,\t\r\n]/),
		];
		expect(cells.filter((cell) => /^[ "]*[=+\-@]/.test(cell))).toEqual([]);
	});

	test('has its columns, and numbers as such a spreadsheet writes them', async () => {
		await api.admin.add(queue, { value: { sum: -1.5, note: 'a, b; c' } });
		const csv = await exported({ format: 'csv', separator });
		expect(Papa.parse(csv, { delimiter: separator, header: true }).data[0]).toMatchObject({
			'value.sum': separator === ';' ? '-1,5' : '-1.5',
			'value.note': 'a, b; c',
		});
	});
});
