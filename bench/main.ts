import { cpus, totalmem } from 'node:os';
import { benchArchive } from './archive';
import { benchEncryption } from './encryption';
import { benchGroups } from './groups';
import { benchLargest } from './largest';
import { benchLibrary } from './library';
import { benchHttp } from './http';
import { benchAction } from './n8n/action';
import { benchEncryptionInN8n } from './n8n/encryption';
import { withRig } from './n8n/rig';
import { benchSoak, benchTrigger } from './n8n/trigger';
import { benchOperations } from './operations';
import { benchProcesses } from './processes';
import { benchScale } from './scale';
import { summary } from './report';

const PARTS: Record<string, () => Promise<void>> = {
	library: benchLibrary,
	operations: benchOperations,
	http: benchHttp,
	scale: benchScale,
	groups: benchGroups,
	processes: benchProcesses,
	archive: benchArchive,
	encryption: benchEncryption,
	largest: benchLargest,
	action: () => withRig(benchAction),
	trigger: () => withRig(benchTrigger),
	'n8n-encryption': () => withRig(benchEncryptionInN8n),
	soak: benchSoak,
};

async function main(names: string[]): Promise<void> {
	const unknown = names.find((name) => !(name in PARTS));
	if (unknown)
		throw new Error(`There is no part "${unknown}". Choose from ${Object.keys(PARTS).join(', ')}.`);
	const memory = Math.round(totalmem() / 2 ** 30);
	console.log(
		`${cpus().length} ${process.arch} cores, ${memory} GiB, Node ${process.versions.node}`,
	);
	for (const name of names.length > 0 ? names : Object.keys(PARTS)) await PARTS[name]();
	summary();
}

main(process.argv.slice(2)).catch((error: unknown) => {
	console.error(error);
	process.exit(1);
});
