import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const projectRoot = join(__dirname, '../..');
export const packageName = 'n8n-nodes-resource-queue';

/** Holds what is slow to make and can be made again. Every checkout of one user shares it. */
export const cacheRoot = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), packageName);

/** A cache folder whose name changes whenever one of the things it is made from does. */
export function cachePath(name: string, ...madeFrom: string[]): string {
	const hash = createHash('sha256').update(JSON.stringify(madeFrom)).digest('hex');
	return join(cacheRoot, `${name}-${hash.slice(0, 12)}`);
}

/** The folder whose package.json, and lockfile if it has one, say which n8n is run. */
export const n8nPinFolder = resolve(
	projectRoot,
	process.env.RESOURCE_QUEUE_N8N_PIN || 'scripts/n8n',
);
const n8nLockfile = join(n8nPinFolder, 'package-lock.json');
export const n8nIsLocked = existsSync(n8nLockfile);
export const n8nFolder = cachePath(
	'n8n',
	readFileSync(n8nIsLocked ? n8nLockfile : join(n8nPinFolder, 'package.json'), 'utf8'),
	process.platform,
	process.arch,
);
export const n8nModules = join(n8nFolder, 'node_modules');
