import { EVENT_NAMES } from '../../model/events';
import type { LaunchSettings, QueueTest } from '../../model/launch';
import { formatDuration, plural, weekdayWords } from '../format';
import type { Fact } from '../ui/text';

const TESTS: Record<QueueTest['test'], string> = {
	anyHasWork: 'Any of these has work',
	allHaveWork: 'All of these have work',
	allDrained: 'All of these are worked off',
};

function eventWords({ events = [], backlogSize = 0, backlogAgeMs = 0 }: LaunchSettings): string {
	const limits: Record<string, string> = {
		backlogSize: ` (over ${plural(backlogSize, 'open resource')})`,
		backlogAge: ` (${formatDuration(backlogAgeMs)})`,
	};
	return events.map((type) => EVENT_NAMES[type] + (limits[type] ?? '')).join('; ');
}

function modeWords(settings: LaunchSettings): string {
	switch (settings.mode) {
		case 'resource':
			return 'One run for each resource';
		case 'batch': {
			const wait = settings.batchWaitMs
				? `, filled for up to ${formatDuration(settings.batchWaitMs)}`
				: '';
			return `One run for each batch of ${settings.batchSize}${wait}`;
		}
		case 'group': {
			const { quietMs, longestWaitMs, size, latestOnly } = settings.wholeGroup!;
			const what = latestOnly ? 'the latest of each group' : 'each group';
			return `One run for ${what}, after ${formatDuration(quietMs)} of quiet, ${formatDuration(longestWaitMs)} of waiting or ${plural(size, 'resource')}`;
		}
		case 'event':
			return `One run for each of these events: ${eventWords(settings)}`;
		case 'signal':
			return `One run from ${settings.minReady} ready, and one more for every further ${settings.readyPerRun}`;
		case 'drained':
			return 'Once, when the work is done';
		case 'time':
			return [
				...settings.times.map(({ days, at }) => `${weekdayWords(days)} at ${at}`),
				...(settings.everyMs ? [`Every ${formatDuration(settings.everyMs)}`] : []),
			].join('; ');
	}
}

/** A trigger's settings in words. Those that are not in use come out empty. */
export function settingsFacts(settings: LaunchSettings): Fact[] {
	const { tags, windows, rateLimit, pool, after, cooldown, finishBy } = settings;
	const test = (given?: QueueTest): string | undefined =>
		given && `${TESTS[given.test]}: ${given.queues.join(', ')}`;
	const duration = (ms?: number): string => (ms ? formatDuration(ms) : '');
	const tagRules = Object.entries(tags ?? {}).filter(([, list]) => list.length > 0);
	return [
		['Starts', modeWords(settings)],
		['At the same time', `Up to ${plural(settings.maxParallel, 'run')}`],
		['Tags', tagRules.map(([rule, list]) => `Has ${rule} of: ${list.join(', ')}`).join('; ')],
		[
			'Working hours',
			windows.map(({ days, from, to }) => `${weekdayWords(days)} ${from}–${to}`).join('; '),
		],
		['Finish by', finishBy],
		['Time zone', settings.timeZone],
		['Starts only when', test(settings.startWhen)],
		['Stops when', test(settings.stopWhen)],
		['Flags that must be set', settings.flagsSet.join(', ')],
		['Flags that must not be set', settings.flagsClear.join(', ')],
		[
			'Rate limit',
			rateLimit &&
				`${rateLimit.count} per ${duration(rateLimit.periodMs)}${rateLimit.name ? `, shared as “${rateLimit.name}”` : ''}`,
		],
		['Pool', pool && `${pool}, with priority ${settings.priority}`],
		['Runs after', after && `${after.workflow}${after.onlyOnSuccess ? ', if that succeeds' : ''}`],
		['Exclusion group', settings.exclusionGroup],
		['Cooldown', cooldown === 'nextWindow' ? 'Until the next working hours' : duration(cooldown)],
		['Longest run', duration(settings.runLimitMs)],
		['Counts as hung after', duration(settings.hungAfterMs)],
		['Time to wind down', duration(settings.graceMs) || 'None'],
	];
}
