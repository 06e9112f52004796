import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { screenshot } from '../support/browser';

/** Runs axe on what is on show in both themes, and with SCREENSHOTS=1 saves pictures. */
export async function inspect(page: Page, name: string) {
	await page.locator('.loading').first().waitFor({ state: 'detached' });
	await page.mouse.move(0, 0);
	if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
	const findings: string[] = [];
	for (const colorScheme of ['light', 'dark'] as const) {
		await page.emulateMedia({ colorScheme });
		// The themes differ in nothing but colour.
		const options =
			colorScheme === 'dark' ? { runOnly: ['color-contrast', 'link-in-text-block'] } : {};
		const { violations } = await page.evaluate(
			(given) =>
				(window as unknown as { axe: typeof axe }).axe.run({
					...given,
					resultTypes: ['violations'],
				}),
			options,
		);
		for (const { id, impact, nodes } of violations) {
			if (impact !== 'serious' && impact !== 'critical') continue;
			findings.push(`${name}, ${colorScheme}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
		}
		if (process.env.SCREENSHOTS) await screenshot(page, `console-${name}-${colorScheme}`);
	}
	return findings;
}
