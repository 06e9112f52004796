import { useApi } from './support/api';

const api = useApi();
let queue: string, lines: string, done: string;

beforeEach(async () => {
	[queue, lines, done] = await Promise.all([1, 2, 3].map(() => api.admin.newQueue()));
});

const into = (name: string, ...values: unknown[]) => ({
	queue: name,
	resources: values.map((value) => ({ value })),
});
async function take(robot, name = queue) {
	const { runId, resources } = await robot.call('work/take', { queue: name });
	return { runId, queue: name, id: resources[0].id };
}

test('a robot splits what it holds, may repeat that, and the follow-up leads to the children', async () => {
	const robot = await api.admin.newKey('worker');
	await robot.add(queue, { value: 'order' });
	const held = await take(robot);
	const split = { ...held, children: [into(lines, 1, 2, 3)], next: done };
	expect(await robot.call('work/split', split)).toMatchObject({
		resource: { status: 'inProgress', value: 'order', children: { open: 3 } },
		repeated: false,
	});
	expect(await robot.call('work/split', split)).toMatchObject({ repeated: true });
	expect((await robot.refusal('work/split', held)).code).toBe('contradiction');

	await robot.call('work/complete', await take(robot, lines));
	await robot.call('work/fail', { ...(await take(robot, lines)), reason: 'No stock' });
	await robot.call('work/complete', await take(robot, lines));
	const [{ id }] = await api.admin.list(done);
	const list = (more = {}) => api.admin.call('resources/children', { queue: done, id, ...more });
	const first = await list({ limit: 2 });
	const second = await list({ limit: 2, after: first.cursor });
	expect([...first.resources, ...second.resources].map(({ value }) => value)).toEqual([1, 2, 3]);
	expect(await list({ status: 'failed' })).toMatchObject({
		resources: [{ reason: 'No stock' }],
		children: { completed: 2, failed: 1 },
		cursor: null,
		partial: false,
	});
	expect((await api.admin.call('resources/get', { queue: done, id })).parentQueue).toBe(queue);
});

test('a key that cannot read splits nothing but what its run holds', async () => {
	const robot = await api.admin.newKey('worker');
	const [, waiting] = await api.admin.add(queue, { value: 1 }, { value: 'secret' });
	const held = await take(robot);
	const strict = await api.admin.newQueue({ schema: { type: 'number' } });
	for (const id of [waiting, `${waiting}0`])
		expect(await robot.refusal('work/split', { ...held, id, next: strict })).toMatchObject({
			status: 403,
			message: expect.stringContaining('does not hold'),
		});
});

test('a producer adds a parent with its children, once for a reference, and whole or not at all', async () => {
	const producer = await api.admin.newKey('producer');
	const parent = { value: 'file', reference: 'may.csv', files: [{ data: 'aGk=' }] };
	const load = { queue, parent, children: [into(lines, 1, 2)], next: done };
	const bad = [{ queue: lines, resources: [{ value: 1 }, { value: 2, priority: -1 }] }];
	expect((await producer.refusal('resources/add-parent', { ...load, children: bad })).status).toBe(
		400,
	);
	const { id } = await producer.call('resources/add-parent', load);
	expect(await producer.call('resources/add-parent', load)).toEqual({ id, created: false });
	expect(await api.admin.list(queue)).toMatchObject([{ id, files: [{ size: 2 }] }]);
	expect(await api.admin.list(lines)).toMatchObject([{ parentId: id }, { parentId: id }]);
});

test('a limited key fills no other queue', async () => {
	const key = await api.admin.newKey('worker', [queue]);
	await key.add(queue, { value: 1 });
	const held = await take(key);
	for (const beyond of [{ children: [into(lines, 1)] }, { next: done }]) {
		expect((await key.refusal('work/split', { ...held, ...beyond })).status).toBe(403);
		const load = { queue, parent: { value: 1 }, ...beyond };
		expect((await key.refusal('resources/add-parent', load)).status).toBe(403);
	}
	expect([await api.admin.list(lines), await api.admin.list(done)]).toEqual([[], []]);
});

test('a limited key sees neither the children in other queues nor the names of those', async () => {
	const children = [into(lines, 'secret'), into(done, 'shown')];
	const { id } = await api.admin.call('resources/add-parent', {
		queue,
		parent: { value: 1 },
		children,
	});
	const key = await api.admin.newKey('manager', [queue, done]);
	expect(await key.call('resources/children', { queue, id })).toMatchObject({
		resources: [{ value: 'shown' }],
		partial: true,
	});
	for (const [route, input] of [
		['resources/children', { id }],
		['resources/get', { id }],
		['resources/list', {}],
		['resources/edit', { id, priority: 1 }],
		['resources/export', { format: 'json' }],
	] as const) {
		const text = await (await key.request(route, { queue, ...input })).text();
		expect([route, text.includes(done), text.includes(lines)]).toEqual([route, true, false]);
	}
	const [child] = await api.admin.list(lines);
	const below = await api.admin.newKey('viewer', [lines]);
	expect(await below.call('resources/get', { queue: lines, id: child.id })).not.toHaveProperty(
		'parentQueue',
	);
});
