import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { QueueInfo } from '../../model/queue';
import type { Resource } from '../../model/resource';
import { call, download } from '../api';
import { formatNumber, plural, STATUS_LABELS, STATUS_ORDER } from '../format';
import type { Problem } from '../problem';
import { asEventColumns, holdsEvents } from '../queues/event-queues';
import { setParams, type Params } from '../route';
import { useMay } from '../session';
import { useStorage } from '../storage';
import { Button, RefreshButton } from '../ui/button';
import { Check } from '../ui/fields';
import { Icon } from '../ui/icon';
import { Popover } from '../ui/popover';
import { Empty, Note, ProblemNote, WhenLoaded } from '../ui/states';
import {
	chosenColumns,
	ColumnChooser,
	currentPaging,
	Pager,
	Table,
	type Column,
} from '../ui/table';
import { Tabs } from '../ui/tabs';
import { refreshAll, useAction, useLoad } from '../use-load';
import { BulkDialog } from './bulk-dialog';
import { Nothing, SearchState } from './list-states';
import { openResource, resourceColumns } from './columns';
import { filterOf, MoreFiltersButton, NotCompared, SearchForm } from './filter';
import { OrderFields, orderOf, showingOrder } from './order';
import { REPAIRS, type Repair } from './repairs';
import { useResources, type Found } from './use-resources';

interface Props {
	queue: QueueInfo;
	params: Params;
	/** Already on show, so the list need not repeat it. */
	queueProblem?: Problem;
	onAdd?: () => void;
}

/** A queue's counts do not say how many of the archived have failed. */
function useListedCounts(
	{ name, counts }: QueueInfo,
	withoutArchive: boolean,
): QueueInfo['counts'] {
	const { where } = filterOf({ status: 'failed' }, true);
	const { data } = useLoad(
		async (signal) => withoutArchive && call('resources/count', { queue: name, where }, signal),
		[name, withoutArchive],
		() => withoutArchive,
	);
	if (!withoutArchive) return counts;
	const finished = counts.completed + counts.failed - counts.archived;
	const failed = Math.min(data ? data.count : counts.failed, finished);
	return { ...counts, total: counts.total - counts.archived, completed: finished - failed, failed };
}

export function ResourceList({ queue, params, queueProblem, onAdd }: Props): VNode {
	const { archived } = queue.counts;
	const storage = useStorage();
	const withoutArchive = storage?.archive.isReadable === false && archived > 0;
	const filter = filterOf(params, withoutArchive);
	const counts = useListedCounts(queue, withoutArchive);
	const inTab = counts[filter.status ?? 'total'];
	const paging = currentPaging(filter.searching ? undefined : inTab);
	const order = orderOf(params);
	const { data, problem, running, stop } = useResources(
		queue.name,
		filter,
		paging,
		order,
		archived > 0 && !filter.searching ? inTab : undefined,
	);
	const mayManage = useMay('manage');
	const exporting = useAction();
	// Each as it was when it was ticked.
	const [selected, setSelected] = useState<Resource[]>([]);
	const [dialog, setDialog] = useState<VNode>();
	useEffect(() => setSelected([]), [JSON.stringify(filter.where)]);
	const usual = showingOrder(resourceColumns(queue), order);
	const columns = holdsEvents(queue) ? asEventColumns(usual) : usual;

	function ask(repair: Repair): void {
		const ticked = selected.length > 0 ? selected : undefined;
		const close = (): void => setDialog(undefined);
		setDialog(
			<BulkDialog
				{...{ repair, filter, ticked, inTab }}
				queue={queue.name}
				onDone={() => setSelected([])}
				onClose={close}
			/>,
		);
	}
	const repairButtons = REPAIRS.map((repair) => (
		<Button key={repair.action} icon={repair.icon} onClick={() => ask(repair)}>
			{repair.label}
		</Button>
	));
	const exportAs = (format: 'csv' | 'json', separator?: ',' | ';') => () =>
		exporting.run(() =>
			download(
				'resources/export',
				{ queue: queue.name, format, separator, where: filter.where },
				`${queue.name}.${format}`,
			),
		);

	function table({ rows, more, stopped, notCompared }: Found): VNode {
		const ended = !more && !stopped && !running && rows.length > 0;
		const total = filter.searching
			? ended
				? paging.page * paging.size + rows.length
				: undefined
			: inTab;
		return (
			<>
				<NotCompared count={notCompared} filter={filter} soFar={more || stopped || !!running} />
				{rows.length > 0 ? (
					<Table
						label="Resources"
						columns={[
							...(mayManage ? [selection(rows, selected, setSelected)] : []),
							...chosenColumns(columns, 'resourceColumns'),
						]}
						rows={rows}
						keyOf={({ id }) => id}
						onOpen={openResource}
					/>
				) : (
					!running &&
					!stopped && (
						<Nothing
							filter={filter}
							laterPage={paging.page > 0}
							ofEvents={holdsEvents(queue)}
							onAdd={onAdd}
						/>
					)
				)}
				{(rows.length > 0 || paging.page > 0) && (
					<div class="toolbar">
						<OrderFields {...order} />
						<span class="push" />
						<Pager {...paging} shown={rows.length} total={total} more={more} />
					</div>
				)}
			</>
		);
	}

	return (
		<Tabs
			label="Status"
			value={filter.status ?? 'all'}
			onChange={(status) =>
				setParams({ status: status === 'all' ? undefined : status, page: undefined })
			}
			tabs={[
				{ id: 'all', label: 'All', count: counts.total },
				...STATUS_ORDER.map((id) => ({ id, label: STATUS_LABELS[id], count: counts[id] })),
			]}
		>
			<div class="toolbar">
				<SearchForm filter={filter} onRepeat={refreshAll} />
				<MoreFiltersButton />
				<span class="push" />
				<RefreshButton />
				<ColumnChooser columns={columns} param="resourceColumns" />
				{inTab > 0 && (
					<Popover
						menu
						class="button"
						trigger={
							<>{exporting.busy ? <span class="spinner" /> : <Icon name="download" />}Export</>
						}
					>
						<p class="hint">
							All that match, on every page{withoutArchive && ', but none from the archive'}
						</p>
						<Button onClick={exportAs('csv', ',')}>CSV with commas (1.5)</Button>
						<Button onClick={exportAs('csv', ';')}>CSV with semicolons (1,5)</Button>
						<Button onClick={exportAs('json')}>JSON</Button>
					</Popover>
				)}
				{mayManage && inTab > 0 && selected.length === 0 && (
					<Popover
						menu
						class="button"
						trigger={
							<>
								All that match
								<Icon name="down" />
							</>
						}
					>
						{repairButtons}
					</Popover>
				)}
			</div>
			{filter.moreWords.length > 0 && (
				<p class="muted">Only where {filter.moreWords.join(', and ')}.</p>
			)}
			{withoutArchive && (
				<Note>
					This list, its counts and its exports leave out {plural(archived, 'archived resource')}.
				</Note>
			)}
			<ProblemNote problem={exporting.problem} />
			<SearchState running={running} found={data} inTab={inTab} onStop={stop} />
			{problem?.code === 'encryptionKey' && storage?.encryption.problem ? (
				<Empty icon="key" title="The resources cannot be read without the right key" />
			) : (
				<WhenLoaded loaded={{ data: data ?? running, problem: queueProblem ? undefined : problem }}>
					{table}
				</WhenLoaded>
			)}
			{selected.length > 0 && (
				<div class="toolbar selection" role="group" aria-label="Selection">
					<strong>{formatNumber(selected.length)} selected</strong>
					{repairButtons}
					<Button
						kind="quiet"
						icon="close"
						label="Clear the selection"
						onClick={() => setSelected([])}
					/>
				</div>
			)}
			{dialog}
		</Tabs>
	);
}

function selection(
	rows: Resource[],
	selected: Resource[],
	select: (resources: Resource[]) => void,
): Column<Resource> {
	const isIn = (list: Resource[], { id }: Resource): boolean => list.some((each) => each.id === id);
	const box = (label: string, own: Resource[]): VNode => (
		<Check
			bare
			label={label}
			value={own.every((row) => isIn(selected, row))}
			onChange={(on) => select([...selected.filter((row) => !isIn(own, row)), ...(on ? own : [])])}
		/>
	);
	return {
		id: 'select',
		label: 'Select',
		kind: 'select',
		head: box('Select all on this page', rows),
		cell: (row) => box(`Select resource ${row.id}`, [row]),
	};
}
