import type { INodeProperties } from 'n8n-workflow';
import type { ResourceRef, Run, SplitInput, SplitOutcome } from '../../../../lib';
import { invalidInput } from '../../../../lib/model/errors';
import { resourceJson } from '../../../shared/items';
import { isEditorTest } from '../../../shared/n8n/internals';
import { chosenQueue, queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';
import { NOT_DONE, type Answer, type Step } from '../../step';
import { childFields, childOptions, childrenOf, namingChild } from './children';
import { passOf } from './closing';
import { repeatKeyOf } from './create.operation';
import { isFromList, makesParent, newParentOf, newParentOptions } from './new-parent';
import { lockWaitOf, lockWaitOption, optionsField, simplifyOption } from './options';
import { changed, targetFields, withTargets } from './target';

interface Options {
	createQueues: boolean;
	failFast: boolean;
	simplify: boolean;
}

const parentFields = targetFields({
	name: 'A New Parent',
	value: 'new',
	description: 'Make the parent too, even in a workflow that works on another resource',
}).map((field): INodeProperties => {
	if (field.name !== 'queue') return field;
	const hint = 'Leave empty after the trigger. With no current resource, a parent is made here.';
	return { ...field, displayName: "Parent's Queue", ...(field.hint && { hint }) };
});

async function splitInto(
	step: Step,
	indexes: number[],
	run: () => Promise<Run>,
	resource: ResourceRef | null,
	more: Pick<SplitInput, 'parent' | 'repeatKey' | 'scope'>,
): Promise<SplitOutcome> {
	const [first] = indexes;
	const children = await childrenOf(step, indexes);
	const options = {
		children: children.map(({ queue, resources }) => ({ queue, resources })),
		next: chosenQueue(step.parameter('followUpQueue', first)) || undefined,
		failFast: step.options<Options>(first).failFast,
		...lockWaitOf(step, first),
		...more,
	};
	if (step.options<Options>(first).createQueues) {
		for (const name of [more.parent?.queue, options.next, ...children.map(({ queue }) => queue)])
			if (name) await step.once(`queue ${name}`, () => step.client.createQueue(name));
	}
	return (await run())
		.split(resource, options)
		.catch((error: unknown) => Promise.reject(namingChild(children, error)));
}

/** A resource is split once, so all its items go into that one step. */
function splitResources(step: Step): Promise<Answer[]> {
	return withTargets(step, async (index, byItem) => {
		const [target] = byItem[index];
		const json = await step.once(`split ${target.id}`, async () => {
			if (target.indexes.some((each) => byItem[each].length > 1)) {
				throw invalidInput(
					'An item was merged from several resources, and a child has only one parent',
					'Split each resource before its items are merged with those of others.',
				);
			}
			const more = { scope: passOf(step) };
			const { resource, repeated } = await splitInto(
				step,
				target.indexes,
				target.run,
				target,
				more,
			);
			return { ...changed(step, index, resource), ...(repeated && { repeated }) };
		});
		return [step.withFilesOf(index, json)];
	});
}

/** An item with a list is a parent of its own. Otherwise all items are the children of one. */
async function splitNewParents(step: Step): Promise<Answer[]> {
	const [key, repeatKeys] = [repeatKeyOf(step), [] as string[]];
	const answers = await step.each((index) => {
		const first = isFromList(step) ? index : 0;
		return step.once(`parent ${first}`, async () => {
			const indexes = isFromList(step) ? [index] : [...step.items.keys()];
			const more = { parent: await newParentOf(step, first), repeatKey: key && `${key}:${first}` };
			const { resource, duplicate } = await splitInto(step, indexes, () => step.run(), null, more);
			if (more.repeatKey) repeatKeys.push(more.repeatKey);
			const json = resourceJson(resource, step.options<Options>(first).simplify);
			return { json: { ...json, created: !duplicate } };
		});
	});
	// If this fails, the notes expire by themselves.
	if (answers.every((answer) => Array.isArray(answer)))
		await Promise.allSettled(repeatKeys.map((each) => step.client.forgetRepeatable(each)));
	return answers;
}

/** Leaves each parent to the first of its items. */
function onePerParent(answers: Answer[]): Answer[] {
	const shown = new Set<unknown>();
	return answers.map((answer) =>
		Array.isArray(answer) && answer !== NOT_DONE
			? answer.filter(({ json }) => !shown.has(json.id) && shown.add(json.id))
			: answer,
	);
}

function hintAtRealSplit({ context }: Step): void {
	if (!isEditorTest(context)) return;
	context.addExecutionHints({
		message:
			'Split is not undone after a test. Its children are real work, which published workflows ' +
			'will take, and the parent waits for them.',
		location: 'outputPane',
	});
}

export const split: Operation = {
	value: 'split',
	name: 'Split',
	action: 'Split resource into children',
	description: 'Make children in any queues, and have the resource wait until all are finished',
	gives: 'closed',
	properties: [
		...parentFields,
		...childFields,
		queueLocator({
			displayName: 'Queue for the Follow-Up',
			name: 'followUpQueue',
			required: false,
			hint: "Optional. Gets one resource with the parent's value when its children are finished.",
		}),
		optionsField([
			...childOptions,
			...newParentOptions,
			{
				displayName: 'Create Queues If Missing',
				name: 'createQueues',
				type: 'boolean',
				default: true,
				description:
					'Whether to create the queues that this node names, with default settings, if they do not exist',
			},
			{
				displayName: 'Stop at First Failure',
				name: 'failFast',
				type: 'boolean',
				default: true,
				description:
					'Whether the first child that fails for good ends the parent, and fails the children that have not started',
			},
			lockWaitOption,
			simplifyOption,
		]),
	],
	async execute(step) {
		hintAtRealSplit(step);
		const answers = (await makesParent(step)) ? splitNewParents(step) : splitResources(step);
		return onePerParent(await answers);
	},
};
