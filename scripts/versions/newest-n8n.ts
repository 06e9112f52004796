import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fillOnce } from '../lib/cache';
import { run } from '../lib/child';
import { cachePath } from '../lib/paths';
import usual from '../n8n/package.json';

/** The highest release of a major version. npm's `latest` tag may lag, or name the next major. */
export async function newestN8n(major: number): Promise<string> {
	const listed = await run('npm', ['view', 'n8n', 'versions', '--json', '--loglevel=error']);
	const newest = (JSON.parse(listed) as string[])
		.filter((version) => new RegExp(`^${major}\\.\\d+\\.\\d+$`).test(version))
		.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
		.at(-1);
	if (!newest) throw new Error(`npm has no n8n ${major}.`);
	return newest;
}

/** A folder like scripts/n8n for another version, with no lockfile, as a user would install it. */
export function pinN8n(version: string): Promise<string> {
	const manifest = JSON.stringify({
		...usual,
		dependencies: { ...usual.dependencies, n8n: version },
	});
	const folder = cachePath('n8n-pin', manifest);
	return fillOnce(folder, () => writeFile(join(folder, 'package.json'), manifest));
}
