import type { Locator, Page } from 'playwright-core';
import { startTrigger } from '../../api/support/trigger';
import { inspect } from '../inspect';
import {
	button,
	closed,
	dialog,
	eventually,
	field,
	filledQueue,
	issueKey,
	open,
	press,
	queueView,
	sees,
	tabTo,
	visit,
	world,
} from '../world';

const focused = (page: Page) =>
	page.evaluate(() => {
		const element = document.activeElement!;
		return element === document.body ? 'nothing' : element.outerHTML.slice(0, 150);
	});
const hasFocus = (page: Page, target: Locator) =>
	eventually(async () => {
		const within = await target.evaluate((element) => element.contains(document.activeElement));
		expect(within || (await focused(page))).toBe(true);
	});

async function enter(page: Page, target: Locator) {
	await tabTo(page, target);
	await page.keyboard.press('Enter');
}

/** When a dialog's opener is gone, the keyboard goes on from where that was, not from the top. */
async function goesOnWithout(page: Page, opener: Locator) {
	await opener.waitFor({ state: 'detached' });
	await closed(page);
	await page.keyboard.press('Shift+Tab');
	await hasFocus(page, page.locator('main'));
}

/** Opens a dialog, tabs through all its controls, and leaves it by Escape, back to the opener. */
async function tour(page: Page, opener: Locator, menuItem?: string) {
	await enter(page, opener);
	if (menuItem) await enter(page, button(page, menuItem));
	await hasFocus(page, dialog(page));
	await dialog(page).locator('.loading').waitFor({ state: 'detached' });
	const controls = ':is(a, button, input, select, textarea, summary):visible';
	const reachable = dialog(page).locator(`${controls}:not(:disabled, [tabindex="-1"])`);
	for (const control of await reachable.all()) await tabTo(page, control);
	await page.keyboard.press('Escape');
	await closed(page);
	await hasFocus(page, opener);
}

export function formsSuite() {
	test("a refusal names the field by the form's label and in its unit, and goes there", async () => {
		const { ids } = await filledQueue('Worded', ['one']);
		const page = await open(queueView('Worded', { operator: 'gt', text: '1.000', tag: 'a' }));
		await sees(page.getByRole('alert'), '“Text or number” must have only one reading');
		const refuses = async (label: string, text: string, words: string, submit = 'Save') => {
			await field(dialog(page), label).fill(text);
			await press(dialog(page), submit);
			await sees(dialog(page).getByRole('alert'), words);
			await hasFocus(page, field(dialog(page), label));
			expect(await field(dialog(page), label).getAttribute('aria-invalid')).toBe('true');
		};
		const discard = async () => {
			await press(page, 'Cancel');
			await press(page, 'Discard');
			await closed(page);
		};

		await press(page, 'Settings');
		await page.getByRole('switch', { name: /^Delete finished/ }).check();
		await refuses(
			'Days to keep them',
			'0',
			'“Days to keep them” must be above 0 and at most 36,500.',
		);
		expect(await inspect(page, 'refused-field')).toEqual([]);
		await discard();

		await visit(page, queueView('Worded', { resource: ids[0] }));
		await refuses(
			'New tag',
			'x'.repeat(200),
			'Each entry of “Tags” must be at most 128 characters',
		);
		await discard();

		await visit(page, 'queues');
		await press(page, 'Create queue');
		await refuses('Name', ' ', '“Name” must not be empty.', 'Create queue');
		await discard();

		await visit(page, 'launch?tab=blackouts');
		await press(page, 'Create blackout');
		await field(page, 'Name').fill('Worded');
		await refuses('Dates', '', '“Dates” must hold at least one date when no weekday is given.');
		await refuses('Dates', '2030-01-01\nsoon', 'Each entry of “Dates” must be a date');
		await sees(page.getByRole('alert'), 'but one is "soon"');
		await discard();

		await visit(page, 'launch?tab=flags');
		await press(page, 'Set flag');
		await field(page, 'Name').fill('Worded');
		await refuses('Until', '1960-01-01T00:00', '“Until” must be');
	});

	describe('by keyboard alone', () => {
		test('the dialogs of a queue open, reach every control, and give the focus back', async () => {
			const { ids } = await filledQueue('Toured', ['one'], { tags: ['a'] });
			const page = await open('queues?find=Toured');
			await tour(page, button(page, 'Create queue'));
			await visit(page, queueView('Toured'));
			for (const name of ['Create launch condition', 'Settings', 'Delete queue'])
				await tour(page, button(page, name));
			await tour(page, button(page, 'All that match'), 'Release');
			await tour(page, button(page, `Open resource ${ids[0]}`));

			await visit(page, queueView('Toured', { resource: 'Q1-999' }));
			await hasFocus(page, button(page, 'Close'));
			await page.keyboard.press('Enter');
			await closed(page);
		});

		test('so do those of launch conditions and keys, and they can be sent', async () => {
			const page = await open('launch?tab=pools');
			const create = async (opener: string, name: string) => {
				await tour(page, button(page, opener));
				await page.keyboard.press('Enter');
				await hasFocus(page, field(page, 'Name'));
				await page.keyboard.type(name);
				if (opener === 'Create blackout') {
					await tabTo(page, field(page, 'Mon'));
					await page.keyboard.press('Space');
				}
				await page.keyboard.press('Enter');
			};
			const remove = async (opener: string, confirm: string) => {
				await tour(page, button(page, opener));
				await page.keyboard.press('Enter');
				await enter(page, button(page, confirm));
				await goesOnWithout(page, button(page, opener));
			};
			for (const [kind, add, verb] of [
				['pool', 'Create', 'Delete'],
				['flag', 'Set', 'Clear'],
				['blackout', 'Create', 'Delete'],
			]) {
				await visit(page, `launch?tab=${kind}s`);
				await create(`${add} ${kind}`, 'Typed');
				await closed(page);
				await tour(page, button(page, 'Edit Typed'));
				await remove(`${verb} Typed`, `${verb} ${kind}`);
			}

			await visit(page, 'keys');
			await create('Create key', 'Typed');
			await enter(page, button(page, 'Copy'));
			await sees(page, 'Copied.');
			await enter(page, button(page, 'Done'));
			await hasFocus(page, button(page, 'Create key'));
			await remove('Revoke Typed', 'Revoke key');
		});

		test('a run can be stopped', async () => {
			const { queue } = await filledQueue('Halted', ['one']);
			const trigger = await startTrigger(world.client, { queues: ['Halted'] });
			const page = await open('launch?queue=Halted');
			await tour(page, button(page, 'Stop'));
			await page.keyboard.press('Enter');
			await queue.pause();
			await page.keyboard.press('Space');
			await page.keyboard.press('Enter');
			await closed(page);
			expect((await queue.counts()).held).toBe(0);
			await trigger.close();
		});

		test('the focus is not lost when the control that has it goes away', async () => {
			const { queue, ids } = await filledQueue('Focused', ['a', 'b', 'c'], { tags: ['old'] });
			const page = await open(queueView('Focused'));
			const opener = button(page, `Open resource ${ids[0]}`);
			await enter(page, opener);
			await enter(page, button(page, 'Remove tag old'));
			await hasFocus(page, field(page, 'New tag'));
			await page.keyboard.press('Escape');
			await enter(page, button(page, 'Discard'));
			await closed(page);
			await hasFocus(page, opener);

			await page.keyboard.press('Enter');
			await enter(page, button(dialog(page), 'Delete'));
			await enter(page, button(page.getByRole('dialog', { name: /\?$/ }), 'Delete'));
			await goesOnWithout(page, opener);

			await tabTo(page, field(page, 'Select all on this page'));
			await page.keyboard.press('Space');
			await enter(page, button(page, 'Delete'));
			await enter(page, button(dialog(page), 'Delete'));
			await sees(page, 'Done. 2 resources deleted');
			await hasFocus(page, dialog(page));
			await enter(page, button(page, 'Close'));
			await closed(page);
			expect((await queue.counts()).total).toBe(0);
		});

		test('a viewer can scroll through a long value', async () => {
			const value = Array.from({ length: 100 }, (_, line) => line);
			const { ids } = await filledQueue('Scrolled', ['one'], { value });
			const key = await issueKey('Reader of Scrolled', 'viewer', ['Scrolled']);
			const page = await open(queueView('Scrolled', { resource: ids[0] }), key);
			await tabTo(page, field(dialog(page), 'Value'));
			await page.keyboard.press('Control+End');
			await eventually(async () =>
				expect(await field(page, 'Value').evaluate((area) => area.scrollTop)).toBeGreaterThan(0),
			);
		});
	});
}
