// What Acquire and Release share.
import type { INodeExecutionData, INodeProperties } from 'n8n-workflow';
import type { Run } from '../../../../lib';
import { library } from '../../../shared/library';
import type { RememberedRun } from '../../../shared/n8n/memory';
import type { Step } from '../../step';
import { nameField, nameOf } from '../launches';

export const slotNameField: INodeProperties = {
	...nameField('ERP'),
	description: 'What is guarded. Every workflow that uses this name shares its slots.',
};

export interface SlotName {
	name: string;
	/** The same for names that differ only in case, and safe as the name of a property. */
	key: string;
}

export async function slotNameOf(step: Step, index: number): Promise<SlotName> {
	const name = nameOf(step, index).trim();
	return { name, key: `slot ${(await library()).queueNameKey(name)}` };
}

/** A tool that is called outside an execution has no `remembered`. */
export interface Holder {
	run: Run;
	path: string[];
	remembered?: RememberedRun;
}

export async function holderOf(step: Step, name: string): Promise<Holder> {
	if (!step.toolCall) return step.outermost();
	return { run: (await step.toolCall.holderOfSlot(name)) ?? (await step.run()), path: [] };
}

export function unchanged(step: Step, index: number): INodeExecutionData {
	const { json, binary } = step.items[index];
	return { json, ...(binary && { binary }) };
}
