// The quick start, step by step. SCREENSHOTS=1 remakes its pictures.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Browser, Locator } from 'playwright-core';
import { connect, type Client } from '../../lib';
import { Launches } from '../../lib/launch';
import { projectRoot } from '../../scripts/lib/paths';
import { consoleCredentialType, type Credential } from '../../scripts/lib/workflow';
import { shrink } from '../../scripts/screenshot/shrink';
import { launchBrowser, newPage, openEditor, screenshot } from '../support/browser';
import { startN8n, type TestN8n } from '../support/n8n';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { example } from '../support/workflow';
import { Editor } from './editor';
import { PASSWORD, queueView, row, sees, signIn } from './world';

let redis: TestRedis;
let n8n: TestN8n;
let browser: Browser;
let client: Client;
let editor: Editor;

beforeAll(async () => {
	[redis, n8n, browser] = await Promise.all([startRedis(), startN8n(), launchBrowser()]);
	client = await connect({ url: redis.url });
	editor = new Editor(await openEditor(browser, n8n));
}, 300_000);

afterAll(async () => {
	if (editor) await screenshot(editor.page, 'editor-at-the-end');
	await Promise.all([browser?.close(), client?.close(), n8n?.stop()]);
	await redis?.stop();
});

async function picture(name: string, part: Locator, height: number) {
	if (!process.env.SCREENSHOTS) return;
	const page = part.page();
	await page.mouse.move(0, 0);
	// Menus fade out.
	await page.waitForTimeout(1000);
	const clip = { ...(await part.boundingBox())!, height };
	const file = join(projectRoot, `docs/images/${name}.png`);
	await writeFile(file, shrink(await page.screenshot({ clip })));
}

test('the nodes panel finds the node by what it does, and lists its actions', async () => {
	await editor.choose('manual', 'Manual Trigger');
	await editor.part('canvas-node').waitFor();
	await editor.choose('');
	for (const word of ['lock', 'retry', 'queue']) {
		await editor.search('spreadsheet');
		await editor.entry('Resource Queue').waitFor({ state: 'detached' });
		await editor.search(word);
		await editor.entry('Resource Queue').waitFor();
	}
	await editor.entry('Resource Queue').click();
	await editor.entry('Create resource').waitFor();

	expect(await editor.part('node-creator-item-name').allInnerTexts()).toEqual(
		expect.arrayContaining([
			'Create resource',
			'Modify resource',
			'Get next resource',
			'Get resource by ID',
			'Get resource by condition',
			'Unlock resource',
			'Delete resource',
			'Complete resource',
		]),
	);
	await editor.page.keyboard.press('Escape');
	await editor.part('node-creator').waitFor({ state: 'hidden' });
});

test('a producer is built by clicking, and its error says how to make the queue', async () => {
	await editor.choose('edit fields', 'Edit Fields (Set)');
	await editor.part('assignment-collection-drop-area').click();
	await editor.input('name').fill('order');
	await editor.input('value').fill('A-1001');
	await editor.input('value').blur();
	await editor.closeNode();

	await editor.choose('queue', 'Resource Queue', 'Create resource');
	await editor.page.getByText('Connect to Resource Queue Redis').click();
	await editor.input('host').fill(redis.host);
	await editor.input('port').fill(String(redis.port));
	await editor.input('port').blur();
	await editor.part('credential-save-button').click();
	await editor.part('editCredential-modal').waitFor({ state: 'hidden' });

	await editor.select(editor.part('rlc-mode-selector'), 'By Name');
	await editor.part('rlc-input').fill('Parcels');
	await editor.input('referenceField').fill('order');
	await editor.input('referenceField').blur();
	await editor.part('node-execute-button').click();
	await sees(editor.part('output-panel'), 'the option "Create Queue If Missing"');

	await editor.select(editor.part('rlc-mode-selector'), 'From list');
	await editor.part('rlc-input').click();
	await editor.part('rlc-search').fill('Parcels');
	await editor.part('rlc-item-add-resource').click();
	await waitFor(async () => (await editor.part('rlc-input').inputValue()) === 'Parcels');
	await editor.part('node-execute-button').click();
	await sees(editor.part('output-panel'), 'A-1001');
	await picture('create-resource', editor.part('ndv'), 640);

	expect((await client.queue('Parcels').peek()).resources).toMatchObject([
		{ status: 'new', reference: 'A-1001', value: { order: 'A-1001' } },
	]);
});

test('a worker is built by clicking, and the console shows its resource Completed', async () => {
	await editor.page.goto(`${n8n.url}/workflow/new`);
	await editor.choose('queue', 'Resource Queue');
	await editor.entry('On each resource').waitFor();
	await picture('triggers', editor.part('node-creator'), 572);
	await editor.entry('On each resource').click();
	await editor.part('rlc-input').click();
	await editor.part('rlc-item').getByText('Parcels').click();
	// The editor saves no value that is a default, and saves an empty line of a list as [].
	await editor.addOption('Add Rate Limit', 'Rate Limit');
	await editor.addOption('Add option', 'More Queues');
	await editor.closeNode();
	await editor.choose('no operation', 'No Operation, do nothing');
	await editor.closeNode();
	await editor.publish();

	await n8n.createCredential(consoleCredentialType, { password: PASSWORD });
	await n8n.publish(example('console'), await n8n.rest<Credential[]>('GET', '/credentials'));
	await n8n.callWebhook('resource-queue');
	const page = await newPage(browser, { locale: 'en-GB' });
	await page.goto(`${n8n.webhookUrl('resource-queue')}#/${queueView('Parcels')}`);
	await signIn(page, PASSWORD);
	await sees(row(page, 'A-1001'), 'Completed');
	await picture('completed', page.locator('body'), 440);

	expect(await new Launches(client).listConditions()).toMatchObject([
		{ settings: { queues: ['Parcels'], rateLimit: { count: 60, periodMs: 60_000 } } },
	]);
	const workflows = await n8n.rest<Array<{ id: string }>>('GET', '/workflows');
	expect(workflows).toHaveLength(3);
	for (const { id } of workflows) {
		expect(JSON.stringify((await n8n.getWorkflow(id)).nodes)).not.toContain('"=');
	}
});
