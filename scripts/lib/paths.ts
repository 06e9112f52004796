import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const projectRoot = join(__dirname, '../..');
export const packageName = 'n8n-nodes-resource-queue';

/** Holds what is slow to make and can be made again. Every checkout of one user shares it. */
export const cacheRoot = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), packageName);

/** A cache folder whose name changes whenever one of the things it is made from does. */
export function cachePath(name: string, ...madeFrom: string[]): string {
	const hash = createHash('sha256').update(JSON.stringify(madeFrom)).digest('hex');
	return join(cacheRoot, `${name}-${hash.slice(0, 12)}`);
}

export const n8nPinFolder = join(projectRoot, 'scripts/n8n');
export const n8nFolder = cachePath(
	'n8n',
	readFileSync(join(n8nPinFolder, 'package-lock.json'), 'utf8'),
	process.platform,
	process.arch,
);
export const n8nModules = join(n8nFolder, 'node_modules');
