import { parseArgs } from 'node:util';
import { describeContents, restoreNamespace } from '../client/maintenance';
import { formatCount } from '../model/limits';
import { oneFile } from './backup';
import { connectFromEnvironment, CONNECTION_HELP } from './connection';

export const usage = `Usage: resource-queue restore <file> [--replace]

Fills an empty namespace from a backup. It can be another one than the backup was made of,
unless that is encrypted or has an archive.

  --replace   First delete all that the namespace holds

Environment:
${CONNECTION_HELP}`;

export async function run(args: string[]): Promise<void> {
	const options = { replace: { type: 'boolean' } } as const;
	const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
	const file = oneFile(positionals);
	const client = await connectFromEnvironment('Restore');
	try {
		const contents = await restoreNamespace(client, file, values);
		await client.recordAudit('restore', { ...contents });
		console.log(`Restored ${describeContents(contents)} from ${file}`);
		if (contents.archived > 0)
			console.log(
				`The archive has ${formatCount(contents.archived)} more, with all that has moved there since the backup.`,
			);
	} finally {
		await client.close();
	}
}
