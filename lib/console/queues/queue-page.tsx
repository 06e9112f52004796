import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { QueueRow } from '../../api/contract';
import { AddDialog } from '../add/add-dialog';
import { call } from '../api';
import { formatSecond, plural } from '../format';
import { CreateCondition } from '../launch/create-condition';
import { ResourceDialog } from '../resources/resource-dialog';
import { ResourceList } from '../resources/resource-list';
import { goTo, linkTo, setParams, type Params } from '../route';
import { useMay } from '../session';
import { Button } from '../ui/button';
import { Icon } from '../ui/icon';
import { Empty, Note, WhenLoaded } from '../ui/states';
import { PageHead } from '../ui/text';
import { useLoad } from '../use-load';
import { aboutEvents, EventQueueActions, holdsEvents } from './event-queues';
import { DeleteQueue, isPaused, PauseBadge, togglePause } from './queue-actions';
import { QueueSettings } from './queue-settings';

function WhatHoldsItBack({ queue }: { queue: QueueRow }): VNode | null {
	const { name, paused, pausedUntil, counts } = queue;
	if (paused) {
		return (
			<Note tone="warning">
				This queue accepts new resources, but hands none out until it is resumed.
			</Note>
		);
	}
	if (pausedUntil) {
		return (
			<Note tone="warning">
				A Postpone holds this queue back. It accepts new resources, but hands none out until{' '}
				{formatSecond(pausedUntil)}, or until it is resumed.
			</Note>
		);
	}
	if (counts.throttledGroups === 0) return null;
	return (
		<Note>
			The work of {plural(counts.throttledGroups, 'group')} waits for the rate limit or a Postpone.{' '}
			<a href={linkTo('groups', { name })}>See the groups</a>
		</Note>
	);
}

/** A queue's card. */
export function QueuePage({ params }: { params: Params }): VNode {
	const { name = '', resource } = params;
	const loaded = useLoad((signal) => call('queues/get', { queue: name }, signal), [name]);
	const missing = loaded.problem?.code === 'queueNotFound';
	const queue = missing ? undefined : loaded.data;
	const someGroups = useLoad(
		(signal) => call('groups/list', { queue: name, limit: 1 }, signal),
		[name],
	).data?.groups;
	const mayManage = useMay('manage');
	const ofEvents = queue && holdsEvents(queue);
	const mayAdd = useMay('add') && !ofEvents;
	const [dialog, setDialog] = useState<VNode>();
	const close = (): void => setDialog(undefined);
	const add = (): void => setDialog(<AddDialog queue={name} onClose={close} />);

	const actions = (shown: QueueRow): VNode => (
		<>
			{!!someGroups?.length && (
				<Button icon="groups" onClick={() => goTo('groups', { name: shown.name })}>
					Groups
				</Button>
			)}
			<Button icon="chart" onClick={() => goTo('charts', { queue: shown.name })}>
				Charts
			</Button>
			{shown.launchConditions.length > 0 ? (
				<Button icon="bolt" onClick={() => goTo('launch', { queue: shown.name })}>
					Open launch condition
				</Button>
			) : (
				mayManage && (
					<Button
						icon="bolt"
						onClick={() => setDialog(<CreateCondition queue={shown.name} onClose={close} />)}
					>
						Create launch condition
					</Button>
				)
			)}
			{mayManage && (
				<>
					<Button icon={isPaused(shown) ? 'play' : 'pause'} onClick={() => togglePause(shown)}>
						{isPaused(shown) ? 'Resume' : 'Pause'}
					</Button>
					<Button
						icon="settings"

						onClick={() => setDialog(<QueueSettings queue={shown} onClose={close} />)}
					>
						Settings
					</Button>
					<Button
						icon="trash"
						label="Delete queue"
						onClick={() => setDialog(<DeleteQueue queue={shown} onClose={close} />)}
					/>
				</>
			)}
			{mayAdd && (
				<Button kind="primary" icon="plus" onClick={add}>
					Add resources
				</Button>
			)}
		</>
	);

	return (
		<>
			<PageHead
				title={ofEvents ? queue.description : (queue?.name ?? name)}
				about={ofEvents ? aboutEvents(queue) : queue?.description}
				beside={queue && <PauseBadge queue={queue} />}
				above={
					<a class="up" href={linkTo('queues')}>
						<Icon name="left" />
						<span>All queues</span>
					</a>
				}
			>
				{queue && (ofEvents ? <EventQueueActions queue={queue} /> : actions(queue))}
			</PageHead>
			{queue && <WhatHoldsItBack queue={queue} />}
			{missing ? (
				<Empty icon="search" title="This queue does not exist">
					It may have been deleted. See the <a href={linkTo('queues')}>list of queues</a>.
				</Empty>
			) : (
				<WhenLoaded loaded={loaded}>
					{(shown) => (
						<ResourceList
							queue={shown}
							params={params}
							queueProblem={loaded.problem}
							onAdd={mayAdd ? add : undefined}
						/>
					)}
				</WhenLoaded>
			)}
			{dialog}
			{resource && loaded.data && (
				<ResourceDialog
					key={resource}
					queue={loaded.data}
					id={resource}
					onClose={() => setParams({ resource: undefined })}
				/>
			)}
		</>
	);
}
