// What the subjects Run, Flag, Pool and Blackout share.
import type { IDataObject, INodeExecutionData, INodeProperties } from 'n8n-workflow';
import type { Launches } from '../../../lib/launch';
import { library } from '../../shared/library';
import { limitFields, limitOf } from '../limit';
import type { Operation } from '../operation';
import type { Step } from '../step';

export async function launchesOf(step: Step): Promise<Launches> {
	const { Launches } = await library();
	return new Launches(step.client);
}

export const itemsOf = (list: object[]): INodeExecutionData[] =>
	list.map((json) => ({ json: { ...json } as IDataObject }));

export function nameField(example: string): INodeProperties {
	return {
		displayName: 'Name',
		name: 'name',
		type: 'string',
		required: true,
		default: '',
		placeholder: `e.g. ${example}`,
	};
}

export const nameOf = (step: Step, index: number): string =>
	String(step.parameter('name', index) ?? '');

/** Items that repeat the last Set of their name share it. Any other is made, so the last item wins. */
export async function setForItem(
	step: Step,
	control: { name: string },
	set: (launches: Launches) => Promise<object>,
): Promise<{ json: object }> {
	const last = step.once<{ given?: string; made?: Promise<object> }>(
		control.name.trim().toLowerCase(),
		() => ({}),
	);
	const given = JSON.stringify(control);
	if (last.given !== given) {
		last.given = given;
		last.made = Promise.allSettled([last.made]).then(async () => set(await launchesOf(step)));
	}
	return { json: await last.made! };
}

export function getManyOperation(
	noun: string,
	description: string,
	list: (launches: Launches) => Promise<object[]>,
): Operation {
	return {
		value: 'getMany',
		name: 'Get Many',
		action: `Get many ${noun}s`,
		description,
		properties: limitFields,
		execute: (step) =>
			step.each(async (index) => {
				const all = await step.once('', async () => list(await launchesOf(step)));
				return itemsOf(all.slice(0, limitOf(step, index)));
			}),
	};
}

export function deleteOperation(
	about: Pick<Operation, 'name' | 'action' | 'description' | 'properties'>,
	remove: (launches: Launches, name: string) => Promise<boolean>,
): Operation {
	return {
		...about,
		value: 'delete',
		execute: (step) =>
			step.each(async (index) => {
				const name = nameOf(step, index);
				const deleted = await step.once(name, async () => remove(await launchesOf(step), name));
				return { json: { name, deleted } };
			}),
	};
}
