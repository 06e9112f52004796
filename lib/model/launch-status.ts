import { z } from 'zod';
import type { Actor } from './actor';
import { time } from './fields';
import { launchSettingsSchema, type LaunchSettings } from './launch';
import { actorSchema } from './resource';
import { RUN_OUTCOMES } from './run';

/** One trigger. Copies of a workflow on several hosts are one condition. */
export interface LaunchCondition {
	id: string;
	workflow: Actor;
	/** The `key` of its workflow's identity. */
	workflowKey: string;
	settings: LaunchSettings;
}

/** What keeps a launch condition from starting a run. `starting` means that nothing does. */
const stateSchema = z.enum([
	'starting',
	'offline',
	'queueMissing',
	'queueReusable',
	'poolMissing',
	'tooManyFilters',
	'queuePaused',
	'stopCondition',
	'blackout',
	'outsideWindow',
	'flag',
	'startCondition',
	'chain',
	'cooldown',
	'noWork',
	'fillingBatch',
	'gathering',
	'groupLimit',
	'notDue',
	'backingOff',
	'atCapacity',
	'rateLimit',
	'exclusion',
	'poolFull',
]);
export type LaunchState = z.output<typeof stateSchema>;

const text = z.string();
const link = text
	.nullable()
	.describe('To the execution in n8n, or to the workflow if there is none.');
const tally = { taken: z.int(), completed: z.int(), failed: z.int() };

const liveRunSchema = z.object({
	id: text,
	actor: actorSchema,
	link,
	state: z.enum(['queued', 'running', 'parked']).describe('queued: n8n has not begun it yet.'),
	startedAt: time,
	activeAt: time,
	/** `hardStopAt` is null while a run waits out the end of its window, parked. */
	stop: z.object({ reason: text, at: time, hardStopAt: time.nullable() }).nullable(),
	...tally,
});
export type LiveRun = z.output<typeof liveRunSchema>;

const forecastSchema = z.object({
	remaining: z.int().describe('Ready, held and awaiting a retry.'),
	handlingMs: z.number().nullable().describe('The recent mean for one resource.'),
	parallel: z.int().describe('How many runs work side by side in this forecast.'),
	finishAt: time.nullable(),
	finishBy: time.nullable().describe('The time that is being worked to, if one is set.'),
	late: z.boolean(),
});
export type Forecast = z.output<typeof forecastSchema>;

export const launchConditionStatusSchema = z.object({
	id: text,
	workflow: actorSchema,
	settings: launchSettingsSchema,
	link,
	queues: z.array(text).describe('Every queue that it watches or tests.'),
	hosts: z.int().describe('How many live processes have it active.'),
	state: stateSchema,
	sentence: text.describe('Why it is not starting a run now.'),
	runNowWaiting: z.boolean().describe('Run Now was asked for, and its run has not started.'),
	events: z
		.object({ queue: text, waiting: z.int(), dropped: z.int() })
		.nullable()
		.describe(
			'In event mode: its queue of events, how many are still to be delivered, and how many found it full.',
		),
	blackouts: z.array(text).describe('The names of those that cover its workflow, on any day.'),
	runs: z.array(liveRunSchema).describe('Oldest first, and 1,000 at most.'),
	forecast: forecastSchema
		.nullable()
		.describe('null when there is nothing to finish, and in group mode.'),
});
export type LaunchConditionStatus = z.output<typeof launchConditionStatusSchema>;

export const runRecordSchema = z.object({
	cursor: text.describe('Pass it as `before` to read older entries.'),
	runId: text,
	conditionId: text,
	actor: actorSchema,
	link,
	startedAt: time,
	endedAt: time,
	durationMs: z.number(),
	outcome: z.enum(RUN_OUTCOMES),
	reason: text.nullable(),
	runNow: z.boolean().describe('Run Now started it.'),
	stopReason: text.nullable().describe('Why it was asked to stop, if it was.'),
	stop: z.enum(['soft', 'hard']).nullable().describe('soft: it ended by itself when asked.'),
	summary: text.describe('How it ended, in one sentence.'),
	...tally,
	perMinute: z.number().describe('Resources completed or failed.'),
});
export type RunRecord = z.output<typeof runRecordSchema>;
