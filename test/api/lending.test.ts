import { waitFor } from '../support/wait';
import { unique, useApi } from './support/api';

const api = useApi();

test('robots take turns at a name, and a timeout is a refusal that leaves no run', async () => {
	const [robot, name] = [await api.admin.newKey('worker'), unique('ERP')];
	const { runId } = await robot.call('slots/acquire', { name });
	expect(await robot.refusal('slots/acquire', { name })).toMatchObject({
		status: 409,
		code: 'timeout',
	});
	expect(await api.client.listRuns()).toHaveLength(1);
	const waiting = robot.call('slots/acquire', { name, waitMs: 30_000 });
	await waitFor(async () => (await api.admin.call('slots/list')).slots[0].waiterCount);
	expect(await api.admin.refusal('slots/release', { name, runId })).toMatchObject({ status: 403 });
	expect(await robot.call('slots/release', { name, runId })).toEqual({ released: true });

	const next = { name, runId: (await waiting).runId };
	expect(await api.admin.call('slots/free', next)).toEqual({ freed: true });
	expect(await robot.refusal('slots/release', next)).toMatchObject({ code: 'runEnded' });
});

test('a robot that hangs up leaves the line', async () => {
	const [name, hangUp] = [unique('ERP'), new AbortController()];
	await api.admin.call('slots/acquire', { name });
	const inLine = (count: number) =>
		waitFor(async () => (await api.client.listSlots())[0].waiterCount === count);
	const waiting = fetch(`${api.base}/slots/acquire`, {
		method: 'POST',
		headers: { authorization: `Bearer ${api.admin.token}`, 'content-type': 'application/json' },
		body: JSON.stringify({ name, waitMs: 55_000 }),
		signal: hangUp.signal,
	});
	await inLine(1);
	hangUp.abort();
	await Promise.all([inLine(0), expect(waiting).rejects.toThrow()]);
});

test('a robot cannot finish what it has borrowed, and gives it back with work/unlock', async () => {
	const [robot, queue] = [
		await api.admin.newKey('worker'),
		await api.admin.newQueue({ reusable: true }),
	];
	const [id] = await api.admin.add(queue, { value: 'login' });
	const held = { queue, id, runId: (await robot.call('work/take', { queue })).runId! };
	for (const route of ['work/complete', 'work/fail'] as const)
		expect((await robot.refusal(route, held)).message).toContain('that queue is reusable');
	expect(await robot.call('work/unlock', held)).toMatchObject({ status: 'new', reusable: true });
});
