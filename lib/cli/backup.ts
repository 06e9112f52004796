import { parseArgs } from 'node:util';
import { backUpNamespace, describeContents } from '../client/maintenance';
import { invalidInput } from '../model/errors';
import { connectFromEnvironment, CONNECTION_HELP } from './connection';

export const usage = `Usage: resource-queue backup <file>

Writes the whole namespace to a file, as it stands at one instant. Workflows wait meanwhile.

Environment:
${CONNECTION_HELP}`;

export async function run(args: string[]): Promise<void> {
	const file = oneFile(parseArgs({ args, allowPositionals: true }).positionals);
	const client = await connectFromEnvironment('Backup');
	try {
		console.log(`Saved ${describeContents(await backUpNamespace(client, file))} to ${file}`);
	} finally {
		await client.close();
	}
}

export function oneFile(names: string[]): string {
	if (names.length === 1) return names[0];
	throw invalidInput('The command takes one file', 'Name it, e.g. queues.gz.');
}
