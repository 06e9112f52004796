import { readFile } from 'node:fs/promises';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { connect, type Client } from '../../lib';
import { packageName } from '../../scripts/lib/paths';
import { consoleCredentialType } from '../../scripts/lib/workflow';
import { launchBrowser, newPage } from '../support/browser';
import { startN8n, type Credential, type TestN8n } from '../support/n8n';
import { startRedis, type TestRedis } from '../support/redis';
import { waitFor } from '../support/wait';
import { chain, node } from '../support/workflow';

export const PASSWORD = 'a long test password';

/** What all the suites share. */
export const world = {} as {
	n8n: TestN8n;
	redis: TestRedis;
	browser: Browser;
	client: Client;
	redisCredential: Credential;
	consoleWorkflowId: string;
	url: string;
};

let pages: Page[] = [];
let faults: string[] = [];

export function setUpWorld() {
	beforeAll(async () => {
		await Promise.all([
			startRedis().then((redis) => (world.redis = redis)),
			startN8n().then((n8n) => (world.n8n = n8n)),
			launchBrowser().then((browser) => (world.browser = browser)),
		]);
		const { n8n, redis } = world;
		world.client = await connect({ url: redis.url });
		world.redisCredential = await n8n.createRedisCredential(redis);
		const password = await n8n.createCredential(consoleCredentialType, { password: PASSWORD });
		const served = node(
			`${packageName}.resourceQueueConsole`,
			1,
			{ path: 'console' },
			{ webhookId: crypto.randomUUID() },
		);
		world.consoleWorkflowId = await n8n.publish(chain([served]), [world.redisCredential, password]);
		await n8n.callWebhook('console');
		world.url = n8n.webhookUrl('console');
	}, 300_000);

	afterEach(async () => {
		const seen = faults;
		await Promise.all(pages.map((page) => page.close()));
		[pages, faults] = [[], []];
		expect(seen).toEqual([]);
	});

	afterAll(async () => {
		await Promise.all([world.browser?.close(), world.client?.close(), world.n8n?.stop()]);
		await world.redis?.stop();
	});
}

/** A tab on the sign-in form. A script error or a request to elsewhere fails the test. */
export async function openSignedOut(view = '', options: BrowserContextOptions = {}) {
	const page = await newPage(world.browser, {
		locale: 'en-GB',
		timezoneId: 'Asia/Tokyo',
		...options,
	});
	pages.push(page);
	page.setDefaultTimeout(20_000);
	page.on('pageerror', (error) => faults.push(`Script error: ${error.stack}`));
	page.on('request', (request) => {
		const url = request.url();
		if (!url.startsWith(world.url) && !/^(blob|data):/.test(url)) faults.push(`Request to ${url}`);
	});
	await page.goto(`${world.url}#/${view}`);
	return page;
}

export async function signIn(page: Page, password: string) {
	await page.getByLabel('Password or access key').fill(password);
	await page.keyboard.press('Enter');
}

export async function open(view = '', password = PASSWORD) {
	const page = await openSignedOut(view);
	await signIn(page, password);
	await page.getByRole('banner').waitFor();
	return page;
}

export const queueView = (name: string, params: Record<string, string> = {}) =>
	`queue?${new URLSearchParams({ name, ...params }).toString()}`;

/** Moves within the page, as a link does. */
export const visit = (page: Page, view: string) => page.goto(`${world.url}#/${view}`);

export const button = (within: Page | Locator, name: string) =>
	within.getByRole('button', { name, exact: true });
export const press = (within: Page | Locator, name: string) => button(within, name).click();
export const field = (within: Page | Locator, label: string) =>
	within.getByLabel(label, { exact: true });
export const tab = (within: Page | Locator, name: string) =>
	within.getByRole('tab', { name: new RegExp(`^${name}`) });
export const row = (within: Page | Locator, text: string) =>
	within.locator('tbody tr', { hasText: text });
/** The dialog on top. */
export const dialog = (page: Page) => page.locator('dialog[open]').last();
export const closed = (page: Page) =>
	page.locator('dialog[open]').first().waitFor({ state: 'detached' });
export const sees = (within: Page | Locator, text: string | RegExp) =>
	within.getByText(text).first().waitFor();

export async function tabTo(page: Page, target: Locator) {
	await target.waitFor();
	for (let presses = 0; presses < 80; presses++) {
		if (await target.evaluate((element) => element === document.activeElement)) return;
		await page.keyboard.press('Tab');
	}
	throw new Error(`Tab does not reach ${String(target)}`);
}

/** The first table, as one object for each row, by column heading. */
export function table(within: Page | Locator): Promise<Array<Record<string, string>>> {
	return within
		.locator('table')
		.first()
		.evaluate((element: HTMLTableElement) => {
			const [headings, ...rows] = Array.from(element.rows, ({ cells }) =>
				Array.from(cells, (cell) => cell.innerText.replace(/\s+/g, ' ').trim()),
			);
			return rows.map((cells) => Object.fromEntries(headings.map((name, at) => [name, cells[at]])));
		});
}

/** Waits until the expectations in `check` hold. */
export const eventually = (check: () => Promise<unknown>) =>
	waitFor(() => check().then(() => true), { intervalMs: 50 });

export const listsReferences = (page: Page, references: string[]) =>
	eventually(async () =>
		expect((await table(page)).map((each) => each.Reference)).toEqual(references),
	);

export async function downloaded(page: Page, start: () => Promise<unknown>) {
	const [file] = await Promise.all([page.waitForEvent('download'), start()]);
	return { name: file.suggestedFilename(), text: await readFile(await file.path(), 'utf8') };
}

export async function filledQueue(name: string, references: string[], more: object = {}) {
	await world.client.createQueue(name, { retryDelayMs: 0 });
	const queue = world.client.queue(name);
	const created = await queue.create(
		references.map((reference) => ({ reference, value: { reference }, ...more })),
	);
	return { queue, ids: created.map(({ id }) => id) };
}

/** A run of a workflow, as n8n would start it. */
export const workflowRun = (name = 'Booking') =>
	world.client
		.as({ type: 'workflow', name, workflowId: 'w1', executionId: '77', instanceUrl: world.n8n.url })
		.startRun();

export async function issueKey(name: string, role: string, queues: string[] | null = null) {
	const post = async (route: string, json: object, token = '') => {
		const headers = { authorization: `Bearer ${token}` };
		const reply = await world.n8n.callWebhook(`console/api/${route}`, { json, headers });
		return (await reply.json()) as Record<string, string>;
	};
	const { token } = await post('session/start', { password: PASSWORD });
	return (await post('keys/create', { name, role, queues }, token)).secret;
}
