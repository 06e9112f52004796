import Papa from 'papaparse';
import { LIMITS, type Resource } from '../../lib';
import { forecastFinish } from '../../lib/api/forecast';
import { accepted, refused, useApi } from './support/api';

const api = useApi();
let queue: string;

beforeEach(async () => {
	queue = await api.admin.newQueue();
});

const numbered = (count: number) =>
	api.client.queue(queue).create(Array.from({ length: count }, (_, n) => ({ value: { n } })));
const total = async () => (await api.admin.call('resources/count', { queue })).count;

async function exportCsv(name = queue) {
	const response = await api.admin.request('resources/export', { queue: name, format: 'csv' });
	const { data } = Papa.parse<Record<string, string>>(await response.text(), {
		header: true,
		skipEmptyLines: true,
	});
	return { rows: data, response };
}

describe('repairs', () => {
	test('a queue name in use is refused, in any case', async () => {
		const { status, message } = await api.admin.refusal('queues/create', {
			queue: queue.toUpperCase(),
		});
		expect([status, message]).toEqual([409, expect.stringContaining(queue)]);
	});

	test("a manager overrides a run's locks under its own name, but not a newer change", async () => {
		const manager = await api.admin.newKey('manager');
		const [id] = await manager.add(queue, { value: 'secret' });
		const [{ version }] = await (await api.client.startRun()).getNext(queue);
		expect(await manager.list(queue)).toMatchObject([{ value: 'secret' }]);

		const edit = { queue, id, priority: 5, expectedVersion: version };
		await manager.call('resources/edit', edit);
		expect((await api.admin.refusal('resources/edit', edit)).code).toBe('conflict');
		expect((await manager.call('audit/list', { queue, limit: 1 })).entries).toMatchObject([
			{ action: 'resources.edit', actor: { name: (await manager.call('session/get')).name } },
		]);
	});

	test.each(['requeue', 'release', 'delete'] as const)(
		'%s is refused for a resource that has changed since it was seen',
		async (action) => {
			const [id] = await api.admin.add(queue, { value: 1 });
			const run = await api.client.startRun();
			const [taken] = await run.getNext(queue);
			await run.complete(taken, { result: 'booked' });
			const input = { queue, id, expectedVersion: taken.version };
			expect((await api.admin.refusal(`resources/${action}`, input)).code).toBe('conflict');
			expect(await api.admin.list(queue)).toMatchObject([{ result: 'booked' }]);
		},
	);

	test('putting back ends a retry delay, and a Not Before date only on request', async () => {
		const notBefore = '2090-01-01T00:00:00.000Z';
		await api.admin.call('queues/update', { queue, retryDelayMs: 3_600_000 });
		const dated = { value: 1, notBefore, locks: { write: notBefore } };
		const [, id] = await api.admin.add(queue, { value: 'retried' }, dated, dated);
		const run = await api.client.startRun();
		await run.fail((await run.getNext(queue))[0], { retry: true });
		const dates = async () => (await api.admin.list(queue)).map((each) => each.notBefore);
		const all = { queue, action: 'requeue' as const, where: {} };

		await api.admin.call('resources/requeue', { queue, id });
		expect(await api.admin.call('resources/bulk', all)).toMatchObject({ done: 2, needless: 1 });
		expect(await dates()).toEqual([null, notBefore, notBefore]);
		await api.admin.call('resources/requeue', { queue, id, clearNotBefore: true });
		expect(await dates()).toEqual([null, null, notBefore]);
		await api.admin.call('resources/bulk', { ...all, clearNotBefore: true });
		expect(await dates()).toEqual([null, null, null]);
	});

	test('a release or a requeue with nothing to do leaves no trace', async () => {
		const [id] = await api.admin.add(queue, { value: 1 });
		const before = await api.admin.call('audit/list', { queue });
		for (const action of ['release', 'requeue'] as const)
			expect((await api.admin.call(`resources/${action}`, { queue, id })).version).toBe(0);
		expect(await api.admin.call('audit/list', { queue })).toEqual(before);
	});

	test('a queue lists whose failures it receives, without the names that a key may not know', async () => {
		const failedQueue = queue.toUpperCase();
		const senders: string[] = [];
		while (senders.length < 3) senders.push(await api.admin.newQueue({ failedQueue }));
		const seenBy = async (caller: typeof api.admin) =>
			(await caller.call('queues/list')).queues.find(({ name }) => name === queue)?.failuresFrom;
		expect(await seenBy(api.admin)).toEqual(senders);
		const limited = await api.admin.newKey('manager', [queue, senders[0]]);
		expect(await seenBy(limited)).toEqual([senders[0], null]);
	});

	test('a search and a bulk action go on step by step', async () => {
		await numbered(1500);
		const where = { conditions: [{ field: 'value', path: 'n', operator: 'gte', value: 1400 }] };
		const first = await accepted<{ resources: []; cursor: string }>(
			api.admin.request('resources/list', { queue, where, maxScanned: 100 }),
		);
		expect(first).toMatchObject({ resources: [], cursor: expect.any(String) });

		const steps: number[] = [];
		for (let after: string | null | undefined; after !== null;) {
			const input = { queue, where, action: 'delete', after, maxScanned: 500 };
			const step: { done: number; cursor: string | null } = await accepted(
				api.admin.request('resources/bulk', input),
			);
			steps.push(step.done);
			after = step.cursor;
		}
		expect(steps.length).toBeGreaterThan(1);
		expect([steps.reduce((sum, done) => sum + done), await total()]).toEqual([100, 1400]);
	});

	test('a bulk action with no filter at all is refused', async () => {
		await numbered(1);
		expect((await api.admin.refusal('resources/bulk', { queue, action: 'delete' })).status).toBe(
			400,
		);
		expect(await total()).toBe(1);
	});

	test('the audit log is read page by page, with nothing lost or repeated', async () => {
		for (let n = 1; n <= 4; n++)
			await api.admin.call('queues/update', { queue, maxAttempts: 10 + n });
		const seen: unknown[] = [];
		for (let before: string | null | undefined; before !== null;) {
			const page: { entries: Array<{ details: Record<string, unknown> }>; cursor: string | null } =
				await api.admin.call('audit/list', { queue, limit: 2, before });
			seen.push(...page.entries.map(({ details }) => details.maxAttempts));
			before = page.cursor;
		}
		expect(seen).toEqual([14, 13, 12, 11, undefined]);
	});

	test('the forecast goes by the pace since work began', async () => {
		const info = await api.client.queue(queue).info();
		const step = (at: string, completed: number) => ({
			at: `2030-01-01T${at}:00Z`,
			...{ created: 0, completed, failed: 0, backlog: 60, handled: 0, meanHandlingMs: null },
		});
		const now = Date.parse('2030-01-01T10:03:00Z');
		const steps = [step('10:00', 0), step('10:01', 20), step('10:02', 20)];
		expect(forecastFinish(info, { steps, lastDueAt: '2030-01-01T10:04:00Z' }, now)).toEqual({
			remaining: 60,
			perMinute: 20,
			paused: false,
			heldBack: false,
			delayed: false,
			finishAt: '2030-01-01T10:06:00.000Z',
		});
		expect(forecastFinish(info, { steps: [steps[0]], lastDueAt: null }, now).finishAt).toBeNull();
	});

	test('the expected finish is not before the last delayed resource is due', async () => {
		const [soon, last] = [1, 9].map((days) =>
			new Date(Date.now() + days * 86_400_000).toISOString(),
		);
		await api.admin.add(
			queue,
			{ value: 1 },
			{ value: 2, notBefore: last },
			{ value: 3, notBefore: soon },
		);
		const run = await api.client.startRun();
		await run.complete((await run.getNext(queue))[0]);
		await run.end();
		const { forecast } = await api.admin.call('queues/statistics', { queue });
		expect(forecast).toMatchObject({ remaining: 2, delayed: true, finishAt: last });
	});
});

describe('exports', () => {
	test('hold every resource once, and JSON imports again', async () => {
		await numbered(450);
		await api.admin.add(queue, { value: null, reference: '007', tags: ['a'], priority: 3 });
		const json = await (
			await api.admin.request('resources/export', { queue, format: 'json' })
		).text();
		expect(JSON.parse(json)).toEqual(await api.admin.list(queue));

		const copy = await api.admin.newQueue();
		await accepted(api.admin.upload('import/add', { queue: copy, format: 'json' }, json));
		const essence = ({ value, reference, tags, priority }: Resource) => [
			value,
			reference,
			tags,
			priority,
		];
		expect((await api.admin.list(copy)).map(essence)).toEqual(
			(await api.admin.list(queue)).map(essence),
		);
	});

	test('give fields a column each, and keep those that come late', async () => {
		await numbered(300);
		await api.admin.add(queue, { value: { n: -5, late: [1] } }, { value: 'bare' });
		const { rows } = await exportCsv();
		expect(rows).toHaveLength(302);
		expect(rows.slice(-2)).toMatchObject([
			{ 'value.n': '-5', value: '{"late":[1]}' },
			{ 'value.n': '', value: 'bare' },
		]);
	});

	test('of an empty queue are empty, and of a missing one an error', async () => {
		expect(
			await accepted(api.admin.request('resources/export', { queue, format: 'json' })),
		).toEqual([]);
		const missing = await api.admin.refusal('resources/export', { queue: 'None', format: 'csv' });
		expect(missing.status).toBe(404);
	});
});

describe("users' text stays text", () => {
	test.each(['=1+1', '+A1', '-2+3', '@SUM(A1)', '=HYPERLINK("x")\nmore', '\t=1', ' =1'])(
		'%j is defused in every cell of a CSV export',
		async (text) => {
			const [id] = await api.admin.add(
				queue,
				{ value: { [text]: text }, reference: text, tags: [text], group: text },
				{ value: text },
			);
			await api.admin.call('resources/edit', { queue, id, status: 'failed', reason: text });
			const { rows } = await exportCsv();
			const cells = rows.flatMap((row) => Object.entries(row).flat());
			expect(cells.filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([]);
			expect(rows[0].tags).toBe(`'${text.trim()}`);
			expect(rows[1].value.replaceAll("'", '')).toBe(text);
		},
	);

	test('in metrics and in the name of a download', async () => {
		const name = 'a"} 9\r\nfake_metric{x="\\/<script>é';
		await api.admin.newQueue({}, name);
		const metrics = await (await api.admin.request('metrics')).text();
		expect(metrics).toContain('_ready{queue="a\\"} 9\r\\nfake_metric{x=\\"\\\\/<script>é"} 0\n');
		expect(metrics).not.toMatch(/\nfake_metric/);
		expect((await exportCsv(name)).response.headers.get('content-disposition')).toMatch(
			/^attachment; filename\*=UTF-8''[\w%]+\.csv$/,
		);
	});

	test('in a file that claims to be a page', async () => {
		const files = [{ fileName: 'a.html', mimeType: 'text/html', data: btoa('<script>') }];
		const [id] = await api.admin.add(queue, { value: 1, files });
		const response = await api.admin.request('resources/file', { queue, id });
		expect(response.headers.get('content-type')).toBe('application/octet-stream');
		expect(await response.text()).toBe('<script>');
	});

	test('in the ready workflow, where "=" would begin an expression', async () => {
		const name = await api.admin.newQueue({}, '={{ 1 + 1 }}');
		const { workflow } = await api.admin.call('conditions/workflow', { queue: name });
		const [trigger] = workflow.nodes as Array<{ parameters: { queue: { value: string } } }>;
		const { value } = trigger.parameters.queue;
		expect(value).not.toMatch(/^=/);
		expect((await api.client.queue(value).info()).name).toBe(name);
	});
});

describe('limits', () => {
	const nested = (depth: number) => `${'['.repeat(depth)}${']'.repeat(depth)}`;
	const text = (length: number) => JSON.stringify('x'.repeat(length));
	const tags = (count: number) => JSON.stringify(Array.from({ length: count }, (_, n) => `t${n}`));
	const post = (fields: string) =>
		api.admin.send('resources/add', `{"queue":"${queue}","resources":[{"value":0},{${fields}}]}`);

	test.each([
		['1 MiB', `"value":${text(LIMITS.valueBytes - 2)}`, `"value":${text(15_000_000)}`],
		['64 levels', `"value":${nested(64)}`, `"value":${nested(200_000)}`],
		['50 tags', `"value":1,"tags":${tags(50)}`, `"value":1,"tags":${tags(50_000)}`],
		['128 characters', `"value":1,"tags":[${text(128)}]`, `"value":1,"tags":[${text(999_999)}]`],
		[
			'512 characters',
			`"value":1,"reference":${text(512)}`,
			`"value":1,"reference":${text(999_999)}`,
		],
	])('%s is taken, and far more is refused by name', async (limit, under, over) => {
		const { status, message } = await refused(post(over));
		expect([status, await total()]).toEqual([413, 0]);
		expect(message).toMatch(new RegExp(`^Item 2: .*${limit}`));
		expect(await accepted(post(under))).toMatchObject({ added: 2 });
	});

	test('a call may be 16 MiB long, and no longer, whether or not it says its length', async () => {
		const body = JSON.stringify({ queue });
		expect((await api.admin.send('queues/get', body.padEnd(LIMITS.importBytes))).status).toBe(200);
		const over = await refused(api.admin.send('queues/get', body.padEnd(LIMITS.importBytes + 1)));
		expect([over.status, over.message]).toEqual([413, expect.stringContaining('16 MiB')]);

		let chunksLeft = 20;
		const streamed = await fetch(`${api.base}/queues/get`, {
			method: 'POST',
			headers: { authorization: `Bearer ${api.admin.token}` },
			body: new ReadableStream({
				pull: (stream) =>
					chunksLeft-- > 0 ? stream.enqueue(Buffer.alloc(2 ** 20)) : stream.close(),
			}),
			duplex: 'half',
		});
		expect(streamed.status).toBe(413);
	});

	test('a huge list of tags is refused without its entries being checked', async () => {
		const { message } = await refused(post(`"value":1,"tags":[${'{},'.repeat(1_000_000)}{}]`));
		expect(message).toContain('at most 50 tags');
	});

	test('a call with too many resources adds none', async () => {
		const resources = Array(LIMITS.importResources + 1).fill({ value: 1 });
		const { status, message } = await api.admin.refusal('resources/add', { queue, resources });
		expect([status, message, await total()]).toEqual([413, expect.stringContaining('100,000'), 0]);
	});

	test('a number that JSON would round is refused, but not the same digits in quotes', async () => {
		expect((await refused(post('"value":[12345678901234567891]'))).message).toContain(
			'double quotes',
		);
		await accepted(
			post('"value":["\\"12345678901234567891",0.12345678901234567891,1234567890123456]'),
		);
	});
});
