import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { formatMoment } from '../format';
import { currentRoute } from '../route';

const HEIGHT = 210;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7, 8].flatMap((power) =>
	[1, 2, 5].map((step) => step * 10 ** power),
);
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const day = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** The tick that begins a day names it. Where the clocks skip midnight, that is at 01:00. */
function tickLabel(at: Date): string {
	const beginsDay = new Date(at).setHours(0, 0, 0, 0) === at.getTime();
	return (beginsDay ? day : clock).format(at);
}

export interface Series {
	label: string;
	/** One of the theme's colours. */
	colour: 'good' | 'bad' | 'info' | 'accent';
	values: Array<number | null>;
}

interface Props {
	title: string;
	/** What the chart shows, in words. */
	summary: string;
	times: string[];
	series: Series[];
	format: (value: number) => string;
}

function useDeviceIsDark(): boolean {
	const [query] = useState(() => matchMedia('(prefers-color-scheme: dark)'));
	const [dark, setDark] = useState(query.matches);
	useEffect(() => {
		query.onchange = () => setDark(query.matches);
		return () => void (query.onchange = null);
	}, []);
	return dark;
}

/** A canvas cannot use CSS variables, so the browser is asked what they come to. */
function resolveColour(host: HTMLElement, name: string): string {
	host.style.color = `var(--${name})`;
	const { color } = getComputedStyle(host);
	host.style.color = '';
	return color;
}

function optionsFor(host: HTMLElement, { series, format }: Props): uPlot.Options {
	const line = { stroke: resolveColour(host, 'line'), width: 1 };
	const axis = {
		stroke: resolveColour(host, 'muted'),
		ticks: { show: false },
		font: `12px ${getComputedStyle(host).fontFamily}`,
	};
	return {
		width: host.clientWidth,
		height: HEIGHT,
		padding: [10, 28, 0, 0],
		cursor: { y: false, drag: { x: false, y: false } },
		scales: { y: { range: (_plot, _min, max) => [0, Math.max(max ?? 0, 4) * 1.1] } },
		axes: [
			{
				...axis,
				size: 30,
				space: 80,
				grid: { show: false },
				values: (_plot, ticks) => ticks.map((at) => tickLabel(new Date(at * 1000))),
			},
			{
				...axis,
				size: 68,
				grid: line,
				incrs: WHOLE_STEPS,
				values: (_plot, ticks) => ticks.map(format),
			},
		],
		series: [
			{ label: 'Time', value: (_plot, at) => (at === null ? '–' : formatMoment(at * 1000)) },
			...series.map(({ label, colour, values }): uPlot.Series => {
				const stroke = resolveColour(host, colour);
				return {
					label,
					stroke,
					width: 2,
					dash: colour === 'bad' ? [5, 3] : undefined,
					fill: stroke.replace('rgb', 'rgba').replace(')', ', 0.1)'),
					spanGaps: true,
					points: { show: values.includes(null), size: 5, fill: stroke },
					value: (_plot, value) => (value === null ? '–' : format(value)),
				};
			}),
		],
	};
}

export function Chart(props: Props): VNode {
	const { title, summary, times, series } = props;
	const host = useRef<HTMLDivElement>(null);
	const plot = useRef<uPlot | undefined>(undefined);
	const data: uPlot.AlignedData = [
		times.map((at) => Date.parse(at) / 1000),
		...series.map(({ values }) => values),
	];

	useEffect(() => {
		const element = host.current;
		if (!element) return;
		const drawn = (plot.current = new uPlot(optionsFor(element, props), data, element));
		const watcher = new ResizeObserver(() =>
			drawn.setSize({ width: element.clientWidth, height: HEIGHT }),
		);
		watcher.observe(element);
		return () => {
			watcher.disconnect();
			drawn.destroy();
		};
	}, [useDeviceIsDark(), currentRoute().params.theme]);
	useEffect(() => plot.current?.setData(data), [JSON.stringify(data)]);

	return (
		<section class="card" aria-label={title}>
			<h2>{title}</h2>
			<p class="hint">{summary}</p>
			<div ref={host} class="chart" role="img" aria-label={`Chart: ${summary}`} />
		</section>
	);
}
