import { z } from 'zod';
import { QueueError, quote } from '../../model/errors';
import type { QueueInfo } from '../../model/queue';
import {
	queueInfoSchema,
	queueNameKey,
	queueSettingsSchema,
	queueStatisticsSchema,
	statisticsSchema,
} from '../../model/queue';
import { forecastFinish, forecastSchema } from '../forecast';
import { route, type Call } from '../route';
import { inQueue, nothing } from '../schemas';
import { conditionsByQueue } from './launch';

const queueRowSchema = queueInfoSchema
	.extend({
		launchConditions: z.array(z.string()).describe('The IDs of the conditions that use the queue.'),
	})
	.meta({ id: 'Queue' });
type QueueRow = z.output<typeof queueRowSchema>;

const listedQueueSchema = queueRowSchema.extend({
	failuresFrom: z
		.array(z.string().nullable())
		.describe('The queues that copy their failures here. One null stands for any out of reach.'),
});

const withSettings = inQueue.extend(queueSettingsSchema.shape);

type Visible = Record<'queues' | 'eventQueues', QueueInfo[]>;

function visibleAmong(all: QueueInfo[], { rights }: Call): Visible {
	const seen = all.filter(({ name }) => rights.sees(name));
	return {
		queues: seen.filter(({ droppedEvents }) => droppedEvents === null),
		eventQueues: seen.filter(({ droppedEvents }) => droppedEvents !== null),
	};
}

export async function visibleQueues(call: Call): Promise<Visible> {
	return visibleAmong(await call.client.listQueues(), call);
}

async function toRows(queues: QueueInfo[], call: Call): Promise<QueueRow[]> {
	const conditions = await conditionsByQueue(call);
	return queues.map((queue) => ({
		...call.rights.mask(queue),
		launchConditions: conditions.get(queueNameKey(queue.name)) ?? [],
	}));
}

/** By the receiver's name key. A limited key learns neither the names nor the number of other queues. */
function sendersOfFailures(all: QueueInfo[], { rights }: Call): Map<string, Set<string | null>> {
	const senders = new Map<string, Set<string | null>>();
	for (const { name, failedQueue } of all) {
		if (failedQueue === null) continue;
		const key = queueNameKey(failedQueue);
		senders.set(key, (senders.get(key) ?? new Set()).add(rights.sees(name) ? name : null));
	}
	return senders;
}

export const queueRoutes = {
	'queues/list': route({
		summary: 'List the queues with their settings and counts',
		needs: 'read',
		input: nothing,
		output: z.object({
			queues: z.array(listedQueueSchema),
			eventQueues: z.array(queueInfoSchema).describe("Those in which triggers' events wait."),
		}),
		async handle(_, call) {
			const all = await call.client.listQueues();
			const senders = sendersOfFailures(all, call);
			const { queues, eventQueues } = visibleAmong(all, call);
			const rows = await toRows(queues, call);
			return {
				queues: rows.map((row) => ({
					...row,
					failuresFrom: [...(senders.get(queueNameKey(row.name)) ?? [])],
				})),
				eventQueues,
			};
		},
	}),

	'queues/get': route({
		summary: 'Get one queue',
		needs: 'read',
		input: inQueue,
		output: queueRowSchema,
		handle: async ({ queue }, call) =>
			(await toRows([await call.client.queue(queue).info()], call))[0],
	}),

	'queues/create': route({
		summary: 'Create a queue. A name in use is a conflict',
		needs: 'manage',
		input: withSettings,
		output: queueInfoSchema,
		async handle({ queue, ...settings }, { person, rights }) {
			if (settings.failedQueue) rights.assertSees(settings.failedQueue);
			const { created, ...info } = await person.createQueue(queue, settings);
			if (created) return info;
			throw new QueueError(
				'conflict',
				`A queue named ${quote(info.name)} already exists`,
				'Choose another name.',
			);
		},
	}),

	'queues/update': route({
		summary: 'Change the settings that are given, such as paused',
		needs: 'manage',
		input: withSettings,
		output: queueInfoSchema,
		async handle({ queue: name, ...settings }, { person, rights }) {
			const queue = person.queue(name);
			if (settings.failedQueue) rights.assertSees(settings.failedQueue);
			if (rights.limited && settings.failedQueue !== undefined) {
				const { failedQueue: current } = await queue.info();
				if (current !== null && !rights.sees(current)) {
					// This key was shown null, so to send null back is to change nothing.
					if (settings.failedQueue === null) delete settings.failedQueue;
					else rights.assertSeesAll();
				}
			}
			return rights.mask(await queue.update(settings));
		},
	}),

	'queues/resume': route({
		summary: 'End a pause, whether a person or a Postpone has made it',
		needs: 'manage',
		input: inQueue,
		output: queueInfoSchema,
		handle: async ({ queue }, { person, rights }) =>
			rights.mask(await person.queue(queue).resume()),
	}),

	'queues/delete': route({
		summary: 'Delete a queue with all its resources',
		needs: 'manage',
		input: inQueue,
		output: queueInfoSchema,
		handle: async ({ queue }, { person, rights }) =>
			rights.mask(await person.queue(queue).deleteQueue()),
	}),

	'queues/statistics': route({
		summary: 'Throughput, backlog, handling time, failure reasons and the finish forecast',
		needs: 'read',
		input: inQueue.extend(statisticsSchema.shape),
		output: queueStatisticsSchema.extend({ forecast: forecastSchema }),
		async handle({ queue: name, ...period }, { client }) {
			const queue = client.queue(name);
			const [info, statistics, recent] = await Promise.all([
				queue.info(),
				queue.statistics(period),
				queue.statistics({ stepMinutes: 1, steps: 15 }),
			]);
			return { ...statistics, forecast: forecastFinish(info, recent, Date.now()) };
		},
	}),
};
