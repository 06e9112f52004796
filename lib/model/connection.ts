import { z } from 'zod';
import { boundedText, wholeNumber } from './fields';

const port = wholeNumber(1, 65_535);
const addresses = z
	.array(z.strictObject({ host: z.string(), port }))
	.min(1, 'must list at least one host');

export const connectionSchema = z.strictObject({
	/** redis:// or valkey://, with an s for TLS. Fields given beside it win over its parts. */
	url: z.string().optional(),
	host: z.string().optional(),
	port: port.optional(),
	username: z.string().optional(),
	password: z.string().optional(),
	database: wholeNumber(0, 1_000_000).optional(),
	tls: z
		.union([
			z.boolean(),
			z.strictObject({ ca: z.string().optional(), servername: z.string().optional() }),
		])
		.optional(),
	sentinel: z
		.strictObject({
			name: z.string().min(1, 'must not be empty'),
			hosts: addresses,
			username: z.string().optional(),
			password: z.string().optional(),
		})
		.optional(),
	cluster: z.strictObject({ hosts: addresses }).optional(),
	/** Keeps separate installations apart on one Redis. */
	namespace: boundedText(128).optional(),
	/** Adds resources even if a crash or a failover of Redis would lose them. */
	acceptDataLoss: z.boolean().optional(),
	/** How this program appears as author and editor. */
	name: boundedText(128).optional(),
});
export type ConnectOptions = z.input<typeof connectionSchema>;
