import { connect, type Client } from '../../lib';
import { Launches } from '../../lib/launch';
import { KEY, NEW_KEY, untilArchived, untilRewritten } from '../storage/setup';
import { startPostgres, type TestPostgres } from '../support/postgres';
import { waitFor } from '../support/wait';
import { queueAction } from '../support/workflow';
import { Office } from './support/office';
import { ledger, redis, site } from './support/regular-site';

const soon = { timeoutMs: 40_000, intervalMs: 100 };
let postgres: TestPostgres;
const clients: Client[] = [];
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(async () => {
	await Promise.all(clients.map((client) => client.close()));
	await postgres.stop();
});

async function join(encryptionKey: string, previousEncryptionKey?: string, takesPart = false) {
	const options = { url: redis.url, namespace: 'shared', archive: { url: postgres.url } };
	clients.push(await connect({ ...options, encryptionKey, previousEncryptionKey }, takesPart));
	return clients.at(-1)!;
}

const fieldsWith = (encryptionKey: string, previousEncryptionKey = '') => ({
	host: redis.host,
	port: redis.port,
	namespace: 'shared',
	archive: 'url',
	archiveUrl: postgres.url,
	encrypts: true,
	encryptionKey,
	previousEncryptionKey,
});

test('executions and a published trigger go on as the credential gets an archive and keys', async () => {
	const { n8n, client, credential } = site;
	const office = await Office.open(site, ledger, ['a', 'b', 'c'], { archiveAfterMs: 0 });
	await client.createQueue('Receipts');
	const answer = office.book.hold();
	const posting = (name: string) => waitFor(() => office.book.calls.includes(name), soon);
	const changesBegun = (count: number) =>
		waitFor(async () => {
			const log = await client.readAudit();
			return log.filter(({ action }) => /^encryption.(begin|change)/.test(action)).length === count;
		}, soon);
	// After Complete the run has nothing in hand, so Create needs the new key.
	const workflowId = await office.publish([
		office.trigger(),
		office.book.post(),
		queueAction('complete'),
		queueAction('create', { queue: 'Receipts' }),
	]);
	await posting('a');

	expect(await n8n.testCredential(credential, fieldsWith(KEY))).toMatchObject({ status: 'OK' });
	expect((await client.storage()).encryption.inUse).toBe(false);
	await n8n.updateCredential(credential, fieldsWith(KEY));
	await changesBegun(1);
	answer('a');
	await posting('b');
	await untilRewritten(client);

	await n8n.updateCredential(credential, fieldsWith(NEW_KEY, KEY));
	await changesBegun(2);
	answer('b');
	await posting('c');
	answer('c');
	await n8n.waitForExecutions(workflowId, 3, { status: 'success' });
	await untilRewritten(client);
	await untilArchived(office.queue, 3);
	const reader = await join(NEW_KEY);
	expect((await reader.queue(office.name).peek({ includeFinished: true })).resources).toMatchObject(
		['a', 'b', 'c'].map((name) => ({ value: { name }, status: 'completed', attempt: 1 })),
	);
	const receipts = (await reader.queue('Receipts').peek()).resources;
	expect(receipts.map(({ damaged }) => damaged)).toEqual([undefined, undefined, undefined]);

	// Another host changes the key, and PostgreSQL dies.
	const THIRD_KEY = 'the third key of the tests';
	const other = await join(THIRD_KEY, NEW_KEY, true);
	await untilRewritten(other);
	await postgres.kill();
	const [{ id }] = await other.queue(office.name).create([{ value: { name: 'd' } }]);
	const complaints = () => n8n.logs().match(/Trigger of the workflow.*another key/g) ?? [];
	await waitFor(
		async () => (await new Launches(other).listConditions()).every(({ hosts }) => !hosts),
		soon,
	);
	await waitFor(() => complaints().length > 0, soon);
	await expect(office.publish([office.trigger(), office.book.post()])).rejects.toThrow(
		'another key',
	);

	office.book.accepts = () => true;
	await n8n.updateCredential(credential, fieldsWith(THIRD_KEY));
	const done = await other.queue(office.name).waitForResult(id, { timeoutMs: 40_000 });
	expect(done).toMatchObject({ status: 'completed', attempt: 1 });
	expect(complaints()).toHaveLength(1);
	expect(n8n.logs()).not.toContain('key of the tests');
}, 240_000);
