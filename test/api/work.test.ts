import { waitFor } from '../support/wait';
import { useApi, type Caller } from './support/api';

const api = useApi();
let queue: string;
let robot: Caller;

beforeEach(async () => {
	[queue, robot] = [await api.admin.newQueue(), await api.admin.newKey('worker')];
});

async function takeOne(options = {}) {
	const { runId, resources } = await robot.call('work/take', { queue, ...options });
	return { runId: runId!, queue, id: resources[0].id };
}
const read = async (id: string) => (await api.admin.call('resources/get', { queue, id })).resource;

test('a robot takes, reads a file, completes and hands off, and may repeat the close', async () => {
	const next = await api.admin.newQueue();
	const bytes = Buffer.from([0, 255, 10]);
	await robot.add(queue, { value: [], files: [{ data: bytes.toString('base64') }] });
	const held = await takeOne();
	expect(Buffer.from(await (await robot.request('work/file', held)).arrayBuffer())).toEqual(bytes);

	const close = { ...held, result: null, handOff: [{ queue: next, resources: [{ value: 2 }] }] };
	expect(await robot.call('work/complete', close)).toMatchObject({
		resource: { status: 'completed', result: null, editor: { type: 'apiKey' } },
		repeated: false,
	});
	expect((await robot.call('work/complete', close)).repeated).toBe(true);
	expect((await robot.refusal('work/fail', held)).code).toBe('contradiction');
	expect(await api.admin.list(next)).toMatchObject([{ value: 2, parentId: held.id }]);
});

test('a failure with a retry spends an attempt, and the same run takes it again', async () => {
	await robot.add(queue, { value: 1 });
	const held = await takeOne();
	await robot.call('work/fail', { ...held, reason: 'Site is down', retry: true });
	expect(await robot.call('work/take', { queue, runId: held.runId })).toMatchObject({
		runId: held.runId,
		resources: [{ attempt: 2, reason: 'Site is down' }],
	});
});

test('a run belongs to the key that started it, not to a later key of that name', async () => {
	await robot.add(queue, { value: 1 });
	const held = await takeOne();
	const { name } = await robot.call('session/get');
	const { keys } = await api.admin.call('keys/list');
	await api.admin.call('keys/revoke', { id: keys.find((key) => key.name === name)!.id });
	const { secret } = await api.admin.call('keys/create', { name, role: 'worker' });
	const namesake = new (robot.constructor as typeof Caller)(api.base, secret);

	const { runId } = held;
	for (const other of [namesake, api.admin]) {
		expect((await other.refusal('work/complete', held)).status).toBe(403);
		expect((await other.refusal('work/end', { runId })).status).toBe(403);
		expect((await other.refusal('work/take', { queue, runId })).status).toBe(403);
	}
	expect((await read(held.id)).takenBy).toBe(runId);
});

test('a silent robot loses its resource, while one that renews or waits keeps it', async () => {
	await robot.add(queue, { value: 'renewed' }, { value: 'waiting' }, { value: 'silent' });
	const [renewed, waiting] = [await takeOne({ leaseMs: 2000 }), await takeOne({ leaseMs: 2000 })];
	const empty = await api.admin.newQueue();
	const waited = robot.call('work/take', { queue: empty, runId: waiting.runId, waitMs: 50_000 });
	const silent = await takeOne({ leaseMs: 2000 });

	await waitFor(async () => {
		await robot.call('work/renew', { runId: renewed.runId });
		return (await read(silent.id)).attempt === 2;
	});
	expect((await robot.refusal('work/complete', silent)).code).toBe('runEnded');
	await robot.call('work/complete', renewed);
	await robot.add(empty, { value: 'late' });
	expect((await waited).resources).toMatchObject([{ value: 'late' }]);
	await robot.call('work/complete', waiting);
});

test('finding nothing, or hanging up while waiting, leaves no run behind', async () => {
	const { name } = await robot.call('session/get');
	const runs = async () => (await api.client.listRuns()).filter(({ actor }) => actor.name === name);
	expect(await robot.call('work/take', { queue })).toMatchObject({
		runId: null,
		resources: [],
		nothing: { delayed: 0 },
	});
	expect(await runs()).toEqual([]);

	const hangUp = new AbortController();
	const waiting = fetch(`${api.base}/work/take`, {
		method: 'POST',
		headers: { authorization: `Bearer ${robot.token}` },
		body: JSON.stringify({ queue, waitMs: 50_000 }),
		signal: hangUp.signal,
	});
	await waitFor(async () => (await runs()).length === 1);
	hangUp.abort();
	await expect(waiting).rejects.toThrow();
	await waitFor(async () => (await runs()).length === 0);
});

test('a producer waits for the result of its own resource, and of no other', async () => {
	const producer = await api.admin.newKey('producer');
	const [id] = await producer.add(queue, { value: 1 });
	const waited = producer.call('resources/wait', { queue, id });
	await robot.call('work/complete', { ...(await takeOne()), result: 'paid' });
	expect((await waited).result).toBe('paid');
	expect((await robot.refusal('resources/wait', { queue, id })).code).toBe('resourceNotFound');
});

test('a worker gets no file of a resource that it does not hold', async () => {
	const [, id] = await robot.add(queue, { value: 1 }, { value: 2, files: [{ data: 'aGk=' }] });
	expect((await robot.refusal('work/file', { ...(await takeOne()), id })).status).toBe(403);
});

test('a run lives on in a waiting take after another take on it has returned', async () => {
	await robot.add(queue, { value: 'waiting' }, { value: 'silent' });
	const { runId, id } = await takeOne({ leaseMs: 1500 });
	const empty = await api.admin.newQueue();
	const waited = robot.request('work/take', { queue: empty, runId, waitMs: 50_000 });
	await robot.call('work/take', { queue: empty, runId, waitMs: 200 });
	const silent = await takeOne({ leaseMs: 2500 });
	await waitFor(async () => (await read(silent.id)).attempt === 2);

	expect((await read(id)).takenBy).toBe(runId);
	await robot.add(empty, { value: 'late' });
	expect((await waited).status).toBe(200);
});

describe('a worker key', () => {
	const until = '2100-01-01T00:00:00Z';

	test('gets one answer for all that its run does not hold, and changes none of it', async () => {
		const next = await api.admin.newQueue();
		const ids = await api.admin.add(queue, ...[1, 2, 3, 4, 5, 6].map((value) => ({ value })));
		const { runId } = await takeOne();
		const other = await api.client.as({ type: 'workflow', name: 'Payroll' }).startRun();
		const [completed, failed] = await other.getNext(queue, { count: 3 });
		await other.complete(completed);
		await other.fail(failed);
		await api.admin.call('resources/delete', { queue, id: ids[5] });
		const before = await api.admin.list(queue);

		const handOff = [{ queue: next, resources: [{ value: 1 }] }];
		const answers = new Set<string>();
		for (const id of ids.slice(1)) {
			for (const [route, more] of [
				['work/complete', { result: 'forged', handOff }],
				['work/fail', { handOff }],
				['work/fail', { retry: true }],
				['work/postpone', { until }],
				['work/progress', { percent: 1 }],
				['work/file', {}],
			] as const) {
				const { status, message } = await robot.refusal(route, { runId, queue, id, ...more });
				answers.add(`${status} ${message}`);
			}
		}
		expect([...answers]).toEqual([expect.stringContaining('403 This run does not hold')]);
		expect(await api.admin.list(queue)).toEqual(before);
		expect(await api.admin.list(next)).toEqual([]);
		await other.end();
	});

	test('may repeat a close after others have gone on, and neither sees nor undoes their work', async () => {
		await robot.add(queue, { value: 1 });
		const held = await takeOne();
		const retry = { ...held, retry: true };
		await robot.call('work/fail', retry);
		expect(await robot.call('work/fail', retry)).toMatchObject({
			repeated: true,
			resource: { attempt: 2, value: 1 },
		});

		const other = await api.client.startRun();
		const [resource] = await other.getNext(queue);
		await other.modify(resource, { value: 'secret' });
		await other.complete(resource, { result: 'secret' });
		await other.end();
		const repeat = await robot.call('work/fail', retry);
		expect([repeat.repeated, JSON.stringify(repeat).includes('secret')]).toEqual([true, false]);
		expect((await robot.refusal('work/complete', held)).code).toBe('contradiction');
	});

	test('does not complete again, by a repeat, what a person has put back', async () => {
		await robot.add(queue, { value: 1 });
		const held = await takeOne();
		await robot.call('work/complete', held);
		await api.admin.call('resources/requeue', { queue, id: held.id });
		expect((await robot.call('work/complete', held)).repeated).toBe(true);
		expect((await read(held.id)).status).toBe('new');
	});

	test('may repeat a postponement, and is told who took a resource away', async () => {
		await robot.add(queue, { value: 1 }, { value: 2 });
		const [postponed, released] = [await takeOne(), await takeOne()];
		await robot.call('work/postpone', { ...postponed, until });
		expect((await robot.call('work/postpone', { ...postponed, until })).value).toBe(1);
		await api.admin.call('resources/release', { queue, id: released.id });
		expect((await robot.refusal('work/complete', released)).message).toContain('person "Admin"');
	});
});
