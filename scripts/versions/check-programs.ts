// Installs the programs that the environment selects, prints their versions, and fails unless one is
// the version given as the argument. It is a process of its own because paths.ts reads the
// environment once.
import { join } from 'node:path';
import { run } from '../lib/child';
import { ensureN8n } from '../lib/install-n8n';
import { n8nModules } from '../lib/paths';
import { say } from '../lib/progress';
import { redisProgram } from '../lib/redis-server';

async function main(expected: string): Promise<void> {
	await ensureN8n();
	const server = await run(redisProgram(), ['--version']);
	const n8n = await run(join(n8nModules, 'node/bin/node'), [
		join(n8nModules, 'n8n/bin/n8n'),
		'--version',
	]);
	const used = [server.trim().replace(/ server v=(\S+).*/, ' $1'), `n8n ${n8n.trim()}`];
	say(`Using ${used.join(' and ')}.`);
	if (!used.some((each) => `${each.toLowerCase()}.`.startsWith(`${expected}.`))) {
		throw new Error(`Neither is ${expected}.`);
	}
}

main(process.argv[2]).catch((error: Error) => {
	console.error(error.message);
	process.exitCode = 1;
});
