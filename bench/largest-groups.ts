// The cases of largest.ts that are about groups.
import type { NewResource, Queue, Resource } from '../lib';
import { LIMITS } from '../lib/model/limits';
import { waitFor } from '../test/support/wait';
import type { Case } from './largest';
import { repeat } from './measure';

const GATHERING_VIEWS = 32;
const ALL = { count: LIMITS.take };

const inGroups = (count: number, groups: number): NewResource[] =>
	Array.from({ length: count }, (_, value) => ({ value, group: `group ${value % groups}` }));

async function listAll(queue: Queue): Promise<void> {
	for (let after: string | null | undefined; after !== null;)
		after = (await queue.groups({ limit: 1000, after })).cursor;
}

export const GROUP_CASES: Record<string, Case> = {
	async 'A group with 1,000 ready, held back, resumed and taken in turns'({ client, queue }) {
		await queue.update({ groups: { parallel: 1000, fair: true } });
		await queue.create(inGroups(3000, 1));
		const run = await client.startRun();
		await run.postpone((await run.getNext(queue.name))[0], { delayMs: 60_000, holdBack: 'group' });
		await queue.resumeGroup('group 0');
		await run.getNext(queue.name, ALL);
		await run.end({ outcome: 'abandoned' });
		await queue.counts();
	},
	async '100,000 groups, whose settings change, listed'({ client, queue }) {
		await repeat(2, () => queue.create(inGroups(100_000, 100_000)));
		await queue.update({ groups: { parallel: 2, fair: true, rate: { count: 5, periodMs: 1000 } } });
		await (await client.startRun()).getNext(queue.name, ALL);
		await listAll(queue);
	},
	async '100,000 groups, whose rates end at once'({ client, queue }) {
		await queue.update({ groups: { parallel: 2, rate: { count: 1, periodMs: 86_400_000 } } });
		await repeat(2, () => queue.create(inGroups(100_000, 100_000)));
		const run = await client.startRun();
		await repeat(100, () => run.getNext(queue.name, ALL));
		// The periods are over once they are this short.
		await queue.update({ groups: { rate: { count: 1, periodMs: 1 } } });
		await repeat(100, () => run.getNext(queue.name, ALL));
		await waitFor(() => Date.now() % 1000 < 100);
		await client.keepHouse();
	},
	async 'Whole groups of 1,000, failed and completed'({ client, queue }) {
		await queue.create(inGroups(3000, 3));
		for (const outcome of ['failed', 'abandoned', 'rejected', 'succeeded'] as const) {
			const run = await client.startRun();
			await run.getNext(queue.name, { wholeGroup: {} });
			await run.end({ outcome });
		}
	},
	async '5,000 superseded, whose latest is deleted or completed'({ client, queue }) {
		const run = await client.startRun();
		const takeLatest = async (): Promise<Resource> => {
			await queue.create(inGroups(5000, 1));
			return (await run.getNext(queue.name, { wholeGroup: { latestOnly: true } }))[0];
		};
		await run.queue(queue.name).delete((await takeLatest()).id);
		await run.complete(await takeLatest());
		const { failed, completed } = await queue.counts();
		if (failed !== 4999 || completed !== 5000)
			throw new Error(`${failed} are failed and ${completed} completed`);
	},
	async [`2,000 groups added and taken under ${GATHERING_VIEWS} quiet times`]({ client, queue }) {
		const run = await client.startRun();
		const takeWhole = (at: number) =>
			run.getNext(queue.name, { wholeGroup: { quietMs: 1000 + at } });
		await repeat(GATHERING_VIEWS, takeWhole);
		await repeat(2, () => queue.create(inGroups(2000, 2000)));
		await listAll(queue);
		await run.getNext(queue.name, ALL);
		await repeat(GATHERING_VIEWS, takeWhole);
		await run.end({ outcome: 'abandoned' });
	},
};
