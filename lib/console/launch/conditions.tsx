import { Fragment, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { LaunchConditionStatus, LaunchState, LiveRun } from '../../model/launch-status';
import { call } from '../api';
import { formatDuration, formatMoment, formatNumber, plural, viewerZone } from '../format';
import { EventCounts } from '../queues/event-queues';
import { linkTo, type Params } from '../route';
import { useMay } from '../session';
import { Button, OutsideLink } from '../ui/button';
import { FormDialog } from '../ui/dialog';
import { Check } from '../ui/fields';
import { Empty, Note, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Badge, Facts, Time, type Tone } from '../ui/text';
import { reportDone } from '../ui/toast';
import { useLoad } from '../use-load';
import { RunNowButton, WaitingRunNow } from './run-now';
import { settingsFacts } from './settings-words';

const RUNS_SHOWN = 10;
const FAULTS: LaunchState[] = [
	'offline',
	'queueMissing',
	'queueReusable',
	'poolMissing',
	'tooManyFilters',
	'backingOff',
];

/** In any other state, something holds its work back for a time that the forecast does not know. */
const UNHINDERED: LaunchState[] = ['starting', 'atCapacity', 'noWork', 'notDue', 'gathering'];

/** What a live run and an ended one have in common. */
export const TALLY_COLUMNS = (
	[
		['taken', 'Taken'],
		['completed', 'Completed'],
		['failed', 'Failed'],
	] as const
).map(([id, label]): Column<Pick<LiveRun, typeof id>> => ({
	id,
	label,
	kind: 'number',
	cell: (run) => formatNumber(run[id]),
}));

const RUN_STATES = { queued: 'Waiting for n8n', running: 'Running', parked: 'At a Wait step' };
const RUN_COLUMNS: Array<Column<LiveRun>> = [
	{
		id: 'run',
		label: 'Live run',
		cell: ({ link, actor }) => (
			<OutsideLink href={link}>
				{actor.executionId ? `Execution ${actor.executionId}` : 'Not begun'}
			</OutsideLink>
		),
	},
	{
		id: 'state',
		label: 'State',
		kind: 'prose',
		cell: ({ state, stop }) =>
			stop?.hardStopAt
				? `Asked to stop; cut off at ${formatMoment(stop.hardStopAt)}`
				: RUN_STATES[state],
	},
	// The card names the trigger's zone, which need not be the viewer's.
	{
		id: 'started',
		label: `Started (${viewerZone})`,
		cell: ({ startedAt }) => <Time at={startedAt} />,
	},
	{ id: 'active', label: 'Last activity', cell: ({ activeAt }) => <Time at={activeAt} /> },
	...TALLY_COLUMNS,
];

export function Conditions({ params: { queue } }: { params: Params }): VNode {
	const loaded = useLoad((signal) => call('conditions/list', { queue }, signal), [queue]);
	const [stopping, setStopping] = useState<LaunchConditionStatus>();
	return (
		<>
			{queue && (
				<p class="muted">
					Only those that use “{queue}”. <a href={linkTo('launch')}>Show all</a>
				</p>
			)}
			<WhenLoaded loaded={loaded}>
				{({ conditions }) =>
					conditions.length > 0 ? (
						conditions.map((condition) => (
							<Condition
								key={condition.id}
								condition={condition}
								onStop={() => setStopping(condition)}
							/>
						))
					) : (
						<Empty icon="bolt" title="No launch conditions yet">
							Each published workflow with a Resource Queue Trigger appears here. To make one, open
							a <a href={linkTo('queues')}>queue</a> and press “Create launch condition”.
						</Empty>
					)
				}
			</WhenLoaded>
			{stopping && <StopDialog condition={stopping} onClose={() => setStopping(undefined)} />}
		</>
	);
}

function stateBadge({ state, runs }: LaunchConditionStatus): [Tone, string] {
	if (FAULTS.includes(state)) return ['bad', 'Needs attention'];
	if (runs.length > 0) return ['info', `${formatNumber(runs.length)} running`];
	if (state === 'starting') return ['good', 'Starting'];
	if (state === 'gathering') return ['neutral', 'Gathering'];
	return state === 'noWork' || state === 'notDue' ? ['neutral', 'Idle'] : ['warning', 'Held back'];
}

function Condition({
	condition,
	onStop,
}: {
	condition: LaunchConditionStatus;
	onStop: () => void;
}): VNode {
	const { id, workflow, link, queues, runs, forecast } = condition;
	const mayManage = useMay('manage');
	const [tone, state] = stateBadge(condition);
	const blocked = !UNHINDERED.includes(condition.state);
	const queueLinks = queues.map((name, index) => (
		<Fragment key={name}>
			{index > 0 && ', '}
			<a href={linkTo('queue', { name })}>{name}</a>
		</Fragment>
	));
	return (
		<section class="card stack condition" aria-label={workflow.name}>
			<div class="row">
				<h2>{workflow.name}</h2>
				<Badge tone={tone}>{state}</Badge>
				<span class="push" />
				{link && (
					<span class="button-link">
						<OutsideLink href={link}>Open workflow</OutsideLink>
					</span>
				)}
				<a class="button" href={linkTo('launch', { tab: 'history', condition: id })}>
					Past runs
				</a>
				{mayManage && (
					<>
						<RunNowButton condition={condition} />
						<Button icon="stop" disabled={runs.length === 0} onClick={onStop}>
							Stop
						</Button>
					</>
				)}
			</div>
			<Note tone={blocked ? 'warning' : undefined}>{condition.sentence}</Note>
			{condition.runNowWaiting && <WaitingRunNow condition={condition} />}
			<Facts
				facts={[
					['Queues', queues.length > 0 && queueLinks],
					['Events', condition.events && <EventCounts {...condition.events} />],
					...settingsFacts(condition.settings),
					['Blackouts', condition.blackouts.join(', ')],
					[
						'Expected finish',
						!blocked &&
							forecast?.finishAt &&
							`${formatMoment(forecast.finishAt)} (${viewerZone})${forecast.late ? ', which is late' : ''}`,
					],
				]}
			/>
			{runs.length > 0 && (
				<Table
					label={`Live runs of ${workflow.name}`}
					columns={RUN_COLUMNS}
					rows={runs.slice(0, RUNS_SHOWN)}
					keyOf={(run) => run.id}
				/>
			)}
			{runs.length > RUNS_SHOWN && (
				<p class="hint">And {plural(runs.length - RUNS_SHOWN, 'newer run')}.</p>
			)}
		</section>
	);
}

function stopWords(count: number, hard: boolean): string {
	if (count === 0) return 'Its runs had already ended, so none was stopped.';
	return `${plural(count, 'run was', 'runs were')} ${hard ? 'stopped' : 'asked to stop'}.`;
}

function StopDialog({
	condition,
	onClose,
}: {
	condition: LaunchConditionStatus;
	onClose: () => void;
}): VNode {
	const { id, workflow, settings } = condition;
	const [hard, setHard] = useState(false);
	return (
		<FormDialog
			danger
			title={`Stop the runs of “${workflow.name}”?`}
			submitLabel="Stop runs"
			onClose={onClose}
			onSubmit={() =>
				call('conditions/stop', { id, hard }).then(({ stopped }) =>
					reportDone(stopWords(stopped, hard)),
				)
			}
		>
			<p>
				They get no more work, and have {formatDuration(settings.graceMs)} to finish what they hold.
				After that it is taken from them, which costs each resource an attempt.
			</p>
			<Check label="Take their resources away at once" value={hard} onChange={setHard} />
			<Note>
				New runs still start when there is work. To prevent that, pause the queue or unpublish the
				workflow.
			</Note>
		</FormDialog>
	);
}
