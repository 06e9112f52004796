import type { INodeExecutionData } from 'n8n-workflow';
import { toItems } from '../../../shared/items';
import { graphOf, nodesAhead, operationOf } from '../../../shared/n8n/closers';
import { workflowOf } from '../../../shared/n8n/internals';
import { isBlank } from '../../inputs';
import type { Operation } from '../../operation';
import type { Step } from '../../step';
import { filesOption, lockWaitOf, lockWaitOption, optionsField, simplifyOption } from './options';
import { changed, targetFields, withTargets, type Target } from './target';

type Options = Partial<{ stepName: unknown; files: boolean }>;

const textOf = (input: unknown): string | undefined =>
	isBlank(input) ? undefined : typeof input === 'object' ? JSON.stringify(input) : String(input);

/** A node keeps its ID when it is renamed. */
const reviewStepOf = (nodeId: string, { stepName }: Options = {}): string =>
	textOf(stepName)?.trim() ?? nodeId;

/** The steps of the Request Review nodes that follow this node. An expression could name any. */
export function reviewsAhead(step: Step): string[] | 'any' {
	return step.once('reviews ahead', () => {
		const graph = graphOf(workflowOf(step.context));
		const later = nodesAhead(graph, step.context.getNode().name);
		const steps = graph.nodes
			.filter((node) => later.has(node.name) && operationOf(node) === 'requestReview')
			.map(({ id, parameters }) => reviewStepOf(id, parameters.options as Options));
		return steps.some((name) => name.startsWith('=')) ? 'any' : steps;
	});
}

async function request(step: Step, target: Target, index: number): Promise<INodeExecutionData> {
	const run = await target.run();
	const options = step.options<Options>(index);
	const { resource, approved, repeated } = await run.requestReview(target, {
		note: textOf(step.parameter('note', index)),
		assignee: textOf(step.parameter('assignee', index))?.trim(),
		step: reviewStepOf(step.context.getNode().id, options),
		...lockWaitOf(step, index),
	});
	const json = { ...changed(step, index, resource), approved, ...(repeated && { repeated }) };
	const [item] = await toItems(step.context, run, [resource], { ...options, itemIndex: index });
	return { ...item, json };
}

export const requestReview: Operation = {
	value: 'requestReview',
	name: 'Request Review',
	action: 'Request review of resource',
	description: 'Set a resource aside until a person has approved it in the console',
	gives: 'closed',
	outputNames: ['Approved', 'In Review'],
	goesFirst: ({ approved }) => approved === true,
	properties: [
		{
			displayName:
				'The reviewer sees the value of the resource, not the input item. After an approval the workflow runs again from its start, and the resource leaves by Approved with the value as approved.',
			name: 'reviewNotice',
			type: 'notice',
			default: '',
		},
		...targetFields(),
		{
			displayName: 'Note',
			name: 'note',
			type: 'string',
			typeOptions: { rows: 2 },
			default: '',
			placeholder: 'e.g. Over the limit. Please check the amount.',
			description: 'What the reviewer should look at',
		},
		{
			displayName: 'Assignee',
			name: 'assignee',
			type: 'string',
			default: '',
			placeholder: 'e.g. Ann',
			description:
				'The name of an access key, whose holder finds the review under Mine. Other reviewers can still decide it.',
		},
		optionsField([
			filesOption,
			lockWaitOption,
			simplifyOption,
			{
				displayName: 'Step Name',
				name: 'stepName',
				type: 'string',
				default: '',
				placeholder: 'e.g. Manager',
				description:
					'An approval counts for every Request Review with this step name. Without one, it counts for this node alone.',
			},
		]),
	],
	// The input items may hold amounts from before a correction, so the resource replaces them all.
	execute: (step) =>
		withTargets(step, (index, byItem) => {
			const firstSeen = byItem[index].filter(({ indexes }) => indexes[0] === index);
			return Promise.all(firstSeen.map((target) => request(step, target, index)));
		}),
};
