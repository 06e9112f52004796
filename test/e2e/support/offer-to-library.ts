// Offers one resource to the library, in a process of its own, and prints the answer.
import { readFileSync } from 'node:fs';
import { connect } from '../../../lib';

async function offer([url, queue, file, fileBytes]: string[]) {
	const client = await connect({ url });
	const resource = JSON.parse(readFileSync(file, 'utf8'));
	if (Number(fileBytes) > 0) resource.files = [{ data: Buffer.alloc(Number(fileBytes)) }];
	const [outcome] = await client.queue(queue).createEach([resource]);
	console.log(outcome instanceof Error ? outcome.message : JSON.stringify(outcome));
	await client.close();
}

void offer(process.argv.slice(2));
