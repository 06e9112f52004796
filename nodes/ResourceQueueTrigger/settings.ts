import { invalidInput } from '../../lib/model/errors';
import type { LaunchMode, LaunchSettingsInput, QueueTest } from '../../lib/model/launch';
import {
	isBlank,
	millisecondsOf,
	numberOf,
	SECONDS_PER_DAY,
	tagsOf,
} from '../ResourceQueue/inputs';
import { queueNameOf } from '../shared/queue-locator';

type Fields = Record<string, unknown>;

const text = (input: unknown): string | undefined => (isBlank(input) ? undefined : String(input));
const minutes = (input: unknown, label: string): number | undefined =>
	millisecondsOf(input, label, 60);

/** The entries of a fixed collection, whose one section is always named `values`. */
function entriesOf(collection: unknown): Fields[] {
	return [(collection as { values?: Fields | Fields[] } | undefined)?.values ?? []].flat();
}

/** A list of text fields, since a name may hold a comma. The editor saves an empty one as []. */
function namesOf(input: unknown): string[] {
	return [input].flat(2).flatMap((name) => text(name) ?? []);
}

function queueTestOf(collection: unknown): QueueTest | undefined {
	const [entry] = entriesOf(collection);
	return entry && { test: entry.test as QueueTest['test'], queues: namesOf(entry.queues) };
}

function scheduleOf(schedule: Fields, workflowZone?: string): LaunchSettingsInput {
	const cooldownMs = minutes(schedule.cooldownMinutes, 'Cooldown') || undefined;
	return {
		timeZone: text(schedule.timeZone) ?? workflowZone,
		windows: entriesOf(schedule.windows) as LaunchSettingsInput['windows'],
		cooldown: schedule.oncePerWindow ? 'nextWindow' : cooldownMs,
		finishBy: text(schedule.finishBy),
	};
}

function coordinationOf(fields: Fields): LaunchSettingsInput {
	const [[pool], [after], [rate]] = [fields.pool, fields.after, fields.rateLimit].map(entriesOf);
	return {
		pool: pool && (text(pool.name) ?? ''),
		priority: numberOf(pool?.priority),
		after: after && {
			workflow: text(after.workflow) ?? '',
			onlyOnSuccess: Boolean(after.onlyOnSuccess),
		},
		rateLimit: rate && {
			count: numberOf(rate.count)!,
			periodMs: millisecondsOf(rate.periodSeconds, 'The period of the rate limit')!,
			name: text(rate.name),
		},
		exclusionGroup: text(fields.exclusionGroup),
		flagsSet: namesOf(fields.flagsSet),
		flagsClear: namesOf(fields.flagsClear),
		startWhen: queueTestOf(fields.startWhen),
	};
}

function stoppingOf(fields: Fields): LaunchSettingsInput {
	return {
		stopWhen: queueTestOf(fields.stopWhen),
		runLimitMs: minutes(fields.runLimitMinutes, 'Run Time Limit') || undefined,
		graceMs: minutes(fields.graceMinutes, 'Grace Period'),
		hungAfterMs: minutes(fields.hungAfterMinutes, 'Count as Hung After') || undefined,
	};
}

function wholeGroupOf(read: (field: string) => unknown): LaunchSettingsInput['wholeGroup'] {
	return {
		quietMs: millisecondsOf(read('quietSeconds'), 'Quiet Time', 1, SECONDS_PER_DAY),
		longestWaitMs: millisecondsOf(read('longestWaitSeconds'), 'Longest Wait', 1, SECONDS_PER_DAY),
		size: numberOf(read('groupSize')),
		latestOnly: (read('latestOnly') || false) as boolean,
	};
}

/** The node's fields as the launcher's settings. `read` gives '' for a field that is hidden. */
export function settingsOf(
	read: (field: string) => unknown,
	workflowZone?: string,
): LaunchSettingsInput {
	const group = (field: string): Fields => (read(field) || {}) as Fields;
	const mode = (read('mode') || 'resource') as LaunchMode;
	const options = group('options');
	const maxParallel = numberOf(read('maxParallel'));
	if (maxParallel === 0) {
		throw invalidInput(
			'Max Parallel Runs is 0, so nothing could start',
			'Make it 1 or more. To hold work back, pause the queue.',
		);
	}
	const [all, any, none] = [options.tagsAll, options.tagsAny, options.tagsNone].map(tagsOf);
	return {
		mode,
		queues: mode === 'time' ? [] : [queueNameOf(read('queue')), ...namesOf(options.moreQueues)],
		tags: (all ?? any ?? none) && { all, any, none },
		maxParallel,
		batchSize: numberOf(read('batchSize')),
		batchWaitMs: millisecondsOf(read('batchWaitSeconds'), 'Longest Wait to Fill a Batch'),
		wholeGroup: mode === 'group' ? wholeGroupOf(read) : undefined,
		minReady: numberOf(read('minReady')),
		readyPerRun: numberOf(read('readyPerRun')),
		events: (read('events') || undefined) as LaunchSettingsInput['events'],
		backlogSize: numberOf(read('backlogSize')),
		backlogAgeMs: minutes(read('backlogAgeMinutes'), 'Too Old After'),
		times: entriesOf(read('times')) as LaunchSettingsInput['times'],
		everyMs: minutes(read('everyMinutes'), 'Interval') || undefined,
		leaseMs: millisecondsOf(options.leaseSeconds, 'Lease'),
		outageMs: millisecondsOf(options.outageMinutes, 'Ride Out an Outage For', 60, 10_080),
		...scheduleOf(group('schedule'), workflowZone),
		...coordinationOf(group('coordination')),
		...stoppingOf(group('stopping')),
	};
}
