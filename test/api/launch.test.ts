import { waitFor } from '../support/wait';
import { unique, useApi } from './support/api';
import { startTrigger } from './support/trigger';

const api = useApi();

test("a queue's manager sees Run Now and Stop in the log, and the history after unpublishing", async () => {
	const [queue, tested] = [await api.admin.newQueue(), await api.admin.newQueue()];
	await api.admin.add(queue, { value: 1 });
	const { conditionId: id, ...trigger } = await startTrigger(api.client, {
		queues: [queue],
		startWhen: { test: 'anyHasWork', queues: [tested] },
	});
	const manager = await api.admin.newKey('manager', [queue, tested]);
	const outsider = await api.admin.newKey('manager', [queue]);
	expect(await manager.call('conditions/run-now', { id })).toEqual({ requested: true });
	const run = await waitFor(() => trigger.runs[0]);
	await manager.call('conditions/stop', { id, reason: 'Lunch' });
	await run.end({ outcome: 'failed', reason: 'ERP is down' });
	await trigger.close();

	for (const filter of [{}, { queue: tested }]) {
		expect((await manager.call('audit/list', { ...filter, limit: 2 })).entries).toMatchObject([
			{ action: 'runs.stop', queue },
			{ action: 'condition.runNow', queue },
		]);
	}
	expect((await manager.call('conditions/history')).runs).toMatchObject([
		{ runNow: true, reason: 'ERP is down', stopReason: expect.stringContaining('Lunch') },
	]);
	expect((await outsider.call('conditions/history')).runs).toEqual([]);
	expect(JSON.stringify(await outsider.call('audit/list'))).not.toMatch(/runs\.stop|runNow/);
});

test("a limited key does not see the runs from a condition's time on another queue", async () => {
	const [own, secret] = [await api.admin.newQueue(), await api.admin.newQueue()];
	const name = unique('Workflow');
	for (const tested of [own, secret, secret, own]) {
		await api.admin.add(own, { value: 1 });
		const stopWhen = tested === own ? undefined : { test: 'anyHasWork' as const, queues: [secret] };
		const { runs, close } = await startTrigger(api.client, { queues: [own], stopWhen }, name);
		const run = await waitFor(() => runs[0]);
		await close();
		await run.end({ outcome: 'succeeded', reason: tested });
	}
	const viewer = await api.admin.newKey('viewer', [own]);
	const { runs } = await viewer.call('conditions/history', { limit: 2 });
	expect(runs.map(({ reason }) => reason)).toEqual([own, own]);
	expect((await api.admin.call('conditions/history', { queue: own })).runs).toHaveLength(4);
});

test('a flag whose end has passed is refused, and the one that is set stays', async () => {
	const name = unique('Flag');
	const flag = await api.admin.call('flags/set', { name });
	expect(
		await api.admin.refusal('flags/set', { name, expiresAt: '2001-01-01T00:00:00Z' }),
	).toMatchObject({
		status: 400,
		message: expect.stringContaining('already passed'),
	});
	expect((await api.admin.call('flags/list')).flags).toContainEqual(flag);
});

test.each([
	['pools', { slots: 1 }, { slots: 2 }],
	['flags', {}, { expiresAt: '2090-01-01T00:00:00.000Z' }],
	['blackouts', { weekdays: [1] }, { weekdays: [2] }],
] as const)(
	"%s are not saved over a colleague's, unless plainly Set",
	async (kind, mine, theirs) => {
		const name = unique('Straße');
		const set = (input: object) => api.admin.call(`${kind}/set`, { name, ...input } as never);
		const refusal = async (input: object) => {
			const { status, message } = await api.admin.refusal(`${kind}/set`, { name, ...input });
			return `${status} ${message}`;
		};
		const created = await Promise.allSettled([1, 2, 3].map(() => set({ ...mine, expected: null })));
		const [opened, ...others] = created.flatMap((each) =>
			each.status === 'fulfilled' ? each.value : [],
		);
		expect(others).toEqual([]);
		expect(await refusal({ ...mine, name: name.toUpperCase(), expected: null })).toMatch(
			/^409 There is already/,
		);

		const changed = await set(theirs);
		expect(await refusal({ ...mine, expected: opened })).toMatch(/^409 .* has changed since/);
		expect(Object.values(await api.admin.call(`${kind}/list`))[0]).toContainEqual(changed);
		const saved = await set({ ...mine, expected: changed });
		await api.admin.call(`${kind}/delete`, { name });
		expect(await refusal({ ...mine, expected: saved })).toMatch(/^409 .* is no longer there/);
	},
);
