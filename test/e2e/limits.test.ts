// Each limit, at it and far past it, through each way in. Every process has a capped heap, and the
// tests' timeout caps the time.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, type Client } from '../../lib';
import { Child, run } from '../../scripts/lib/child';
import { installPackage } from '../../scripts/lib/install-package';
import { tempFolder } from '../../scripts/lib/temp';
import { Caller, password } from '../api/support/api';
import { startN8n, type TestN8n } from '../support/n8n';
import { startRedis, type TestRedis } from '../support/redis';
import { chain, queueAction, webhook } from '../support/workflow';

const MIB = 2 ** 20;
const QUEUE = 'Limits';
const SMALL_HEAP = '--max-old-space-size=160';
const folder = tempFolder('limits');
let redis: TestRedis;
let n8n: TestN8n;
let client: Client;
let command: Child;
let api: Caller;

beforeAll(async () => {
	const packageFolder = join(folder.path, 'package');
	[redis] = await Promise.all([startRedis(), installPackage(packageFolder)]);
	client = await connect({ url: redis.url });
	await client.createQueue(QUEUE);
	const main = join(packageFolder, 'dist/lib/cli/main.js');
	const env = { RESOURCE_QUEUE_REDIS_URL: redis.url, RESOURCE_QUEUE_PASSWORD: password };
	command = new Child(process.execPath, [SMALL_HEAP, main, 'console', '--port', '0'], { env });
	n8n = await startN8n({ packageFolder, env: { NODE_OPTIONS: '--max-old-space-size=640' } });
	await command.printed(/http\S+\n/);
	api = await Caller.signIn(`${/http\S+/.exec(command.output)![0]}api`);

	const credentials = [await n8n.createRedisCredential(redis)];
	const fields = { valueFrom: 'field', valueField: 'body.value', referenceField: 'body.reference' };
	const create = queueAction(
		'create',
		{ queue: QUEUE, ...fields, options: { tagsField: 'body.tags' } },
		{ onError: 'continueRegularOutput' },
	);
	const unsaved = { saveDataSuccessExecution: 'none' };
	await n8n.publish(chain([webhook('offer'), create], unsaved), credentials);
}, 300_000);

afterAll(async () => {
	await Promise.all([n8n?.stop(), command?.kill(), client?.close()]);
	await Promise.all([redis?.stop(), folder.remove()]);
});

/** Each returns the answer as text. */
const ways = {
	async node({ fileBytes, ...json }) {
		if (!fileBytes) return (await n8n.callWebhook('offer', { json })).text();
		const body = new FormData();
		body.set('value', '1');
		body.set('reference', '');
		body.set('scan', new Blob([Buffer.alloc(fileBytes)]), 'scan.pdf');
		return (await n8n.callWebhook('offer', { method: 'POST', body })).text();
	},
	async API({ fileBytes, ...resource }) {
		const files = fileBytes && [{ data: Buffer.alloc(fileBytes).toString('base64') }];
		const resources = [{ ...resource, files }];
		return (await api.request('resources/add', { queue: QUEUE, resources })).text();
	},
	library({ fileBytes = 0, ...resource }) {
		const file = join(folder.path, 'resource.json');
		writeFileSync(file, JSON.stringify(resource));
		const script = join(__dirname, 'support/offer-to-library.ts');
		return run(process.execPath, [
			SMALL_HEAP,
			'--require',
			'tsx/cjs',
			script,
			redis.url,
			QUEUE,
			file,
			String(fileBytes),
		]);
	},
};

const nested = (depth) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));
const tags = (count) => Array.from({ length: count }, (_, index) => `t${index}`);
const long = 'x'.repeat(15 * MIB);

describe.each(Object.keys(ways))('through the %s', (way) => {
	// Base64 makes a file a third longer, and a whole call may be 16 MiB.
	const largestFile = way === 'API' ? 11 * MIB : 16 * MIB;

	test.each([
		['1 MiB', { value: 'x'.repeat(MIB - 2) }, { value: long }],
		['64 levels', { value: nested(64) }, { value: nested(1000) }],
		['50 tags', { tags: tags(50) }, { tags: tags(200_000) }],
		['128 characters', { tags: ['x'.repeat(128)] }, { tags: [long] }],
		['512 characters', { reference: way.padEnd(512, 'x') }, { reference: long }],
		['16 MiB', { fileBytes: largestFile }, { fileBytes: 64 * MIB }],
	])(
		'%s is stored, and far more is refused by name',
		async (limit, atLimit, farOver) => {
			const offer = (fields) => ways[way]({ value: 1, reference: '', ...fields });
			const total = async () => (await client.queue(QUEUE).counts()).total;
			const before = await total();
			const refusal = await offer(farOver);
			expect(refusal.slice(0, 2000)).toContain(limit);
			expect(await total()).toBe(before);
			expect((await offer(atLimit)).slice(0, 2000)).toContain('"created":true');
			expect(await total()).toBe(before + 1);
		},
		60_000,
	);
});
