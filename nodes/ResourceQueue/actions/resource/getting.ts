// What the Get operations share.
import type { IDataObject, INodeExecutionData, INodeProperties } from 'n8n-workflow';
import type { Client, LocksInput, Resource, Run, SortField, Unjudged } from '../../../../lib';
import { parentOf } from '../../../shared/n8n/internals';
import { hintAtTestRun } from '../../../shared/n8n/run';
import { noteHeld } from '../../../shared/n8n/memory';
import { toItems } from '../../../shared/items';
import { dropDown } from '../../drop-down';
import type { Answer, Step } from '../../step';
import { reportUnjudged, whereOf } from './conditions';
import {
	filesOption,
	keepOption,
	lockChoices,
	locksOf,
	lockUntilOption,
	simplifyOption,
} from './options';

interface Options {
	files: boolean;
	includeFinished: boolean;
	lockUntil: unknown;
	simplify: boolean;
	sortBy: SortField;
	reverse: boolean;
}

export function lockField(initial: 'both' | 'peek'): INodeProperties {
	const options = [
		...lockChoices,
		{
			name: 'None',
			value: 'none',
			description: 'It becomes In progress, and stays open to others',
		},
		{ name: 'Only Peek', value: 'peek', description: 'Nothing changes, not even its status' },
	];
	return {
		displayName: 'Lock',
		name: 'lock',
		...dropDown(options, initial),
		noDataExpression: true,
	};
}

export const getOptions: INodeProperties[] = [
	filesOption,
	keepOption,
	simplifyOption,
	{ ...lockUntilOption, displayOptions: { hide: { '/lock': ['none', 'peek'] } } },
	{
		displayName: 'Include Finished',
		name: 'includeFinished',
		type: 'boolean',
		default: true,
		description: 'Whether to find completed and failed resources too',
		displayOptions: { show: { '/lock': ['peek'] } },
	},
];

export const isPeeking = (step: Step, index: number): boolean =>
	step.parameter('lock', index) === 'peek';

export function chosenLocks(step: Step, index: number): Promise<LocksInput> {
	return locksOf(step, step.parameter('lock', index), step.options<Options>(index).lockUntil);
}

/** The run, for an operation that takes or locks resources. */
export async function gettingRun(step: Step, queue: string): Promise<Run> {
	step.once('hint', () => hintAtTestRun(step.context));
	const mayHaveCaller = !step.toolCall && parentOf(step.context);
	const borrows =
		mayHaveCaller &&
		(await step.once(`reusable ${queue}`, () => step.client.queue(queue).isReusable()));
	return borrows ? (await step.outermost()).run : step.run();
}

export async function answerWith(
	step: Step,
	index: number,
	reader: Client | Run,
	resources: Resource[],
	{
		nothing,
		files: usualFiles = true,
		unjudged = {},
	}: { nothing?: IDataObject; files?: boolean; unjudged?: Unjudged } = {},
): Promise<Answer> {
	const report = reportUnjudged(step, unjudged);
	if (resources.length === 0) {
		const json = { found: false, queue: step.queueName(index), ...nothing, ...report };
		return { second: step.withFilesOf(index, json) };
	}
	noteHeld(step.context, step.client, resources);
	const { files = usualFiles, simplify } = step.options<Options>(index);
	const options = { itemIndex: index, files, simplify };
	const items: INodeExecutionData[] = await toItems(step.context, reader, resources, options);
	for (const { json } of items) Object.assign(json, { found: true }, report);
	return items;
}

/** `listing` leaves the files of peeked resources in Redis unless they are asked for. */
export async function search(
	step: Step,
	index: number,
	{ limit, listing }: { limit: number | undefined; listing: boolean },
): Promise<Answer> {
	const [queue, { signal }] = [step.queueName(index), step];
	const where = await whereOf(step, index);
	if (isPeeking(step, index)) {
		const { includeFinished, sortBy, reverse } = step.options<Options>(index);
		const viewer = await step.viewer();
		const wanted = { where, limit, includeFinished, sortBy, reverse, signal };
		const page = await viewer.queue(queue).peek(wanted);
		return answerWith(step, index, viewer, page.resources, { files: !listing, unjudged: page });
	}
	const locks = await chosenLocks(step, index);
	const run = await gettingRun(step, queue);
	const found = await run.search(queue, { where, limit, locks, signal });
	return answerWith(step, index, run, found.resources, { unjudged: found });
}
