import type { INodeProperties, INodePropertyOptions } from 'n8n-workflow';

/** The part of a field that makes it a list to choose from. */
export function dropDown(
	options: INodePropertyOptions[],
	initial = options[0].value,
): Pick<INodeProperties, 'type' | 'options' | 'default'> {
	return { type: 'options', options, default: initial };
}
