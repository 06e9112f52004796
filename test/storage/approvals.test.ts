import type { Client } from '../../lib';
import { useQueues, WORK } from '../lib/setup';
import { KEY, NEW_KEY, untilRewritten } from './setup';

const given = useQueues(() => ({ encryptionKey: KEY }));

async function ask(client: Client, ...steps: string[]) {
	const run = await client.startRun();
	const [taken] = await run.getNext(WORK);
	const reviews: unknown[] = [];
	for (const step of steps)
		reviews.push(
			(await run.requestReview(taken, { step, note: `For the ${step}` })).resource.review,
		);
	await run.end({ outcome: 'abandoned' });
	return reviews;
}

test("an earlier step's note and comment outlast a change of key", async () => {
	const { id } = await given.add();
	await ask(given.client, 'clerk');
	await given.person('Ann').review(id, { decision: 'approved', comment: 'Adds up' });
	await ask(given.client, 'clerk', 'boss');
	await given.person('Bob').review(id, { decision: 'approved' });

	const both = { encryptionKey: NEW_KEY, previousEncryptionKey: KEY };
	given.client.connection.takeKeysFrom(async () => [both]);
	await untilRewritten(await given.connect('New', both, true));
	expect(
		await ask(await given.connect('Later', { encryptionKey: NEW_KEY }), 'clerk'),
	).toMatchObject([{ by: 'Ann', note: 'For the clerk', comment: 'Adds up' }]);
});
