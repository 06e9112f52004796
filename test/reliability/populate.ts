import type { Client } from '../../lib';

const FAR = '2200-01-01T00:00:00Z';
export const PDF = Buffer.from(Array.from({ length: 3000 }, (_, index) => (index * 7) % 256));

/** Puts a resource into every state that the store knows. Each is found by its reference. */
export async function populate(client: Client) {
	await client.createQueue('Rejects');
	await client.createQueue('Payments', { maxAttempts: null, schema: { type: 'object' } });
	await client.createQueue('Paused: {é}', { paused: true, description: 'Stays shut' });
	await client.createQueue('Invoices', {
		retryDelayMs: 3_600_000,
		retentionMs: 100 * 365 * 86_400_000,
		failedQueue: 'Rejects',
	});
	const invoices = client.queue('Invoices');
	await client.queue('Paused: {é}').create([{ value: 'waits' }]);

	const run = await client.startRun();
	const take = async (reference: string, by = run) => {
		await invoices.create([{ value: { reference }, reference, tags: ['setup'] }]);
		return (await by.getNext('Invoices', { tags: ['setup'] }))[0];
	};
	await run.complete(await take('completed'), {
		result: { paid: true },
		handOff: [{ queue: 'Payments', resources: [{ value: { amount: 12 }, reference: 'child' }] }],
	});
	await run.fail(await take('failed'), { reason: 'No such supplier' });
	await run.fail(await take('retrying'), { reason: 'Timed out', retry: true });
	await run.postpone(await take('postponed'), { until: FAR });

	const parked = await client.startRun();
	await take('parked', parked);
	await parked.park({ note: 'approval' });
	const dead = await client.startRun({ renew: false, leaseMs: 5000 });
	await take('abandoned', dead);

	const created = await invoices.create([
		{
			value: { text: '😀\u0000', empty: [], none: {}, id: '12345678901234567890' },
			reference: 'plain',
		},
		{ value: 2, reference: 'urgent', priority: 1_000_000 },
		{ value: 3, reference: 'tagged', tags: ['eu', 'big: "one"'] },
		{ value: 4, reference: 'first of group', group: 'ACME' },
		{ value: 5, reference: 'second of group', group: 'ACME' },
		{ value: 6, reference: 'overdue', dueBy: '2001-01-01T00:00:00Z', expiresAt: FAR },
		{ value: 7, reference: 'date-locked', locks: { write: FAR } },
		{
			value: 8,
			reference: 'file',
			files: [{ fileName: 'a.pdf', mimeType: 'application/pdf', data: PDF }],
		},
		{ value: 9, reference: 'modified' },
		{ value: 10, reference: 'locked by a person' },
	]);
	const [modified, locked] = created.slice(-2);
	await run.modify({ queue: 'Invoices', id: modified.id }, { value: 'checkpoint' });
	await client
		.asPerson('Clerk')
		.queue('Invoices')
		.edit(locked.id, { locks: { read: true } });
	// A filter of several tags makes an index of its own.
	await run.unlock((await run.getNext('Invoices', { tags: { all: ['eu'], none: ['us'] } }))[0]);
	await run.end();
}
