import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { projectRoot } from '../../../scripts/lib/paths';
import { inspect } from '../inspect';
import {
	closed,
	dialog,
	downloaded,
	eventually,
	field,
	issueKey,
	open,
	press,
	queueView,
	row,
	sees,
	tab,
	table,
	workflowRun,
	world,
} from '../world';

const MARKUP = '<img src=x onerror=alert(1)>';
const group = (within: Page | Locator, name: string) =>
	within.getByRole('group', { name, exact: true });

async function sendForReview(name: string, resource: object, request = {}, settings = {}) {
	await world.client.createQueue(name, settings);
	const queue = world.client.queue(name);
	const [{ id }] = await queue.create([resource]);
	const run = await workflowRun();
	await run.requestReview((await run.getNext(name))[0], request);
	await run.end();
	return { id, stored: async () => (await queue.peekById(id))! };
}

export function reviewsSuite() {
	test('the page is offered once there is a review, and a resource shows its own', async () => {
		await world.client.createQueue('Claims');
		const page = await open(queueView('Claims'));
		const link = page.getByRole('navigation').getByRole('link', { name: /^Reviews/ });
		await page.waitForResponse('**/reviews/list');
		expect(await link.count()).toBe(0);
		const { id, stored } = await sendForReview('Claims', { reference: 'C-1', value: 'Taxi' });
		await link.waitFor();
		await sees(row(page, 'C-1'), 'In review');

		await press(page, `Open resource ${id}`);
		await page.getByRole('link', { name: 'Waits for a person' }).click();
		await field(page, 'Comment').fill('No receipt');
		await field(page, 'Value').fill('Bus');
		await page.keyboard.press('Enter');
		await press(page, 'Reject');
		await sees(page, 'C-1 was rejected.');
		expect(await stored()).toMatchObject({
			value: 'Taxi',
			reason: 'Rejected by Admin: No receipt',
		});
		await page.goBack();
		await sees(dialog(page), 'Rejected by Admin');
	});

	test('a reviewer corrects fields beside the files, and the rest comes back exactly', async () => {
		const lines = Array.from({ length: 60 }, (_, n) => ({ item: `Part ${n}`, price: 1.125 }));
		const value = {
			amount: 30_000,
			account: '00123456789012345678901',
			discount: null,
			urgent: false,
			supplier: { name: MARKUP, address: 'Quay 1\r\nOslo', codes: [], [MARKUP]: null },
			lines,
		};
		const picture = readFileSync(join(projectRoot, 'docs/images/triggers.png'));
		const files = [
			{ fileName: 'mail.html', mimeType: 'text/html', data: Buffer.from(MARKUP) },
			{ fileName: 'scan.png', mimeType: 'image/png', data: picture },
		];
		const price = { properties: { price: { minimum: 0 } } };
		const { stored } = await sendForReview(
			'Bills',
			{ reference: 'B-1', value, files },
			{ note: `Over the limit ${MARKUP}`, assignee: 'ann' },
			{ schema: { properties: { lines: { items: price } } } },
		);
		await sendForReview('Bills', { reference: 'B-2', value: {} }, { assignee: 'Bob' });
		const page = await open('', await issueKey('Ann', 'reviewer', ['Bills']));
		await row(page, 'B-2').waitFor();
		expect(await page.getByRole('navigation').getByRole('link').count()).toBe(1);
		expect(await inspect(page, 'reviews')).toEqual([]);
		await tab(page, 'Mine').click();
		await eventually(async () =>
			expect(await table(page)).toMatchObject([{ Note: `Over the limit ${MARKUP}` }]),
		);

		await press(page, 'Review B-1');
		await eventually(async () =>
			expect(
				await page.locator('img').evaluate((image: HTMLImageElement) => image.naturalWidth),
			).toBeGreaterThan(0),
		);
		expect(await downloaded(page, () => press(page, 'Download mail.html'))).toEqual({
			name: 'mail.html',
			text: MARKUP,
		});
		for (const [typed, refusal] of [
			['25,000', 'must be a number'],
			['25.000', 'Write 25000 or 25.0000'],
			['12345678901234567890', 'too many digits'],
		]) {
			await field(page, 'amount').fill(typed);
			await press(page, 'Approve');
			await sees(page.getByRole('alert'), refusal);
		}
		expect(await inspect(page, 'review')).toEqual([]);
		await field(page, 'amount').fill('25000');
		await field(page, 'account').fill('00123456789012345678902');
		await field(page, 'discount').fill('5');
		await field(page, 'Store discount as').selectOption('As a number');
		await field(page, 'urgent').check();
		await press(page, 'Remove lines 1');
		await press(page, 'Show more of the 59');
		await press(page, 'Add to lines');
		const added = field(group(page, 'lines 60'), 'price');
		await added.fill('-1');
		await press(page, 'Approve');
		await sees(group(page, 'lines 60'), 'It must be >= 0.');
		await added.and(page.locator(':focus[aria-invalid=true]')).fill('2');
		await press(page, 'Approve');
		await closed(page);

		expect((await stored()).review).toMatchObject({ decision: 'approved', by: 'Ann' });
		expect((await stored()).value).toEqual({
			...value,
			...{ amount: 25_000, account: '00123456789012345678902', discount: 5, urgent: true },
			lines: [...lines.slice(1), { item: '', price: 2 }],
		});
	});

	test("a link to a resource opens a reviewer's review, who is told if another was quicker", async () => {
		const { id, stored } = await sendForReview('Refunds', { value: 1 });
		const page = await open(
			queueView('Refunds', { resource: id }),
			await issueKey('Cy', 'reviewer'),
		);
		await field(page, 'Value').waitFor();
		await world.client.asPerson('Bob').queue('Refunds').review(id, { decision: 'rejected' });
		await press(page, 'Approve');
		await sees(page.getByRole('alert'), 'already been rejected by "Bob"');
		expect((await stored()).status).toBe('failed');
	});
}
