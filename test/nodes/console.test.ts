import example from '../../examples/console.json';
import { GET_ROUTES, POST_ROUTES } from '../../lib/api/route-names';
import type { Workflow } from '../../scripts/lib/workflow';
import { accepted, Caller, password, refused } from '../api/support/api';
import { startN8n, type Credential, type TestN8n } from '../support/n8n';
import { freePort, startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';

let n8n: TestN8n;
let redis: TestRedis;
let credentials: Credential[];
let workflowId: string;
let admin: Caller;
const address = (path = 'resource-queue') => `${n8n.url}/webhook/${path}`;

async function publish(path: string, using: Credential[], servedAt = path) {
	const workflow = structuredClone(example) as unknown as Workflow;
	Object.assign(workflow.nodes[0], { parameters: { path }, webhookId: crypto.randomUUID() });
	const id = await n8n.publish(workflow, using);
	await waitFor(async () => {
		const last = await new Caller(`${address(servedAt)}/api`).request(POST_ROUTES.at(-1)!);
		return last.status === 401;
	});
	return id;
}

beforeAll(async () => {
	[redis, n8n] = await Promise.all([startRedis(), startN8n()]);
	credentials = [
		await n8n.createRedisCredential(redis),
		await n8n.createCredential('resourceQueueConsoleApi', { password }, 'Console'),
	];
	workflowId = await publish('resource-queue', credentials);
	admin = await Caller.signIn(`${address()}/api`);
}, 240_000);

afterAll(() => Promise.all([n8n?.stop(), redis?.stop()]));

test.concurrent(
	'the page comes in a sandbox, and names its API with or without a closing slash',
	async () => {
		for (const url of [address(), `${address()}/`]) {
			const response = await fetch(url);
			const policy = response.headers.get('content-security-policy');
			expect(policy).toMatch(/^sandbox .*allow-scripts.*; default-src 'none'/);
			expect(policy).not.toContain('allow-same-origin');
			const [, api] = /<div id="app" data-api="([^"]*)"/.exec(await response.text())!;
			expect(new URL(api, url).href).toBe(`${address()}/api`);
		}
	},
);

test.concurrent('every route is served, and refuses a stranger', async () => {
	for (const name of [...GET_ROUTES, ...POST_ROUTES].filter((name) => name !== 'session/start')) {
		expect([name, (await new Caller(admin.base).refusal(name)).code]).toEqual([
			name,
			'unauthorized',
		]);
	}
	const document = await accepted<{ servers: unknown }>(admin.request('openapi.json'));
	expect(document.servers).toEqual([
		{ url: expect.stringMatching(/\/webhook\/resource-queue\/api$/) },
	]);
});

test.concurrent(
	'a robot imports, takes and completes through n8n, and no execution is made',
	async () => {
		const queue = await admin.newQueue();
		const robot = await admin.newKey('worker', [queue]);
		await accepted(robot.upload('import/add', { queue, format: 'csv' }, 'code;name\n00123;Zoë\n'));
		const { runId, resources } = await robot.call('work/take', { queue });
		expect(resources[0].value).toEqual({ code: '00123', name: 'Zoë' });
		await robot.call('work/complete', { runId: runId!, queue, id: resources[0].id });

		const exported = await admin.request('resources/export', { queue, format: 'csv' });
		expect(await exported.text()).toContain('"completed"');
		expect(await (await admin.request('metrics')).text()).toContain('status="completed"} 1');
		expect(await n8n.listExecutions(workflowId)).toEqual([]);
	},
);

test.concurrent('bad and oversized bodies get the words of the API, not those of n8n', async () => {
	expect((await refused(admin.send('queues/create', '{"queue":'))).code).toBe('invalidInput');
	const large = admin.upload('import/preview', { format: 'csv' }, Buffer.alloc(17 * 1024 * 1024));
	expect((await refused(large)).message).toContain('16 MiB');
});

test.concurrent('a second console lives at a path of its own, however that is typed', async () => {
	await publish(' /team/api/ ', credentials, 'team/api');
	expect(await (await fetch(address('team/api'))).text()).toContain('<div id="app"');
	const other = await Caller.signIn(`${address('team/api')}/api`);
	expect((await other.call('session/get')).role).toBe('admin');
});

test.concurrent(
	'without Redis it says so, keeps the address to its log and makes no execution',
	async () => {
		const port = await freePort();
		const missing = await n8n.createRedisCredential({ ...redis, port });
		const id = await publish('no-redis', [missing, credentials[1]]);
		const refusal = await new Caller(`${address('no-redis')}/api`).refusal('session/start', {
			password,
		});
		expect(refusal).toMatchObject({ status: 503, code: 'redisUnreachable' });
		expect(refusal.message).not.toContain(String(port));
		await waitFor(() => n8n.logs().includes(`:${port}`));
		expect(n8n.logs()).not.toContain(password);
		expect(await n8n.listExecutions(id)).toEqual([]);
	},
);
