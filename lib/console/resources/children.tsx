import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isParent, waitsForChildren } from '../../model/family';
import type { Children, Resource, ResourceRef, Status } from '../../model/resource';
import { call } from '../api';
import { formatDuration, formatNumber, plural, STATUS_LABELS, STATUS_ORDER } from '../format';
import { linkTo } from '../route';
import { Button } from '../ui/button';
import { SelectField } from '../ui/fields';
import { Note, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Clipped, None } from '../ui/text';
import { useLoad } from '../use-load';
import { Outcome, StatusCell } from './columns';

const PAGE_SIZE = 25;

export function ResourceLink({ id, queue }: ResourceRef): VNode {
	return (
		<a class="underlined" href={linkTo('queue', { name: queue, resource: id })}>
			{id}
		</a>
	);
}

/** Such as "3 completed, 1 failed, 2 open". */
export function childCounts(children: Children): string {
	const kinds = (['completed', 'failed', 'skipped', 'open'] as const).filter((k) => children[k]);
	return kinds.map((kind) => `${formatNumber(children[kind])} ${kind}`).join(', ') || 'None';
}

const COLUMNS: Array<Column<Resource>> = [
	{ id: 'id', label: 'ID', cell: ({ id, queue }) => <ResourceLink id={id} queue={queue} /> },
	{ id: 'queue', label: 'Queue', cell: ({ queue }) => <Clipped text={queue} /> },
	{ id: 'reference', label: 'Reference', cell: ({ reference }) => <Clipped text={reference} /> },
	{ id: 'status', label: 'Status', cell: (child) => <StatusCell resource={child} /> },
	{ id: 'outcome', label: 'Outcome', cell: (child) => <Outcome resource={child} /> },
	{
		id: 'handling',
		label: 'Handling',
		kind: 'number',
		cell: ({ handlingMs }) => (handlingMs === null ? <None /> : formatDuration(handlingMs)),
	},
];

const STATUS_CHOICES = [
	['', 'All children'] as const,
	...STATUS_ORDER.map((status) => [status, STATUS_LABELS[status]] as const),
];

export function ChildList({ resource }: { resource: Resource }): VNode {
	const { id, queue } = resource;
	const [{ status, passed }, setView] = useState({
		status: '' as Status | '',
		passed: [] as string[],
	});
	const page = { queue, id, status: status || undefined, after: passed.at(-1), limit: PAGE_SIZE };
	const loaded = useLoad((signal) => call('resources/children', page, signal), [page]);
	const { cursor, children = resource.children! } = loaded.data ?? {};
	const show = (chosen: Status | ''): void => setView({ status: chosen, passed: [] });
	const turnTo = (cursors: string[]) => () => setView({ status, passed: cursors });
	const { total, open, failed } = children;
	return (
		<>
			<div class="row">
				<p>
					<strong>{plural(total, 'child', 'children')}</strong>
					{!isParent(resource) && ' of its parent, when that ended'}
					{total > 0 && `: ${childCounts(children)}`}.
				</p>
				<SelectField
					bare
					label="Status of the children"
					value={status}
					choices={STATUS_CHOICES}
					onChange={show}
				/>
				{failed > 0 && <Button onClick={() => show('failed')}>Show the failed</Button>}
			</div>
			{waitsForChildren(resource) && (
				<progress aria-label="Finished children" max={total} value={total - open} />
			)}
			<WhenLoaded loaded={loaded}>
				{({ resources, partial }) => (
					<>
						{partial && <Note>Children in queues that your key may not use are not listed.</Note>}
						{resources.length > 0 ? (
							<Table
								label="Children"
								columns={COLUMNS}
								rows={resources}
								keyOf={(child) => child.id}
							/>
						) : (
							<p class="muted">None to list. Skipped and deleted children are never listed.</p>
						)}
					</>
				)}
			</WhenLoaded>
			{(cursor || passed.length > 0) && (
				<div class="pager">
					<span>Page {formatNumber(passed.length + 1)}</span>
					<Button
						icon="left"
						label="Previous children"
						disabled={passed.length === 0}
						onClick={turnTo(passed.slice(0, -1))}
					/>
					<Button
						icon="right"
						label="Next children"
						disabled={!cursor}
						onClick={turnTo([...passed, cursor ?? ''])}
					/>
				</div>
			)}
		</>
	);
}
