import { z } from 'zod';
import type { Run } from '../../client/run';
import {
	closedSchema,
	completeSchema,
	failSchema,
	getNextSchema,
	nothingReadySchema,
	postponeSchema,
	progressSchema,
} from '../../model/operations';
import { requestReviewSchema, reviewOutcomeSchema } from '../../model/process';
import { resourceSchema, type NewResource, type Resource } from '../../model/resource';
import { endRunSchema } from '../../model/run';
import { downloadFile } from '../download';
import { closeOwn, notHeld, onOwn } from '../own-resources';
import { confirmHeard, findOwn, newOrGivenRun, renewOwn, startOwn } from '../own-runs';
import { route, type Call } from '../route';
import { idSchema, inQueue, oneResource } from '../schemas';
import { decodeFiles, filePosition, resourceListSchema, waitSchema } from './resources';

const ofRun = z.strictObject({ runId: idSchema });
export const held = oneResource.extend(ofRun.shape);
export const handOff = z
	.array(inQueue.extend({ resources: resourceListSchema }))
	.max(100, 'must name at most 100 queues')
	.default([])
	.describe('Resources to create in the same atomic step.');

/** One that cannot be given back has been taken away, or its run has ended. */
async function giveBack(run: Run, resources: Resource[]): Promise<void> {
	await Promise.allSettled(resources.map((resource) => run.unlock(resource)));
}

export function checkHandOff(
	targets: z.output<typeof handOff>,
	{ rights }: Call,
): Array<{ queue: string; resources: NewResource[] }> {
	return targets.map(({ queue, resources }) => {
		rights.assertSees(queue);
		return { queue, resources: decodeFiles(resources) };
	});
}

export const workRoutes = {
	'work/take': route({
		summary: 'Take ready resources, in a new run or in the one given',
		needs: 'work',
		input: inQueue.extend({
			...getNextSchema.pick({ count: true, tags: true, wholeGroup: true }).shape,
			waitMs: waitSchema.default(0).describe('How long to wait for the first resource.'),
			...newOrGivenRun,
		}),
		output: z.object({
			runId: z.string().nullable().describe('null when no run was given and nothing was ready.'),
			leaseMs: z.int(),
			resources: z.array(resourceSchema),
			nothing: nothingReadySchema.optional(),
		}),
		async handle({ queue, runId, leaseMs: wanted, ...options }, call) {
			const { run, leaseMs } = await (runId ? renewOwn(runId, call) : startOwn(wanted, call));
			let undelivered: Resource[] = [];
			let isKept = Boolean(runId);
			try {
				// The robot cannot renew while it waits for this answer.
				const taking = run.take(queue, { ...options, signal: call.signal });
				const taken = await run.renewDuring(leaseMs, taking);
				undelivered = taken.resources;
				await confirmHeard(run, call);
				isKept ||= undelivered.length > 0;
				undelivered = [];
				return { runId: isKept ? run.id : null, leaseMs, ...taken };
			} finally {
				await (isKept ? giveBack(run, undelivered) : run.end({ outcome: 'abandoned' }));
			}
		},
	}),

	'work/renew': route({
		summary: "Renew a run's lease",
		needs: 'work',
		input: ofRun,
		output: z.object({ leaseMs: z.int() }),
		handle: async ({ runId }, call) => ({ leaseMs: (await renewOwn(runId, call)).leaseMs }),
	}),

	'work/complete': route({
		summary: 'Complete a resource',
		needs: 'work',
		input: held.extend({ result: completeSchema.shape.result, handOff }),
		output: closedSchema,
		async handle({ runId, queue, id, ...options }, call) {
			const handOff = checkHandOff(options.handOff, call);
			const { run } = await renewOwn(runId, call);
			return closeOwn(run, { queue, id }, 'complete', call, (own) =>
				own.complete({ queue, id }, { ...options, handOff, waitMs: 0 }),
			);
		},
	}),

	'work/fail': route({
		summary: 'Fail a resource, for good or with a retry',
		needs: 'work',
		input: held.extend({ ...failSchema.pick({ reason: true, retry: true }).shape, handOff }),
		output: closedSchema,
		async handle({ runId, queue, id, ...options }, call) {
			const handOff = checkHandOff(options.handOff, call);
			const { run } = await renewOwn(runId, call);
			return closeOwn(run, { queue, id }, options.retry ? 'retry' : 'fail', call, (own) =>
				own.fail({ queue, id }, { ...options, handOff, waitMs: 0 }),
			);
		},
	}),

	'work/postpone': route({
		summary: 'Give a resource back until a time, at no cost',
		needs: 'work',
		input: held.extend(postponeSchema.pick({ until: true, delayMs: true, holdBack: true }).shape),
		output: resourceSchema,
		async handle({ runId, until, delayMs, holdBack, ...resource }, call) {
			const { run } = await renewOwn(runId, call);
			const closed = await closeOwn(run, resource, 'postpone', call, async (own) => ({
				resource: await own.postpone(resource, { until, delayMs, holdBack, waitMs: 0 }),
				repeated: false,
				handedOff: [],
			}));
			return closed.resource;
		},
	}),

	'work/unlock': route({
		summary: 'Give a resource back at once, at no cost',
		needs: 'work',
		input: held,
		output: resourceSchema,
		async handle({ runId, ...resource }, call) {
			const { run } = await renewOwn(runId, call);
			return onOwn(run, call, (own) => own.unlock(resource));
		},
	}),

	'work/request-review': route({
		summary: 'Set a resource aside for a person. Once approved at this step, it stays with the run',
		needs: 'work',
		input: held.extend(requestReviewSchema.pick({ note: true, assignee: true, step: true }).shape),
		output: reviewOutcomeSchema,
		async handle({ runId, queue, id, ...request }, call) {
			const { run } = await renewOwn(runId, call);
			let approved = false;
			const { resource, repeated } = await closeOwn(
				run,
				{ queue, id },
				'review',
				call,
				async (own) => {
					const outcome = await own.requestReview({ queue, id }, { ...request, waitMs: 0 });
					approved = outcome.approved;
					return { ...outcome, handedOff: [] };
				},
			);
			return { resource, approved, repeated };
		},
	}),

	'work/progress': route({
		summary: 'Report progress, to be shown in the console',
		needs: 'work',
		input: held.extend(progressSchema.shape),
		output: resourceSchema,
		async handle({ runId, queue, id, ...progress }, call) {
			const { run } = await renewOwn(runId, call);
			return onOwn(run, call, (own) => own.reportProgress({ queue, id }, progress));
		},
	}),

	'work/file': route({
		summary: 'Download a file of a resource that the run has taken',
		needs: 'work',
		input: held.extend({ index: filePosition }),
		output: ['application/octet-stream'],
		async handle({ runId, queue: name, id, index }, call) {
			const queue = (await renewOwn(runId, call)).run.queue(name);
			if ((await queue.holdersOf(id)).takenBy === runId) return downloadFile(queue, id, index);
			throw notHeld();
		},
	}),

	'work/end': route({
		summary: 'End a run. What it has left open goes back, or spends an attempt',
		needs: 'work',
		input: ofRun.extend({
			outcome: z
				.enum(['succeeded', 'failed', 'abandoned'], 'must be succeeded, failed or abandoned')
				.default('succeeded')
				.describe('abandoned gives everything back at no cost.'),
			reason: endRunSchema.shape.reason,
		}),
		output: z.object({ ended: z.boolean().describe('false if it had ended before.') }),
		async handle({ runId, ...ending }, call) {
			const own = await findOwn(runId, call);
			return { ended: (await own?.run.end(ending)) ?? false };
		},
	}),
};
