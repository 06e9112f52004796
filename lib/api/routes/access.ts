import { z } from 'zod';
import { keyInfoSchema, newKeySchema } from '../../model/access';
import { time, wholeNumber } from '../../model/fields';
import { queueNameKey, queueNameSchema } from '../../model/queue';
import { auditEntrySchema, type AuditEntry } from '../../model/resource';
import { identitySchema, type Rights } from '../rights';
import { route } from '../route';
import { idSchema, nothing } from '../schemas';
import { issueKey, signOut } from '../sign-in';

const AUDIT_PAGE = 1000;
/** One call looks at no more entries than this, however few of them the sender may see. */
const AUDIT_MAX_SCANNED = 20_000;

/** The one route that needs no token. app.ts answers it. */
export const signInRoute = {
	summary: 'Trade the admin password or a key for a session token',
	needs: 'nothing',
	input: z.object({ password: z.string() }),
	output: z.object({ token: z.string(), expiresAt: time, identity: identitySchema }),
} as const;

/** An entry about a launch condition can concern several queues. */
const queuesOf = ({ queue, details }: AuditEntry): string[] =>
	queue === null ? [] : ((details.queues as string[] | undefined) ?? [queue]);

function mayRead(rights: Rights, entry: AuditEntry): boolean {
	return entry.action.startsWith('key') ? rights.has('admin') : rights.seesEach(queuesOf(entry));
}

export const accessRoutes = {
	'session/get': route({
		summary: 'Say who is signed in and what they may do',
		needs: 'signIn',
		input: nothing,
		output: identitySchema,
		handle: async (_, { rights }) => rights.identity,
	}),

	'session/end': route({
		summary: 'Sign out',
		needs: 'signIn',
		input: nothing,
		output: nothing,
		async handle(_, { client, host, token }) {
			await signOut(client, host.password, token);
			return {};
		},
	}),

	'keys/list': route({
		summary: 'List the keys',
		needs: 'admin',
		input: nothing,
		output: z.object({ keys: z.array(keyInfoSchema) }),
		handle: async (_, { client }) => ({ keys: await client.access.listKeys() }),
	}),

	'keys/create': route({
		summary: 'Issue a key. Its secret is shown this once',
		needs: 'admin',
		input: newKeySchema,
		output: z.object({ key: keyInfoSchema, secret: z.string() }),
		handle: (settings, { person }) => issueKey(person, settings),
	}),

	'keys/revoke': route({
		summary: 'Revoke a key, and end its sessions',
		needs: 'admin',
		input: z.strictObject({ id: idSchema }),
		output: z.object({ revoked: z.boolean() }),
		handle: async ({ id }, { person }) => ({
			revoked: await person.access.revokeKey(id),
		}),
	}),

	'audit/list': route({
		summary: 'Read the audit log, newest first',
		needs: 'read',
		input: z.strictObject({
			queue: queueNameSchema.optional(),
			limit: wholeNumber(1, AUDIT_PAGE).default(100),
			before: z
				.string()
				.regex(/^[1-9]\d{0,15}-\d{1,15}$/, 'must be the cursor of an earlier page')
				.optional(),
		}),
		output: z.object({ entries: z.array(auditEntrySchema), cursor: z.string().nullable() }),
		async handle({ queue, limit, before }, { client, rights }) {
			const wanted = (entry: AuditEntry): boolean =>
				mayRead(rights, entry) &&
				(queue === undefined || queuesOf(entry).map(queueNameKey).includes(queueNameKey(queue)));
			const entries: AuditEntry[] = [];
			let cursor = before;
			for (let scanned = 0; scanned < AUDIT_MAX_SCANNED; scanned += AUDIT_PAGE) {
				const page = await client.readAudit({ limit: AUDIT_PAGE, before: cursor });
				for (const entry of page.filter(wanted)) {
					if (entries.length === limit) return { entries, cursor: entries[limit - 1].id };
					entries.push({ ...entry, details: rights.mask(entry.details) });
				}
				if (page.length < AUDIT_PAGE) return { entries, cursor: null };
				cursor = page[AUDIT_PAGE - 1].id;
			}
			return { entries, cursor: cursor ?? null };
		},
	}),
};
