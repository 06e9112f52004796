import { z } from 'zod';
import { boundedText } from './fields';
import { queueNameSchema } from './queue';

export const ROLES = ['viewer', 'producer', 'worker', 'reviewer', 'manager'] as const;
export const roleSchema = z.enum(ROLES, `must be one of ${ROLES.join(', ')}`);
export type Role = z.output<typeof roleSchema>;

export const newKeySchema = z.strictObject({
	name: boundedText(128).min(1, 'must not be empty'),
	role: roleSchema,
	queues: z
		.array(queueNameSchema, 'must be a list of queue names')
		.min(1, 'must name at least one queue, or be left out to allow all')
		.max(1000, 'must name at most 1,000 queues')
		.nullable()
		.default(null)
		.describe('The queues that the key is limited to. null is every queue.'),
});
export type NewKey = z.output<typeof newKeySchema>;

export const keyInfoSchema = z.object({
	id: z.string(),
	...newKeySchema.shape,
	createdAt: z.iso.datetime(),
	lastUsedAt: z.iso.datetime().nullable(),
});
export type KeyInfo = z.output<typeof keyInfoSchema>;
