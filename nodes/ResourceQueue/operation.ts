import type { IDataObject, INodeProperties } from 'n8n-workflow';
import type { Role } from '../shared/n8n/origin';
import type { Answer, Step } from './step';

export interface Operation {
	/** The value of the node's `operation` parameter. */
	value: string;
	name: string;
	/** Its title in the nodes panel, such as "Get next resource". */
	action: string;
	description: string;
	/** Its fields. The router shows them only for this operation. */
	properties: INodeProperties[];
	/** If it outputs resources: what they are to the nodes that follow. */
	gives?: Role;
	/** Gives the node the outputs Found and Not Found. */
	canFindNothing?: true;
	/** Gives the node two outputs of these names. `{ second }` answers go to the second. */
	outputNames?: [string, string];
	/** Sorts every output item, errors too, between the two outputs. */
	goesFirst?(json: IDataObject): boolean;
	/** One answer for each input item, usually from `step.each`. */
	execute(step: Step): Promise<Answer[]>;
}

export interface Subject {
	/** The value of the node's `resource` parameter. */
	value: string;
	name: string;
	/** The first is the default. */
	operations: Operation[];
}
