// The cases of largest.ts that are about children and events.
import type { Client, NewResource, SplitInput } from '../lib';
import { LIMITS } from '../lib/model/limits';
import type { Case } from './largest';
import { listenIdly } from './product';

const [CHILDREN, REPORTS] = ['Children', 'Reports'];
const PARENTS = 20_000;

const numbered = (count: number): NewResource[] =>
	Array.from({ length: count }, (_, value) => ({ value, reference: value }));

async function createQueues(client: Client): Promise<void> {
	for (const name of [CHILDREN, REPORTS]) await client.createQueue(name);
}

async function splitIntoMost(client: Client, queue: string, more: Partial<SplitInput> = {}) {
	await createQueues(client);
	const run = await client.startRun();
	const children = [{ queue: CHILDREN, resources: numbered(LIMITS.children) }];
	const parent = { queue, value: 0 };
	const { resource } = await run.split(null, { parent, children, next: REPORTS, ...more });
	return { run, parentId: resource.id };
}

async function expectFollowUps(client: Client, wanted: number): Promise<void> {
	const { total } = await client.queue(REPORTS).counts();
	if (total !== wanted) throw new Error(`There are ${total} follow-ups, not ${wanted}`);
}

export const PROCESS_CASES: Record<string, Case> = {
	async 'A Split into 100,000 children, listed and then deleted'({ client, queue }) {
		const { parentId } = await splitIntoMost(client, queue.name);
		await queue.children(parentId);
		await client.queue(CHILDREN).clear();
		await expectFollowUps(client, 1);
	},
	async 'A Split into 100,000 children with a group and 20 tags, each a replacement'({
		client,
		queue,
	}) {
		const tags = Array.from({ length: 20 }, (_, at) => `tag ${at}`);
		const labels = { tags, group: 'one', ifExists: 'replace' } as const;
		const resources = numbered(LIMITS.children).map((child) => ({ ...child, ...labels }));
		await splitIntoMost(client, queue.name, { children: [{ queue: CHILDREN, resources }] });
	},
	async 'The first failure among 100,000 children, with a listener'({ client, queue }) {
		const { run } = await splitIntoMost(client, queue.name, { failFast: true });
		await listenIdly(client, CHILDREN);
		await run.fail((await run.getNext(CHILDREN))[0]);
		const { failed } = await client.queue(CHILDREN).counts();
		if (failed !== LIMITS.children) throw new Error(`Only ${failed} children have failed`);
	},
	async 'Deleting a queue with 100,000 children of 20,000 parents, with a listener'({
		client,
		queue,
	}) {
		await createQueues(client);
		await listenIdly(client, queue.name);
		const run = await client.startRun();
		const children = [{ queue: CHILDREN, resources: Array(100_000 / PARENTS).fill({ value: 0 }) }];
		const parent = { queue: queue.name, value: 'x'.repeat(4000) };
		await Promise.all(
			Array.from({ length: PARENTS }, () => run.split(null, { parent, children, next: REPORTS })),
		);
		await client.queue(CHILDREN).deleteQueue();
		await expectFollowUps(client, PARENTS);
	},
};
