import { cp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fillOnce } from './cache';
import { run } from './child';
import { n8nFolder, n8nIsLocked, n8nModules, n8nPinFolder } from './paths';
import { step } from './progress';

/** The `node` package keeps Node's headers in a platform package beside its installer. */
async function nodeHeadersFolder(): Promise<string> {
	const modules = join(n8nModules, 'node/node_modules');
	const platform = (await readdir(modules)).find((name) => name.includes(process.platform));
	if (!platform) throw new Error(`Node's headers are missing from ${modules}.`);
	return join(modules, platform);
}

function npm(args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
	return run('npm', [...args, '--loglevel=error'], {
		cwd: n8nFolder,
		env: { ...process.env, ...env },
	});
}

/** Installs the pinned n8n into the cache, unless it is there. */
export async function ensureN8n(): Promise<void> {
	await fillOnce(n8nFolder, async () => {
		await cp(n8nPinFolder, n8nFolder, { recursive: true });
		await step(`Installing n8n into ${n8nFolder} (once: 3 GB, a few minutes)`, async () => {
			await npm([n8nIsLocked ? 'ci' : 'install', '--ignore-scripts']);
			await npm(['rebuild', 'node', '--ignore-scripts=false']);
		});
		await step("Preparing n8n's SQLite driver (once; may need python3, make and g++)", async () =>
			npm(['rebuild', 'sqlite3', '--ignore-scripts=false'], {
				npm_config_nodedir: await nodeHeadersFolder(),
				JOBS: 'max',
			}),
		);
	});
}
