// Any workflow can use any name, so slots are only for keys that are not limited to some queues.
import { z } from 'zod';
import {
	acquiredSchema,
	acquireSchema,
	releasedSchema,
	slotInfoSchema,
	slotNameSchema,
} from '../../model/slots';
import { confirmHeard, newOrGivenRun, renewOwn, startOwn } from '../own-runs';
import { route } from '../route';
import { idSchema, nothing } from '../schemas';
import { waitSchema } from './resources';

const heldSlot = z.strictObject({ name: slotNameSchema, runId: idSchema });

export const slotRoutes = {
	'slots/acquire': route({
		summary: 'Get a slot of a name, in a new run or in the one given. A timeout is a refusal',
		needs: 'work',
		input: acquireSchema.pick({ name: true, slots: true }).extend({
			waitMs: waitSchema.default(0).describe('How long to wait in line.'),
			...newOrGivenRun,
		}),
		output: acquiredSchema.extend({ runId: z.string(), leaseMs: z.int() }),
		async handle({ name, runId, leaseMs: wanted, ...options }, call) {
			call.rights.assertSeesAll();
			const { run, leaseMs } = await (runId ? renewOwn(runId, call) : startOwn(wanted, call));
			let isNew = false;
			try {
				// The robot cannot renew while it waits for this answer.
				const acquiring = run.acquire(name, { ...options, signal: call.signal });
				const { repeated } = await run.renewDuring(leaseMs, acquiring);
				isNew = !repeated;
				await confirmHeard(run, call);
				return { runId: run.id, leaseMs, repeated };
			} catch (error) {
				if (!runId) await run.end({ outcome: 'abandoned' });
				else if (isNew) await run.release(name);
				throw error;
			}
		},
	}),

	'slots/release': route({
		summary: "Give back a run's slot. The run goes on until work/end",
		needs: 'work',
		input: heldSlot,
		output: releasedSchema,
		async handle({ name, runId }, call) {
			call.rights.assertSeesAll();
			return (await renewOwn(runId, call)).run.release(name);
		},
	}),

	'slots/list': route({
		summary: 'List who holds and awaits each name',
		needs: 'read',
		input: nothing,
		output: z.object({ slots: z.array(slotInfoSchema) }),
		handle: async (_, { client, rights }) => ({
			slots: rights.limited ? [] : await client.listSlots(),
		}),
	}),

	'slots/free': route({
		summary: 'Free a slot, by ending the run that holds it',
		needs: 'manage',
		input: heldSlot,
		output: z.object({ freed: z.boolean().describe('false: that run no longer held it.') }),
		async handle({ name, runId }, { person, rights }) {
			rights.assertSeesAll();
			return { freed: await person.freeSlot(name, runId) };
		},
	}),
};
