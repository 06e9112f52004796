import type { VNode } from 'preact';

const circle = (x: number, y: number, r: number): string =>
	`M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const ring = circle(8, 8, 6);

/** Strokes on a grid of 16 by 16. */
const PATHS = {
	queue: 'M2.5 2.5h11v3h-11zM2.5 9h11M2.5 12.5h7',
	bolt: 'M9 1.5 3 9h4.5l-.5 5.5L13 7H8.5z',
	chart: 'M2 2v12h12M5.5 11V8M8.5 11V4.5M11.5 11V6.5',
	clock: `${ring}M8 4.8V8l2.2 1.4`,
	key: `${circle(5, 11, 2.8)}M7 9l6.5-6.5M11.5 4.5l2 2`,
	plus: 'M8 3v10M3 8h10',
	close: 'M4 4l8 8M12 4l-8 8',
	check: 'M3 8.5l3.3 3.2L13 4.5',
	refresh: 'M13.5 8a5.5 5.5 0 1 1-1.8-4.1L13.5 5.5M13.5 2v3.5H10',
	back: 'M5.5 3 2.5 6l3 3M2.5 6h7.5a3.5 3.5 0 0 1 0 7H6',
	columns: 'M2 3h12v10H2zM6 3v10M10 3v10',
	groups: 'M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z',
	search: `${circle(7, 7, 4.5)}M10.3 10.3 14 14`,
	settings: `M2 5h6.2M11.8 5H14M2 11h2.2M7.8 11H14${circle(10, 5, 1.8)}${circle(6, 11, 1.8)}`,
	pause: 'M5.5 3v10M10.5 3v10',
	play: 'M4.5 2.8v10.4L13 8z',
	stop: 'M3.5 3.5h9v9h-9z',
	trash: 'M2.5 4.5h11M6 4.5V2.5h4v2M4 4.5l.6 9h6.8l.6-9',
	lock: 'M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2',
	unlock: 'M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 4.8-1',
	calendar: 'M2.5 3.5h11v10h-11zM2.5 6.8h11M5.5 2v2.5M10.5 2v2.5',
	download: 'M8 2v8M4.8 7 8 10.2 11.2 7M2.5 13.5h11',
	upload: 'M8 10.5v-8M4.8 5.5 8 2.3l3.2 3.2M2.5 13.5h11',
	outside: 'M9.5 2.5h4v4M13.5 2.5l-6 6M12 9.5v4H2.5V4h4',
	left: 'M10 3.5 5.5 8l4.5 4.5',
	right: 'M6 3.5 10.5 8 6 12.5',
	down: 'M4 6l4 4 4-4',
	warning: `${ring}M8 4.8v3.7M8 11v.1`,
	info: `${ring}M8 11.2V7.5M8 5v.1`,
	copy: 'M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3',
	person: `${circle(8, 5.2, 2.7)}M2.8 14a5.2 4 0 0 1 10.4 0`,
	file: 'M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5',
	flag: 'M3.5 14V2.5h9L10.5 6l2 3.5h-9',
};
export type IconName = keyof typeof PATHS;

/** With no label it is decoration. */
export function Icon({ name, label }: { name: IconName; label?: string }): VNode {
	return (
		<svg class="icon" viewBox="0 0 16 16" role="img" aria-label={label} aria-hidden={!label}>
			{label && <title>{label}</title>}
			<path d={PATHS[name]} />
		</svg>
	);
}
