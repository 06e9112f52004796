import type { Client } from '../../lib/client/client';
import type { Actor } from '../../lib/model/actor';

const SUPPLIERS: Array<[name: string, tags: string[]]> = [
	['Alder Paper Mill', ['eu']],
	['Bluefin Freight', ['us', 'freight']],
	['Copperleaf Tools', ['uk']],
	['Dunmore Packaging', ['eu', 'credit']],
	['Elmstead Catering', ['uk']],
	['Foxglove Print', ['eu', 'paper', 'scan']],
	['Greywater Energy', ['us']],
];
const REASONS = ['No purchase order', 'The ERP timed out', 'Unknown VAT number'];

const workflow = (name: string, execution: number): Actor => ({
	type: 'workflow',
	name,
	workflowId: 'invoices',
	executionId: String(execution),
	instanceUrl: 'http://localhost:5678',
});

/** Fills the queue "Invoices" with made-up invoices in every state. */
export async function fillInvoices(client: Client): Promise<void> {
	await client.createQueue('Invoices', {
		description: 'Supplier invoices to check and book',
		retryDelayMs: 600_000,
	});
	const invoices = Array.from({ length: 240 }, (_, index) => {
		const [supplier, tags] = SUPPLIERS[index % SUPPLIERS.length];
		return {
			reference: `INV-${20_481 + index}`,
			priority: index < 3 ? 10 : index < 10 ? 5 : 0,
			tags,
			value: { supplier, amount: (((index + 3) * 73_919) % 480_000) / 100, currency: 'EUR' },
		};
	});
	const inbox = client.as(workflow('Inbox', 7301)).queue('Invoices');
	const created = await inbox.create(invoices);

	for (const index of created.slice(0, 170).keys()) {
		const run = await client.as(workflow('Booking', 7302 + index)).startRun();
		const [invoice] = await run.getNext('Invoices');
		if (index === 4 || index === 6) {
			const progress =
				index === 4 ? { text: 'Posting', percent: 80 } : { text: 'Matching', percent: 35 };
			await run.reportProgress(invoice, progress);
			continue;
		}
		if (index % 23 === 2 || index === 7) {
			await run.fail(invoice, { reason: REASONS[index % 3], retry: index === 7 });
		} else {
			await run.complete(invoice, { result: { booking: `B-${5120 + index}` } });
		}
		await run.end();
	}
	const person = client.asPerson('Accounts').queue('Invoices');
	await person.edit(created[8].id, { status: 'new', locks: { write: Date.now() + 86_400_000 } });
}
