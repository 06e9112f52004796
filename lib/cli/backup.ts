import { parseArgs } from 'node:util';
import { QueueError } from '../model/errors';
import { formatCount } from '../model/limits';
import { backUp, type Contents } from '../store/maintenance/backup';
import { CONNECTION_HELP, connectFromEnvironment } from './connection';

export const usage = `Usage: resource-queue backup <file>

Writes the whole namespace to a file, as it stands at one instant. Workflows wait meanwhile.

Environment:
${CONNECTION_HELP}`;

export async function run(args: string[]): Promise<void> {
	const file = oneFile(parseArgs({ args, allowPositionals: true }).positionals);
	const client = await connectFromEnvironment('Backup');
	try {
		console.log(`Saved ${describeContents(await backUp(client.store, file))} to ${file}`);
	} finally {
		await client.close();
	}
}

export function oneFile(names: string[]): string {
	if (names.length === 1) return names[0];
	throw new QueueError('invalidInput', 'The command takes one file', 'Name it, e.g. queues.gz.');
}

export function describeContents({ queues, resources }: Contents): string {
	const counted = (count: number, noun: string): string =>
		`${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
	return `${counted(resources, 'resource')} in ${counted(queues, 'queue')}`;
}
