import type { VNode } from 'preact';
import { isParent } from '../../model/family';
import { HISTORY_EVENTS } from '../../model/history-events';
import type { QueueInfo } from '../../model/queue';
import type { FileInfo, HistoryEntry, Resource } from '../../model/resource';
import { download } from '../api';
import { FAILURE_LABELS, formatBytes, formatDuration, prettyJson } from '../format';
import { reviewFacts } from '../reviews/review-state';
import { Button } from '../ui/button';
import { Empty, ProblemNote } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Clipped, Facts, None, Time, Who } from '../ui/text';
import { useAction } from '../use-load';
import { childCounts, ResourceLink } from './children';
import { attemptsText, LinkToNewer } from './columns';

export function ResourceFacts({
	resource,
	queue,
	parentQueue,
}: {
	resource: Resource;
	queue: QueueInfo;
	parentQueue?: string;
}): VNode {
	const { progress, result, status, supersededBy } = resource;
	const { failureKind, handlingMs, parentId, children } = resource;
	const time = (at: string | null): VNode | null => (at ? <Time at={at} /> : null);
	const percent = progress?.percent === undefined ? '' : `${Math.round(progress.percent)}% `;
	return (
		<Facts
			facts={[
				['Attempts', attemptsText(resource, queue)],
				['Progress', percent + (progress?.text ?? '')],
				['Last failure', status !== 'failed' && resource.reason],
				['Kind of failure', failureKind && FAILURE_LABELS[failureKind]],
				['Result', result !== undefined && <pre>{prettyJson(result)}</pre>],
				...reviewFacts(resource),
				['Group', resource.group],
				['Superseded by', supersededBy && <LinkToNewer id={supersededBy} />],
				['Waits until', time(resource.notBefore)],
				['Due by', time(resource.dueBy)],
				['Expires', time(resource.expiresAt)],
				[
					'Parent',
					parentId && parentQueue ? <ResourceLink id={parentId} queue={parentQueue} /> : parentId,
				],
				[
					isParent(resource) ? 'Children' : "Its parent's children",
					children && childCounts(children),
				],
				['Author', <Who actor={resource.author} />],
				['Created', time(resource.createdAt)],
				['Started', time(resource.startedAt)],
				['Finished', time(resource.finishedAt)],
				['Kept in', resource.archived && 'The archive'],
				['Handling time', handlingMs !== null && formatDuration(handlingMs)],
				['Editor', <Who actor={resource.editor} />],
				['Last change', time(resource.updatedAt)],
			]}
		/>
	);
}

const HISTORY_COLUMNS: Array<Column<HistoryEntry>> = [
	{ id: 'at', label: 'When', cell: ({ at }) => <Time at={at} /> },
	{
		id: 'event',
		label: 'What',
		cell: ({ event, attempt }) => (
			<>
				<strong>{HISTORY_EVENTS[event]}</strong>
				{attempt && <span class="muted"> (attempt {attempt})</span>}
			</>
		),
	},
	{ id: 'actor', label: 'Who', cell: ({ actor }) => <Who actor={actor} /> },
	{
		id: 'details',
		label: 'Details',
		kind: 'prose',
		cell: ({ reason, fields }) =>
			[fields?.join(', '), reason].filter(Boolean).join(': ') || <None />,
	},
];

export function History({ entries }: { entries: HistoryEntry[] }): VNode {
	return (
		<Table
			label="History"
			columns={HISTORY_COLUMNS}
			rows={entries}
			keyOf={(_, index) => String(index)}
		/>
	);
}

export function Files({ resource: { id, queue, files } }: { resource: Resource }): VNode {
	const action = useAction();
	if (files.length === 0) {
		return (
			<Empty icon="file" title="No files">
				Files that a workflow adds with a resource appear here.
			</Empty>
		);
	}
	const nameOf = (file: FileInfo): string => file.fileName ?? file.key;
	const save = (file: FileInfo) => () =>
		action.run(() =>
			download('resources/file', { queue, id, index: files.indexOf(file) }, nameOf(file)),
		);
	const columns: Array<Column<FileInfo>> = [
		{ id: 'name', label: 'Name', kind: 'prose', cell: nameOf },
		{ id: 'type', label: 'Type', cell: ({ mimeType }) => <Clipped text={mimeType} /> },
		{ id: 'size', label: 'Size', kind: 'number', cell: ({ size }) => formatBytes(size) },
		{
			id: 'actions',
			label: 'Actions',
			kind: 'actions',
			cell: (file) => (
				<Button icon="download" label={`Download ${nameOf(file)}`} onClick={save(file)}>
					Download
				</Button>
			),
		},
	];
	return (
		<>
			<Table label="Files" columns={columns} rows={files} keyOf={(_, index) => String(index)} />
			<ProblemNote problem={action.problem} />
		</>
	);
}
