import { cp } from 'node:fs/promises';
import { relative } from 'node:path';
import { projectRoot } from '../../scripts/lib/paths';

const madeLocally = new Set(['.git', '.data', 'dist', 'node_modules', 'test-results']);

/** Copies the project as a fresh clone would have it, uncommitted changes included. */
export function copyCheckout(folder: string): Promise<void> {
	return cp(projectRoot, folder, {
		recursive: true,
		filter: (path) => !madeLocally.has(relative(projectRoot, path)),
	});
}

/** The environment of a user's shell: the machine's own Node, and no settings for n8n or Redis. */
export function shellEnv(): NodeJS.ProcessEnv {
	const env = Object.entries(process.env).filter(
		([name]) => !/^(N8N_|REDIS_URL|NODE_ENV)/.test(name),
	);
	const folders = (process.env.PATH ?? '')
		.split(':')
		.filter((each) => !each.includes('node_modules'));
	return { ...Object.fromEntries(env), PATH: folders.join(':') };
}
