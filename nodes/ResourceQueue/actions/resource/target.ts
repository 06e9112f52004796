// Which resource an operation acts on, and in whose name.
import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import type { Resource, ResourceRef, Run } from '../../../../lib';
import { invalidInput } from '../../../../lib/model/errors';
import { resourceJson } from '../../../shared/items';
import { callersOf } from '../../../shared/n8n/calls';
import { executionData } from '../../../shared/n8n/internals';
import {
	heldBy,
	holderAmong,
	memoryOf,
	noteHeld,
	rememberedRunOf,
	runsIn,
	type CallerRun,
} from '../../../shared/n8n/memory';
import { queueLocator } from '../../../shared/queue-locator';
import { isBlank } from '../../inputs';
import { NOT_DONE, type Answer, type Step } from '../../step';
import { assertIdIsFromHere, currentResources, type Holdings } from './current';

export const resourceIdField: INodeProperties = {
	displayName: 'Resource ID',
	name: 'resourceId',
	type: 'string',
	required: true,
	default: '',
	placeholder: 'e.g. Q1-42-7F3A9C01',
};

export function targetFields(...moreWays: INodePropertyOptions[]): INodeProperties[] {
	const ways: INodePropertyOptions[] = [
		{
			name: 'The Current Resource',
			value: 'current',
			description: 'The one that the input item comes from, even if other nodes have changed it',
		},
		{ name: 'By ID', value: 'id' },
		...moreWays,
	];
	return [
		{
			displayName: 'Which Resource',
			name: 'select',
			type: 'options',
			noDataExpression: true,
			default: 'current',
			options: ways,
		},
		queueLocator({
			required: false,
			hint: 'Leave empty, unless the workflow uses several queues',
			displayOptions: { show: { select: ['current'] } },
		}),
		queueLocator({ displayOptions: { show: { select: ways.slice(1).map((way) => way.value) } } }),
		{ ...resourceIdField, displayOptions: { show: { select: ['id'] } } },
		{
			displayName: 'Taken By',
			name: 'takenBy',
			type: 'string',
			default: '',
			description:
				'Only for MCP clients that open a new session for each call: the "takenBy" that came with the resource',
			displayOptions: { show: { select: ['id'], '@tool': [true] } },
		},
	];
}

export function resourceIdOf(step: Step, index: number): string {
	const given = step.parameter<unknown>('resourceId', index);
	if (isBlank(given))
		throw invalidInput(
			'Resource ID is empty',
			'Give the ID of a resource, such as Q1-42-7F3A9C01.',
		);
	const id = String(given).trim().toUpperCase();
	assertIdIsFromHere(step, index, id);
	return id;
}

function targetsOf(step: Step, index: number, holdings: Holdings): ResourceRef[] {
	if (step.parameter('select', index) !== 'id') return currentResources(step, index, holdings);
	return [{ queue: step.queueName(index), id: resourceIdOf(step, index) }];
}

export interface Target extends ResourceRef {
	/** Every input item that means this resource, in order. */
	indexes: number[];
	/** The latest item's work on it. */
	turn?: Promise<unknown>;
	/** The run to act as. */
	run(): Promise<Run>;
	/** The same, but it starts no run. */
	viewer(): ReturnType<Step['viewer']>;
}

const callersFor = (step: Step): Promise<CallerRun[]> =>
	step.once('callers', () => callersOf(step.context));

async function holdingsOf(step: Step): Promise<Holdings> {
	if (step.toolCall) {
		const held = step.parameter('select', 0) === 'id' ? [] : await step.toolCall.held();
		return () => [held];
	}
	const callers = (await callersFor(step)).map(({ run }) => run);
	return () =>
		[...runsIn(executionData(step.context)), ...callers]
			.filter(({ place }) => place === step.client.connection.place)
			.map(heldBy);
}

/** The IDs of the resources that the caller had closed or given back before it made the call. */
function closedByCaller(step: Step): Set<string> {
	const layers = new Set(memoryOf(step.context).handed?.flatMap((origin) => origin.layers));
	const sightings = [...layers].flatMap(({ resources }) => resources);
	return new Set(sightings.filter(({ role }) => role === 'closed').map(({ id }) => id));
}

/**
 * A sub-workflow acts for the calling execution on the resources that that one holds. It does so for
 * those that it no longer holds too, or it could close what the caller has failed or been deprived of.
 * A tool outside an execution acts for the earlier call that got the resource.
 */
export async function callersRunFor(
	step: Step,
	ref: ResourceRef,
	{ change = false } = {},
): Promise<Run | undefined> {
	if (step.toolCall) {
		const named = String(step.parameter('takenBy', 0, '')).trim();
		return step.toolCall.holderOf(ref, { named, change });
	}
	const callers = await callersFor(step);
	if (callers.length === 0 || rememberedRunOf(step.context, step.client)?.held?.[ref.id])
		return undefined;
	const holders = await step.client.queue(ref.queue).holdersOf(ref.id);
	const wasClosed = step.once('closed', () => closedByCaller(step)).has(ref.id);
	const former = callers.find(
		({ run, tied }) =>
			tied && run.place === step.client.connection.place && (wasClosed || run.held?.[ref.id]),
	);
	const runId =
		holderAmong(
			callers.map(({ run }) => run),
			holders,
		) ?? former?.run.runId;
	return runId ? step.client.joinRun(runId) : undefined;
}

function targetOf(step: Step, ref: ResourceRef): Target {
	const callersRun = (): Promise<Run | undefined> => callersRunFor(step, ref, { change: true });
	return {
		...ref,
		indexes: [],
		run: async () => (await callersRun()) ?? step.run(),
		viewer: async () => (await callersRun()) ?? step.viewer(),
	};
}

/** Finds every item's resources, and only then answers each item. */
export async function withTargets(
	step: Step,
	answer: (index: number, byItem: Target[][]) => Promise<Answer>,
): Promise<Answer[]> {
	const holdings = await holdingsOf(step);
	const targets = new Map<string, Target>();
	const plans = await step.each(async (index) => {
		for (const ref of targetsOf(step, index, holdings)) {
			if (!targets.has(ref.id)) targets.set(ref.id, targetOf(step, ref));
			targets.get(ref.id)!.indexes.push(index);
		}
		return NOT_DONE;
	});
	if (step.signal.aborted) return plans;

	const byItem = step.items.map((): Target[] => []);
	for (const target of targets.values())
		for (const index of target.indexes) byItem[index].push(target);
	return step.each(async (index) =>
		plans[index] === NOT_DONE ? answer(index, byItem) : plans[index],
	);
}

/**
 * Does `work` for each item's resource, and outputs what it returns with the item's files.
 * Items that mean the same resource take turns in order.
 */
export function eachTarget(
	step: Step,
	work: (target: Target, index: number) => Promise<object>,
): Promise<Answer[]> {
	return withTargets(step, (index, byItem) => {
		const outputs = byItem[index].map(async (target) => {
			const act = (): Promise<object> => {
				step.signal.throwIfAborted();
				return work(target, index);
			};
			const turn = target.turn?.then(act, act) ?? act();
			target.turn = turn;
			return step.withFilesOf(index, await turn);
		});
		return Promise.all(outputs);
	});
}

/** A resource that an operation has just changed, as output data. */
export function changed(step: Step, index: number, resource: Resource): object {
	noteHeld(step.context, step.client, [resource]);
	return resourceJson(resource, step.options<{ simplify: boolean }>(index).simplify ?? false);
}
