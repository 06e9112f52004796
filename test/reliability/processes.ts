import type { Client, NewResource, Resource, Run } from '../../lib';
import { activate } from '../../lib/launch/activate';
import { eventQueueOf } from '../../lib/model/events';

/** Publishes the trigger that listens to Orders and Claims. With no `work` it starts nothing. */
export function listen(client: Client, work?: (run: Run, event: Resource) => Promise<unknown>) {
	return activate(client, {
		workflow: { type: 'workflow', name: 'Alerts', workflowId: 'alerts' },
		label: 'Trigger',
		site: 'n8n',
		settings: {
			mode: 'event',
			events: ['completed', 'failed', 'review', 'overdue'],
			queues: ['Orders', 'Claims'],
			flagsSet: work ? [] : ['Never'],
		},
		start: async ({ runId, resources }) => void (await work!(client.joinRun(runId), resources[0])),
		onError: console.error,
	});
}

export const inLines = (resources: NewResource[]) => [{ queue: 'Lines', resources }];

/**
 * An order that waits for two of its five lines, a claim that waits for a person, and two events
 * that wait for a trigger whose n8n is down.
 */
export async function beginProcesses(client: Client) {
	const ids: Record<string, string> = {};
	for (const name of ['Orders', 'Lines', 'Reports', 'Claims'])
		ids[name] = (await client.createQueue(name, { retryDelayMs: 0 })).id;
	const trigger = await listen(client);
	await trigger.close();
	const events = await client.queue(eventQueueOf(trigger.conditionId)).info();

	const run = await client.startRun();
	const { resource: order } = await run.split(null, {
		parent: { queue: 'Orders', value: 'order' },
		children: inLines([...'abcda'].map((value) => ({ value, reference: value }))),
		next: 'Reports',
	});
	const [first, second] = await run.getNext('Lines', { count: 2 });
	await run.complete(first);
	await run.fail(second, { reason: 'No stock' });

	await client.queue('Claims').create([{ value: 30_000 }, { value: 5 }]);
	const [claim, small] = await run.getNext('Claims', { count: 2 });
	await run.requestReview(claim, { note: 'Over the limit', assignee: 'Ann' });
	await run.complete(small);
	await run.end();
	return { ids, order, claim, small, events, conditionId: trigger.conditionId };
}
