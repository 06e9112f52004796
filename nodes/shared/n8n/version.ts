import { createRequire } from 'node:module';
import { invalidInput } from '../../../lib/model/errors';

const OLDEST_N8N = '2.14.2';

/** Undefined outside n8n. `program` is the script that this process was started with. */
export function readN8nVersion(program = require.main?.filename): string | undefined {
	try {
		const { name, version } = createRequire(program ?? '')('../package.json');
		return name === 'n8n' ? String(version) : undefined;
	} catch {
		return undefined;
	}
}

/** How a run ended is read from n8n's internals. An untested n8n could have work done twice. */
export function assertRecentN8n(version = readN8nVersion()): void {
	if (version === undefined || version.localeCompare(OLDEST_N8N, 'en', { numeric: true }) >= 0)
		return;
	throw invalidInput(
		`n8n ${version} is too old for Resource Queue`,
		`Update n8n to ${OLDEST_N8N} or newer.`,
	);
}
