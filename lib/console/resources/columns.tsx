import { Fragment, type VNode } from 'preact';
import { actorUrl } from '../../model/actor';
import { waitsForChildren } from '../../model/family';
import type { QueueInfo } from '../../model/queue';
import type { Lock, Resource, Status } from '../../model/resource';
import {
	formatMoment,
	formatNumber,
	isFinished,
	prettyJson,
	STATUS_LABELS,
	summarise,
} from '../format';
import { ReviewBadge } from '../reviews/review-state';
import { currentRoute, linkTo, setParams } from '../route';
import { OutsideLink } from '../ui/button';
import { Icon } from '../ui/icon';
import { Popover } from '../ui/popover';
import type { Column } from '../ui/table';
import { actorName, Badge, Clipped, None, Time, Who, type Tone } from '../ui/text';
import { PROCESS_COLUMNS } from './order';

const TAGS_IN_ROW = 2;
const STATUS_TONES: Record<Status, Tone> = {
	new: 'neutral',
	inProgress: 'info',
	completed: 'good',
	failed: 'bad',
};

export const openResource = ({ id }: Resource): void => setParams({ resource: id });

export function attemptsText(resource: Resource, { maxAttempts }: QueueInfo): string {
	const { status, attempt, attemptsLeft, supersededBy } = resource;
	// It is not given the attempt that it has come to.
	if (supersededBy) return `${attempt - 1} used`;
	if (resource.reusable) return 'Reusable';

	// What it had left when it was closed is no longer on offer.
	if (isFinished(status) && attemptsLeft !== 0) return `${attempt} used`;
	if (attemptsLeft === null) return 'No limit';
	// The queue's limit is read apart from the resource, and may have just changed.
	const comparable = maxAttempts !== null && attemptsLeft <= maxAttempts;
	return comparable ? `${attemptsLeft} of ${maxAttempts} left` : `${attemptsLeft} left`;
}

export function resourceColumns(queue: QueueInfo): Array<Column<Resource>> {
	return [
		{
			id: 'id',
			label: 'ID',
			shown: 'always',
			cell: (resource) => (
				<button
					type="button"
					class="link"
					aria-label={`Open resource ${resource.id}`}
					onClick={() => openResource(resource)}
				>
					{resource.id}
				</button>
			),
		},
		{
			id: 'reference',
			label: 'Reference',
			shown: 'always',
			cell: ({ reference }) => (
				<strong>
					<Clipped text={reference} />
				</strong>
			),
		},
		{ id: 'status', label: 'Status', cell: (resource) => <StatusCell resource={resource} /> },
		{ id: 'attempts', label: 'Attempts', cell: (resource) => attemptsText(resource, queue) },
		{ id: 'tags', label: 'Tags', cell: ({ tags }) => <Tags tags={tags} /> },
		{
			id: 'priority',
			label: 'Priority',
			kind: 'number',
			cell: ({ priority }) => formatNumber(priority),
		},
		{ id: 'locks', label: 'Locks', cell: ({ locks }) => <Locks {...locks} /> },
		{
			id: 'value',
			label: 'Value',
			cell: (resource) =>
				resource.valueHidden ? (
					<span class="none">Hidden by a read lock</span>
				) : resource.damaged && resource.value === null ? (
					<span class="none">Cannot be read</span>
				) : (
					<Preview value={resource.value} />
				),
		},
		{ id: 'outcome', label: 'Outcome', cell: (resource) => <Outcome resource={resource} /> },
		{
			id: 'group',
			label: 'Group',
			shown: 'onRequest',
			cell: ({ group }) => <Clipped text={group} />,
		},
		{ id: 'due', label: 'Due by', shown: 'onRequest', cell: ({ dueBy }) => <Time at={dueBy} /> },
		...PROCESS_COLUMNS,
		...(
			[
				['author', 'Author', 'createdAt'],
				['editor', 'Editor', 'updatedAt'],
			] as const
		).map(([id, label, date]): Column<Resource> => ({
			id,
			label,
			cell: (resource) => (
				<span class="lines who">
					<Who actor={resource[id]} />
					<span class="small">
						<Time at={resource[date]} />
					</span>
				</span>
			),
		})),
	];
}

export function StatusCell({ resource }: { resource: Resource }): VNode {
	const { status, deadline, notBefore, review } = resource;
	const waits = status === 'new' && notBefore !== null && Date.parse(notBefore) > Date.now();
	return (
		<span class="inline">
			<Badge tone={STATUS_TONES[status]}>{STATUS_LABELS[status]}</Badge>
			{waits && <Icon name="clock" label={`Waits until ${formatMoment(notBefore)}`} />}
			{review && <ReviewBadge review={review} />}
			{resource.archived && <Badge tone="neutral">Archived</Badge>}
			{resource.damaged && <Badge tone="bad">Damaged</Badge>}
			{deadline === 'overdue' && <Badge tone="bad">Overdue</Badge>}
			{deadline === 'atRisk' && <Badge tone="warning">At risk</Badge>}
		</span>
	);
}

function Tags({ tags }: { tags: string[] }): VNode {
	if (tags.length === 0) return <None />;
	const chip = (tag: string): VNode => (
		<span key={tag} class="tag">
			<Clipped text={tag} />
		</span>
	);
	return (
		<span class="inline tags">
			{tags.slice(0, TAGS_IN_ROW).map(chip)}
			{tags.length > TAGS_IN_ROW && (
				<Popover
					class="tag"
					label={`+${tags.length - TAGS_IN_ROW}: show all tags`}
					trigger={`+${tags.length - TAGS_IN_ROW}`}
				>
					<div class="row">{tags.map(chip)}</div>
				</Popover>
			)}
		</span>
	);
}

function Locks({ read, write }: Resource['locks']): VNode {
	if (!read && !write) return <None />;
	const shared = JSON.stringify(read) === JSON.stringify(write);
	const held: Array<[string, Lock | null]> = shared
		? [['Read and write', read]]
		: [
				['Read', read],
				['Write', write],
			];
	return (
		<span class="lines locks">
			{held.map(
				([type, lock]) =>
					lock && (
						<Fragment key={type}>
							<span class="inline">
								<Icon name="lock" />
								{type}
								{lock.releaseAt && (
									<Icon name="calendar" label={`Until ${formatMoment(lock.releaseAt)}`} />
								)}
							</span>
							<span class="small">
								<Clipped text={actorName(lock.owner)} />
							</span>
						</Fragment>
					),
			)}
		</span>
	);
}

function Whole({ value }: { value: unknown }): VNode {
	return <pre tabIndex={0}>{prettyJson(value)}</pre>;
}

function Preview({ value }: { value: unknown }): VNode {
	return (
		<Popover hover class="clipped preview" trigger={summarise(value)}>
			<Whole value={value} />
		</Popover>
	);
}

export function LinkToNewer({ id }: { id: string }): VNode {
	const { page, params } = currentRoute();
	return (
		<a class="underlined" href={linkTo(page, { ...params, resource: id })}>
			{id}
		</a>
	);
}

export function Outcome({ resource }: { resource: Resource }): VNode {
	const { status, progress, reason, result, editor, supersededBy, children } = resource;
	let main: VNode | undefined;
	if (supersededBy) {
		main = (
			<span class="muted">
				Superseded by <LinkToNewer id={supersededBy} />
			</span>
		);
	} else if (children && waitsForChildren(resource)) {
		const { total, open, failed } = children;
		main = (
			<>
				<span>Waits for its children</span>
				<span class="inline progress small">
					<progress aria-label="Finished children" max={total} value={total - open} />
					{formatNumber(total - open)} of {formatNumber(total)} finished
					{failed > 0 && `, ${formatNumber(failed)} failed`}
				</span>
			</>
		);
	} else if (status === 'inProgress' && progress) {
		main = (
			<span class="inline progress">
				{progress.percent !== undefined && (
					<progress aria-label="Progress" max={100} value={progress.percent} />
				)}
				<Clipped
					text={[
						progress.percent !== undefined && `${Math.round(progress.percent)}%`,
						progress.text,
					]
						.filter(Boolean)
						.join(' ')}
				/>
			</span>
		);
	} else if (status === 'completed') {
		if (result !== undefined) main = <Preview value={result} />;
	} else if (reason) {
		main = (
			<span class={status === 'failed' ? 'reason' : 'muted'}>
				<Clipped text={reason} />
			</span>
		);
	}
	const link = (status !== 'new' || reason) && editor.executionId ? actorUrl(editor) : null;
	if (!main && !link) return <None />;
	return (
		<span class="lines outcome">
			{main}
			{link && (
				<span class="small">
					<OutsideLink href={link}>Execution {editor.executionId}</OutsideLink>
				</span>
			)}
		</span>
	);
}
