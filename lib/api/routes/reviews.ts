// A reviewer's key reaches nothing but these routes, and through them only what waits for a review.
import { z } from 'zod';
import { hasCode, quote } from '../../model/errors';
import { wholeNumber } from '../../model/fields';
import type { ConditionInput } from '../../model/filter';
import { reviewSchema } from '../../model/process';
import type { QueueInfo } from '../../model/queue';
import { resourceSchema, type Resource, type ResourceRef } from '../../model/resource';
import { downloadFile } from '../download';
import { ApiError } from '../errors';
import { route, type Call } from '../route';
import { oneResource } from '../schemas';
import { visibleQueues } from './queues';
import { filePosition } from './resources';

const listedSchema = resourceSchema
	.pick({ id: true, queue: true, reference: true, dueBy: true, expiresAt: true, review: true })
	.required();
const wholeSchema = listedSchema.extend(
	resourceSchema.pick({ value: true, files: true, version: true }).shape,
);

const numberOf = ({ id }: QueueInfo): number => Number(id.slice(1));

/** The answer is the same for a resource that was never sent for review, and for none. */
async function findWaiting({ queue, id }: ResourceRef, { person }: Call): Promise<Resource> {
	const resource = await person
		.queue(queue)
		.peekById(id)
		.catch((error: unknown) => {
			if (!hasCode(error, 'queueNotFound')) throw error;
		});
	const fix = 'Load the reviews again.';
	if (!resource?.review) throw new ApiError('notFound', 'There is no such review', fix);
	const { decision, by } = resource.review;
	if (decision === null) return resource;
	const problem = `Resource ${resource.id} has already been ${decision} by ${quote(by ?? '')}`;
	throw new ApiError('conflict', problem, fix);
}

export const reviewRoutes = {
	'reviews/list': route({
		summary: 'List what waits for a review, queue by queue, in queue order',
		needs: 'review',
		input: z.strictObject({
			mine: z
				.boolean('must be true or false')
				.default(false)
				.describe("Only those whose assignee is the sender's name."),
			limit: wholeNumber(0, 1000).default(50),
			after: z
				.string()
				.regex(/^\d{1,16}:(-?\d{1,16})?$/, 'must be the cursor of an earlier page')
				.optional(),
		}),
		output: z.object({
			reviews: z.array(listedSchema),
			waiting: z.int().describe('How many wait in all, for whichever assignee.'),
			cursor: z.string().nullable().describe('Pass it as `after` to go on. null is the end.'),
		}),
		async handle({ mine, limit, after = '0:' }, call) {
			const visible = await visibleQueues(call);
			const queues = visible.queues.filter(({ counts }) => counts.inReview > 0);
			const conditions: ConditionInput[] = [{ field: 'review', value: 'pending' }];
			if (mine) conditions.push({ field: 'assignee', value: call.rights.identity.name });
			const [from, rank] = after.split(':');
			const reviews: Array<z.output<typeof listedSchema>> = [];
			let cursor: string | null = null;
			for (const queue of queues.toSorted((a, b) => numberOf(a) - numberOf(b))) {
				const number = numberOf(queue);
				if (number < Number(from)) continue;
				const start = number === Number(from) ? rank : '';
				if (reviews.length === limit) {
					cursor ??= `${number}:${start}`;
					break;
				}
				const page = await call.person.queue(queue.name).peek({
					where: { conditions },
					limit: limit - reviews.length,
					after: start || undefined,
					signal: call.signal,
				});
				reviews.push(...page.resources.map((resource) => listedSchema.parse(resource)));
				cursor = page.cursor && `${number}:${page.cursor}`;
			}
			await call.confirmAccess();
			const waiting = queues.reduce((sum, { counts }) => sum + counts.inReview, 0);
			return { reviews, waiting, cursor };
		},
	}),

	'reviews/get': route({
		summary: 'Get one that waits for a review, with its value and the list of its files',
		needs: 'review',
		input: oneResource,
		output: wholeSchema,
		handle: async (ref, call) =>
			wholeSchema.parse(await findWaiting(ref, call).finally(call.confirmAccess)),
	}),

	'reviews/file': route({
		summary: 'Download a file of one that waits for a review',
		needs: 'review',
		input: oneResource.extend({ index: filePosition }),
		output: ['application/octet-stream'],
		async handle({ index, ...ref }, call) {
			await findWaiting(ref, call);
			return downloadFile(call.person.queue(ref.queue), ref.id, index);
		},
	}),

	'reviews/decide': route({
		summary: 'Approve or reject, with a corrected value if need be. The first decision stands',
		needs: 'review',
		input: oneResource.extend(reviewSchema.shape),
		output: wholeSchema,
		async handle({ queue, id, ...decision }, call) {
			await findWaiting({ queue, id }, call);
			return wholeSchema.parse(await call.person.queue(queue).review(id, decision));
		},
	}),
};
