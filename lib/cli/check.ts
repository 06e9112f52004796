import { parseArgs } from 'node:util';
import { checkHealth } from '../client/maintenance';
import { connectFromEnvironment, CONNECTION_HELP } from './connection';

export const usage = `Usage: resource-queue check

Says whether Redis is set up to keep resources, and verifies every index against the records.
It changes nothing, and workflows can go on. It exits with 1 if it finds a problem.

Environment:
${CONNECTION_HELP}`;

export async function run(args: string[]): Promise<void> {
	parseArgs({ args });
	const client = await connectFromEnvironment('Check');
	try {
		for await (const [level, text] of checkHealth(client)) {
			console.log(`${level.padEnd(9)}${text}`);
			if (level === 'PROBLEM') process.exitCode = 1;
		}
	} finally {
		await client.close();
	}
}
