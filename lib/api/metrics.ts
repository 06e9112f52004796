import { Gauge, Registry } from 'prom-client';
import type { QueueInfo } from '../model/queue';
import { STATUSES } from '../model/resource';
import type { Storage } from '../model/storage';

const GAUGES: Array<[name: string, help: string, read: (queue: QueueInfo) => number]> = [
	['ready', 'Resources that could be taken now.', ({ counts }) => counts.ready],
	['held', 'Resources in the hands of a live run.', ({ counts }) => counts.held],
	['delayed', 'Resources that wait for a time.', ({ counts }) => counts.delayed],
	['retrying', 'Resources that wait for a retry.', ({ counts }) => counts.retrying],
	['overdue', 'Open resources past their due date.', ({ counts }) => counts.overdue],
	['archived', 'Finished resources that are in the archive.', ({ counts }) => counts.archived],
	['paused', '1 while the queue is paused.', ({ paused }) => Number(paused)],
	[
		'held_back',
		'1 while a Postpone holds the whole queue back.',
		({ pausedUntil }) => Number(pausedUntil !== null),
	],
	[
		'throttled_groups',
		'Groups whose work waits for their rate or a Postpone.',
		({ counts }) => counts.throttledGroups,
	],
	[
		'oldest_ready_age_seconds',
		'The age of the oldest ready resource; 0 when none is ready.',
		({ oldestReadyAt }) =>
			oldestReadyAt ? Math.max(0, Date.now() - Date.parse(oldestReadyAt)) / 1000 : 0,
	],
];

export async function renderMetrics(
	queues: QueueInfo[],
	eventQueues: QueueInfo[],
	{ archive, encryption }: Storage,
): Promise<Response> {
	// A registry for each answer: keys see different queues, and n8n owns the global one.
	const registry = new Registry();
	const gauge = (name: string, help: string, labelNames: string[]): Gauge =>
		new Gauge({ name: `resource_queue_${name}`, help, labelNames, registers: [registry] });

	const resources = gauge('resources', 'Resources by status.', ['queue', 'status']);
	for (const { name, counts } of queues) {
		for (const status of STATUSES) resources.set({ queue: name, status }, counts[status]);
	}
	for (const [name, help, read] of GAUGES) {
		const metric = gauge(name, help, ['queue']);
		for (const queue of queues) metric.set({ queue: queue.name }, read(queue));
	}
	const waiting = gauge('events_waiting', 'Events that a trigger has yet to handle.', ['queue']);
	const dropped = gauge('events_dropped', 'Events that found their queue full.', ['queue']);
	for (const { name, counts, droppedEvents } of eventQueues) {
		waiting.set({ queue: name }, counts.new + counts.inProgress);
		dropped.set({ queue: name }, droppedEvents ?? 0);
	}
	const flags: Array<[name: string, help: string, isOn: unknown]> = [
		['archive_problem', '1 while the archive cannot be used, or moving fails.', archive.problem],
		[
			'encryption_problem',
			'1 while the key is missing or wrong, or rewriting fails.',
			encryption.problem,
		],
		[
			'encryption_rewriting',
			'1 while resources are being put under a new key.',
			encryption.rewriting,
		],
	];
	for (const [name, help, isOn] of flags) gauge(name, help, []).set(isOn ? 1 : 0);
	return new Response(await registry.metrics(), {
		headers: { 'Content-Type': registry.contentType },
	});
}
