// What Complete and Fail share.
import type { INodeProperties } from 'n8n-workflow';
import type { Closed, NewResource } from '../../../../lib';
import { runIndexOf } from '../../../shared/n8n/internals';
import { memoryOf } from '../../../shared/n8n/memory';
import { queueLocator, queueNameOf } from '../../../shared/queue-locator';
import type { Answer, Step } from '../../step';
import { newResourceFields, newResourceOf, newResourceOptions } from './new-resource';
import { lockWaitOf, lockWaitOption, optionsField, simplifyOption } from './options';
import { changed, eachTarget, type Target } from './target';

type HandOff = Array<{ queue: string; resources: NewResource[] }>;
type Row = Record<string, unknown>;

export function closingOptions(description: string): INodeProperties {
	const values = [queueLocator(), ...newResourceFields, optionsField(newResourceOptions)];
	return optionsField([
		{
			displayName: 'Hand Off',
			name: 'handOff',
			type: 'fixedCollection',
			typeOptions: { multipleValues: true },
			placeholder: 'Add Queue',
			default: {},
			description,
			options: [{ displayName: 'Next Queue', name: 'queues', values }],
		},
		lockWaitOption,
		simplifyOption,
	]);
}

async function handOffOf(step: Step, indexes: number[]): Promise<HandOff> {
	const byQueue = new Map<string, NewResource[]>();
	for (const index of indexes) {
		const { handOff } = step.options<{ handOff: { queues?: Row[] } }>(index);
		for (const row of handOff?.queues ?? []) {
			const queue = queueNameOf(row.queue);
			if (!byQueue.has(queue)) byQueue.set(queue, []);
			byQueue.get(queue)!.push(await newResourceOf(step, index, (name) => row[name]));
		}
	}
	return [...byQueue].map(([queue, resources]) => ({ queue, resources }));
}

/** Names this pass of the node. It stays the same when Retry On Fail repeats the pass. */
export const passOf = ({ context }: Step): string =>
	`${memoryOf(context).callPath ?? context.getExecutionId()} ${runIndexOf(context)} ${context.getNode().name}`;

/** A resource is closed once, so all the items that were split from it go into that one step. */
export function closeEach(
	step: Step,
	close: (
		target: Target,
		common: { handOff: HandOff; handOffScope: string } & ReturnType<typeof lockWaitOf>,
	) => Promise<Closed>,
): Promise<Answer[]> {
	// Two equal lines are two hand-offs, whether a loop or a sub-workflow for each brings them.
	const handOffScope = passOf(step);
	const handedOff = new Set<number>();
	return eachTarget(step, (target, index) =>
		step.once(`close ${target.id}`, async () => {
			// An item that was merged from several resources is handed off with the first of them.
			const indexes = target.indexes.filter((each) => !handedOff.has(each));
			for (const each of indexes) handedOff.add(each);
			const handOff = await handOffOf(step, indexes);
			const closed = await close(target, { handOff, handOffScope, ...lockWaitOf(step, index) });
			const json = changed(step, index, closed.resource);
			return {
				...json,
				...(closed.repeated && { repeated: true }),
				...(handOff.length > 0 && { handedOff: closed.handedOff }),
			};
		}),
	);
}
