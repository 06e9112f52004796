import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json as readJson } from 'node:stream/consumers';
import Papa from 'papaparse';
import type { Browser } from 'playwright-core';
import { connect as connectQueues, type Client, type Queue } from '../../lib';
import { packageName } from '../../scripts/lib/paths';
import { consoleCredentialType } from '../../scripts/lib/workflow';
import { closed, field, PASSWORD, press, signIn } from '../browser/world';
import { launchBrowser, newPage, screenshot } from '../support/browser';
import { outputOf, startN8n, type Credential, type TestN8n } from '../support/n8n';
import { freePort, startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import {
	chain,
	code,
	connect,
	example,
	manualTrigger,
	node,
	queueAction,
	queueTrigger,
	waitSeconds,
} from '../support/workflow';
import { retailDay } from './support/invoices';
import { patiently, startLedger, type Book, type Ledger } from './support/office';

let redis: TestRedis;
let n8n: TestN8n;
let client: Client;
let credential: Credential;

beforeAll(async () => {
	[redis, n8n] = await Promise.all([startRedis(), startN8n()]);
	client = await connectQueues({ url: redis.url });
	credential = await n8n.createRedisCredential(redis);
}, 240_000);
afterAll(() => Promise.all([n8n?.stop(), client?.close().then(() => redis.stop())]));

async function queueWith(name: string, values: unknown[]): Promise<Queue> {
	await client.createQueue(name, { retryDelayMs: 0 });
	await client.queue(name).create(values.map((value) => ({ value })));
	return client.queue(name);
}

async function drained(queue: Queue) {
	await waitFor(
		async () => {
			const counts = await queue.counts();
			return counts.new + counts.inProgress === 0;
		},
		{ timeoutMs: 110_000, intervalMs: 200, description: `${queue.name} to drain` },
	);
	return (await queue.peek({ includeFinished: true })).resources;
}

describe('the invoice example', () => {
	const invoices = () => client.queue('Invoices');
	let loader: string;
	let browser: Browser;
	let ledger: Ledger;
	beforeAll(async () => {
		[browser, ledger] = await Promise.all([launchBrowser(), startLedger()]);
		loader = await n8n.publish(example('invoice-loader'), [credential]);
	});
	afterAll(() => Promise.all([browser?.close(), ledger?.stop()]));

	/** Submits the form, and returns the page that the person then sees. */
	async function upload(file: string): Promise<string> {
		const earlier = (await n8n.listExecutions(loader)).length;
		const body = new FormData();
		body.set('field-0', new Blob([file], { type: 'text/csv' }), 'lines.csv');
		const reply = await fetch(`${n8n.url}/form/load-invoices`, { method: 'POST', body });
		const { formWaitingUrl } = (await reply.json()) as { formWaitingUrl: string };
		await waitFor(
			async () => (await n8n.listExecutions(loader))[earlier].status === 'waiting',
			patiently,
		);
		const { pathname, search } = new URL(formWaitingUrl);
		return (await fetch(n8n.url + pathname + search)).text();
	}

	/** The worker, with a real request in place of the stand-in. */
	function workerPostingTo(book: Book) {
		const worker = example('invoice-worker');
		const standIn = worker.nodes.find(({ name }) => name === 'Stand in for posting it')!;
		const { type, typeVersion, parameters } = book.post();
		const url = String(parameters.url).replace(/{{.*/, '{{ $json.invoice }}={{ $json.total }}');
		Object.assign(standIn, { type, typeVersion, parameters: { url } });
		return worker;
	}

	async function openReviews() {
		const password = await n8n.createCredential(consoleCredentialType, { password: PASSWORD });
		await n8n.publish(example('console'), [credential, password]);
		await n8n.callWebhook('resource-queue');
		const page = await newPage(browser);
		page.setDefaultTimeout(60_000);
		await page.goto(`${n8n.webhookUrl('resource-queue')}#/reviews`);
		await signIn(page, PASSWORD);
		return page;
	}

	it('posts each invoice once, large ones as corrected, and reports when the file is done', async () => {
		const file = retailDay();
		const { data: rows } = Papa.parse<Record<string, string>>(file.trim(), { header: true });
		const totals = new Map<string, number>();
		for (const { InvoiceNo, Quantity, UnitPrice } of rows.filter((row) => row.CustomerID))
			totals.set(InvoiceNo, (totals.get(InvoiceNo) ?? 0) + +Quantity * +UnitPrice);
		const large = [...totals].filter(([, total]) => total > 2000).map(([number]) => number);
		const [corrected, rejected] = large;
		const book = ledger.open();
		const callsFor = (number: string) => book.calls.filter((call) => call.startsWith(`${number}=`));
		book.accepts = (call) => !call.startsWith(`${corrected}=`) || callsFor(corrected).length > 1;

		expect(await upload(file)).toContain('143 added, 0 already');
		const report = await n8n.publish(example('invoice-report'), [credential]);
		const worker = await n8n.publish(workerPostingTo(book), [credential]);
		await n8n.waitForExecutions(worker, 143, { timeoutMs: 200_000 });
		await waitFor(async () => (await invoices().counts()).failed === 16);
		expect(await invoices().counts()).toMatchObject({ inReview: large.length, held: 0, new: 0 });
		expect([large.flatMap(callsFor), await n8n.listExecutions(report)]).toEqual([[], []]);

		const page = await openReviews();
		const firstLine = rows.find((row) => row.InvoiceNo === corrected)!;
		await press(page, `Review ${corrected}`);
		await field(page, 'quantity')
			.first()
			.fill(String(+firstLine.Quantity - 2));
		totals.set(corrected, totals.get(corrected)! - 2 * +firstLine.UnitPrice);
		if (process.env.SCREENSHOTS) await screenshot(page, 'invoice-review');
		await press(page, 'Approve');
		await press(page, `Review ${rejected}`);
		await field(page, 'Comment').fill('Not ours');
		await press(page, 'Reject');
		await closed(page);
		totals.delete(rejected);
		const ann = client.asPerson('Ann').queue('Invoices');
		const waiting = await ann.peek({
			where: { conditions: [{ field: 'review', value: 'pending' }] },
		});
		for (const { id } of waiting.resources) await ann.review(id, { decision: 'approved' });

		const resources = await drained(invoices());
		const posted = book.posted.map((call) => call.split('='));
		expect(posted.map(([number]) => number).toSorted()).toEqual([...totals.keys()].toSorted());
		for (const [number, total] of posted) expect(+total).toBeCloseTo(totals.get(number)!, 2);
		const retried = resources.find(({ reference }) => reference === corrected)!;
		const events = (await invoices().history(retried.id)).map(({ event }) => event);
		expect(events.filter((event) => !['taken', 'started'].includes(event)).join(' ')).toBe(
			'created reviewRequested approved attemptFailed completed',
		);

		const [{ id }] = await n8n.waitForExecutions(report, 1, { status: 'success' });
		const execution = await n8n.getExecution(id);
		const lines = outputOf(execution, 'One row for each');
		const lineOf = (number: string | null) => lines.find(({ Invoice }) => Invoice === number);
		expect(lines).toHaveLength(143);
		for (const { reference, status, handlingMs, result } of resources) {
			expect(handlingMs).toBeGreaterThan(0);
			expect(lineOf(reference)).toMatchObject({
				Status: status,
				Total: (result as { total: number } | undefined)?.total ?? null,
				'Handling seconds': handlingMs! / 1000,
			});
		}
		expect([lineOf(corrected), lineOf(rejected)]).toMatchObject([
			{ Status: 'completed', 'Reviewed by': 'Admin', Attempts: 2, Reason: null },
			{ Status: 'failed', Reason: 'Rejected by Admin: Not ours' },
		]);
		expect(lines.filter(({ Reason }) => /has no customer/.test(String(Reason)))).toHaveLength(16);
		expect(execution.data.resultData.runData['Make the spreadsheet']).toMatchObject([
			{ data: { main: [[{ binary: { data: { fileName: 'Report on lines.csv.xlsx' } } }]] } },
		]);

		await n8n.deactivate(worker);
		expect(await upload(file)).toContain('17 added, 126 already');
		expect(await n8n.listExecutions(report)).toHaveLength(1);
		await n8n.deactivate(report);
	}, 400_000);

	const head = 'InvoiceNo,Quantity,UnitPrice,CustomerID';
	it('groups rows that are apart, in a file as Excel saves it', async () => {
		await client.createQueue('Invoices');
		await invoices().clear();
		await upload(`\ufeff${head}\r\nC7,2,1234.5,17850.0\r\n8,1,3,\r\n\r\nC7,-1,.25,\r\n`);
		const lines = [
			{ description: '', quantity: 2, price: 1234.5 },
			{ description: '', quantity: -1, price: 0.25 },
		];
		expect((await invoices().peek()).resources.map(({ value }) => value)).toEqual([
			{ invoice: 'C7', customer: '17850', lines },
			{ invoice: '8', customer: '', lines: [{ description: '', quantity: 1, price: 3 }] },
		]);
	});

	it.each([
		['InvoiceNo,Quantity,CustomerID\n1,2,3', 'Invoice 1 needs a Quantity and a UnitPrice'],
		[`${head}\n1,2,3,5\n2,2,"1,234",5`, 'Invoice 2 needs a Quantity and a UnitPrice'],
		[`${head}\n1,2,3,5\n1,2,2,55,5`, 'on line 3'],
		[`${head}\n1,2,3,5\n,2,3,`, 'A row has no InvoiceNo'],
		[`${head}\n1,2,3,5`.replaceAll(',', ';'), 'with commas between the columns'],
		[`${head}\n1,2,3,5\n1,2,3,6`, 'Invoice 1 has more than one customer'],
	])('refuses %j with the cause, and loads nothing', async (file, cause) => {
		await client.createQueue('Invoices');
		await invoices().clear();
		expect(await upload(file)).toContain(cause);
		expect((await invoices().counts()).total).toBe(0);
	});
});

it('the webhook example answers with the result of its resource', async () => {
	const id = await n8n.createWorkflow(example('webhook-create-and-wait'), [credential]);
	await n8n.runManually(id, { trigger: 'Once: create the queue' });
	await n8n.activate(id);
	const ask = async (json: object) => {
		const reply = await n8n.callWebhook('quote', { json });
		return [reply.status, await reply.json()];
	};
	expect(await Promise.all([ask({ quantity: 3, price: 9.5 }), ask({ quantity: 3 })])).toEqual([
		[200, { total: 28.5 }],
		[422, { error: 'Send a quantity and a price, both as numbers' }],
	]);
});

it('retries ordinary errors, and a resource that always fails holds up no other', async () => {
	const queue = await queueWith('Flaky', [{ failures: 99 }, { failures: 2 }, { failures: 0 }]);
	const work = code(`const { attempt, value } = $input.first().json;
		if (attempt <= value.failures) throw new Error('The service is down');
		return [{ json: {} }];`);
	await n8n.publish(chain([queueTrigger('Flaky'), work]), [credential]);
	expect(await drained(queue)).toMatchObject([
		{ status: 'failed', attempt: 3, reason: expect.stringContaining('The service is down') },
		{ status: 'completed', attempt: 3 },
		{ status: 'completed', attempt: 1 },
	]);
});

describe('in the editor', () => {
	it('ten test runs of Get Next use up nothing, and Complete can follow as its own step', async () => {
		const queue = await queueWith('Practice', ['first']);
		const nodes = [
			manualTrigger(),
			queueAction('getNext', { queue: 'Practice' }),
			queueAction('complete'),
		];
		const id = await n8n.createWorkflow({ ...chain(nodes), pinData: {} }, [credential]);
		let runData;
		for (let run = 0; run < 10; run++) {
			const execution = await n8n.runManually(id, { upTo: 'getNext' });
			expect(outputOf(execution, 'getNext')).toMatchObject([{ value: 'first', attempt: 1 }]);
			runData = execution.data.resultData.runData;
		}
		expect((await queue.peek()).resources).toMatchObject([{ status: 'new', attemptsLeft: 3 }]);

		// The resource on show is the one to complete, though another is now ahead of it.
		await queue.create([{ value: 'urgent', priority: 9 }]);
		const { executionId } = await n8n.rest<{ executionId: string }>(
			'POST',
			`/workflows/${id}/run`,
			{
				runData,
				dirtyNodeNames: [],
				destinationNode: { nodeName: 'complete', mode: 'inclusive' },
			},
		);
		expect(outputOf(await n8n.waitForExecution(executionId), 'complete')).toMatchObject([
			{ value: 'first', status: 'completed' },
		]);
	});

	it('the nodes panel is told the words that find the node', async () => {
		const reply = await fetch(`${n8n.url}/types/nodes.json`, { headers: { cookie: n8n.cookie } });
		const types = (await reply.json()) as Array<{ name: string; codex?: { alias?: string[] } }>;
		const { codex } = types.find(({ name }) => name === `${packageName}.resourceQueue`)!;
		expect(codex?.alias).toEqual(expect.arrayContaining(['queue', 'lock', 'retry']));
	});

	it('the queue picker searches the queues', async () => {
		await Promise.all(['Payroll EU', 'Payroll US'].map((name) => client.createQueue(name)));
		const { results } = await n8n.rest<{ results: object[] }>(
			'POST',
			'/dynamic-node-parameters/resource-locator-results',
			{
				nodeTypeAndVersion: { name: `${packageName}.resourceQueue`, version: 1 },
				path: 'parameters.queue',
				methodName: 'searchQueues',
				filter: 'roll e',
				currentNodeParameters: { resource: 'resource', operation: 'create' },
				credentials: { [credential.type]: { id: credential.id, name: credential.name } },
			},
		);
		expect(results).toEqual([{ name: 'Payroll EU', value: 'Payroll EU' }]);
	});

	it('the credential test names what is wrong', async () => {
		const guarded = await startRedis({ args: ['--requirepass', 'open sesame'] });
		const { host, port } = guarded;
		const test = (data: object) => n8n.testCredential(credential, { host, port, ...data });
		const failure = (cause: RegExp) => ({ status: 'Error', message: expect.stringMatching(cause) });
		const answers = await Promise.all([
			test({ password: 'open sesame' }),
			test({ connection: 'url', url: redis.url }),
			test({ password: 'guess' }),
			test({ tls: true }),
			test({ port: await freePort() }),
			test({ connection: 'url' }),
		]);
		expect(answers).toMatchObject([
			{ status: 'OK' },
			{ status: 'OK' },
			...[/password/, /TLS/, /reach|refused/i, /no URL/].map(failure),
		]);
		await guarded.stop();
	});
});

it('an AI Agent takes and completes a resource with the node as its tools', async () => {
	const queue = await queueWith('Tickets', ['Reset my password']);
	const calls = [
		['take', {}],
		['finish', { answer: 'Done' }],
		['take', {}],
	] as const;
	const heard: string[] = [];
	// A stand-in for the language model, which calls the tools in that order.
	const model = createServer(async (request, response) => {
		const { messages } = (await readJson(request)) as { messages: Array<Record<string, string>> };
		const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
		heard.splice(0, Infinity, ...results);
		const [name, input] = calls[results.length] ?? [];
		const call = {
			id: `c${results.length}`,
			type: 'function',
			function: { name, arguments: JSON.stringify(input) },
		};
		const message = {
			role: 'assistant',
			content: name ? '' : 'All done',
			tool_calls: name && [call],
		};
		response.setHeader('content-type', 'application/json').setHeader('connection', 'close');
		response.end(JSON.stringify({ id: call.id, choices: [{ index: 0, message }] }));
	}).listen(0, '127.0.0.1');
	await once(model, 'listening');
	const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
	const { id, name } = await n8n.createCredential('openAiApi', { apiKey: 'none', url });

	const ai = '@n8n/n8n-nodes-langchain';
	const agent = node(`${ai}.agent`, 3.1, { promptType: 'define', text: 'Work the queue' });
	const type = `${packageName}.resourceQueueTool`;
	const result = { resultFrom: 'json', result: "={{ { answer: $fromAI('answer') } }}" };
	const workflow = chain([manualTrigger(), agent]);
	const chat = node(`${ai}.lmChatOpenAi`, 1.2, {}, { credentials: { openAiApi: { id, name } } });
	connect(workflow, chat, agent, { type: 'ai_languageModel' });
	for (const tool of [
		queueAction('getNext', { queue: 'Tickets' }, { type, name: 'take' }),
		queueAction('complete', result, { type, name: 'finish' }),
	]) {
		connect(workflow, tool, agent, { type: 'ai_tool' });
	}
	const execution = await n8n.runManually(await n8n.createWorkflow(workflow, [credential]));
	model.close();

	expect(outputOf(execution, 'agent')).toEqual([{ output: 'All done' }]);
	expect(heard.map((text) => JSON.parse(text))).toMatchObject([
		[{ found: true, value: 'Reset my password' }],
		[{ status: 'completed' }],
		[{ found: false }],
	]);
	expect(await drained(queue)).toMatchObject([{ result: { answer: 'Done' } }]);
});

it('finishes every resource after n8n is killed in mid-run', async () => {
	const queue = await queueWith('Crash', [
		...Array(3).fill({ seconds: 60 }),
		...Array(17).fill({ seconds: 0 }),
	]);
	const trigger = queueTrigger('Crash', { maxParallel: 5, options: { leaseSeconds: 10 } });
	const work = waitSeconds(0);
	work.parameters.amount = '={{ $json.attempt === 1 ? $json.value.seconds : 0 }}';
	await n8n.publish(chain([trigger, work]), [credential]);
	await waitFor(async () => (await queue.counts()).completed >= 2, { timeoutMs: 50_000 });
	await n8n.main.kill();
	await n8n.main.restart();
	const resources = await drained(queue);
	expect(resources.map(({ status }) => status)).toEqual(Array(20).fill('completed'));
	expect(resources.slice(0, 3).map(({ attempt }) => attempt)).toEqual([2, 2, 2]);
}, 240_000);
