import { existsSync } from 'node:fs';
import { readFile, readdir, stat, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { Child } from '../../scripts/lib/child';
import { N8nClient, type SavedWorkflow } from '../../scripts/lib/n8n-client';
import { packageName, projectRoot } from '../../scripts/lib/paths';
import { freePort, isPortFree } from '../../scripts/lib/ports';
import { tempFolder } from '../../scripts/lib/temp';
import { copyCheckout, shellEnv } from '../support/checkout';
import { startRedis } from '../support/redis';
import { waitFor } from '../support/wait';

// These tests follow one user through several starts, in order.
const clone = tempFolder('clone');
const signInFile = join(clone.path, '.data/sign-in.txt');
let port: number;
let npmStart: Child;

function launch(env = {}): Child {
	return new Child('npm', ['start'], {
		cwd: clone.path,
		env: { ...shellEnv(), N8N_PORT: String(port), ...env },
		orphanSignal: 'TERM',
	});
}

async function start(env = {}): Promise<void> {
	npmStart = launch(env);
	await npmStart.printed(/Press Ctrl-C/, 110_000);
}

async function pressCtrlC(): Promise<void> {
	npmStart.signal('SIGINT');
	await npmStart.exited;
}

async function readDirections() {
	const text = await readFile(signInFile, 'utf8');
	const values = (label: string) =>
		[...text.matchAll(new RegExp(`${label}: +(\\S+)`, 'g'))].map((match) => match[1]);
	const [password, consolePassword] = values('Password');
	const [[editor], [email], [webConsole], [redisUrl]] = [
		'n8n editor',
		'E-mail',
		'Web console',
		'Redis',
	].map(values);
	return { editor, email, password, webConsole, consolePassword, redisUrl };
}

async function signIn(): Promise<N8nClient> {
	const directions = await readDirections();
	const n8n = new N8nClient(directions.editor);
	await n8n.signIn(directions);
	return n8n;
}

async function workflowsIn(n8n: N8nClient): Promise<SavedWorkflow[]> {
	const listed = await n8n.rest<{ id: string }[]>('GET', '/workflows');
	return Promise.all(listed.map(({ id }) => n8n.getWorkflow(id)));
}

async function redisCommand(url: string, name: string, ...args: string[]): Promise<unknown> {
	const redis = new Redis(url);
	try {
		return await redis.call(name, ...args);
	} finally {
		redis.disconnect();
	}
}

beforeAll(async () => {
	await copyCheckout(clone.path);
	await symlink(join(projectRoot, 'node_modules'), join(clone.path, 'node_modules'));
	port = await freePort();
	await start();
});

afterAll(async () => {
	await pressCtrlC();
	await clone.remove();
});

test('prints where to go, and keeps the passwords out of a pipe and from other users', async () => {
	const { editor, webConsole, password, consolePassword, redisUrl } = await readDirections();

	for (const shown of [editor, webConsole, signInFile]) expect(npmStart.output).toContain(shown);
	for (const secret of [password, consolePassword, new URL(redisUrl).password]) {
		expect(npmStart.output).not.toContain(secret);
	}
	expect((await stat(signInFile)).mode & 0o077).toBe(0);
});

test('imports every example, with credentials on the nodes of this package', async () => {
	const workflows = await workflowsIn(await signIn());
	const examples = (await readdir(join(projectRoot, 'examples'))).filter((file) =>
		file.endsWith('.json'),
	);
	const ours = workflows
		.flatMap(({ nodes }) => nodes)
		.filter(({ type }) => type.startsWith(packageName));

	expect(workflows).toHaveLength(examples.length);
	expect(ours).not.toHaveLength(0);
	for (const node of ours) expect(node.credentials).toHaveProperty('resourceQueueRedisApi.id');
});

test('serves the web console at the address it prints', async () => {
	const response = await fetch((await readDirections()).webConsole);

	expect(response.status).toBe(200);
	expect(response.headers.get('content-type')).toContain('text/html');
});

test.each([
	['appendonly', 'yes'],
	['maxmemory-policy', 'noeviction'],
	['bind', '127.0.0.1'],
])('runs Redis with %s %s', async (name, value) => {
	const { redisUrl } = await readDirections();

	expect(JSON.stringify(await redisCommand(redisUrl, 'config', 'get', name))).toContain(
		`"${value}"`,
	);
});

test('stops everything on Ctrl-C, and starts again with the data and edits it had', async () => {
	const directions = await readDirections();
	const before = await signIn();
	const [edited, ...others] = await workflowsIn(before);
	await before.updateWorkflow(edited.id, { ...edited, name: 'Edited' });
	await redisCommand(directions.redisUrl, 'set', 'kept', 'yes');

	await pressCtrlC();
	expect(await isPortFree(port)).toBe(true);
	expect(await isPortFree(Number(new URL(directions.redisUrl).port))).toBe(true);
	await waitFor(
		() => !existsSync(join(clone.path, '.data/n8n/.n8n/nodes/node_modules', packageName)),
	);
	await start();

	const after = await signIn();
	const names = (await workflowsIn(after)).map(({ name }) => name);
	expect(names.sort()).toEqual(['Edited', ...others.map(({ name }) => name)].sort());
	expect(await after.rest('GET', '/credentials')).toHaveLength(2);
	expect(await redisCommand((await readDirections()).redisUrl, 'get', 'kept')).toBe('yes');
});

test('uses the Redis in REDIS_URL, and leaves nothing running even when it is killed', async () => {
	const redis = await startRedis();
	await pressCtrlC();
	await start({ REDIS_URL: redis.url });

	expect(npmStart.output).not.toContain('Starting Redis');
	expect(await redisCommand(redis.url, 'info', 'commandstats')).toMatch(/cmdstat_eval/);

	await npmStart.kill();
	await waitFor(() => isPortFree(port));
	await redis.stop();
});
