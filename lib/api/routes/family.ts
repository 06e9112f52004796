import { z } from 'zod';
import type { Run } from '../../client/run';
import type { RunBase } from '../../client/run-base';
import { resourceNotFound } from '../../model/errors';
import { isParent } from '../../model/family';
import { wholeNumber } from '../../model/fields';
import {
	childPageSchema,
	childrenSchema,
	newParentSchema,
	splitOutcomeSchema,
	splitSchema,
	type SplitInput,
} from '../../model/process';
import {
	createdSchema,
	resourceSchema,
	statusSchema,
	type ResourceRef,
} from '../../model/resource';
import { notHeld, withheld } from '../own-resources';
import { renewOwn } from '../own-runs';
import { route, type Call } from '../route';
import { inQueue, oneResource, postedResourceSchema } from '../schemas';
import { checkHandOff, handOff, held } from './work';

const splitting = z.strictObject({
	children: handOff.describe('The children, by queue. With none, the parent ends at once.'),
	...splitSchema.pick({ next: true, failFast: true }).shape,
});

function checkSplit(
	{ children, next, failFast }: z.output<typeof splitting>,
	call: Call,
): SplitInput {
	if (next) call.rights.assertSees(next);
	return { children: checkHandOff(children, call), next, failFast, waitMs: 0 };
}

/**
 * A key that may not read splits only what its run holds, or repeats a Split of its own. That is
 * settled first, because Split's refusals tell of the resource's value and group.
 */
async function splitterOf(
	run: Run,
	{ queue: name, id }: ResourceRef,
	call: Call,
): Promise<RunBase> {
	if (call.rights.has('read')) return run;
	const queue = run.queue(name);
	const resource = await queue.peekById(id);
	if (resource?.takenBy === run.id) return run.takenOnly();
	const history = resource && isParent(resource) ? await queue.history(id) : [];
	const split = history.findLast(({ event }) => event === 'split');
	if (split && call.rights.is(split.actor)) return run;
	throw notHeld();
}

export const familyRoutes = {
	'work/split': route({
		summary: 'Make children, and set the resource aside until they are finished',
		needs: 'work',
		input: held.extend(splitting.shape),
		output: splitOutcomeSchema.omit({ duplicate: true }),
		async handle({ runId, queue, id, ...given }, call) {
			const options = checkSplit(given, call);
			const { run, leaseMs } = await renewOwn(runId, call);
			const splitter = await splitterOf(run, { queue, id }, call);
			const outcome = await run.renewDuring(leaseMs, splitter.split({ queue, id }, options));
			const { resource, repeated } = outcome;
			// A person may have changed it since.
			const isShown = !repeated || call.rights.has('read');
			return { resource: isShown ? resource : withheld(resource), repeated };
		},
	}),

	'resources/add-parent': route({
		summary: 'Add a parent with its children. If one is invalid, nothing is added',
		needs: 'add',
		input: inQueue.extend({
			parent: newParentSchema
				.omit({ queue: true })
				.extend({ files: postedResourceSchema.shape.files }),
			...splitting.shape,
		}),
		output: createdSchema.pick({ id: true, created: true }),
		async handle({ queue, parent, ...given }, call) {
			const options = { ...checkSplit(given, call), parent: { ...parent, queue } };
			const run = await call.client.startRun();
			try {
				const { resource, duplicate } = await run.split(null, options);
				return { id: resource.id, created: !duplicate };
			} finally {
				// It holds nothing, so its lease can end it just as well.
				await run.end().catch(() => undefined);
			}
		},
	}),

	'resources/children': route({
		summary: "List the children of a parent, or of a follow-up's parent",
		needs: 'read',
		input: oneResource.extend({
			status: statusSchema.optional(),
			limit: wholeNumber(1, 1000).default(50),
			after: childrenSchema.shape.after,
		}),
		output: childPageSchema.extend({
			children: resourceSchema.shape.children,
			partial: z.boolean().describe('Children in queues that this key may not use are left out.'),
		}),
		async handle({ queue: name, id, status, ...paging }, { person, rights, signal }) {
			const queue = person.queue(name);
			const resource = await queue.peekById(id);
			if (!resource) throw resourceNotFound({ queue: name, id });
			const { children } = rights.maskResource(resource);
			const where = { conditions: status ? [{ field: 'status' as const, value: status }] : [] };
			const page = await queue.children(id, { ...paging, where, queues: children?.queues, signal });
			const partial = children?.queues.length !== resource.children?.queues.length;
			return { ...page, children, partial };
		},
	}),
};
