import { join } from 'node:path';
import { connect } from '../../lib';
import { Child } from '../../scripts/lib/child';
import { installPackage } from '../../scripts/lib/install-package';
import { tempFolder } from '../../scripts/lib/temp';
import { startRedis, type TestRedis } from '../support/redis';
import { accepted, Caller, password } from './support/api';
import { writeWorkbook } from './support/xlsx';

const folder = tempFolder('command');
let redis: TestRedis;

beforeAll(async () => {
	[redis] = await Promise.all([startRedis(), installPackage(join(folder.path, 'package'))]);
});
afterAll(() => Promise.all([redis.stop(), folder.remove()]));

const command = (args: string[], env: Record<string, string> = {}) =>
	new Child(process.execPath, [join(folder.path, 'package/dist/lib/cli/main.js'), ...args], {
		env: { RESOURCE_QUEUE_REDIS_URL: redis.url, ...env },
	});

test('the installed command serves the page and the API on loopback, and ends in order', async () => {
	const child = command(['console', '--port', '0'], { RESOURCE_QUEUE_PASSWORD: password });
	await child.printed(/console: http:\/\/127\.0\.0\.1:\d+\/\n/);
	const [url] = /http\S+/.exec(child.output)!;

	const page = await fetch(url);
	expect(page.headers.get('content-security-policy')).toContain("script-src 'sha256-");
	expect(await page.text()).toContain('<div id="app" data-api="./api"');

	// Each of these loads libraries of its own, which the package must bring along.
	const admin = await Caller.signIn(`${url}api`);
	const queue = await admin.newQueue();
	const file = writeWorkbook({ Sheet: [['due'], ['2030-01-31']] });
	await accepted(admin.upload('import/add', { queue, format: 'xlsx', dueBy: 'due' }, file));
	expect(await (await admin.request('metrics')).text()).toContain('status="new"} 1');
	expect(await accepted(admin.request('openapi.json'))).toMatchObject({
		servers: [{ url: `${url}api` }],
	});

	await child.stop();
	expect(await child.exited).toBe(0);
	expect(child.output).toBe(`Resource Queue console: ${url}\n`);
});

test.each([
	[[], (listening: string) => listening],
	[['--url', 'https://queues.example/'], () => 'https://queues.example/'],
	[['--proxy-hops', '1'], () => null],
])(
	'with %j, links lead to the command only while it runs, and never by a guess',
	async (args, expected) => {
		const client = await connect({ url: redis.url });
		const child = command(['console', '--port', '0', ...args], {
			RESOURCE_QUEUE_PASSWORD: password,
		});
		await child.printed(/console: http\S+\n/);
		const [url] = /http\S+/.exec(child.output)!;
		// It announces itself before it answers anyone.
		await Caller.signIn(`${url}api`);
		expect(await client.consoles.address()).toBe(expected(url));
		await child.stop();
		expect(await client.consoles.address()).toBeNull();
		await client.close();
	},
);

test.each([
	['no password', ['console'], {}, 'RESOURCE_QUEUE_PASSWORD'],
	['a bad port', ['console', '--port', 'x'], {}, '"port" must be'],
	['an unknown command', ['consol'], {}, 'Usage: resource-queue'],
	[
		'bad Redis settings',
		['console'],
		{ RESOURCE_QUEUE_PASSWORD: password, RESOURCE_QUEUE_REDIS_OPTIONS: `{"password":${password}}` },
		'not valid JSON',
	],
])('it does not start with %s, and says why', async (_, args, env, words) => {
	const child = command(args, env);
	expect(await child.exited).toBe(1);
	expect(child.output).toContain(words);
	expect(child.output).not.toContain('correct');
});
