import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';

/** Fills a cache folder once, even when several processes ask for it at the same time. */
export async function fillOnce(folder: string, fill: () => Promise<void>): Promise<string> {
	const marker = join(folder, '.complete');
	if (existsSync(marker)) return folder;

	await mkdir(dirname(folder), { recursive: true });
	const release = await lock(folder, {
		realpath: false,
		stale: 30_000,
		retries: { retries: 3600, factor: 1, minTimeout: 500 },
	});
	try {
		if (!existsSync(marker)) {
			await rm(folder, { recursive: true, force: true });
			await mkdir(folder);
			await fill();
			await writeFile(marker, '');
		}
	} finally {
		await release();
	}
	return folder;
}
