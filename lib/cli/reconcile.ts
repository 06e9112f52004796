import { parseArgs } from 'node:util';
import { describeContents, reconcileNamespace } from '../client/maintenance';
import { formatCount } from '../model/limits';
import { connectFromEnvironment, CONNECTION_HELP } from './connection';

export const usage = `Usage: resource-queue reconcile [--replace]

Makes Redis agree with the archive, after one of them was restored by other means than
"resource-queue restore". With an encryption key, it puts all of the archive under that key. Work goes
on meanwhile.

  --replace   Take this archive in place of the namespace's own. What only that one has is given up

Environment:
${CONNECTION_HELP}`;

export async function run(args: string[]): Promise<void> {
	const { values } = parseArgs({ args, options: { replace: { type: 'boolean' } } });
	const client = await connectFromEnvironment('Reconcile');
	try {
		const contents = await reconcileNamespace(client, values);
		await client.recordAudit('reconcile', { ...contents });
		console.log(
			`Redis has ${describeContents(contents)}, and agrees with the archive, which has ${formatCount(contents.archived)} more`,
		);
	} finally {
		await client.close();
	}
}
