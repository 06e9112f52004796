import { randomUUID } from 'node:crypto';
import { N8nTestClient } from '../../support/n8n/client';
import { waitFor } from '../../support/wait';
import { node, queueAction, webhook } from '../../support/workflow';
import { approval, Office, patiently, setTo } from '../support/office';
import { Site } from '../support/site';
import { LIMIT, MODES, type World } from './world';

const spentAttempt = (reason: RegExp) => ({
	status: 'new',
	attemptsLeft: 2,
	reason: expect.stringMatching(reason),
});

/** n8n checks a workflow's credentials only if its owner is not an admin. */
async function asMember(site: Site, { redis }: World, namespace: string) {
	const invitation = [{ email: `${randomUUID()}@example.com`, role: 'global:member' }];
	const [{ user }] = await site.n8n.rest<Array<{ user: { inviteAcceptUrl: string } }>>(
		'POST',
		'/invitations',
		invitation,
	);
	const member = new N8nTestClient(site.n8n.url);
	await member.rest('POST', '/invitations/accept', {
		token: new URL(user.inviteAcceptUrl).searchParams.get('token'),
		firstName: 'A',
		lastName: 'Member',
		password: 'Only-for-tests-2',
	});
	const credential = await member.createRedisCredential(redis, { namespace });
	return new Site(member as Site['n8n'], site.client, credential);
}

export function describeParked(world: World) {
	describe.each(MODES)('a parked execution in %s mode gives up its resource and slot', (mode) => {
		test("when a member's credential is deleted during the approval", async () => {
			const site = await asMember(world[mode], world, mode);
			const { id, name } = await site.n8n.createCredential('httpBasicAuth', { user: 'ledger' });
			const post = node(
				'httpRequest',
				4.2,
				{
					url: site.n8n.url,
					authentication: 'genericCredentialType',
					genericAuthType: 'httpBasicAuth',
				},
				{ credentials: { httpBasicAuth: { id, name } } },
			);
			const job = await site.startJob([approval(), post]);
			const executionId = await job.parked();
			await site.n8n.rest('DELETE', `/credentials/${id}`);
			await site.approve(executionId).catch(() => undefined);
			await site.n8n.waitForExecution(executionId, { status: 'error' });
			expect(await job.settled()).toMatchObject(spentAttempt(/credential/));
		});

		test('when it is approved, and stopped while the concurrency limit is full', async () => {
			const site = world[mode];
			const job = await site.startJob([approval()]);
			const executionId = await job.parked();
			const office = await Office.open(site, world.ledger, []);
			const [path, release] = [randomUUID(), office.book.hold()];
			const start = webhook(path, { responseMode: 'onReceived' });
			await office.publish([start, setTo('{ name: "busy" }'), office.book.post()]);
			for (let n = 0; n < LIMIT; n++) await site.n8n.callWebhook(path, { json: {} });
			await waitFor(() => office.book.calls.length === LIMIT, patiently);
			try {
				// n8n answers the approver only when the execution has a slot, and shows no sign before.
				const approved = site.approve(executionId).catch(() => undefined);
				await Promise.race([approved, new Promise((resolve) => setTimeout(resolve, 3000))]);
				await site.n8n.stopExecution(executionId);
				expect(await job.settled()).toMatchObject(spentAttempt(/was stopped/));
			} finally {
				release('busy');
			}
		});
	});

	test('a run that waits for a sub-workflow ends when that crashes after its approval', async () => {
		const { n8n } = world.regular;
		const office = await Office.open(world.regular, world.ledger, ['a'], {
			retryDelayMs: 3_600_000,
		});
		office.book.hold();
		const { call, workflowId } = await office.sub(
			(start) => [
				start,
				approval(),
				setTo('{ name: "a" }'),
				office.book.post(),
				queueAction('complete'),
			],
			{ options: { waitForSubWorkflow: false } },
		);
		await office.publish([office.trigger(), call]);
		const [{ id }] = await n8n.waitForExecutions(workflowId, 1, { status: 'waiting' });
		const run = world.regular.client.joinRun((await office.all())[0].takenBy!);
		await waitFor(async () => (await run.info())?.parked, patiently);
		await world.regular.approve(id);
		await waitFor(() => office.book.calls.length === 1, patiently);
		await n8n.main.kill();
		// With no log of the execution's events, as in a new container, n8n changes only its status.
		await n8n.main.restart({ N8N_EVENTBUS_LOGWRITER_LOGBASENAME: 'afterCrash' });
		await n8n.waitForExecution(id, { status: 'crashed' });
		await waitFor(async () => !(await run.info()), patiently);
		expect(await office.all()).toMatchObject([spentAttempt(/crashed/)]);
	});
}
