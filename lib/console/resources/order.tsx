// The orders of a queue's list, and the columns that show what they sort by.
import type { VNode } from 'preact';
import type { Resource } from '../../model/resource';
import { SORT_KEYS, type SortField } from '../../model/sorting';
import { FAILURE_LABELS, formatDuration } from '../format';
import { setParams, type Params } from '../route';
import { SelectField } from '../ui/fields';
import type { Column } from '../ui/table';
import { Clipped, None, Time } from '../ui/text';

export const REVIEW_LABELS = { pending: 'Waiting', approved: 'Approved', rejected: 'Rejected' };

export interface Order {
	sortBy?: SortField;
	reverse: boolean;
}

type Directions = [usual: string, reversed: string];
const BY_TIME: Directions = ['Earliest first', 'Latest first'];
const BY_NAME: Directions = ['A to Z', 'Z to A'];
const BY_QUEUE: Directions = [
	'Highest priority and oldest first',
	'Lowest priority and newest first',
];

const SORTS: Record<SortField, [label: string, column: string, Directions]> = {
	createdAt: ['Created', 'author', BY_TIME],
	updatedAt: ['Last change', 'editor', BY_TIME],
	startedAt: ['Started', 'started', BY_TIME],
	finishedAt: ['Finished', 'finished', BY_TIME],
	dueBy: ['Due by', 'due', BY_TIME],
	handlingMs: ['Handling time', 'handling', ['Shortest first', 'Longest first']],
	failureKind: ['Kind of failure', 'failure', BY_NAME],
	group: ['Group', 'group', BY_NAME],
	parentId: ['Parent', 'parent', ['Oldest first', 'Newest first']],
	review: ['Review', 'review', ['Approved first', 'Rejected first']],
	assignee: ['Assignee', 'assignee', BY_NAME],
};
const FIELDS = Object.keys(SORTS) as SortField[];

const column = (field: SortField, cell: Column<Resource>['cell']): Column<Resource> => ({
	id: SORTS[field][1],
	label: SORTS[field][0],
	shown: 'onRequest',
	cell,
});

export const PROCESS_COLUMNS: Array<Column<Resource>> = [
	column('failureKind', ({ failureKind }) => (
		<Clipped text={failureKind && FAILURE_LABELS[failureKind]} />
	)),
	column('startedAt', ({ startedAt }) => <Time at={startedAt} />),
	column('finishedAt', ({ finishedAt }) => <Time at={finishedAt} />),
	{
		...column('handlingMs', ({ handlingMs }) =>
			handlingMs === null ? <None /> : formatDuration(handlingMs),
		),
		kind: 'number',
	},
	column('parentId', ({ parentId }) => <Clipped text={parentId} />),
	column('review', (resource) => {
		const state = SORT_KEYS.review(resource);
		return <Clipped text={state && REVIEW_LABELS[state]} />;
	}),
	column('assignee', ({ review }) => <Clipped text={review?.assignee} />),
];

export function orderOf({ sort, reverse }: Params): Order {
	return { sortBy: FIELDS.find((field) => field === sort), reverse: !!reverse };
}

/** The column that the list is sorted by cannot be hidden. */
export function showingOrder(
	columns: Array<Column<Resource>>,
	{ sortBy }: Order,
): Array<Column<Resource>> {
	const id = sortBy && SORTS[sortBy][1];
	return columns.map((each) => (each.id === id ? { ...each, shown: 'always' } : each));
}

export function OrderFields({ sortBy, reverse }: Order): VNode {
	const [usual, reversed] = sortBy ? SORTS[sortBy][2] : BY_QUEUE;
	return (
		<>
			<SelectField
				bare
				label="Sort by"
				value={sortBy ?? ''}
				choices={[
					['', 'As in the queue'],
					...FIELDS.map((field) => [field, `By ${SORTS[field][0].toLowerCase()}`] as const),
				]}
				onChange={(sort) => setParams({ sort, page: undefined })}
			/>
			<SelectField
				bare
				label="Order"
				value={reverse ? 'yes' : ''}
				choices={[
					['', usual],
					['yes', reversed],
				]}
				onChange={(chosen) => setParams({ reverse: chosen, page: undefined })}
			/>
		</>
	);
}
