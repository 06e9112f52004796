import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { GroupInfo } from '../../model/groups';
import { call } from '../api';
import { formatAge, formatNumber, formatSecond, groupWords } from '../format';
import { linkTo, setParams, type Params } from '../route';
import { useMay } from '../session';
import { Button, RefreshButton } from '../ui/button';
import { TextField } from '../ui/fields';
import { Icon } from '../ui/icon';
import { Empty, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Clipped, None, PageHead } from '../ui/text';
import { attempt } from '../ui/toast';
import { useLoad } from '../use-load';

const PAGE_SIZE = 25;

const OBSTACLES: Record<NonNullable<GroupInfo['waitsFor']>, string> = {
	run: 'No run has taken it yet',
	quiet: 'It has not gone quiet yet',
	parallel: 'As many are being worked on as a group may have',
	rate: 'Its rate limit is used up',
	pause: 'A Postpone holds it back',
	queuePause: 'The queue is paused',
	delay: 'A resource waits for its time or a retry',
	lock: 'A resource is locked',
	review: 'A resource waits for a review',
	children: 'A resource waits for its children',
	reference: 'An older resource with the same reference goes first',
};

const COLUMNS: Array<Column<GroupInfo>> = [
	{
		id: 'name',
		label: 'Group',
		cell: ({ name }) => (
			<strong>
				<Clipped text={name} />
			</strong>
		),
	},
	{ id: 'open', label: 'Backlog', kind: 'number', cell: ({ open }) => formatNumber(open) },
	{ id: 'held', label: 'Being worked on', kind: 'number', cell: ({ held }) => formatNumber(held) },
	{ id: 'oldest', label: 'Oldest', cell: ({ oldestAt }) => formatAge(oldestAt) },
	{
		id: 'why',
		label: 'Why the next one waits',
		kind: 'prose',
		cell: ({ waitsFor }) => (waitsFor ? OBSTACLES[waitsFor] : <None />),
	},
	{
		id: 'until',
		label: 'Until',
		cell: ({ waitsUntil }) => (waitsUntil ? formatSecond(waitsUntil) : <None />),
	},
];

function resumeColumn(queue: string): Column<GroupInfo> {
	const resume = (group: string): void =>
		attempt(async () => {
			const { resumed } = await call('groups/resume', { queue, group });
			return resumed
				? `“${group}” is no longer held back. What was postponed keeps its own time.`
				: `“${group}” was no longer held back, so nothing was changed.`;
		});
	return {
		id: 'actions',
		label: 'Actions',
		kind: 'actions',
		cell: ({ name, waitsFor }) =>
			waitsFor === 'pause' && (
				<Button icon="play" label={`Resume ${name}`} onClick={() => resume(name)}>
					Resume
				</Button>
			),
	};
}

export function GroupsPage({ params: { name = '', find = '' } }: { params: Params }): VNode {
	const { data: queue } = useLoad((signal) => call('queues/get', { queue: name }, signal), [name]);
	return (
		<>
			<PageHead
				title={`Groups of “${queue?.name ?? name}”`}
				about={queue && `Settings for groups: ${groupWords(queue.groups)}.`}
				above={
					<a class="up" href={linkTo('queue', { name })}>
						<Icon name="left" />
						<span>Back to the queue</span>
					</a>
				}
			/>
			<div class="toolbar">
				<TextField
					bare
					type="search"
					label="Name starts with"
					placeholder="Name starts with"
					value={find}
					onChange={(text) => setParams({ find: text })}
				/>
				<span class="push" />
				<RefreshButton />
			</div>
			<GroupList key={JSON.stringify([name, find])} queue={name} startsWith={find} />
		</>
	);
}

function GroupList({ queue, startsWith }: { queue: string; startsWith: string }): VNode {
	// The cursors of the pages passed. They are users' text, and too long for the address.
	const [passed, setPassed] = useState<string[]>([]);
	const input = { queue, startsWith, after: passed.at(-1), limit: PAGE_SIZE };
	const loaded = useLoad((signal) => call('groups/list', input, signal), [input]);
	const columns = useMay('manage') ? [...COLUMNS, resumeColumn(queue)] : COLUMNS;
	return (
		<WhenLoaded loaded={loaded}>
			{({ groups, cursor }) => (
				<>
					{groups.length > 0 ? (
						<Table label="Groups" columns={columns} rows={groups} keyOf={({ name }) => name} />
					) : (
						<Empty icon="search" title="No groups here">
							A group is listed while it has New or In progress resources.
							{startsWith && ' Letter case matters in the search.'}
						</Empty>
					)}
					{(passed.length > 0 || cursor !== null) && (
						<div class="pager">
							<Button
								icon="left"
								label="Previous page"
								disabled={passed.length === 0}
								onClick={() => setPassed(passed.slice(0, -1))}
							/>
							<Button
								icon="right"
								label="Next page"
								disabled={cursor === null}
								onClick={() => setPassed([...passed, cursor!])}
							/>
						</div>
					)}
				</>
			)}
		</WhenLoaded>
	);
}
