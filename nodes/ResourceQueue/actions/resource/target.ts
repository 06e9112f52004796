// Which resource an operation acts on, and in whose name.
import type {
	INodeExecutionData,
	INodeProperties,
	INodePropertyOptions,
	IRunExecutionData,
} from 'n8n-workflow';
import type { Resource, ResourceRef, Run } from '../../../../lib';
import { quote } from '../../../../lib/model/errors';
import { invalidInput } from '../../../shared/errors';
import { callingExecutions, executionData } from '../../../shared/execution-internals';
import { heldIn, holderAmong, noteHeld, runsIn } from '../../../shared/execution-memory';
import { resourceJson } from '../../../shared/items';
import { chosenQueue, queueLocator } from '../../../shared/queue-locator';
import { isBlank } from '../../inputs';
import type { Answer, Step } from '../../step';
import { Lineage, type Trace } from './lineage';

export const resourceIdField: INodeProperties = {
	displayName: 'Resource ID',
	name: 'resourceId',
	type: 'string',
	required: true,
	default: '',
	placeholder: 'e.g. Q1-42',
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
			hint: 'Needed only if the workflow has resources of several queues at once',
			displayOptions: { show: { select: ['current'] } },
		}),
		queueLocator({ displayOptions: { show: { select: ways.slice(1).map((way) => way.value) } } }),
		{ ...resourceIdField, displayOptions: { show: { select: ['id'] } } },
	];
}

export function resourceIdOf(step: Step, index: number): string {
	const id = step.parameter<unknown>('resourceId', index);
	if (!isBlank(id)) return String(id).trim().toUpperCase();
	throw invalidInput('Resource ID is empty', 'Give the ID of a resource, such as Q1-42.');
}

function traceOf(step: Step, index: number, queue: string, callers: IRunExecutionData[]): Trace {
	const data = executionData(step.context);
	const inQueue = (ref: ResourceRef): boolean => !queue || ref.queue.toLowerCase() === queue;
	const upstream = (created: boolean): Trace => {
		const accepts = (ref: ResourceRef, { json }: INodeExecutionData): boolean =>
			inQueue(ref) && 'created' in json === created;
		const lineage = step.once(
			`lineage ${created} ${queue}`,
			() => new Lineage(data.resultData.runData, accepts),
		);
		return lineage.trace(step.items[index], step.context.getExecuteData().source?.main?.[0], index);
	};
	const got = upstream(false);
	if (got.found.length > 0) return got;

	// A tool's input comes from the model, and a sub-workflow may be handed only the value.
	const held = step.once(`held ${queue}`, () =>
		[data, ...callers].map((each) => heldIn(each).filter(inQueue)).find((refs) => refs.length > 0),
	);
	// What Create has added is the current resource only in a workflow that works on no other.
	return held ? { found: held, merged: false } : upstream(true);
}

function targetsOf(step: Step, index: number, callers: IRunExecutionData[]): ResourceRef[] {
	if (step.parameter('select', index) === 'id') {
		return [{ queue: step.queueName(index), id: resourceIdOf(step, index) }];
	}
	const queue = chosenQueue(step.parameter('queue', index));
	const { found, merged } = traceOf(step, index, queue.toLowerCase(), callers);
	if (found.length === 0) {
		throw invalidInput(
			`There is no current resource${queue && ` of the queue ${quote(queue)}`}`,
			'Put this node after the Resource Queue Trigger or a Get operation, or choose the resource by ID.',
		);
	}
	const ofOneQueue = found.every((ref) => ref.queue === found[0].queue);
	if (found.length === 1 || (merged && ofOneQueue)) return found;
	throw invalidInput(
		`This item could belong to any of ${found.length} resources`,
		ofOneQueue
			? 'Choose the resource by ID. If a Code node comes before this one, let it run once for each item.'
			: 'Pick the queue of the one that you mean.',
	);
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

const callersOf = (step: Step): Promise<IRunExecutionData[]> =>
	step.once('callers', () => callingExecutions(step.context));

/** A sub-workflow acts for the calling execution on the resources that that one holds. */
export async function callersRunFor(step: Step, ref: ResourceRef): Promise<Run | undefined> {
	const runs = (await callersOf(step)).flatMap(runsIn);
	if (runs.length === 0) return undefined;
	const resource = await step.client.queue(ref.queue).peekById(ref.id);
	const holder = resource && holderAmong(runs, resource);
	return holder ? step.client.joinRun(holder) : undefined;
}

function targetOf(step: Step, ref: ResourceRef): Target {
	return {
		...ref,
		indexes: [],
		run: async () => (await callersRunFor(step, ref)) ?? step.run(),
		viewer: async () => (await callersRunFor(step, ref)) ?? step.viewer(),
	};
}

/**
 * Does `work` for each item's resource, and outputs what it returns with the item's binary data.
 * Items that mean the same resource take turns in order.
 */
export async function eachTarget(
	step: Step,
	work: (target: Target, index: number) => Promise<object>,
): Promise<Answer[]> {
	const callers = await callersOf(step);
	const targets = new Map<string, Target>();
	const plans = await step.each(async (index) => {
		for (const ref of targetsOf(step, index, callers)) {
			if (!targets.has(ref.id)) targets.set(ref.id, targetOf(step, ref));
			targets.get(ref.id)!.indexes.push(index);
		}
		return [];
	});
	if (step.signal.aborted) return plans;

	const byItem = step.items.map((): Target[] => []);
	for (const target of targets.values())
		for (const index of target.indexes) byItem[index].push(target);
	return step.each(async (index) => {
		if (!Array.isArray(plans[index])) return plans[index];
		const { binary } = step.items[index];
		const outputs = byItem[index].map(async (target) => {
			const act = (): Promise<object> => {
				step.signal.throwIfAborted();
				return work(target, index);
			};
			const turn = target.turn?.then(act, act) ?? act();
			target.turn = turn;
			return { json: await turn, ...(binary && { binary }) } as INodeExecutionData;
		});
		return Promise.all(outputs);
	});
}

/** A resource that an operation has just changed, as output data. */
export function changed(step: Step, index: number, resource: Resource): object {
	noteHeld(step.context, [resource]);
	return resourceJson(resource, step.options<{ simplify: boolean }>(index).simplify ?? false);
}
