import { z } from 'zod';
import { boundedText, wholeNumber } from './fields';
import { LIMITS } from './limits';

const port = wholeNumber(1, 65_535);
const addresses = z
	.array(z.strictObject({ host: z.string(), port }))
	.min(1, 'must list at least one host');

const key = z
	.string('must be text')
	.trim()
	.min(LIMITS.shortestKey, `must have at least ${LIMITS.shortestKey} characters`)
	.max(1024, 'must have at most 1,024 characters');

const archiveSchema = z.strictObject(
	{
		url: z.string('must be given').regex(/^postgres(ql)?:\/\//, 'must begin with postgres://'),
		/** The certificate that signed that of PostgreSQL. With it, TLS is on. */
		ca: z.string().optional(),
	},
	'must be an object with "url"',
);
export type ArchiveOptions = z.output<typeof archiveSchema>;

const fields = z.strictObject({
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
	/** Encrypts what the namespace stores. Every host needs it from then on. */
	encryptionKey: key.optional(),
	/** The key that `encryptionKey` replaces, until all has been rewritten. */
	previousEncryptionKey: key.optional(),
	/** The PostgreSQL to which finished resources move. */
	archive: archiveSchema.optional(),
	/** How this program appears as author and editor. */
	name: boundedText(128).optional(),
});
export const connectionSchema = fields.refine(
	({ encryptionKey, previousEncryptionKey }) => encryptionKey || !previousEncryptionKey,
	{ path: ['encryptionKey'], error: 'must be given with a previous key' },
);
export type ConnectOptions = z.input<typeof connectionSchema>;
export type EncryptionKeys = Pick<ConnectOptions, 'encryptionKey' | 'previousEncryptionKey'>;
