import { parseArgs } from 'node:util';
import { backUpNamespace, describeContents } from '../client/maintenance';
import { invalidInput } from '../model/errors';
import { counted } from '../model/limits';
import { connectFromEnvironment, CONNECTION_HELP } from './connection';

export const usage = `Usage: resource-queue backup <file>

Writes all that Redis has of the namespace to a file, as it stands at one instant. Workflows wait
meanwhile. The archive is not in the file.

Environment:
${CONNECTION_HELP}`;

export async function run(args: string[]): Promise<void> {
	const file = oneFile(parseArgs({ args, allowPositionals: true }).positionals);
	const client = await connectFromEnvironment('Backup');
	try {
		const contents = await backUpNamespace(client, file);
		console.log(`Saved ${describeContents(contents)} to ${file}`);
		if (contents.archived > 0)
			console.log(
				`Not in the file: ${counted(contents.archived, 'archived resource')}. Back up the schema resource_queue with PostgreSQL's own tools, after this file.`,
			);
		if (contents.isEncrypted)
			console.log('It is of no use without the encryption key, which is not in it.');
	} finally {
		await client.close();
	}
}

export function oneFile(names: string[]): string {
	if (names.length === 1) return names[0];
	throw invalidInput('The command takes one file', 'Name it, e.g. queues.gz.');
}
