import { queueLocator } from '../../../shared/queue-locator';
import type { Operation } from '../../operation';
import type { Answer, Step } from '../../step';
import { answerWith, chosenLocks, getOptions, gettingRun, isPeeking, lockField } from './getting';
import { lockWaitOf, lockWaitOption, optionsField } from './options';
import { callersRunFor, resourceIdField, resourceIdOf } from './target';

async function getOne(step: Step, index: number): Promise<Answer> {
	const [queue, id] = [step.queueName(index), resourceIdOf(step, index)];
	const callersRun = await callersRunFor(step, { queue, id });
	if (isPeeking(step, index)) {
		const { includeFinished } = step.options<{ includeFinished: boolean }>(index);
		const viewer = callersRun ?? (await step.viewer());
		const resource = await viewer.queue(queue).peekById(id);
		const finished = resource?.status === 'completed' || resource?.status === 'failed';
		const shown = resource && (includeFinished || !finished) ? [resource] : [];
		return answerWith(step, index, viewer, shown, { nothing: { resourceId: id } });
	}
	const options = { locks: await chosenLocks(step, index), ...lockWaitOf(step, index) };
	const run = callersRun ?? (await gettingRun(step, queue));
	const resource = await run.getById(queue, id, options);
	return answerWith(step, index, run, resource ? [resource] : [], { nothing: { resourceId: id } });
}

export const getById: Operation = {
	value: 'getById',
	name: 'Get by ID',
	action: 'Get resource by ID',
	description: 'Get one resource by its ID, and lock it if you wish',
	gives: 'got',
	canFindNothing: true,
	properties: [
		queueLocator(),
		resourceIdField,
		lockField('both'),
		optionsField([...getOptions, lockWaitOption]),
	],
	execute: (step) => step.each((index) => getOne(step, index)),
};
