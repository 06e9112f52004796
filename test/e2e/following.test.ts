import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { connect } from '../../lib';
import { Launches } from '../../lib/launch';
import { startN8n, type TestN8n } from '../support/n8n';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { chain, node, queueAction, type Workflow, type WorkflowNode } from '../support/workflow';
import { Office, startLedger, type Ledger } from './support/office';
import { Site } from './support/site';

const soon = { timeoutMs: 40_000, intervalMs: 100 };
const approval = () => node('wait', 1.1, { resume: 'webhook' }, { webhookId: randomUUID() });

describe.each(['regular', 'queue'] as const)('a published trigger in %s mode', (mode) => {
	let redis: TestRedis;
	let n8n: TestN8n;
	let ledger: Ledger;
	const cleanUps: Array<() => Promise<unknown>> = [];
	beforeAll(async () => {
		[redis, n8n, ledger] = await Promise.all([
			startRedis(),
			startN8n({ mode, workers: 1, env: { GENERIC_TIMEZONE: 'Europe/Lisbon' } }),
			startLedger(),
		]);
	}, 300_000);
	afterAll(async () => {
		await n8n?.stop();
		for (const cleanUp of cleanUps.reverse()) await cleanUp();
		ledger?.stop();
		await redis?.stop();
	});

	/** A namespace and a credential of its own. */
	async function openOffice(invoices: string[], server = redis) {
		const namespace = randomUUID();
		const site = await Site.on(n8n, server, namespace);
		cleanUps.push(() => site.client.close());
		const office = await Office.open(site, ledger, invoices);
		const launches = new Launches(site.client);
		const conditions = (...expected: object[]) =>
			waitFor(async () => {
				const found = await launches.listConditions();
				expect(found).toMatchObject(expected);
				return found;
			}, soon);
		const edit = (fields: object) =>
			n8n.updateCredential(site.credential, {
				host: server.host,
				port: server.port,
				namespace,
				...fields,
			});
		const posting = (name: string) => waitFor(() => office.book.calls.includes(name), soon);
		const completed = (count: number) =>
			waitFor(async () => (await office.queue.counts()).completed === count, soon);
		return { site, office, launches, conditions, edit, posting, completed };
	}

	const named = (name: string, nodes: WorkflowNode[]): Workflow => ({ ...chain(nodes), name });
	const change = (id: string, fields: object) => n8n.rest('PATCH', `/workflows/${id}`, fields);
	const restartExecutor = () => (n8n.workers[0] ?? n8n.main).restart();

	async function queueElsewhere(server: TestRedis, name: string) {
		const namespace = randomUUID();
		const client = await connect({ url: server.url, namespace });
		cleanUps.push(() => client.close());
		await client.createQueue(name);
		await client.queue(name).create([{ value: { name: 'elsewhere' } }]);
		return { namespace, queue: client.queue(name) };
	}

	test('comes back when its credential is corrected, and stops when that is deleted', async () => {
		const server = await startRedis();
		cleanUps.push(() => server.stop());
		const { site, office, conditions, edit, completed } = await openOffice([], server);
		const admin = new Redis(server.url);
		await admin.acl('SETUSER', 'n8n', 'on', '>old-secret', '~*', '&*', '+@all');
		await edit({ user: 'n8n', password: 'old-secret' });
		await office.publish([office.trigger()]);

		await admin.acl('SETUSER', 'n8n', 'resetpass', '>new-secret');
		await admin.call('CLIENT', 'KILL', 'USER', 'n8n');
		admin.disconnect();
		await office.queue.create([{ value: 1 }]);
		await edit({ user: 'n8n', password: 'new-secret' });
		await completed(1);

		await n8n.rest('DELETE', `/credentials/${site.credential.id}`);
		await conditions();
		expect(n8n.logs()).not.toMatch(/(old|new)-secret/);
	});

	test('moves to another Redis, and its live run finishes in the old one', async () => {
		const { office, conditions, edit, posting, completed } = await openOffice(['live', 'left']);
		const server = await startRedis();
		cleanUps.push(() => server.stop());
		const { namespace, queue } = await queueElsewhere(server, office.name);
		const answer = office.book.hold();
		await office.publish([office.trigger(), office.book.post(), queueAction('complete')]);
		await posting('live');

		await edit({ port: server.port, namespace });
		await posting('elsewhere');
		await conditions();
		['live', 'elsewhere'].forEach(answer);
		await completed(1);
		await waitFor(async () => (await queue.counts()).completed === 1, soon);
		expect(await office.queue.counts()).toMatchObject({ new: 1, failed: 0 });
		expect(office.book.calls).toEqual(['live', 'elsewhere']);
	});

	test('takes on a new name and time zone, and its run under the old name still counts', async () => {
		const { office, launches, conditions, posting, completed } = await openOffice(['a', 'b']);
		const answer = office.book.hold();
		const id = await office.publish(named('Draft', [office.trigger(), office.book.post()]));
		await posting('a');

		await change(id, { name: 'Finance', settings: { timezone: 'Asia/Tokyo' } });
		const renamed = { workflow: { name: 'Finance' }, settings: { timeZone: 'Asia/Tokyo' } };
		await conditions({ ...renamed, state: 'atCapacity' });
		await launches.setBlackout({
			name: 'Audit',
			workflows: 'Fin*',
			weekdays: [1, 2, 3, 4, 5, 6, 7],
		});
		answer('a');
		await completed(1);
		await change(id, { settings: { timezone: 'DEFAULT' } });
		await conditions({ state: 'blackout', settings: { timeZone: 'Europe/Lisbon' } });
		expect(office.book.calls).toEqual(['a']);
		expect(await launches.runHistory({ workflow: 'Finance' })).toHaveLength(1);
	});

	test('is kept apart from a namesake in an exclusion group, until that is deleted', async () => {
		const { office, conditions, posting, completed } = await openOffice(['a', 'b']);
		const answer = office.book.hold();
		const trigger = () => office.trigger({ coordination: { exclusionGroup: 'Ledger' } });
		const publish = () => office.publish(named('My workflow', [trigger(), office.book.post()]));
		await publish();
		await posting('a');
		const second = await publish();
		const [, { id }] = await conditions({ state: 'atCapacity' }, { state: 'exclusion' });
		office.book.accepts = () => true;
		answer('a');
		await completed(2);

		// What is imported in place of a deleted workflow carries on from it.
		await n8n.deactivate(second);
		await n8n.rest('POST', `/workflows/${second}/archive`);
		await n8n.rest('DELETE', `/workflows/${second}`);
		await publish();
		await conditions({}, { id });
	});

	test('leaves a parked run its slot and its namespace across a restart', async () => {
		const [renamed, moved] = [await openOffice(['a', 'b']), await openOffice(['a', 'b'])];
		const park = async ({ site, office }: typeof moved) => {
			const id = await office.publish([office.trigger(), approval(), queueAction('complete')]);
			const run = await waitFor(
				async () => (await site.client.listRuns({ parkedOnly: true }))[0],
				soon,
			);
			return { id, executionId: run.actor.executionId! };
		};
		const [first, second] = [await park(renamed), await park(moved)];
		await change(first.id, { name: 'Renamed' });
		await moved.edit({ namespace: randomUUID() });
		await moved.conditions();
		await restartExecutor();

		await renamed.conditions({ workflow: { name: 'Renamed' }, state: 'atCapacity', runs: [{}] });
		await moved.site.approve(second.executionId);
		await moved.completed(1);
		expect((await n8n.waitForExecution(second.executionId)).status).toBe('success');
		expect(await moved.office.queue.counts()).toMatchObject({ new: 1, inProgress: 0 });
		expect(await renamed.office.queue.counts()).toMatchObject({ new: 1, inProgress: 1 });

		// The restart is not in the audit log.
		await n8n.deactivate(first.id);
		await waitFor(async () => {
			const log = await renamed.site.client.readAudit();
			expect(log.filter(({ action }) => action.startsWith('condition'))).toMatchObject([
				{ action: 'condition.unpublish', actor: { name: 'Renamed' } },
				{ action: 'condition.publish', queue: renamed.office.queue.name },
			]);
			return true;
		}, soon);
	});
});
