import { inspect } from '../inspect';
import {
	button,
	dialog,
	eventually,
	field,
	filledQueue,
	issueKey,
	listsReferences,
	open,
	openSignedOut,
	PASSWORD,
	press,
	queueView,
	row,
	sees,
	signIn,
	tab,
	table,
	visit,
	world,
} from '../world';

export function accessSuite() {
	test('a reload keeps the user signed in, but a copied address or a sign-out does not', async () => {
		await filledQueue('Private', ['secret']);
		const page = await openSignedOut(queueView('Private'));
		expect(await page.evaluate(() => window.origin)).toBe('null');
		await signIn(page, PASSWORD);
		await listsReferences(page, ['secret']);
		await page.reload();
		await listsReferences(page, ['secret']);

		const copy = await openSignedOut(page.url().split('#/')[1]);
		await button(copy, 'Sign in').waitFor();

		const request = await page.waitForRequest('**/queues/get');
		await press(page, 'Account: Admin');
		await press(page, 'Sign out');
		await button(page, 'Sign in').waitFor();
		await page.reload();
		await button(page, 'Sign in').waitFor();
		const replay = { json: {}, headers: { authorization: request.headers().authorization } };
		await eventually(async () =>
			expect((await world.n8n.callWebhook('console/api/queues/list', replay)).status).toBe(401),
		);
	});

	test('the admin issues a key for some queues, and revoking it signs its holder out', async () => {
		await filledQueue('Theirs', ['one']);
		const admin = await open('keys');
		await press(admin, 'Create key');
		await field(admin, 'Name').fill('Night shift');
		await field(admin, 'Role').selectOption('Manager');
		await admin.getByRole('switch').check();
		await field(admin, 'Theirs').check();
		await press(dialog(admin), 'Create key');
		const secret = await field(admin, 'Key').inputValue();
		expect(await inspect(admin, 'secret')).toEqual([]);
		await press(admin, 'Done');
		await sees(row(admin, 'Night shift'), 'Theirs');
		expect(await admin.content()).not.toContain(secret);

		const holder = await open('', secret);
		await button(holder, 'Pause Theirs').waitFor();
		expect((await table(holder)).map(({ Name }) => Name)).toEqual(['Theirs']);
		expect(await holder.getByRole('link', { name: 'Access keys' }).count()).toBe(0);

		await press(admin, 'Revoke Night shift');
		await press(admin, 'Revoke key');
		await sees(holder, 'Your session has ended');
		await visit(admin, 'audit');
		await sees(row(admin, 'Revoked a key'), 'Night shift');
	});

	test('revoking a key that has been revoked meanwhile says so', async () => {
		await issueKey('Temp', 'viewer');
		const page = await open('keys');
		await press(page, 'Revoke Temp');
		const { access } = world.client;
		await access.revokeKey((await access.listKeys()).find(({ name }) => name === 'Temp')!.id);
		await press(page, 'Revoke key');
		await sees(page, 'The key had already been revoked.');
	});

	test('a viewer is offered nothing that changes anything', async () => {
		const {
			ids: [id],
		} = await filledQueue('Viewed', ['one']);
		const page = await open('', await issueKey('Auditor', 'viewer'));
		const changes = page.getByRole('button', {
			name: /^(Create|Add|Save|Delete|Pause|Settings|Release|Back to|All that|Run Now|Stop|Edit|Remove)/,
		});
		const views = [
			['queues?find=Viewed', 'Viewed'],
			['launch', 'One run for each resource'],
			['launch?tab=blackouts', 'Stocktaking'],
			['keys', 'no such page'],
			[queueView('Viewed'), 'reference: one'],
			[queueView('Viewed', { resource: id }), 'Read lock'],
		];
		for (const [view, text] of views) {
			await visit(page, view);
			await sees(page, text);
			expect(await changes.allInnerTexts()).toEqual([]);
		}
		expect(await field(page, 'Priority').isDisabled()).toBe(true);
	});

	test('a producer can add resources and sees none', async () => {
		const { queue } = await filledQueue('Fed', []);
		const page = await open('', await issueKey('Shop', 'producer', ['Fed']));
		await button(page, 'Add resources').waitFor();
		expect(await inspect(page, 'producer')).toEqual([]);
		await press(page, 'Add resources');
		await tab(page, 'Paste JSON').click();
		await field(page, 'JSON').fill('{"order": 1}');
		await press(page, 'Add');
		await sees(page, '1 resource added');
		expect((await queue.peek()).resources).toMatchObject([
			{ value: { order: 1 }, author: { name: 'Shop' } },
		]);
		expect(await page.locator('nav a').count()).toBe(0);
	});

	// Last, because it leaves this address waiting.
	test('a wrong password is refused, and repeated ones are slowed', async () => {
		const page = await openSignedOut();
		await signIn(page, 'wrong');
		await sees(page.getByRole('alert'), 'The password or key is wrong');
		await eventually(async () => {
			await signIn(page, 'wrong');
			expect(await page.getByRole('alert').innerText()).toContain('too many wrong passwords');
		});
	});
}
