import { Launches } from '../../../lib/launch';
import {
	dialog,
	downloaded,
	issueKey,
	listsReferences,
	open,
	press,
	sees,
	tab,
	table,
	visit,
	world,
} from '../world';

const TEXT = `=1+1 <img src=x onerror="window.hit=1"><script>window.hit=1</script> #&?%/'`;

export function hostileTextSuite() {
	test('markup, script and formulas stay text on every page and in the export', async () => {
		const { client } = world;
		await client.createQueue(TEXT, { description: TEXT });
		const files = [{ fileName: TEXT, mimeType: 'text/html', data: Buffer.from(TEXT) }];
		await client
			.queue(TEXT)
			.create([{ reference: TEXT, tags: [TEXT], value: { [TEXT]: TEXT }, files }]);
		const actor = {
			name: TEXT,
			workflowId: TEXT,
			executionId: '1',
			instanceUrl: 'javascript:window.hit=1//',
		};
		const run = await client.as({ type: 'workflow', ...actor }).startRun();
		await run.fail((await run.getNext(TEXT))[0], { reason: TEXT });
		await run.end();
		await new Launches(client).setFlag({ name: TEXT });
		await issueKey(TEXT, 'viewer', [TEXT]);

		const page = await open('queues?find=onerror');
		const staysText = async (within = page.locator('main')) => {
			await sees(within, TEXT);
			expect(await page.locator('#app :is(img, script, [href^="javascript"])').count()).toBe(0);
			expect(await page.evaluate(() => 'hit' in window)).toBe(false);
		};
		await staysText();
		await page.getByRole('link', { name: TEXT }).click();
		await listsReferences(page, [TEXT]);
		expect(await table(page)).toMatchObject([{ Tags: TEXT, Outcome: TEXT }]);
		await staysText();

		await press(page, 'Export');
		const { text } = await downloaded(page, () => press(page, 'CSV with commas (1.5)'));
		expect(text).toContain('1+1');
		expect(text).not.toMatch(/(^|,)"?=/m);

		await page.getByRole('button', { name: /^Open resource/ }).click();
		for (const name of ['Details', 'History', 'Files']) {
			await tab(page, name).click();
			await staysText(dialog(page).getByRole('tabpanel'));
		}
		await visit(page, `charts?${new URLSearchParams({ queue: TEXT }).toString()}`);
		await staysText(page.getByRole('region', { name: 'Commonest failure reasons' }));
		for (const [view, label] of [
			['audit', 'Audit log'],
			['keys', 'Access keys'],
			['launch?tab=flags', 'Flags'],
		]) {
			await visit(page, view);
			await staysText(page.getByRole('table', { name: label }));
		}
	});
}
