import { z } from 'zod';
import { percentDone } from '../../model/limits';
import { countsSchema } from '../../model/queue';
import { storageSchema, type Storage } from '../../model/storage';
import { route, type Call } from '../route';
import { nothing } from '../schemas';
import { visibleQueues } from './queues';

/** A limited key does not learn how many resources other queues have, so it gets hundredths. */
async function storageFor({ client, rights }: Call): Promise<Storage> {
	const storage = await client.storage();
	const { rewriting } = storage.encryption;
	if (rewriting && rights.limited)
		storage.encryption.rewriting = { done: percentDone(rewriting), total: 100 };
	return storage;
}

export const monitoringRoutes = {
	'storage/get': route({
		summary: 'How the archive and the encryption stand',
		needs: 'read',
		input: nothing,
		output: storageSchema,
		handle: (_, call) => storageFor(call),
	}),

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
			return renderMetrics(queues, eventQueues, await storageFor(call));
		},
	}),
};
