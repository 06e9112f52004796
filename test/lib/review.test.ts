import { refused, timeAt, useQueues, values, WORK } from './setup';

const given = useQueues();
const pending = (...more) => ({ conditions: [{ field: 'review', value: 'pending' }, ...more] });

/** A new run takes the next resource to Request Review. */
async function ask(options = {}) {
	const run = await given.run();
	const [taken] = await run.getNext(WORK);
	return { run, ...(await run.requestReview(taken, { note: 'Too high', ...options })) };
}

test('it waits with no run, and after approval passes with its correction, retries included', async () => {
	const { id } = await given.add({ value: { amount: 30_000 } });
	const first = await ask({ assignee: 'Ann' });
	expect(first).toMatchObject({
		approved: false,
		resource: { status: 'inProgress', takenBy: null },
	});
	await first.run.end({ outcome: 'failed' });
	expect(await given.queue.counts()).toMatchObject({ inReview: 1, ready: 0, held: 0 });

	await given
		.person('Ann')
		.review(id, { decision: 'approved', value: { amount: 25_000 }, comment: 'Less' });
	const review = {
		decision: 'approved',
		by: 'Ann',
		comment: 'Less',
		note: 'Too high',
		assignee: 'Ann',
	};
	for (const attempt of [1, 2]) {
		const { run, ...outcome } = await ask();
		expect(outcome).toMatchObject({
			approved: true,
			resource: { attempt, review, value: { amount: 25_000 }, takenBy: run.id },
		});
		await (attempt === 1 ? run.end({ outcome: 'failed' }) : run.complete(outcome.resource));
	}
	expect(await given.look({ id })).toMatchObject({ status: 'completed', review });
	expect(await given.queue.history(id)).toContainEqual(
		expect.objectContaining({
			event: 'approved',
			actor: { type: 'person', name: 'Ann' },
			fields: ['value'],
		}),
	);
	expect((await given.client.readAudit())[0]).toMatchObject({
		action: 'resources.approved',
		details: { ids: [id] },
	});
});

test('a rejection is a business failure, and put back it is asked about again', async () => {
	const { id } = await given.add();
	const { run, resource } = await ask();
	expect(
		await given.person('Ann').review(id, { decision: 'rejected', comment: 'Fake' }),
	).toMatchObject({
		status: 'failed',
		failureKind: 'business',
		reason: 'Rejected by Ann: Fake',
	});
	await expect(
		(await given.run()).retake(run.id, [{ ...resource, taken: 'trigger' }]),
	).rejects.toEqual(refused('setAside'));
	await given.queue.retry(id);
	expect((await ask()).approved).toBe(false);
});

test('of two who decide at once one wins, and the other hears who', async () => {
	const { id } = await given.add();
	await ask();
	const other = (await given.connect()).asPerson('Bob').queue(WORK);
	const outcomes = await Promise.allSettled([
		given.person('Ann').review(id, { decision: 'approved' }),
		other.review(id, { decision: 'rejected' }),
	]);
	const { review } = await given.look({ id });
	expect(outcomes.filter(({ status }) => status === 'rejected')).toEqual([
		{
			status: 'rejected',
			reason: refused('conflict', new RegExp(`already been ${review.decision} by .*${review.by}`)),
		},
	]);
});

test('each step needs its own approval, and a new value needs them anew', async () => {
	const { id } = await given.add({ reference: 'r' });
	const approveAt = async (step) => {
		const { run, approved } = await ask({ step });
		await run.end({ outcome: 'abandoned' });
		if (!approved) await given.person().review(id, { decision: 'approved' });
		return approved;
	};
	expect([await approveAt('clerk'), await approveAt('boss'), await approveAt('clerk')]).toEqual([
		false,
		false,
		true,
	]);
	await given.person().edit(id, { value: 'edited' });
	expect([await approveAt('clerk'), await approveAt('clerk')]).toEqual([false, true]);
	await given.queue.create([{ value: 'replaced', reference: 'r', ifExists: 'replace' }]);
	expect(await approveAt('clerk')).toBe(false);
});

test('a Modify before the review never passes as approved, and one after it is a checkpoint', async () => {
	const { id } = await given.add({ value: 30_000 });
	await ask({ step: 'boss' });
	await given.person().review(id, { decision: 'approved', value: 25_000 });
	const attempt = async (before, after?) => {
		const run = await given.run();
		const [taken] = await run.getNext(WORK);
		await run.modify(taken, before);
		const { approved, resource } = await run.requestReview(taken, { step: 'boss' });
		if (after) await run.modify(taken, after);
		await run.end({ outcome: 'abandoned' });
		return [approved, resource.value];
	};
	const reviewsAhead = ['boss'];
	const readAgain = { value: 30_000, reviewsAhead };
	expect(await attempt(readAgain, { value: 'posted', reviewsAhead })).toEqual([true, 25_000]);
	expect(await attempt(readAgain)).toEqual([true, 'posted']);
	expect(await attempt({ value: 'posted' })).toEqual([true, 'posted']);
	expect(await attempt({ value: 30_000 })).toEqual([false, 30_000]);
	expect(await given.queue.history(id)).toContainEqual(
		expect.objectContaining({ event: 'modified', reason: expect.stringContaining('kept') }),
	);
});

test('no run closes, takes or replaces it meanwhile, and asking twice is harmless', async () => {
	await given.add({ reference: 'r' });
	const { run, resource } = await ask();
	expect(await run.requestReview(resource)).toMatchObject({ repeated: true, approved: false });
	await expect(run.complete(resource)).rejects.toEqual(refused('setAside', 'review'));
	expect([await run.getNext(WORK), await run.getByCondition(WORK)]).toEqual([[], null]);
	expect(
		await given.queue.create([{ value: 1, reference: 'r', ifExists: 'replace' }]),
	).toMatchObject([{ followUp: true }]);
});

test('a decision is refused for a stale version, a value against the schema, or no person', async () => {
	await given.queue.update({ schema: { type: 'string' } });
	const { id } = await given.add();
	const { resource } = await ask();
	await given.person().edit(id, { value: 'changed' });
	const decide = (more, queue = given.person()) =>
		queue.review(id, { decision: 'approved', ...more });
	await expect(decide({ expectedVersion: resource.version })).rejects.toEqual(refused('conflict'));
	await expect(decide({ value: 5 })).rejects.toEqual(refused('invalidInput', 'schema'));
	await expect(decide({}, given.queue)).rejects.toEqual(refused('invalidInput', 'person'));
	expect((await given.look({ id })).review).toMatchObject({ decision: null });
});

test('those that wait are found, also by assignee, until a person ends the wait in any way', async () => {
	const added = await given.queue.create(['a', 'b', 'c', 'd'].map((value) => ({ value })));
	for (const assignee of ['Ann', undefined, 'Bob']) await ask({ assignee });
	const found = async (where) => values((await given.queue.peek({ where })).resources);
	expect(await found(pending())).toEqual(['a', 'b', 'c']);
	expect(await found(pending({ field: 'assignee', value: 'ann' }))).toEqual(['a']);
	await given.person().requeue(added[0].id);
	await given.person().edit(added[1].id, { status: 'failed' });
	expect([await found(pending()), await given.queue.count(pending())]).toEqual([['c'], 1]);
	expect((await given.look(added[1])).review).toBeUndefined();
});

test('one that expires no longer waits for a review', async () => {
	await given.at(0);
	const { id } = await given.add({ expiresAt: timeAt(10) });
	await ask();
	await given.at(11);
	const expired = await given.look({ id });
	expect([expired.failureKind, expired.review]).toEqual(['expired', undefined]);
});

test('each step is passed with its own decision, also after a later one was rejected', async () => {
	const { id } = await given.add();
	const askBoth = async () => {
		const { run, resource, approved } = await ask({ step: 'clerk' });
		const second = approved && (await run.requestReview(resource, { step: 'boss' }));
		await run.end({ outcome: 'abandoned' });
		return [resource.review, second && second.resource.review];
	};
	const clerk = { decision: 'approved', by: 'Ann', comment: 'Adds up' };
	await askBoth();
	await given.person('Ann').review(id, { decision: 'approved', comment: 'Adds up' });
	await askBoth();
	await given.person('Bob').review(id, { decision: 'rejected' });
	await given.queue.retry(id);
	expect(await askBoth()).toMatchObject([clerk, { decision: null }]);
	await given.person('Bob').review(id, { decision: 'approved' });
	expect(await askBoth()).toMatchObject([clerk, { by: 'Bob', comment: null }]);
});

test('a failed one that is put back with a new value is not shown as approved', async () => {
	const { id } = await given.add();
	await ask();
	await given.person().review(id, { decision: 'approved' });
	const { run, resource } = await ask();
	await run.fail(resource, { reason: 'No such account' });
	await given.person().edit(id, { value: 'edited' });
	await given.queue.retry(id);
	expect((await given.look({ id })).review).toBeUndefined();
});

test('the run that asked passes once it has got the approved resource again by ID', async () => {
	const ref = await given.add();
	const { run } = await ask();
	await given.person().review(ref.id, { decision: 'approved' });
	expect(await run.requestReview(ref)).toMatchObject({ approved: false, repeated: true });
	await run.getById(WORK, ref.id);
	expect(await run.requestReview(ref)).toMatchObject({ approved: true, repeated: false });
});
