import { join } from 'node:path';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { projectRoot } from '../../scripts/lib/paths';
import { ensureProgram } from '../../scripts/lib/programs';

/** Headless Chromium. It exits by itself if the test's process dies. */
export function launchBrowser(): Promise<Browser> {
	return chromium.launch({
		executablePath: ensureProgram('chromium'),
		args: ['--disable-gpu', '--disable-quic', '--disable-sync'],
	});
}

export function newPage(browser: Browser, options: BrowserContextOptions = {}): Promise<Page> {
	return browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
}

/** Opens a page of n8n's editor, signed in. */
export async function openEditor(
	browser: Browser,
	n8n: { url: string; cookie: string },
	path = '/workflow/new',
): Promise<Page> {
	const page = await newPage(browser);
	const [name, value] = n8n.cookie.split('=');
	await page.context().addCookies([{ name, value, url: n8n.url }]);
	await page.goto(`${n8n.url}${path}`);
	return page;
}

/** Saves test-results/<name>.png, and returns its path. */
export async function screenshot(page: Page, name: string): Promise<string> {
	const path = join(projectRoot, 'test-results', `${name}.png`);
	await page.screenshot({ path, fullPage: true });
	return path;
}
