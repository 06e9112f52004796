// What an encryption key costs the library.
import { Redis } from 'ioredis';
import { startRedis } from '../test/support/redis';
import { alternate } from './measure';
import { connect } from './product';
import { ratioRow, table } from './report';
import { bulk, oneByOne, ours, work, type Trial } from './trials';
import { ENCRYPTED, resources } from './workloads';

const CASES: Array<[label: string, Trial, count: number, bytes: number]> = [
	['Bulk create', bulk, 30_000, 200],
	['Create one by one', oneByOne, 8000, 200],
	['Work, 1 in flight', work(1), 6000, 200],
	['Work, 10 in flight', work(10), 15_000, 200],
	['Work, 100 in flight', work(100), 25_000, 200],
	['Bulk create, 10 KiB', bulk, 2000, 10 * 1024],
	['Work, 10 in flight, 10 KiB', work(10), 2000, 10 * 1024],
	['Bulk create, 500 KiB', bulk, 60, 500 * 1024],
	['Work, 10 in flight, 500 KiB', work(10), 60, 500 * 1024],
];

export async function benchEncryption(): Promise<void> {
	const server = await startRedis();
	const redis = new Redis(server.url);
	const clients = await Promise.all(
		[ENCRYPTED, {}].map((each) => connect({ url: server.url, ...each })),
	);
	try {
		table('The library with an encryption key, per second', [
			'Work',
			'With',
			'Without',
			'Ratio',
			'Target',
		]);
		for (const [label, trial, count, bytes] of CASES) {
			const items = resources(count, { bytes });
			const [keyed, plain] = await alternate(
				...clients
					.map((client) => ours(client, redis))
					.map((contender) => async () => {
						await contender.reset();
						return trial(contender, items);
					}),
			);
			ratioRow(label, keyed, plain, { atLeast: 0.67 });
		}
	} finally {
		await Promise.all(clients.map((client) => client.close()));
		redis.disconnect();
		await server.stop();
	}
}
