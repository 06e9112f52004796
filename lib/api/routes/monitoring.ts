import { z } from 'zod';
import { countsSchema } from '../../model/queue';
import { route } from '../route';
import { nothing } from '../schemas';
import { visibleQueues } from './queues';

export const monitoringRoutes = {
	counts: route({
		summary: 'The counts of all queues',
		needs: 'read',
		input: nothing,
		output: z.object({ queues: z.array(z.object({ name: z.string(), ...countsSchema.shape })) }),
		handle: async (_, call) => ({
			queues: (await visibleQueues(call)).queues.map(({ name, counts }) => ({ name, ...counts })),
		}),
	}),

	metrics: route({
		summary: 'Metrics for Prometheus',
		needs: 'read',
		input: nothing,
		output: ['text/plain'],
		async handle(_, call) {
			const { renderMetrics } = await import('../metrics');
			const { queues, eventQueues } = await visibleQueues(call);
			return renderMetrics(queues, eventQueues);
		},
	}),
};
