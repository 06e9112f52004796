import Papa from 'papaparse';
import { useApi, type Caller } from './support/api';

const api = useApi();
let queue: string;
let robot: Caller;

beforeEach(async () => {
	[queue, robot] = [await api.admin.newQueue(), await api.admin.newKey('worker')];
});

/** Each value is in the group of its first letter. */
const add = (...values: string[]) =>
	robot.add(queue, ...values.map((value) => ({ value, group: value[0] })));

async function take(options = {}) {
	const { runId, resources, nothing } = await robot.call('work/take', { queue, ...options });
	const held = { runId: runId!, queue, id: resources[0]?.id };
	return { held, nothing, values: resources.map(({ value }) => value) };
}
const groups = (listing = {}) => api.admin.call('groups/list', { queue, ...listing });
const forecast = async () => (await api.admin.call('queues/statistics', { queue })).forecast;
const metrics = async () => (await api.admin.request('metrics')).text();

test('a robot takes a whole group once it is quiet', async () => {
	await add('a1', 'b1', 'a2');
	expect(await take({ wholeGroup: { quietMs: 300_000 } })).toMatchObject({
		values: [],
		nothing: { waitingGroups: 2 },
	});
	expect((await take({ wholeGroup: { quietMs: 300_000, size: 2 } })).values).toEqual(['a1', 'a2']);
	expect(
		await robot.refusal('work/take', { queue, wholeGroup: { quietMs: 400_000 } }),
	).toMatchObject({ status: 400, message: expect.stringContaining('Shorten the quiet time') });
});

test('exports name what superseded a resource, and a JSON export imports again', async () => {
	const [, latest] = await add('a1', 'a2');
	const { held, values } = await take({ wholeGroup: { latestOnly: true } });
	expect(values).toEqual(['a2']);
	await robot.call('work/complete', held);

	const exported = async (format: string) =>
		(await api.admin.request('resources/export', { queue, format })).text();
	expect(
		Papa.parse(await exported('csv'), { header: true, skipEmptyLines: true }).data,
	).toMatchObject([
		{ status: 'completed', supersededBy: latest },
		{ status: 'completed', supersededBy: '' },
	]);
	const copy = await api.admin.newQueue();
	await api.admin.upload('import/add', { queue: copy, format: 'json' }, await exported('json'));
	expect(await api.admin.list(copy)).toMatchObject(Array(2).fill({ status: 'completed' }));
});

test('groups are listed in pages, and found by the start of their name', async () => {
	await add('a1', 'a2', 'b1', 'c1');
	const first = await groups({ limit: 2 });
	expect(first.groups).toMatchObject([{ name: 'a', open: 2, waitsFor: 'run' }, { name: 'b' }]);
	expect(await groups({ after: first.cursor })).toMatchObject({
		groups: [{ name: 'c' }],
		cursor: null,
	});
	expect((await groups({ startsWith: 'b' })).groups).toMatchObject([{ name: 'b' }]);
});

test('a Postpone holds back a group until a manager resumes it', async () => {
	await api.admin.call('queues/update', { queue, groups: { parallel: 2 } });
	await add('a1', 'a2');
	const { held } = await take();
	const { notBefore } = await robot.call('work/postpone', {
		...held,
		delayMs: 600_000,
		holdBack: 'group',
	});
	expect(await take()).toMatchObject({ values: [], nothing: { waitingGroups: 1 } });
	expect((await groups()).groups).toMatchObject([{ waitsFor: 'pause', waitsUntil: notBefore }]);
	expect(await metrics()).toContain(`resource_queue_throttled_groups{queue="${queue}"} 1`);

	const resume = () => api.admin.call('groups/resume', { queue, group: 'a' });
	expect([await resume(), await resume()]).toEqual([{ resumed: true }, { resumed: false }]);
	expect((await take()).values).toEqual(['a2']);
});

test('a Postpone holds back the queue, which has no expected finish until it is resumed', async () => {
	await add('a1', 'b1', 'c1');
	await robot.call('work/complete', (await take()).held);
	const { held } = await take();
	expect((await robot.refusal('work/postpone', held)).message).toContain('"until" or "delayMs"');
	const { notBefore } = await robot.call('work/postpone', {
		...held,
		delayMs: 600_000,
		holdBack: 'queue',
	});
	expect(await take()).toMatchObject({ values: [], nothing: { pausedUntil: notBefore } });
	expect(await forecast()).toMatchObject({ heldBack: true, finishAt: null });
	expect(await metrics()).toContain(`resource_queue_held_back{queue="${queue}"} 1`);

	expect(await api.admin.call('queues/resume', { queue })).toMatchObject({ pausedUntil: null });
	expect(await forecast()).toMatchObject({ heldBack: false, finishAt: notBefore });
	expect((await take()).values).toEqual(['c1']);
});

test("there is no expected finish while a group's rate is used up", async () => {
	await api.admin.call('queues/update', {
		queue,
		groups: { rate: { count: 1, periodMs: 3_600_000 } },
	});
	await add('a1', 'a2');
	await robot.call('work/complete', (await take()).held);
	expect(await forecast()).toMatchObject({ remaining: 1, heldBack: true, finishAt: null });
});
