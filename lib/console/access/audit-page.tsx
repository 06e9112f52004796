import type { VNode } from 'preact';
import type { AuditEntry } from '../../model/resource';
import { call } from '../api';
import { setParams, type Params } from '../route';
import { RefreshButton } from '../ui/button';
import { currentCursor, CursorPager } from '../ui/cursor-pager';
import { SelectField } from '../ui/fields';
import { Empty, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Clipped, None, PageHead, Time, Who } from '../ui/text';
import { notLive, useLoad } from '../use-load';
import { actionWords, detailWords } from './audit-words';

const COLUMNS: Array<Column<AuditEntry>> = [
	{ id: 'at', label: 'When', cell: ({ at }) => <Time at={at} /> },
	{ id: 'actor', label: 'Who', cell: ({ actor }) => <Who actor={actor} /> },
	{ id: 'action', label: 'What', cell: (entry) => <strong>{actionWords(entry)}</strong> },
	{ id: 'queue', label: 'Queue', cell: ({ queue }) => <Clipped text={queue} /> },
	{
		id: 'details',
		label: 'Details',
		kind: 'prose',
		cell: (entry) => detailWords(entry) || <None />,
	},
];

export function AuditPage({ params: { queue } }: { params: Params }): VNode {
	const input = { queue, limit: 50, before: currentCursor() };
	// Picking out one queue's entries may read the whole log, so that is not repeated unasked.
	const loaded = useLoad(
		(signal) => call('audit/list', input, signal),
		[input],
		() => !queue,
	);
	const all = useLoad((signal) => call('queues/list', {}, signal), [], notLive);
	const names = new Set([
		...(all.data?.queues ?? []).map(({ name }) => name),
		...(queue ? [queue] : []),
	]);
	return (
		<>
			<PageHead
				title="Audit log"
				about="Every change to queues, triggers, settings and keys, and what people did to resources."
			>
				<SelectField
					bare
					label="Queue"
					value={queue ?? ''}
					choices={[['', 'Everything'], ...[...names].map((name) => [name, name] as const)]}
					onChange={(name) => setParams({ queue: name, before: undefined })}
				/>
				<RefreshButton />
			</PageHead>
			<WhenLoaded loaded={loaded}>
				{({ entries, cursor }) => (
					<>
						{entries.length > 0 ? (
							<Table label="Audit log" columns={COLUMNS} rows={entries} keyOf={({ id }) => id} />
						) : (
							<Empty icon="clock" title="Nothing recorded here">
								{cursor
									? 'Press Older to look further back.'
									: 'Changes appear here as they are made.'}
							</Empty>
						)}
						<CursorPager next={cursor} />
					</>
				)}
			</WhenLoaded>
		</>
	);
}
