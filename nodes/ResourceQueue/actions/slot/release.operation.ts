import { memoryOf } from '../../../shared/n8n/memory';
import type { Operation } from '../../operation';
import type { Step } from '../../step';
import { holderOf, slotNameField, slotNameOf, unchanged, type SlotName } from './holder';

async function releaseOne(step: Step, { name, key }: SlotName): Promise<boolean> {
	const { run, path, remembered } = await holderOf(step, name);
	// A sub-workflow with an Acquire of its own never means its caller's slot.
	const orOuter = !memoryOf(step.context).askedFor?.[key];
	const { released, stillHeld } = await run.branch(path).release(name, { orOuter });
	if (!stillHeld) delete remembered?.slots?.[key];
	return released;
}

export const release: Operation = {
	value: 'release',
	name: 'Release',
	action: 'Release slot',
	description: 'Give the slot of a name to the next in line, and pass the items on',
	properties: [slotNameField],
	execute: (step) =>
		step.each(async (index) => {
			const slot = await slotNameOf(step, index);
			const released = await step.once(slot.key, () => releaseOne(step, slot));
			if (step.isTool) return { json: { released } };
			if (!released) {
				const message = 'This execution held no slot of that name, so nothing was released.';
				step.once('hint', () =>
					step.context.addExecutionHints({ message, location: 'outputPane' }),
				);
			}
			return [unchanged(step, index)];
		}),
};
