import { appendFileSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import type { Child } from '../lib/child';
import { addPackageToN8n, installPackage } from '../lib/install-package';
import { launchN8n } from '../lib/n8n-server';
import { cacheRoot } from '../lib/paths';
import { freePort, isPortFree, loopback } from '../lib/ports';
import { say, step } from '../lib/progress';
import { launchRedis } from '../lib/redis-server';
import { tempFolder } from '../lib/temp';
import { dataFolder, saveState, writePrivateFile, type State } from './state';

export interface Server {
	url: string;
	child: Child;
}

export const n8nLogFile = join(dataFolder, 'n8n.log');

async function usualOrFreePort(usual: number, title: string): Promise<number> {
	if (await isPortFree(usual)) return usual;
	const port = await freePort();
	say(`Port ${usual} is in use, so ${title} gets port ${port}.`);
	return port;
}

export async function startLocalRedis(state: State): Promise<Server> {
	const folder = join(dataFolder, 'redis');
	await mkdir(folder, { recursive: true });
	state.redisPort = await usualOrFreePort(state.redisPort, 'Redis');
	await saveState(state);

	// In a file, because other users can read a program's arguments.
	const config = join(folder, 'redis.conf');
	const settings = [
		`bind ${loopback}`,
		`port ${state.redisPort}`,
		`requirepass ${state.redisPassword}`,
		'appendonly yes',
		'appendfsync always',
		// n8n shares the machine, and Redis needs up to twice its data while it rewrites its file.
		`maxmemory ${Math.floor(totalmem() / 4)}`,
		'maxmemory-policy noeviction',
	];
	await writePrivateFile(config, `${settings.join('\n')}\n`);

	const child = await step('Starting Redis', () =>
		launchRedis([config], { label: 'Redis', cwd: folder, orphanSignal: 'TERM' }),
	);
	return { url: `redis://:${state.redisPassword}@${loopback}:${state.redisPort}`, child };
}

export async function startLocalN8n(state: State): Promise<Server> {
	const userFolder = join(dataFolder, 'n8n');
	// Not in the system's temporary folder, which may be swept while n8n runs for weeks.
	const packageFolder = tempFolder('package', cacheRoot).path;
	await step('Building the package and installing it in n8n', async () => {
		await installPackage(packageFolder);
		await addPackageToN8n(packageFolder, userFolder);
	});

	const port = process.env.N8N_PORT || String(await usualOrFreePort(state.n8nPort, 'n8n'));
	await writeFile(n8nLogFile, '');
	const child = await step('Starting n8n', () =>
		launchN8n({
			userFolder,
			args: ['start'],
			env: { ...process.env, N8N_PORT: port },
			onOutput: (text) => appendFileSync(n8nLogFile, text),
		}),
	);
	return { url: `http://${loopback}:${port}`, child };
}
