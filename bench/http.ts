import { randomUUID } from 'node:crypto';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Output, RouteName } from '../lib/api/contract';
import { Child } from '../scripts/lib/child';
import { startRedis } from '../test/support/redis';
import { waitFor } from '../test/support/wait';
import { alternate, milliseconds, repeat } from './measure';
import { builtFile } from './product';
import { figure, row, table, verdict } from './report';
import { bySize } from './sizes';
import { resources } from './workloads';

type Post = <Name extends RouteName>(
	name: Name,
	body: object | string,
	query?: string,
) => Promise<Output<Name>>;

/** Runs `use` against the console command, in a process of its own. */
async function withApi(redisUrl: string, use: (post: Post) => Promise<void>): Promise<void> {
	const password = randomUUID();
	const env = {
		...process.env,
		RESOURCE_QUEUE_REDIS_URL: redisUrl,
		RESOURCE_QUEUE_PASSWORD: password,
	};
	const server = new Child(
		process.execPath,
		[builtFile('lib/cli/main.js'), 'console', '--port', '0'],
		{ env },
	);
	const agent = new Agent({ keepAlive: true });
	try {
		const [address] = await waitFor(() => /http:\S+/.exec(server.output));
		let token = '';
		const post: Post = (name, body, query = '') =>
			new Promise((resolve, reject) => {
				const headers = { authorization: `Bearer ${token}` };
				request(
					`${address}api/${name}?${query}`,
					{ method: 'POST', agent, headers },
					(response) => {
						json(response).then(
							(answer) =>
								response.statusCode === 200
									? resolve(answer as never)
									: reject(new Error(JSON.stringify(answer))),
							reject,
						);
					},
				)
					.on('error', reject)
					.end(typeof body === 'string' ? body : JSON.stringify(body));
			});
		({ token } = await post('session/start', { password }));
		await use(post);
	} finally {
		agent.destroy();
		await server.kill();
	}
}

export function benchHttpAtScale(redisUrl: string, queue: string, size: number): Promise<void> {
	return withApi(redisUrl, async (post) => {
		const where = { conditions: [{ field: 'status', value: 'new' }] };
		const page = (offset: number) => () => post('resources/list', { queue, where, offset });
		const calls = {
			'The queue list': () => post('queues/list', {}),
			'The first page of a status tab': page(0),
			'A page in the middle': page(size / 2),
			'The last page': page(size - 50),
		};
		table(`The HTTP API with ${figure(size)} resources`, ['Work', 'Milliseconds', 'Target']);
		for (const [work, call] of Object.entries(calls)) {
			const [time] = await alternate(() => milliseconds(call));
			row(work, figure(time), verdict(work, time, { atMost: 100 }, ' ms'));
		}
	});
}

/** Milliseconds for one call of each operation, over the life of `count` resources. */
async function lifeOfResources(
	post: Post,
	count: number,
	bytes: number,
): Promise<Record<string, number>> {
	const queue = randomUUID();
	await post('queues/create', { queue });
	const items = resources(count, { bytes, tags: true });
	const times: Record<string, number> = {};
	const time = async (work: string, call: (index: number) => Promise<unknown>): Promise<void> => {
		times[work] = (await milliseconds(() => repeat(count, call))) / count;
	};

	const ids: string[] = [];
	let runId: string | null = null;
	await time('Add', async (index) =>
		ids.push((await post('resources/add', { queue, resources: [items[index]] })).resources[0].id),
	);
	await time('Get', (index) => post('resources/get', { queue, id: ids[index] }));
	await time('Find by reference', (index) =>
		post('resources/list', {
			queue,
			where: { conditions: [{ field: 'reference', value: items[index].reference }] },
		}),
	);
	await time('Count', () => post('resources/count', { queue }));
	await time('Edit', (index) =>
		post('resources/edit', { queue, id: ids[index], value: items[index].value }),
	);
	await time('Take', async () => ({ runId } = await post('work/take', { queue, runId })));
	await time('Fail', (index) =>
		post('work/fail', { queue, runId, id: ids[index], reason: 'Declined' }),
	);
	await time('Put back', (index) => post('resources/requeue', { queue, id: ids[index] }));
	await time('Complete', (index) => post('work/complete', { queue, runId, id: ids[index] }));
	await time('Delete', (index) => post('resources/delete', { queue, id: ids[index] }));
	await post('work/end', { runId });
	return times;
}

export async function benchHttp(): Promise<void> {
	const redis = await startRedis();
	await withApi(redis.url, async (post) => {
		await bySize('The HTTP API: milliseconds for one call', [200, 50, 6], (count, bytes) =>
			lifeOfResources(post, count, bytes),
		);
		const csv = [
			'number,customer,amount',
			...Array.from({ length: 100_000 }, (_, index) => `${index},C${index % 977},${index / 4}`),
		].join('\n');
		const [time] = await alternate(async () => {
			await post('queues/create', { queue: 'Import' });
			const taken = await milliseconds(() =>
				post('import/add', csv, 'queue=Import&format=csv&reference=number'),
			);
			await post('queues/delete', { queue: 'Import' });
			return taken / 1000;
		});
		table('Import through the HTTP API', ['Work', 'Seconds', 'Target']);
		row('100,000 rows of CSV', figure(time), verdict('Import', time, { atMost: 5 }, ' s'));
	}).finally(() => redis.stop());
}
