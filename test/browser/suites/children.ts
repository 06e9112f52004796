import { inspect } from '../inspect';
import {
	button,
	dialog,
	eventually,
	field,
	filledQueue,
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

async function splitOrder(name: string, count: number) {
	const [lines, done] = [`${name} lines`, `${name} done`];
	for (const each of [lines, done]) await world.client.createQueue(each);
	const { queue, ids } = await filledQueue(name, ['order']);
	const run = await workflowRun();
	const resources = Array.from({ length: count }, (_, n) => ({ value: n, reference: `line ${n}` }));
	const [order] = await run.getNext(name);
	await run.split(order, { children: [{ queue: lines, resources }], next: done });
	return { queue, id: ids[0], run, done, children: await run.getNext(lines, { count }) };
}

export function childrenSuite() {
	test('a parent shows its progress and children, and a child and a follow-up lead back to it', async () => {
		const { id, run, children, done } = await splitOrder('Parents', 30);
		await run.complete(children[0], { result: 'Packed' });
		await run.fail(children[28], { reason: 'No stock' });

		const page = await open(queueView('Parents'));
		await sees(row(page, 'order'), 'Waits for its children');
		await sees(row(page, 'order'), '2 of 30 finished, 1 failed');
		const findings = await inspect(page, 'waiting-parent');
		await press(page, `Open resource ${id}`);
		await tab(dialog(page), 'Children').click();
		await sees(dialog(page), '1 completed, 1 failed, 28 open');
		const lists = (count: number) =>
			eventually(async () => expect(await table(dialog(page))).toHaveLength(count));
		await lists(25);
		findings.push(...(await inspect(page, 'children')));
		await press(dialog(page), 'Next children');
		await lists(5);
		await press(dialog(page), 'Show the failed');
		await lists(1);
		await sees(row(dialog(page), 'line 28'), 'No stock');

		const link = (name: string) => dialog(page).getByRole('link', { name });
		await link(children[28].id).click();
		await link(id).waitFor();
		findings.push(...(await inspect(page, 'child')));
		await link(id).click();
		await sees(dialog(page), `Resource ${id} · order`);

		const rest = children.filter((_, at) => at !== 0 && at !== 28);
		await Promise.all(rest.map((child) => run.complete(child)));
		await run.end();
		const [followUp] = (await world.client.queue(done).peek()).resources;
		const other = await open(queueView(done, { resource: followUp.id }));
		await dialog(other).getByRole('link', { name: id }).waitFor();
		await tab(dialog(other), 'Children').click();
		await sees(dialog(other), 'of its parent, when that ended: 29 completed, 1 failed');
		expect(findings).toEqual([]);
	});

	test('a waiting parent is put back only alone and after a warning', async () => {
		const { queue, id, run } = await splitOrder('Waiting', 1);
		const page = await open(queueView('Waiting'));
		await row(page, 'order').getByRole('checkbox').check();
		await press(page, 'Back to the queue');
		await sees(dialog(page), 'Any that waits for its children or for a review is skipped.');
		await press(dialog(page), 'Back to the queue');
		await sees(dialog(page), '1 skipped: waiting for children');
		expect(await queue.peekById(id)).toMatchObject({ children: { open: 1 } });
		await button(dialog(page), 'Close').last().click();

		await press(page, `Open resource ${id}`);
		await field(dialog(page), 'Status').selectOption('completed');
		await sees(dialog(page), 'makes no follow-up');
		await field(dialog(page), 'Status').selectOption('inProgress');
		await press(dialog(page), 'Back to the queue');
		await sees(dialog(page), 'will be split again');
		expect(await inspect(page, 'split-again')).toEqual([]);
		await press(dialog(page), 'Back to the queue');
		await sees(page, 'was put back in the queue');
		expect((await queue.counts()).ready).toBe(1);
		await run.end();
	});
}
