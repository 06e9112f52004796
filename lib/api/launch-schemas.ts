// The launch model's types for the OpenAPI document. The compiler holds each to its type.
import { z } from 'zod';
import { launchSettingsSchema } from '../model/launch';
import { poolSchema, type Flag, type Pool } from '../model/launch-controls';
import type { ConditionStatus, LaunchState, RunRecord } from '../model/launch-status';
import { RUN_OUTCOMES } from '../model/run';
import { actorSchema, time } from './schemas';

const text = z.string();
const tally = { taken: z.int(), completed: z.int(), failed: z.int() };

export const poolInfoSchema: z.ZodType<Pool> = poolSchema.extend({ used: z.int() });

export const flagInfoSchema: z.ZodType<Flag> = z.object({
	name: text,
	setBy: actorSchema,
	setAt: time,
	expiresAt: time.nullable(),
});

export const conditionStatusSchema: z.ZodType<ConditionStatus> = z.object({
	id: text,
	workflow: actorSchema,
	settings: launchSettingsSchema,
	link: text.nullable(),
	queues: z.array(text),
	hosts: z.int(),
	state: text as z.ZodType<LaunchState>,
	sentence: text.describe('Why it is not starting a run now.'),
	runs: z.array(
		z.object({
			id: text,
			actor: actorSchema,
			link: text.nullable(),
			state: z.enum(['queued', 'running', 'parked']),
			startedAt: time,
			activeAt: time,
			stop: z.object({ reason: text, at: time, hardStopAt: time.nullable() }).nullable(),
			...tally,
		}),
	),
	forecast: z
		.object({
			remaining: z.int(),
			handlingMs: z.number().nullable(),
			parallel: z.int(),
			finishAt: time.nullable(),
			finishBy: time.nullable(),
			late: z.boolean(),
		})
		.nullable(),
});

export const runRecordSchema: z.ZodType<RunRecord> = z.object({
	cursor: text,
	runId: text,
	conditionId: text,
	actor: actorSchema,
	link: text.nullable(),
	startedAt: time,
	endedAt: time,
	durationMs: z.number(),
	outcome: z.enum(RUN_OUTCOMES),
	reason: text.nullable(),
	stop: z.enum(['soft', 'hard']).nullable(),
	summary: text,
	...tally,
	perMinute: z.number(),
});
