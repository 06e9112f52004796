import type { IDataObject, INodeExecutionData } from 'n8n-workflow';
import type { Resource, Status } from '../../../../lib';
import { toItems } from '../../../shared/items';
import type { Operation } from '../../operation';
import type { Answer, Step } from '../../step';
import { filesOption, optionsField, simplifyOption } from './options';
import { targetFields, withTargets, type Target } from './target';

interface Options {
	files: boolean;
	statuses: Status[];
}

/** Every child has each of these, so that they make the columns of a report. */
const OUTCOME_FIELDS = [
	'id',
	'queue',
	'reference',
	'status',
	'value',
	'result',
	'reason',
	'failureKind',
	'attempt',
	'startedAt',
	'finishedAt',
	'handlingMs',
	'parentId',
] as const;

function outcomeOf(child: Resource): IDataObject {
	const outcome = Object.fromEntries(OUTCOME_FIELDS.map((name) => [name, child[name] ?? null]));
	const { review, children, supersededBy, valueHidden, damaged, archived } = child;
	return {
		...outcome,
		...(review && { review }),
		...(children && { children }),
		...(supersededBy && { supersededBy }),
		...(valueHidden && { valueHidden }),
		...(damaged && { damaged }),
		...(archived && { archived }),
	};
}

async function childItemsOf(
	step: Step,
	index: number,
	target: Target,
): Promise<INodeExecutionData[]> {
	const { files = false, statuses = [] } = step.options<Options>(index);
	const conditions = statuses.map((value) => ({ field: 'status' as const, value }));
	const viewer = await target.viewer();
	const { resources } = await viewer
		.queue(target.queue)
		.children(target.id, { where: { match: 'any', conditions }, signal: step.signal });
	const items = await toItems(step.context, viewer, resources, { itemIndex: index, files });
	if (step.parameter('simplify', index, true))
		items.forEach((item, position) => (item.json = outcomeOf(resources[position])));
	return items;
}

export const getChildren: Operation = {
	value: 'getChildren',
	name: 'Get Children',
	action: 'Get children of resource',
	description: 'List the outcome of each child of a parent or of its follow-up, and change nothing',
	gives: 'got',
	canFindNothing: true,
	properties: [
		...targetFields(),
		simplifyOption,
		optionsField([
			filesOption,
			{
				displayName: 'Status',
				name: 'statuses',
				type: 'multiOptions',
				default: [],
				description: 'List only the children that have one of these',
				options: [
					{ name: 'New', value: 'new' },
					{ name: 'In Progress', value: 'inProgress' },
					{ name: 'Completed', value: 'completed' },
					{ name: 'Failed', value: 'failed' },
				],
			},
		]),
	],
	execute: (step) =>
		withTargets(step, async (index, byItem): Promise<Answer> => {
			// Several items of one resource list its children once.
			const targets = byItem[index].filter(({ indexes }) => indexes[0] === index);
			const lists = await Promise.all(targets.map((target) => childItemsOf(step, index, target)));
			const items = lists.flat();
			if (items.length > 0 || targets.length === 0) return items;
			return { second: step.withFilesOf(index, { found: false }) };
		}),
};
