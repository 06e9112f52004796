// The queues in which triggers' events wait.
import type { VNode } from 'preact';
import type { QueueRow } from '../../api/contract';
import { EVENT_NAMES, type EventType } from '../../model/events';
import type { LaunchConditionStatus } from '../../model/launch-status';
import type { QueueInfo } from '../../model/queue';
import type { Resource } from '../../model/resource';
import { formatNumber, plural } from '../format';
import { goTo, linkTo } from '../route';
import { useMay, useOwnQueues } from '../session';
import { Button } from '../ui/button';
import { Table, type Column } from '../ui/table';
import { Badge, Clipped } from '../ui/text';
import { togglePause } from './queue-actions';

export const holdsEvents = ({ droppedEvents }: QueueInfo): boolean => droppedEvents !== null;

const counted = (label: string, count: (queue: QueueInfo) => number): Column<QueueInfo> => ({
	id: label,
	label,
	kind: 'number',
	cell: (queue) => formatNumber(count(queue)),
});

const COLUMNS: Array<Column<QueueInfo>> = [
	{
		id: 'workflow',
		label: 'Workflow',
		kind: 'prose',
		cell: ({ name, description, paused }) => (
			<>
				<a href={linkTo('queue', { name })}>{description}</a>{' '}
				{paused && <Badge tone="warning">Paused</Badge>}
			</>
		),
	},
	counted('Waiting', ({ counts }) => counts.new + counts.inProgress),
	counted('Handled lately', ({ counts }) => counts.completed),
	counted('Failed lately', ({ counts }) => counts.failed),
	counted('Dropped', ({ droppedEvents }) => droppedEvents ?? 0),
];

export function EventQueues({ queues }: { queues: QueueInfo[] }): VNode | null {
	if (queues.length === 0) return null;
	return (
		<section class="stack">
			<h2>Events</h2>
			<Table
				label="Queues of events"
				columns={COLUMNS}
				rows={queues.toSorted((a, b) => a.description.localeCompare(b.description))}
				keyOf={({ id }) => id}
				onOpen={({ name }) => goTo('queue', { name })}
			/>
		</section>
	);
}

export function aboutEvents({ droppedEvents }: QueueInfo): string {
	const dropped = droppedEvents
		? ` ${plural(droppedEvents, 'event')} found it full, and got dropped.`
		: '';
	return `Events wait here for their workflow. Nothing can be added by hand.${dropped}`;
}

export function EventQueueActions({ queue }: { queue: QueueRow }): VNode | null {
	if (!useMay('manage')) return null;
	return (
		<Button icon={queue.paused ? 'play' : 'pause'} onClick={() => togglePause(queue)}>
			{queue.paused ? 'Resume' : 'Pause'}
		</Button>
	);
}

/** For a launch condition's card. */
export function EventCounts(props: NonNullable<LaunchConditionStatus['events']>): VNode {
	const { queue, waiting, dropped } = props;
	const mayOpen = useOwnQueues() === null;
	const text = `${formatNumber(waiting)} waiting`;
	return (
		<span class="inline">
			{mayOpen ? <a href={linkTo('queue', { name: queue })}>{text}</a> : text}
			<Badge tone={dropped > 0 ? 'bad' : 'neutral'}>{formatNumber(dropped)} dropped</Badge>
		</span>
	);
}

/** An event has its kind as its tag, and the resource that it tells of as its parent. */
export function asEventColumns(columns: Array<Column<Resource>>): Array<Column<Resource>> {
	const [id, ...others] = columns;
	return [
		id,
		{
			id: 'event',
			label: 'Event',
			shown: 'always',
			cell: ({ tags: [type] }) => <strong>{EVENT_NAMES[type as EventType]}</strong>,
		},
		{
			id: 'about',
			label: 'Resource',
			shown: 'always',
			cell: ({ parentId }) => <Clipped text={parentId} />,
		},
		...others.filter((column) => !['reference', 'tags', 'parent', 'priority'].includes(column.id)),
	];
}
