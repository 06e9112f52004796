import { z } from 'zod';
import { resourceNotFound } from '../../model/errors';
import { wholeNumber } from '../../model/fields';
import { formatCount, LIMITS } from '../../model/limits';
import { editSchema, peekSchema, requeueSchema, seenSchema } from '../../model/operations';
import { explainIssue } from '../../model/parse';
import {
	createdSchema,
	historyEntrySchema,
	resourceSchema,
	type NewResource,
} from '../../model/resource';
import { downloadFile } from '../download';
import { route } from '../route';
import { inQueue, oneResource, postedResourceSchema } from '../schemas';

const { where, offset, after, sortBy, reverse } = peekSchema.shape;
const cursor = z.string().nullable().describe('Pass it as `after` to go on. null is the end.');
const notCompared = z
	.int()
	.optional()
	.describe(
		'How many are left out because a field could not be compared, or can be read in two ways.',
	);
const maxScanned = (usual: number): z.ZodDefault<z.ZodInt> =>
	wholeNumber(1, 1_000_000)
		.default(usual)
		.describe('Stop after looking at about this many resources, and return a cursor.');

/** Proxies commonly cut a request that is silent for a minute. */
export const waitSchema = wholeNumber(0, 55_000);
export const filePosition = wholeNumber(0, LIMITS.files - 1).default(0);

/** Its entries are checked one by one, so that a long list of bad ones is refused at the first. */
export const resourceListSchema = z
	.array(
		z.unknown().meta({ allOf: [{ $ref: '#/components/schemas/NewResource' }] }),
		'must be a list, such as [{ "value": 1 }]',
	)
	.max(
		LIMITS.importResources,
		`must hold at most ${formatCount(LIMITS.importResources)} resources`,
	) as unknown as z.ZodType<unknown[], Array<z.input<typeof postedResourceSchema>>>;

/** Turns Base64 into bytes. The library checks all the rest. */
export function decodeFiles(resources: unknown[]): NewResource[] {
	return resources.map((resource, index) => {
		if (!(resource as NewResource | null)?.files) return resource as NewResource;
		const checked = postedResourceSchema.safeParse(resource);
		if (checked.success) return checked.data;
		throw explainIssue(checked.error.issues[0], resource).at(index);
	});
}

export const resourceRoutes = {
	'resources/add': route({
		summary: 'Add resources. If one is invalid, none is added',
		needs: 'add',
		input: inQueue.extend({ resources: resourceListSchema }),
		output: z.object({
			added: z.int(),
			replaced: z.int().optional(),
			duplicates: z.int(),
			resources: z.array(createdSchema),
		}),
		async handle({ queue, resources }, { client }) {
			const outcomes = await client.queue(queue).create(decodeFiles(resources));
			const added = outcomes.filter(({ created }) => created).length;
			const replaced = outcomes.filter((outcome) => outcome.replaced).length;
			const duplicates = outcomes.length - added - replaced;
			return { added, replaced: replaced || undefined, duplicates, resources: outcomes };
		},
	}),

	'resources/wait': route({
		summary: 'Wait for a resource to finish. A key that cannot read waits only for what it added',
		needs: 'add',
		input: oneResource.extend({ timeoutMs: waitSchema.default(30_000) }),
		output: resourceSchema,
		async handle({ queue: name, id, timeoutMs }, { client, rights, signal, confirmAccess }) {
			const queue = client.queue(name);
			if (!rights.has('read')) {
				const resource = await queue.peekById(id);
				if (!resource || !rights.isAuthorOf(resource)) throw resourceNotFound({ queue: name, id });
			}
			return queue.waitForResult(id, { timeoutMs, signal }).finally(confirmAccess);
		},
	}),

	'resources/list': route({
		summary: 'List or search resources of any status, in queue order or sorted',
		needs: 'read',
		input: inQueue.extend({
			where,
			limit: wholeNumber(1, 1000).default(50),
			offset,
			after,
			sortBy,
			reverse,
			maxScanned: maxScanned(20_000),
		}),
		output: z.object({ resources: z.array(resourceSchema), cursor, scanned: z.int(), notCompared }),
		handle: ({ queue, ...search }, { person, signal }) =>
			person.queue(queue).peek({ ...search, includeFinished: true, signal }),
	}),

	'resources/count': route({
		summary: 'Count the matches, of any status',
		needs: 'read',
		input: inQueue.extend({ where }),
		output: z.object({ count: z.int(), notCompared }),
		handle: (input, { person }) => person.queue(input.queue).tally(input.where),
	}),

	'resources/get': route({
		summary: 'Get a resource with its history',
		needs: 'read',
		input: oneResource,
		output: z.object({
			resource: resourceSchema,
			history: z.array(historyEntrySchema),
			parentQueue: z
				.string()
				.optional()
				.describe('The queue of `parentId`, if the key may use it.'),
		}),
		async handle({ queue: name, id }, { person, rights }) {
			const queue = person.queue(name);
			const resource = await queue.peekById(id);
			if (!resource) throw resourceNotFound({ queue: name, id });
			const ofParent = resource.parentId && (await person.queueNameOf(resource.parentId));
			const parentQueue = ofParent && rights.sees(ofParent) ? ofParent : undefined;
			return { resource, history: await queue.history(id), parentQueue };
		},
	}),

	'resources/edit': route({
		summary: 'Change a resource. A new value, status or lock takes it from any run that has it',
		needs: 'manage',
		input: oneResource.extend(editSchema.shape),
		output: resourceSchema,
		handle: ({ queue, id, ...changes }, { person }) => person.queue(queue).edit(id, changes),
	}),

	'resources/requeue': route({
		summary: 'Put a resource back in the queue, new and unlocked',
		needs: 'manage',
		input: oneResource.extend(requeueSchema.shape),
		output: resourceSchema,
		handle: ({ queue, id, ...options }, { person }) => person.queue(queue).requeue(id, options),
	}),

	'resources/release': route({
		summary: 'Lift both locks, taking the resource from any run that has it',
		needs: 'manage',
		input: oneResource.extend(seenSchema.shape),
		output: resourceSchema,
		handle: ({ queue, id, ...seen }, { person }) => person.queue(queue).release(id, seen),
	}),

	'resources/delete': route({
		summary: 'Delete a resource. One in the hands of a live run must be released first',
		needs: 'manage',
		input: oneResource.extend(seenSchema.shape),
		output: z.object({ deleted: z.boolean() }),
		handle: async ({ queue, id, ...seen }, { person }) => ({
			deleted: await person.queue(queue).delete(id, { ...seen, waitMs: 0 }),
		}),
	}),

	'resources/bulk': route({
		summary: 'Requeue, release or delete all matches, one step per call',
		needs: 'manage',
		input: inQueue.extend({
			action: z.enum(['requeue', 'release', 'delete'], 'must be requeue, release or delete'),
			// No default: to forget the filter must not be to delete everything.
			where: where.unwrap(),
			after,
			maxScanned: maxScanned(5000),
			clearNotBefore: requeueSchema.shape.clearNotBefore
				.unwrap()
				.optional()
				.describe('With requeue: also remove Not Before dates.'),
		}),
		output: z.object({
			done: z.int(),
			skipped: z.int(),
			needless: z.int().describe('Were in the queue already, or had no lock to release.'),
			scanned: z.int(),
			cursor,
			notCompared,
		}),
		handle: ({ queue, action, where, ...step }, { person, signal }) =>
			person.queue(queue)[`${action}Where`](where, { ...step, waitMs: 0, signal }),
	}),

	'resources/file': route({
		summary: "Download one of a resource's files",
		needs: 'read',
		input: oneResource.extend({ index: filePosition }),
		output: ['application/octet-stream'],
		handle: ({ queue, id, index }, { person }) => downloadFile(person.queue(queue), id, index),
	}),

	'resources/export': route({
		summary: 'Download all matches as CSV or JSON',
		needs: 'read',
		input: inQueue.extend({
			format: z.enum(['csv', 'json'], 'must be csv or json'),
			separator: z
				.enum([',', ';'], 'must be a comma or a semicolon')
				.optional()
				.describe('For CSV. With semicolons, numbers get a decimal comma.'),
			where,
		}),
		output: ['text/csv', 'application/json'],
		async handle(input, { person, rights }) {
			const { exportResources } = await import('../export');
			return exportResources(
				person.queue(input.queue),
				rights,
				input.where,
				input.format,
				input.separator,
			);
		},
	}),
};
