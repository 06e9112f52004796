import type { IDisplayOptions, INodeProperties, INodePropertyOptions } from 'n8n-workflow';
import type { ConditionInput, Unjudged } from '../../../../lib';
import { dropDown } from '../../drop-down';
import { millisecondsOf, numberOf, tagsOf } from '../../inputs';
import type { Step } from '../../step';

/** One row of the editor. */
interface Row {
	field: ConditionInput['field'];
	[operator: `${string}Operator`]: string | undefined;
	path?: string;
	value?: unknown;
	status?: string;
	failureKind?: string;
	review?: string;
	seconds?: unknown;
	date?: unknown;
}

const choices = (names: Record<string, string>): INodePropertyOptions[] =>
	Object.entries(names).map(([value, name]) => ({ name, value }));

const COMPARISONS = {
	eq: 'Equals',
	neq: 'Does Not Equal',
	gt: 'Is Greater Than',
	gte: 'Is at Least',
	lt: 'Is Less Than',
	lte: 'Is at Most',
};

const MOMENTS = { before: 'Is Before', after: 'Is After' };
const TEXTS = { is: 'Is', startsWith: 'Starts With', contains: 'Contains' };
const TIMES: Array<Row['field']> = ['createdAt', 'dueBy', 'finishedAt', 'startedAt', 'updatedAt'];

/** Each has a name of its own, or the editor would keep a choice that no longer fits. */
function operators(field: Row['field'], names: Record<string, string>): INodeProperties {
	return {
		displayName: 'Condition',
		name: `${field}Operator`,
		...dropDown(choices(names)),
		displayOptions: { show: { field: [field] } },
	};
}

const row: INodeProperties[] = [
	{
		displayName: 'Look At',
		name: 'field',
		type: 'options',
		noDataExpression: true,
		default: 'value',
		options: choices({
			value: 'A Field of the Value',
			assignee: 'Assignee of the Review',
			author: 'Author',
			createdAt: 'Created At',
			dueBy: 'Due By',
			finishedAt: 'Finished At',
			group: 'Group',
			handlingMs: 'Handling Time',
			failureKind: 'Kind of Failure',
			parentId: 'Parent ID',
			priority: 'Priority',
			reference: 'Reference',
			review: 'Review',
			startedAt: 'Started At',
			status: 'Status',
			tags: 'Tags',
			updatedAt: 'Updated At',
		}),
	},
	{
		displayName: 'Field Name',
		name: 'path',
		type: 'string',
		default: '',
		requiresDataPath: 'single',
		placeholder: 'e.g. customer.country',
		description:
			'A field inside the stored value, typed or dragged in. Leave empty to look in all its fields.',
		displayOptions: { show: { field: ['value'] } },
	},
	operators('value', {
		...COMPARISONS,
		contains: 'Contains',
		startsWith: 'Starts With',
		isEmpty: 'Is Empty',
		isNotEmpty: 'Is Not Empty',
	}),
	operators('author', { is: 'Is', contains: 'Contains' }),
	...TIMES.map((field) => operators(field, MOMENTS)),
	operators('handlingMs', { gt: 'Is Longer Than', lt: 'Is Shorter Than' }),
	operators('failureKind', { is: 'Is', isNot: 'Is Not' }),
	operators('group', TEXTS),
	operators('priority', COMPARISONS),
	operators('reference', TEXTS),
	operators('status', { is: 'Is', isNot: 'Is Not' }),
	operators('tags', { hasAll: 'Has All Of', hasAny: 'Has Any Of', hasNone: 'Has None Of' }),
	{
		displayName: 'Value',
		name: 'value',
		type: 'string',
		default: '',
		description: 'What to compare with. Separate several tags with commas.',
		displayOptions: {
			show: {
				field: [
					'value',
					'assignee',
					'author',
					'group',
					'parentId',
					'priority',
					'reference',
					'tags',
				],
			},
			hide: { valueOperator: ['isEmpty', 'isNotEmpty'] },
		},
	},
	{
		displayName: 'Status',
		name: 'status',
		type: 'options',
		default: 'new',
		options: choices({
			new: 'New',
			inProgress: 'In Progress',
			completed: 'Completed',
			failed: 'Failed',
		}),
		displayOptions: { show: { field: ['status'] } },
	},
	{
		displayName: 'Kind',
		name: 'failureKind',
		type: 'options',
		default: 'system',
		options: [
			{ name: 'Business', value: 'business', description: 'A workflow or a person decided so' },
			{ name: 'Expired', value: 'expired', description: 'It was not finished by Expires At' },
			{ name: 'System', value: 'system', description: 'Errors or crashes used up its attempts' },
		],
		displayOptions: { show: { field: ['failureKind'] } },
	},
	{
		displayName: 'Review',
		name: 'review',
		type: 'options',
		default: 'pending',
		options: choices({ pending: 'Waiting', approved: 'Approved', rejected: 'Rejected' }),
		displayOptions: { show: { field: ['review'] } },
	},
	{
		displayName: 'Seconds',
		name: 'seconds',
		type: 'number',
		typeOptions: { minValue: 0 },
		default: 60,
		displayOptions: { show: { field: ['handlingMs'] } },
	},
	{
		displayName: 'Date',
		name: 'date',
		type: 'dateTime',
		default: '',
		displayOptions: { show: { field: TIMES } },
	},
];

export function conditionFields(displayOptions?: IDisplayOptions): INodeProperties[] {
	return [
		{
			displayName: 'Must Match',
			name: 'match',
			type: 'options',
			default: 'all',
			options: [
				{ name: 'All Conditions', value: 'all' },
				{ name: 'Any Condition', value: 'any' },
			],
			displayOptions,
		},
		{
			displayName: 'Conditions',
			name: 'filters',
			type: 'fixedCollection',
			typeOptions: { multipleValues: true },
			placeholder: 'Add Condition',
			default: {},
			options: [{ displayName: 'Condition', name: 'conditions', values: row }],
			displayOptions,
		},
	];
}

/** An expression such as `$now` gives a date object. */
const plainOf = (input: unknown): unknown =>
	(input as Partial<Date> | null | undefined)?.toJSON?.() ?? input;

async function conditionOf(step: Step, { field, ...given }: Row): Promise<object> {
	const operator = given[`${field}Operator`];
	if (TIMES.includes(field))
		return { field, operator, value: await step.date(given.date, 'The date of a condition') };
	switch (field) {
		case 'status':
		case 'failureKind':
		case 'review':
			return { field, operator, value: given[field] };
		case 'handlingMs':
			return { field, operator, value: millisecondsOf(given.seconds, 'The handling time') };
		case 'tags':
			return { field, operator, value: tagsOf(given.value) ?? [] };
		case 'priority':
			return { field, operator, value: numberOf(given.value) };
		case 'value':
			return { field, operator, path: given.path, value: plainOf(given.value) };
		default:
			return { field, operator, value: given.value };
	}
}

export async function whereOf(
	step: Step,
	index: number,
): Promise<{ match: 'all' | 'any'; conditions: ConditionInput[]; timeZone: string }> {
	const match = step.parameter<'all' | 'any'>('match', index, 'all');
	const { conditions = [] } = step.parameter<{ conditions?: Row[] }>('filters', index, {});
	const read = await Promise.all(conditions.map((each) => conditionOf(step, each)));
	return { match, conditions: read as ConditionInput[], timeZone: step.context.getTimezone() };
}

/** Warns in the editor of resources that the conditions could not judge, and gives their numbers. */
export function reportUnjudged(step: Step, { withheld, notCompared }: Unjudged): Unjudged {
	const warn = (message: string): void =>
		step.once(message, () =>
			step.context.addExecutionHints({ message, type: 'warning', location: 'outputPane' }),
		);
	if (withheld) warn("Someone's read lock withholds some values. `withheld` says how many.");
	if (notCompared)
		warn(
			'Some resources were left out: the field that is compared holds no number or date, or one that can be read in two ways, such as 1.250 or 05/02/2030. `notCompared` says how many.',
		);
	return { ...(withheld && { withheld }), ...(notCompared && { notCompared }) };
}
