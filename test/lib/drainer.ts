// One process of the drain test: 50 runs take and complete until nothing is left.
import { writeFileSync } from 'node:fs';
import { connect } from '../../lib';

async function drain([url, namespace, queue, file]: string[]) {
	const client = await connect({ url, namespace });
	const seen: unknown[] = [];
	const taker = async () => {
		const run = await client.startRun();
		for (
			let [resource] = await run.getNext(queue);
			resource;
			[resource] = await run.getNext(queue)
		) {
			seen.push(resource.value);
			await run.complete(resource);
		}
		await run.end();
	};
	await Promise.all(Array.from({ length: 50 }, taker));
	writeFileSync(file, JSON.stringify(seen));
	await client.close();
}

void drain(process.argv.slice(2));
