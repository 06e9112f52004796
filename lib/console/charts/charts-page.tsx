import type { VNode } from 'preact';
import type { Forecast, Output } from '../../api/contract';
import type { StatisticsStep } from '../../model/queue';
import { call } from '../api';
import { formatDuration, formatMoment, formatNumber, plural, viewerZone } from '../format';
import { linkTo, setParams, type Params } from '../route';
import { SelectField } from '../ui/fields';
import { Empty, WhenLoaded } from '../ui/states';
import { PageHead } from '../ui/text';
import { useLoad } from '../use-load';
import { Chart } from './chart';

const PERIODS = [
	{ id: 'hour', label: 'Last hour', step: 'minute', stepMinutes: 1, steps: 60 },
	{ id: 'day', label: 'Last 24 hours', step: 'quarter of an hour', stepMinutes: 15, steps: 96 },
	{ id: 'week', label: 'Last 7 days', step: 'two hours', stepMinutes: 120, steps: 84 },
	{ id: 'month', label: 'Last 30 days', step: 'twelve hours', stepMinutes: 720, steps: 60 },
];
type Period = (typeof PERIODS)[number];
const REASONS_SHOWN = 7;

export function ChartsPage({ params }: { params: Params }): VNode {
	const loaded = useLoad((signal) => call('queues/list', {}, signal));
	const names = loaded.data?.queues.map(({ name }) => name) ?? [];
	const queue = params.queue ?? names.at(0);
	const period = PERIODS.find(({ id }) => id === params.period) ?? PERIODS[0];
	return (
		<>
			<PageHead
				title="Charts"
				about={`How work has gone, and when it will be done. Times are in ${viewerZone}.`}
			>
				{queue && (
					<>
						<SelectField
							bare
							label="Queue"
							value={queue}
							choices={names.map((name) => [name, name] as const)}
							onChange={(name) => setParams({ queue: name })}
						/>
						<SelectField
							bare
							label="Period"
							value={period.id}
							choices={PERIODS.map(({ id, label }) => [id, label] as const)}
							onChange={(id) => setParams({ period: id })}
						/>
					</>
				)}
			</PageHead>
			{queue ? (
				<QueueCharts queue={queue} period={period} />
			) : (
				<WhenLoaded loaded={loaded}>
					{() => (
						<Empty icon="chart" title="Nothing to chart yet">
							Charts appear once there is a <a href={linkTo('queues')}>queue</a>.
						</Empty>
					)}
				</WhenLoaded>
			)}
		</>
	);
}

function QueueCharts({ queue, period }: { queue: string; period: Period }): VNode {
	const { stepMinutes, steps } = period;
	const input = { queue, stepMinutes, steps, timeZone: viewerZone };
	const loaded = useLoad((signal) => call('queues/statistics', input, signal), [input]);
	return (
		<WhenLoaded loaded={loaded}>{(data) => <Figures {...data} step={period.step} />}</WhenLoaded>
	);
}

function Figures({
	steps,
	failureReasons,
	otherFailures,
	forecast,
	step,
}: Output<'queues/statistics'> & { step: string }): VNode {
	const times = steps.map(({ at }) => at);
	const sum = (part: (each: StatisticsStep) => number): number =>
		steps.reduce((total, each) => total + part(each), 0);
	const [completed, failed, handled] = (['completed', 'failed', 'handled'] as const).map((name) =>
		sum((each) => each[name]),
	);
	const peaks = steps.map((each) => each.peakBacklog);
	const unlisted = failureReasons
		.slice(REASONS_SHOWN)
		.reduce((total, { count }) => total + count, otherFailures);
	const mean =
		handled > 0 &&
		formatDuration(sum((each) => each.handled * (each.meanHandlingMs ?? 0)) / handled);
	return (
		<>
			<div class="figures">
				<Figure name="Completed" value={formatNumber(completed)} about="In this period" />
				<Figure name="Failed" value={formatNumber(failed)} about="In this period" />
				<Figure
					name="Still to do"
					value={formatNumber(forecast.remaining)}
					about="New and in progress now"
				/>
				<Figure name="Expected finish" {...forecastWords(forecast)} />
			</div>
			<div class="charts">
				<Chart
					title="Completed and failed"
					summary={`Resources per ${step}.`}
					times={times}
					format={formatNumber}
					series={[
						{ label: 'Completed', colour: 'good', values: steps.map((each) => each.completed) },
						{ label: 'Failed', colour: 'bad', values: steps.map((each) => each.failed) },
					]}
				/>
				<Chart
					title="Backlog"
					summary={`The most resources still to do, per ${step}. The peak was ${formatNumber(Math.max(...peaks))}.`}
					times={times}
					format={formatNumber}
					series={[{ label: 'Still to do', colour: 'info', values: peaks }]}
				/>
				<Chart
					title="Handling time"
					summary={
						mean ? `An attempt took ${mean} on average.` : 'No attempt ended in this period.'
					}
					times={times}
					format={formatDuration}
					series={[
						{
							label: 'Average',
							colour: 'accent',
							values: steps.map((each) => each.meanHandlingMs),
						},
					]}
				/>
				<section class="card" aria-label="Commonest failure reasons">
					<h2>Commonest failure reasons</h2>
					<p class="hint">
						{failureReasons.length + unlisted > 0
							? 'Among the failed attempts of this period.'
							: 'No attempt failed in this period.'}
					</p>
					<ol class="reasons">
						{failureReasons.slice(0, REASONS_SHOWN).map(({ reason, count }) => (
							<li key={reason}>
								<span class="clipped" title={reason}>
									{reason || 'No reason given'}
								</span>
								<strong>{formatNumber(count)}</strong>
								<span
									class="bar"
									style={{ width: `${(100 * count) / failureReasons[0].count}%` }}
								/>
							</li>
						))}
					</ol>
					{unlisted > 0 && <p class="hint">And {plural(unlisted, 'more failed attempt')}.</p>}
				</section>
			</div>
		</>
	);
}

function forecastWords({ remaining, perMinute, paused, heldBack, delayed, finishAt }: Forecast): {
	value: string;
	about: string;
} {
	if (remaining === 0) return { value: 'All done', about: 'Nothing is left to do' };
	if (paused) return { value: 'Not known', about: 'The queue is paused' };
	if (heldBack)
		return { value: 'Not known', about: "A Postpone or a group's rate limit holds work back" };
	if (!finishAt) return { value: 'Not known', about: 'Nothing has finished lately' };
	if (delayed)
		return { value: formatMoment(finishAt), about: 'When the last delayed resource is due' };
	const pace =
		perMinute < 1
			? `${formatNumber(Math.round(perMinute * 60))} an hour`
			: `${plural(Math.round(perMinute), 'resource')} a minute`;
	return { value: formatMoment(finishAt), about: `At the recent pace of ${pace}` };
}

function Figure({ name, value, about }: { name: string; value: string; about: string }): VNode {
	return (
		<section class="card figure" aria-label={name}>
			<h2>{name}</h2>
			<strong>{value}</strong>
			<p class="hint">{about}</p>
		</section>
	);
}
