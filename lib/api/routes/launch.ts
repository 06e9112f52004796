import { z } from 'zod';
import { Launches } from '../../launch';
import type { Actor } from '../../model/actor';
import { quote } from '../../model/errors';
import { launchNameSchema } from '../../model/launch';
import {
	blackoutSchema,
	expectedSchema,
	flagInfoSchema,
	flagSchema,
	poolInfoSchema,
	poolSchema,
	runHistorySchema,
	stopSchema,
} from '../../model/launch-controls';
import {
	launchConditionStatusSchema,
	runRecordSchema,
	type LaunchConditionStatus,
} from '../../model/launch-status';
import { queueNameKey, queueNameSchema } from '../../model/queue';
import { ApiError } from '../errors';
import { route, type Call } from '../route';
import { idSchema, inQueue, nothing } from '../schemas';
import { starterWorkflow } from '../starter-workflow';

const guarded = { expected: expectedSchema };
const named = z.strictObject({ name: launchNameSchema });
const deletedSchema = z.object({ deleted: z.boolean() });

/** A limited key sees a condition only if it sees every queue that the condition names. */
async function visibleConditions({ client, rights }: Call): Promise<LaunchConditionStatus[]> {
	const all = await new Launches(client).listConditions();
	if (!rights.limited) return all;
	return all.filter(({ queues }) => rights.seesEach(queues)).map(withoutRival);
}

/** The usual sentence says whose turn it is. */
function withoutRival(condition: LaunchConditionStatus): LaunchConditionStatus {
	if (condition.state !== 'exclusion') return condition;
	const group = quote(condition.settings.exclusionGroup ?? '');
	return {
		...condition,
		sentence: `It waits for another workflow of the exclusion group ${group}.`,
	};
}

/** The IDs of the conditions that use each queue, by the queue's name key. */
export async function conditionsByQueue(call: Call): Promise<Map<string, string[]>> {
	const byQueue = new Map<string, string[]>();
	for (const { id, queues } of await visibleConditions(call)) {
		for (const key of queues.map(queueNameKey)) byQueue.set(key, [...(byQueue.get(key) ?? []), id]);
	}
	return byQueue;
}

async function findCondition(id: string, call: Call): Promise<LaunchConditionStatus> {
	const condition = (await visibleConditions(call)).find((each) => each.id === id);
	if (condition) return condition;
	throw new ApiError(
		'conditionNotFound',
		'There is no such launch condition',
		'Check that its workflow is still published.',
	);
}

/** For a limited key, only the pools, flags or blackouts that bear on its conditions. */
async function inUse<Control>(
	controls: Control[],
	bearsOn: (control: Control, condition: LaunchConditionStatus) => boolean,
	call: Call,
): Promise<Control[]> {
	if (!call.rights.limited) return controls;
	const conditions = await visibleConditions(call);
	return controls.filter((control) => conditions.some((each) => bearsOn(control, each)));
}

const isAmong = (name: string, names: Array<string | undefined>): boolean =>
	names.some((each) => each !== undefined && queueNameKey(each) === queueNameKey(name));

/** Pools, flags and blackouts reach the workflows of any queue. */
function steerAll({ person, rights }: Call): Launches {
	rights.assertSeesAll();
	return new Launches(person);
}

export const launchRoutes = {
	'conditions/list': route({
		summary: 'List the launch conditions, with their live runs and why they are not starting',
		needs: 'read',
		input: z.strictObject({ queue: queueNameSchema.optional() }),
		output: z.object({ conditions: z.array(launchConditionStatusSchema) }),
		async handle({ queue }, call) {
			const uses = ({ queues }: LaunchConditionStatus): boolean =>
				queue === undefined || queues.map(queueNameKey).includes(queueNameKey(queue));
			return { conditions: (await visibleConditions(call)).filter(uses) };
		},
	}),

	'conditions/run-now': route({
		summary: 'Start one run, whatever the hour, flags or cooldown',
		needs: 'manage',
		input: z.strictObject({ id: idSchema }),
		output: z.object({
			requested: z.boolean().describe('false: a request still waits, or was made a moment ago.'),
		}),
		async handle({ id }, call) {
			await findCondition(id, call);
			return { requested: await new Launches(call.person).runNow(id) };
		},
	}),

	'conditions/cancel-run-now': route({
		summary: 'Take back a Run Now whose run has not started',
		needs: 'manage',
		input: z.strictObject({ id: idSchema }),
		output: z.object({ cancelled: z.boolean().describe('false: none was waiting.') }),
		async handle({ id }, call) {
			await findCondition(id, call);
			return { cancelled: await new Launches(call.person).cancelRunNow(id) };
		},
	}),

	'conditions/stop': route({
		summary: "Stop a condition's live runs, or only the one given",
		needs: 'manage',
		input: z.strictObject({ id: idSchema, runId: idSchema.optional(), ...stopSchema.shape }),
		output: z.object({ stopped: z.int() }),
		async handle({ id, runId, ...how }, call) {
			const { runs } = await findCondition(id, call);
			const launches = new Launches(call.person);
			if (runId === undefined) return { stopped: await launches.stopCondition(id, how) };
			const isItsRun = runs.some((run) => run.id === runId);
			return { stopped: Number(isItsRun && (await launches.stopRun(runId, how))) };
		},
	}),

	'conditions/history': route({
		summary: 'List the runs that have ended, newest first',
		needs: 'read',
		input: runHistorySchema.omit({ conditionId: true }).extend({
			id: runHistorySchema.shape.conditionId,
		}),
		output: z.object({ runs: z.array(runRecordSchema) }),
		async handle({ id, ...rest }, { client, rights }) {
			const sees = (queues: string[]): boolean => rights.seesEach(queues);
			return { runs: await new Launches(client).runHistory({ ...rest, conditionId: id }, sees) };
		},
	}),

	'conditions/workflow': route({
		summary: "Get a workflow with a trigger on the queue, to paste into n8n's editor",
		needs: 'read',
		input: inQueue,
		output: z.object({ workflow: z.record(z.string(), z.unknown()) }),
		handle: async ({ queue }, { client }) => ({
			workflow: starterWorkflow((await client.queue(queue).info()).name),
		}),
	}),

	'pools/list': route({
		summary: 'List the pools',
		needs: 'read',
		input: nothing,
		output: z.object({ pools: z.array(poolInfoSchema) }),
		async handle(_, call) {
			const pools = await new Launches(call.client).listPools();
			return {
				pools: await inUse(pools, ({ name }, { settings }) => isAmong(name, [settings.pool]), call),
			};
		},
	}),

	'pools/set': route({
		summary: 'Create a pool or change its size',
		needs: 'manage',
		input: poolSchema.extend(guarded),
		output: poolInfoSchema,
		handle: async ({ expected, ...pool }, call) => steerAll(call).setPool(pool, expected),
	}),

	'pools/delete': route({
		summary: 'Delete a pool',
		needs: 'manage',
		input: named,
		output: deletedSchema,
		handle: async ({ name }, call) => ({ deleted: await steerAll(call).deletePool(name) }),
	}),

	'flags/list': route({
		summary: 'List the flags that are set',
		needs: 'read',
		input: nothing,
		output: z.object({ flags: z.array(flagInfoSchema) }),
		async handle(_, call) {
			const flags = await inUse(
				await new Launches(call.client).listFlags(),
				({ name }, { settings }) => isAmong(name, [...settings.flagsSet, ...settings.flagsClear]),
				call,
			);
			if (!call.rights.limited) return { flags };
			// Anyone can set a flag, so its setter may be another team's workflow or key.
			const unnamed = ({ type }: Actor): Actor => ({ type, name: '(hidden)' });
			return { flags: flags.map((flag) => ({ ...flag, setBy: unnamed(flag.setBy) })) };
		},
	}),

	'flags/set': route({
		summary: 'Set a flag',
		needs: 'work',
		input: flagSchema.extend(guarded),
		output: flagInfoSchema,
		handle: async ({ expected, ...flag }, call) => steerAll(call).setFlag(flag, expected),
	}),

	'flags/delete': route({
		summary: 'Clear a flag',
		needs: 'work',
		input: named,
		output: deletedSchema,
		handle: async ({ name }, call) => ({ deleted: await steerAll(call).deleteFlag(name) }),
	}),

	'blackouts/list': route({
		summary: 'List the blackouts',
		needs: 'read',
		input: nothing,
		output: z.object({ blackouts: z.array(blackoutSchema) }),
		handle: async (_, call) => ({
			blackouts: await inUse(
				await new Launches(call.client).listBlackouts(),
				({ name }, { blackouts }) => blackouts.includes(name),
				call,
			),
		}),
	}),

	'blackouts/set': route({
		summary: 'Create a blackout or replace the one of that name',
		needs: 'manage',
		input: blackoutSchema.safeExtend(guarded),
		output: blackoutSchema,
		handle: async ({ expected, ...blackout }, call) =>
			steerAll(call).setBlackout(blackout, expected),
	}),

	'blackouts/delete': route({
		summary: 'Delete a blackout',
		needs: 'manage',
		input: named,
		output: deletedSchema,
		handle: async ({ name }, call) => ({ deleted: await steerAll(call).deleteBlackout(name) }),
	}),
};
