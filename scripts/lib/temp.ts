import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterOurExit } from './child';

export interface TempFolder {
	path: string;
	remove(): Promise<void>;
}

/** A private folder that is removed when this process ends, if not before. */
export function tempFolder(label: string, parent = tmpdir()): TempFolder {
	const path = mkdtempSync(join(parent, `resource-queue-${label}-`));
	// The pause lets the servers that write there end first.
	const callOff = afterOurExit('sleep 1; rm -rf "$1"', path);
	return {
		path,
		async remove(): Promise<void> {
			await rm(path, { recursive: true, force: true, maxRetries: 3 });
			callOff();
		},
	};
}
