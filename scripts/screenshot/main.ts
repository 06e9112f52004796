// Remakes docs/images/console.png: npm run screenshot
import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { connect } from '../../lib';
import { Child } from '../lib/child';
import { installPackage } from '../lib/install-package';
import { projectRoot } from '../lib/paths';
import { freePort, loopback } from '../lib/ports';
import { ensureProgram } from '../lib/programs';
import { launchRedis } from '../lib/redis-server';
import { tempFolder } from '../lib/temp';
import { fillInvoices } from './invoices';
import { shrink } from './shrink';

async function photograph(url: string, password: string): Promise<void> {
	const browser = await chromium.launch({
		executablePath: ensureProgram('chromium'),
		args: ['--disable-lcd-text'],
	});
	const page = await browser.newPage({ viewport: { width: 1520, height: 835 }, locale: 'en-GB' });
	await page.goto(`${url}#/queue?name=Invoices&size=10`);
	await page.getByLabel('Password or access key').fill(password);
	await page.keyboard.press('Enter');
	await page.getByText('INV-20481').waitFor();
	await writeFile(join(projectRoot, 'docs/images/console.png'), shrink(await page.screenshot()));
	await browser.close();
}

async function main(): Promise<void> {
	const temp = tempFolder('screenshot');
	const packageFolder = join(temp.path, 'package');
	await installPackage(packageFolder);

	const port = String(await freePort());
	const keeping = ['--dir', temp.path, '--appendonly', 'yes', '--save', ''];
	const redis = await launchRedis(['--bind', loopback, '--port', port, ...keeping]);
	const url = `redis://${loopback}:${port}`;
	const client = await connect({ url });
	const password = randomUUID();
	const command = [join(packageFolder, 'dist/lib/cli/main.js'), 'console', '--port', '0'];
	const server = new Child(process.execPath, command, {
		env: { RESOURCE_QUEUE_REDIS_URL: url, RESOURCE_QUEUE_PASSWORD: password },
	});
	try {
		await Promise.all([fillInvoices(client), server.printed(/http:\S+\n/)]);
		await photograph(/http:\S+/.exec(server.output)![0], password);
	} finally {
		await Promise.all([client.close(), server.kill()]);
		await redis.kill();
		await temp.remove();
	}
}

void main();
