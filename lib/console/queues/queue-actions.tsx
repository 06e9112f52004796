import type { VNode } from 'preact';
import type { QueueRow } from '../../api/contract';
import { call } from '../api';
import { formatNumber, plural, STATUS_LABELS, STATUS_ORDER } from '../format';
import { currentRoute, goTo } from '../route';
import { FormDialog } from '../ui/dialog';
import { Note } from '../ui/states';
import { attempt, reportDone } from '../ui/toast';
import { useLoad } from '../use-load';

export function togglePause({ name, paused }: QueueRow): void {
	attempt(async () => {
		await call('queues/update', { queue: name, paused: !paused });
		return `“${name}” ${paused ? 'hands out resources again' : 'is paused'}.`;
	});
}

export function DeleteQueue({ queue, onClose }: { queue: QueueRow; onClose: () => void }): VNode {
	const { name } = queue;
	const latest = useLoad((signal) => call('queues/get', { queue: name }, signal));
	const { counts, launchConditions } = latest.data ?? queue;

	async function remove(): Promise<void> {
		await call('queues/delete', { queue: name });
		if (currentRoute().page === 'queue') goTo('queues');
		reportDone(`“${name}” was deleted.`);
	}
	return (
		<FormDialog
			danger
			title={`Delete “${name}”?`}
			submitLabel="Delete queue"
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
						{STATUS_ORDER.filter((status) => counts[status] > 0).map((status) => (
							<li key={status}>
								{formatNumber(counts[status])} {STATUS_LABELS[status].toLowerCase()}
							</li>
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
		</FormDialog>
	);
}
