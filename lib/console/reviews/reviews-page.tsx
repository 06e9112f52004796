import type { VNode } from 'preact';
import type { Output } from '../../api/contract';
import { call } from '../api';
import { formatAge } from '../format';
import { setParams, type Params } from '../route';
import { currentCursor, CursorPager } from '../ui/cursor-pager';
import { Empty, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Tabs } from '../ui/tabs';
import { Clipped, None, PageHead, Time } from '../ui/text';
import { useLoad } from '../use-load';
import { ReviewDialog } from './review-dialog';

type Row = Output<'reviews/list'>['reviews'][number];

const open = ({ queue, id }: Row): void => setParams({ queue, resource: id });

const COLUMNS: Array<Column<Row>> = [
	{
		id: 'resource',
		label: 'Resource',
		cell: (row) => (
			<button
				type="button"
				class="link"
				aria-label={`Review ${row.reference ?? row.id}`}
				onClick={() => open(row)}
			>
				<Clipped text={row.reference ?? row.id} />
			</button>
		),
	},
	{ id: 'queue', label: 'Queue', cell: ({ queue }) => <Clipped text={queue} /> },
	{ id: 'note', label: 'Note', kind: 'prose', cell: ({ review }) => review.note ?? <None /> },
	{ id: 'assignee', label: 'Assignee', cell: ({ review }) => <Clipped text={review.assignee} /> },
	{ id: 'waiting', label: 'Waiting', cell: ({ review }) => formatAge(review.requestedAt) },
	{ id: 'due', label: 'Due by', cell: ({ dueBy }) => <Time at={dueBy} /> },
];

/** How many reviews wait, for the top bar. */
export function useWaitingReviews(mayReview: boolean): number {
	const count = async (signal: AbortSignal): Promise<number> =>
		mayReview ? (await call('reviews/list', { limit: 0 }, signal)).waiting : 0;
	return useLoad(count, [mayReview], () => mayReview).data ?? 0;
}

export function ReviewsPage({ params }: { params: Params }): VNode {
	// A link to a resource on its queue's page, which a reviewer has not, names the queue as `name`.
	const { show = 'all', resource, queue = params.name } = params;
	const input = { mine: show === 'mine', after: currentCursor() };
	const loaded = useLoad((signal) => call('reviews/list', input, signal), [input]);
	return (
		<>
			<PageHead title="Reviews" about="Work that waits until a person approves or rejects it." />
			<Tabs
				label="Whose reviews"
				value={input.mine ? 'mine' : 'all'}
				tabs={[
					{ id: 'all', label: 'All', count: loaded.data?.waiting },
					{ id: 'mine', label: 'Mine' },
				]}
				onChange={(id) => setParams({ show: id, before: undefined })}
			>
				<WhenLoaded loaded={loaded}>
					{({ reviews, cursor }) => (
						<>
							{reviews.length > 0 ? (
								<Table
									label="Reviews"
									columns={COLUMNS}
									rows={reviews}
									keyOf={({ id }) => id}
									onOpen={open}
								/>
							) : (
								<Empty icon="check" title={input.after ? 'No more reviews' : 'Nothing to review'}>
									{input.mine
										? 'Reviews that are assigned to your name appear here.'
										: 'What a workflow sends with Request Review appears here.'}
								</Empty>
							)}
							<CursorPager next={cursor} words={['Previous', 'Next']} />
						</>
					)}
				</WhenLoaded>
			</Tabs>
			{queue && resource && (
				<ReviewDialog
					key={resource}
					queue={queue}
					id={resource}
					onClose={() => setParams({ queue: undefined, resource: undefined })}
				/>
			)}
		</>
	);
}
