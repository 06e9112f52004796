import { randomBytes } from 'node:crypto';
import { FinalFailure } from '../../lib';
import { waitFor } from '../support/wait';
import { inAYear, inMs, refused, useQueues, values, WORK } from './setup';

const given = useQueues();

describe('deadlines', () => {
	test('due by marks a resource at risk, then overdue, and it is still handed out', async () => {
		const [calm, late] = [
			await given.add({ dueBy: inAYear() }),
			await given.add({ dueBy: inMs(2500) }),
		];
		expect((await given.look(calm)).deadline).toBeNull();
		await waitFor(async () => (await given.look(late)).deadline === 'atRisk');
		await waitFor(async () => (await given.look(late)).deadline === 'overdue');
		expect((await given.queue.counts()).overdue).toBe(1);
		expect(await (await given.run()).getNext(WORK, { count: 2 })).toHaveLength(2);
	});

	test('an expired resource fails unprocessed, and Retry lifts the expiry', async () => {
		const resource = await given.add({ expiresAt: inMs(-1) });
		const run = await given.run();
		expect(await run.getNext(WORK)).toEqual([]);
		expect(await given.look(resource)).toMatchObject({
			status: 'failed',
			reason: expect.stringMatching(/expired/),
			editor: { type: 'system' },
		});
		await given.queue.retry(resource.id);
		expect(await run.getNext(WORK)).toMatchObject([{ expiresAt: null }]);
	});

	test('one that expires in hand can still be completed, but is not tried again', async () => {
		const expiresAt = inMs(1000);
		const [done, failing] = [await given.add({ expiresAt }), await given.add({ expiresAt })];
		const run = await given.run();
		expect(await run.getNext(WORK, { count: 2 })).toHaveLength(2);
		await waitFor(() => Date.now() > expiresAt.getTime());
		expect((await run.complete(done)).resource.status).toBe('completed');
		expect((await run.fail(failing, { retry: true })).resource).toMatchObject({
			status: 'failed',
			reason: expect.stringMatching(/expired/),
		});
	});
});

describe('hand-off', () => {
	test('creates children with the close, once, and they remember their parent', async () => {
		const next = await given.makeQueue('Next');
		const parent = await given.add();
		const run = await given.run();
		const handOff = [
			{
				queue: 'next',
				resources: [
					{ value: 1, reference: 'c' },
					{ value: 2, reference: 'c' },
				],
			},
			{ queue: WORK, resources: [{ value: 3 }] },
		];
		expect(
			(await run.complete(parent, { handOff })).handedOff.map(({ created }) => created),
		).toEqual([true, false, true]);
		await run.complete(parent, { handOff });
		expect((await next.peek()).resources).toMatchObject([{ value: 1, parentId: parent.id }]);
		expect(values((await given.queue.peek()).resources)).toEqual([3]);
	});

	test('does nothing at all if any part is refused', async () => {
		const next = await given.makeQueue('Next');
		const parent = await given.add();
		const run = await given.run();
		const good = { queue: 'Next', resources: [{ value: 1 }] };
		await run.complete(await given.add(), {
			handOff: [{ ...good, queue: (await given.makeQueue('Gone')).name }],
		});
		await (await given.connect()).queue('Gone').deleteQueue();
		for (const bad of [
			{ ...good, queue: 'Gone' },
			{ ...good, resources: [{ value: 1, priority: -1 }] },
			{ ...good, resources: Array(1000).fill({ value: 1 }) },
		]) {
			await expect(run.complete(parent, { handOff: [good, bad] })).rejects.toThrow();
		}
		expect([(await given.look(parent)).status, (await next.counts()).total]).toEqual(['new', 0]);
	});

	test('from Fail happens only when the failure is final', async () => {
		await given.queue.update({ maxAttempts: 2 });
		const next = await given.makeQueue('Next');
		await given.add();
		const run = await given.run();
		for (const expected of [0, 1]) {
			await run.fail((await run.getNext(WORK))[0], {
				retry: true,
				handOff: [{ queue: 'Next', resources: [{ value: 1 }] }],
			});
			expect((await next.counts()).total).toBe(expected);
		}
	});

	test("a queue's finally failed resources are copied to the queue it names, however they fail", async () => {
		const repairs = await given.makeQueue('Repairs');
		await expect(given.queue.update({ failedQueue: 'work' })).rejects.toThrow(/its own/);
		await expect(given.queue.update({ failedQueue: 'Repair' })).rejects.toEqual(
			refused('queueNotFound'),
		);
		await given.queue.update({ failedQueue: 'Repairs', maxAttempts: 1 });

		const first = await given.add({
			value: 1,
			reference: 'r',
			priority: 4,
			tags: ['t'],
			files: [{ data: Buffer.from('pdf') }],
		});
		const run = await given.run();
		await run.getNext(WORK);
		await run.end({ outcome: 'failed', reason: 'broken' });
		await given.add({ value: 2, reference: 'r', expiresAt: inMs(-1) });
		await given.client.keepHouse();

		const { resources } = await repairs.peek();
		expect(resources).toMatchObject([
			{
				value: 1,
				reference: 'r',
				priority: 4,
				tags: ['t'],
				parentId: first.id,
				reason: 'broken',
				status: 'new',
			},
			{ value: 2, reference: null, priority: 0 },
		]);
		expect(String((await repairs.files(resources[0].id))[0].data)).toBe('pdf');
	});
});

test('files reach another client byte for byte, are not loaded by listing, and go with their resource', async () => {
	const files = [
		{
			key: 'scan',
			fileName: 'Rechnung ü.pdf',
			mimeType: 'application/pdf',
			data: randomBytes(10 * 1024 * 1024),
		},
		{ key: 'empty', mimeType: 'text/plain', data: Buffer.alloc(0) },
		{ key: 'note', mimeType: 'text/plain', data: Buffer.from('hi') },
	];
	const resource = await given.add({ files });
	const elsewhere = (await given.connect()).queue(WORK);
	await given.redis.config('RESETSTAT');
	expect((await elsewhere.peek()).resources[0].files.map(({ size }) => size)).toEqual([
		10 * 1024 * 1024,
		0,
		2,
	]);
	expect(
		Number(/total_net_output_bytes:(\d+)/.exec(await given.redis.info('stats'))![1]),
	).toBeLessThan(10_000);

	const arrived = await elsewhere.files(resource.id);
	expect(arrived.map(({ data }, index) => data.equals(files[index].data))).toEqual([
		true,
		true,
		true,
	]);
	expect(arrived[0]).toMatchObject({
		key: 'scan',
		fileName: 'Rechnung ü.pdf',
		mimeType: 'application/pdf',
	});

	const run = await given.run();
	await run.getNext(WORK);
	expect((await elsewhere.files(resource.id)).length).toBe(3);
	await run.modify(resource, { locks: { read: inAYear() } });
	expect((await elsewhere.files(resource.id)).length).toBe(0);
	await run.queue(WORK).delete(resource.id);
	expect((await given.keys()).filter((key) => key.endsWith(':files'))).toEqual([]);
});

describe('a schema', () => {
	const schema = {
		type: 'object',
		required: ['total'],
		properties: { total: { type: 'number' }, who: { properties: { mail: { format: 'email' } } } },
	};

	test('refuses a mismatch on every way in, naming the field', async () => {
		const resource = await given.add({ value: { total: 1 } });
		await (await given.connect()).queue(WORK).update({ schema });
		const run = await given.run();
		await expect(given.queue.create([{ value: { total: 1 } }, { value: {} }])).rejects.toThrow(
			/Item 2.*"total" is missing/,
		);
		await expect(run.modify(resource, { value: { total: '1' } })).rejects.toThrow(
			/"total" must be number/,
		);
		await expect(
			given.person().edit(resource.id, { value: { total: 1, who: { mail: 'x' } } }),
		).rejects.toThrow(/"who.mail"/);
		await expect(
			run.complete(resource, { handOff: [{ queue: WORK, resources: [{ value: 1 }] }] }),
		).rejects.toThrow(/must be object/);
		expect((await given.queue.counts()).total).toBe(1);
	});

	test('stops refusing as soon as someone removes it', async () => {
		await given.queue.update({ schema });
		await expect(given.add()).rejects.toThrow(/schema/);
		await (await given.connect()).queue(WORK).update({ schema: null });
		expect((await given.look(await given.add())).value).toBe('v');
	});

	test.each([{ type: 'nummer' }, { requierd: ['a'] }, { $ref: 'other.json' }])(
		'such as %j is refused',
		async (bad) => {
			await expect(given.queue.update({ schema: bad })).rejects.toThrow(/not a valid JSON Schema/);
		},
	);
});

test('a producer can wait for a result, a failure, an expiry or its timeout', async () => {
	const [good, bad] = [await given.add({ value: 2 }), await given.add({ value: 0 })];
	await expect(given.queue.waitForResult(good.id, { timeoutMs: 20 })).rejects.toEqual(
		refused('timeout', 'stays in the queue'),
	);
	const expiring = await given.add({ notBefore: inAYear(), expiresAt: inMs(100) });
	const waiting = Promise.all([good, bad, expiring].map(({ id }) => given.queue.waitForResult(id)));
	(await given.connect()).queue(WORK).work(({ value }) => {
		if (value === 0) throw new FinalFailure('zero');
		return value * 2;
	});
	expect(await waiting).toMatchObject([
		{ status: 'completed', result: 4 },
		{ status: 'failed', reason: 'zero' },
		{ status: 'failed' },
	]);
});

test('progress shows while the resource is worked on', async () => {
	const resource = await given.add();
	const run = await given.run();
	await run.getNext(WORK);
	await run.reportProgress(resource, { text: 'Page 2', percent: 40 });
	expect((await given.look(resource)).progress).toEqual({ text: 'Page 2', percent: 40 });
	await expect(run.reportProgress(resource, { percent: 140 })).rejects.toThrow(/0 to 100/);
	await run.end({ outcome: 'failed' });
	expect((await given.look(resource)).progress).toBeNull();
});
