import { z } from 'zod';

const problem = z.string().nullable();

export const storageSchema = z
	.object({
		archive: z.object({
			inUse: z.boolean().describe('Finished resources of the namespace move to an archive.'),
			isSet: z.boolean().describe('This host has the settings of one.'),
			isReadable: z.boolean().describe('This host can read it now.'),
			problem: problem.describe('Why this host cannot use it, or why moving has last failed.'),
		}),
		encryption: z.object({
			inUse: z.boolean(),
			rewriting: z
				.object({ done: z.int(), total: z.int() })
				.nullable()
				.describe('While resources are being put under a new key. `done` is an estimate.'),
			problem: problem.describe(
				'What is wrong with this host’s key, or why rewriting has last failed.',
			),
		}),
	})
	.meta({ id: 'Storage' });
export type Storage = z.output<typeof storageSchema>;
