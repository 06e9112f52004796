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
	row,
	sees,
	table,
	visit,
	workflowRun,
	world,
} from '../world';

export function groupsSuite() {
	test('group settings are folded away on a plain queue, and saved without touching the others', async () => {
		const { queue } = await filledQueue('Ungrouped', ['one']);
		const page = await open(queueView('Ungrouped'));
		await row(page, 'one').waitFor();
		await press(page, 'Settings');
		const fold = dialog(page).getByText('Share the work between groups');
		await fold.waitFor();
		expect(await field(page, 'At once for each group').isVisible()).toBe(false);
		await fold.click();
		await field(page, 'At once for each group').fill('2');
		await field(page, 'Limit the rate of each group').check();
		await field(page, 'Most resources').fill('10');
		await field(page, 'In this many seconds').fill('0');
		await press(page, 'Save');
		await sees(dialog(page).getByRole('alert'), '“In this many seconds” must be');
		await field(page, 'In this many seconds').fill('60');
		expect(await inspect(page, 'group-settings')).toEqual([]);
		await queue.update({ groups: { fair: true } });
		await press(page, 'Save');
		await closed(page);

		expect((await queue.info()).groups).toEqual({
			parallel: 2,
			fair: true,
			rate: { count: 10, periodMs: 60_000 },
		});
		expect(await button(page, 'Groups').count()).toBe(0);
		await visit(page, 'audit?queue=Ungrouped');
		await sees(page, '2 at once for each, at most 10 in 60 s for each');
	});

	test("each group's backlog and why it waits, with search, pages and Resume", async () => {
		const rate = { count: 3, periodMs: 3_600_000 };
		await world.client.createQueue('Tenants', { groups: { parallel: 2, rate } });
		const [queue, run] = [world.client.queue('Tenants'), await workflowRun()];
		const add = (group: string, count: number) =>
			queue.create(Array(count).fill({ value: 1, group }));
		await add('<b>Alder</b>', 3);
		await run.postpone((await run.getNext('Tenants'))[0], { delayMs: 600_000, holdBack: 'group' });
		await add('Birch', 4);
		for (let done = 0; done < 3; done++) await run.complete((await run.getNext('Tenants'))[0]);
		await add('Cedar', 5);
		await run.getNext('Tenants', { count: 2 });
		for (let n = 10; n < 35; n++) await add(`Shop ${n}`, 1);

		const page = await open(queueView('Tenants'));
		await sees(page, 'The work of 2 groups waits');
		await press(page, 'Groups');
		await row(page, 'Cedar').waitFor();
		const why = 'Why the next one waits';
		expect((await table(page)).slice(0, 4)).toMatchObject([
			{ Group: '<b>Alder</b>', Backlog: '3', [why]: 'A Postpone holds it back' },
			{ Group: 'Birch', Backlog: '1', [why]: 'Its rate limit is used up' },
			{
				Group: 'Cedar',
				Backlog: '5',
				'Being worked on': '2',
				[why]: expect.stringMatching(/^As many/),
			},
			{ Group: 'Shop 10', [why]: 'No run has taken it yet', Until: '–' },
		]);
		expect(await inspect(page, 'groups')).toEqual([]);
		const viewer = await open('groups?name=Tenants', await issueKey('Onlooker', 'viewer'));
		await row(viewer, 'Alder').waitFor();
		expect(await viewer.getByText('Resume').count()).toBe(0);

		await press(page, 'Resume <b>Alder</b>');
		await sees(row(page, 'Alder'), 'No run has taken it yet');
		const lists = (names: string[]) =>
			eventually(async () => expect((await table(page)).map(({ Group }) => Group)).toEqual(names));
		await press(page, 'Next page');
		await lists(['Shop 32', 'Shop 33', 'Shop 34']);
		await field(page, 'Name starts with').fill('Bi');
		await lists(['Birch']);
		await visit(page, 'charts?queue=Tenants');
		await sees(page, "A Postpone or a group's rate limit holds work back");
		await visit(page, 'audit?queue=Tenants');
		await sees(row(page, "Ended a Postpone's pause"), 'Group: <b>Alder</b>');
		await run.end();
	});

	test('a queue that a Postpone holds back says so, and can be resumed', async () => {
		const { queue } = await filledQueue('Overloaded', ['one', 'two']);
		const run = await workflowRun();
		await run.postpone((await run.getNext('Overloaded'))[0], {
			delayMs: 600_000,
			holdBack: 'queue',
		});
		await run.end();
		const page = await open('queues?find=Overloaded');
		await sees(row(page, 'Overloaded'), 'Held back');
		await visit(page, queueView('Overloaded'));
		await sees(page, 'A Postpone holds this queue back');
		expect(await inspect(page, 'held-back')).toEqual([]);
		await press(page, 'Resume');
		await button(page, 'Pause').waitFor();
		expect(await queue.info()).toMatchObject({ paused: false, pausedUntil: null });
	});

	test('a trigger that waits for a group to go quiet says so, and so does the group', async () => {
		await filledQueue('Chatter', ['hello'], { group: 'Ann' });
		const wholeGroup = { quietMs: 300_000 };
		const trigger = await startTrigger(world.client, {
			queues: ['Chatter'],
			mode: 'group',
			wholeGroup,
		});
		const page = await open('launch?queue=Chatter');
		await sees(page, 'It waits for 1 group to go quiet');
		await sees(page, 'Gathering');
		expect(await inspect(page, 'gathering')).toEqual([]);
		await visit(page, 'groups?name=Chatter');
		await sees(row(page, 'Ann'), 'It has not gone quiet yet');
		await trigger.close();
	});

	test('a superseded resource says so, and leads to the latest', async () => {
		const { ids } = await filledQueue('Drafts', ['first', 'second', 'third'], { group: 'Doc' });
		const run = await workflowRun();
		await run.complete((await run.getNext('Drafts', { wholeGroup: { latestOnly: true } }))[0]);
		await run.end();
		const page = await open(queueView('Drafts'));
		await sees(row(page, 'first'), `Superseded by ${ids[2]}`);
		expect((await table(page)).map(({ Attempts }) => Attempts)).toEqual([
			'0 used',
			'0 used',
			'1 used',
		]);
		expect(await inspect(page, 'superseded')).toEqual([]);
		await press(page, `Open resource ${ids[0]}`);
		await dialog(page).getByRole('link', { name: ids[2] }).click();
		await sees(dialog(page), `Resource ${ids[2]} · third`);
	});

	test('putting a failed group back says that the superseded go only with their latest', async () => {
		const { queue } = await filledQueue('Versions', ['old', 'new'], { group: 'Doc' });
		const run = await workflowRun();
		await run.fail((await run.getNext('Versions', { wholeGroup: { latestOnly: true } }))[0]);
		await run.end();
		const page = await open(queueView('Versions'));
		for (const name of ['old', 'new']) await row(page, name).getByRole('checkbox').check();
		await press(page, 'Back to the queue');
		await dialog(page)
			.getByRole('button', { name: /^Back to the queue/ })
			.click();
		await sees(dialog(page), 'go back only with the latest');
		expect(await inspect(page, 'superseded-skipped')).toEqual([]);
		expect(await queue.counts()).toMatchObject({ new: 2, ready: 1 });
	});
}
