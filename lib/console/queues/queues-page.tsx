import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { QueueRow } from '../../api/contract';
import { call } from '../api';
import { formatAge, formatNumber, STATUS_LABELS, STATUS_ORDER } from '../format';
import { goTo, linkTo, setParams, type Params } from '../route';
import { useMay, useOwnQueues } from '../session';
import { Button, RefreshButton } from '../ui/button';
import { TextField } from '../ui/fields';
import { Icon } from '../ui/icon';
import { Empty, WhenLoaded } from '../ui/states';
import {
	chosenColumns,
	ColumnChooser,
	currentPaging,
	pageOf,
	Pager,
	Table,
	type Column,
} from '../ui/table';
import { Clipped, None, PageHead, Time } from '../ui/text';
import { useLoad } from '../use-load';
import { EventQueues } from './event-queues';
import { DeleteQueue, isPaused, PauseBadge, togglePause } from './queue-actions';
import { QueueSettings } from './queue-settings';

const COLUMNS: Array<Column<QueueRow>> = [
	{ id: 'name', label: 'Name', shown: 'always', cell: (queue) => <Name queue={queue} /> },
	{ id: 'id', label: 'ID', shown: 'always', cell: ({ id }) => <span class="muted">{id}</span> },
	{
		id: 'description',
		label: 'Description',
		cell: (queue) => <Clipped text={queue.description} />,
	},
	{ id: 'total', label: 'Total', kind: 'number', cell: ({ counts }) => formatNumber(counts.total) },
	...STATUS_ORDER.map((status): Column<QueueRow> => ({
		id: status,
		label: STATUS_LABELS[status],
		kind: 'number',
		cell: ({ name, counts }) =>
			counts[status] === 0 ? (
				<span class="none">0</span>
			) : (
				<a class={`tally ${status}`} href={linkTo('queue', { name, status })}>
					{formatNumber(counts[status])}
				</a>
			),
	})),
	{
		id: 'attempts',
		label: 'Attempts',
		kind: 'number',
		cell: (queue) => queue.maxAttempts ?? (queue.reusable ? 'Reusable' : 'No limit'),
	},
	{ id: 'changed', label: 'Last change', cell: (queue) => <Time at={queue.changedAt} /> },
	{
		id: 'oldest',
		label: 'Oldest ready',
		cell: ({ oldestReadyAt }) => (oldestReadyAt ? formatAge(oldestReadyAt) : <None />),
	},
];

function Name({ queue }: { queue: QueueRow }): VNode {
	const { name, launchConditions } = queue;
	return (
		<span class="inline">
			<a class="name" href={linkTo('queue', { name })}>
				<Clipped text={name} />
			</a>
			{launchConditions.length > 0 && (
				<span class="accent">
					<Icon name="bolt" label="Used by a launch condition" />
				</span>
			)}
			<PauseBadge queue={queue} />
		</span>
	);
}

export function QueuesPage({ params }: { params: Params }): VNode {
	const loaded = useLoad((signal) => call('queues/list', {}, signal));
	const mayManage = useMay('manage');
	const limited = useOwnQueues() !== null;
	const [dialog, setDialog] = useState<VNode>();
	const close = (): void => setDialog(undefined);
	const create = (): void => setDialog(<QueueSettings onClose={close} />);

	const actions: Column<QueueRow> = {
		id: 'actions',
		label: 'Actions',
		kind: 'actions',
		cell: (queue) => (
			<>
				<Button
					kind="quiet"
					icon={isPaused(queue) ? 'play' : 'pause'}
					label={`${isPaused(queue) ? 'Resume' : 'Pause'} ${queue.name}`}
					onClick={() => togglePause(queue)}
				/>
				<Button
					kind="quiet"
					icon="settings"
					label={`Settings of ${queue.name}`}
					onClick={() => setDialog(<QueueSettings queue={queue} onClose={close} />)}
				/>
				<Button
					kind="quiet"
					icon="trash"
					label={`Delete ${queue.name}`}
					onClick={() => setDialog(<DeleteQueue queue={queue} onClose={close} />)}
				/>
			</>
		),
	};

	function list(queues: QueueRow[]): VNode {
		const wanted = (params.find ?? '').trim().toLowerCase();
		const found = queues.filter(({ name }) => name.toLowerCase().includes(wanted));
		const paging = currentPaging(found.length);
		const rows = pageOf(found, paging);
		return (
			<>
				<div class="toolbar">
					<TextField
						bare
						type="search"
						label="Find a queue"
						placeholder="Find a queue"
						value={params.find ?? ''}
						onChange={(find) => setParams({ find, page: undefined })}
					/>
					<span class="push" />
					<RefreshButton />
					<ColumnChooser columns={COLUMNS} param="queueColumns" />
				</div>
				{rows.length === 0 ? (
					<Empty icon="search" title="No queue has that in its name">
						Check the spelling, or empty the search field.
					</Empty>
				) : (
					<>
						<Table
							label="Queues"
							columns={[...chosenColumns(COLUMNS, 'queueColumns'), ...(mayManage ? [actions] : [])]}
							rows={rows}
							keyOf={({ id }) => id}
							onOpen={({ name }) => goTo('queue', { name })}
						/>
						<Pager {...paging} shown={rows.length} total={found.length} />
					</>
				)}
			</>
		);
	}

	const mayCreate = mayManage && !limited;
	return (
		<>
			<PageHead title="Queues" about="What is waiting, what is under way and what has failed.">
				{mayCreate && (
					<Button kind="primary" icon="plus" onClick={create}>
						Create queue
					</Button>
				)}
			</PageHead>
			<WhenLoaded loaded={loaded}>
				{({ queues }) =>
					queues.length > 0 ? (
						list(queues)
					) : (
						<Empty
							icon="queue"
							title="No queues yet"
							action={mayCreate && <Button onClick={create}>Create your first queue</Button>}
						>
							A queue holds pieces of work, such as invoices or orders, until a workflow is ready
							for them.
							{!mayCreate && ' Ask the admin to create one, or to let your key see it.'}
						</Empty>
					)
				}
			</WhenLoaded>
			<EventQueues queues={loaded.data?.eventQueues ?? []} />
			{dialog}
		</>
	);
}
