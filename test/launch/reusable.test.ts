import { useWorld, world } from './support';

useWorld();

test('a trigger on a reusable queue is refused, or says why it idles', async () => {
	await world.queue('Logins', 1, { reusable: true });
	await expect(world.trigger('Strict', { queues: ['Logins'] }, { strict: true })).rejects.toThrow(
		'borrow from this one with Get Next',
	);
	const trigger = await world.trigger('Published before', { queues: ['Logins'] });
	expect((await world.reaches(trigger, 'queueReusable')).sentence).toContain('is reusable');
	expect(trigger.executions).toEqual([]);
	await world.client.queue('Logins').update({ reusable: false });
	await trigger.nth(1);
});

test('what a signal run borrows counts toward neither its rate limit nor its tally', async () => {
	await Promise.all([world.queue('Work', 3), world.queue('Logins', 2, { reusable: true })]);
	const rateLimit = { count: 2, periodMs: 3_600_000 };
	const trigger = await world.trigger('Drain', { queues: ['Work'], mode: 'signal', rateLimit });
	const { run } = await trigger.nth(1);
	expect(await run.getNext('Logins')).toHaveLength(1);
	expect(await run.getNext('Work', { count: 3 })).toHaveLength(2);
	expect(await run.getNext('Logins')).toHaveLength(1);
	expect(await run.info()).toMatchObject({ taken: 2 });
});

test('the logins of failed runs are no sign of an outage', async () => {
	const work = await world.queue('Work', 3, { maxAttempts: 1 });
	await world.queue('Logins', 5, { reusable: true });
	const trigger = await world.trigger('Book', { queues: ['Work'] });
	for (const count of [1, 2, 3]) {
		const { run } = await trigger.nth(count);
		expect(await run.getNext('Logins', { count: 5 })).toHaveLength(5);
		await run.end({ outcome: 'failed' });
	}
	await world.reaches(trigger, 'noWork');
	expect(await work.counts()).toMatchObject({ failed: 3 });
});
