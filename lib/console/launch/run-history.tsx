import type { VNode } from 'preact';
import type { RunRecord } from '../../model/launch-status';
import type { RunOutcome } from '../../model/run';
import { call } from '../api';
import { formatDuration, formatNumber } from '../format';
import { linkTo, type Params } from '../route';
import { currentCursor, CursorPager } from '../ui/cursor-pager';
import { Empty, WhenLoaded } from '../ui/states';
import { Table, type Column } from '../ui/table';
import { Badge, Time, Who, type Tone } from '../ui/text';
import { useLoad } from '../use-load';
import { TALLY_COLUMNS } from './conditions';

const PAGE_SIZE = 50;
const OUTCOMES: Record<RunOutcome, [Tone, string]> = {
	succeeded: ['good', 'Succeeded'],
	failed: ['bad', 'Failed'],
	rejected: ['warning', 'Rejected'],
	stopped: ['warning', 'Stopped'],
	timedOut: ['bad', 'Timed out'],
	died: ['bad', 'Lost'],
	revoked: ['warning', 'Cut off'],
	unknown: ['warning', 'Unknown'],
	abandoned: ['neutral', 'Never began'],
};

/** The reason for a hard stop begins with that for the soft one. */
function endingWords({ summary, stopReason, reason }: RunRecord): string {
	const asked = stopReason && !reason?.startsWith(stopReason) ? stopReason : null;
	return [summary, asked, reason].filter(Boolean).join(' ');
}

const COLUMNS: Array<Column<RunRecord>> = [
	{ id: 'workflow', label: 'Workflow', cell: ({ actor }) => <Who actor={actor} /> },
	{
		id: 'started',
		label: 'Started',
		cell: ({ startedAt, runNow }) => (
			<>
				<Time at={startedAt} /> {runNow && <Badge>Run Now</Badge>}
			</>
		),
	},
	{ id: 'duration', label: 'Took', kind: 'number', cell: (run) => formatDuration(run.durationMs) },
	{
		id: 'outcome',
		label: 'Outcome',
		cell: ({ outcome }) => <Badge tone={OUTCOMES[outcome][0]}>{OUTCOMES[outcome][1]}</Badge>,
	},
	{ id: 'summary', label: 'How it ended', kind: 'prose', cell: endingWords },
	...TALLY_COLUMNS,
	{
		id: 'rate',
		label: 'Per minute',
		kind: 'number',
		cell: ({ perMinute }) => formatNumber(Math.round(perMinute * 10) / 10),
	},
];

export function RunHistory({ params: { condition } }: { params: Params }): VNode {
	const input = { id: condition, limit: PAGE_SIZE, before: currentCursor() };
	const loaded = useLoad((signal) => call('conditions/history', input, signal), [input]);
	return (
		<>
			{condition && (
				<p class="muted">
					Only the runs of one condition.{' '}
					<a href={linkTo('launch', { tab: 'history' })}>Show all</a>
				</p>
			)}
			<WhenLoaded loaded={loaded}>
				{({ runs }) => (
					<>
						{runs.length > 0 ? (
							<Table
								label="Run history"
								columns={COLUMNS}
								rows={runs}
								keyOf={({ cursor }) => cursor}
							/>
						) : (
							<Empty icon="clock" title="No runs here">
								A run that a launch condition started appears here once it has ended.
							</Empty>
						)}
						<CursorPager next={runs.at(PAGE_SIZE - 1)?.cursor ?? null} />
					</>
				)}
			</WhenLoaded>
		</>
	);
}
