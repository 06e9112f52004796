import { Caller, unique, useApi } from './support/api';

const api = useApi();
const files = [{ fileName: 'scan.txt', data: 'aGk=' }];

async function send(queue: string, request = {}, worker = api.admin) {
	const [id] = await api.admin.add(queue, { value: { amount: 30_000 }, files });
	const { runId } = await worker.call('work/take', { queue });
	await worker.call('work/request-review', { queue, id, runId: runId!, ...request });
	return { queue, id, runId: runId! };
}

async function reviewer(queues?: string[]) {
	const name = unique('Ann');
	const { secret } = await api.admin.call('keys/create', { name, role: 'reviewer', queues });
	return Object.assign(new Caller(api.base, secret), { name });
}

test('a robot asks, may repeat that, and after an approval goes on with the correction', async () => {
	const [robot, ann] = [await api.admin.newKey('worker'), await reviewer()];
	const { queue, id, runId } = await send(await api.admin.newQueue(), { note: 'High' }, robot);
	const ask = (run: string) => robot.call('work/request-review', { queue, id, runId: run });
	expect(await ask(runId)).toMatchObject({ approved: false, repeated: true });

	const { version, ...shown } = await ann.call('reviews/get', { queue, id });
	expect(shown).toMatchObject({ value: { amount: 30_000 }, review: { note: 'High' } });
	expect(await (await ann.request('reviews/file', { queue, id })).text()).toBe('hi');
	const correction = { value: { amount: 25_000 }, expectedVersion: version };
	await ann.call('reviews/decide', { queue, id, decision: 'approved', ...correction });
	expect(await ask(runId)).toMatchObject({ approved: false, resource: { value: null } });

	expect(await ask((await robot.call('work/take', { queue })).runId!)).toMatchObject({
		approved: true,
		resource: { value: { amount: 25_000 }, review: { by: ann.name } },
	});
	expect((await api.admin.call('audit/list', { queue })).entries[0]).toMatchObject({
		action: 'resources.approved',
		actor: { name: ann.name },
	});
});

test('a robot cannot send, and so read, what it has not taken', async () => {
	const [robot, queue] = [await api.admin.newKey('worker'), await api.admin.newQueue()];
	const [, id] = await api.admin.add(queue, { value: 1 }, { value: 2 });
	const { runId } = await robot.call('work/take', { queue });
	expect((await robot.refusal('work/request-review', { queue, id, runId })).status).toBe(403);
});

test("the list goes page by page through the key's queues, and picks out mine", async () => {
	const queues = [await api.admin.newQueue(), await api.admin.newQueue()];
	const ann = await reviewer(queues);
	await send(await api.admin.newQueue(), { assignee: ann.name });
	const ids: string[] = [];
	for (const queue of queues)
		for (const assignee of [ann.name.toUpperCase(), 'Bob', undefined])
			ids.push((await send(queue, { assignee })).id);

	for (const limit of [1, 2, 3, 50]) {
		for (const mine of [false, true]) {
			const listed: string[] = [];
			let after: string | undefined;
			do {
				const page = await ann.call('reviews/list', { limit, mine, after });
				expect(page.waiting).toBe(6);
				listed.push(...page.reviews.map(({ id }) => id));
				after = page.cursor ?? undefined;
			} while (after);
			expect(listed).toEqual(mine ? [ids[0], ids[3]] : ids);
		}
	}
});

test('a reviewer learns nothing of what does not wait for a review', async () => {
	const ann = await reviewer();
	const queue = await api.admin.newQueue({ schema: { type: 'object' } });
	const { id: decided } = await send(queue);
	const answer = await ann.call('reviews/decide', { queue, id: decided, decision: 'rejected' });
	expect(Object.keys(answer).toSorted().join()).toBe(
		'dueBy,expiresAt,files,id,queue,reference,review,value,version',
	);
	const [id] = await api.admin.add(queue, { value: { secret: 1 }, files });

	for (const [route, more] of [
		['reviews/get', {}],
		['reviews/file', {}],
		['reviews/decide', { decision: 'approved', value: 'against the schema' }],
	] as const) {
		const refusal = (ref: object) => ann.refusal(route, { ...ref, ...more });
		const ofNone = await refusal({ queue: 'No such queue', id });
		expect(ofNone.status).toBe(404);
		expect(await refusal({ queue, id })).toEqual(ofNone);
		expect(await refusal({ queue, id: id.replace('-', '-9') })).toEqual(ofNone);
		expect((await refusal({ queue, id: decided })).message).toContain('already been rejected');
	}
});

test('of two who decide at once one wins, and the other is told who', async () => {
	const { queue, id } = await send(await api.admin.newQueue());
	const both = [await reviewer(), await reviewer()];
	const replies = await Promise.all(
		both.map((who) => who.request('reviews/decide', { queue, id, decision: 'approved' })),
	);
	expect(replies.map(({ status }) => status).toSorted()).toEqual([200, 409]);
	const winner = replies.findIndex(({ ok }) => ok);
	expect(await replies[1 - winner].text()).toContain(both[winner].name);
});
