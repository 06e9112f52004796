import type { VNode } from 'preact';
import type { QueueRow } from '../../api/contract';
import { call } from '../api';
import { plural, statusCounts } from '../format';
import { currentRoute, goTo } from '../route';
import { FormDialog } from '../ui/dialog';
import { Note, ProblemNote } from '../ui/states';
import { Badge } from '../ui/text';
import { attempt, reportDone } from '../ui/toast';
import { useLoad } from '../use-load';

/** By a person, or for a time by a Postpone. */
export const isPaused = ({ paused, pausedUntil }: QueueRow): boolean =>
	paused || pausedUntil !== null;

export function PauseBadge({ queue }: { queue: QueueRow }): VNode | null {
	return isPaused(queue) ? (
		<Badge tone="warning">{queue.paused ? 'Paused' : 'Held back'}</Badge>
	) : null;
}

export function togglePause(queue: QueueRow): void {
	const { name } = queue;
	attempt(async () => {
		const saved = await (isPaused(queue)
			? call('queues/resume', { queue: name })
			: call('queues/update', { queue: name, paused: true }));
		return `“${name}” is ${saved.paused ? 'paused' : 'no longer paused'}.`;
	});
}

export function DeleteQueue({ queue, onClose }: { queue: QueueRow; onClose: () => void }): VNode {
	const { name } = queue;
	const { data, problem } = useLoad((signal) => call('queues/list', {}, signal));
	const latest = data?.queues.find((each) => each.name === name);
	const { counts, launchConditions } = latest ?? queue;
	const senders = latest?.failuresFrom.map((each) =>
		each === null ? 'a queue that your key cannot see' : `“${each}”`,
	);

	async function remove(): Promise<void> {
		const { total } = (await call('queues/delete', { queue: name })).counts;
		if (currentRoute().page === 'queue') goTo('queues');
		reportDone(`“${name}” was deleted${total > 0 ? `, with ${plural(total, 'resource')}` : ''}.`);
	}
	return (
		<FormDialog
			danger
			title={`Delete “${name}”?`}
			submitLabel="Delete queue"
			disabled={!data}
			onSubmit={remove}
			onClose={onClose}
		>
			{counts.total === 0 ? (
				<p>The queue is empty. Its settings and charts will be deleted for good.</p>
			) : (
				<>
					<p>
						This deletes the queue and its <strong>{plural(counts.total, 'resource')}</strong>, with
						their history and files, for good:
					</p>
					<ul>
						{statusCounts(counts).map((line) => (
							<li key={line}>{line}</li>
						))}
					</ul>
				</>
			)}
			<Note tone="warning">
				Workflows that use it will fail
				{launchConditions.length > 0 &&
					`, and ${plural(launchConditions.length, 'launch condition')} will stand idle,`}{' '}
				until a queue of this name exists again.
			</Note>
			{!!senders?.length && (
				<Note tone="warning">
					It receives the failed resources of {new Intl.ListFormat('en').format(senders)}. What
					fails there while it is gone is not copied anywhere.
				</Note>
			)}
			<ProblemNote problem={problem} />
		</FormDialog>
	);
}
