import type { GroupSettings } from '../../model/queue';
import type { AuditEntry, Status } from '../../model/resource';
import {
	formatDuration,
	formatMoment,
	formatNumber,
	groupWords,
	STATUS_LABELS,
	weekdayWords,
	wordsOf,
} from '../format';

const ACTIONS: Record<string, string> = {
	'queue.create': 'Created the queue',
	'queue.update': 'Changed settings',
	'queue.endPause': "Ended a Postpone's pause",
	'queue.delete': 'Deleted the queue',
	'queue.clear': 'Emptied the queue',
	'resources.create': 'Added resources',
	'resources.edit': 'Edited a resource',
	'resources.requeue': 'Put back in the queue',
	'resources.approved': 'Approved',
	'resources.rejected': 'Rejected',
	'resources.release': 'Released',
	'resources.delete': 'Deleted resources',
	'key.create': 'Created a key',
	'key.revoke': 'Revoked a key',
	'resources.replace': 'Replaced waiting resources with newer data',
	'resources.retry': 'Retried a resource',
	'condition.runNow': 'Pressed Run Now',
	'condition.cancelRunNow': 'Cancelled Run Now',
	'condition.runNowLapsed': 'Dropped Run Now, as its work was gone',
	'condition.publish': 'Published a trigger',
	'condition.unpublish': 'Unpublished a trigger',
	'runs.stop': 'Stopped runs',
	'pool.set': 'Saved a pool',
	'pool.delete': 'Deleted a pool',
	'slot.free': 'Freed a slot',
	'flag.set': 'Set a flag',
	'flag.delete': 'Cleared a flag',
	'blackout.set': 'Saved a blackout',
	'blackout.delete': 'Deleted a blackout',
	restore: 'Restored a backup',
	reconcile: 'Matched Redis with the archive',
	'archive.attach': 'Began to use an archive',
	'encryption.begin': 'Began to encrypt',
	'encryption.change': 'Began to change the encryption key',
	'encryption.done': 'Finished encrypting with the new key',
};

const LABELS: Record<string, string> = {
	ids: 'ID',
	id: 'ID',
	firstId: 'First ID',
	lastId: 'Last ID',
	fields: 'Changed',
	hard: 'At once',
	maxAttempts: 'Attempts',
	retryDelayMs: 'Retry delay',
	retentionMs: 'Keep finished for',
	archiveAfterMs: 'Archive after',
	failedQueue: 'Copy failed to',
};
const LEADING = ['ids', 'name', 'workflow'];
const LISTED = 20;

const onlyPauses = ({ action, details }: AuditEntry): boolean =>
	action === 'queue.update' && Object.keys(details).join() === 'paused';

export function actionWords(entry: AuditEntry): string {
	if (onlyPauses(entry)) return entry.details.paused ? 'Paused the queue' : 'Resumed the queue';
	if (entry.action === 'runs.stop' && !entry.details.hard) return 'Asked runs to stop';
	return ACTIONS[entry.action] ?? wordsOf(entry.action);
}

export function detailWords(entry: AuditEntry): string {
	if (onlyPauses(entry)) return '';
	// Redis gives the details in no fixed order.
	const rank = (name: string): number => (LEADING.includes(name) ? 0 : 1);
	return Object.entries(entry.details)
		.sort(([a], [b]) => rank(a) - rank(b) || a.localeCompare(b))
		.map(([name, value]) => [LABELS[name] ?? wordsOf(name), valueWords(name, value)])
		.filter(([, words]) => words !== '')
		.map((parts) => parts.join(': '))
		.join(' · ');
}

function valueWords(name: string, value: unknown): string {
	if (value === null)
		return { maxAttempts: 'no limit', queues: 'all', retentionMs: 'ever' }[name] ?? 'none';
	if (typeof value === 'boolean') return value ? 'yes' : 'no';
	if (typeof value === 'number')
		return name.endsWith('Ms') ? formatDuration(value) : formatNumber(value);
	if (typeof value === 'string') return name.endsWith('At') ? formatMoment(value) : value;
	if (name === 'status') {
		const { from, to } = value as Record<string, Status>;
		return `${STATUS_LABELS[from]} → ${STATUS_LABELS[to]}`;
	}
	if (name === 'groups') return groupWords(value as Partial<GroupSettings>);
	if (!Array.isArray(value))
		return name === 'schema' ? 'set' : JSON.stringify(value).replace('{}', '');
	if (name === 'weekdays') return weekdayWords(value as number[]);
	const rest = value.length > LISTED ? ` and ${formatNumber(value.length - LISTED)} more` : '';
	return value.slice(0, LISTED).join(', ') + rest;
}
